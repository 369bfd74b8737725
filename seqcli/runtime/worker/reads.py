"""Watch what a worker's results depend on: files, folders, databases and environment variables."""

import functools
import os
import sys
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote, urlsplit

from seqcli.runtime.confinement.walls import LAUNCH_EVENTS
from seqcli.runtime.tasks import ALL_VARIABLES, LISTED, LOOKED_FOR, VARIABLE

_LISTINGS = {"os.listdir", "os.scandir"}
_PROGRAMS = LAUNCH_EVENTS - {"os.fork", "os.forkpty"}
_WATCHED = frozenset({"open", "sqlite3.connect", "ctypes.dlsym", *_LISTINGS, *_PROGRAMS})

Note = Callable[[str], None]


def watch(note: Note) -> None:
    """Tell `note` of all that Python code reads in this process and its forks, with the marks of `tasks`."""
    sys.addaudithook(functools.partial(_audit, note))
    _watch_stat(note)
    _watch_variables(note)


def _audit(note: Note, event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _WATCHED:
        return
    if event == "open":
        path, _, flags = arguments
        if not isinstance(path, int) and not flags & (os.O_WRONLY | os.O_TRUNC):
            note(os.fsdecode(path))
    elif event in _LISTINGS:
        # The import system lists every folder on the path, and cares only for the modules in them.
        if not isinstance(arguments[0], int) and "importlib" not in sys._getframe(1).f_code.co_filename:
            note(os.fsdecode(arguments[0] or ".") + LISTED)
    elif event == "sqlite3.connect":
        name = os.fsdecode(arguments[0])
        path = unquote(urlsplit(name).path) if name.startswith("file:") else name
        if path not in ("", ":memory:"):
            note(path)
            # The latest changes may be in the write-ahead log alone.
            note(f"{path}-wal")
    elif event in _PROGRAMS or arguments[1] == "getenv":
        note(ALL_VARIABLES)


def _watch_stat(note: Note) -> None:
    """Asking whether a file exists raises no audit event."""
    real = os.stat

    @functools.wraps(real)
    def stat(path: Any, *arguments: Any, **options: Any) -> os.stat_result:
        if isinstance(path, str | os.PathLike) and options.get("dir_fd") is None:
            note(os.fsdecode(path) + LOOKED_FOR)
        return real(path, *arguments, **options)

    for group in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
        if real in group:
            group.add(stat)
    os.stat = stat


def _watch_variables(note: Note) -> None:
    environ: Any = type(os.environ)
    get, iterate = environ.__getitem__, environ.__iter__

    def get_one(self: Any, name: Any) -> Any:
        if isinstance(name, str | bytes):
            note(os.fsdecode(name) + VARIABLE)
        return get(self, name)

    def list_all(self: Any) -> Any:
        note(ALL_VARIABLES)
        return iterate(self)

    environ.__getitem__, environ.__iter__ = get_one, list_all
