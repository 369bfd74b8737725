"""Calls that a probe must leave alone, because repeating or altering them could cost someone a file."""

import inspect
import io
import os
import re
import socket
from collections.abc import Mapping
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


def reaches_outside(name: str, value: object, depth: int = _DEEPEST) -> bool:
    """Tell whether a value is, or holds, a path, a URL, a command or an open file."""
    if isinstance(value, os.PathLike | io.IOBase | socket.socket):
        return True
    if isinstance(value, str | bytes):
        text = os.fsdecode(value[:1000])
        # A regular expression has backslashes too.
        pattern = re.search(r"pattern|regex", name)
        return names_outside_thing(name) or (not pattern and bool(_OUTSIDE_TEXT.search(text))) or _exists(text)
    if type(value) is int:
        return names_outside_thing(name)
    if inspect.isroutine(value) and not inspect.ismodule(owner := getattr(value, "__self__", None)):
        return bool(depth) and reaches_outside(name, owner, depth - 1)
    if not depth or isinstance(value, type) or type(value).__name__ in ("module", "function"):
        return False
    if isinstance(value, list | tuple | set | frozenset):
        return any(reaches_outside(name, item, depth - 1) for item in islice(value, _MOST_ITEMS))
    if getattr(value, "filename", None) and hasattr(value, "flush"):
        return True
    if isinstance(value, np.ndarray) and value.dtype.kind in "SUOT":
        return reaches_outside(name, value.flat[:_MOST_ITEMS].tolist(), depth)
    if isinstance(value, Mapping) and reaches_outside("", list(islice(value, _MOST_ITEMS)), 1):
        return True
    parts = value if isinstance(value, Mapping) else getattr(value, "__dict__", None)
    items = islice(parts.items(), _MOST_ITEMS) if isinstance(parts, Mapping) else ()
    # An object's private text is full of dotted names and labels, so there only a telling name counts.
    return any(
        reaches_outside(str(key), item, depth - 1)
        for key, item in items
        if not str(key).startswith("__")
        if not (
            isinstance(item, str) and str(key).startswith("_") and not names_outside_thing(str(key)) and "/" not in item
        )
    )


def _exists(text: str) -> bool:
    return bool(text.strip(".")) and "\0" not in text and os.path.lexists(text)
