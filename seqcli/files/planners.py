"""Run mask, last, reverse and multiplex on files of any size, one block at a time.

A planner takes its operator's arguments, with `Stored` arrays for loaded ones, and checks them as the operator does.
"""

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from seqcli import ops
from seqcli.errors import SeqcliError, SeqcliWarning
from seqcli.files.boxes import Box, BoxWriter, Extent, boxes, extent_of, read_box, spans
from seqcli.files.stored import Array, Stored
from seqcli.files.streamed import Job, Streamed
from seqcli.ops.checks import as_array, fill_value
from seqcli.ops.indexing import multiplex_index
from seqcli.ops.sequence import sequence_lengths

# Counted in elements rather than bytes, because each element may bring an 8-byte length or index with it.
BLOCK = 1 << 18
# Blocks that are read or written in many runs are larger, so that the runs are longer.
TILE_BYTES = 32 << 20
# Reading this much costs about as much as one more system call.
GAP_BYTES = 8 << 10

Pieces = Iterator[tuple[Box, Array]]


class Column(NamedTuple):
    """Checked lengths or indices, which may be too many to hold at once."""

    size: int
    read: Callable[[range], Array]


@dataclass(frozen=True)
class Batch:
    data: Stored
    lengths: Column
    axis: int

    @property
    def extent(self) -> Extent:
        return extent_of(self.data.shape)

    def read(self, box: Box) -> Array:
        return read_box(self.data, self.extent, box)


def plan_mask(data: Stored, sequence_length: Stored | Array | None = None, axis: int = 0, value: Any = 0) -> Streamed:
    batch = _check_batch("sequence_mask", data, sequence_length, axis)
    fill: Any = fill_value(value, data.dtype)

    def pieces(job: Job) -> Pieces:
        for box in job.counted(boxes(batch.extent, BLOCK), batch.extent):
            block, steps = batch.read(box), box[axis]
            lengths = (batch.lengths.read(box[1 - axis]) - steps.start).clip(0, len(steps))
            yield box, ops.sequence_mask(block, lengths, axis=axis, value=fill, out=block)

    return Streamed(data.dtype, data.shape, batch.extent, pieces)


def plan_last(data: Stored, sequence_length: Stored | Array | None = None, axis: int = 0) -> Streamed:
    batch = _check_batch("sequence_last", data, sequence_length, axis)
    count, steps, width = batch.lengths.size, data.shape[axis], batch.extent[2]

    def pieces(job: Job) -> Pieces:
        for box in boxes((1, count, width), BLOCK):
            _, sequences, features = box
            n, t = np.arange(sequences.start, sequences.stop), batch.lengths.read(sequences) - 1
            rows = n * steps + t if axis else t * count + n
            block = np.empty((len(rows), len(features)), data.dtype)
            for wanted in _neighbours(rows, width, data.dtype.itemsize):
                span = range(rows[wanted[0]], rows[wanted[-1]] + 1)
                read = read_box(data, (1, count * steps, width), (range(1), span, features))
                block[wanted] = read[0, rows[wanted] - span.start]
                job.advance(len(wanted) * len(features) / (count * width))
            yield box, block

    return Streamed(data.dtype, (count, *data.shape[2:]), (1, count, width), pieces)


