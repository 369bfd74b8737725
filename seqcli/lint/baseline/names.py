"""How a baseline names files and objects, so that it is the same on every machine."""

import os
from collections.abc import Callable
from pathlib import Path

from seqcli.lint.results import Report

# A file, relative to the baseline, and the dotted name of an object in it.
Name = tuple[str, str]


def named(file: str | None, target: str, baseline: Path) -> Name:
    path = relative(file, baseline)
    # A page is named by its path, which depends on the current folder.
    return path, path if target == file else target


def relative(file: str | None, baseline: Path) -> str:
    """An installed file is known by its object's name alone."""
    if file is None or "site-packages" in file:
        return ""
    return Path(os.path.relpath(file, baseline.parent)).as_posix()


def short_name(target: str) -> str:
    return target.rpartition(".")[2]


def is_gone(report: Report, baseline: Path) -> Callable[[Name], bool]:
    """Return a test of whether the run shows that an object is no longer where it was."""
    present = {named(item.place.path, item.target, baseline) for item in report.docstrings}
    # A file that could not be imported lacks the docstrings that are made at run time.
    whole = {relative(file, baseline) for file in set(report.paths) - {file.path for file in report.unreached}}

    def test(name: Name) -> bool:
        path = name[0]
        return bool(path) and name not in present and (path in whole or not (baseline.parent / path).exists())

    return test
