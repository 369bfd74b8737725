"""What the cells share."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from seqcli.ops.activations import ACTIVATIONS, Activation, clipped
from seqcli.ops.checks import Array
from seqcli.ops.weights import Weights

Saved: TypeAlias = tuple[Array, ...]


class Form(NamedTuple):
    """The options that change a cell's equations."""

    activation: str = "tanh"
    gate_activation: str = "sigmoid"
    clip: float | None = None
    reset_before: bool = False
    coupled: bool = False


class Parts(NamedTuple):
    """What a cell computes with. `h2h` and `h2r` are the transposed weights; `squash` is `candidate` unclipped."""

    form: Form
    weights: Weights
    h2h: Array
    h2r: Array | None
    gate: Activation
    candidate: Activation
    squash: Activation


class History(NamedTuple):
    """What consecutive steps left behind: the state before each, what each yielded, and any cell before the first."""

    h_before: Array
    saved: list[Saved]
    c_before: Array


def parts_of(form: Form, weights: Weights) -> Parts:
    """Get the weights of one layer and direction ready for its steps."""
    return Parts(
        form,
        weights,
        np.ascontiguousarray(weights.h2h_weight.T),
        None if weights.h2r_weight is None else np.ascontiguousarray(weights.h2r_weight.T),
        clipped(form.gate_activation, form.clip),
        clipped(form.activation, form.clip),
        ACTIVATIONS[form.activation],
    )


def gate_product(weight: Array, gates: Array) -> tuple[Callable[..., object], Array, Array]:
    """Return a function, with its weight and output, that writes ``h @ weight`` to the gates."""
    count, batch, hidden = gates.shape
    if batch == 1:
        # The gates of one sequence already form one row, and dot costs less to call than matmul.
        return np.ndarray.dot, weight, gates.reshape(1, -1)
    return np.matmul, weight.reshape(-1, count, hidden).swapaxes(0, 1), gates


def add_product_gradients(d_weight: Array, d_bias: Array, d_results: Array, inputs: Array) -> None:
    """Add the gradients of ``results = inputs @ weight.T + bias``, summed over steps and sequences."""
    d_weight += np.tensordot(d_results, inputs, ((0, 1), (0, 1)))
    d_bias += d_results.sum((0, 1))
