"""A list of known findings, so that only new ones fail a run.

An entry has no line number. It names the file, the object, the code and the words at fault, so it survives moved
lines and does not cover a second fault in the same docstring.
"""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from seqcli.lint.baseline.file import Baseline, Entry, read_baseline, read_to_update, save_baseline
from seqcli.lint.config.settings import Options
from seqcli.lint.findings import Finding
from seqcli.lint.results import Report

# What a run must do to tell that a finding is gone. All other rules need the probes too.
_NEED_SOURCE = ("WRD", "SIG101", "SIG102", "SIG103", "SIG105", "SRC101", "SRC103", "SRC104", "SRC105")
_NEED_EXAMPLES = ("EXA", "SRC102")
# The same words can fail in any number of ways, so their entries say which.
_FAILURES = ("EXA", "SRC101", "SRC102", "SRC107")
_FOLDERS = re.compile(r"(?<![\w.])(?:[A-Za-z]:)?(?:[/\\][^\s/\\'\"():,]+(?: [^\s/\\'\"():,]+)?)+[/\\]")
_ACCIDENTS = re.compile(r"(?<=\bat )0x[0-9a-fA-F]+|\btmp\w{8}\b|\bline \d+|[\d.]+ seconds?")
_FLOAT = re.compile(r"\d+\.\d+(?:e[-+]?\d+)?")
_FULL_RUN = Options()


def write_baseline(report: Report, path: Path, options: Options = _FULL_RUN) -> tuple[int, int]:
    """Record the report's errors and warnings, and keep the old entries that this run did not check.

    Return how many findings were recorded, and how many kept.
    """
    _, unmatched, noted = _match(report, read_to_update(path), path)
    was_checked = _checked_by(report, path, options)
    kept = noted + Counter({entry: count for entry, count in unmatched.items() if not was_checked(entry)})
    found = Counter(_entry(finding, path) for finding in report.faults)
    save_baseline(Baseline(found + kept), path)
    return found.total(), kept.total()


def apply_baseline(report: Report, path: Path, options: Options = _FULL_RUN) -> Report:
    """Drop the known findings, and list the entries that are fixed."""
    new, unmatched, _ = _match(report, read_baseline(path), path)
    was_checked = _checked_by(report, path, options)
    still_failing = {_entry(finding, path).any_failure for finding in new}
    fixed = tuple(
        f"{entry.code} in {entry.target}: {entry.text}".removesuffix(": ")
        for entry in unmatched
        if was_checked(entry) and entry.any_failure not in still_failing
    )
    return replace(report, findings=new, baselined=len(report.findings) - len(new), fixed=fixed)


def _match(
    report: Report, baseline: Baseline, path: Path
) -> tuple[tuple[Finding, ...], Counter[Entry], Counter[Entry]]:
    """Return the findings that are not silenced, the entries that match nothing, and those that match a note."""
    left = baseline.findings.copy()

    def take(finding: Finding) -> Entry | None:
        exact = _entry(finding, path)
        for entry in (exact, exact.any_failure):
            if left[entry] > 0:
                left[entry] -= 1
                return entry
        return None

    new = tuple(finding for finding in report.findings if finding.severity == "note" or not take(finding))
    # Such a fault is still there, and a run with other options may fail on it.
    noted = Counter(filter(None, (take(finding) for finding in new if finding.severity == "note")))
    return new, +left, noted


def _checked_by(report: Report, path: Path, options: Options) -> Callable[[Entry], bool]:
    """Return a test of whether the run would have made an entry's finding, if the fault were still there."""
    whole = {_relative(file, path) for file in report.paths}
    unreached = {_relative(file.path, path) for file in report.unreached}
    examples = {_named(item.place.path, item.target, path): item.examples for item in report.docstrings}
    parsed = {file for file, _ in examples}
    found = {_entry(finding, path).any_failure for finding in report.findings}

    def was_checked(entry: Entry) -> bool:
        if entry.path and not (path.parent / entry.path).exists():
            return True
        in_scope = (entry.path and entry.path in whole) or (entry.path, entry.target) in examples
        if entry.failure and entry.any_failure in found:
            return True
        if entry.code not in report.codes or not in_scope:
            return False
        if entry.code.startswith(_NEED_SOURCE):
            return entry.path in parsed or entry.path not in unreached
        if options.static or entry.path in unreached:
            return False
        result = examples.get((entry.path, entry.target))
        if entry.code.startswith("EXA") and result and result.status == "skipped":
            return False
        return options.thorough or entry.code.startswith(_NEED_EXAMPLES)

    return was_checked


def _entry(finding: Finding, baseline: Path) -> Entry:
    failure = _failure(finding) if finding.code.startswith(_FAILURES) else ""
    return Entry(*_named(finding.place.path, finding.target, baseline), finding.code, finding.text, failure)


def _failure(finding: Finding) -> str:
    """Return a digest of what went wrong, without what differs between runs and machines.

    The text itself may be long, or hold something private, and a baseline is committed.
    """
    details = dict(finding.details)
    text = details.get("actual") or details.get("error") or finding.message
    text = _ACCIDENTS.sub("", _FOLDERS.sub("", text))
    text = _FLOAT.sub(lambda number: f"{float(number[0]):.5g}", text)
    return hashlib.sha256(" ".join(text.split()).encode(errors="backslashreplace")).hexdigest()[:12]


def _named(file: str | None, target: str, baseline: Path) -> tuple[str, str]:
    path = _relative(file, baseline)
    # A page is named by its path, which depends on the current folder.
    return path, path if target == file else target


def _relative(file: str | None, baseline: Path) -> str:
    """Return a path that is the same on every machine. An installed file is known by its object's name alone."""
    if file is None or "site-packages" in file:
        return ""
    return Path(os.path.relpath(file, baseline.parent)).as_posix()
