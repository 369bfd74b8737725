"""Run a cell over the steps, directions and layers of a stack."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from seqcli.ops.cells import STEPS, Parts, Saved, Variant, relu
from seqcli.ops.checks import Array, Params
from seqcli.ops.stack import Stack, read_stack

# Rows in one product of the input with its weight: enough to run at full speed, few enough to keep memory flat.
SPAN_ROWS = 1024
REFERENCE = Variant()


class Span(NamedTuple):
    """Consecutive steps, in the order they are run, and the sequences that are real in all of them."""

    steps: slice
    sequences: slice | Array


class Record(NamedTuple):
    """What backpropagation needs of one span.

    `source` is the layer's whole input, and `before` holds the state and cell that the span started from.
    """

    span: Span
    source: Array
    outputs: Array
    before: list[Array]
    saved: list[Saved]


Tape = dict[tuple[int, int], list[Record]]


def run_layers(
    operator: str, data: Array, params: Params, *, variant: Variant = REFERENCE, **options: Any
) -> tuple[Array, ...]:
    """Run the named operator, or a variant of it, and return the output, the state and any cell."""
    stack = read_stack(operator, data, params, **options)
    # As in the frameworks, an overflow or NaN shows in the result and raises no warning.
    with np.errstate(all="ignore"):
        return tuple(result.astype(stack.result_dtype, copy=False) for result in forward(stack, variant))


def forward(stack: Stack, variant: Variant = REFERENCE, tape: Tape | None = None) -> list[Array]:
    """Return the output and the final states, and record each layer and direction on the tape if there is one."""
    sizes = stack.parameters.sizes
    states = [stack.fresh(name, values) for name, values in stack.initial.items()]
    batch = stack.data
    for layer in range(sizes.layers):
        output = (np.empty if stack.lengths is None else np.zeros)(stack.output_shape, stack.dtype)
        for direction in range(sizes.directions):
            carried = [state[layer * sizes.directions + direction] for state in states]
            records = None if tape is None else tape.setdefault((layer, direction), [])
            _scan(stack, variant, layer, direction, stack.view(batch), stack.view(output, direction), carried, records)
        batch = output
    return [batch, *states]


def _scan(
    stack: Stack,
    variant: Variant,
    layer: int,
    direction: int,
    source: Array,
    target: Array,
    carried: list[Array],
    records: list[Record] | None,
) -> None:
    """Run one layer in one direction, writing to `target` and updating the carried state and cell."""
    sizes, weights = stack.parameters.sizes, stack.weights(layer, direction)
    i2h = weights.i2h_weight.reshape(sizes.gates, sizes.hidden, source.shape[2]).swapaxes(1, 2)
    i2h_bias, h2h_bias = (b.reshape(sizes.gates, 1, sizes.hidden) for b in weights[2:4])
    bias = i2h_bias + h2h_bias
    if stack.operator == "gru":
        # The reset gate scales this part of the recurrent bias, so the cell has to add it.
        bias[2] = i2h_bias[2]
    parts = Parts(
        np.ascontiguousarray(weights.h2h_weight.T),
        h2h_bias,
        None if weights.h2r_weight is None else np.ascontiguousarray(weights.h2r_weight.T),
        variant.gate,
        variant.activation or (relu if stack.activation == "relu" else np.tanh),
        variant.reset_before_product,
    )
    for span in _spans(source.shape[0], source.shape[1], stack.lengths, backward=direction == 1):
        inputs = np.ascontiguousarray(source[span], stack.dtype)
        count, batch, features = inputs.shape
        product = (inputs.reshape(count * batch, features) @ i2h).reshape(-1, count, batch, sizes.hidden)
        u = np.add(product.swapaxes(0, 1), bias.repeat(batch, axis=1), order="C")
        outputs = np.empty((count, batch, sizes.state), stack.dtype)
        states = [state[span.sequences].copy() for state in carried]
        steps = STEPS[stack.operator](parts, u, outputs, *states)
        if records is None:
            for _ in steps:
                pass
        else:
            before = [state.copy() for state in states]
            records.append(Record(span, source, outputs, before, [tuple(map(np.copy, saved)) for saved in steps]))
        target[span] = outputs
        for state, final in zip(carried, [outputs[-1], *states[1:]], strict=True):
            state[span.sequences] = final


def _spans(steps: int, batch: int, lengths: Array | None, *, backward: bool) -> Iterator[Span]:
    """Cover every real step and no padding.

    A sequence leaves the spans after its last real step, and so keeps that state. Going backward
    it joins them there, with its initial state.
    """
    if not batch:
        return
    cuts = set(range(0, steps if lengths is None else lengths.max(), max(1, SPAN_ROWS // batch)))
    edges = sorted(cuts | ({steps} if lengths is None else set(lengths.tolist())))
    pairs = list(pairwise(edges))
    for start, stop in reversed(pairs) if backward else pairs:
        sequences = slice(None) if lengths is None or stop <= lengths.min() else np.flatnonzero(lengths >= stop)
        yield Span(slice(stop - 1, start - 1 if start else None, -1) if backward else slice(start, stop), sequences)
