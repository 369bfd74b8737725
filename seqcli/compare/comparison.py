"""Compare two sets of arrays, or someone's results with those of a reference operator."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from seqcli.compare.causes import find_cause
from seqcli.compare.diagnosis import Cause
from seqcli.compare.differences import Difference, measure
from seqcli.compare.pairs import Pair, Pairing, listed, pair_members, with_lengths
from seqcli.compare.rerun import find_mistake
from seqcli.errors import SeqcliError, SeqcliWarning
from seqcli.ops.checks import Array


@dataclass(frozen=True)
class Member:
    """One compared array. `difference` is None if the shapes differ."""

    pair: Pair
    difference: Difference | None
    cause: Cause | None = None

    @property
    def match(self) -> bool:
        return self.difference is not None and not self.difference.mismatches


@dataclass(frozen=True)
class Comparison:
    """The verdict. Its `cause` accounts for every member that differs."""

    members: list[Member]
    only_expected: list[str]
    only_actual: list[str]
    match: bool
    cause: Cause | None = None


# NaN and overflow are what a comparison is there to find, and no reason for a warning.
@np.errstate(all="ignore")
def compare_arrays(
    expected: Mapping[str, Array],
    actual: Mapping[str, Array],
    *,
    layout: str = "TNC",
    sequence_length: Array | None = None,
    rtol: float | None = None,
    atol: float | None = None,
) -> Comparison:
    """Compare member by member. A member that only one side has is a mismatch."""
    pairing = pair_members(expected, actual, layout, rtol, atol)
    if sequence_length is not None:
        pairing = with_lengths(pairing, sequence_length)
    comparison = _with_array_causes(_measured(pairing))
    return replace(comparison, match=False, cause=None) if pairing.only_expected or pairing.only_actual else comparison


@np.errstate(all="ignore")
def check_call(
    op: Callable[..., Any],
    arguments: Mapping[str, Any],
    ours: Mapping[str, Array],
    theirs: Mapping[str, Array],
    *,
    rtol: float | None = None,
    atol: float | None = None,
) -> Comparison:
    """Compare their results, which may be only some, with `ours`, the results of ``op(**arguments)``."""
    layout = arguments.get("layout", "TNC") if "params" in arguments else "NC"
    if op.__name__ in ("sequence_mask", "sequence_reverse"):
        layout = "NTC" if arguments.get("axis") else "TNC"
    pairing = pair_members(ours, theirs, layout, rtol, atol)
    if "output" in pairing.only_expected and pairing.only_actual:
        # Their output is probably there under another name, and a match without it would mislead.
        raise SeqcliError(
            f"the file to check has no member `output`, but has {listed(pairing.only_actual)}.",
            f"name its members {listed(list(ours))}, or choose one with FILE:KEY.",
        )
    with warnings.catch_warnings():
        # The call itself has already warned about these arguments.
        warnings.simplefilter("ignore", SeqcliWarning)
        timed = [pair.expected.shape[pair.time_axis] for pair in pairing.pairs if pair.time_axis is not None]
        if timed and arguments.get("sequence_length") is not None:
            # A mask accepts lengths beyond the last step.
            pairing = with_lengths(pairing, np.minimum(arguments["sequence_length"], float(timed[0])))
        comparison = _measured(pairing)
        cause = None if comparison.match else find_mistake(op, arguments, pairing.pairs)
    if cause is None:
        return _with_array_causes(comparison)
    members = [member if member.match else replace(member, cause=cause) for member in comparison.members]
    return replace(comparison, members=members, cause=cause)


def _measured(pairing: Pairing) -> Comparison:
    members = [
        Member(pair, measure(pair) if pair.expected.shape == pair.actual.shape else None) for pair in pairing.pairs
    ]
    return Comparison(members, pairing.only_expected, pairing.only_actual, all(member.match for member in members))


def _with_array_causes(comparison: Comparison) -> Comparison:
    members = [
        member if member.match else replace(member, cause=find_cause(member.pair)) for member in comparison.members
    ]
    causes = [member.cause for member in members if not member.match]
    shared = causes and all(cause and causes[0] and cause.name == causes[0].name for cause in causes)
    return replace(comparison, members=members, cause=causes[0] if shared else None)
