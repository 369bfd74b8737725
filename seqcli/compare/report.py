"""Put a comparison into words, and into JSON."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from seqcli.bfloat16 import dtype_name
from seqcli.compare.comparison import Comparison, Member
from seqcli.compare.diagnosis import Cause
from seqcli.compare.differences import Difference, Extreme
from seqcli.compare.pairs import Pair, listed
from seqcli.compare.tolerance import magnitude


def headline(member: Member) -> str:
    """Say in one line whether a member matches."""
    pair, difference = member.pair, member.difference
    if difference is None:
        return f"the shapes differ: expected {pair.expected.shape}, actual {pair.actual.shape}"
    tolerance = f"rtol {pair.tolerance.rtol:g}, atol {pair.tolerance.atol:g}" if any(pair.tolerance) else "exact"
    if difference.mismatches:
        return f"{difference.mismatches:,} of {pair.expected.size:,} values differ ({tolerance})"
    if difference.only_nan:
        return "both sides hold nothing but NaN and zeros, so nothing was compared"
    largest = f"; max abs error {difference.absolute.error:.3g}" if difference.absolute else ""
    return f"{pair.expected.size:,} of {pair.expected.size:,} values agree ({tolerance}{largest})"


def details(member: Member) -> Iterator[tuple[str, str]]:
    """Yield the labelled facts about a member."""
    pair, difference = member.pair, member.difference
    if dtype_name(pair.expected) != dtype_name(pair.actual):
        yield "dtype", f"expected {dtype_name(pair.expected)}, actual {dtype_name(pair.actual)}"
    if difference is None:
        return
    if member.match:
        yield from _weak_evidence(pair)
        return
    for kind, extreme in (("abs", difference.absolute), ("rel", difference.relative)):
        if extreme and extreme.error:
            yield f"max {kind} error", f"{extreme.error:.3g} at {_values_at(pair, extreme.index)}"
    if difference.first_non_finite is not None:
        first = _values_at(pair, difference.first_non_finite)
        yield "NaN or inf", f"{difference.non_finite:,} unmatched, first at {first}"
    if difference.first_step is not None:
        sequence = (difference.grid[:, difference.first_step] != 0).argmax()
        where = "" if pair.batch_axis is None else f", in sequence {sequence}"
        yield "diverges at", f"step {difference.first_step} (axis {pair.time_axis}){where}"
    if member.cause is None and _looks_like_padding(pair, difference):
        yield "note", "only trailing zeros of expected differ; if they are padding, pass --sequence-length"


def _values_at(pair: Pair, index: tuple[int, ...]) -> str:
    values = pair.expected[index], pair.actual[index]
    short = [f"{value:.5g}" if value.dtype.kind == "f" else str(value) for value in values]
    expected, actual = short if short[0] != short[1] else map(str, values)
    return f"{list(index)}: expected {expected}, actual {actual}"


def _weak_evidence(pair: Pair) -> Iterator[tuple[str, str]]:
    """Point out a match that says little."""
    nans = int(np.isnan(pair.expected).sum())
    if nans:
        yield "note", f"{nans:,} of them are NaN on both sides"
    elif 0 < magnitude(pair.expected).max(initial=0) <= pair.tolerance.atol:
        yield "note", "every expected value is within atol of 0, so zeros would match too; pass a smaller --atol"


def _looks_like_padding(pair: Pair, difference: Difference) -> bool:
    if pair.lengths is not None or pair.time_axis is None or pair.batch_axis is None or not difference.first_step:
        return False
    filled = np.moveaxis(pair.expected != 0, (pair.batch_axis, pair.time_axis), (0, 1))
    steps_to_come = filled.any(axis=tuple(range(2, filled.ndim)))[:, ::-1].cumsum(axis=1)[:, ::-1]
    return not steps_to_come[difference.grid != 0].any()


def unpaired(comparison: Comparison) -> Iterator[str]:
    """Name the members that could not be compared."""
    for side, names in (("expected", comparison.only_expected), ("actual", comparison.only_actual)):
        if names:
            yield f"only {side} has {listed(names)}"


def as_json(comparison: Comparison) -> dict[str, Any]:
    """Return the verdict and each member's figures. Errors are taken over the finite values."""
    members = {member.pair.name: _member_json(member) for member in comparison.members}

    def largest(key: str) -> float | None:
        return max((member[key] for member in members.values() if member[key] is not None), default=None)

    if comparison.cause:
        parts = [_sentence(comparison.cause)]
    else:
        shown = [member for member in comparison.members if not member.match] or comparison.members
        parts = [f"{m.pair.name}: " * bool(m.pair.name) + members[m.pair.name]["message"] for m in shown]
    return {
        "match": comparison.match,
        "cause": comparison.cause and comparison.cause.name,
        "message": "; ".join([*parts, *unpaired(comparison), *filter(None, [comparison.objection])]),
        "max_abs_error": largest("max_abs_error"),
        "max_rel_error": largest("max_rel_error"),
        "members": [{"name": name or None, **member} for name, member in members.items()],
        "only_expected": comparison.only_expected,
        "only_actual": comparison.only_actual,
    }


def _sentence(cause: Cause) -> str:
    return f"{cause.finding}: {cause.remedy}"


def _member_json(member: Member) -> dict[str, Any]:
    pair, difference = member.pair, member.difference
    notes = [text if label == "note" else f"{label}: {text}" for label, text in details(member)]
    return {
        "match": member.match,
        "cause": member.cause and member.cause.name,
        "message": _sentence(member.cause) if member.cause else "; ".join([headline(member), *notes]),
        "expected": {"shape": pair.expected.shape, "dtype": dtype_name(pair.expected)},
        "actual": {"shape": pair.actual.shape, "dtype": dtype_name(pair.actual)},
        **pair.tolerance._asdict(),
        "mismatches": difference and difference.mismatches,
        "non_finite_mismatches": difference and difference.non_finite,
        **_extreme_json("max_abs_error", difference.absolute if difference else None),
        **_extreme_json("max_rel_error", difference.relative if difference else None),
        "first_step": difference and difference.first_step,
    }


def _extreme_json(key: str, extreme: Extreme | None) -> dict[str, Any]:
    return {key: extreme and extreme.error, f"{key}_at": extreme and extreme.index}
