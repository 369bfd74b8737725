"""Running trials within a budget, and recording each with the source that repeats it."""

import inspect
import signal
import time
import types
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from seqcli.runtime.calls import Call
from seqcli.runtime.probes.arrays import Made
from seqcli.runtime.probes.trials import Target, Trial
from seqcli.runtime.recording.arguments import Argument, call_source, operand
from seqcli.runtime.recording.observing import (
    History,
    after_method,
    before_call,
    constructed,
    describe_error,
    one_line,
)
from seqcli.runtime.recording.values import describe

MOST_TRIALS = 600
# CPU seconds. The first call may have to compile, so it has longer.
SECONDS = 6.0
SECONDS_FOR_FIRST_CALL = 20.0
_GRACE = 1.0
INSTANCE = "model"
_MOST_WARNINGS = 5

# Makes the call, given the live arguments by name, and returns its result with what it measured.
Measure = Callable[[Callable[[], Any], Mapping[str, Any]], tuple[Any, Mapping[str, Any]]]


class StopProbing(BaseException):
    """Not an `Exception`, so that the probed code does not catch it. The argument is the reason."""


@dataclass(frozen=True, slots=True)
class Outcome:
    trial: Trial
    call: Call
    # The instance after the call, ready for its methods to be probed.
    instance: Argument | None = None
    history: History | None = None

    def __bool__(self) -> bool:
        return self.call.error is None


class Runner:
    def __init__(self, write: Callable[[Call], None]) -> None:
        self.write = write
        self.last_error: str | None = None
        # The text options that some call has taken.
        self.accepted: set[tuple[str, str]] = set()
        self._trials = 0
        self._deadline: float | None = None

    def run(
        self,
        trial: Trial,
        *,
        facts: Mapping[str, Any] | None = None,
        measure: Measure | None = None,
        quiet: bool = False,
    ) -> Outcome:
        """Make the call. One that succeeds is recorded, unless `quiet`; for one that fails, see `report_refusal`."""
        self._spend()
        setup, expression = _source(trial)
        past = trial.target.history
        guessed = trial.guessed + (past.guessed if past else ())
        all_facts = {**(facts or {}), **({"guessed": list(guessed)} if guessed else {})}
        template = Call("", "call", "probe", {}, setup=setup, expression=expression, facts=all_facts)
        records: list[Call] = []
        try:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                outcome = _attempt(trial, template, measure, records.append)
        except StopProbing:
            raise
        except BaseException as error:
            self.last_error = describe_error(error)
            return Outcome(trial, replace(trial.foreseen(), **_provenance(template), error=self.last_error))
        finally:
            _alarm_in(0)
        self._deadline = self._deadline or time.process_time() + SECONDS
        self.accepted |= {(key, each.value) for key, each in trial.arguments.items() if isinstance(each.value, str)}
        earlier = past.warnings if past else ()
        warned = tuple(sorted({*earlier, *(one_line(each.message) for each in caught[:_MOST_WARNINGS])}))
        for record in () if quiet else records:
            self.write(replace(record, facts={**record.facts, "warnings": warned}) if warned else record)
        return replace(outcome, history=outcome.history and replace(outcome.history, warnings=warned, guessed=guessed))

    def report_refusal(self, refused: Outcome, control: Outcome, varied: str, facts: Mapping[str, Any]) -> None:
        """Record a failed call beside a control that succeeded and differs only in the parameter `varied`."""
        target = refused.trial.target
        options, arguments = refused.trial.split()
        call = replace(
            refused.call,
            name=target.method or control.call.name,
            given=tuple(arguments),
            class_name=control.history.of_class.name if control.history else "",
            options_given=target.history.given if target.history else tuple(options),
            changed=control.call.changed,
            varied=varied.rpartition(" ")[2],
            control=control.call.expression,
            facts={**refused.call.facts, **facts, "control_setup": control.call.setup},
        )
        for callee in (target.of_class, target.callee):
            if callee:
                self.write(replace(call, target=callee.identity))

    def _spend(self) -> None:
        self._trials += 1
        left = self._deadline - time.process_time() if self._deadline else SECONDS_FOR_FIRST_CALL
        if self._trials > MOST_TRIALS or left <= 0:
            raise StopProbing("the probes used up their budget")
        _alarm_in(left + _GRACE)


