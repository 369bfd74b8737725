"""Read and write rectangular parts of a C-order array in a file.

An array is seen with exactly three axes: its first two, and all the others as one.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO

import numpy as np

from seqcli.files.npy import write_data
from seqcli.files.stored import Array, Stored

Extent = tuple[int, int, int]
Box = tuple[range, range, range]


def extent_of(shape: tuple[int, ...]) -> Extent:
    return shape[0], shape[1], math.prod(shape[2:])


def spans(length: int, most: int) -> Iterator[range]:
    """Cut ``range(length)`` into parts of at most `most` numbers, and at least one."""
    step = max(most, 1)
    return (range(start, min(start + step, length)) for start in range(0, length, step))


def boxes(extent: Extent, most: int) -> Iterator[Box]:
    """Cover an array, in the order of its file, with contiguous boxes of at most `most` elements."""
    for outer in spans(extent[0], most // (extent[1] * extent[2])):
        for middle in spans(extent[1], most // extent[2]):
            for inner in spans(extent[2], most):
                yield outer, middle, inner


def read_box(stored: Stored, extent: Extent, box: Box) -> Array:
    block = np.empty([len(side) for side in box], stored.dtype)
    for start, run in _runs(extent, box, block):
        stored.read_into(run, start)
    return block


@dataclass
class BoxWriter:
    """Write boxes from the file's current position on. It seeks only for those that come out of order."""

    file: IO[bytes]
    extent: Extent
    position: int = 0

    def write(self, box: Box, block: Array) -> None:
        for start, run in _runs(self.extent, box, np.ascontiguousarray(block)):
            if start != self.position:
                self.file.seek((start - self.position) * run.itemsize, 1)
            write_data(self.file, run)
            self.position = start + run.size


def _runs(extent: Extent, box: Box, block: Array) -> Iterable[tuple[int, Array]]:
    """Pair each part of `block` that is contiguous in the file with the number of its first element."""
    outer, middle, inner = box
    if not block.size:
        return ()
    if len(inner) == extent[2]:
        outer = outer[:1] if len(middle) == extent[1] else outer
        middle = middle[:1]
    starts = ((a * extent[1] + b) * extent[2] + inner.start for a in outer for b in middle)
    return zip(starts, block.reshape(len(outer) * len(middle), -1), strict=True)
