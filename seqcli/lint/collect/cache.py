"""JSON values on disk, each valid only while its key and the files that it depends on are unchanged.

Every entry is one file, written atomically and led by its own checksum, so that a damaged entry or a second run
at the same time costs no more than a miss.
"""

import copy
import hashlib
import json
import os
import re
import stat
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import seqcli
from seqcli.errors import SeqcliError
from seqcli.evidence.codec import Codec
from seqcli.lint.collect.folders import FOLDER, LOOKUPS, all_names, importable_names, lookup_state
from seqcli.lint.collect.parts import PART, Group, Outline, Part, Parts, whole_files
from seqcli.runtime import variables
from seqcli.runtime.confinement import landlock
from seqcli.runtime.places import Places
from seqcli.runtime.tasks import ALL_NAMES, ALL_VARIABLES, INSTALLED, LOOKED_FOR, UNSEEN, VARIABLE, is_installed

VERSION = 3
# An entry for where the project is. All else holds in any checkout.
PLACE = "\0place"
_OUTLINES = Codec(Outline, Part)
_MARKERS = {".gitignore": "*\n", "CACHEDIR.TAG": "Signature: 8a477f597d28d172789f06886806bc55\n"}
_COMPILED = re.compile(r"\.(?:so|pyd|dylib|dll)$")
# A larger file is known by its size and times, or if it is installed by its size and its package's version.
_MAX_HASHED_BYTES = 64 << 20
_SMALL_BYTES = 1 << 20
# A longer group is stored once, for all the entries that share it.
_MOST_INLINE = 30


def digest(data: str | bytes) -> str:
    return hashlib.sha256(data.encode(errors="backslashreplace") if isinstance(data, str) else data).hexdigest()[:32]


def code_digest(*packages: str) -> str:
    """Return a digest of the source of some of our own packages."""
    home = Path(seqcli.__file__).parent
    files = sorted(path for package in packages for path in (home / package).rglob("*.py"))
    return digest(b"".join(path.read_bytes() for path in files))


