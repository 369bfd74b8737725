"""Gather the events that a worker streams into an outcome, however abruptly they end."""

import time
from dataclasses import replace
from typing import Literal

from seqcli.evidence.calls import Call
from seqcli.evidence.examples import ExampleFailure
from seqcli.evidence.reasons import NotProbed, Obstacle, Spent, Stopped, Untried
from seqcli.plans.orders import Ready, Round
from seqcli.runtime.events import (
    Asking,
    Blocked,
    BlockSkipped,
    Counted,
    Done,
    Event,
    Hindered,
    Phase,
    Remaining,
    Running,
    Succeeded,
    Timed,
    Unchecked,
)
from seqcli.runtime.pool.confirming import Confirmer
from seqcli.runtime.pool.endings import Cause, Ending
from seqcli.runtime.pool.examples import depends_on_values, result_of, under_both_seeds
from seqcli.runtime.pool.talk import Talk
from seqcli.runtime.tasks import (
    ALL_CODE,
    ALL_FILES,
    Exercise,
    Exercised,
    FileGroups,
    GivenUp,
    Hindrance,
    Pace,
)

_KINDS: dict[Cause, Literal["timeout", "memory", "crash"]] = {"time": "timeout", "memory-limit": "memory"}


class Transcript:
    def __init__(self, task: Exercise, files: FileGroups, talk: Talk) -> None:
        self.examples_cut_short = False
        # The examples may have hung or crashed only because they ran in a fork.
        self.fork_suspected = False
        # It wanted a block of shared memory under a name that another job had at the time.
        self.met_namesake = False
        self._task = task
        self._files = files
        self._phase = "examples" if task.run_examples else "probes"
        self._running = (0, 0)
        self._may_stall = self._may_compile = False
        self._passed = 0
        self._left_out: list[str] = []
        self._failures: list[ExampleFailure] = []
        self._calls: list[Call] = []
        self._has_examples = False
        self._unchecked: str | None = None
        self._obstacle: Obstacle | None = None
        self._untried: dict[str, tuple[Untried, ...]] = {}
        self._hindrance: Hindrance | None = None
        self._examples_hindrance: Hindrance | None = None
        self._cut_short = False
        self._began = self._last_event = time.monotonic()
        self._trial = 0
        self._stops: dict[int, GivenUp] = {}
        self._talk = talk
        self._confirmer = Confirmer(self._calls, talk.contract_of)
        self._rounds: list[Round] = []
        # The trials since the last round, and the number of the first call after them.
        self._trials: list[tuple[int, ...]] = []
        self._next_call = 0

    def add(self, event: Event) -> None:
        self._last_event = time.monotonic()
        match event:
            case Call():
                self._calls.append(event)
            case Timed(number, given_up):
                self._trial = number
                self._stops |= {number: given_up} if given_up else {}
            case Succeeded(records):
                # Confinement may have cost some of the records.
                self._trials.append(tuple(range(max(self._next_call, len(self._calls) - records), len(self._calls))))
                self._next_call = len(self._calls)
            case Asking(_, Ready() as ready):
                now, self._trials = Round(tuple(self._trials), ready), []
                self._rounds.append(replace(now, order=self._confirmer.next_order(now)))
                self._talk.reply(event, self._rounds[-1].order)
            case Remaining(target, untried):
                self._untried[target] = untried
            case Blocked(obstacle, hindrance):
                self._obstacle, self._hindrance = obstacle, hindrance
            case Phase(name, files):
                self._phase, self._next_call = name, len(self._calls)
                self._has_examples |= name == "examples"
                self._files += (files,)
            case Done(files):
                self._files += (files,)
            case _:
                self._add_of_examples(event)

    def _add_of_examples(self, event: Event) -> None:
        match event:
            case Running(source, may_stall, may_compile):
                self._running, self._may_stall, self._may_compile = source, may_stall, may_compile
            case Counted(passed):
                self._passed = passed
            case Hindered(hindrance):
                self._examples_hindrance = hindrance
            case BlockSkipped(reason):
                self._left_out.append(reason)
            case Unchecked(reason):
                self._unchecked = self._unchecked or reason
            case ExampleFailure():
                self._failures.append(event)

    def cut(self, ending: Ending) -> None:
        """Note that the process did not get to the end."""
        self._cut_short = True
        # The worker could not say what it had run by the end.
        self._files += ((ALL_CODE if self._phase == "probes" else ALL_FILES,),)
        # Probes set this timer on themselves.
        is_slow_probe = self._phase == "probes" and "SIGVTALRM" in ending.reason
        self._hindrance = "time" if is_slow_probe else ending.hindrance
        if self._hindrance == "time" and self._task.probe:
            self._stops[max(self._trial, 1)] = "all"
        kind = _KINDS.get(ending.cause, "crash")
        what = ending.reason.removeprefix("it ") if kind == "timeout" else ending.reason
        if self._phase == "probes":
            clause = f"the probes {what}" if kind == "timeout" else f"during a probe, {what}"
            self._obstacle = Spent("call") if is_slow_probe else Stopped(clause)
            return
        self._examples_hindrance = ending.hindrance
        self._has_examples = True
        if self._task.probe:
            self._obstacle = NotProbed("examples")
        if self._may_stall:
            self._unchecked = self._unchecked or f"a script did not finish ({what})"
        # An example that lacks something, such as the network, may well wait for it for ever.
        if self._unchecked is None:
            self.examples_cut_short = True
            failure = ExampleFailure(kind, self._running, what)
            may_be_compiling = kind == "timeout" and self._may_compile
            self._failures.append(replace(failure, doubt="compiling") if may_be_compiling else failure)

    def may_be_chance(self) -> bool:
        return not self.examples_cut_short and any(map(depends_on_values, self._failures))

    def compare(self, other: "Transcript") -> None:
        """Keep of the failures what comes out the same in a run with other random numbers."""
        self.met_namesake |= other.met_namesake
        # Other random numbers may lead to other code.
        self._files += tuple(group for group in other._files if group not in self._files)
        if not other.examples_cut_short:
            self._failures = [under_both_seeds(failure, other._failures) for failure in self._failures]

    def outcome(self, timeout: float) -> Exercised:
        result = result_of(self._failures, self._unchecked, self._left_out)
        blocks = (each for each in self._task.blocks if each.kind in ("doctest", "testcode") and not each.prepares)
        statements = max(sum(len(each.statements) for each in blocks), self._passed, 1)
        finished = not self._cut_short or self._phase == "probes"
        result = replace(result, statements=statements, passed=self._passed, finished=finished)
        examples = replace(result, hindrance=self._examples_hindrance) if self._has_examples else None
        outcome = Exercised(examples, tuple(self._calls), self._obstacle, self._cut_short, self._files)
        outcome = replace(outcome, untried=self._untried, asked=tuple(self._talk.asked), rounds=tuple(self._rounds))
        # The time of a statement or a call that never ended says nothing of what a slower machine needs.
        pace = Pace(tuple(self._stops.items()), Pace.rounded(self._last_event - self._began, timeout))
        return replace(outcome, hindrance=self._hindrance, pace=pace, seconds=time.monotonic() - self._began)