def _alarm_in(seconds: float) -> None:
    """Interrupt a call that runs too long. Native code ignores that, so a second timer ends the process."""
    if hasattr(signal, "setitimer"):
        signal.signal(signal.SIGPROF, _interrupt)
        signal.setitimer(signal.ITIMER_PROF, seconds)
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds and seconds + _GRACE)


def _interrupt(_signal: int, _frame: types.FrameType | None) -> None:
    raise StopProbing("a probe took too long")


def _provenance(call: Call) -> dict[str, Any]:
    return {"setup": call.setup, "expression": call.expression, "facts": call.facts}


def _attempt(trial: Trial, template: Call, measure: Measure | None, write: Callable[[Call], None]) -> Outcome:
    target = trial.target
    options, arguments = ({name: each.fresh() for name, each in group.items()} for group in trial.split())
    owner, history, call = target.owner.fresh(), target.history, template
    if target.of_class:
        made = replace(template, expression=template.expression and INSTANCE, instance=INSTANCE)
        call = before_call(target.of_class, options, made)
        args, kwargs = target.of_class.split(options)
        owner = owner(*args, **kwargs)
        history = constructed(target.of_class, call, owner, write)
    if target.callee:
        call = before_call(target.callee, arguments, template)
        result, measured = _call(target, owner, arguments, measure)
        if target.callee.claims.yields and inspect.isgenerator(result):
            # Only the first item is taken. The count of entries tells whether each has a shape to pair with.
            result, measured = next(result), {**measured, "yielded": len(list(target.callee.doc.entries("yields")))}
            call = replace(call, expression=call.expression and f"next({call.expression})")
        call = replace(call, result=describe(result), facts={**call.facts, **measured})
        if history is None:
            write(call)
        else:
            call = replace(call, instance=INSTANCE if target.of_class else target.owner.source or "")
            history = after_method(target.method or "", target.callee, call, history, owner, write)
    source = INSTANCE if target.of_class else target.owner.source
    instance = Argument(owner, (template.expression and source) or None, f"{template.setup}{template.expression}\n")
    return Outcome(trial, call, instance if history else None, history)


def _call(
    target: Target, owner: Any, arguments: dict[str, Any], measure: Measure | None
) -> tuple[Any, Mapping[str, Any]]:
    assert target.callee
    args, kwargs = target.callee.split(arguments)

    def call() -> Any:
        if target.method is None or target.method == "__call__":
            return owner(*args, **kwargs)
        member = getattr(owner, target.method)
        return member if target.is_property else member(*args, **kwargs)

    return measure(call, arguments) if measure else (call(), {})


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
                name = f"given_{key.replace(' ', '_').replace('[', '_').rstrip(']')}"
                lines.append(f"{name} = {each.source}\n")
                arguments[key] = Argument(each.value, name)
    imports = dict.fromkeys(line for each in arguments.values() if isinstance(each, Made) for line in each.imports)
    lines += [target.owner.setup, *(f"{line}\n" for line in imports)]
    options, own = replace(trial, arguments=arguments).split()
    source = target.owner.source
    if source and target.of_class:
        made = call_source(source, *target.of_class.split(options))
        lines.append(f"{INSTANCE} = {made}\n")
        source = made and INSTANCE
    if source and target.callee:
        source = operand(source) + ("" if target.method in (None, "__call__") else f".{target.method}")
        source = source if target.is_property else call_source(source, *target.callee.split(own))
    return "".join(lines), source or ""
