"""Backpropagation through time. ``d_x`` is the gradient of the loss with respect to ``x``."""

from typing import Any

import numpy as np

from seqcli.ops.cells.parts import History, add_product_gradients
from seqcli.ops.checks import Array, as_real
from seqcli.ops.layers import CELLS, Record, Tape, forward
from seqcli.ops.results import deliver, read_gradient
from seqcli.ops.stack import Stack, read_stack
from seqcli.ops.weight_names import Slot
from seqcli.ops.weights import Weights


def backpropagate(
    operator: str, *, grad_output: Array, out: Array | None, accumulate: bool, **arguments: Any
) -> dict[str, Array]:
    """Return every gradient by its result name, given the arguments of the named operator's ``_grad`` twin."""
    grad_final = {name: arguments.pop(f"grad_{name}", None) for name in ("state", "cell")}
    stack = read_stack(operator, **arguments)
    sizes = stack.parameters.sizes
    d_output = read_gradient(as_real(grad_output, "grad_output"), "grad_output", stack.output_shape, stack.dtype)
    d_states = {}
    for name in stack.initial:
        if (given := grad_final[name]) is not None:
            given = read_gradient(given, f"grad_{name}", stack.state_shape(name), stack.dtype)
        d_states[name] = stack.fresh(name, given)
    d_params = {slot: np.zeros(shape, stack.dtype) for slot, shape in sizes.slots()}
    tape: Tape = {}
    with np.errstate(all="ignore"):
        forward(stack, tape)
        for layer in reversed(range(sizes.layers)):
            d_input = np.zeros(stack.output_shape if layer else stack.data.shape, stack.dtype)
            for direction in range(sizes.directions):
                d_weights = Weights(**{role: d_params[Slot(layer, direction, role)] for role in sizes.shapes(layer)})
                carried = [d_state[layer * sizes.directions + direction] for d_state in d_states.values()]
                for record in reversed(tape.pop((layer, direction))):
                    d_outputs = stack.view(d_output, direction)[record.span]
                    stack.view(d_input)[record.span] += _span(stack, record, d_weights, d_outputs, carried)
            d_output = d_input
        grads = {"grad_data": d_output}
        grads |= {f"grad_{name}": d_states[name] for name, initial in stack.initial.items() if initial is not None}
        grads |= {f"grad_params.{name}": grad for name, grad in stack.parameters.as_given(d_params).items()}
        grads = {name: grad.astype(stack.result_dtype, copy=False) for name, grad in grads.items()}
    return grads | {"grad_data": deliver(grads["grad_data"], out, accumulate)}


def _span(stack: Stack, record: Record, d_weights: Weights, d_outputs: Array, carried: list[Array]) -> Array:
    """Go back through one span: add to `d_weights`, update the carried gradients, and return that of the inputs."""
    sequences = record.span.sequences
    history = History(np.concatenate([record.before[0][None], record.outputs[:-1]]), record.saved, record.before[-1])
    d_states = [d_state[sequences] for d_state in carried]
    d_u = CELLS[stack.operator].backward(record.parts, history, d_weights, d_outputs, *d_states)
    for d_state, d_before in zip(carried, d_states, strict=True):
        d_state[sequences] = d_before
    add_product_gradients(d_weights.i2h_weight, d_weights.i2h_bias, d_u, record.source[record.span].astype(stack.dtype))
    return np.tensordot(d_u, record.parts.weights.i2h_weight, 1)
