"""Watch what a worker's results depend on: files, folders, databases and environment variables."""

import contextlib
import functools
import os
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from seqcli.runtime.confinement.walls import LAUNCH_EVENTS
from seqcli.runtime.tasks import ALL_VARIABLES, LISTED, LOOKED_FOR, VARIABLE
from seqcli.runtime.worker.usage import Usage

_LISTINGS = {"os.listdir", "os.scandir"}
_FORKS = {"os.fork", "os.forkpty"}
_LAUNCHES = {*LAUNCH_EVENTS, "_winapi.CreateProcess"}
# Our own code raises these, so that it needs no reference to the watcher.
_DOCSTRING, _SKIM = "seqcli.docstring", "seqcli.skim"
_OF_FILES = {"open", "sqlite3.connect", "ctypes.dlsym", *_LISTINGS}
_WATCHED = frozenset({"object.__getattr__", "code.__new__", _DOCSTRING, _SKIM, *_LAUNCHES, *_OF_FILES})

Note = Callable[[str], None]


def docstring_of(documented: object) -> object:
    """Return `__doc__`, and let the outcome depend on it."""
    text = getattr(documented, "__doc__", "")
    sys.audit(_DOCSTRING, documented, text)
    return text


def skim(file: str) -> bytes:
    """Read a module for its imports and signatures. The outcome will not depend on its docstrings and bodies."""
    sys.audit(_SKIM, file)
    try:
        return Path(file).read_bytes()
    finally:
        sys.audit(_SKIM, None)


class Reads:
    """Tells `note` of all that this process and its forks read, with the marks of `tasks`."""

    def __init__(self, note: Callable[[str | None], None], usage: Usage) -> None:
        self._note = note
        self._usage = usage
        # For each thread, the module that it is opening for its outline alone.
        self._skimmed: dict[int, str | None] = {}
        self._excused: Counter[str | None] = Counter()

    def start(self) -> None:
        sys.addaudithook(functools.partial(_audit, self._on_event))
        _watch_stat(self._note_unless_skimming)
        _watch_variables(self._note)
        self._watch_fork_exec()
        self._usage.start(self._skimming)

    def note_supervised(self, path: str | None) -> None:
        """The supervisor sees every file that is opened, and so those that were only skimmed too."""
        if self._excused[path]:
            self._excused[path] -= 1
        else:
            self._note(path)

    @contextlib.contextmanager
    def _skimming(self, path: str) -> Iterator[None]:
        self._skimmed[threading.get_ident()] = path
        try:
            yield
        finally:
            self._skimmed[threading.get_ident()] = None

    def _note_unless_skimming(self, entry: str) -> None:
        if not self._skimmed.get(threading.get_ident()):
            self._note(entry)

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "object.__getattr__":
            self._usage.note_code(arguments[0], sys._getframe(1).f_back)
        elif event == _DOCSTRING:
            self._usage.note_docstring(*arguments)
        elif event == _SKIM:
            self._skimmed[threading.get_ident()] = arguments[0] if arguments[0] in self._usage.files else None
        elif event == "code.__new__":
            self._usage.note_copy(arguments[1])
        elif event in _LAUNCHES:
            self._usage.note_process(sys._getframe(1).f_back)
            if event not in _FORKS:
                self._note(ALL_VARIABLES)
        elif event == "open":
            self._on_open(*arguments)
        else:
            _note_use(self._note, event, arguments)

    def _on_open(self, name: Any, _mode: object, flags: int) -> None:
        if isinstance(name, int) or flags & (os.O_WRONLY | os.O_TRUNC):
            return
        path, skimmed = os.fsdecode(name), self._skimmed.get(threading.get_ident())
        if path == skimmed:
            self._excused[path] += 1
        elif not (skimmed and path.endswith(".pyc")):
            self._note(path)

    def _watch_fork_exec(self) -> None:
        """multiprocessing and joblib call this directly, and it raises no audit event."""
        if sys.platform != "win32":
            import _posixsubprocess

            real = _posixsubprocess.fork_exec

            def fork_exec(*arguments: Any) -> int:
                self._usage.note_process(sys._getframe(1))
                self._note(ALL_VARIABLES)
                return real(*arguments)

            _posixsubprocess.fork_exec = fork_exec


def _audit(on_event: Callable[[str, tuple[Any, ...]], None], event: str, arguments: tuple[Any, ...]) -> None:
    if event in _WATCHED and (event != "object.__getattr__" or arguments[1] == "__code__"):
        on_event(event, arguments)


def _note_use(note: Note, event: str, arguments: tuple[Any, ...]) -> None:
    if event in _LISTINGS:
        # The import system lists every folder on the path, and cares only for the modules in them.
        if not isinstance(arguments[0], int) and "importlib" not in sys._getframe(3).f_code.co_filename:
            note(os.fsdecode(arguments[0] or ".") + LISTED)
    elif event == "sqlite3.connect":
        name = os.fsdecode(arguments[0])
        path = unquote(urlsplit(name).path) if name.startswith("file:") else name
        if path not in ("", ":memory:"):
            note(path)
            # The latest changes may be in the write-ahead log alone.
            note(f"{path}-wal")
    elif arguments[1] == "getenv":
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
