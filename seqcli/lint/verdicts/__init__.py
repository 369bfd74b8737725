"""A verdict on each claim about a result or an attribute, from all the calls that were seen."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from seqcli.docstrings.claims import read_claims
from seqcli.docstrings.claims.model import Claim, Claims
from seqcli.lint.findings import Checked
from seqcli.lint.subject import Subject
from seqcli.lint.verdicts.excuses import excuse
from seqcli.lint.verdicts.pairing import paired, parts_of
from seqcli.lint.verdicts.sightings import Observed, Sighting, sight
from seqcli.runtime.binding import Binding, bind
from seqcli.runtime.calls import Call


@dataclass(frozen=True, slots=True)
class Verdict:
    claim: Claim
    sightings: list[Sighting]
    # The calls that contradict the claim with no excuse, and those with one; the simplest first.
    broken: list[Sighting]
    doubtful: list[Sighting]

    @property
    def fitting(self) -> list[Sighting]:
        return [each for each in self.sightings if each.outcome == "fits"]


@dataclass(frozen=True, slots=True)
class Judgement:
    claims: Claims
    # The calls that succeeded, each with what its inputs bind.
    calls: list[tuple[Call, Binding]]
    verdicts: list[Verdict]

    @property
    def allowed_calls(self) -> list[tuple[Call, Binding]]:
        return [(call, binding) for call, binding in self.calls if not (binding.misfits or call.off_the_record)]


_latest: list[tuple[Subject, Judgement]] = []


def judge(subject: Subject) -> Judgement:
    """Several rules read one subject's judgement in a row, so the latest is kept."""
    latest = _latest[:]
    if latest and latest[0][0] is subject:
        return latest[0][1]
    judgement = _judge(subject)
    _latest[:] = [(subject, judgement)]
    return judgement


def _judge(subject: Subject) -> Judgement:
    claims = read_claims(subject.doc)
    succeeded = [call for call in subject.calls if call.error is None and call.role != "comment"] if any(claims) else []
    judgement = Judgement(claims, [(call, bind(call, claims, subject.symbols)) for call in succeeded], [])
    fits = any(call.role == "fit" for call in succeeded)
    seen: dict[Claim, list[Sighting]] = defaultdict(list)
    for call, binding in judgement.allowed_calls:
        if not (fits and call.role == "construct"):
            for sighting in _in_concert(list(_observed(call, binding, claims))):
                seen[sighting.observed.claim].append(sighting)
    for claim in claims:
        if claim.role != "input" or claim in seen:
            judgement.verdicts.append(_verdict(claim, seen[claim], subject, claims))
    return judgement


def _observed(call: Call, binding: Binding, claims: Claims) -> Iterator[Observed]:
    if call.result is not None and "yielded" in call.facts:
        parts = parts_of(call.result) if len(claims.yields) > 1 else [("", call.result)]
        for claim, (path, value) in zip(claims.yields, parts, strict=False):
            if claim.alternatives and call.facts["yielded"] == len(claims.yields) == len(parts):
                yield Observed(claim, call, binding, value, path)
    elif call.result is not None:
        for results in claims.results:
            for slot, (path, value) in paired(results, call.result, binding.scopes[0]):
                if slot.claim and slot.claim.alternatives:
                    yield Observed(slot.claim, call, binding, value, path)
    elif call.role != "call":
        weights = (
            claim
            for claim in claims.inputs
            if claim.listed and claim.position is None and claim.name not in call.options
        )
        for claim in (*claims.attributes, *weights):
            if claim.name in call.attributes and claim.alternatives:
                yield Observed(claim, call, binding, call.attributes[claim.name], f".{claim.name}")


def _in_concert(values: list[Observed]) -> Iterator[Sighting]:
    """Judge the values of one call, each with the sizes that the others give to the symbols that they share."""
    alone = [sight(each) for each in values]
    voters = [each for each in alone if each.outcome == "fits" and _is_sole_reading(each)]
    for sighting in alone:
        votes = Counter(pair for each in voters if each is not sighting for pair in each.comparison.free)
        names = Counter(name for name, _ in votes)
        agreed = {name: size for name, size in votes if names[name] == 1}
        twin = any(each.outcome == "fits" and each.observed.path == sighting.observed.path for each in alone)
        if sighting.outcome == "breaks" and twin:
            yield replace(sighting, outcome="doubtful", reason="another section gives this result a shape that holds")
            continue
        if sighting.outcome != "fits" or not agreed:
            yield sighting
            continue
        shared = sight(sighting.observed, agreed)
        disputed = [pair for pair in agreed.items() if any(pair[0] in str(each) for each in shared.comparison.wrong)]
        if shared.outcome == "breaks" and any(votes[pair] < 2 for pair in disputed):
            shared = replace(shared, outcome="doubtful", reason=f"another entry gives `{disputed[0][0]}` another size")
        yield shared


