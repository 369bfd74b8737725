"""A call that breaks a claim, beside the other calls that bear on it."""

from dataclasses import dataclass
from functools import cached_property

from seqcli.docstrings.claims.wording import Wording
from seqcli.docstrings.contract import Contract
from seqcli.evidence.binding import accounted_for
from seqcli.evidence.calls import Call
from seqcli.judge import repair
from seqcli.judge.circumstances import data_of, form, is_cramped, modes, setting, singletons
from seqcli.judge.classify import Sighting
from seqcli.judge.gaps import Gaps
from seqcli.plans.claims import Claim
from seqcli.shapes.shape import Computed, Named, Shape


@dataclass(frozen=True)
class Record:
    """All that the calls showed about one claim."""

    claim: Claim
    contract: Contract
    sightings: list[Sighting]
    # Every call, also those that raised and those in which the value was not there.
    calls: list[Call]
    gaps: Gaps

    @cached_property
    def names(self) -> frozenset[str]:
        """The names that the claim takes into account, in its shapes, its conditions and its formulas."""
        return accounted_for(self.claim.names, self.contract.claims)

    @cached_property
    def telling(self) -> list[Sighting]:
        """The calls whose sizes cannot be to blame: no axis is 1, unless it has to be, and none is too short."""
        seen = [each for each in self.sightings if each.outcome != "silent"]
        always_one = frozenset.intersection(*map(singletons, seen))
        claims = self.contract.claims
        return [each for each in seen if singletons(each) == always_one and not is_cramped(each, claims)]

    @cached_property
    def modes(self) -> dict[Sighting, dict[str, str]]:
        return {each: modes(each.call, self.names) for each in self.sightings}


@dataclass(frozen=True)
class Case:
    broken: Sighting
    record: Record

    @property
    def contract(self) -> Contract:
        return self.record.contract

    @property
    def wording(self) -> Wording:
        return self.broken.observed.wording

    @cached_property
    def _telling(self) -> list[Sighting]:
        """Where one claim lists the members of a tuple, the other members say nothing of this one."""
        return [each for each in self.record.telling if each.observed.member == self.broken.observed.member]

    @cached_property
    def peers(self) -> list[Sighting]:
        """The telling calls with the same options and the same form of input."""
        own, ranks = self.record.modes[self.broken], form(self.broken)
        return [each for each in self._telling if self.record.modes[each] == own and form(each) == ranks]

    @cached_property
    def settings(self) -> int:
        """The number of settings of the sizes at which the claim broke."""
        return len({setting(each.call) for each in self.peers if each.outcome == "breaks"})

    @cached_property
    def reorderings(self) -> list[Shape]:
        return repair.reorderings(self.broken, self.peers)

    @cached_property
    def repairs(self) -> list[Shape]:
        return self.reorderings or repair.edits(self.broken, self.peers)

    @cached_property
    def controls(self) -> list[Sighting]:
        """The calls in other circumstances in which this branch of the claim holds, and not by chance."""
        branch = self.broken.alternative if self.broken.comparison.wrong else None
        return [
            each
            for each in self._telling
            if each.outcome == "fits" and each not in self.peers and branch in (None, each.alternative)
            if not any(repair.fits(shape, each) for shape in self.repairs)
        ]

    @cached_property
    def other_forms(self) -> list[Sighting]:
        """The controls with the same options."""
        return [each for each in self.controls if self.record.modes[each] == self.record.modes[self.broken]]

    @property
    def holds_without_batch(self) -> bool:
        """Only for a shape with no star. Such calls are no controls, since the shape with one fits them too."""
        if not (self.broken.alternative and self.broken.alternative.shape.rank is not None and _has_batch(self.broken)):
            return False
        return any(each.outcome == "fits" and not _has_batch(each) for each in self._telling)

    @cached_property
    def options(self) -> list[str]:
        """The options that the claim ignores, that are not at a default, and that may be why it breaks."""
        # An optional array is taken into account if it gives the claim one of its symbols.
        inputs = {each.name for each in self.broken.observed.binding.fitting if each.claim.names & self.record.names}
        ignored = self.record.modes[self.broken].keys() - self.record.names - (inputs if self.reorderings else set())
        suspects = () if self.other_forms else ignored
        return [name for name in self.broken.call.changed if name in suspects and not self._is_needed(name)]

    def _is_needed(self, option: str) -> bool:
        """Tell whether a call without an option fails, or lacks the value that the claim speaks of."""
        seen = (each.call for each in self.record.sightings if each.outcome != "silent")
        put_back = any(call.tried("default", option) for call in self.record.calls)
        return put_back and all(option in call.changed for call in seen)

    @cached_property
    def is_steady(self) -> bool:
        """Whether the result's sizes follow from the sizes that went in, whatever the values are."""
        call = self.broken.call
        if not any(data_of(call)) and not any(value.kind == "object" for value in call.arguments.values()):
            return not call.class_name or bool(call.options)
        outcomes = {(setting(each.call), each.sizes) for each in self.peers}
        # An empty result decides no claim, but shows that the values set the size.
        settings = {sizes for sizes, _ in outcomes}
        empty = (each for each in self.record.sightings if 0 in (each.observed.value.shape or ()))
        outcomes |= {(setting(each.call), ()) for each in empty if setting(each.call) in settings}
        refilled = any(each.call.tried("values") for each in self.peers)
        return refilled and len(outcomes) == len(settings)

    @cached_property
    def formula_names(self) -> frozenset[str]:
        """The names in the wrong axes, if each of those is worked out by a formula."""
        scope, wrong = self.broken.scope, self.broken.comparison.wrong
        for dimension in wrong:
            is_defined = isinstance(dimension, Named) and dimension.name not in scope.sizes
            clauses = scope.definitions_in_force(str(dimension)) if is_defined else []
            has_clause = any(each.value and not each.value.text.isidentifier() for each in clauses)
            if not (has_clause or isinstance(dimension, Computed)):
                return frozenset()
        return accounted_for(Shape(wrong).names, self.contract.claims)


def _has_batch(sighting: Sighting) -> bool:
    return any(map(any, sighting.scope.stars.values()))
