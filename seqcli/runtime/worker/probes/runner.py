"""Running trials within a budget, and recording each with the source that repeats it."""

import inspect
import warnings
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import Any

from seqcli.evidence.calls import Call, Change, ChangeKind, Peak, Sharing
from seqcli.evidence.reasons import Spent
from seqcli.runtime.worker.errors import error_line
from seqcli.runtime.worker.probes.arrays import Made
from seqcli.runtime.worker.probes.dead_ends import DeadEnds
from seqcli.runtime.worker.probes.timer import (
    SECONDS_FOR_METHOD,
    SECONDS_TO_INFER,
    TOO_LONG,
    OutOfBudget,
    SlowCall,
    StopProbing,
    Timer,
)
from seqcli.runtime.worker.probes.trials import Item, Key, Target, Trial
from seqcli.runtime.worker.probes.weightless import call_with_weights, needs_weights, source_with_weights
from seqcli.runtime.worker.recording.arguments import Argument, Imported, call_source, operand
from seqcli.runtime.worker.recording.observing import History
from seqcli.runtime.worker.recording.recorder import Recording
from seqcli.runtime.worker.recording.values import describe

# For a function, for a class, and for each method.
MOST_TRIALS = 600
# Confirming a mismatch has a budget of its own, so that a long search cannot starve it.
MOST_CONFIRMING_TRIALS = 200
_MOST_SLOW_IN_A_ROW = 3
INSTANCE = "model"

# Makes the call, given the live arguments by name, and returns its result with what it measured.
Measure = Callable[[Callable[[], Any], Mapping[str, Any]], tuple[Any, Sharing | Peak | None]]


@dataclass(frozen=True, slots=True)
class Outcome:
    trial: Trial
    call: Call
    # The instance after the call, ready for its methods to be probed.
    instance: Argument | None = None
    history: History | None = None
    # The call as it was recorded, once for each docstring that speaks of it.
    records: tuple[Call, ...] = ()

    def changing(self, kind: ChangeKind, name: str = "") -> Change:
        """Describe a probe that has this call as its control."""
        return Change(kind, name, self.call.expression)

    def __bool__(self) -> bool:
        return self.call.error is None


class Runner:
    def __init__(
        self,
        write: Callable[[Call], None],
        notice: Callable[[Outcome], None],
        package: str,
        timer: Timer,
        infers: bool = False,
    ) -> None:
        self._infers = infers
        self.dead_ends = DeadEnds(package)
        self.write = write
        self.last_error = ""
        # The text options that some call has taken.
        self.accepted: set[tuple[Key, str]] = set()
        # A first call took too long, and what follows has only the time of one budget.
        self.is_slow = False
        self._notice = notice
        self._trials_left = MOST_TRIALS
        self._timer = timer
        self._slow_in_a_row = 0

    def part(self, is_last: bool) -> AbstractContextManager[None]:
        """Give one callable its own number of trials, and a share of the time."""
        self._trials_left, self._slow_in_a_row = MOST_TRIALS, 0
        return nullcontext() if is_last else self._timer.halved()

    def renew_budget(self) -> None:
        self._trials_left = MOST_CONFIRMING_TRIALS
        self._timer.restart()

    def run(
        self, trial: Trial, change: Change | None = None, *, measure: Measure | None = None, quiet: bool = False
    ) -> Outcome:
        """Make the call, and record it unless `quiet`. A failure is recorded only where it shows what was tried."""
        self._spend()
        setup, expression = _source(trial)
        template = Call("", "call", "probe", setup=setup, expression=expression, change=change)
        template = replace(template, guessed=trial.guessed, roomy=trial.roomy, for_inference=self._infers)
        records: list[Call] = []
        try:
            with warnings.catch_warnings(action="ignore"), self._timer.timing(self._limit(trial.target)):
                outcome = _attempt(trial, template, measure, records.append)
        except SlowCall:
            self.is_slow, self.last_error = True, TOO_LONG
            self._slow_in_a_row += 1
            if self._infers and self._slow_in_a_row == _MOST_SLOW_IN_A_ROW:
                raise OutOfBudget(Spent("time")) from None
            return Outcome(trial, replace(template, error=TOO_LONG))
        except StopProbing:
            raise
        except BaseException as error:
            self.last_error = error_line(error)
            failure = replace(
                trial.foreseen(), setup=setup, expression=expression, change=change, error=self.last_error
            )
            if not quiet and change and change.kind in ("option", "default", "misfit"):
                self._write_failure(trial.target, failure)
            self.dead_ends.failed(trial.target, failure, error)
            return Outcome(trial, failure)
        self.dead_ends.succeeded(trial.target)
        self._timer.start()
        self._slow_in_a_row = 0
        self.accepted |= {(key, each.value) for key, each in trial.arguments.items() if isinstance(each.value, str)}
        outcome = replace(outcome, records=tuple(records))
        if not quiet:
            for record in records:
                self.write(record)
            self._notice(outcome)
        return outcome

    def within_budget(self, work: Callable[[], Item]) -> Item | None:
        """Run other code than a trial, such as the source of a value. None if it raises."""
        self._spend()
        try:
            with self._timer.timing(may_go_on=False):
                return work()
        except OutOfBudget:
            raise
        except BaseException as error:
            self.last_error = error_line(error)
            return None

    def report_refusal(self, refused: Outcome, control: Outcome, kind: ChangeKind, key: Key) -> None:
        """Record a failed call beside a control that succeeded and differs only in one parameter."""
        target = refused.trial.target
        options, arguments = refused.trial.split()
        accepted = describe(control.trial.value(key))
        call = replace(
            refused.call,
            role=refused.call.role if target.callee else "construct",
            name=target.method or control.call.name,
            given=tuple(arguments),
            class_name=control.history.of_class.name if control.history else "",
            options_given=target.history.given if target.history else tuple(options),
            changed=control.call.changed,
            change=Change(kind, key.name, control.call.expression, control.call.setup, accepted),
        )
        self._write_failure(target, call)

    def _write_failure(self, target: Target, call: Call) -> None:
        for callee in filter(None, (*target.constructors, target.callee)):
            self.write(replace(call, target=callee.identity))

    def _limit(self, target: Target) -> float | None:
        """One slow method must not take the time of all the others, nor a size at which a loop never ends."""
        if self.dead_ends.has_worked(target):
            return SECONDS_TO_INFER if self._infers else None
        return SECONDS_FOR_METHOD if target.history else None

    def _spend(self) -> None:
        self._trials_left -= 1
        if self._trials_left < 0:
            raise OutOfBudget(Spent("calls"))


