"""Other sizes for the arguments of a real call. The values stay the call's own, so that they stay valid."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from seqcli.evidence.extents import OF_INSTANCE, axes_of, axis_label, is_bundle, is_count
from seqcli.evidence.values import Value
from seqcli.runtime.worker.probes.arrays import as_numpy, in_library_of, is_sparse
from seqcli.runtime.worker.probes.sizing import unclaimed
from seqcli.runtime.worker.probes.trials import Key, Trial
from seqcli.runtime.worker.recording.arguments import Argument
from seqcli.runtime.worker.recording.values import array_shape, describe
from seqcli.shapes.vocabulary import names_effort

_MOST_ELEMENTS = 300_000
_Resize = Callable[[Any, dict[int, int]], Any]


class Extent(NamedTuple):
    """An axis of an argument, or with no `axis` a whole number. `item` is the place in a tuple of them."""

    key: Key
    item: int | None
    axis: int | None


def extents_of(trial: Trial) -> dict[Extent, int]:
    found = {}
    parameters = trial.target.parameters
    # A `dim` that no array has may be a size.
    beyond = max([2, *(len(array_shape(each.value) or ()) for each in trial.arguments.values())])
    for key in dict.fromkeys([*parameters, *trial.arguments]):
        if names_effort(key.name):
            continue
        value, is_axis = describe(trial.value(key)), key in parameters and parameters[key].terms.is_axis
        members: Iterable[tuple[int | None, Any]] = enumerate(value.items) if is_bundle(value) else [(None, value)]
        for item, member in members:
            if is_count(member) and member.literal >= beyond * is_axis:
                found[Extent(key, item, None)] = member.literal
            found |= {Extent(key, item, axis): size for axis, size in enumerate(axes_of(member) or ())}
    return found


def label(trial: Trial, extent: Extent) -> str:
    name = OF_INSTANCE * bool(extent.key.of_class and trial.target.callee) + extent.key.name
    name += "" if extent.item is None else f"[{extent.item}]"
    return name if extent.axis is None else axis_label(name, extent.axis, rank_of(trial, extent.key, extent.item))


def rank_of(trial: Trial, key: Key, item: int | None = None) -> int:
    value = describe(trial.value(key))
    return len(axes_of(value if item is None else value.items[item]) or ())


def data_of(trial: Trial) -> dict[Key, Value]:
    """Return the arrays and the lists of numbers."""
    described = {key: describe(each.value) for key, each in trial.arguments.items()}
    return {
        key: each for key, each in described.items() if each.shape and (each.kind == "array" or each.type == "list")
    }


def untied(trial: Trial) -> Trial:
    """Give each axis of each array a symbol of its own, whatever the docstring says."""
    arrays = {key: shape for key, each in trial.arguments.items() if (shape := array_shape(each.value))}
    shapes = {key: unclaimed(key, len(shape)) for key, shape in arrays.items()}
    sizes = {str(axis): n for key in arrays for axis, n in zip(shapes[key].shape.dimensions, arrays[key], strict=True)}
    return replace(trial, shapes=shapes, sizes=sizes, stars={}, refills={})


def edited(trial: Trial, edits: Mapping[Key, Callable[[Any], Any]]) -> Iterator[Trial]:
    """Yield the call with some values changed, if they can be."""
    try:
        arguments = {key: Argument(edit(trial.value(key)), None) for key, edit in edits.items()}
    except Exception:
        return
    yield untied(trial.with_arguments(arguments))


def resized(trial: Trial, sizes: Mapping[Extent, int]) -> Iterator[Trial]:
    """Sorted times come a second time, over their old span, which code may require two arguments to share."""

    def edit(key: Key, resize: _Resize) -> Callable[[Any], Any]:
        def member(value: Any, item: int | None) -> Any:
            own = {each.axis: size for each, size in sizes.items() if each[:2] == (key, item)}
            return own[None] if None in own else _at(value, {a: n for a, n in own.items() if a is not None}, resize)

        if any(each[:2] == (key, None) for each in sizes):
            return lambda value: member(value, None)
        return lambda value: getattr(value, "_make", tuple)(member(each, i) for i, each in enumerate(value))

    yield from edited(trial, {each.key: edit(each.key, _tiled) for each in sizes})
    rows = (trial.value(each.key) for each in sizes if each.axis == 0 and each.item is None)
    if any(isinstance(each, np.ndarray) and _is_rising(each) for each in rows):
        yield from edited(trial, {each.key: edit(each.key, _spread) for each in sizes})


def with_numpy(change: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Make a function of NumPy arrays into one of any library's arrays, and of lists of numbers."""
    return lambda value: in_library_of(value, change(as_numpy(value)))


def _at(value: Any, sizes: dict[int, int], resize: _Resize) -> Any:
    if not sizes:
        return value
    if (shape := array_shape(value)) is None:
        inner = {axis - 1: size for axis, size in sizes.items() if axis}
        items = [_at(value[i % len(value)], inner, resize) for i in range(sizes.get(0, len(value)))]
        return tuple(items) if isinstance(value, tuple) else items
    if math.prod(sizes.get(axis, size) for axis, size in enumerate(shape)) > max(_MOST_ELEMENTS, math.prod(shape)):
        raise MemoryError
    try:
        return with_numpy(lambda array: resize(array, sizes))(value)
    except TypeError:
        # Sparse matrices and tables can at least be indexed, the former only in some formats.
        result = value.tocsr() if is_sparse(value) else value
        for axis, size in sizes.items():
            index = (*[slice(None)] * axis, np.arange(size) % shape[axis])
            result = getattr(result, "iloc", result)[index]
        return type(value)(result) if is_sparse(value) else result


def _tiled(array: Any, sizes: dict[int, int]) -> Any:
    """Shrink by slicing and grow by repeating. A square matrix grows block by block, and sorted times go on rising."""
    result, rounds = array, []
    for axis, size in sizes.items():
        turn, index = np.divmod(np.arange(size), array.shape[axis])
        result = result.take(index, axis)
        rounds.append(turn.reshape([-1 if each == axis else 1 for each in range(array.ndim)]))
    if array.dtype.kind not in "fc":
        return result
    if len(rounds) == 2 and min(sizes) == array.ndim - 2 and array.shape[-1] == array.shape[-2]:
        return result * (rounds[0] == rounds[1])
    if list(sizes) == [0] and _is_rising(array):
        step = array[1] - array[0] if array.ndim == 1 else 0
        return (result + rounds[0] * (array.max() - array.min() + step)).astype(array.dtype)
    return result


def _spread(array: Any, sizes: dict[int, int]) -> Any:
    if list(sizes) != [0] or not _is_rising(array):
        return _tiled(array, sizes)
    return np.linspace(array[0], array[-1], sizes[0], dtype=array.dtype)


def _is_rising(array: Any) -> bool:
    return array.dtype.kind == "f" and array.ndim < 3 and len(array) > 1 and bool((np.diff(array, axis=0) > 0).all())