def _neighbours(rows: Array, width: int, itemsize: int) -> list[Array]:
    """Group the positions in `rows`, sorted by row, so that one read of at most a block serves each group."""
    order = np.argsort(rows, kind="stable")
    far_apart = np.diff(rows[order]) * (width * itemsize) > GAP_BYTES
    in_other_block = np.diff(rows[order] // max(BLOCK // width, 1)) > 0
    return np.split(order, np.flatnonzero(far_apart | in_other_block) + 1)


def plan_reverse(data: Stored, sequence_length: Stored | Array | None = None, axis: int = 0) -> Streamed:
    batch = _check_batch("sequence_reverse", data, sequence_length, axis)
    steps, count, width = data.shape[axis], batch.lengths.size, batch.extent[2]
    tile = TILE_BYTES // data.dtype.itemsize
    plan = partial(Streamed, data.dtype, data.shape, batch.extent)
    if axis == 1 and steps * width <= BLOCK:
        return plan(partial(_reverse_whole_sequences, batch, boxes(batch.extent, BLOCK)))
    if axis == 1:
        return plan(partial(_reverse_windows, batch, data, BLOCK, 1))
    # A tile takes one system call for each step, and regrouping one for each sequence.
    if steps <= min(tile, max(count, TILE_BYTES // GAP_BYTES)):
        tiles = ((range(steps), n, f) for _, n, f in boxes((1, count, width), min(tile // steps, BLOCK)))
        return plan(partial(_reverse_whole_sequences, batch, tiles), in_order=False)
    return plan(partial(_reverse_regrouped, batch, tile))


def _reverse_whole_sequences(batch: Batch, parts: Iterator[Box], job: Job) -> Pieces:
    for box in job.counted(parts, batch.extent):
        yield box, ops.sequence_reverse(batch.read(box), batch.lengths.read(box[1 - batch.axis]), axis=batch.axis)


def _reverse_regrouped(batch: Batch, most: int, job: Job) -> Pieces:
    """Reverse long time-major sequences through a batch-major scratch copy, in which each is contiguous."""
    steps, count, width = batch.extent
    with job.scratch() as scratch:
        writer = BoxWriter(scratch, (count, steps, width))
        for t, n, f in job.counted(boxes(batch.extent, most), batch.extent, share=0.5):
            writer.write((n, t, f), batch.read((t, n, f)).swapaxes(0, 1))
        regrouped = Stored("the scratch file", scratch, 0, batch.data.dtype, writer.extent)
        yield from _reverse_windows(batch, regrouped, most, 0.5, job)


def _reverse_windows(batch: Batch, batch_major: Stored, most: int, share: float, job: Job) -> Pieces:
    """Build each block from the mirrored window of each of its sequences."""
    read = partial(read_box, batch_major, extent_of(batch_major.shape))
    for box in job.counted(boxes(batch.extent, most), batch.extent, share):
        steps, sequences, features = box[batch.axis], box[1 - batch.axis], box[2]
        block = np.empty((len(sequences), len(steps), len(features)), batch.data.dtype)
        for n, length, window in zip(sequences, batch.lengths.read(sequences).tolist(), block, strict=True):
            real = len(range(steps.start, min(steps.stop, length)))
            mirrored = range(length - steps.start - real, length - steps.start)
            window[:real] = read((range(n, n + 1), mirrored, features))[0, ::-1]
            window[real:] = read((range(n, n + 1), steps[real:], features))[0]
        yield box, block if batch.axis else block.swapaxes(0, 1)


def plan_multiplex(inputs: Sequence[Stored], index: Stored | Array) -> Streamed:
    for number, stored in enumerate(inputs):
        as_array(np.empty(0, stored.dtype), f"inputs[{number}]")
    first, shapes, dtypes = inputs[0], [stored.shape for stored in inputs], [stored.dtype for stored in inputs]
    chosen = _check_column(
        index,
        first.shape[:1] if len(set(shapes)) == 1 else (),
        whole=lambda values: multiplex_index(values, shapes, dtypes),
        part=lambda values: multiplex_index(values, [(len(values), *shape[1:]) for shape in shapes], dtypes),
    )
    extent = (chosen.size, 1, math.prod(first.shape[1:]))

    def pieces(job: Job) -> Pieces:
        for box in job.counted(boxes(extent, BLOCK // len(inputs)), extent):
            yield box, ops.multiplex([read_box(stored, extent, box) for stored in inputs], chosen.read(box[0]))

    return Streamed(first.dtype, (chosen.size, *first.shape[1:]), extent, pieces)


def _check_batch(operator: str, data: Stored, given: Stored | Array | None, axis: int) -> Batch:
    def check_part(values: Array) -> Array:
        shape = (len(values), data.shape[1]) if axis else (data.shape[0], len(values))
        return sequence_lengths(operator, shape, values, axis)

    as_array(np.empty(0, data.dtype), "data")
    if axis not in (0, 1) or len(data.shape) < 2:
        sequence_lengths(operator, data.shape, None, axis)  # Raises, in the operator's own words.
    count = data.shape[1 - axis]
    if given is None:
        return Batch(data, Column(count, lambda rows: np.full(len(rows), data.shape[axis])), axis)
    check_whole = partial(sequence_lengths, operator, data.shape, axis=axis)
    return Batch(data, _check_column(given, (count,), check_whole, check_part), axis)


def _check_column(
    given: Stored | Array, shape: tuple[int, ...], whole: Callable[[Array], Array], part: Callable[[Array], Array]
) -> Column:
    """Check a stored column of this shape part by part. Load it only to report a fault at its true position."""
    if isinstance(given, Stored) and shape and given.shape in (shape, (*shape, 1)):
        stored, (size,) = given, shape

        def read(rows: range) -> Array:
            return read_box(stored, (1, 1, size), (range(1), range(1), rows)).ravel()

        with warnings.catch_warnings(action="error", category=SeqcliWarning), suppress(SeqcliError, SeqcliWarning):
            for rows in spans(size, BLOCK):
                part(read(rows))
            return Column(size, lambda rows: read(rows).astype(np.intp, copy=False))
    values = whole(given.load() if isinstance(given, Stored) else given)
    return Column(len(values), lambda rows: values[rows.start : rows.stop])


PLANNERS: dict[str, Callable[..., Streamed]] = {
    "sequence_mask": plan_mask,
    "sequence_last": plan_last,
    "sequence_reverse": plan_reverse,
    "multiplex": plan_multiplex,
}
