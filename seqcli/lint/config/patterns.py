"""Path patterns in the notation of .gitignore, which `exclude` and `per-file-ignores` share."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pathspec import GitIgnoreSpec


@dataclass(frozen=True, slots=True)
class Patterns:
    """The lines of one file or setting, and the folder from which they count."""

    base: Path
    files: GitIgnoreSpec
    # pathspec decides as git does only for files, so folders are matched as files, by lines without the last slash.
    folders: GitIgnoreSpec


def parse_patterns(texts: Iterable[str], base: Path) -> list[Patterns]:
    """Read patterns from the settings, where ``./old`` is the path that it looks like."""
    return _compile((re.sub(r"^(!?)\./", r"\1/", text) for text in texts), base)


def read_gitignore(folder: Path) -> list[Patterns]:
    try:
        return _compile((folder / ".gitignore").read_text("utf-8-sig", "replace").splitlines(), folder)
    except OSError:
        return []


def _compile(texts: Iterable[str], base: Path) -> list[Patterns]:
    # pathspec takes `a/**/` to match the files in `a` too.
    lines = [re.sub(r"/\*\*/ *$", "/**/*/", text) for text in texts if _is_well_formed(text)]
    folders = [re.sub(r"(?<=[^!])/ *$", "", line) for line in lines]
    return [Patterns(base, GitIgnoreSpec.from_lines(lines), GitIgnoreSpec.from_lines(folders))] if lines else []


def _is_well_formed(line: str) -> bool:
    """In git a malformed pattern matches nothing."""
    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return False
    return True


def matched(groups: Sequence[Patterns], path: Path, is_folder: bool) -> bool:
    """Tell whether the last group that says anything about the path takes it in."""
    for group in reversed(groups):
        if group.base in path.parents:
            spec = group.folders if is_folder else group.files
            verdict = spec.check_file(path.relative_to(group.base).as_posix()).include
            if verdict is not None:
                return verdict
    return False


def covered(groups: Sequence[Patterns], path: Path) -> bool:
    """Tell whether the patterns take in the path or a folder above it."""
    if not groups:
        return False
    return matched(groups, path, os.path.isdir(path)) or any(matched(groups, up, True) for up in path.parents)
