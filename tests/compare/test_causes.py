import numpy as np
import pytest

from seqcli.compare.comparison import compare_arrays

LENGTHS = [6, 2, 4, 5]
X = np.random.default_rng(0).standard_normal((6, 4, 8)).astype(np.float32)
NOISE = np.random.default_rng(1).standard_normal(X.shape).astype(np.float32)


def each_sequence(change, array=X):
    """Apply `change` to the real steps of each sequence, and leave zeros in the padding."""
    result = np.zeros_like(array)
    for n, length in enumerate(LENGTHS):
        result[:length, n] = change(array[:length, n])
    return result


def bfloat16(array):
    mantissa, exponent = np.frexp(array)
    return np.ldexp(np.round(mantissa * 256) / 256, exponent).astype(np.float32)


def late(steps):
    return np.concatenate([np.zeros_like(steps[:1]), steps[:-1]])


def early(steps):
    return np.concatenate([steps[1:], np.ones_like(steps[:1])])


PADDED = each_sequence(lambda steps: steps)
WITH_NAN = np.where(X > 1.5, np.nan, X)
ONNX_Y = X.reshape(6, 4, 2, 4).swapaxes(1, 2)
COUNTS = np.arange(24).reshape(4, 3, 2) ** 2


@pytest.mark.parametrize(
    ("cause", "expected", "actual", "words"),
    [
        ("axes-permuted", X, X.swapaxes(0, 1), "TNC and NTC"),
        ("axes-permuted", X, X.transpose(1, 2, 0), "with axes (2, 0, 1)"),
        ("axes-permuted", X[:4], X[:4].swapaxes(0, 1), "(1, 0, 2)"),
        ("axes-permuted", X[:, :1], X[:, :1].swapaxes(0, 1), "(1, 0, 2)"),
        ("reshaped", X, X.reshape(4, 6, 8), "use a transpose"),
        ("reshaped", X, X[:, np.newaxis], "(6, 4, 8)"),
        ("time-reversed", X, X[::-1], "axis 0"),
        ("time-reversed", WITH_NAN, WITH_NAN[::-1], "axis 0"),
        ("time-reversed", X[:2], X[1::-1], "axis 0"),
        ("time-reversed", X, np.concatenate([X[..., :4], X[::-1, :, 4:]], -1), "backward direction"),
        ("time-shifted", X, late(X), "one step late"),
        ("time-shifted", X, np.roll(X, -1, 0), "one step early"),
        ("time-shifted", COUNTS, late(COUNTS), "one step late"),
        ("halves-swapped", X, np.concatenate([X[..., 4:], X[..., :4]], -1), "forward direction first"),
        ("directions-interleaved", X, X.reshape(6, 4, 2, 4).swapaxes(2, 3).reshape(X.shape), "side by side"),
        ("axes-permuted", X, ONNX_Y, "as ONNX's Y"),
        ("axes-permuted", X, ONNX_Y.reshape(X.shape), "transpose before reshaping"),
        ("axes-permuted", X, X.swapaxes(0, 1).ravel(), "(N, T, C)"),
        ("reshaped", X, X[-1], "only the last step"),
        ("time-reversed", X, X[::-1] + 0.01 * NOISE, "of the signal remains"),
        ("scaled", X * 1e-3, X * 1e3, "times 1e+06"),
        ("scaled", X, X * 2, "times 2"),
        ("scaled", X, -X, "times -1"),
        ("scaled", X, X * 1.001, "times 1.001"),
        ("scaled", WITH_NAN, WITH_NAN / 4, "1 / 4"),
        ("scaled", COUNTS, COUNTS * 3, "times 3"),
        ("precision", X, X.astype(np.float16).astype(np.float32), "rounded to float16"),
        ("precision", X, bfloat16(X), "actual is the other array rounded to bfloat16"),
        ("precision", bfloat16(X), X, "expected is the other array rounded to bfloat16"),
        ("precision", X, (X.view(np.uint32) >> 16 << 16).view(np.float32), "only bfloat16 values"),
        ("precision", X * X + X, (X.astype("f2") * X.astype("f2") + X.astype("f2")).astype("f4"), "only float16"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_cause_is_named(verdict, cause, expected, actual, words):
    report = verdict("compare", expected, actual)
    assert (report["match"], report["cause"]) == (False, cause)
    assert words in report["message"]


@pytest.mark.parametrize("layout", ["TNC", "NTC", "NCT"])
@pytest.mark.parametrize(
    ("cause", "actual"),
    [
        ("padding", X),
        ("padding", np.where(PADDED == 0, np.nan, X)),
        ("time-reversed", PADDED[::-1]),
        ("time-reversed", each_sequence(lambda steps: steps[::-1])),
        ("time-shifted", late(PADDED)),
        ("time-shifted", each_sequence(late)),
        ("time-shifted", each_sequence(early)),
        ("scaled", PADDED * 0.9),
        pytest.param(None, PADDED + 2e-5 * NOISE * ((abs(PADDED) > 0.5) | (PADDED == 0)), id="noise"),
        (None, X + (np.arange(6) == 1)[:, None, None]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_with_lengths(verdict, layout, cause, actual):
    order = ["TNC".index(letter) for letter in layout]
    arrays = PADDED.transpose(order), actual.transpose(order)
    assert verdict("compare", *arrays, "--layout", layout, "--sequence-length=6,2,4,5")["cause"] == cause


@pytest.mark.parametrize(
    ("causes", "actual"),
    [
        ({"time-reversed", "scaled"}, 2 * X[::-1]),
        ({"axes-permuted", "halves-swapped"}, ONNX_Y[:, ::-1]),
        ({"axes-permuted", "time-shifted"}, late(X).swapaxes(0, 1)),
        ({"time-reversed", "halves-swapped"}, np.roll(X, 4, 2)[::-1]),
    ],
)
def test_two_causes(verdict, causes, actual):
    assert set(verdict("compare", X, actual)["causes"]) == causes


ONE_VALUE = np.where(X.max() == X, X, 0)
RAMP = np.arange(1.0, 7.0)[:, None, None] + np.zeros(X.shape)
LAST_STEP_ONLY = X * (np.arange(6) == 5)[:, None, None]


@pytest.mark.parametrize(
    ("expected", "actual"),
    [
        pytest.param(X, NOISE, id="unrelated"),
        pytest.param(X, NOISE.swapaxes(0, 1), id="unrelated, in another layout"),
        *(pytest.param(X, X + size * NOISE, id=f"noise of {size}") for size in (3e-5, 3e-4, 3e-3, 0.1)),
        pytest.param(X, X + 0.5, id="offset"),
        pytest.param(X + 1000, X + 1001, id="offset on large values"),
        pytest.param(X, np.zeros_like(X), id="all zeros"),
        pytest.param(np.zeros_like(X), X, id="zeros expected"),
        pytest.param(X, np.full_like(X, np.nan), id="all NaN"),
        pytest.param(X * 1e-7, NOISE, id="expected below atol"),
        pytest.param(X, NOISE * 1e-7, id="actual below atol"),
        pytest.param(np.ones_like(X), np.full_like(X, 2), id="constants"),
        pytest.param(np.ones_like(X), late(np.ones_like(X)), id="constant but for the first step"),
        pytest.param(LAST_STEP_ONLY, np.zeros_like(X), id="a shift would lose all that there is"),
        pytest.param(np.float32(1), np.float32(2), id="scalars"),
        pytest.param(X[:1, :1, :1], NOISE[:1, :1, :1], id="size 1"),
        pytest.param(ONE_VALUE, ONE_VALUE * 3, id="one value among zeros"),
        pytest.param(RAMP, RAMP - 1, id="a ramp, which an offset also explains"),
        pytest.param(X * 30 + 200, np.round(X * 30 + 200) // 4 * 4, id="rounded, but not to a float format"),
        pytest.param(X, (X + 0.01 * NOISE).astype("f2").astype("f4"), id="float16 values with a real error"),
        pytest.param(X, np.where(X.max() == X, 0, X)[::-1], id="reversed but for one value"),
        pytest.param(PADDED, X, id="padding, with no lengths given"),
        pytest.param(X, X[:5], id="another size"),
        pytest.param(np.zeros((2,) * 12), np.ones((2,) * 12), id="too many orders to try"),
    ],
)
def test_no_cause(verdict, expected, actual):
    report = verdict("compare", expected, actual)
    assert (report["match"], report["cause"]) == (False, None)


@pytest.mark.parametrize(
    ("expected", "actual", "words"),
    [
        (np.linspace(-1, 1, 7), np.linspace(1, -1, 7), "time-reversed and scaled"),
        (np.zeros((2, 3)), np.zeros((3, 2)), "axes-permuted and reshaped"),
    ],
)
def test_causes_that_fit_equally_are_listed_and_none_is_named(verdict, expected, actual, words):
    report = verdict("compare", expected, actual)
    assert report["cause"] is None
    assert words in report["message"]


def test_noise_near_the_tolerance_never_gives_a_cause():
    rng, mismatches = np.random.default_rng(2), 0
    for _ in range(400):
        dtype = rng.choice(["float16", "float32", "float64"])
        expected = rng.standard_normal(rng.integers(2, 5, 3)) + rng.choice([0, 5])
        noise = rng.standard_normal(expected.shape) * np.finfo(dtype).eps ** 0.55 * 10 ** rng.uniform(-0.5, 1.5)
        comparison = compare_arrays({"": expected.astype(dtype)}, {"": (expected + noise).astype(dtype)})
        mismatches += not comparison.match
        assert comparison.shared is None
    assert mismatches > 200
