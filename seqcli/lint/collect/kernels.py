"""Drop the project's compiled Numba kernels once its code has changed.

Numba judges a stored kernel by its own file alone, though it holds the functions and constants of others too.
"""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from seqcli.lint.collect.cache import Cache
from seqcli.lint.collect.parts import PART
from seqcli.lint.targets.modules import is_package
from seqcli.runtime.tasks import is_installed


def homes_of(files: Iterable[str]) -> set[Path]:
    """Return the top-level packages and the loose folders that hold some of the project's own modules."""
    own = (Path(file) for file in files if file.endswith(".py") and not is_installed(file))
    return set(map(_home, {file.parent for file in own if file.is_file()}))


@contextmanager
def current_kernels(cache: Cache, homes: set[Path]) -> Iterator[None]:
    """Workers may run inside the block."""
    libraries = cache.folder_for_libraries()
    store = Path(libraries, "numba") if libraries else None
    for home in homes:
        if (kernels := _kernels(store, home)) and not cache.load(f"kernels {home}", ""):
            for folder in kernels:
                shutil.rmtree(folder, ignore_errors=True)
    try:
        yield
    finally:
        for home in (home for home in homes if _kernels(store, home)):
            cache.store(f"kernels {home}", "", True, [tuple(f"{file}{PART}code" for file in _modules(home))])


def _home(folder: Path) -> Path:
    return _home(folder.parent) if is_package(folder) and is_package(folder.parent) and folder.name else folder


def _modules(home: Path) -> list[Path]:
    return sorted(home.rglob("*.py") if is_package(home) else home.glob("*.py"))


def _kernels(store: Path | None, home: Path) -> list[Path]:
    """Numba names each folder after that of the source, with a digest of its path."""
    # Workers may write there, so it must not lead anywhere else.
    if store is None or store.is_symlink() or not store.is_dir():
        return []
    names = {file.parent.name for file in _modules(home)}
    return [folder for folder in store.iterdir() if folder.name.rpartition("_")[0] in names]
