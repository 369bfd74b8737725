"""The verdicts on the documented choices of an option that the code refuses."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from seqcli.evidence.calls import Call
from seqcli.judge.reasons import Reason, Why
from seqcli.judge.verdict import Verdict
from seqcli.plans.behaviour import Choice


@dataclass(frozen=True, slots=True)
class Guard:
    """A check in the source that every call must pass."""

    line: int
    # With every constant that the code names outside its checks, since it may deal with one beforehand.
    allowed: tuple[object, ...]
    listed: tuple[object, ...]


@dataclass(frozen=True, slots=True)
class Refused:
    verdict: Verdict
    value: object
    by: Call | Guard


def judge_choices(
    name: str,
    choices: Sequence[Choice],
    calls: Sequence[Call],
    guards: Iterable[Guard],
    is_tested_for: Callable[[object], bool],
) -> Iterator[Refused]:
    """Calls decide where they show a refusal, and otherwise the source. `is_tested_for` looks for a value in that."""
    passed: list[tuple[Call, object]] = [(call, given.literal) for call in calls if (given := call.passed(name))]
    refusals = {value: call for call, value in passed if call.tried("refused choice", name)}
    accepted = {value for call, value in passed if not call.error}
    shown = [each for each in choices if each.written.value in refusals]
    for choice in shown:
        if (value := choice.written.value) not in accepted:
            is_list_of_values = choice.is_in_type or any(each.written.value in accepted for each in choices)
            doubt = Why.CHOICE_FOR_OTHER_INPUTS() if is_tested_for(value) else None
            yield _refused(name, choice, refusals[value], doubt if is_list_of_values else Why.NO_CHOICE_ACCEPTED())
    for guard in guards if choices and not shown else ():
        # Unless most of them pass, they are no values of this parameter.
        if 2 * sum(each.written.value in guard.listed for each in choices) < len(choices):
            return
        if stopped := [each for each in choices if each.written.value not in guard.allowed]:
            yield from (_refused(name, each, guard, None) for each in stopped)
            return


def _refused(name: str, choice: Choice, by: Call | Guard, doubt: Reason | None) -> Refused:
    doubt = Why.RESTRICTED_CHOICE() if choice.is_restricted else doubt
    verdict = Verdict(choice.written.at, "disputed" if doubt else "contradicted", f"choice of {name}", doubt)
    return Refused(verdict, choice.written.value, by)
