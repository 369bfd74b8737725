"""Calls that a probe must leave alone, because repeating or altering them could cost someone a file."""

import inspect
import io
import os
import re
import socket
from collections.abc import Iterator, Mapping
from itertools import islice

import numpy as np

_OUTSIDE_NAME = re.compile(
    r"(?:^|_)(?:\w*path|paths|\w*file(?:name)?s?|fname|dir|\w*dirname|directory|folder|url|uri|cmd|command|fd|fp"
    r"|fid|pid|host|port|address)(?:$|_)",
    re.IGNORECASE,
)
_OUTSIDE_TEXT = re.compile(r"[/\\]|^~|\w\.[A-Za-z]\w{0,10}$|(?:^\w+ |^)-{1,2}[A-Za-z][\w-]*(?:$|[ =])")
_HARMLESS_NAME = re.compile(r"^(?:return|fit|n|max|shortest|drop)_|profile|_(?:method|rate)$")
_DEEPEST = 3
_MOST_ITEMS = 200


def names_outside_thing(name: str) -> bool:
    """Tell whether a parameter's name suggests a path, a URL, a command or the like."""
    return bool(_OUTSIDE_NAME.search(name)) and not _HARMLESS_NAME.search(name)


def reaches_outside(name: str, value: object, depth: int = _DEEPEST, private: bool = False) -> bool:
    """Tell whether a value is, or holds, a path, a URL, a command or an open file."""
    if isinstance(value, os.PathLike | io.IOBase | socket.socket):
        return True
    if isinstance(value, str | bytes):
        return names_outside_thing(name) or _looks_outside(name, os.fsdecode(value[:1000]), private)
    if type(value) is int:
        return names_outside_thing(name)
    if not depth or isinstance(value, type) or type(value).__name__ in ("module", "function"):
        return False
    if hasattr(value, "flush") and getattr(value, "filename", None):
        return True
    parts = islice(_parts(name, value), 2 * _MOST_ITEMS)
    return any(reaches_outside(key, part, depth - 1, private or key.startswith("_")) for key, part in parts)


def _parts(name: str, value: object) -> Iterator[tuple[str, object]]:
    if inspect.isroutine(value):
        yield name, getattr(value, "__self__", None)
    elif isinstance(value, np.ndarray) and value.dtype.kind in "SUOT":
        yield from ((name, item) for item in value.flat)
    elif isinstance(value, list | tuple | set | frozenset):
        yield from ((name, item) for item in value)
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield from (("", key), (str(key), item))
    elif isinstance(attributes := getattr(value, "__dict__", None), Mapping):
        yield from ((str(key), item) for key, item in attributes.items() if not str(key).startswith("__"))


def _looks_outside(name: str, text: str, private: bool) -> bool:
    if text.strip(".") and "\0" not in text and os.path.lexists(text):
        return True
    # An object's private text is full of dotted names and labels, and a regular expression has backslashes too.
    return not re.search(r"pattern|regex", name) and ("/" in text if private else bool(_OUTSIDE_TEXT.search(text)))
