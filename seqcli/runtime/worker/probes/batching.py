"""Whether a call takes further leading axes. That it returns is no proof: each slice must give what it gives alone."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from seqcli.evidence.calls import Change
from seqcli.runtime.worker.probes import refusals
from seqcli.runtime.worker.probes.arrays import as_numpy
from seqcli.runtime.worker.probes.resizing import edited, extents_of, with_numpy
from seqcli.runtime.worker.probes.runner import Outcome, Runner
from seqcli.runtime.worker.probes.sizing import elements, unused_size
from seqcli.runtime.worker.probes.trials import Key, Trial

# Code that sets its own strides may read far outside a larger array.
_MOST_ELEMENTS = 5_000
_MOST_VARIANTS = 6


def add_leading_axes(runner: Runner, variants: Sequence[Trial], with_slices: bool = False) -> bool:
    """Record the calls only if one and two further axes work for the first variant, and one for each other.

    `with_slices` is for variants that have no record yet.
    """
    trial = variants[0]
    arrays = tuple(key for key in trial.shapes if not key.of_class)
    if not arrays or elements(trial) > _MOST_ELEMENTS:
        return False
    size = unused_size(set(extents_of(trial).values()))
    asked = [(trial, (size,)), (trial, (2, 3)), *((each, (size,)) for each in variants[1:_MOST_VARIANTS])]
    for keys in dict.fromkeys([arrays, arrays[:1]]):
        proven: list[Outcome] = []
        for each, lead in asked:
            if not (outcome := _batched(runner, each, keys, lead)):
                break
            proven.append(outcome)
        else:
            for record in (record for outcome in proven for record in outcome.records):
                runner.write(record)
            for each in variants[:_MOST_VARIANTS] if with_slices else ():
                runner.run(each, Change("leading", "0"))
            return True
    return False


def _batched(runner: Runner, trial: Trial, keys: tuple[Key, ...], lead: tuple[int, ...]) -> Outcome | None:
    def run(change: Callable[[Any], Any]) -> tuple[Outcome | None, list[Any]]:
        results: list[Any] = []

        def keep(call: Callable[[], Any], _: object) -> tuple[Any, None]:
            results.extend(_leaves(result := call()))
            return result, None

        way = next(edited(trial, dict.fromkeys(keys, with_numpy(change))), None)
        if way is None or (refusals.misfits(way) and not refusals.misfits(trial)):
            return None, []
        return runner.run(way, Change("leading", str(len(lead))), measure=keep, quiet=True), results

    def stacked(array: Any) -> Any:
        slices = [_other(array) if any(index) else array for index in product(*map(range, lead))]
        return np.stack(slices).reshape(*lead, *array.shape)

    outcome, whole = run(stacked)
    for index, change in ((0, np.copy), (-1, _other)):
        if not (outcome and whole and all(each.shape[: len(lead)] == lead for each in whole)):
            return None
        alone, parts = run(change)
        slices = [each[(index,) * len(lead)] for each in whole]
        if not (alone and len(parts) == len(whole) and all(map(_agree, slices, parts))):
            return None
    return outcome


def _other(array: Any) -> Any:
    return array * array.dtype.type(0.75) if array.dtype.kind in "fc" else array[::-1].copy()


def _leaves(result: Any) -> Iterator[Any]:
    for member in result if isinstance(result, tuple) else (result,):
        yield as_numpy(member)


def _agree(one: Any, other: Any) -> bool:
    return np.shape(one) == np.shape(other) and bool(np.allclose(one, other, rtol=1e-3, atol=1e-5, equal_nan=True))
