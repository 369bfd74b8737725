"""The causes that two arrays alone can show. Each check yields a cause only if it turns expected into actual."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from seqcli.compare.diagnosis import Cause, single_out
from seqcli.compare.pairs import Pair
from seqcli.compare.precision import rounded
from seqcli.compare.tolerance import magnitude, widened
from seqcli.ops.checks import Array, Shape

# Every order of six equal axes.
MAX_PERMUTATIONS = 720


def find_cause(pair: Pair) -> Cause | None:
    """Explain a pair that does not match."""
    if pair.expected.shape != pair.actual.shape:
        permuted = list(_axes_permuted(pair))
        # Moving only axes of size 1 is also a reshape, and no second explanation.
        same_move = permuted and pair.expected.squeeze().shape == pair.actual.squeeze().shape
        return single_out(permuted if same_move else chain(permuted, _reshaped(pair)))
    exact = (_axes_permuted, _padding, _time_reversed, _halves_swapped, _scaled)
    # A shift and rounding leave some freedom, so they count only where nothing stricter fits.
    for checks in (exact, (_time_shifted,), (rounded,)):
        if cause := single_out(chain.from_iterable(check(pair) for check in checks)):
            return cause
    return _in_the_other_layout(pair)


def _in_the_other_layout(pair: Pair) -> Cause | None:
    if pair.lengths is not None or {pair.time_axis, pair.batch_axis} != {0, 1}:
        return None
    other = replace(pair, time_axis=pair.batch_axis, batch_axis=pair.time_axis)
    cause = next(chain(_time_reversed(other), _time_shifted(other)), None)
    return cause and Cause(
        None,
        f"axis {other.time_axis} counts sequences in this layout, but as steps they would be {cause.name}",
        f"if the steps are on axis {other.time_axis}, pass --layout {'NTC' if other.time_axis else 'TNC'}",
    )


def _axes_permuted(pair: Pair) -> Iterator[Cause]:
    if sorted(pair.expected.shape) != sorted(pair.actual.shape):
        return
    for order in islice(_orders(pair.expected.shape, pair.actual.shape), MAX_PERMUTATIONS):
        if pair.explained_by(pair.expected.transpose(order)):
            back = tuple(np.argsort(order).tolist())
            layouts = {pair.time_axis, pair.batch_axis} == {0, 1} and order == (1, 0, *range(2, len(order)))
            yield Cause(
                "axes-permuted",
                f"actual has the axes of expected in the order {order}" + layouts * ", as between TNC and NTC",
                f"transpose it with axes {back}" + layouts * ", or change the port's layout (batch_first in PyTorch)",
            )
            return


def _orders(source: Shape, target: Shape, chosen: tuple[int, ...] = ()) -> Iterator[tuple[int, ...]]:
    """Yield the transpositions that turn one shape into the other. Axes of size 1 keep their order."""
    if len(chosen) == len(target):
        yield chosen
        return
    wanted = target[len(chosen)]
    axes = [axis for axis, size in enumerate(source) if size == wanted and axis not in chosen]
    for axis in axes[:1] if wanted == 1 else axes:
        yield from _orders(source, target, (*chosen, axis))


def _reshaped(pair: Pair) -> Iterator[Cause]:
    if pair.expected.size == pair.actual.size and pair.explained_by(pair.expected.reshape(pair.actual.shape)):
        swapped = sorted(pair.expected.shape) == sorted(pair.actual.shape)
        yield Cause(
            "reshaped",
            "actual has the same values in the same memory order, under another shape",
            f"reshape it to {pair.expected.shape}" + swapped * "; to swap axes, use a transpose and not a reshape",
        )


def _padding(pair: Pair) -> Iterator[Cause]:
    real = pair.real()
    if pair.lengths is not None and real.any() and pair.explained_by(np.where(real, pair.expected, pair.actual)):
        yield Cause(
            "padding",
            "the arrays differ only past the sequence lengths",
            "mask the padding (`seqcli run sequence-mask`), or ignore it if nothing reads it",
        )


def _time_reversed(pair: Pair) -> Iterator[Cause]:
    if pair.time_axis is None:
        return
    steps = pair.steps()
    forms = {"": np.flip(pair.expected, pair.time_axis)}
    if pair.lengths is not None:
        lengths = pair.along(pair.batch_axis, pair.lengths)
        source = np.where(steps < lengths, lengths - 1 - steps, steps)
        forms[" within each length"] = np.take_along_axis(pair.expected, source, pair.time_axis)
    width = pair.expected.shape[-1]
    has_halves = width % 2 == 0 and pair.expected.ndim - 1 not in (pair.time_axis, pair.batch_axis)
    for how, flipped in forms.items():
        if pair.explained_by(flipped):
            finding = f"actual runs backwards in time (axis {pair.time_axis}){how}"
            yield Cause("time-reversed", finding, f"reverse its steps{how}")
        elif has_halves and pair.explained_by(np.where(np.arange(width) < width // 2, pair.expected, flipped)):
            finding = f"the second half of actual's last axis runs backwards in time{how}"
            yield Cause("time-reversed", finding, f"reverse the backward direction's output{how} before joining it")


def _time_shifted(pair: Pair) -> Iterator[Cause]:
    if pair.time_axis is None:
        return
    steps, whole = pair.steps(), pair.expected.shape[pair.time_axis]
    for end in [whole] if pair.lengths is None else [whole, pair.along(pair.batch_axis, pair.lengths)]:
        for shift, word, remedy in (
            (1, "late", "store each output after the step's update, not before it, or drop the initial state"),
            (-1, "early", "look for a loop or a slice that starts at step 1"),
        ):
            padding = np.broadcast_to(steps >= end, pair.expected.shape)
            # The step at the edge came from outside, and can hold anything.
            moved = (steps - shift >= 0) & (steps - shift < end) & ~padding
            predicted = np.where(padding, pair.expected, np.roll(pair.expected, shift, pair.time_axis))
            if pair.explained_by(predicted, moved | padding) and _informative(pair, moved):
                finding = f"actual is one step {word}: its step t is step t {'-' if shift > 0 else '+'} 1 of expected"
                yield Cause("time-shifted", finding, remedy)


def _halves_swapped(pair: Pair) -> Iterator[Cause]:
    width = pair.expected.shape[-1] if pair.expected.ndim else 1
    if width % 2 == 0 and pair.explained_by(np.roll(pair.expected, width // 2, -1)):
        yield Cause(
            "halves-swapped",
            "the two halves of the last axis have changed places",
            "join them the other way round; a bidirectional layer puts the forward direction first",
        )


def _scaled(pair: Pair) -> Iterator[Cause]:
    clear = np.isfinite(pair.actual) & (magnitude(pair.expected) > 10 * pair.tolerance.bound(pair.expected))
    count = int(clear.sum())
    if count < 3:
        return
    expected, actual = (widened(array[clear][:: count // 10_000 | 1]) for array in (pair.expected, pair.actual))
    # Weighted towards large values, whose ratios rounding disturbs least.
    factor = np.average(actual / expected, weights=np.abs(expected) / np.abs(expected).max()).item()
    # Integers are compared exactly, so the rounding error of the estimate has to go.
    factor = float(f"{factor:.12g}") if isinstance(factor, float) else factor
    if (
        pair.explained_by(widened(pair.expected) * factor)
        and pair.tolerance.agree(pair.expected, widened(pair.actual) / factor)
        and _informative(pair, clear)
    ):
        inverse = f" (1 / {1 / factor:.5g})" if abs(factor) < 1 else ""
        yield Cause(
            "scaled",
            f"actual is expected times {factor:.5g}{inverse}",
            "look for a mean in place of a sum, dropout's rescaling, or a missing constant",
        )


def _informative(pair: Pair, where: Array) -> bool:
    """Rule out values that an offset explains as well, as it does any constant, a ramp or a single number."""
    where = where & np.isfinite(pair.expected) & np.isfinite(pair.actual)
    expected, actual = widened(pair.expected[where]), widened(pair.actual[where])
    return pair.varied(actual) and not pair.tolerance.agree(expected + (actual - expected).mean(), actual)
