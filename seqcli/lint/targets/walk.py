"""The files under a folder: those that git tracks, and the rest unless they are ignored or someone else's."""

import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from seqcli.errors import SeqcliError
from seqcli.lint.config.patterns import Patterns, covered, matched, parse_patterns, read_gitignore
from seqcli.lint.config.settings import Settings
from seqcli.lint.targets import git

_NEVER = {"__pycache__", "node_modules", "site-packages", "__pypackages__"}
# Names of build output, unless the folder is a package.
_OUTPUT = {"build", "_build", "dist", "venv"}


def walk(folder: Path, settings: Settings, suffixes: tuple[str, ...]) -> list[Path]:
    """Return files in sorted order. A folder that is itself ignored or excluded was asked for, so that is waived."""
    if "site-packages" in folder.parts:
        return sorted(_Search([], suffixes).on_disk(folder, []))
    excluded = parse_patterns(settings.exclude, settings.root)
    search = _Search([] if covered(excluded, folder) else excluded, suffixes)
    if any(map(git.is_repository, (folder, *folder.parents))):
        return sorted(search.in_repository(folder))
    above = [parent for parent in reversed(folder.parents) if parent.is_relative_to(settings.root)]
    ignored = [patterns for parent in above for patterns in read_gitignore(parent)]
    return sorted(search.on_disk(folder, [] if covered(ignored, folder) else ignored))


@dataclass(frozen=True, slots=True)
class _Search:
    excluded: list[Patterns]
    suffixes: tuple[str, ...]

    def in_repository(self, folder: Path) -> Iterator[Path]:
        listed = git.list_files(folder)
        if listed is None:
            # Any file that .gitignore names may be tracked all the same.
            yield from self.on_disk(folder, None)
            return
        wanted = [path for path in listed if path.name.endswith(self.suffixes) or git.is_repository(path)]
        if not wanted and not git.is_repository(folder):
            yield from self.on_disk(folder, [])
        for path in wanted:
            inside = (path, *path.parents)[: len(path.parts) - len(folder.parts)]
            if covered(self.excluded, path) or (not listed[path] and any(map(_is_foreign, inside))):
                continue
            if _is_file(path):
                yield path
            elif git.is_repository(path) and not path.is_symlink():
                yield from self.in_repository(path)

    def on_disk(self, folder: Path, ignored: list[Patterns] | None) -> Iterator[Path]:
        """Search without git. If `ignored` is None, no .gitignore counts."""
        try:
            entries = list(os.scandir(folder))
        except OSError as error:
            raise SeqcliError(f"cannot list {folder}: {error.strerror}.", "add it to `exclude`.") from None
        if ignored is not None:
            ignored = ignored + read_gitignore(folder)
        for entry in entries:
            # A link to a folder may lead in a circle, or out of the project.
            is_folder = entry.is_dir(follow_symlinks=False)
            if not (is_folder or (entry.name.endswith(self.suffixes) and os.path.isfile(entry))):
                continue
            path = folder / entry.name
            if _is_foreign(path) or matched(ignored or [], path, is_folder) or matched(self.excluded, path, is_folder):
                continue
            if not is_folder:
                yield path
            elif git.is_repository(path):
                yield from self.in_repository(path)
            else:
                yield from self.on_disk(path, ignored)


def _is_file(path: Path) -> bool:
    """Git also lists files that have been deleted, or that we have no right to see."""
    try:
        return stat.S_ISREG(os.stat(path).st_mode)
    except PermissionError as error:
        raise SeqcliError(f"cannot read {path}: {error.strerror}.", "add it to `exclude`.") from None
    except OSError:
        return False


def _is_foreign(path: Path) -> bool:
    if path.name.startswith(".") or path.name in _NEVER:
        return True
    if any(os.path.exists(path / mark) for mark in ("pyvenv.cfg", "conda-meta")):
        return True
    return path.name in _OUTPUT and not os.path.exists(path / "__init__.py")
