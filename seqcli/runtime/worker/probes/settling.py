"""Ask the code what a first call leaves open: whether a list stands for an array, and whether a guess was right."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from seqcli.evidence.calls import Change
from seqcli.runtime.worker.probes.batching import has_stated_rank
from seqcli.runtime.worker.probes.resizing import edited, rank_of, untied, with_numpy
from seqcli.runtime.worker.probes.runner import Outcome, Runner
from seqcli.runtime.worker.recording.values import describe
from seqcli.shapes.vocabulary import names_axes

_FEWER_AXES: tuple[Callable[[Any], Any], ...] = (lambda array: array[0], lambda array: array[..., 0])
_MORE_AXES: tuple[Callable[[Any], Any], ...] = (
    lambda array: np.stack([array] * 2),
    lambda array: np.stack([array] * 3, axis=-1),
)


def with_lists_as_arrays(runner: Runner, start: Outcome) -> Outcome:
    """Examples write lists for brevity. Where the entry speaks of an array, the probes pass one."""
    trial = start.trial
    takers = (key for key, each in trial.target.parameters.items() if each.terms.takes_array or each.terms.takes_numpy)
    values = {key: describe(trial.arguments[key].value) for key in takers if key in trial.arguments}
    values = {key: each for key, each in values.items() if not names_axes(key.name)}
    lists = [key for key, each in values.items() if each.type == "list" and each.shape and not each.holds_arrays]
    ways = edited(trial, dict.fromkeys(lists, np.array)) if lists else ()
    return next((runner.run(way, Change("form")) for way in ways), None) or start


def with_guess_settled(runner: Runner, start: Outcome) -> Outcome:
    """A number of axes is no guess any more if the code refuses one less and one more."""
    trial = untied(start.trial)
    keys = tuple(key for key in trial.shapes if key.name in trial.guessed)
    unstated = tuple(key for key in keys if not has_stated_rank(trial, key))
    for group in dict.fromkeys([unstated, *((key,) for key in unstated)] if unstated else ()):
        has_axis_to_lose = all(rank_of(trial, key) > 1 for key in group)
        for change in (*(_FEWER_AXES if has_axis_to_lose else ()), *_MORE_AXES):
            if any(runner.run(way, quiet=True) for way in edited(trial, dict.fromkeys(group, with_numpy(change)))):
                return start
    is_each_tried = len(keys) == len(trial.guessed) > 0
    return (is_each_tried and runner.run(replace(start.trial, guessed=()), start.call.change)) or start