def _is_sole_reading(sighting: Sighting) -> bool:
    alternative = sighting.alternative
    if alternative is None or alternative.loose or alternative.of != "array":
        return False
    return sum(each.shape.rank in (None, alternative.shape.rank) for each in sighting.observed.claim.promised) == 1


def _verdict(claim: Claim, sightings: list[Sighting], subject: Subject, claims: Claims) -> Verdict:
    fitting = [each for each in sightings if each.outcome == "fits"]
    broken, doubtful = [], []
    for sighting in sorted(
        (each for each in sightings if each.outcome in ("breaks", "doubtful")), key=lambda each: simplicity(each.call)
    ):
        reason = sighting.reason or excuse(sighting, fitting, subject, claims)
        if reason:
            doubtful.append(replace(sighting, reason=reason))
        else:
            broken.append(sighting)
    return Verdict(claim, sightings, broken, doubtful)


def simplicity(call: Call) -> tuple[object, ...]:
    """Order calls by how well they show a fault: runnable, with few options, and with small and distinct sizes."""
    shapes = [value.shape for value in (*call.fitted.values(), *call.arguments.values()) if value.shape]
    ambiguous = int(any(len(set(shape)) < len(shape) or 1 in shape for shape in shapes))
    # Of the calls with an axis of size 1, the one with a batch of one says most.
    ambiguous += any(1 in shape[1:] and shape[0] != 1 for shape in shapes[:1])
    return (
        not call.expression,
        len(call.changed),
        ambiguous,
        sum(map(math.prod, shapes)),
        len(call.setup),
        call.expression,
    )


def checked(verdict: Verdict, subject: Subject) -> Checked:
    claim, fitting = verdict.claim, verdict.fitting
    if verdict.broken:
        return Checked(claim.at, "contradicted", claim.about)
    if any(_compares_sizes(each) for each in fitting):
        return Checked(claim.at, "verified", claim.about)
    if fitting:
        comparison = fitting[0].comparison
        names = dict.fromkeys([*comparison.missing, *(name for name, _ in comparison.free)])
        reason = f"nothing gives a size to {', '.join(f'`{name}`' for name in names) or 'its axes'}"
        return Checked(claim.at, "rank_only", claim.about, reason, "say what that is in a where-clause or in `symbols`")
    if verdict.doubtful:
        remedy = 'state each case as a shape with a condition, such as "(N, 1) if keepdims is True"'
        return Checked(claim.at, "unchecked", claim.about, f"it did not hold, but {verdict.doubtful[0].reason}", remedy)
    if verdict.sightings:
        return Checked(
            claim.at, "unchecked", claim.about, verdict.sightings[0].reason, "add an example in which it applies"
        )
    return never_seen(claim, subject)


def _compares_sizes(sighting: Sighting) -> bool:
    scalar = sighting.sizes == () and sighting.alternative is not None and not sighting.alternative.loose
    return (sighting.comparison.compared > 0 or scalar) and not sighting.comparison.missing


def never_seen(claim: Claim, subject: Subject) -> Checked:
    remedy: str | None = "add an example that makes such a call"
    if not claim.alternatives:
        reason, remedy = (
            "the shape is given in words or in a notation that cannot be read",
            "write it as a list of sizes",
        )
    elif subject.not_run:
        reason, remedy = subject.not_run, None
    elif claim.role == "yield" and not any("yielded" in call.facts for call in subject.calls):
        reason, remedy = subject.probe_trouble or "no probe got a first item from it", None
    elif not any(call.error is None and call.role != "comment" for call in subject.calls):
        reason = subject.probe_trouble or "no example calls it, and no probe could"
    elif claim.role == "attribute":
        reason = subject.probe_trouble or "no instance had this attribute"
    elif claim.role == "input":
        reason = "no call that succeeded passed it in this shape"
    elif not any(call.result for call in subject.calls):
        reason = subject.probe_trouble or "no example calls an instance, and no probe could"
    else:
        reason = "no call had both inputs of the documented shapes and results that pair with the documented ones"
    return Checked(claim.at, "unchecked", claim.about, reason, remedy)
