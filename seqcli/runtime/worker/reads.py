"""Watch what a worker's results depend on: files, folders, databases and environment variables."""

import contextlib
import functools
import os
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FrameType
from typing import Any
from urllib.parse import unquote, urlsplit

from seqcli.runtime.confinement.walls import LAUNCH_EVENTS
from seqcli.runtime.tasks import (
    ALL_FILES,
    ALL_NAMES,
    ALL_VARIABLES,
    LISTED,
    LOOKED_FOR,
    UNSEEN,
    VARIABLE,
    is_installed,
)
from seqcli.runtime.worker.lookups import Note, is_pytest, listing_mark, located, watch_lookups
from seqcli.runtime.worker.usage import Usage

_LISTINGS = {"os.listdir", "os.scandir"}
_SEARCHERS = ("importlib._bootstrap", "_frozen_importlib", "importlib.metadata", "importlib_metadata")
_FORKS = {"os.fork", "os.forkpty"}
_LAUNCHES = {*LAUNCH_EVENTS, "_winapi.CreateProcess"}
# Our own code raises these, so that it needs no reference to the watcher.
_DOCSTRING, _SKIM, _CODE = "seqcli.docstring", "seqcli.skim", "seqcli.code"
_NO_FILE = "\0"
_OF_FILES = {"open", "sqlite3.connect", "ctypes.dlsym", "os.symlink", *_LISTINGS}
_WATCHED = frozenset({"object.__getattr__", "code.__new__", _DOCSTRING, _SKIM, _CODE, *_LAUNCHES, *_OF_FILES})


def quoted(docstring: object) -> object:
    """Return a docstring, and let the outcome depend on its very words."""
    sys.audit(_DOCSTRING, docstring)
    return docstring


def rely_on(code: CodeType, twin: CodeType | None = None) -> None:
    """Let the outcome depend on a function's body: now, or else whenever its `twin` runs."""
    sys.audit(_CODE, code, twin)


def skim(file: str) -> bytes:
    """Read a module for its outline, or for code that runs. The outcome will not depend on the rest of it."""
    sys.audit(_SKIM, file)
    try:
        return Path(file).read_bytes()
    finally:
        sys.audit(_SKIM, None)


