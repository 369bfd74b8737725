"""Run a cell over the steps, directions and layers of a stack."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from seqcli.ops.cells import gru, lstm, rnn
from seqcli.ops.cells.parts import Parts, Saved, parts_of
from seqcli.ops.checks import Array, Params
from seqcli.ops.stack import Stack, read_stack
from seqcli.ops.weights import Weights

# Rows in one product of the input with its weight: enough to run at full speed, few enough to keep memory flat.
SPAN_ROWS = 1024
CELLS = {"rnn": rnn, "lstm": lstm, "gru": gru}


class Span(NamedTuple):
    """Consecutive steps, in the order they are run, and the sequences that are real in all of them."""

    steps: slice
    sequences: slice | Array


class Record(NamedTuple):
    """What backpropagation needs of one span.

    `source` is the layer's whole input, and `before` holds the state and cell that the span started from.
    """

    span: Span
    parts: Parts
    source: Array
    outputs: Array
    before: list[Array]
    saved: list[Saved]


Tape = dict[tuple[int, int], list[Record]]


def run_layers(operator: str, data: Array, params: Params, **options: Any) -> tuple[Array, ...]:
    """Run the named operator, and return the output, the state and any cell."""
    stack = read_stack(operator, data, params, **options)
    # As in the frameworks, an overflow or NaN shows in the result and raises no warning.
    with np.errstate(all="ignore"):
        return tuple(result.astype(stack.result_dtype, copy=False) for result in forward(stack))


def forward(stack: Stack, tape: Tape | None = None) -> list[Array]:
    """Return the output and the final states, and record each layer and direction on the tape if there is one."""
    sizes = stack.parameters.sizes
    states = [stack.fresh(name, values) for name, values in stack.initial.items()]
    batch, real = stack.data, stack.real()
    for layer in range(sizes.layers):
        output = (np.empty if real is None else np.zeros)(stack.output_shape, stack.dtype)
        for direction in range(sizes.directions):
            carried = [state[layer * sizes.directions + direction] for state in states]
            records = None if tape is None else tape.setdefault((layer, direction), [])
            source, target = stack.view(batch), stack.view(output, direction)
            spans = _spans(len(source), source.shape[1], real, stack.runs_backward(direction))
            _scan(stack, stack.weights(layer, direction), spans, source, target, carried, records)
        batch = output
    return [batch, *states]


def _scan(
    stack: Stack,
    weights: Weights,
    spans: Iterator[Span],
    source: Array,
    target: Array,
    carried: list[Array],
    records: list[Record] | None,
) -> None:
    """Run one layer in one direction, writing to `target` and updating the carried state and cell."""
    sizes, parts = stack.parameters.sizes, parts_of(stack.form, weights)
    i2h = weights.i2h_weight.reshape(sizes.gates, sizes.hidden, source.shape[2]).swapaxes(1, 2)
    i2h_bias, h2h_bias = (b.reshape(sizes.gates, 1, sizes.hidden) for b in weights[2:4])
    bias = i2h_bias + h2h_bias
    if stack.operator == "gru":
        # The reset gate scales this part of the recurrent bias, so the cell has to add it.
        bias[2] = i2h_bias[2]
    for span in spans:
        inputs = np.ascontiguousarray(source[span], stack.dtype)
        count, batch, features = inputs.shape
        product = (inputs.reshape(count * batch, features) @ i2h).reshape(-1, count, batch, sizes.hidden)
        u = np.add(product.swapaxes(0, 1), bias.repeat(batch, axis=1), order="C")
        outputs = np.empty((count, batch, sizes.state), stack.dtype)
        states = [state[span.sequences].copy() for state in carried]
        steps = CELLS[stack.operator].forward(parts, u, outputs, *states)
        if records is None:
            for _ in steps:
                pass
        else:
            before = [state.copy() for state in states]
            kept = [tuple(map(np.copy, saved)) for saved in steps]
            records.append(Record(span, parts, source, outputs, before, kept))
        target[span] = outputs
        for state, final in zip(carried, [outputs[-1], *states[1:]], strict=True):
            state[span.sequences] = final


def _spans(steps: int, batch: int, real: Array | None, backward: bool) -> Iterator[Span]:
    """Cover every real step and no padding. A sequence keeps its state through the spans that it is no part of."""
    if not batch:
        return
    changes = [] if real is None else (1 + np.flatnonzero((real[1:] != real[:-1]).any(axis=1))).tolist()
    pairs = list(pairwise(sorted({*range(0, steps, max(1, SPAN_ROWS // batch)), *changes, steps})))
    for start, stop in reversed(pairs) if backward else pairs:
        order = slice(stop - 1, start - 1 if start else None, -1) if backward else slice(start, stop)
        if real is None or len(sequences := real[start].nonzero()[0]) == batch:
            yield Span(order, slice(None))
        elif len(sequences):
            yield Span(order, sequences)
