"""Import other people's modules inside a worker, and say what that loaded."""

import contextlib
import importlib
import os
import sys
import time
import traceback
from collections.abc import Callable, Iterable
from importlib.machinery import PathFinder, SourceFileLoader
from importlib.util import source_from_cache
from typing import Any

from seqcli.runtime.tasks import ImportFailure

MAX_MESSAGE = 1000


class Pulse:
    """An import hook that finds nothing, but shows that a slow import is still getting on."""

    def __init__(self, beat: Callable[[], None]) -> None:
        self._beat = beat
        self._last = time.monotonic()

    def __enter__(self) -> None:
        sys.meta_path.insert(0, self)

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(ValueError):
            sys.meta_path.remove(self)

    def find_spec(self, *_: object, **__: object) -> None:
        if time.monotonic() - self._last > 1:
            self._last = time.monotonic()
            self._beat()


class Loaded:
    """The modules loaded and files read that the parent has not yet been told of."""

    def __init__(self) -> None:
        self.scratch = ""
        self._modules: set[str] = set()
        self._files: set[str] = set()
        self._read: set[str] = set()

    def note_read(self, path: str) -> None:
        # The working folder may have been removed, and a bytecode file may have no source.
        with contextlib.suppress(OSError, ValueError):
            path, separator, mark = path.partition("\0")
            path = os.path.abspath(source_from_cache(path) if path.endswith(".pyc") else path)
            self._read.add(path + separator + mark)

    def news(self) -> dict[str, list[str]]:
        names = sorted(sys.modules.keys() - self._modules) if len(sys.modules) != len(self._modules) else []
        self._modules.update(names)
        read, self._read = self._read, set()
        files = {path for path in read if not path.startswith((self.scratch, "/proc/", "/sys/", "/dev/"))}
        files = {*files, *filter(None, (file_of(sys.modules.get(name)) for name in names))} - self._files
        self._files |= files
        return {"modules": names, "files": sorted(files)}


def cache_only_installed_bytecode() -> None:
    """Leave no `__pycache__` in a project: it would hide an edit of the same length made within the same second."""
    write = SourceFileLoader.set_data

    def set_data(loader: SourceFileLoader, path: str, *arguments: Any, **options: Any) -> None:
        if "site-packages" in path or "dist-packages" in path:
            write(loader, path, *arguments, **options)

    SourceFileLoader.set_data = set_data  # type: ignore[method-assign, assignment]


def file_of(module: object) -> str | None:
    # Asking in the usual way would wake lazy modules.
    try:
        file = object.__getattribute__(module, "__dict__").get("__file__")
    except AttributeError:
        return None
    return file if isinstance(file, str) and os.path.isabs(file) else None


def import_module(name: str, root: str) -> None:
    """Import a module from `root`, even if the worker itself has loaded another of that name."""
    if root and name in sys.modules and "." not in name:
        spec = PathFinder.find_spec(name, [root])
        if spec and spec.origin and spec.origin != file_of(sys.modules[name]):
            for loaded in [loaded for loaded in sys.modules if loaded.partition(".")[0] == name]:
                del sys.modules[loaded]
    importlib.import_module(name)


def preload(names: Iterable[str]) -> None:
    for name in names:
        package, _, member = name.partition(":")
        # Whoever needs the module will meet the error again.
        with contextlib.suppress(Exception, SystemExit):
            __import__(package, fromlist=[member] if member else [])


def describe_error(error: BaseException) -> str:
    try:
        text = str(error).strip()
    except Exception:
        text = ""
    return f"{type(error).__name__}: {text[:MAX_MESSAGE]}" if text else type(error).__name__


def import_failure(error: BaseException, name: str) -> ImportFailure:
    """Describe the error that importing the module `name` raised."""
    frames = traceback.walk_tb(error.__traceback__)
    line = next((line for frame, line in frames if frame.f_globals.get("__name__") == name), None)
    missing = error.name if isinstance(error, ModuleNotFoundError) and "." not in (error.name or ".") else None
    return ImportFailure(describe_error(error), line, missing)
