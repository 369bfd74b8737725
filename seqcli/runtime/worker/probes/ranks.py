"""Whether the number of axes that a call has is the code's demand, or only the habit of its tests."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from seqcli.evidence.calls import Change
from seqcli.evidence.extents import TOGETHER
from seqcli.runtime.worker.probes.batching import add_leading_axes, has_stated_rank, is_allowed
from seqcli.runtime.worker.probes.resizing import Extent, edited, label, rank_of, with_numpy
from seqcli.runtime.worker.probes.runner import Outcome, Runner
from seqcli.runtime.worker.probes.shaping import Shaping, Tie, outline
from seqcli.runtime.worker.probes.sizing import shape_of
from seqcli.runtime.worker.probes.trials import Key, Trial
from seqcli.shapes.vocabulary import names_axes


def try_other_ranks(runner: Runner, shaping: Shaping) -> None:
    """Record the leading axes that slices prove, and then each array that takes another rank without such a proof."""
    base, cores = shaping.variants[0], list(_lowered(runner, shaping.variants))
    is_led = any(add_leading_axes(runner, each, with_slices=True) for each in reversed(cores))
    is_led = is_led or add_leading_axes(runner, [each.trial for each in shaping.variants])
    groups = () if is_led else dict.fromkeys(_first_axes(base.trial, shaping.ties))
    keys = [key for group in groups if _takes_other_rank(runner, base, group, shaping.ties) for key in group]
    keys += [key for key in _own(base.trial.shapes, base.trial) if _has_needless_axis(runner, base.trial, key)]
    names = TOGETHER.join(label(base.trial, Extent(key, None, None)) for key in keys)
    runner.write(replace(base.call, change=Change("ranks", names)))


def _lowered(runner: Runner, variants: Sequence[Outcome]) -> Iterator[list[Trial]]:
    """Yield the calls with ever fewer leading axes, while the code takes them. A table mostly keeps its rows."""
    trials = [each.trial for each in variants]
    least = 1 if _chooses_axes(trials[0]) else 2
    while (keys := _own(trials[0].shapes, trials[0])) and min(rank_of(trials[0], key) for key in keys) > least:
        lower = [way for trial in trials for way in edited(trial, dict.fromkeys(keys, with_numpy(_first_slice)))]
        if len(lower) < len(trials) or not _accepted(runner, lower[0], trials[0]):
            return
        yield (trials := lower)


def _has_needless_axis(runner: Runner, trial: Trial, key: Key) -> bool:
    """A column that cannot grow may be the tests' way to pass a vector."""
    shape = shape_of(trial, key) or ()
    ways = edited(trial, {key: with_numpy(np.squeeze)}) if 1 in shape and max(shape) > 1 else ()
    return any(_accepted(runner, way, trial) for way in ways)


def _takes_other_rank(runner: Runner, base: Outcome, keys: tuple[Key, ...], ties: Sequence[Tie]) -> bool:
    """Code for vectors or tables often gets through another rank by chance. That counts only with the same result."""
    trial, rank = base.trial, min(rank_of(base.trial, key) for key in keys)
    if any(has_stated_rank(trial, key) for key in keys):
        return False
    # An option that chooses axes, or has an entry for each, says that several are meant.
    chooses_axes = _chooses_axes(trial)
    if rank == 1 and chooses_axes:
        return True
    # A function that pairs the items of two vectors has said something of them. A constructor has not used them yet.
    if rank == 1 and trial.target.callee and any(len(tie) > 1 and Extent(keys[0], None, 0) in tie for tie in ties):
        return False
    edits = dict.fromkeys(keys, with_numpy(_first_slice if rank > 1 else lambda array: np.stack([array] * 2)))
    by_axis = {key: lambda each: each[1:] for key, each in trial.arguments.items() if _is_by_axis(each.value, rank)}
    if by_axis and any(_accepted(runner, way, trial) for way in edited(trial, edits | by_axis)):
        return True
    other = next((_accepted(runner, way, trial) for way in edited(trial, edits)), None)
    return bool(other and (rank > 2 or chooses_axes or outline(other.call.result) == outline(base.call.result)))


def _chooses_axes(trial: Trial) -> bool:
    return any(names_axes(key.name) for key in _own(trial.target.parameters, trial))


def _is_by_axis(value: Any, rank: int) -> bool:
    """The first axis may be a batch, and have no entry."""
    is_sizes = isinstance(value, tuple | list) and all(type(each) is int for each in value)
    return is_sizes and max(2, rank - 1) <= len(value) <= rank


def _accepted(runner: Runner, trial: Trial, control: Trial) -> Outcome | None:
    return (is_allowed(trial, control) and runner.run(trial, quiet=True)) or None


def _first_axes(trial: Trial, ties: Sequence[Tie]) -> Iterator[tuple[Key, ...]]:
    """Yield each array with those whose first axes must equal its own."""
    for key in _own(trial.shapes, trial):
        tie = next((tie for tie in ties if Extent(key, None, 0) in tie), (Extent(key, None, 0),))
        yield tuple(each.key for each in tie if each.axis == 0 and each.key in trial.shapes)


def _own(keys: Iterable[Key], trial: Trial) -> list[Key]:
    """A method's docstring says nothing of its constructor's arguments."""
    return [key for key in keys if not (key.of_class and trial.target.callee)]


def _first_slice(array: Any) -> Any:
    return array[0]
