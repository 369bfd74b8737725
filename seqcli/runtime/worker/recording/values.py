"""Describing live values without importing the libraries that they come from."""

import contextlib
import dataclasses
import enum
import math
import numbers
import sys
from collections.abc import Iterable
from itertools import islice
from typing import Any

from seqcli.evidence.values import Value
from seqcli.libraries.estimators import CLASSES_LEARNT
from seqcli.libraries.known import SETTLED_OPTIONS
from seqcli.runtime.worker.recording.hands_off import (
    attribute,
    attribute_or_none,
    defined,
    is_a,
    is_hands_off,
    may_read_items,
    may_run,
    own_attributes,
    pairs_of,
)

MOST_ITEMS = 8
MOST_ATTRIBUTES = 60
LONGEST_TEXT = 80
_DEEPEST = 3
_LARGEST_SEQUENCE = 10_000
_SEQUENCES = (list, tuple, range)
_CONVERSIONS = ("__getattribute__", "__class__", "__int__", "__index__", "__float__", "__bool__")


def array_shape(value: object) -> tuple[int, ...] | None:
    """Return the shape of anything that looks like an array, else None."""
    if not is_array_type(type(value)) or is_a(value, type):
        return None
    try:
        sizes = attribute(value, "shape")
        if not may_run(type(sizes), "__iter__", "__getitem__", "__len__"):
            return None
        shape = tuple([size if type(size) is int else _concrete(size) for size in sizes])
    except Exception:
        return None
    return shape if all(size >= 0 for size in shape) else None


def _concrete(size: Any) -> int:
    """To ask a tracer's symbolic size for its value would fix it in the compiled program."""
    return int(size) if not is_hands_off() or (is_a(size, numbers.Integral) and _is_number(size)) else -1


_ARRAY_MARKS = ("__array__", "__array_namespace__", "__dlpack__", "__array_interface__", "toarray", "asnumpy")


def is_array_type(kind: type) -> bool:
    return "__array__" in kind.__dict__ or any(
        not base.__dict__.keys().isdisjoint(_ARRAY_MARKS) for base in kind.__mro__
    )


def describe(value: Any, depth: int = _DEEPEST) -> Value:
    name = type(value).__name__
    if value is None:
        return Value("none", name)
    if issubclass(type(value), str):
        return Value("text", name, literal=str.__getitem__(value, slice(LONGEST_TEXT)))
    if _is_number(value):
        return Value("number", name, (), _dtype(value), _literal(value))
    if (shape := array_shape(value)) is not None:
        return Value("array", name, shape, _dtype(value))
    if depth and (every := pairs_of(value)) is not None:
        pairs = list(islice(every, MOST_ITEMS))
        items = tuple(describe(item, depth - 1) for _, item in pairs)
        return Value("mapping", name, length=len(every), items=items, fields=tuple(_key(key)[:40] for key, _ in pairs))
    if _is_sequence(value) and depth:
        items = tuple(describe(item, depth - 1) for item in islice(value, MOST_ITEMS))
        fields = tuple(attribute_or_none(value, "_fields") or defined(type(value), "__match_args__")[1] or ())
        return Value("sequence", name, _stacked(value, _DEEPEST + 2), length=len(value), items=items, fields=fields)
    if is_a(value, enum.Enum):
        return Value("text", name, literal=_key(value._name_)[:LONGEST_TEXT])
    if depth < _DEEPEST:
        return Value("object", name)
    declared = readable(value, field_names(type(value))[:MOST_ATTRIBUTES])
    items = tuple(describe(item, 1) for item in declared.values())
    # A shape may name the whole numbers that an object holds, as in `config.hidden_size`.
    held = (declared or own_attributes(value)).items()
    sizes = ((key, size) for key, size in held if type(size) is int and type(key) is str and key[:1] != "_")
    return Value("object", name, items=items, fields=tuple(declared), sizes=tuple(islice(sizes, MOST_ATTRIBUTES)))


def field_names(kind: type) -> list[str]:
    """Return the fields of a dataclass, and none for any other class."""
    return [each.name for each in dataclasses.fields(kind)] if defined(kind, "__dataclass_fields__")[0] else []


def readable(value: object, names: Iterable[str]) -> dict[str, Any]:
    found = {}
    for name in names:
        with contextlib.suppress(Exception):
            found[name] = attribute(value, name)
    return found


def describe_attributes(instance: object, documented: list[str]) -> dict[str, Value]:
    """Describe the plain attributes that a shape may name, and the documented ones, even if they are properties."""
    stored = dict(islice(own_attributes(instance).items(), 4 * MOST_ATTRIBUTES))
    found = {
        name: describe(value, 1)
        for name, value in stored.items()
        if isinstance(name, str) and name[:1] != "_" and (name in (CLASSES_LEARNT, *SETTLED_OPTIONS) or _is_size(value))
    }
    for name in documented[:MOST_ATTRIBUTES]:
        try:
            found[name] = describe(getattr(instance, name), 2)
        except Exception:
            continue
    return found


def _is_number(value: object) -> bool:
    kind = type(value)
    is_flag = kind.__name__ in ("bool", "bool_") and defined(kind, "dtype")[0] is not None
    return kind in (int, float, bool) or ((is_flag or is_a(value, numbers.Number)) and may_run(kind, *_CONVERSIONS))


def _is_sequence(value: object) -> bool:
    return type(value) in _SEQUENCES or (is_a(value, _SEQUENCES) and may_read_items(value))


def _is_size(value: Any) -> bool:
    if is_a(value, (tuple, list)) and may_read_items(value):
        return 0 < len(value) < MOST_ITEMS and all(type(item) is int for item in value)
    return is_a(value, numbers.Integral)


def _key(key: Any) -> str:
    if not is_hands_off() or (is_a(key, (str, numbers.Number, enum.Enum)) and _may_print(key)):
        return str(key)
    return f"<{type(key).__name__}>"


def _may_print(value: object) -> bool:
    return may_run(type(value), "__getattribute__", "__str__", "__repr__")


def _dtype(value: Any) -> str | None:
    if (dtype := attribute_or_none(value, "dtype")) is None or not _may_print(dtype):
        return None
    return str(dtype).rpartition(".")[2].lower()[:LONGEST_TEXT]


def _literal(value: Any) -> bool | int | float | None:
    if isinstance(value, bool) or not isinstance(value, numbers.Number):
        return bool(value)
    if isinstance(value, numbers.Integral):
        return int(value) if abs(int(value)) <= sys.maxsize else None
    return float(value) if isinstance(value, numbers.Real) and math.isfinite(value) else None


def _stacked(value: Any, depth: int) -> tuple[int, ...] | None:
    if type(value) in (int, float) or is_a(value, (numbers.Number, str)):
        return ()
    if not _is_sequence(value):
        return array_shape(value)
    if not depth:
        return None
    shapes = (_stacked(item, depth - 1) for item in islice(value, _LARGEST_SEQUENCE if depth > 4 else 50))
    first = next(shapes, ())
    return None if first is None or any(each != first for each in shapes) else (len(value), *first)
