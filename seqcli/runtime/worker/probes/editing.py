"""The passes that change a real call's own values, dtypes and unset counts, and leave its shapes."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from seqcli.runtime.worker.probes import options
from seqcli.runtime.worker.probes.passes import Variation
from seqcli.runtime.worker.probes.resizing import data_of, edited, with_numpy
from seqcli.runtime.worker.probes.trials import Trial

_MOST_ALONE = 4


def change_values(trial: Trial) -> Iterator[Variation]:
    """A size may follow from how large the values are, from how many of them differ, or from a blank row or column."""
    changes: tuple[Callable[[Any], Any], ...] = (
        lambda array: array * 3,
        lambda array: array // 2 if array.dtype.kind in "iu" else array * 0.4,
        lambda array: np.full_like(array, array.flat[0]),
        lambda array: np.zeros_like(array),
        lambda array: array * np.indices(array.shape).all(axis=0),
        lambda array: np.where(np.arange(array.size).reshape(array.shape) == 1, np.nan, array).astype(array.dtype),
    )
    data = data_of(trial)
    for keys in dict.fromkeys([tuple(data), *((key,) for key in islice(data, _MOST_ALONE))] if data else ()):
        for change in changes:
            yield Variation("values", "", edited(trial, dict.fromkeys(keys, with_numpy(change))))
    for key in (key for key in trial.target.parameters if isinstance(trial.value(key), float)):
        for scale in (lambda value: value * 2.5 or 0.5, lambda value: value * 0.4):
            yield Variation("values", key.name, edited(trial, {key: scale}))


def cast_arrays(trial: Trial) -> Iterator[Variation]:
    """A dtype is fixed only if it outlasts another."""
    cast = with_numpy(lambda array: array.astype("float64" if array.dtype == "float32" else "float32"))
    arrays = {key: each.dtype or "" for key, each in data_of(trial).items() if each.kind == "array"}
    floats = tuple(key for key, dtype in arrays.items() if "float" in dtype)
    choices = dict.fromkeys(filter(None, [tuple(arrays), floats]))
    yield Variation("dtype", "", [way for keys in choices for way in edited(trial, dict.fromkeys(keys, cast))])


def set_open_counts(trial: Trial) -> Iterator[Variation]:
    for key, terms, value in options.open_to_change(trial):
        if value is None and terms.kind == "size":
            yield Variation("option", key.name, options.recounted(trial, key))
