"""The functions that gates and candidates go through, with their slopes."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy import add, divide, exp, negative

from seqcli.ops.checks import Array

# Arrays of rank 0 cost a ufunc less than Python numbers do, and float32 widens no dtype that we compute in.
ZERO, ONE = np.array(0, np.float32), np.array(1, np.float32)


class Activation(NamedTuple):
    """``apply(x, out)`` writes ``f(x)`` to `out`, and ``slope(y)`` is the derivative where ``f(x)`` is `y`."""

    apply: Callable[[Array, Array], object]
    slope: Callable[[Array], Array]


def _sigmoid(x: Array, out: Array) -> None:
    # Where the exponential overflows, this rightly gives 0.
    divide(ONE, add(ONE, exp(negative(x, out), out), out), out)


def _relu(x: Array, out: Array) -> None:
    np.maximum(x, ZERO, out=out)


def _hard_sigmoid(slope: float) -> Activation:
    return Activation(
        lambda x, out: np.clip(slope * x + 0.5, 0, 1, out=out), lambda y: ((y > 0) & (y < 1)) * y.dtype.type(slope)
    )


ACTIVATIONS: Mapping[str, Activation] = {
    "tanh": Activation(np.tanh, lambda y: 1 - y * y),
    "relu": Activation(_relu, lambda y: y > 0),
    "sigmoid": Activation(_sigmoid, lambda y: y * (1 - y)),
    "linear": Activation(np.positive, np.ones_like),
    "hard_sigmoid": _hard_sigmoid(1 / 6),
    "hard_sigmoid_0.2": _hard_sigmoid(0.2),
}
FOR_CANDIDATES = ("tanh", "relu", "sigmoid", "linear")
FOR_GATES = ("sigmoid", "hard_sigmoid", "hard_sigmoid_0.2")


def clipped(name: str, clip: float | None) -> Activation:
    """Return the named function, with its input bounded by `clip` if there is one."""
    function = ACTIVATIONS[name]
    if clip is None:
        return function
    return Activation(lambda x, out: function.apply(np.clip(x, -clip, clip, out=out), out), partial(_slope, name, clip))


def _slope(name: str, clip: float, y: Array) -> Array:
    function, ends = ACTIVATIONS[name], np.array([-clip, clip], y.dtype)
    function.apply(ends, ends)
    # Every function rises, so a clipped input shows as an end of its range, give or take the last bits.
    low, high = ends + 2 * np.spacing(abs(ends)) * np.array([1, -1], y.dtype)
    slope: Array = function.slope(y) * ((y > low) & (y < high))
    return slope
