"""Measure how two arrays differ."""

from dataclasses import dataclass

import numpy as np

from seqcli.compare.pairs import Pair
from seqcli.compare.tolerance import LARGEST, errors, magnitude
from seqcli.ops.checks import Array


@dataclass(frozen=True)
class Extreme:
    """The largest error of one kind, and where it is."""

    error: float
    index: tuple[int, ...]


@dataclass(frozen=True)
class Difference:
    """The errors between two arrays of one shape.

    `grid` has a row for each sequence and a column for each step, or else the first two axes. A cell holds the largest
    error beyond the tolerance, 0 if there is none, and NaN if a NaN or an infinity has no counterpart.
    """

    mismatches: int
    non_finite: int
    first_non_finite: tuple[int, ...] | None
    absolute: Extreme | None
    relative: Extreme | None
    first_step: int | None
    grid: Array
    only_nan: bool


def measure(pair: Pair) -> Difference:
    """Measure a pair whose shapes are equal."""
    error = errors(pair.expected, pair.actual)
    wrong, unmatched = ~(error <= pair.tolerance.bound(pair.expected)), np.isnan(error)
    grid = _grid(pair, np.where(wrong, error, 0))
    # From here on, -1 marks a position that has no error of that kind.
    error[~(np.isfinite(pair.expected) & np.isfinite(pair.actual))] = -1
    absolute = _extreme(error)
    size = magnitude(pair.expected)
    error /= size
    error[size == 0] = -1
    return Difference(
        mismatches=int(wrong.sum()),
        non_finite=int(unmatched.sum()),
        first_non_finite=_index_of_largest(unmatched) if unmatched.any() else None,
        absolute=absolute,
        relative=_extreme(error),
        first_step=int((grid != 0).any(axis=0).argmax()) if pair.time_axis is not None and wrong.any() else None,
        grid=grid,
        only_nan=bool(np.isnan(pair.expected).any() and not (abs(pair.expected) > 0).any()),
    )


def _index_of_largest(values: Array) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(values.argmax(), values.shape)))


def _extreme(error: Array) -> Extreme | None:
    largest = error.max(initial=-1)
    return None if largest < 0 else Extreme(float(min(largest, LARGEST)), _index_of_largest(error))


def _grid(pair: Pair, error: Array) -> Array:
    if pair.time_axis is None:
        error = np.atleast_2d(error)
    elif pair.batch_axis is None:
        error = np.moveaxis(error, pair.time_axis, 0)[np.newaxis]
    else:
        error = np.moveaxis(error, (pair.batch_axis, pair.time_axis), (0, 1))
    grid: Array = error.max(axis=tuple(range(2, error.ndim)), initial=0)
    return grid


def pooled(grid: Array, rows: int, columns: int) -> tuple[Array, tuple[int, int]]:
    """Shrink a grid to at most this size, keeping the worst of each block. Also return the size of a block."""
    block = -(-grid.shape[0] // rows), -(-grid.shape[1] // columns)
    for axis, step in enumerate(block):
        grid = np.maximum.reduceat(grid, np.arange(0, grid.shape[axis], step), axis)
    return grid, block
