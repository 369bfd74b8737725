"""The plan that shows what sets each axis: which sizes must change together, and what the result then does."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, combinations, count, islice
from typing import Any

from seqcli.evidence.calls import Change, ChangeKind
from seqcli.evidence.extents import TOGETHER, axes_of
from seqcli.evidence.values import Value
from seqcli.runtime.worker.probes import refusals
from seqcli.runtime.worker.probes.arrays import fillings_like
from seqcli.runtime.worker.probes.editing import cast_arrays, change_values, set_open_counts
from seqcli.runtime.worker.probes.partners import error_without_last_entry, partners_among
from seqcli.runtime.worker.probes.passes import OPTIONS, Pass, Plan, Variation, add_each_array, refill
from seqcli.runtime.worker.probes.resizing import Extent, extents_of, label, resized, untied
from seqcli.runtime.worker.probes.runner import Outcome, Runner
from seqcli.runtime.worker.probes.settling import with_guess_settled
from seqcli.runtime.worker.probes.sizing import planned
from seqcli.runtime.worker.probes.timer import TOO_LONG, OutOfBudget
from seqcli.runtime.worker.probes.trials import Trial
from seqcli.runtime.worker.probes.variations import Explorer

Tie = tuple[Extent, ...]

_LONG = 48
_SHORT = 4
_MOST_SUBSETS = 64
_MOST_CASES = 4


class Shaping:
    """Varies one call. A size is changed from the call itself, so that inference may leave any probe out."""

    def __init__(self, runner: Runner, start: Outcome) -> None:
        self._runner = runner
        # What the docstring asks of the inputs holds for the probes too, if it held for the call.
        self._obeys = not refusals.misfits(start.trial)
        self._ties: dict[str, Tie] = {}
        self._tried: dict[str, Tie] = {}
        self.start = replace(start, trial=untied(start.trial))
        # A call in which all sizes differ that can, and the same with each option that has been set.
        self.variants: list[Outcome] = []

    @property
    def ties(self) -> list[Tie]:
        return list(self._ties.values())

    def run(self, is_whole: bool) -> None:
        self.start = self._last(self.start, Pass(self._shorten_each_size, "first", adds_up=True))
        self.start = self._last(self.start, Pass(self._grow_the_ones, "first"))
        self._find_ties(self.start)
        self._note_picked_axes()
        self._follow(self.start, self._to_other_sizes())
        distinct = self._last(self.start, Pass(self._set_each_tie_apart, "first", adds_up=True))
        self.variants = [distinct]
        if _shows_axes(self.start):
            self._follow(self.start, (Pass(change_values), Pass(refill)))
        if is_whole:
            self._follow(self.start, (Pass(cast_arrays), *OPTIONS))
            self.variants += self._follow(distinct, (*OPTIONS, Pass(set_open_counts)))
            cases = {outline(each.call.result): each for each in reversed(self.variants)}
            del cases[outline(distinct.call.result)]
            for each in islice(reversed(cases.values()), _MOST_CASES):
                Shaping(self._runner, each).run(is_whole=False)
            # A new array has the sizes of the first, so the result may follow either.
            for each in self._follow(replace(distinct, trial=planned(distinct.trial)), (Pass(add_each_array),)):
                Shaping(self._runner, with_guess_settled(self._runner, each)).run(is_whole=False)

    def _follow(self, start: Outcome, plan: Plan, notice: Callable[[Outcome], None] = lambda _: None) -> list[Outcome]:
        accepted: list[Outcome] = []

        def on_success(outcome: Outcome) -> None:
            accepted.append(outcome)
            notice(outcome)

        if spent := Explorer(self._runner, on_success).follow(start, plan).spent:
            raise OutOfBudget(spent)
        return accepted

    def _last(self, start: Outcome, step: Pass) -> Outcome:
        return (start, *self._follow(start, (step,)))[-1]

    def _variation(self, trial: Trial, tie: Tie, sizes: Iterable[int], kind: ChangeKind = "size") -> Variation:
        """The sizes are those of the first of the tie, to be tried in turn. The others move by as much."""
        now = extents_of(trial)
        moves = ({each: now[each] + size - now[tie[0]] for each in tie} for size in sizes)
        ways = (way for move in moves if min(move.values()) > 0 for way in resized(trial, move))
        name = TOGETHER.join(label(trial, each) for each in tie)
        self._tried[name] = tie
        return Variation(kind, name, (way for way in ways if not (self._obeys and refusals.misfits(way))))

    def _shorten_each_size(self, trial: Trial) -> Iterator[Variation]:
        for size, tie in sorted(_by_size(trial).items(), reverse=True):
            if size > _LONG and any(each.axis is not None for each in tie):
                shorter = (_unused(trial, least) for least in (19, 200, size // 8))
                yield self._variation(trial, tie, [each for each in shorter if _SHORT < each < size])

    def _grow_the_ones(self, trial: Trial) -> Iterator[Variation]:
        """An axis of size 1 broadcasts, so only at a larger size does it show which others it must equal."""
        if len(ones := tuple(each for each in _by_size(trial).get(1, ()) if each.axis is not None)) > 1:
            yield self._variation(trial, ones, [_unused(trial, _SHORT + 1)])

    def _find_ties(self, start: Outcome) -> None:
        def notice(outcome: Outcome) -> None:
            assert outcome.call.change
            self._ties[outcome.call.change.name] = self._tried[outcome.call.change.name]

        self._follow(start, (Pass(self._try_each_subset), Pass(self._move_the_rest)), notice)

    def _is_loose(self, extent: Extent) -> bool:
        return not any(extent in tie for tie in self._ties.values())

    def _try_each_subset(self, trial: Trial) -> Iterator[Variation]:
        """Of the sizes that are equal, change the fewest that the code lets change."""

        def while_loose(tie: Tie, ways: Iterable[Trial]) -> Iterator[Trial]:
            yield from ways if all(map(self._is_loose, tie)) else ()

        for size, group in _by_size(trial).items():
            sizes = [_unused(trial, size + 3), *_smaller(trial, size)]
            partners = partners_among(self._runner, trial, group, size)
            for tie in (tie for tie in _subsets(group, size) if all(len(each - {*tie}) != 1 for each in partners)):
                variation = self._variation(trial, tie, sizes)
                yield replace(variation, ways=while_loose(tie, variation.ways))

    def _move_the_rest(self, trial: Trial) -> Iterator[Variation]:
        """Try harder with what is left: by multiples, with other values, and a count beside its boundaries."""
        groups = {size: tuple(filter(self._is_loose, group)) for size, group in _by_size(trial).items()}
        for size, tie in groups.items():
            if tie:
                # Code may take only square numbers, or triangular ones.
                further = range(size + 4, size + 8) if size <= _SHORT**2 else ()
                variation = self._variation(
                    trial, tie, [_unused(trial, size + 3), 2 * size, size - 1, size + 1, *further]
                )
                ways = list(variation.ways)
                ways += [replace(way, refills=_fillings(way, tie)) for way in ways[:1]]
                yield replace(variation, ways=ways, on_refusal=partial(_record_refusal, variation.name))
            if tie and groups.get(size + 1):
                yield self._variation(trial, tie + groups[size + 1], [size + 3, size - 2])

    def _note_picked_axes(self) -> None:
        """A short axis whose entries the code picks by number stays as it is from here on."""
        for name, tie in list(self._ties.items()):
            if error := error_without_last_entry(self._runner, self.start.trial, tie):
                self._runner.write(replace(self.start.call, result=None, error=error, change=Change("picked", name)))
                if extents_of(self.start.trial)[tie[0]] <= _SHORT:
                    del self._ties[name]

    def _to_other_sizes(self) -> Plan:
        def passes(trial: Trial) -> Iterator[Variation]:
            now = extents_of(trial)
            for tie in self._ties.values():
                size, most = now[tie[0]], max(now.values())
                # A rounding shows at a neighbour, and a `min` or a `max` once the order has changed.
                for sizes in ([size + 1], [2 * most + 3, 2 * size + 5], [2 * size], range(2, min(size, 5))):
                    yield self._variation(trial, tie, sizes)
                yield self._variation(trial, tie, [1] * (size > 1), "one")

        return (Pass(passes, only_if=_shows_axes),)

    def _set_each_tie_apart(self, trial: Trial) -> Iterator[Variation]:
        now = extents_of(trial)
        for tie in self._ties.values():
            if tie[0].axis is not None or (now[tie[0]] > 1 and _shows_axes(self.start)):
                yield self._variation(trial, tie, [_unused(trial, now[tie[0]] + 2), *_smaller(trial, now[tie[0]])])


def _by_size(trial: Trial) -> dict[int, Tie]:
    groups: defaultdict[int, Tie] = defaultdict(tuple)
    for extent, size in extents_of(trial).items():
        groups[size] += (extent,)
    return groups


def _subsets(group: Tie, size: int) -> Iterable[Tie]:
    axes = tuple(each for each in group if each.axis is not None)
    singles = [(each,) for each in group]
    if size < 2:
        # Alone, an axis of size 1 would only show that it broadcasts.
        return dict.fromkeys(filter(None, [axes, *singles]))
    every = chain.from_iterable(combinations(group, length) for length in range(1, len(group) + 1))
    alike = (tuple(each for each in axes if each.axis == axis) for axis in range(3))
    return dict.fromkeys(filter(None, [*singles, *islice(every, _MOST_SUBSETS), *alike, axes, group]))


def _unused(trial: Trial, least: int) -> int:
    used = set(extents_of(trial).values())
    return next(size for size in count(least) if size not in used)


def _smaller(trial: Trial, size: int) -> list[int]:
    used = set(extents_of(trial).values())
    return list(islice((each for each in range(size - 2, 1, -1) if each not in used), 1))


def _fillings(trial: Trial, tie: Tie) -> dict[Any, Any]:
    keys = (each.key for each in tie if each.key in trial.shapes)
    return {key: each for key in keys for each in islice(fillings_like(trial.arguments[key]), 1)}


def _record_refusal(name: str, runner: Runner, failures: Sequence[Outcome], base: Outcome) -> None:
    if (error := failures[0].call.error) != TOO_LONG:
        runner.write(replace(base.call, result=None, error=error, change=Change("refused size", name)))


def _shows_axes(outcome: Outcome) -> bool:
    return bool(outcome.call.result and (outcome.call.result.has_axes or outcome.call.result.kind == "sequence"))


def outline(value: Value | None) -> object:
    return value and (axes_of(value), tuple(map(axes_of, value.items)) if value.type != "list" else ())
