"""The files under a folder, without those that are ignored, excluded or someone else's."""

import os
from collections.abc import Iterator
from pathlib import Path

from seqcli.errors import SeqcliError
from seqcli.lint.patterns import Pattern, covered, matched, parse_patterns, read_gitignore
from seqcli.lint.settings import Settings

_NEVER = {"__pycache__", "node_modules", "site-packages", "__pypackages__"}
# Names of build output, unless the folder is a package.
_OUTPUT = {"build", "_build", "dist", "venv"}


def walk(folder: Path, settings: Settings, suffixes: tuple[str, ...]) -> Iterator[Path]:
    """Yield files in sorted order. A folder that is itself ignored or excluded was asked for, so that is waived."""
    above = [parent for parent in reversed(folder.parents) if parent.is_relative_to(_repository(folder, settings))]
    ignored = [pattern for parent in above for pattern in read_gitignore(parent)]
    excluded = parse_patterns(settings.exclude, settings.root)
    installed = "site-packages" in folder.parts
    ignored, excluded = ([] if installed or covered(group, folder) else group for group in (ignored, excluded))
    return _walk(folder, ignored, excluded, suffixes)


def _repository(folder: Path, settings: Settings) -> Path:
    return next((parent for parent in (folder, *folder.parents) if os.path.exists(parent / ".git")), settings.root)


def _walk(folder: Path, ignored: list[Pattern], excluded: list[Pattern], suffixes: tuple[str, ...]) -> Iterator[Path]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise SeqcliError(f"cannot list {folder}: {error.strerror}.", "add it to `exclude`.") from None
    if any(entry.name == ".gitignore" for entry in entries):
        ignored = ignored + read_gitignore(folder)
    for entry in entries:
        # A link to a folder may lead in a circle, or out of the project.
        is_folder = entry.is_dir(follow_symlinks=False)
        if entry.name.startswith(".") or not (is_folder or (entry.name.endswith(suffixes) and os.path.isfile(entry))):
            continue
        path = folder / entry.name
        if matched(ignored, path, is_folder) or matched(excluded, path, is_folder):
            continue
        if not is_folder:
            yield path
        elif not _is_foreign(path):
            yield from _walk(path, ignored, excluded, suffixes)


def _is_foreign(folder: Path) -> bool:
    if folder.name in _NEVER or any(os.path.exists(folder / mark) for mark in ("pyvenv.cfg", "conda-meta")):
        return True
    return folder.name in _OUTPUT and not os.path.exists(folder / "__init__.py")
