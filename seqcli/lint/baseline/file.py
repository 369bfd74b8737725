"""The baseline as it is stored. Version 2 is written, and every earlier version is read."""

import json
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from seqcli.atomic import atomic_write, is_read_only
from seqcli.errors import SeqcliError

VERSION = 2
_REQUIRED = ("path", "target", "code", "text")
_MEND = "mend the file, or remove it and make a new one with --write-baseline."


class Entry(NamedTuple):
    path: str
    target: str
    code: str
    text: str
    # How an import or an example failed. Version 1 does not say, so its entries cover any failure.
    failure: str = ""

    @property
    def any_failure(self) -> "Entry":
        return self._replace(failure="")


@dataclass(frozen=True, slots=True)
class Baseline:
    findings: Counter[Entry] = field(default_factory=Counter)


def read_baseline(path: Path) -> Baseline:
    try:
        data = json.loads(path.read_bytes())
    except OSError as error:
        raise SeqcliError(
            f"cannot read the baseline {path}: {error.strerror}.", "--write-baseline makes one."
        ) from None
    except (ValueError, RecursionError) as error:
        raise SeqcliError(f"{path} is not a baseline: it is not valid JSON ({error}).", _MEND) from None
    if not isinstance(data, dict) or not isinstance(data.get("findings"), list) or "version" not in data:
        raise SeqcliError(f"{path} is not a baseline: it needs a `version` and a list of `findings`.", _MEND)
    if data["version"] not in range(1, VERSION + 1):
        message = f"the baseline {path} has version {data['version']!r}, and this seqcli reads up to {VERSION}."
        raise SeqcliError(message, "upgrade seqcli.")
    known: Counter[Entry] = Counter()
    for number, item in enumerate(data["findings"], 1):
        if not _is_entry(item):
            message = f"entry {number} of the baseline {path} needs the strings {', '.join(_REQUIRED)} and a count."
            raise SeqcliError(message, _MEND)
        known[Entry(*(item.get(name, "") for name in Entry._fields))] += item["count"]
    return Baseline(known)


def read_to_update(path: Path) -> Baseline:
    """Return what a file holds that is about to be written. One that cannot be read is refused, lest it be lost."""
    if not path.is_file():
        return Baseline()
    if is_read_only(path):
        raise SeqcliError(f"{path} is read-only.", "make it writable, or choose another name.")
    try:
        return read_baseline(path) if path.stat().st_size else Baseline()
    except SeqcliError as error:
        raise SeqcliError(error.message, f"choose another name, or {error.hint}") from None


def save_baseline(baseline: Baseline, path: Path) -> None:
    items = (
        {name: value for name, value in entry._asdict().items() if value or name in _REQUIRED} | {"count": count}
        for entry, count in sorted(baseline.findings.items())
    )
    # One entry a line keeps diffs and merges simple.
    lines = ",\n".join(f"    {json.dumps(item)}" for item in items)
    with atomic_write(path) as file:
        file.write(f'{{\n  "version": {VERSION},\n  "findings": [\n{lines}\n  ]\n}}\n'.encode())


def _is_entry(item: Any) -> bool:
    if not isinstance(item, dict) or not isinstance(item.get("failure", ""), str):
        return False
    has_strings = all(isinstance(item.get(name), str) for name in _REQUIRED)
    return has_strings and type(item.get("count")) is int and item["count"] > 0
