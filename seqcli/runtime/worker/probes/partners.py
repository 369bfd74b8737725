"""Sizes that code means although it takes others, since it overlooks a surplus over another axis or a number."""

from functools import cache
from itertools import combinations, islice

import numpy as np

from seqcli.runtime.worker.probes.batching import Result, is_allowed, result_of
from seqcli.runtime.worker.probes.resizing import Extent, data_of, edited, extents_of, resized, with_numpy
from seqcli.runtime.worker.probes.runner import Runner
from seqcli.runtime.worker.probes.trials import Trial

_MOST_AXES = 8
_FEW, _LONGEST_PICKED = 4, 16


def partners_among(runner: Runner, trial: Trial, group: tuple[Extent, ...], size: int) -> list[set[Extent]]:
    """Return the pairs for which cutting either axis runs off its end, or gives what cutting both gives."""
    # An axis of size 1 broadcasts, so a short one is cut from a longer.
    longer = next(resized(trial, dict.fromkeys(group, 5)), trial) if size == 2 else trial

    @cache
    def cut(*extents: Extent) -> Result | None:
        way = next(resized(longer, dict.fromkeys(extents, max(2, size // 3))), None)
        return result_of(runner, way) if way else None

    def runs_off(axis: Extent) -> bool:
        return bool((alone := cut(axis)) and (alone.outcome.call.error or "").startswith("IndexError"))

    def are_partners(pair: tuple[Extent, Extent]) -> bool:
        # A count may only choose how much of an axis to use.
        if any(each.axis is None for each in pair) and not any(
            each.axis is not None and runs_off(each) for each in pair
        ):
            return False
        tolerated = [cut(each) for each in pair if not runs_off(each)]
        if not tolerated or not all(each and each.agrees_with(tolerated[0]) for each in tolerated):
            return False
        # Code that looks at neither axis gives the same whatever is cut.
        is_telling = len(tolerated) == 1 or not ((whole := cut()) and whole.agrees_with(tolerated[0]))
        return is_telling and bool((both := cut(*pair)) and both.agrees_with(tolerated[0]))

    return [set(pair) for pair in combinations(group[:_MOST_AXES], 2) if size > 1 and are_partners(pair)]


def error_without_last_entry(runner: Runner, trial: Trial, tie: tuple[Extent, ...]) -> str | None:
    """Return the error with which code that picks the entries of a last axis by number misses the last."""
    now, data = extents_of(trial), data_of(trial)
    size, keys = now[tie[0]], {each.key for each in tie}
    are_last = all(each.axis is not None and each._replace(axis=each.axis + 1) not in now for each in tie)
    # The number may have come from another argument.
    has_indices = any("float" not in (each.dtype or "") for key, each in data.items() if key not in keys)
    is_counted = any(each.axis is None and value == size - 1 for each, value in now.items())
    if (
        not (are_last and 1 < size <= _LONGEST_PICKED)
        or has_indices
        or is_counted
        or trial.guessed
        or trial.target.history
    ):
        return None
    if size <= _FEW and not all(each.axis for each in tie) and not _overlooks_surplus(runner, trial, tie, size):
        return None
    # Code may skip the entries that are zero.
    filled = edited(trial, dict.fromkeys(keys, with_numpy(lambda array: np.where(array == 0, array.max(), array))))
    for whole in (trial, *filled):
        for way in islice(resized(whole, dict.fromkeys(tie, size - 1)), 1):
            error = runner.run(way, quiet=True).call.error or "" if is_allowed(way, trial) else ""
            if error.startswith("IndexError") and (whole is trial or runner.run(whole, quiet=True)):
                return error
    return None


def _overlooks_surplus(runner: Runner, trial: Trial, tie: tuple[Extent, ...], size: int) -> bool:
    """A short vector may be a point, or only the few samples of a test, whose further entries would count."""
    longer = next(resized(trial, dict.fromkeys(tie, size + 1)), None)
    return longer is not None and result_of(runner, trial).agrees_with(result_of(runner, longer))
