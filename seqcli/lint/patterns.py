"""Path patterns in the notation of .gitignore, which `exclude` and `per-file-ignores` share."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Pattern:
    base: Path
    parts: tuple[str, ...]
    folders_only: bool
    negated: bool

    @classmethod
    def parse(cls, text: str, base: Path) -> "Pattern":
        glob = text.removeprefix("!").removeprefix("\\")
        parts = tuple(part for part in glob.split("/") if part not in ("", "."))
        anchored = "/" in glob.rstrip("/")
        return cls(base, parts if anchored else ("**", *parts), glob.endswith("/"), text.startswith("!"))

    def matches(self, path: Path, is_folder: bool) -> bool:
        depth = len(self.base.parts)
        if (self.folders_only and not is_folder) or path.parts[:depth] != self.base.parts:
            return False
        names = path.parts[depth:]
        # How many names the pattern's parts so far may have used up.
        used = {0}
        for part in self.parts:
            if part == "**":
                used = set(range(min(used), len(names) + 1))
            else:
                used = {count + 1 for count in used if count < len(names) and fnmatchcase(names[count], part)}
            if not used:
                return False
        return bool(names) and len(names) in used


def parse_patterns(texts: Iterable[str], base: Path) -> list[Pattern]:
    return [Pattern.parse(text, base) for text in texts]


def read_gitignore(folder: Path) -> list[Pattern]:
    try:
        lines = (folder / ".gitignore").read_text(encoding="utf-8-sig", errors="replace").splitlines()
    except OSError:
        return []
    return parse_patterns((line.rstrip() for line in lines if line.strip() and not line.startswith("#")), folder)


def matched(patterns: Sequence[Pattern], path: Path, is_folder: bool) -> bool:
    """Tell whether the last pattern that matches the path itself takes it in."""
    return next((not pattern.negated for pattern in reversed(patterns) if pattern.matches(path, is_folder)), False)


def covered(patterns: Sequence[Pattern], path: Path) -> bool:
    """Tell whether the patterns take in the path or a folder above it."""
    if not patterns:
        return False
    return matched(patterns, path, os.path.isdir(path)) or any(matched(patterns, up, True) for up in path.parents)
