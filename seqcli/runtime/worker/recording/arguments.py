"""A live value together with the source that makes it again."""

import ast
import contextlib
import copy
import enum
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from seqcli.runtime.worker.recording.values import array_shape

LARGEST_COPY = 5_000_000
_LONGEST_LITERAL = 120


@dataclass(frozen=True, slots=True, eq=False)
class Argument:
    """`source` is None where a value has none, such as the variable of a loop."""

    value: Any
    source: str | None
    # The statements that `source` relies on.
    setup: str = ""

    def fresh(self) -> Any:
        """Return the value for one call, which may change it."""
        return copied(self.value)


@dataclass(frozen=True, slots=True, eq=False)
class Shared(Argument):
    """A value that calls are trusted not to change."""

    def fresh(self) -> Any:
        return self.value


@dataclass(frozen=True, slots=True, eq=False)
class Imported(Shared):
    """A constant that a module has a name for, such as a dtype or a member of an Enum."""

    imports: tuple[str, ...] = ()


def literal(value: Any) -> Argument:
    if isinstance(value, enum.Enum):
        kind = type(value)
        source = f"{kind.__module__}.{kind.__qualname__}[{value.name!r}]"
        return Imported(value, None if "<" in source else source, imports=(f"import {kind.__module__}",))
    return Argument(value, repr(value))


def is_literal(value: object) -> bool:
    if type(value) in (tuple, list):
        items: Any = value
        return len(items) < _LONGEST_LITERAL and all(map(is_literal, items)) and len(repr(value)) <= _LONGEST_LITERAL
    finite = type(value) is float and math.isfinite(value)
    return (
        finite or value is None or type(value) in (bool, int) or (type(value) is str and len(value) < _LONGEST_LITERAL)
    )


def copied(value: Any) -> Any:
    shape = array_shape(value)
    # A copy of a memory map would hide the file behind it, and its source would still write there.
    if shape is not None and (math.prod(shape) > LARGEST_COPY or getattr(value, "filename", None)):
        return value
    with contextlib.suppress(Exception):
        return copy.deepcopy(value)
    with contextlib.suppress(Exception):
        # A tensor in the middle of a gradient graph refuses to be copied.
        return value.detach().clone()
    return value


def call_source(function: str, args: list[Argument], kwargs: Mapping[str, Argument]) -> str | None:
    sources = [each.source for each in args] + [
        each.source and f"{name}={each.source}" for name, each in kwargs.items()
    ]
    return None if None in sources else f"{function}({', '.join(filter(None, sources))})"


def operand(source: str) -> str:
    """Put brackets round an expression that needs them before a dot."""
    plain = isinstance(ast.parse(source, mode="eval").body, ast.Name | ast.Attribute | ast.Call | ast.Subscript)
    return source if plain else f"({source})"
