"""Which of today's claims is which of the baseline's, although lines, files and words have changed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from seqcli.docstrings.claims.remains import has_remains
from seqcli.lint.baseline.file import ClaimEntry
from seqcli.lint.baseline.names import Name, is_gone, named, short_name
from seqcli.lint.findings import PlacedClaim
from seqcli.lint.results import Linted, Report


@dataclass(slots=True)
class Pair:
    docstring: Linted
    claim: PlacedClaim
    # The claim as a baseline would record it today, and as this one did.
    now: ClaimEntry
    before: ClaimEntry | None = None

    @property
    def is_edited(self) -> bool:
        return self.before is not None and _squeezed(self.before) != _squeezed(self.now)


def pair_claims(report: Report, entries: Iterable[ClaimEntry], baseline: Path) -> tuple[list[Pair], list[ClaimEntry]]:
    """Return each claim of the report with its entry, if it has one, and the entries that are left over."""
    pairs = [
        Pair(docstring, claim, _entry(named(docstring.place.path, docstring.target, baseline), docstring, claim))
        for docstring in report.docstrings
        for claim in docstring.claims
    ]
    left = list(entries)
    for key in _IN_ONE_DOCSTRING:
        left = _take(pairs, left, key)
    gone = is_gone(report, baseline)
    homeless = [entry for entry in left if gone(entry.name)]
    left = [entry for entry in left if not gone(entry.name)]
    known = {pair.now.name for pair in pairs if pair.before}
    newcomers = [pair for pair in pairs if pair.now.name not in known]
    homeless = _take(newcomers, homeless, lambda entry: (short_name(entry.target), entry.about, _squeezed(entry)))
    # Under another name it may be another object, so the entry can excuse a claim but never accuse one.
    broken = [pair for pair in newcomers if pair.now.status == "disputed"]
    homeless = _take(broken, homeless, lambda entry: (entry.about, _squeezed(entry), entry.status))
    return pairs, left + homeless


def garbled(report: Report, left: list[ClaimEntry], baseline: Path) -> Iterator[Pair]:
    """Pair the verified entries that match no claim with what is left of them, if they were not just removed."""
    verified = {(entry.name, entry.about): entry for entry in left if entry.status == "verified"}
    for docstring in report.docstrings if verified else ():
        name = named(docstring.place.path, docstring.target, baseline)
        for remains in docstring.shapeless:
            if (before := verified.get((name, remains.about))) and has_remains(remains.text, before.text):
                claim = replace(remains, code=before.code)
                yield Pair(docstring, claim, _entry(name, docstring, claim), before)


def _squeezed(entry: ClaimEntry) -> str:
    return "".join(entry.text.split())


def _role(entry: ClaimEntry) -> tuple[Name, str, str]:
    return entry.name, entry.code, entry.about.partition(" ")[0]


# The surest matches come first: unchanged, with another verdict, edited, renamed.
_IN_ONE_DOCSTRING: tuple[Callable[[ClaimEntry], object], ...] = (
    lambda entry: (entry.name, entry.about, _squeezed(entry), entry.status),
    lambda entry: (entry.name, entry.about, _squeezed(entry)),
    lambda entry: (entry.name, entry.code, entry.about),
    lambda entry: (_role(entry), _squeezed(entry)),
)


def _take(pairs: list[Pair], entries: list[ClaimEntry], key: Callable[[ClaimEntry], object]) -> list[ClaimEntry]:
    """Give the claims that have no entry yet one with the same key. Return the other entries."""
    waiting: defaultdict[object, list[ClaimEntry]] = defaultdict(list)
    for entry in entries:
        waiting[key(entry)].append(entry)
    for pair in pairs:
        if pair.before is None and (found := waiting.get(key(pair.now))):
            pair.before = found.pop(0)
    return [entry for group in waiting.values() for entry in group]


def _entry(name: Name, docstring: Linted, claim: PlacedClaim) -> ClaimEntry:
    footing = docstring.footing
    cut_short = footing.digest if footing.out_of_time else ""
    return ClaimEntry(*name, claim.code, claim.about, claim.wording, claim.status, footing.sources, cut_short)
