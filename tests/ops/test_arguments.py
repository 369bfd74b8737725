"""Odd but usable arguments, and what is said of unusable ones."""

import numpy as np
import pytest

from seqcli import SeqcliError, SeqcliWarning, ops

DATA = np.arange(12.0).reshape(4, 3)
DATA.flags.writeable = False


@pytest.mark.parametrize("dtype", ["u1", "i1", "u8", ">i4", "f2", ">f8"])
@pytest.mark.parametrize("shape", [(3,), (3, 1)])
def test_lengths_and_indices_of_any_dtype_are_widened_before_arithmetic(dtype, shape):
    data, plain = np.arange(70_000 * 3).reshape(-1, 3), np.array([127, 1, 100])
    given = plain.astype(dtype).reshape(shape)
    for operator in (ops.sequence_mask, ops.sequence_last, ops.sequence_reverse):
        np.testing.assert_array_equal(operator(data, given), operator(data, plain))
    for mode in ("clip", "wrap"):
        assert ops.pick(data.T, given, mode=mode).tolist() == [381, 4, 302]
    assert ops.multiplex([np.full((3, 1), i) for i in range(128)], given).ravel().tolist() == [127, 1, 100]


def test_huge_indices_do_not_wrap_around():
    assert ops.pick(DATA[:1], np.array([2**64 - 1], "u8"), mode="clip").tolist() == [2]
    assert ops.pick(DATA[:1], np.array([2**64 - 3], "u8"), mode="wrap").tolist() == [(2**64 - 3) % 3]
    assert ops.pick(DATA[:1], np.array([1e30]), mode="clip").tolist() == [2]


@pytest.mark.parametrize("length", [np.uint64(2**64 - 1), np.float16("inf"), 5])
def test_mask_warns_of_a_length_above_the_steps_at_the_callers_line(length):
    with pytest.warns(SeqcliWarning, match=r"sequence_length\[0\] is .*only 4 steps") as caught:
        np.testing.assert_array_equal(ops.sequence_mask(DATA, np.full(3, length)), DATA)
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize(
    ("dtype", "value", "fill", "warning"),
    [
        ("i8", 2**63 - 1, 2**63 - 1, None),
        ("u8", 2**64 - 1, 2**64 - 1, None),
        ("f8", 0.1, 0.1, None),
        ("f2", -np.inf, -np.inf, None),
        (">f4", np.nan, np.nan, None),
        ("c8", 1 + 2j, 1 + 2j, None),
        ("i4", np.float32(3), 3, None),
        ("?", 1, True, None),
        ("f2", -1e9, -np.inf, "overflows float16"),
        pytest.param("f8", 10**400, np.inf, "overflows float64", id="huge"),
    ],
)
def test_fill_is_cast_straight_to_the_dtype(dtype, value, fill, warning, recwarn):
    result = ops.sequence_mask(np.zeros((1, 1), dtype), [0], value=value)
    np.testing.assert_array_equal(result, np.full((1, 1), fill, dtype), strict=True)
    assert [warning in str(caught.message) for caught in recwarn] == [True] * bool(warning)


@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        ("i4", -2.75),
        ("?", 7),
        ("i4", np.nan),
        ("i4", -np.inf),
        ("u1", -1),
        ("u1", 256),
        ("i8", 2.0**63),
        ("V2", 1),
        ("f4", 1j),
        ("f4", "1"),
    ],
)
def test_fill_that_cannot_be_held_is_refused(dtype, value):
    with pytest.raises(SeqcliError, match="value"):
        ops.sequence_mask(np.zeros((1, 1), dtype), [0], value=value)


@pytest.mark.parametrize("operator", [ops.sequence_mask, ops.sequence_reverse])
def test_out_may_overlap_the_data_in_any_way(operator):
    want = operator(DATA, [4, 1, 2])
    memory = np.append(DATA, [0, 0, 0]).reshape(5, 3)
    np.testing.assert_array_equal(operator(memory[:4], [4, 1, 2], out=memory[1:]), want)
    data = DATA.copy()
    np.testing.assert_array_equal(operator(data, [4, 1, 2], out=data, accumulate=True), DATA + want)


def test_multiplex_takes_mixed_byte_orders_and_an_input_as_out():
    first = DATA.copy()
    ops.multiplex([first, (-DATA).astype(">f8")], [0, 1, 1, 0], out=first)
    np.testing.assert_array_equal(first, DATA * [[1], [-1], [-1], [1]])


def test_multiplex_gradients_accumulate_and_a_bad_target_changes_none():
    targets = [np.ones((4, 3)), np.ones((4, 3))]
    with pytest.raises(SeqcliError, match="read-only"):
        ops.multiplex_grad([DATA, DATA], [0, 1, 1, 0], grad_output=DATA, out=[targets[0], DATA], accumulate=True)
    ops.multiplex_grad([DATA, DATA], [0, 1, 1, 0], grad_output=DATA, out=targets, accumulate=True)
    np.testing.assert_array_equal(targets, 1 + DATA * np.array([[1, 0, 0, 1], [0, 1, 1, 0]])[..., None])


