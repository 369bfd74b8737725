"""Describing live values without importing the libraries that they come from."""

import dataclasses
import enum
import math
import numbers
import sys
from collections.abc import Mapping
from itertools import islice
from typing import Any

from seqcli.evidence.values import Value
from seqcli.libraries.known import SETTLED_OPTIONS

MOST_ITEMS = 8
MOST_ATTRIBUTES = 60
LONGEST_TEXT = 80
_DEEPEST = 3
_LARGEST_SEQUENCE = 10_000


def array_shape(value: object) -> tuple[int, ...] | None:
    """Return the shape of anything that looks like an array, else None."""
    if isinstance(value, type) or not is_array_type(type(value)):
        return None
    try:
        shape = tuple(int(size) for size in value.shape)  # type: ignore[attr-defined]
    except Exception:
        return None
    return shape if all(size >= 0 for size in shape) else None


_ARRAY_MARKS = ("__array__", "__array_namespace__", "__dlpack__", "__array_interface__", "toarray", "asnumpy")


def is_array_type(kind: type) -> bool:
    return any(hasattr(kind, name) for name in _ARRAY_MARKS)


def describe(value: Any, depth: int = _DEEPEST) -> Value:
    name = type(value).__name__
    if value is None:
        return Value("none", name)
    if isinstance(value, str):
        return Value("text", name, literal=value[:LONGEST_TEXT])
    if isinstance(value, numbers.Number) or (name in ("bool", "bool_") and hasattr(value, "dtype")):
        return Value("number", name, (), _dtype(value), _literal(value))
    if (shape := array_shape(value)) is not None:
        return Value("array", name, shape, _dtype(value))
    if isinstance(value, Mapping) and depth:
        keys = list(islice(value, MOST_ITEMS))
        items = tuple(describe(value[key], depth - 1) for key in keys)
        return Value("mapping", name, length=len(value), items=items, fields=tuple(str(key)[:40] for key in keys))
    if isinstance(value, list | tuple | range) and depth:
        items = tuple(describe(item, depth - 1) for item in islice(value, MOST_ITEMS))
        fields = tuple(getattr(value, "_fields", None) or getattr(type(value), "__match_args__", ()))
        return Value("sequence", name, _stacked(value, _DEEPEST + 2), length=len(value), items=items, fields=fields)
    if isinstance(value, enum.Enum):
        return Value("text", name, literal=str(value.name)[:LONGEST_TEXT])
    if depth < _DEEPEST:
        return Value("object", name)
    declared = dataclasses.fields(value)[:MOST_ATTRIBUTES] if dataclasses.is_dataclass(value) else ()
    fields = tuple(each.name for each in declared)
    items = tuple(describe(getattr(value, field, None), 1) for field in fields)
    return Value("object", name, items=items, fields=fields, sizes=_sizes_in(value))


def _sizes_in(value: object) -> tuple[tuple[str, int], ...]:
    """Return the whole numbers that an object holds, since a shape may name them, as in `config.hidden_size`."""
    try:
        declared = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
        held = [(each.name, getattr(value, each.name, None)) for each in declared] or list(vars(value).items())
        return tuple((name, size) for name, size in held if type(size) is int and name[0] != "_")[:MOST_ATTRIBUTES]
    except Exception:
        return ()


def describe_attributes(instance: object, documented: list[str]) -> dict[str, Value]:
    """Describe the documented attributes, and the plain ones that a shape may name."""
    stored = dict(islice(getattr(instance, "__dict__", {}).items(), 4 * MOST_ATTRIBUTES))
    found = {
        name: describe(value, 1)
        for name, value in stored.items()
        if isinstance(name, str) and name[:1] != "_" and (name in ("classes_", *SETTLED_OPTIONS) or _is_size(value))
    }
    for name in documented[:MOST_ATTRIBUTES]:
        try:
            found[name] = describe(getattr(instance, name), 2)
        except Exception:
            continue
    return found


def _is_size(value: object) -> bool:
    if isinstance(value, tuple | list):
        return 0 < len(value) < MOST_ITEMS and all(type(item) is int for item in value)
    return isinstance(value, numbers.Integral)


def _dtype(value: Any) -> str | None:
    try:
        dtype = value.dtype
    except Exception:
        return None
    return str(dtype).rpartition(".")[2].lower()[:LONGEST_TEXT]


def _literal(value: Any) -> bool | int | float | None:
    if isinstance(value, bool) or not isinstance(value, numbers.Number):
        return bool(value)
    if isinstance(value, numbers.Integral):
        return int(value) if abs(int(value)) <= sys.maxsize else None
    return float(value) if isinstance(value, numbers.Real) and math.isfinite(value) else None


def _stacked(value: Any, depth: int) -> tuple[int, ...] | None:
    if isinstance(value, numbers.Number | str):
        return ()
    if not isinstance(value, list | tuple | range):
        return array_shape(value)
    shapes = (
        {_stacked(item, depth - 1) for item in islice(value, _LARGEST_SEQUENCE if depth > 4 else 50)}
        if depth
        else {None}
    )
    if len(shapes) > 1 or None in shapes:
        return None
    return (len(value), *(next(iter(shapes), None) or ()))
