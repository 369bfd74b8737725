"""Recognise values that went through a narrower floating-point format."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from seqcli.compare.diagnosis import Cause
from seqcli.compare.pairs import Pair
from seqcli.compare.tolerance import errors, magnitude, widened
from seqcli.ops.checks import Array

# With fewer distinct values, all could lie on a format's grid by chance.
_FEWEST_VALUES = 8


def _to_bfloat16(values: Array) -> Array:
    bits = values.astype(np.float32).view(np.uint32)
    # Round to nearest, ties to even.
    nearest = (bits + np.uint32(0x7FFF) + (bits >> np.uint32(16) & np.uint32(1))) & np.uint32(0xFFFF0000)
    return np.where(np.isnan(values), np.nan, np.asarray(nearest).view(np.float32))


class Format(NamedTuple):
    """A floating-point format: its significant bits, and how to round to it."""

    name: str
    bits: int
    round: Callable[[Array], Array]


HALF_FORMATS = (Format("bfloat16", 8, _to_bfloat16), Format("float16", 11, lambda values: values.astype(np.float16)))
_FORMATS = (*HALF_FORMATS, Format("float32", 24, lambda values: values.astype(np.float32)))


def rounded(pair: Pair) -> Iterator[Cause]:
    """Yield `precision` if one side is the other, rounded to a narrower format or computed in it."""
    if pair.expected.dtype.kind != "f" or pair.actual.dtype.kind != "f":
        return
    for side, fine, coarse in (("actual", pair.expected, pair.actual), ("expected", pair.actual, pair.expected)):
        for form in _FORMATS:
            if not _on_grid(coarse, form) or _on_grid(fine, form) or not pair.varied(coarse):
                continue
            if pair.tolerance.agree(form.round(fine), coarse):
                finding = f"{side} is the other array rounded to {form.name}"
            elif _within_rounding(fine, coarse, form):
                finding = f"{side} holds only {form.name} values, and agrees within the rounding error of that format"
            else:
                continue
            yield Cause("precision", finding, f"look for a cast to {form.name}, or accept it with --rtol and --atol")


def _on_grid(values: Array, form: Format) -> bool:
    return np.array_equal(form.round(values), values, equal_nan=True)


def _within_rounding(fine: Array, coarse: Array, form: Format) -> bool:
    """Tell whether the errors are those of a few roundings in a row, both at their worst and on average."""
    finite = np.isfinite(fine)
    error, size = errors(fine, coarse), magnitude(fine[finite])
    if np.isnan(error).any() or len(np.unique(coarse)) < _FEWEST_VALUES:
        return False
    # Whole numbers and halves lie on every grid. A format that was really used shows in the last bit.
    uses_last_bit = (np.ldexp(np.frexp(widened(coarse[finite]))[0], form.bits) % 2 == 1).any()
    unit, typical = 2.0 ** (1 - form.bits), np.median(size[size > 0])
    relative = error[finite][size > 0] / (size[size > 0] + typical)
    stray = error[finite][size == 0].max(initial=0) / typical
    # PyTorch's recurrent layers in half precision err by up to 5 units at worst, and about half a unit on average.
    return bool(uses_last_bit and max(relative.max(initial=0), stray) <= 8 * unit and relative.mean() <= 0.75 * unit)