def _attempt(trial: Trial, template: Call, measure: Measure | None, write: Callable[[Call], None]) -> Outcome:
    target = trial.target
    options, arguments = ({name: each.fresh() for name, each in group.items()} for group in trial.split())
    owner, history, call = target.owner.fresh(), target.history, template
    if target.of_class:
        made = replace(template, expression=template.expression and INSTANCE, instance=INSTANCE)
        recording = Recording(target.of_class, options, made)
        args, kwargs = target.of_class.split(options)
        recording.finish(owner := owner(*args, **kwargs), write)
        call, history = recording.call, recording.history
    if target.callee:
        receiver = "" if history is None else INSTANCE if target.of_class else target.owner.source or ""
        recording = Recording(
            target.callee, arguments, replace(template, instance=receiver), history, target.method or ""
        )
        with recording:
            result, measured = _call(target, owner, arguments, measure)
        call = replace(recording.call, measured=measured)
        if target.callee.claims.yields and inspect.isgenerator(result):
            result = next(result)
            call = replace(call, expression=call.expression and f"next({call.expression})", yielded=True)
        recording.call = call
        recording.finish(result, write, owner)
        call, history = recording.call, recording.history
        if new := {each.identity: each for each in recording.returned if each.identity not in target.briefs}:
            trial = replace(trial, target=replace(target, returned=(*target.returned, *new.values())))
    source = INSTANCE if target.of_class else target.owner.source
    instance = Argument(owner, (template.expression and source) or None, f"{template.setup}{template.expression}\n")
    return Outcome(trial, call, instance if history else None, history)


def _call(
    target: Target, owner: Any, arguments: dict[str, Any], measure: Measure | None
) -> tuple[Any, Sharing | Peak | None]:
    assert target.callee
    args, kwargs = target.callee.split(arguments)

    def call() -> Any:
        if needs_weights(target):
            return call_with_weights(target, owner, args, kwargs)
        if target.method is None or target.method == "__call__":
            return owner(*args, **kwargs)
        member = getattr(owner, target.method)
        return member if target.is_property else member(*args, **kwargs)

    return measure(call, arguments) if measure else (call(), None)


def _source(trial: Trial) -> tuple[str, str]:
    """Return the statements and the expression that repeat a trial; no expression if a value has no source."""
    target = trial.target
    arguments = dict(trial.arguments)
    setups = sorted({each.setup for each in arguments.values() if each.setup}, key=lambda text: (len(text), text))
    lines = []
    for setup in setups:
        lines.append(setup)
        # Later statements may rebind the names that an argument's source uses.
        for key, each in arguments.items():
            if each.setup == setup and each.source and (len(setups) > 1 or target.history):
                name = f"{'option' if key.of_class else 'given'}_{key.name.replace('[', '_').rstrip(']')}"
                lines.append(f"{name} = {each.source}\n")
                arguments[key] = Argument(each.value, name)
    importing = (each for each in arguments.values() if isinstance(each, Made | Imported))
    imports = dict.fromkeys(line for each in importing for line in each.imports)
    lines += [target.owner.setup, *(f"{line}\n" for line in imports)]
    options, own = replace(trial, arguments=arguments).split()
    source = target.owner.source
    if source and target.of_class:
        made = call_source(source, *target.of_class.split(options))
        lines.append(f"{INSTANCE} = {made}\n")
        source = made and INSTANCE
    if source and target.callee and needs_weights(target):
        imported, source = source_with_weights(target, source, *target.callee.split(own))
        lines.append(imported)
    elif source and target.callee:
        source = operand(source) + ("" if target.method in (None, "__call__") else f".{target.method}")
        source = source if target.is_property else call_source(source, *target.callee.split(own))
    return "".join(lines), source or ""
