"""The three recurrent cells.

A cell walks through steps for which ``u = x @ i2h_weight.T + i2h_bias`` is already known. Arrays
are gate-major, so that each gate is one contiguous block. Small layers pay for every NumPy call
and allocation, so a cell works in place, and its comments give the equations. After each step it
yields the buffers that backpropagation needs.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy import add, divide, exp, matmul, multiply, negative, subtract

from seqcli.ops.checks import Array

Squash: TypeAlias = Callable[[Array, Array], object]
Saved: TypeAlias = tuple[Array, ...]

# Arrays of rank 0 cost a ufunc less than Python numbers do, and float32 widens no dtype that we compute in.
_ZERO, _ONE = np.array(0, np.float32), np.array(1, np.float32)


def sigmoid(x: Array, out: Array) -> None:
    """Compute ``1 / (1 + exp(-x))``. Where the exponential overflows, this rightly gives 0."""
    divide(_ONE, add(_ONE, exp(negative(x, out), out), out), out)


def relu(x: Array, out: Array) -> None:
    """Compute ``max(x, 0)``."""
    np.maximum(x, _ZERO, out=out)


class Variant(NamedTuple):
    """The parts of a cell that ports get wrong. The defaults are the reference."""

    gate: Squash = sigmoid
    activation: Squash | None = None
    reset_before_product: bool = False


class Parts(NamedTuple):
    """What a cell computes with. `h2h` and `h2r` are the transposed weights."""

    h2h: Array
    h2h_bias: Array
    h2r: Array | None
    gate: Squash
    activation: Squash
    reset_before_product: bool


def rnn_steps(parts: Parts, inputs: Array, outputs: Array, h: Array) -> Iterator[Saved]:
    """Run the plain cell."""
    weight, activation = parts.h2h, parts.activation
    for u, h_next in zip(inputs[:, 0], outputs, strict=True):
        # h = activation(u + h @ W)
        activation(add(u, h.dot(weight, h_next), h_next), h_next)
        h = h_next
        yield (h,)


def lstm_steps(parts: Parts, inputs: Array, outputs: Array, h: Array, c: Array) -> Iterator[Saved]:
    """Run the LSTM cell, and leave the final cell in `c`."""
    gate, activation, projection = parts.gate, parts.activation, parts.h2r
    gates, squashed = np.empty(inputs.shape[1:], h.dtype), np.empty_like(c)
    (i, f, g, o), i_and_f = gates, gates[:2]
    product, weight, into_gates = _gate_product(parts.h2h, gates)
    for u, h_next in zip(inputs, outputs, strict=True):
        # i, f, g, o = u + h @ W
        product(h, weight, into_gates)
        add(u, gates, gates)
        gate(i_and_f, i_and_f)
        activation(g, g)
        gate(o, o)
        # c = f * c + i * g
        add(multiply(f, c, c), multiply(i, g, squashed), c)
        # h = o * tanh(c)
        activation(c, squashed)
        h = multiply(o, squashed, h_next) if projection is None else (o * squashed).dot(projection, h_next)
        yield gates, c


def gru_steps(parts: Parts, inputs: Array, outputs: Array, h: Array) -> Iterator[Saved]:
    """Run the GRU cell."""
    gate, activation, b_n = parts.gate, parts.activation, parts.h2h_bias[2]
    v, n = np.empty(inputs.shape[1:], h.dtype), np.empty_like(h)
    (r, z, v_n), r_and_z = v, v[:2]
    product, weight, into_v = _gate_product(parts.h2h, v)
    # With b_n in the place of u_n, one sum gives all three blocks.
    candidates = inputs[:, 2].copy()
    inputs[:, 2] = b_n
    for u, u_n, h_next in zip(inputs, candidates, outputs, strict=True):
        # r, z = sigmoid(u + h @ W) and v_n = b_n + h @ W_n
        product(h, weight, into_v)
        add(u, v, v)
        gate(r_and_z, r_and_z)
        # n = tanh(u_n + r * v_n)
        if parts.reset_before_product:
            add((r * h) @ np.hsplit(parts.h2h, 3)[2], b_n, n)
        else:
            multiply(r, v_n, n)
        activation(add(u_n, n, n), n)
        # h = (1 - z) * n + z * h = n + z * (h - n)
        h = add(n, multiply(z, subtract(h, n, h_next), h_next), h_next)
        yield v, n


def _gate_product(weight: Array, gates: Array) -> tuple[Callable[..., object], Array, Array]:
    """Return a function, with its weight and output, that writes ``h @ weight`` to the gates."""
    count, batch, hidden = gates.shape
    if batch == 1:
        # The gates of one sequence already form one row, and dot costs less to call than matmul.
        return np.ndarray.dot, weight, gates.reshape(1, -1)
    return matmul, weight.reshape(-1, count, hidden).swapaxes(0, 1), gates


STEPS: dict[str, Callable[..., Iterator[Saved]]] = {"rnn": rnn_steps, "lstm": lstm_steps, "gru": gru_steps}
