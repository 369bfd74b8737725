"""Explain someone's result by running the reference again with a mistake in it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from seqcli.compare.diagnosis import Cause, single_out
from seqcli.compare.mistakes import Mistake, everywhere, in_pairs, in_part
from seqcli.compare.pairs import Pair
from seqcli.ops import sequence_mask
from seqcli.ops.checks import Array
from seqcli.ops.layers import run_layers
from seqcli.ops.stack import Stack, read_stack
from seqcli.ops.weight_names import GATES

_RESULTS = ("output", "state", "cell")


def find_mistake(op: Callable[..., Any], arguments: Mapping[str, Any], pairs: Sequence[Pair]) -> Cause | None:
    """Find the mistake in a call of `op` that gives every one of their results."""
    # Zeros or NaN come out of many a broken port, and of some mistakes too.
    if not any(pair.varied(pair.actual) for pair in pairs):
        return None
    if op.__name__ in GATES:
        return _layer_mistake(read_stack(op.__name__, **arguments), pairs)
    if arguments.get("sequence_length") is not None:
        without_lengths = op(**{**arguments, "sequence_length": None})
        if _explains({"output": without_lengths}, pairs):
            remedy = "pass the lengths; MXNet reads them only with use_sequence_length=True"
            return Cause("lengths-ignored", "they ignore the lengths and take the padding for data", remedy)
    return None


def _layer_mistake(stack: Stack, pairs: Sequence[Pair]) -> Cause | None:
    if any(pair.expected.shape != pair.actual.shape for pair in pairs):
        return None
    # Dozens of mistakes are tried, so each must first explain the sequence that is furthest off.
    sample, sample_pairs = _worst_sequence(stack, pairs)

    def fitting(mistakes: Iterator[Mistake]) -> Iterator[Cause]:
        for mistake in mistakes:
            results = _run(sample, mistake)
            promising = all(pair.tolerance.agree(results[pair.name], pair.actual) for pair in sample_pairs)
            if promising and _explains(_run(stack, mistake), pairs):
                yield mistake.cause

    for mistakes in (everywhere, in_part, in_pairs):
        if cause := single_out(fitting(mistakes(stack))):
            return cause
    return None


def _explains(results: Mapping[str, Array], pairs: Sequence[Pair]) -> bool:
    return all(pair.tolerance.agree(results[pair.name], pair.actual) for pair in pairs) and any(
        pair.explained_by(results[pair.name]) for pair in pairs
    )


def _worst_sequence(stack: Stack, pairs: Sequence[Pair]) -> tuple[Stack, list[Pair]]:
    batch_axes = [1 - stack.time_axis if pair.name == "output" else 1 for pair in pairs]
    counts = [
        pair.tolerance.exceeded(pair.expected, pair.actual).sum(axis=(1 - axis, 2))
        for pair, axis in zip(pairs, batch_axes, strict=True)
    ]
    chosen = [int(np.sum(counts, axis=0).argmax())]
    sample = stack._replace(
        data=stack.data.take(chosen, 1 - stack.time_axis),
        lengths=None if stack.lengths is None else stack.lengths[chosen],
        initial={name: None if values is None else values[:, chosen] for name, values in stack.initial.items()},
    )
    return sample, [
        replace(pair, expected=pair.expected.take(chosen, axis), actual=pair.actual.take(chosen, axis))
        for pair, axis in zip(pairs, batch_axes, strict=True)
    ]


def _run(stack: Stack, mistake: Mistake) -> dict[str, Array]:
    params: dict[str, Array] = {}
    for layer, direction in np.ndindex(stack.parameters.sizes.layers, stack.parameters.sizes.directions):
        weights = stack.weights(layer, direction)
        if mistake.scope(layer, direction):
            weights = mistake.edit(weights)
        params |= {f"{'lr'[direction]}{layer}_{role}": w for role, w in weights._asdict().items() if w is not None}
    data = stack.data
    if mistake.round_data:
        data = mistake.round_data.round(data).astype(data.dtype)
    if mistake.mask_data:
        data = sequence_mask(data, stack.lengths, axis=stack.time_axis)
    given = {**stack.initial, "sequence_length": stack.lengths}
    output, *states = run_layers(
        stack.operator,
        data,
        params,
        variant=mistake.variant,
        activation=stack.activation,
        layout="NTC" if stack.time_axis else "TNC",
        **{name: value for name, value in given.items() if name not in mistake.ignored},
    )
    if mistake.mask_output:
        output = sequence_mask(output, stack.lengths, axis=stack.time_axis)
    return dict(zip(_RESULTS, (output, *states), strict=False))
