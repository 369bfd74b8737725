"""A list of known findings, so that only new ones fail a run.

An entry has no line number. It names the file, the object, the code and the words at fault, so it survives moved
lines and does not cover a second fault in the same docstring.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from pathlib import Path

from seqcli.lint.baseline.claims import renewed, with_setbacks
from seqcli.lint.baseline.file import Baseline, Entry, read_baseline, read_to_update, save_baseline
from seqcli.lint.baseline.names import is_gone, named, relative, short_name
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


def write_baseline(report: Report, path: Path, options: Options = _FULL_RUN) -> tuple[int, int, int]:
    """Record the report's errors, warnings and verdicts, and keep the old entries that this run did not check.

    Return how many findings were recorded, how many kept, and how many verified claims the file holds.
    """
    old = read_to_update(path)
    _, unmatched, noted = _match(report, old, path)
    was_checked = _checked_by(report, path, options)
    kept = noted + Counter({entry: count for entry, count in unmatched.items() if not was_checked(entry)})
    found = Counter(_entry(finding, path) for finding in report.faults)
    claims = renewed(report, old.claims, path, options)
    save_baseline(Baseline(found + kept, claims), path)
    return found.total(), kept.total(), sum(claim.status == "verified" for claim in claims or ())


def apply_baseline(report: Report, path: Path, options: Options = _FULL_RUN) -> Report:
    """Drop the known findings, list the entries that are fixed, and add errors for the claims that stand worse."""
    baseline = read_baseline(path)
    new, unmatched, _ = _match(report, baseline, path)
    known = len(report.findings) - len(new)
    if report.interrupted:
        # What is missing from such a report is neither fixed nor lost.
        return replace(report, findings=new, baselined=known)
    was_checked = _checked_by(report, path, options)
    still_failing = {_entry(finding, path).any_failure for finding in new}
    fixed = tuple(
        f"{entry.code} in {entry.target}: {entry.text}".removesuffix(": ")
        for entry in unmatched
        if was_checked(entry) and entry.any_failure not in still_failing
    )
    if baseline.claims is not None:
        new = with_setbacks(replace(report, findings=new), baseline.claims, path)
    return replace(report, findings=new, baselined=known, fixed=fixed)


def _match(
    report: Report, baseline: Baseline, path: Path
) -> tuple[tuple[Finding, ...], Counter[Entry], Counter[Entry]]:
    """Return the findings that are not silenced, the entries that match nothing, and those that match a note."""
    left = baseline.findings.copy()
    gone = is_gone(report, path)
    homeless = [entry for entry in left if gone((entry.path, entry.target))]

    def take(finding: Finding) -> Entry | None:
        exact = _entry(finding, path)
        moved = (entry for entry in homeless if _anywhere(entry) in (_anywhere(exact), _anywhere(exact.any_failure)))
        for entry in chain((exact, exact.any_failure), moved):
            if left[entry] > 0:
                left[entry] -= 1
                return entry
        return None

    new = tuple(finding for finding in report.findings if finding.severity == "note" or not take(finding))
    # Such a fault is still there, and a run with other options may fail on it.
    noted = Counter(filter(None, (take(finding) for finding in new if finding.severity == "note")))
    return new, +left, noted


def _anywhere(entry: Entry) -> Entry:
    return entry._replace(path="", target=short_name(entry.target))


def _checked_by(report: Report, path: Path, options: Options) -> Callable[[Entry], bool]:
    """Return a test of whether the run would have made an entry's finding, if the fault were still there."""
    whole = {relative(file, path) for file in report.paths}
    unreached = {relative(file.path, path) for file in report.unreached}
    examples = {named(item.place.path, item.target, path): item.examples for item in report.docstrings}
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
    return Entry(*named(finding.place.path, finding.target, baseline), finding.code, finding.text, failure)


def _failure(finding: Finding) -> str:
    """Return a digest of what went wrong, without what differs between runs and machines.

    The text itself may be long, or hold something private, and a baseline is committed.
    """
    details = dict(finding.details)
    text = details.get("actual") or details.get("error") or finding.message
    text = _ACCIDENTS.sub("", _FOLDERS.sub("", text))
    text = _FLOAT.sub(lambda number: f"{float(number[0]):.5g}", text)
    return hashlib.sha256(" ".join(text.split()).encode(errors="backslashreplace")).hexdigest()[:12]
