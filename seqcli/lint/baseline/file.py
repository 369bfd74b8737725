"""The baseline as it is stored. Version 2 is written, and every earlier version is read."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, get_args

from seqcli.atomic import atomic_write, is_read_only
from seqcli.errors import SeqcliError
from seqcli.judge.verdict import Status

VERSION = 2
_REQUIRED = ("path", "target", "code", "text")
_REQUIRED_OF_CLAIM = (*_REQUIRED, "about", "status")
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


class ClaimEntry(NamedTuple):
    path: str
    target: str
    # The rule that judged it.
    code: str
    about: str
    text: str
    status: str
    # Which of "examples", "tests" and "probes" ran for its docstring.
    sources: tuple[str, ...] = ()
    # If the clock ended its probes: a digest of the definition.
    cut_short: str = ""

    @property
    def name(self) -> tuple[str, str]:
        return self.path, self.target


@dataclass(frozen=True, slots=True)
class Baseline:
    findings: Counter[Entry] = field(default_factory=Counter)
    # None if no run has recorded them, as in version 1. Then nothing is known of which disputes are new.
    claims: tuple[ClaimEntry, ...] | None = None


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
    return Baseline(known, _read_claims(data["claims"], path) if "claims" in data else None)


def _read_claims(items: Any, path: Path) -> tuple[ClaimEntry, ...]:
    if not isinstance(items, list):
        raise SeqcliError(f"`claims` in the baseline {path} must be a list.", _MEND)
    for number, item in enumerate(items, 1):
        if not _is_claim(item):
            needs = f"the strings {', '.join(_REQUIRED_OF_CLAIM)}, with a status such as `verified`"
            raise SeqcliError(f"claim {number} of the baseline {path} needs {needs}.", _MEND)
    entries = (ClaimEntry(**{name: item[name] for name in ClaimEntry._fields if name in item}) for item in items)
    return tuple(entry._replace(sources=tuple(entry.sources)) for entry in entries)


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
    parts = [f'"version": {VERSION}', _listing("findings", items)]
    if baseline.claims is not None:
        claims = (
            {name: value for name, value in entry._asdict().items() if value or name in _REQUIRED_OF_CLAIM}
            for entry in sorted(baseline.claims, key=lambda entry: (entry.name, entry.code, entry.about))
        )
        parts.append(_listing("claims", claims))
    with atomic_write(path) as file:
        file.write(("{\n  " + ",\n  ".join(parts) + "\n}\n").encode())


def _listing(key: str, items: Iterable[dict[str, Any]]) -> str:
    # One entry a line keeps diffs and merges simple.
    lines = ",\n".join(f"    {json.dumps(item)}" for item in items)
    return f'"{key}": [\n{lines}\n  ]'


def _is_claim(item: Any) -> bool:
    if not isinstance(item, dict) or not isinstance(sources := item.get("sources", []), list):
        return False
    texts = [*map(item.get, _REQUIRED_OF_CLAIM), item.get("cut_short", ""), *sources]
    return all(isinstance(text, str) for text in texts) and item["status"] in get_args(Status)


def _is_entry(item: Any) -> bool:
    if not isinstance(item, dict) or not isinstance(item.get("failure", ""), str):
        return False
    has_strings = all(isinstance(item.get(name), str) for name in _REQUIRED)
    return has_strings and type(item.get("count")) is int and item["count"] > 0
