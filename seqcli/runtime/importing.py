"""Import other people's modules inside a worker, and say what that loaded."""

import contextlib
import importlib
import os
import sys
import time
import traceback
from collections.abc import Callable, Iterable
from importlib.machinery import PathFinder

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
    """Remembers which modules the parent has been told of."""

    def __init__(self) -> None:
        self._told: set[str] = set()

    def news(self) -> dict[str, list[str]]:
        names = sorted(sys.modules.keys() - self._told)
        self._told.update(names)
        return {"modules": names, "files": sorted({file for name in names if (file := file_of(sys.modules[name]))})}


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


def files_in_traceback(error: BaseException) -> list[str]:
    """Return the files of modules that failed to load, which `sys.modules` no longer holds."""
    files = [frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__)]
    files.append(error.filename or "" if isinstance(error, SyntaxError) else "")
    return sorted({file for file in files if os.path.isabs(file)})
