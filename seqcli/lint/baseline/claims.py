"""Hold a report's claims to the verdicts that a baseline records, and renew that record."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from seqcli.lint.baseline.file import ClaimEntry
from seqcli.lint.baseline.names import is_gone, named
from seqcli.lint.baseline.pairing import Pair, garbled, pair_claims
from seqcli.lint.config.settings import Options
from seqcli.lint.findings import Finding
from seqcli.lint.results import Report

_BROKEN = ("disputed", "contradicted")


def with_setbacks(report: Report, entries: tuple[ClaimEntry, ...], baseline: Path) -> tuple[Finding, ...]:
    """Return the report's findings, with an error for each claim that stands worse than it did."""
    findings = list(report.findings)
    pairs, left = pair_claims(report, entries, baseline)
    for pair in (*pairs, *garbled(report, left, baseline)):
        if not (_is_new_dispute(pair) or _is_lost(pair)):
            continue
        note = _note_on(pair, findings)
        error = _error(pair, note)
        # A strict run has made an error of the dispute already.
        if (note and note.severity != "note") or error.code not in report.codes:
            continue
        if not {error.code, pair.claim.code} & set(pair.docstring.ignored):
            findings = [*(each for each in findings if each is not note), error]
    if tuple(findings) == report.findings:
        return report.findings
    files = {path: at for at, path in enumerate(dict.fromkeys(item.place.path for item in report.docstrings))}
    return tuple(sorted(findings, key=lambda each: (files.get(each.place.path, -1), each.place.line or 0)))


def renewed(
    report: Report, entries: tuple[ClaimEntry, ...] | None, baseline: Path, options: Options
) -> tuple[ClaimEntry, ...] | None:
    """Return today's verdicts, and the old ones that this run had no means to settle."""
    if entries is None and not (options.thorough and any(code.startswith("SHP") for code in report.codes)):
        return None
    if options.static:
        return entries
    pairs, left = pair_claims(report, entries or (), baseline)
    gone = is_gone(report, baseline)
    read = {named(item.place.path, item.target, baseline) for item in report.docstrings if not item.footing.hindered}
    accepted = [pair.before for pair in garbled(report, left, baseline)]
    left = [entry for entry in left if entry not in accepted]
    kept = [entry for entry in left if not (gone(entry.name) or (entry.name in read and entry.code in report.codes))]
    claims = [*map(_to_record, pairs), *kept]
    # The other claims of a docstring are recorded only so that none is taken for an edit of a guarded one.
    guarded = {entry.name for entry in claims if entry.status in ("verified", *_BROKEN) or entry.cut_short}
    return tuple(entry for entry in claims if entry.name in guarded)


def _to_record(pair: Pair) -> ClaimEntry:
    before, now = pair.before, pair.now
    if before is None or not _lacks_evidence(pair, before) or _is_new_dispute(pair) or _is_lost(pair):
        return now
    if pair.is_edited and now.status in ("verified", *_BROKEN):
        return now
    return now if before.status in ("unchecked", "rank_only") else before._replace(path=now.path, target=now.target)


def _is_new_dispute(pair: Pair) -> bool:
    if pair.claim.status != "disputed":
        return False
    if pair.before is None or pair.is_edited:
        return True
    # Where the clock ended the probes, a faster machine gets further with the very same code.
    got_further = pair.before.cut_short and pair.before.cut_short == pair.docstring.footing.digest
    return pair.before.status not in _BROKEN and not got_further


def _is_lost(pair: Pair) -> bool:
    """Tell whether a verified claim is now undecided because of a change to it or to its code."""
    before = pair.before
    if before is None or before.status != "verified" or pair.claim.status not in ("unchecked", "rank_only"):
        return False
    if pair.is_edited and pair.claim.flaw:
        return True
    return not _lacks_evidence(pair, before) and (pair.is_edited or _fails(pair))


def _fails(pair: Pair) -> bool:
    return pair.claim.status == "unchecked" and bool(pair.docstring.footing.failure)


def _lacks_evidence(pair: Pair, before: ClaimEntry) -> bool:
    """Tell whether this run went without something, for an outside reason, that the recorded verdict may rest on."""
    footing = pair.docstring.footing
    if footing.hindered or any(source in before.sources for source in footing.missing):
        return True
    # Only the calls that other docstrings led to reached it, and those may be no part of this run.
    return not before.sources and not footing.reached


def _note_on(pair: Pair, findings: list[Finding]) -> Finding | None:
    """Return the finding that shows the call behind a dispute."""
    claim = pair.claim

    def candidates() -> Iterator[Finding]:
        for each in findings if claim.status == "disputed" else ():
            is_own = each.target == pair.docstring.target and each.code not in ("SHP121", "SHP122")
            if is_own and ("doubt", claim.reason) in each.details:
                yield each

    return min(candidates(), key=lambda each: abs((each.place.line or 0) - (claim.place.line or 0)), default=None)


def _error(pair: Pair, note: Finding | None) -> Finding:
    # Loading the rules takes longer than all the rest of a cached run.
    from seqcli.lint.rules.gate import new_dispute, no_longer_verified

    claim, before, fails = pair.claim, pair.before, _fails(pair)
    if before and before.status == "verified":
        fault = no_longer_verified(claim, before.text if pair.is_edited else claim.wording, fails)
    else:
        fault = new_dispute(claim)
    error = Finding(fault.code, "error", pair.docstring.target, claim.place, fault.message, fault.hint, text=claim.text)
    if note:
        return replace(error, details=note.details, reproducer=note.reproducer)
    return replace(error, details=pair.docstring.footing.failure if fails else ())
