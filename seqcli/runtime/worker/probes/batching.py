"""Whether a call takes further leading axes. That it returns is no proof: each slice must give what it gives alone."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from seqcli.evidence.calls import Change
from seqcli.runtime.worker.probes import refusals
from seqcli.runtime.worker.probes.arrays import as_numpy, is_sparse
from seqcli.runtime.worker.probes.resizing import edited, extents_of, rank_of, with_numpy
from seqcli.runtime.worker.probes.runner import Outcome, Runner
from seqcli.runtime.worker.probes.sizing import elements, unused_size
from seqcli.runtime.worker.probes.trials import Key, Trial
from seqcli.shapes.shape import Variadic

# Code that sets its own strides may read far outside a larger array.
_MOST_ELEMENTS = 5_000
_MOST_VARIANTS = 6


class Result(NamedTuple):
    outcome: Outcome
    # Empty if the call failed, or gave what NumPy cannot hold.
    arrays: list[Any]

    def agrees_with(self, other: "Result | None") -> bool:
        others = other.arrays if other else []
        return len(self.arrays) == len(others) > 0 and all(map(_agree, self.arrays, others))


def add_leading_axes(runner: Runner, variants: Sequence[Trial], with_slices: bool = False) -> bool:
    """Record the calls only if one and two further axes work for the first variant, and one for each other.

    `with_slices` is for variants that have no record yet.
    """
    trial = variants[0]
    arrays = tuple(key for key in trial.shapes if not (key.of_class or has_stated_rank(trial, key)))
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
    def run(change: Callable[[Any], Any]) -> Result | None:
        way = next(edited(trial, dict.fromkeys(keys, with_numpy(change))), None)
        return result_of(runner, way, Change("leading", str(len(lead)))) if way and is_allowed(way, trial) else None

    def stacked(array: Any) -> Any:
        slices = [_other(array) if any(index) else array for index in product(*map(range, lead))]
        return np.stack(slices).reshape(*lead, *array.shape)

    whole = run(stacked)
    if not (whole and whole.arrays and all(each.shape[: len(lead)] == lead for each in whole.arrays)):
        return None
    # Where the docstring promises leading axes, the values need not prove them. They may be random.
    for index, change in () if all(_has_star(trial, key) for key in keys) else ((0, np.copy), (-1, _other)):
        if not whole._replace(arrays=[each[(index,) * len(lead)] for each in whole.arrays]).agrees_with(run(change)):
            return None
    return whole.outcome


def result_of(runner: Runner, trial: Trial, change: Change | None = None) -> Result:
    """Make a call without recording it."""
    arrays: list[Any] = []

    def keep(call: Callable[[], Any], _: object) -> tuple[Any, None]:
        result = call()
        with suppress(Exception):
            members = (each for each in (result if isinstance(result, tuple) else (result,)) if each is not None)
            arrays.extend([each.toarray() if is_sparse(each) else as_numpy(each) for each in members])
        return result, None

    return Result(runner.run(trial, change, measure=keep, quiet=True), arrays)


def is_allowed(trial: Trial, control: Trial) -> bool:
    """A shape that the docstring states already is not ours to doubt."""
    return not refusals.misfits(trial) or bool(refusals.misfits(control))


def has_stated_rank(trial: Trial, key: Key) -> bool:
    parameter = trial.target.parameters.get(key)
    return bool(parameter and parameter.terms.rank == rank_of(trial, key))


def _has_star(trial: Trial, key: Key) -> bool:
    shapes = (each.shape for each in claim.promised) if (claim := trial.target.input_claims.get(key)) else ()
    return any(isinstance(axis, Variadic) for shape in shapes for axis in shape.dimensions[:1])


def _other(array: Any) -> Any:
    return array * array.dtype.type(0.75) if array.dtype.kind in "fc" else array[::-1].copy()


def _agree(one: Any, other: Any) -> bool:
    if one.dtype.kind not in "biufc" or other.dtype.kind not in "biufc":
        return one.dtype.kind == other.dtype.kind == "U" and np.array_equal(one, other)
    return one.shape == other.shape and bool(np.allclose(one, other, rtol=1e-3, atol=1e-5, equal_nan=True))
