"""What code can learn of files and folders without reading them, as text that changes when the answer does."""

import os
import re
import stat
from collections.abc import Callable

from seqcli.runtime.tasks import LISTED, LOOKED_FOR, SCANNED, STATUS, is_test_file

FOLDER = ".seqcli_cache"
LOOKUPS = (LOOKED_FOR, STATUS, LISTED, SCANNED)
_IMPORTABLE = re.compile(r"(?!__pycache__)\w+|.+\.(?:py|pyc|so|pyd|dist-info|egg-info)")
_LITTER = frozenset({FOLDER, "__pycache__"})


def lookup_state(entry: str, is_fresh: Callable[[str, os.stat_result], bool]) -> str | None:
    """Return None if the answer `is_fresh`, so that a worker may have had another."""
    path = entry.partition("\0")[0]
    state = _status(path, times=entry.endswith(STATUS))
    nearest = path
    while not os.path.exists(nearest) and nearest != os.path.dirname(nearest):
        nearest = os.path.dirname(nearest)
    status = os.stat(nearest)
    # That a folder is there says nothing of its entries.
    is_settled = entry.endswith(LOOKED_FOR) and nearest == path and stat.S_ISDIR(status.st_mode)
    if not is_settled and is_fresh(nearest, status):
        return None
    if entry.endswith((LISTED, SCANNED)) and os.path.isdir(path):
        describe = _kind if entry.endswith(LISTED) else lambda each: _status(each.path, times=True)
        with os.scandir(path) as entries:
            state += repr(sorted((each.name, describe(each)) for each in entries if each.name not in _LITTER))
    return state


def importable_names(folder: str, with_tests: bool) -> str:
    """List a folder's modules, since a new one can satisfy an import that used to fail, or hide another."""
    names = sorted(filter(_IMPORTABLE.fullmatch, os.listdir(folder)))
    names = [name for name in names if with_tests or not is_test_file(name)]
    return repr([(name, "." in name or os.path.exists(os.path.join(folder, name, "__init__.py"))) for name in names])


def all_names(folder: str) -> str:
    """List all that is under a folder, but for what is in hidden folders and virtual environments."""
    names = []
    for home, folders, files in os.walk(folder):
        folders[:] = sorted(set(folders) - _LITTER)
        names.append((home.removeprefix(folder), folders[:], sorted(files)))
        folders[:] = [] if "pyvenv.cfg" in files else [name for name in folders if not name.startswith(".")]
    return repr(names)


def _kind(entry: os.DirEntry[str]) -> str:
    return _status(entry.path, times=False) if entry.is_symlink() else str(entry.is_dir())


def _status(path: str, *, times: bool) -> str:
    facts: list[object] = []
    try:
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode):
            facts += os.readlink(path), times and status.st_ctime_ns
            status = os.stat(path)
    except OSError as error:
        return repr([*facts, error.errno])
    # Whether others may write depends on the umask with which the files were checked out.
    facts += (
        status.st_mode & ~(0 if times else stat.S_IWGRP | stat.S_IWOTH),
        stat.S_ISREG(status.st_mode) and status.st_size,
    )
    return repr([*facts, times and (status.st_mtime_ns, status.st_ctime_ns, status.st_ino)])