class Cache:
    def __init__(self, root: Path) -> None:
        self._folder = root / FOLDER / f"v{VERSION}"
        self.places = Places(str(root))
        self._project = os.path.join(root, "")
        # Made first, so that it does not count as a change to the project during the run.
        with suppress(OSError):
            self._make(self._folder)
        self._started = time.time_ns()
        self._environment = _environment()
        self._file_states: dict[str, str | None] = {}
        self._group_names: dict[tuple[str, ...], str] = {}
        self._group_states: dict[str, str | None] = {}
        self._groups: dict[str, Iterable[str]] = {}
        self._outlines: dict[str, Outline | None] = {}
        self._docstrings: dict[str, dict[str, str | None]] = {}
        self._changed_at: dict[str, int] = {}
        self.parts = Parts(self._outline, self._change_time)
        # What the entries that this run has loaded or stored depend on.
        self._used: set[str] = set()
        self._used_alone: set[str] = set()
        self._with_tests = True
        self._newly_read: set[str] = set()

    def apart_from_tests(self) -> "Cache":
        """Return a view in which folders do not show their files of tests."""
        view = copy.copy(self)
        view._with_tests, view._file_states, view._contents = False, {}, self._contents
        return view

    def rely_on(self, files: Iterable[str]) -> None:
        """Count these among all that this run has used."""
        self._used_alone.update(files)

    def load(self, slot: str, key: str) -> Any:
        """Return the value in a slot, or None if it is missing, damaged or out of date."""
        entry = self._read(self._digest(slot))
        if not entry or entry["key"] != self._digest(self._environment + key):
            return None
        if any(state is None or self._group_state(name) != state for name, state in entry["groups"].items()):
            return None
        if self.state_of(entry["files"]) != (entry["state"] or ""):
            return None
        self._used.update(entry["groups"])
        self._used_alone.update(entry["files"])
        return entry["value"]

    def store(self, slot: str, key: str, value: Any, groups: Sequence[Group], *, total: bool = False) -> None:
        """Store a value that depends on some groups of files and, if `total`, on all that this run has used."""
        names = {self._group_name(group) for group in groups if len(group) > _MOST_INLINE}
        files = {file for group in groups if len(group) <= _MOST_INLINE for file in group}
        self._used |= names
        self._used_alone |= files
        if total:
            # Whole files, so that a run with nothing to do looks at no outline.
            names, files = set(), set(whole_files(self._used_alone.union(*map(self._groups.__getitem__, self._used))))
        entry = {
            "key": self._digest(self._environment + key),
            "files": sorted(files),
            "state": self.state_of(sorted(files)),
        }
        states = {name: self._group_state(name) for name in sorted(names)}
        self._write(self._digest(slot), {**entry, "groups": states, "value": value})

    def folder_for_libraries(self) -> str | None:
        """Return a folder in which workers keep bytecode, kernels and fonts, or None if it cannot be made."""
        folder = self._folder.with_name("libraries")
        with suppress(OSError):
            self._make(folder)
            # Workers may write there, so it must not lead anywhere else.
            if os.access(folder, os.W_OK) and not folder.is_symlink():
                return str(folder)
        return None

    def _digest(self, text: str) -> str:
        return digest(self.places.portable(text))

    def _make(self, folder: Path) -> None:
        if not folder.is_dir():
            folder.mkdir(parents=True, exist_ok=True)
            for marker, text in _MARKERS.items():
                (folder.parent / marker).write_text(text)

    def _group_name(self, files: tuple[str, ...]) -> str:
        if files not in self._group_names:
            name = self._group_names[files] = "files-" + self._digest(repr(files))
            if self._group_states.get(name) is None:
                self._groups[name], self._group_states[name] = files, self.state_of(files)
                self._write(name, files)
        return self._group_names[files]

    def _group_state(self, name: str) -> str | None:
        if name not in self._group_states:
            files = self._groups[name] = self._read(name)
            self._group_states[name] = None if files is None else self.state_of(files)
        return self._group_states[name]

    def state_of(self, files: Iterable[str]) -> str | None:
        """Return a digest of some files, or None if one was edited during this run."""
        states = []
        for file in files:
            if (state := self.state(file)) is None:
                return None
            states.append(state)
        return self._digest("\0".join(states))

    def state(self, file: str) -> str | None:
        if file not in self._file_states:
            self._file_states[file] = self._part_state(file) if PART in file else self._file_state(file)
        return self._file_states[file]

    def docstring(self, entry: str) -> str | None:
        """Return the text of a part as `state` saw it."""
        from seqcli.lint.collect.outline import read_docstrings

        file, _, name = entry.partition(PART)
        with suppress(Exception):
            if file not in self._docstrings:
                self._docstrings[file] = read_docstrings(Path(file).read_bytes())
            text = self._docstrings[file][name]
            return text if text and digest(text) == self.state(entry) else None
        return None

    def _part_state(self, entry: str) -> str | None:
        file, _, name = entry.partition(PART)
        outline = self._outline(file)
        if outline is None or name not in outline.parts:
            return self.state(file)
        return outline.parts[name].digest + (self._beside_package(file) if name == "outline" else "")

    def _change_time(self, file: str) -> int | None:
        self.state(file)
        return self._changed_at.get(file)

    def _outline(self, file: str) -> Outline | None:
        """Return the parts of a module as `state` saw it, or None if only the whole file can be judged."""
        if file not in self._outlines:
            self._outlines[file] = None
            if (state := self.state(file)) is None or file not in self._changed_at or is_installed(file):
                return None
            slot, key = self._digest(f"outline {file}"), self._digest(self._environment + self._outliner + state[:32])
            if (entry := self._read(slot)) and entry["key"] == key:
                self._outlines[file] = _OUTLINES.decode(entry["value"])
                return self._outlines[file]
            from seqcli.lint.collect.outline import read_outline

            with suppress(OSError):
                data = Path(file).read_bytes()
                if state.startswith(digest(data)):
                    self._outlines[file] = read_outline(file, data)
                    self._write(slot, {"key": key, "value": _OUTLINES.encode(self._outlines[file])})
        return self._outlines[file]

    @cached_property
    def _outliner(self) -> str:
        return code_digest("lint/collect", "docstrings/source")

    def _file_state(self, file: str) -> str | None:
        if file.endswith(UNSEEN):
            return None
        # pytest looks into every folder of the project, and ours is new on a first run.
        if file.endswith(LOOKED_FOR) and file.startswith(os.path.join(self._folder.parent, "")):
            return ""
        if file == PLACE:
            return digest(repr(self.places.folders))
        if file == ALL_NAMES:
            return digest(all_names(self._project))
        if file == ALL_VARIABLES:
            return repr(variables.all_variables())
        if file.endswith(VARIABLE):
            name = file.removesuffix(VARIABLE)
            return repr(os.environ.get(name)) if variables.counts(name) else ""
        try:
            if file.endswith(LOOKUPS):
                return lookup_state(file, self._is_fresh)
            status = os.stat(file)
            if stat.S_ISDIR(status.st_mode):
                return importable_names(file, self._with_tests)
            # A pipe or a device gives something else each time.
            if self._is_fresh(file, status) or not stat.S_ISREG(status.st_mode):
                return None
            self._changed_at[file] = status.st_ctime_ns
            installed = is_installed(file)
            # The project's own compiled code may read any variable and look for any file, unseen.
            is_own_library = _COMPILED.search(file) and not installed and file.startswith(self._project)
            unseen = f"{variables.all_variables()} {self.state(ALL_NAMES)}" if is_own_library else ""
            # A fresh checkout has new times, so files are known by content.
            if installed or unseen or status.st_size > _SMALL_BYTES:
                return f"{self._content(file, status)} {unseen}"
            return digest(Path(file).read_bytes()) + self._beside_package(file)
        except (OSError, ValueError):
            return "missing"

    def _content(self, file: str, status: os.stat_result) -> str:
        """Read a file that seldom changes only if its size or times have."""
        stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        if status.st_size > _MAX_HASHED_BYTES:
            return str(status.st_size) if is_installed(file) else stamp
        if self._contents.get(file, ("",))[0] != stamp:
            with open(file, "rb") as stream:
                self._contents[file] = stamp, hashlib.file_digest(stream, "sha256").hexdigest()[:32]
            self._newly_read.add(file)
        return self._contents[file][1]

    @cached_property
    def _contents(self) -> dict[str, tuple[str, str]]:
        return self._read("contents") or {}

    def keep_contents(self) -> None:
        if self._newly_read:
            self._newly_read.clear()
            self._write("contents", self._contents)

    def _beside_package(self, file: str) -> str:
        folder, name = os.path.split(file)
        return importable_names(folder, self._with_tests) if name == "__init__.py" else ""

    def _is_fresh(self, path: str, status: os.stat_result) -> bool:
        """Tell whether it has changed during this run. Folders above the project, such as /tmp, always have."""
        counts = not stat.S_ISDIR(status.st_mode) or os.path.join(path, "").startswith(self._project)
        return counts and self._started <= status.st_ctime_ns <= time.time_ns()

    def _read(self, name: str) -> Any:
        with suppress(OSError, ValueError):
            checksum, _, body = (self._folder / name).read_bytes().partition(b"\n")
            if checksum.decode() == digest(body):
                return json.loads(self.places.local(body.decode()))
        return None

    def _write(self, name: str, value: Any) -> None:
        from seqcli.atomic import atomic_write

        body = self.places.portable(json.dumps(value, separators=(",", ":"))).encode()
        # A read-only project or a full disk only makes the next run slower.
        with suppress(OSError, SeqcliError):
            self._make(self._folder)
            # Removed first, so that a link is not followed and the write need not wait for the disk.
            (self._folder / name).unlink(missing_ok=True)
            with atomic_write(self._folder / name) as file:
                file.write(digest(body).encode() + b"\n" + body)


def _environment() -> str:
    """Describe the system, the interpreter and every installed distribution with its version."""
    installed = []
    for folder in sys.path:
        if os.path.basename(folder) in INSTALLED and os.path.isdir(folder):
            installed.append((folder, sorted(set(os.listdir(folder)) - {"__pycache__"})))
    return repr((seqcli.__version__, sys.version, sys.prefix, landlock.version(), variables.read_natively(), installed))
