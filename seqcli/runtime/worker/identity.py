"""A name for a documented object that is the same in every process."""

import functools
import zlib

from seqcli.runtime.worker.reads import docstring_of
from seqcli.runtime.worker.wrappers import behind


def identity(documented: object) -> str:
    """Return a key for a function, method or class.

    Libraries rewrite `__module__` and decorators rebuild functions, so the docstring helps to tell namesakes apart.
    """
    if isinstance(documented, property | functools.cached_property):
        documented = documented.fget if isinstance(documented, property) else documented.func
    documented = behind(getattr(documented, "__func__", documented))
    name = getattr(documented, "__qualname__", None) or getattr(documented, "__name__", type(documented).__name__)
    code = getattr(_unwrapped(documented), "__code__", None)
    home = getattr(code, "co_filename", None) or getattr(documented, "__module__", "")
    text = f"{home}\n{docstring_of(documented)}"
    return f"{name}#{zlib.crc32(text.encode(errors='replace')):08x}"


def _unwrapped(function: object) -> object:
    for _ in range(10):
        if isinstance(function, type) or not hasattr(function, "__wrapped__"):
            break
        function = function.__wrapped__
    return function