def real_path(file: str) -> str:
    """Follow the links to a module, without letting the outcome depend on its size."""
    sys.audit(_SKIM, _NO_FILE)
    try:
        return os.path.realpath(file)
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
        self._has_started = False

    def start(self) -> None:
        self._has_started = True
        sys.addaudithook(functools.partial(_audit, self._on_event))
        watch_lookups(self._note_unless_skimming)
        _watch_variables(self._note)
        self._watch_fork_exec()
        self._usage.start(self._skimming)

    def note_supervised(self, path: str | None) -> None:
        """The supervisor sees every file that is opened, and so those that are accounted for too."""
        if self._excused[path]:
            self._excused[path] -= 1
        elif path and os.path.isdir(path):
            # Before the start, only our own imports list folders.
            self._note(path + LISTED if self._has_started else path + LOOKED_FOR)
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
        elif event == _CODE:
            self._usage.note_use(*arguments)
        elif event == _SKIM:
            is_followed = arguments[0] == _NO_FILE or arguments[0] in self._usage.files
            self._skimmed[threading.get_ident()] = arguments[0] if is_followed else None
        elif event == "code.__new__":
            self._usage.note_copy(arguments[1], sys._getframe(1).f_back)
        elif event in _LAUNCHES:
            self._on_launch(sys._getframe(1).f_back, is_fork=event in _FORKS)
        elif event in _LISTINGS:
            self._on_listing(event, arguments[0], sys._getframe(1).f_back)
        elif event == "open":
            self._on_open(*arguments)
        else:
            _note_use(self._note, event, arguments)

    def _on_launch(self, frame: FrameType | None, *, is_fork: bool) -> None:
        """Another process may run any function and look at any file, unseen."""
        if frame and str(frame.f_globals.get("__name__")).startswith("seqcli.runtime."):
            return
        # An import that asks git for the version, or the system for its fonts, would switch off the whole cache.
        importing = _file_being_imported(frame)
        if importing and is_installed(importing):
            self._note("PATH" + VARIABLE)
            return
        for entry in (*((ALL_FILES, ALL_NAMES) if importing else (UNSEEN,)), *[ALL_VARIABLES] * (not is_fork)):
            self._note(entry)

    def _on_listing(self, event: str, name: Any, caller: FrameType | None) -> None:
        if caller and caller.f_globals.get("__name__") == "seqcli.runtime.confinement.interruptions":
            caller = caller.f_back
        try:
            path = located("." if name is None else name)
            if path and not isinstance(name, int):
                self._excused[path if os.path.isabs(path) else os.path.join(os.getcwd(), path)] += 1
        except OSError:
            self._note(UNSEEN)
            return
        # The import system lists every folder on the path, and cares only for the modules and distributions in them.
        is_search = caller and str(caller.f_globals.get("__name__")).startswith(_SEARCHERS)
        if path and not (is_search and is_installed(path)):
            self._note(path if is_search else path + listing_mark(event, caller))

    def _on_open(self, name: Any, _mode: object, flags: int) -> None:
        if isinstance(name, int):
            return
        path, skimmed = os.fsdecode(name), self._skimmed.get(threading.get_ident())
        if flags & (os.O_WRONLY | os.O_TRUNC):
            self._note_unless_skimming((path if flags & os.O_EXCL else os.path.dirname(path) or ".") + LOOKED_FOR)
        elif path == skimmed:
            self._excused[path] += 1
        elif not (skimmed and path.endswith(".pyc")):
            self._note(path)

    def _watch_fork_exec(self) -> None:
        """multiprocessing and joblib call this directly, and it raises no audit event."""
        if sys.platform != "win32":
            import _posixsubprocess

            real = _posixsubprocess.fork_exec

            def fork_exec(*arguments: Any) -> int:
                self._on_launch(sys._getframe(1), is_fork=False)
                return real(*arguments)

            _posixsubprocess.fork_exec = fork_exec


def _audit(on_event: Callable[[str, tuple[Any, ...]], None], event: str, arguments: tuple[Any, ...]) -> None:
    if event in _WATCHED and (event != "object.__getattr__" or arguments[1] == "__code__"):
        on_event(event, arguments)


def _note_use(note: Note, event: str, arguments: tuple[Any, ...]) -> None:
    if event == "os.symlink":
        # What is read through a link in a scratch folder goes by a path that says nothing.
        target, link = map(os.fsdecode, arguments[:2])
        note(os.path.join(os.path.dirname(link), target) + UNSEEN)
    elif event == "sqlite3.connect":
        name = os.fsdecode(arguments[0])
        path = unquote(urlsplit(name).path) if name.startswith("file:") else name
        if path not in ("", ":memory:"):
            note(path)
            # The latest changes may be in the write-ahead log alone.
            note(f"{path}-wal")
    elif arguments[1] == "getenv":
        note(ALL_VARIABLES)


def _file_being_imported(frame: FrameType | None) -> str | None:
    while frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    is_import = frame and frame.f_back and "importlib._bootstrap" in frame.f_back.f_code.co_filename
    return frame.f_code.co_filename if frame and is_import else None


def _watch_variables(note: Note) -> None:
    environ: Any = type(os.environ)
    get, iterate = environ.__getitem__, environ.__iter__

    def get_one(self: Any, name: Any) -> Any:
        # Apart from its own variables, pytest asks only how to print.
        if isinstance(name, str | bytes) and not (is_pytest(sys._getframe(1)) and "PYTEST_" not in str(name)):
            note(os.fsdecode(name) + VARIABLE)
        return get(self, name)

    def list_all(self: Any) -> Any:
        note(ALL_VARIABLES)
        return iterate(self)

    environ.__getitem__, environ.__iter__ = get_one, list_all
