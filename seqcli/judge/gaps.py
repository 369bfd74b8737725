"""What no call has tried. A claim that held in every call is verified only if there is no such thing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from seqcli.docstrings.contract import Contract
from seqcli.evidence.calls import Call
from seqcli.evidence.reasons import AlwaysRaises, NoValue, Unfinished, Untried
from seqcli.judge.exits import Exit
from seqcli.judge.reasons import Reason, Why
from seqcli.judge.verdict import Verdict
from seqcli.plans.claims import Claim
from seqcli.plans.fragments import Fragment
from seqcli.shapes.vocabulary import names_shape

_PATHS = ("PosixPath", "WindowsPath")


@dataclass(frozen=True)
class Gaps:
    contract: Contract
    # The calls that succeeded and that the docstring allows.
    calls: Sequence[Call]
    untried: Sequence[Untried]
    exits: Sequence[Exit]

    def held(self, at: Fragment, about: str, *, of_result: bool, claim: Claim | None = None) -> Verdict:
        """Return the verdict on a claim of any family that held in every call."""
        reason = self._in_plan or next(self._unreached(claim) if of_result else iter(()), None)
        reason = reason or (self._shape_never_given if of_result and claim else None)
        return Verdict(at, "partial" if reason else "verified", about, reason)

    def held_shape(self, claim: Claim) -> Verdict:
        return self.held(claim.at, claim.about, of_result=claim.role == "result", claim=claim)

    @cached_property
    def _in_plan(self) -> Reason | None:
        for each in self.untried:
            if isinstance(each, Unfinished) and isinstance(each.obstacle, NoValue) and self._has_nothing_to_vary:
                continue
            if each == Unfinished():
                return Why.NEVER_VARIED(each)
            if not isinstance(each, AlwaysRaises):
                return Why.UNFINISHED(each)
            # An example or a test may have found the way.
            if not any((value := call.passed(each.option)) and value.literal == each.value for call in self.calls):
                return Why.ALWAYS_RAISES(each)
        return None

    @cached_property
    def _shape_never_given(self) -> Reason | None:
        """No probe makes up a shape, and an option that is one may well be the result's."""
        passed = [each for call in self.calls for each in call.arguments.items() if names_shape(each[0])]
        unset = {name for name, _ in passed} - {name for name, value in passed if value.kind != "none"}
        return Why.SHAPE_NEVER_GIVEN(min(unset)) if unset else None

    @cached_property
    def _has_nothing_to_vary(self) -> bool:
        """A function that takes only a path has an empty plan, so it does not matter that no probe could begin."""
        return all(
            name in call.given and value.kind == "text" and not self.contract.terms(name).likely_choices
            for call in self.calls
            for name, value in call.arguments.items()
            if value.type not in _PATHS
        ) and not any(call.class_name for call in self.calls)

    def exits_from(self, call: Call) -> list[Exit]:
        # PyTorch hands the call of a layer on to its `forward`.
        methods = ("", call.name, "forward" if call.name == "__call__" else "")
        return [each for each in self.exits if each.method in methods]

    @cached_property
    def unreached_exits(self) -> list[Exit]:
        calls = [call for call in self.calls if call.role in ("call", "inner")]
        exits = list(dict.fromkeys(each for call in calls for each in self.exits_from(call)))
        reached = {call.exit for call in calls}
        # A compiler or a cache may hide which way a call left, but there may be only one.
        return [] if len(exits) == 1 and 0 in reached else [each for each in exits if each.number not in reached]

    def _unreached(self, claim: Claim | None) -> Iterator[Reason]:
        return (Why.UNREACHED_RETURN(each.line) for each in self.unreached_exits if self._can_give(each, claim))

    def _can_give(self, way: Exit, claim: Claim | None) -> bool:
        if claim is None:
            return not way.gives_none
        for results in self.contract.claims.results:
            for slot in (slot for slot in results.slots if slot.claim is claim):
                if way.gives_none and (self.contract.wording[claim].may_be_none or len(results.slots) > 1):
                    return False
                if slot.present_if and way.is_ruled_out_by(slot.present_if):
                    return False
        return not all(each.condition and way.is_ruled_out_by(each.condition) for each in claim.promised)
