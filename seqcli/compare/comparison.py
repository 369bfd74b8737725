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

# What PyTorch and ONNX call the results of a layer.
_OTHER_NAMES = {
    "y": "output",
    "h_n": "state",
    "hn": "state",
    "y_h": "state",
    "c_n": "cell",
    "cn": "cell",
    "y_c": "cell",
}


@dataclass(frozen=True)
class Member:
    """One compared array. `difference` is None if the shapes differ."""

    pair: Pair
    difference: Difference | None
    cause: Cause | None = None

    @property
    def match(self) -> bool:
        return self.difference is not None and not self.difference.mismatches and not self.difference.only_nan


@dataclass(frozen=True)
class Comparison:
    """The verdict. Its `cause` accounts for every member that differs."""

    members: list[Member]
    only_expected: list[str]
    only_actual: list[str]
    match: bool
    cause: Cause | None = None
    objection: str | None = None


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
    # A lone array stands for the output, so the other results of the reference are not missed.
    if pairing.only_expected and not (len(actual) == 1 and pairing.pairs[0].name not in actual):
        return replace(comparison, match=False, cause=None, objection="actual lacks members that expected has")
    return comparison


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
    if atol is None and "params" not in arguments:
        atol = 0.0  # These operators only move values, so no error comes from a larger neighbour.
    pairing = pair_members(ours, _under_our_names(theirs, ours), layout, rtol, atol)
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
    objection = None
    if pairing.only_actual:
        objection = "actual has members that could not be compared"
    elif not any(pair.expected.size or pair.actual.size for pair in pairing.pairs):
        objection = "the arrays are empty, so nothing was compared"
    match = not objection and all(member.match for member in members)
    return Comparison(members, pairing.only_expected, pairing.only_actual, match, objection=objection)


def _under_our_names(theirs: Mapping[str, Array], ours: Mapping[str, Array]) -> dict[str, Array]:
    def ours_for(name: str) -> str:
        guess = _OTHER_NAMES.get(name.lower(), f"grad_params.{name}")
        return guess if guess in ours and guess not in theirs and name not in ours else name

    renamed = {ours_for(name): array for name, array in theirs.items()}
    return renamed if len(renamed) == len(theirs) else dict(theirs)


def _with_array_causes(comparison: Comparison) -> Comparison:
    members = [
        member if member.match else replace(member, cause=find_cause(member.pair)) for member in comparison.members
    ]
    causes = [member.cause for member in members if not member.match]
    shared = causes and all(cause and causes[0] and cause.name == causes[0].name for cause in causes)
    return replace(comparison, members=members, cause=causes[0] if shared else None)
