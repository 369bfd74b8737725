"""Axes that belong together although the code lets them differ: it walks them side by side, and overlooks a surplus."""

from functools import cache
from itertools import combinations

from seqcli.runtime.worker.probes.batching import Result, result_of
from seqcli.runtime.worker.probes.resizing import Extent, resized
from seqcli.runtime.worker.probes.runner import Runner
from seqcli.runtime.worker.probes.trials import Trial

_MOST_AXES = 8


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


def overlooks_surplus(runner: Runner, trial: Trial, tie: tuple[Extent, ...], size: int) -> bool:
    """A short vector may be a point, or only the few samples of a test, whose further entries would count."""
    longer = next(resized(trial, dict.fromkeys(tie, size + 1)), None)
    return longer is not None and result_of(runner, trial).agrees_with(result_of(runner, longer))
