"""Fast ways to move whole feature rows. They copy bits, so they are exact for every dtype.

The functions take arguments that are already checked. The first two axes of a batch are its steps
and its sequences, in either order; everything behind them is one row.
"""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from seqcli.ops.checks import Array

# Temporary arrays of this many elements stay in the processor's cache.
BLOCK = 1 << 15
# Rows up to this many bytes are too short to pay for a call to memcpy each.
NARROW_ROW = 16


def mask_rows(data: Array, lengths: Array, axis: int, fill: Array, *, in_place: bool) -> Array:
    """Fill the rows past each length. Working in place needs C-contiguous data."""
    if not data.size:
        return data if in_place else data.copy()
    source = _rows(data, 2)
    fill_row = _rows(np.full(data.shape[2:], fill, data.dtype), 0)
    if source.itemsize <= NARROW_ROW:
        target = source if in_place else np.empty_like(source)
        _mask_words(source, lengths, axis, fill_row, target)
    else:
        padding = _at_each_step(np.greater_equal, lengths, data.shape[axis], axis)
        if in_place:
            np.putmask(source, padding, fill_row)
        else:
            target = np.where(padding, fill_row, source)
    return data if in_place else target.view(data.dtype).reshape(data.shape)


def _mask_words(source: Array, lengths: Array, axis: int, fill_row: Array, target: Array) -> None:
    """Multiply rows, read as integers, by 0 or 1. Unlike a float product, this also clears NaN."""
    word = np.dtype(f"u{math.gcd(source.itemsize, 8)}")
    width, steps = source.itemsize // word.itemsize, source.shape[axis]
    source, target = source.view(word), target.view(word)
    fill = np.tile(fill_row.reshape(1).view(word), source.shape[1] // width) if any(fill_row.tobytes()) else None
    if axis == 0:
        valid = _at_each_step(np.less, lengths.repeat(width), steps, axis)
    else:
        valid = _at_each_step(np.less, lengths * width, steps * width, axis)
    for block in _blocks(*source.shape):
        if fill is None:
            np.multiply(source[block], valid[block], out=target[block])
        else:
            np.bitwise_xor((source[block] ^ fill) * valid[block], fill, out=target[block])


def last_rows(data: Array, lengths: Array, axis: int) -> Array:
    """Take the row before each length."""
    sequences = np.arange(len(lengths))
    if not (data.flags.c_contiguous and data.size):
        return np.ascontiguousarray(data.swapaxes(0, axis)[lengths - 1, sequences])
    index = (lengths - 1) * data.shape[1] + sequences if axis == 0 else sequences * data.shape[1] + (lengths - 1)
    return np.asarray(data.reshape(-1, *data.shape[2:]).take(index, axis=0, mode="clip"))


def reverse_rows(data: Array, lengths: Array, axis: int) -> Array:
    """Mirror the rows before each length."""
    result = np.empty(data.shape, data.dtype)
    if not data.size:
        return result
    source, target = _rows(data, 2).reshape(-1), _rows(result, 2).reshape(-1)
    # Step t reads step L - 1 - t, which lies L - 1 - 2t steps away.
    shifts = _at_each_step(lambda t, length: (length - 1 - 2 * t) * (t < length), lengths, data.shape[axis], axis)
    shifts, stride, positions = (
        shifts.reshape(-1),
        data.shape[1] if axis == 0 else 1,
        np.arange(min(BLOCK, len(source))),
    )
    for block in _blocks(len(source), 1):
        index = shifts[block].astype(np.intp)
        index *= stride
        index += positions[: len(index)]
        index += block.start
        # The indices are in range; "clip" only stops NumPy from buffering the output.
        source.take(index, out=target[block], mode="clip")
    return result


def select_rows(inputs: Sequence[Array], index: Array) -> Array:
    """Take row ``i`` from the input that ``index[i]`` names. Here a row is all but the first axis."""
    count = len(index)
    result = np.empty((count, *inputs[0].shape[1:]), inputs[0].dtype)
    if not result.size:
        return result
    # The inputs may differ in byte order.
    sources, target = [_rows(array.astype(result.dtype, copy=False), 1) for array in inputs], _rows(result, 1)
    if target.itemsize * len(inputs) > 16 * NARROW_ROW:
        for number, source in enumerate(sources):
            np.copyto(target, source, where=index == number)
        return result
    size = min(count, BLOCK // 4)
    stack, positions = np.empty((len(inputs), size), target.dtype), np.arange(size)
    for start in range(0, count, size):
        block, used = slice(start, start + size), min(size, count - start)
        for number, source in enumerate(sources):
            stack[number, :used] = source[block]
        stack.take(index[block] * size + positions[:used], out=target[block], mode="clip")
    return result


def _at_each_step(rule: Callable[[Array, Array], Array], lengths: Array, steps: int, axis: int) -> Array:
    """Evaluate ``rule(t, length)`` for every step of every sequence, in the smallest integers that hold 2t."""
    small = np.min_scalar_type(-2 * steps - 1)
    positions = np.arange(steps, dtype=small)
    if axis == 0:
        return rule(positions[:, None], lengths.astype(small))
    if len(lengths) > 4 * steps:
        # Many short sequences: look each one up in a table of all lengths.
        return rule(positions, np.arange(steps + 1, dtype=small)[:, None]).take(lengths, axis=0)
    return rule(positions, lengths.astype(small)[:, None])


def _rows(array: Array, leading: int) -> Array:
    """View all that lies behind the leading axes as one opaque element. Other orders than C are copied."""
    flat = np.ascontiguousarray(array).reshape(*array.shape[:leading], -1)
    return flat.view(f"V{flat.shape[-1] * flat.itemsize}").reshape(array.shape[:leading])


def _blocks(outer: int, inner: int) -> Iterator[slice]:
    size = max(1, BLOCK // inner)
    return (slice(start, start + size) for start in range(0, outer, size))
