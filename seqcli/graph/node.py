"""A node of a symbol graph, and typed access to its attributes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NoReturn

from seqcli.errors import SeqcliError

# A size of 0 is unknown, and so is the rank of the empty shape.
Shape = tuple[int, ...]
# An array: the position of the node that makes it, and which of its outputs it is.
Entry = tuple[int, int]

MAX_RANK = 64
MAX_SIZE = 2**63 - 1

# Python 2 wrote long integers as `3L`.
_INTEGER = re.compile(r"\s*([-+]?[0-9]{1,19})L?\s*")
_FLAGS = {"true": True, "1": True, "false": False, "0": False}


def show(shape: Shape) -> str:
    """Write a shape for a message."""
    return str(shape) if shape else "unknown"


@dataclass(frozen=True, slots=True)
class Node:
    """An argument (`op` is "null") or an operator. MXNet stores every attribute as a string."""

    op: str
    name: str
    attrs: Mapping[str, str]
    inputs: tuple[Entry, ...]

    @property
    def is_argument(self) -> bool:
        return self.op == "null"

    def __str__(self) -> str:
        return f"argument `{self.name}`" if self.is_argument else f"node `{self.name}` ({self.op})"

    def text(self, key: str) -> str | None:
        """Return an attribute, or None if it is not set."""
        value = self.attrs.get(key, "None").strip()
        return None if value == "None" else value

    def choice(self, key: str, choices: tuple[str, ...], default: str | None = None) -> str:
        value = self.text(key) or default
        if value is None or value not in choices:
            self.reject(key, "one of " + ", ".join(choices))
        return value

    def flag(self, key: str, default: bool = False) -> bool:
        value = _FLAGS.get((self.text(key) or str(default)).lower())
        if value is None:
            self.reject(key, "True or False")
        return value

    def integer(self, key: str, default: int | None = None) -> int:
        match = _INTEGER.fullmatch(self.text(key) or str(default))
        if match is None:
            self.reject(key, "an integer")
        return int(match[1])

    def count(self, key: str, default: int | None = None) -> int:
        value = self.integer(key, default)
        if value < 1:
            self.reject(key, "a positive integer")
        return value

    def bounds(self, key: str) -> tuple[int | None, ...]:
        """Return a tuple attribute whose items may be None. An absent one is empty."""
        body = (self.text(key) or "").strip("()[] ").removesuffix(",")
        items = body.split(",", MAX_RANK) if body else []
        matches = [_INTEGER.fullmatch(item) for item in items]
        readable = all(match or item.strip() == "None" for match, item in zip(matches, items, strict=True))
        if len(items) > MAX_RANK or not readable:
            self.reject(key, f"a tuple of at most {MAX_RANK} integers")
        return tuple(int(match[1]) if match else None for match in matches)

    def integers(self, key: str) -> tuple[int, ...]:
        items = self.bounds(key)
        if None in items:
            self.reject(key, "a tuple of integers")
        return tuple(item or 0 for item in items)

    def shape(self, key: str) -> Shape:
        sizes = self.integers(key)
        if any(size < -1 for size in sizes):
            self.reject(key, "a shape")
        # MXNet's NumPy mode writes an unknown size as -1.
        return tuple(max(size, 0) for size in sizes)

    def reject(self, key: str, wanted: str) -> NoReturn:
        found = f"is {self.attrs[key][:80]!r}" if key in self.attrs else "is missing"
        raise SeqcliError(f"attribute `{key}` of {self} {found}, but must be {wanted}.")
