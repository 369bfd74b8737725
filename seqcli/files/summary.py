"""The range of an array's values, and how many of them are not finite."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from seqcli.files.stored import Array

BLOCK = 1 << 20


@dataclass(frozen=True)
class Summary:
    """`low` and `high` bound the finite values (magnitudes, if complex), and are None if there are none."""

    low: Any
    high: Any
    nans: int
    infinities: int


def summarise(array: Array) -> Summary | None:
    """Summarise numbers a block at a time, so that no temporary is as large as the array. None for other kinds."""
    if array.dtype.kind not in "biufc":
        return None
    flat = array.ravel(order="K")
    bounds = []
    nans = not_finite = 0
    for start in range(0, flat.size, BLOCK):
        block = flat[start : start + BLOCK]
        finite = block[np.isfinite(block)]
        nans += int(np.isnan(block).sum())
        not_finite += block.size - finite.size
        if finite.size:
            values = abs(finite) if array.dtype.kind == "c" else finite
            bounds += [values.min(), values.max()]
    return Summary(min(bounds, default=None), max(bounds, default=None), nans, not_finite - nans)
