"""Backpropagation through time. ``d_x`` is the gradient of the loss with respect to ``x``."""

from collections.abc import Iterator

import numpy as np

from seqcli.ops.checks import Array, as_real
from seqcli.ops.layers import Record, Tape, forward
from seqcli.ops.results import read_gradient
from seqcli.ops.stack import Stack
from seqcli.ops.weight_names import Slot
from seqcli.ops.weights import Weights


def backpropagate(stack: Stack, grad_output: Array, *grad_final: Array | None) -> dict[str, Array]:
    """Return every gradient by its result name, given those of the output, the final state and any cell."""
    sizes = stack.parameters.sizes
    d_output = read_gradient(as_real(grad_output, "grad_output"), "grad_output", stack.output_shape, stack.dtype)
    d_states = {}
    for name, given in zip(stack.initial, grad_final, strict=True):
        if given is not None:
            given = read_gradient(given, f"grad_{name}", stack.state_shape(name), stack.dtype)
        d_states[name] = stack.fresh(name, given)
    d_params = {slot: np.zeros(shape, stack.dtype) for slot, shape in sizes.slots()}
    tape: Tape = {}
    with np.errstate(all="ignore"):
        forward(stack, tape=tape)
        for layer in reversed(range(sizes.layers)):
            d_input = np.zeros(stack.output_shape if layer else stack.data.shape, stack.dtype)
            for direction in range(sizes.directions):
                weights = stack.weights(layer, direction)
                d_weights = Weights(**{role: d_params[Slot(layer, direction, role)] for role in sizes.shapes(layer)})
                carried = [d_state[layer * sizes.directions + direction] for d_state in d_states.values()]
                for record in reversed(tape.pop((layer, direction))):
                    d_outputs = stack.view(d_output, direction)[record.span]
                    stack.view(d_input)[record.span] += _span(stack, record, weights, d_weights, d_outputs, carried)
            d_output = d_input
        grads = {"grad_data": d_output.astype(stack.result_dtype, copy=False)}
        for name, initial in stack.initial.items():
            if initial is not None:
                grads[f"grad_{name}"] = d_states[name].astype(stack.result_dtype, copy=False)
        for name, grad in _by_name(stack, d_params):
            grads[f"grad_params.{name}"] = grad.astype(stack.result_dtype, copy=False)
    return grads


def _by_name(stack: Stack, d_params: dict[Slot, Array]) -> Iterator[tuple[str, Array]]:
    if stack.parameters.names is None:
        yield "parameters", np.concatenate([grad.ravel() for grad in d_params.values()])
    else:
        yield from ((name, d_params[slot]) for slot, name in stack.parameters.names.items())


def _span(
    stack: Stack, record: Record, weights: Weights, d_weights: Weights, d_outputs: Array, carried: list[Array]
) -> Array:
    """Go back through one span: add to `d_weights`, update the carried gradients, and return that of the inputs."""
    sequences = record.span.sequences
    h_before = np.concatenate([record.before[0][None], record.outputs[:-1]])
    d_u = np.empty((*record.outputs.shape[:2], len(weights.h2h_weight)), stack.dtype)
    d_v = np.empty_like(d_u) if stack.operator == "gru" else d_u
    d_h, d_c = carried[0][sequences], carried[-1][sequences]
    for t, saved in reversed(list(enumerate(record.saved))):
        d_h = d_h + d_outputs[t]
        if stack.operator == "gru":
            d_u[t], d_v[t], d_direct = _gru_step(d_h, h_before[t], *saved)
            d_h = d_direct + d_v[t] @ weights.h2h_weight
            continue
        if stack.operator == "rnn":
            (h,) = saved
            d_u[t] = np.where(h <= 0, 0, d_h) if stack.activation == "relu" else d_h * (1 - h * h)
        else:
            gates, c = saved
            if d_weights.h2r_weight is not None:
                d_weights.h2r_weight[...] += d_h.T @ (gates[3] * np.tanh(c))
                d_h = d_h @ weights.h2r_weight
            d_u[t], d_c = _lstm_step(d_h, d_c, record.saved[t - 1][1] if t else record.before[1], gates, c)
        d_h = d_u[t] @ weights.h2h_weight
    for d_state, d_before in zip(carried, (d_h, d_c), strict=False):
        d_state[sequences] = d_before
    d_weights.i2h_weight[...] += np.tensordot(d_u, record.source[record.span].astype(stack.dtype), ((0, 1), (0, 1)))
    d_weights.h2h_weight[...] += np.tensordot(d_v, h_before, ((0, 1), (0, 1)))
    d_weights.i2h_bias[...] += d_u.sum((0, 1))
    d_weights.h2h_bias[...] += d_v.sum((0, 1))
    return np.tensordot(d_u, weights.i2h_weight, 1)


def _lstm_step(d_h: Array, d_c: Array, c_before: Array, gates: Array, c: Array) -> tuple[Array, Array]:
    """Return the gradients of ``u + v`` and of the previous cell."""
    i, f, g, o = gates
    squashed = np.tanh(c)
    d_c = d_c + d_h * o * (1 - squashed * squashed)
    d_i = d_c * g * i * (1 - i)
    d_f = d_c * c_before * f * (1 - f)
    d_g = d_c * i * (1 - g * g)
    d_o = d_h * squashed * o * (1 - o)
    return np.hstack([d_i, d_f, d_g, d_o]), d_c * f


def _gru_step(d_h: Array, h_before: Array, v: Array, n: Array) -> tuple[Array, Array, Array]:
    """Return the gradients of ``u``, of ``v``, and of the previous state where it bypasses the weights."""
    r, z, v_n = v
    d_n = d_h * (1 - z) * (1 - n * n)
    d_z = d_h * (h_before - n) * z * (1 - z)
    d_r = d_n * v_n * r * (1 - r)
    return np.hstack([d_r, d_z, d_n]), np.hstack([d_r, d_z, d_n * r]), d_h * z