def test_gradient_of_integer_data_keeps_its_fractions():
    grads = ops.sequence_last_grad(np.zeros((1, 2), int), grad_output=np.array([0.5, 1.5]))
    assert grads["grad_data"].tolist() == [[0.5, 1.5]]


def test_empty_in_empty_out():
    assert ops.pick(np.ones((0, 3)), []).shape == (0,)
    assert ops.pick(np.ones((0, 0)), []).shape == (0,)
    assert ops.reshape(np.ones((0, 6)), (2, -1)).shape == (0, 2, 3)
    assert ops.sequence_last(np.ones((4, 0, 2)), []).shape == (0, 2)


@pytest.mark.parametrize(
    ("call", "message", "hint"),
    [
        (lambda: ops.sequence_last(DATA, [1, 7, 9]), r"sequence_length\[1\] is 7, .* only 4 steps .*\(4, 3\)", None),
        (lambda: ops.sequence_last(DATA, [1, 2, 3, 3]), r"shape \(4,\), but data holds 3 sequences", "axis=1"),
        (lambda: ops.sequence_last(DATA, [1, 2, 3, 4]), "holds 3 sequences", None),
        (lambda: ops.sequence_last(DATA, [1, 0, 2]), r"\[1\] is 0, .* at least one step", None),
        (lambda: ops.sequence_mask(DATA, [1, 0.67, 0.5]), r"\[1\] is 0.67, .* whole number", "shares of the steps"),
        (lambda: ops.pick(DATA, [0, 0.5, 1, 1]), r"index\[1\] is 0.5, .* whole number", None),
        (lambda: ops.pick(DATA, [0, 1, 3, 1]), r"index\[2\] is 3, .* 0 to 2", 'mode="clip"'),
        (lambda: ops.pick(DATA, [0, -1, 2, 1]), r"index\[1\] is -1, .* 0 to 2", 'mode="wrap"'),
        (lambda: ops.multiplex([DATA, DATA], [0, 1]), r"shape \(2,\), but the inputs have 4 rows", None),
        (lambda: ops.sequence_last(DATA[:0]), "no steps", None),
        (lambda: ops.sequence_mask(DATA, [1, 2, -1]), r"\[2\] is -1, .* negative", None),
        (lambda: ops.sequence_mask(DATA, [1, np.nan, 2]), r"\[1\] is nan", None),
        (lambda: ops.sequence_mask(DATA, [True, False, True]), "dtype is bool", None),
        (lambda: ops.sequence_mask(DATA, axis=1.0), "axis must be an integer", None),
        (lambda: ops.sequence_mask([[1, 2], [3]]), "cannot be read as an array", "pad"),
        (lambda: ops.sequence_mask(np.array([["a"]])), "strings", None),
        (lambda: ops.sequence_mask(np.zeros((2, 2), "i4,f4")), "records", None),
        (lambda: ops.sequence_mask(np.float32(1)), r"shape \(\), .* rank 2", "batch axis"),
        (lambda: ops.sequence_mask(DATA, out=DATA), "read-only", "copy"),
        (lambda: ops.sequence_mask(DATA, out=np.ones((3, 4))), r"\(3, 4\), but the result has shape \(4, 3\)", None),
        (lambda: ops.sequence_mask(DATA, out=np.ones((4, 3), "f4")), "float32, which cannot hold", None),
        (lambda: ops.sequence_mask(DATA, accumulate=True), "no out", None),
        (lambda: ops.sequence_mask(DATA.view("V8"), out=np.zeros((4, 3), "V8"), accumulate=True), "raw bytes", None),
        (lambda: ops.sequence_last_grad(DATA, grad_output=DATA), r"grad_output has shape \(4, 3\), .* \(3,\)", None),
        (lambda: ops.sequence_mask_grad(DATA, grad_output=DATA * 1j), "complex128", None),
        (lambda: ops.pick(DATA, [0, 1, np.inf, 0]), r"index\[2\] is inf", None),
        (lambda: ops.pick(DATA[:, :0], [0, 0, 0, 0]), "nothing to pick", None),
        (lambda: ops.multiplex([DATA, DATA], [0, 1, 2, 0]), r"index\[2\] is 2, .* 0 to 1", None),
        (lambda: ops.multiplex([DATA, DATA.astype("f4")], [0] * 4), r"inputs\[1\] has dtype float32", None),
        (lambda: ops.reshape(DATA[:1], (-2, 3)), "must be -1", None),
        (lambda: ops.reshape(DATA, (12,), batch_mode=True), "3 elements in each row", "batch_mode=False"),
        (lambda: ops.reshape(DATA, (3,), batch_mode=False), "12 elements", "batch_mode=True"),
        (lambda: ops.reshape(DATA, (12,) + (1,) * 70), "cannot make an array", None),
    ],
)
def test_refusal_names_the_cause(call, message, hint):
    with pytest.raises(SeqcliError, match=message) as caught:
        call()
    assert hint in caught.value.hint if hint else caught.value.hint is None
