"""A list of known findings, so that only new ones fail a run.

An entry has no line number. It names the file, the object, the code and the words at fault, so it survives moved
lines and does not cover a second fault in the same docstring.
"""

import json
import os
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from seqcli.atomic import atomic_write
from seqcli.errors import SeqcliError
from seqcli.lint.findings import Finding
from seqcli.lint.results import Report

VERSION = 1
_REWRITE = "write it again with --write-baseline."
# These need no evidence, so any run can tell that such a finding is gone.
_READ_FAMILIES = ("WRD", "SRC101", "SRC103", "SRC104", "SRC105")


class Entry(NamedTuple):
    path: str
    target: str
    code: str
    text: str


def write_baseline(report: Report, path: Path) -> int:
    """Record the report's errors and warnings, and return how many there are."""
    if path.is_file() and path.stat().st_size and not _looks_like_baseline(path):
        raise SeqcliError(f"{path} exists and is not a baseline.", "choose another name, or remove the file first.")
    counts = Counter(_entry(finding, path) for finding in report.faults)
    entries = [entry._asdict() | {"count": count} for entry, count in sorted(counts.items())]
    # One entry a line keeps diffs and merges simple.
    lines = ",\n".join(f"    {json.dumps(entry)}" for entry in entries)
    with atomic_write(path) as file:
        file.write(f'{{\n  "version": {VERSION},\n  "findings": [\n{lines}\n  ]\n}}\n'.encode())
    return counts.total()


def read_baseline(path: Path) -> Counter[Entry]:
    try:
        data = json.loads(path.read_bytes())
    except OSError as error:
        raise SeqcliError(
            f"cannot read the baseline {path}: {error.strerror}.", "--write-baseline makes one."
        ) from None
    except (ValueError, RecursionError) as error:
        raise SeqcliError(f"the baseline {path} is not valid JSON: {error}.", _REWRITE) from None
    if not isinstance(data, dict) or not isinstance(data.get("findings"), list) or "version" not in data:
        raise SeqcliError(f"{path} is not a baseline: it needs a `version` and a list of `findings`.", _REWRITE)
    if data["version"] != VERSION:
        message = f"the baseline {path} has version {data['version']!r}, and this seqcli reads version {VERSION}."
        raise SeqcliError(message, f"upgrade seqcli, or {_REWRITE}")
    known: Counter[Entry] = Counter()
    for number, item in enumerate(data["findings"], 1):
        if not _is_entry(item):
            message = f"entry {number} of the baseline {path} needs the strings {', '.join(Entry._fields)} and a count."
            raise SeqcliError(message, _REWRITE)
        known[Entry(*(item[name] for name in Entry._fields))] += item["count"]
    return known


def apply_baseline(report: Report, path: Path, *, thorough: bool = True) -> Report:
    """Drop the known findings, and list the entries that are fixed.

    A run that is not `thorough` left out examples or probes, so it cannot tell that what they found is gone.
    """
    known = read_baseline(path)
    kept = []
    for finding in report.findings:
        entry = _entry(finding, path)
        if finding.severity != "note" and known[entry] > 0:
            known[entry] -= 1
        else:
            kept.append(finding)
    unreached = {_relative(file.path, path) for file in report.unreached}
    paths = {_relative(file, path) for file in report.paths}
    targets = {docstring.target for docstring in report.docstrings}

    def is_fixed(entry: Entry) -> bool:
        if entry.path and not (path.parent / entry.path).exists() and entry.target not in targets:
            return True
        checked = entry.path not in unreached and (thorough or entry.code.startswith(_READ_FAMILIES))
        return checked and entry.code in report.codes and (entry.path in paths or entry.target in targets)

    fixed = (f"{entry.code} in {entry.target}: {entry.text}".removesuffix(": ") for entry in +known if is_fixed(entry))
    return replace(report, findings=tuple(kept), baselined=len(report.findings) - len(kept), fixed=tuple(fixed))


def _entry(finding: Finding, baseline: Path) -> Entry:
    path = _relative(finding.place.path, baseline)
    # A page is named by its path, which depends on the current folder.
    return Entry(path, path if finding.target == finding.place.path else finding.target, finding.code, finding.text)


def _relative(file: str | None, baseline: Path) -> str:
    """Return a path that is the same on every machine. An installed file is known by its object's name alone."""
    if file is None or "site-packages" in file:
        return ""
    return Path(os.path.relpath(file, baseline.parent)).as_posix()


def _is_entry(item: Any) -> bool:
    has_strings = isinstance(item, dict) and all(isinstance(item.get(name), str) for name in Entry._fields)
    return has_strings and type(item.get("count")) is int and item["count"] > 0


def _looks_like_baseline(path: Path) -> bool:
    # One with merge conflicts in it does not parse, and must still be replaceable.
    return b'"findings"' in path.read_bytes()[:200]
