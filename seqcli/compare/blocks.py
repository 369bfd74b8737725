"""Go through arrays a block at a time, so that no temporary is as large as they are.

A position counts the elements of an array in C order.
"""

import math
from collections.abc import Iterator

import numpy as np

from seqcli.ops.checks import Array, Shape

BLOCK = 1 << 15


def blocks(size: int) -> Iterator[slice]:
    """Cover the positions of an array of this size."""
    return (slice(start, min(start + BLOCK, size)) for start in range(0, size, BLOCK))


def positions(size: int) -> Iterator[Array]:
    """Do the same, with each block spelt out."""
    return (np.arange(block.start, block.stop) for block in blocks(size))


def sample(size: int, most: int) -> Array:
    """Choose positions all over an array, the same ones each time. A fixed stride could miss whole columns."""
    if size <= most:
        return np.arange(size)
    golden_ratio = (math.sqrt(5) - 1) / 2
    return np.sort((np.arange(most) * golden_ratio % 1 * size).astype(np.intp))


def take(array: Array, where: slice | Array) -> Array:
    """Return the values at these positions, whatever the array's memory order."""
    return np.asarray(array.reshape(-1)[where] if array.flags.c_contiguous else array.flat[where])


def stride(shape: Shape, axis: int) -> int:
    """Return the distance between the positions of neighbours along an axis."""
    return math.prod(shape[axis + 1 :])


def coordinate(where: Array, shape: Shape, axis: int | None) -> Array:
    """Return the index of each position along an axis, or 0 if there is no such axis."""
    return np.zeros_like(where) if axis is None else where // stride(shape, axis) % shape[axis]
