"""With blocks of a few elements, streaming gives the operator's own results, warnings and errors."""

import io
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seqcli import SeqcliError, ops
from seqcli.files import npy, planners
from seqcli.files.streamed import Job

SHAPES = st.tuples(st.integers(1, 9), st.integers(1, 9)).flatmap(
    lambda leading: st.sampled_from([leading, (*leading, 3), (*leading, 2, 4)])
)
DTYPES = st.sampled_from(["f4", ">f8", "u1", "V2"])
BUDGETS = st.fixed_dictionaries(
    {
        "BLOCK": st.sampled_from([1, 2, 7, 30, 1000]),
        "TILE_BYTES": st.sampled_from([8, 50, 200, 10_000]),
        "GAP_BYTES": st.sampled_from([1, 16, 10_000]),
    }
)
thorough = settings(max_examples=max(settings().max_examples, 200))


class Pipe(io.BytesIO):
    def seekable(self):
        return False

    def seek(self, *_):
        raise io.UnsupportedOperation


def stored(array):
    file = io.BytesIO()
    np.save(file, array)
    return npy.find_arrays("x.npy", file, file.tell())[0]


def noise(shape, dtype, seed=0):
    return np.random.default_rng(seed).integers(1, 250, shape, np.uint16).astype(dtype)


def streamed(name, budgets, file, *args, **options):
    progress = []
    with pytest.MonkeyPatch.context() as patch:
        for budget, value in budgets.items():
            patch.setattr(planners, budget, value)
        planners.PLANNERS[name](*args, **options).write(file, Job(None, progress.append))
    result = np.load(io.BytesIO(file.getvalue()))
    assert sum(progress) == pytest.approx(1 if result.size else 0)
    return result


def outcome(function, *args, **options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            result = function(*args, **options)
            ending = (result.dtype, result.shape, result.tobytes())
        except SeqcliError as error:
            ending = (error.message, error.hint)
    return ending, [str(warning.message) for warning in caught]


@st.composite
def columns(draw, size, low, high):
    """Lengths or an index, now and then with a fault."""
    size += draw(st.sampled_from([0] * 8 + [-1, 1]))
    values = np.array(draw(st.lists(st.integers(low, high), min_size=size, max_size=size)))
    values = values.astype(draw(st.sampled_from(["i8", "u1", ">i4", "f4"])))
    if size and (fault := draw(st.sampled_from([None] * 12 + [-1, 0.5, high + 1, np.nan]))):
        values = values.astype(float)
        values[draw(st.integers(0, size - 1))] = fault
    return values[:, None] if draw(st.booleans()) else values


@pytest.mark.parametrize("name", ["sequence_mask", "sequence_last", "sequence_reverse"])
@thorough
@given(SHAPES, DTYPES, st.integers(0, 1), BUDGETS, st.sampled_from([io.BytesIO, Pipe]), st.data())
def test_sequence_operators(name, shape, dtype, axis, budgets, sink, data):
    array = noise(shape, dtype)
    lengths = data.draw(columns(shape[1 - axis], int(name == "sequence_last"), shape[axis]))
    loaded, unloaded = data.draw(st.sampled_from([(lengths, stored(lengths)), (lengths, lengths), (None, None)]))
    options = {"axis": axis}
    if name == "sequence_mask":
        options["value"] = data.draw(st.sampled_from([0, 0, 3, 2.5, -np.inf]))
    expected = outcome(getattr(ops, name), array, loaded, **options)
    assert outcome(streamed, name, budgets, sink(), stored(array), unloaded, **options) == expected


@thorough
@given(SHAPES, DTYPES, st.integers(2, 4), BUDGETS, st.booleans(), st.data())
def test_multiplex(shape, dtype, count, budgets, from_file, data):
    arrays = [noise(shape, dtype, seed) for seed in range(count)]
    index = data.draw(columns(shape[0], 0, count - 1))
    unloaded = ([stored(array) for array in arrays], stored(index) if from_file else index)
    assert outcome(streamed, "multiplex", budgets, Pipe(), *unloaded) == outcome(ops.multiplex, arrays, index)


@pytest.mark.parametrize(("array", "axis"), [(np.ones(4), 0), (np.ones((2, 2)), 2), (np.full((2, 2), "a"), 0)])
def test_unusable_data_is_refused_in_the_same_words(array, axis):
    expected = outcome(ops.sequence_reverse, array, axis=axis)
    assert outcome(streamed, "sequence_reverse", {}, Pipe(), stored(array), axis=axis) == expected


@pytest.mark.parametrize(
    "arrays",
    [
        [np.ones((2, 2))],
        [np.ones(2)] * 2,
        [np.ones(())] * 2,
        [np.ones((2, 2)), np.ones((3, 2))],
        [np.ones((2, 2)), np.ones((2, 2), int)],
        [np.ones((2, 2), ">f4"), np.zeros((2, 2), "<f4")],
    ],
)
def test_odd_multiplex_inputs_end_the_same_way(arrays):
    index = np.array([0, 1])
    actual = outcome(streamed, "multiplex", {}, Pipe(), [stored(array) for array in arrays], stored(index))
    assert actual == outcome(ops.multiplex, arrays, index)
