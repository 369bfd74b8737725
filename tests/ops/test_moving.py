"""Every fast path of the operators that only move data, against a plain loop, bit for bit."""

from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seqcli import ops
from seqcli.ops import rows

DTYPES = st.sampled_from(["?", "u1", "i2", ">i4", "i8", "f2", "f4", ">f4", "f8", "c16", "V1", "V2"])
FEATURES = st.sampled_from([(), (1,), (2,), (3,), (4,), (2, 3), (0,), (40,)])
ORDERS = st.sampled_from(["C", "F", "strided"])
SEEDS = st.integers(0, 2**32)
BLOCKS = st.sampled_from([4, 28, rows.BLOCK])
THOROUGH = settings(max_examples=250)


def random_bits(random, shape, dtype, order="C"):
    """Random bytes include NaN, inf and subnormal floats."""
    dtype = np.dtype(dtype)
    raw = random.integers(0, 2 if dtype.kind == "b" else 256, int(np.prod(shape)) * dtype.itemsize, np.uint8)
    array = raw.view(dtype).reshape(shape)
    return array.repeat(2, axis=-1)[..., ::2] if order == "strided" else array.copy(order)


@st.composite
def batches(draw, shortest=0):
    # 63 to 128 steps straddle the limits of int8, and 41 sequences take the table of lengths.
    steps = max(shortest, draw(st.sampled_from([0, 1, 2, 5, 63, 64, 127, 128])))
    batch, axis = draw(st.sampled_from([0, 1, 3, 41] if steps < 6 else [1, 3])), draw(st.integers(0, 1))
    random = np.random.default_rng(draw(SEEDS))
    shape = ((batch, steps) if axis else (steps, batch)) + draw(FEATURES)
    lengths = random.integers(shortest, steps + 1, batch)
    lengths[:1] = draw(st.sampled_from([shortest, steps]))
    return random_bits(random, shape, draw(DTYPES), draw(ORDERS)), lengths, axis


def assert_identical(got, want):
    assert (got.shape, got.dtype, got.tobytes()) == (want.shape, want.dtype, want.tobytes())


@THOROUGH
@given(batches(), st.integers(0, 1), st.booleans(), BLOCKS)
def test_mask_is_a_plain_loop(batch, value, in_place, block):
    data, lengths, axis = batch
    value = 0 if data.dtype.kind == "V" else value
    before, want = data.copy(), data.copy()
    for n, length in enumerate(lengths):
        want.swapaxes(0, axis)[length:, n] = value or np.zeros((), data.dtype)
    with patch.object(rows, "BLOCK", block):
        got = ops.sequence_mask(data, lengths, axis=axis, value=value, out=data if in_place else None)
    assert_identical(got, want)
    assert_identical(data, want if in_place else before)


@THOROUGH
@given(batches(), st.booleans(), BLOCKS)
def test_reverse_is_a_plain_loop(batch, in_place, block):
    data, lengths, axis = batch
    before, want = data.copy(), data.copy()
    for n, length in enumerate(lengths):
        want.swapaxes(0, axis)[:length, n] = data.swapaxes(0, axis)[:length, n][::-1]
    with patch.object(rows, "BLOCK", block):
        got = ops.sequence_reverse(data, lengths, axis=axis, out=data if in_place else None)
    assert_identical(got, want)
    assert_identical(data, want if in_place else before)


@given(batches())
def test_reversing_twice_changes_nothing(batch):
    data, lengths, axis = batch
    assert_identical(ops.sequence_reverse(ops.sequence_reverse(data, lengths, axis=axis), lengths, axis=axis), data)


@THOROUGH
@given(batches(shortest=1))
def test_last_is_a_plain_loop(batch):
    data, lengths, axis = batch
    want = np.empty((len(lengths), *data.shape[2:]), data.dtype)
    for n, length in enumerate(lengths):
        want[n : n + 1] = data.swapaxes(0, axis)[length - 1, n : n + 1]
    assert_identical(ops.sequence_last(data, lengths, axis=axis), want)


@THOROUGH
@given(SEEDS, st.integers(2, 5), st.integers(0, 30), FEATURES.filter(bool), DTYPES, ORDERS, BLOCKS)
def test_multiplex_is_a_plain_loop(seed, count, length, features, dtype, order, block):
    random = np.random.default_rng(seed)
    inputs = [random_bits(random, (length, *features), dtype, order) for _ in range(count)]
    index, want = random.integers(0, count, length), inputs[0].copy()
    for row, number in enumerate(index):
        want[row] = inputs[number][row]
    with patch.object(rows, "BLOCK", block):
        assert_identical(ops.multiplex(inputs, index), want)


@given(SEEDS, st.lists(st.integers(1, 3), min_size=2, max_size=4), st.integers(-2, 1), st.booleans(), DTYPES, ORDERS)
def test_pick_is_a_plain_loop(seed, shape, axis, wrap, dtype, order):
    random = np.random.default_rng(seed)
    data = random_bits(random, shape, dtype, order)
    candidates, size = np.moveaxis(data, axis, -1), shape[axis]
    index, want = random.integers(-7, 7, candidates.shape[:-1]), np.empty(candidates.shape[:-1], data.dtype)
    for position, i in np.ndenumerate(index):
        want[position] = candidates[(*position, i % size if wrap else min(max(i, 0), size - 1), ...)]
    assert_identical(ops.pick(data, index, axis=axis, mode="wrap" if wrap else "clip"), want)


def calls(random):
    """Each operator, as its name, the shape of its data and its other arguments."""
    axis, lengths = int(random.integers(2)), random.integers(1, 5, 3)
    for name in ("sequence_mask", "sequence_last", "sequence_reverse"):
        yield name, (3, 4, 2) if axis else (4, 3, 2), {"sequence_length": lengths, "axis": axis}
    yield "pick", (3, 4, 2), {"index": random.integers(0, 4, (3, 2)), "axis": 1, "keepdims": bool(axis)}
    yield "reshape", (3, 4, 2), {"size": (2, -1), "batch_mode": bool(axis)}
    yield "multiplex", (3, 4, 2), {"index": random.integers(0, 3, 4)}


@pytest.mark.parametrize("seed", range(8))
def test_gradients_are_finite_differences(seed):
    random = np.random.default_rng(seed)
    for name, shape, options in calls(random):
        data, operator = random.normal(size=shape), getattr(ops, name)
        output = operator(data, **options)
        upstream, want = random.normal(size=output.shape), np.zeros(shape)
        for position in np.ndindex(shape):
            moved = data.copy()
            moved[position] += 1
            want[position] = np.sum((operator(moved, **options) - output) * upstream)
        grads = getattr(ops, f"{name}_grad")(data, grad_output=upstream, **options)
        np.testing.assert_allclose(np.reshape(list(grads.values()), shape), want, atol=1e-12, err_msg=name)


def test_results_share_no_memory_with_the_arguments():
    data, upstream = np.ones((4, 3)), np.ones((4, 3))
    for name, options in (("sequence_mask", {}), ("sequence_reverse", {}), ("reshape", {"size": (4, 3)})):
        assert not np.shares_memory(getattr(ops, name)(data, **options), data)
        grad = getattr(ops, f"{name}_grad")(data, grad_output=upstream, **options)["grad_data"]
        assert not np.shares_memory(grad, upstream)
    assert not np.shares_memory(ops.sequence_last(data), data)
