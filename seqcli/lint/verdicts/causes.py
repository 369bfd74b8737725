"""Which kind of fault a contradiction is, so that exactly one rule reports it."""

import re
from itertools import permutations
from typing import Literal

from seqcli.docstrings.claims.model import Results, Slot
from seqcli.lint.verdicts import Judgement, Verdict, simplicity
from seqcli.lint.verdicts.options import LAYOUT_OPTION, moves_time_axis, to_blame, understood
from seqcli.lint.verdicts.pairing import parts_of
from seqcli.lint.verdicts.sightings import Observed, Sighting, sight
from seqcli.runtime.calls import Call
from seqcli.shapes.shape import Variadic

Cause = Literal["order", "layout", "axis", "batch of one", "shape"]

_BATCH = re.compile(r"N|B|BS|n|\w*batch\w*|n_samples|n_queries|\*|\.\.\.")
_MOST_REORDERED = 5


def cause_of(verdict: Verdict, judgement: Judgement) -> Cause:
    if not verdict.broken:
        return "shape"
    if any(verdict.claim is slot.claim for results, _, _ in misordered(judgement) for slot in results.slots):
        return "order"
    if verdict.fitting and verdict.claim.role == "result":
        causes = {_special_cause(each, verdict, judgement) for each in verdict.broken}
        if "shape" not in causes:
            return _special_cause(verdict.broken[0], verdict, judgement)
    return "shape"


def layout_option(broken: Sighting, verdict: Verdict, judgement: Judgement) -> str | None:
    """Return the layout or axis option that the claim ignores and that breaks it."""
    known = understood(verdict.claim, judgement.claims)
    disputed = {str(each) for each in broken.comparison.wrong}
    # A claim is not tied to one layout if it holds in the other only because its symbols mean nothing there.
    if all(disputed & dict(each.comparison.free).keys() for each in verdict.fitting):
        return None
    for name in to_blame(broken, verdict.fitting):
        words = broken.call.changed.get(name, "")
        if name not in known and (LAYOUT_OPTION.fullmatch(name) or moves_time_axis(name, words, judgement.claims)):
            return name
    return None


def _special_cause(broken: Sighting, verdict: Verdict, judgement: Judgement) -> Cause:
    if option := layout_option(broken, verdict, judgement):
        return "layout" if LAYOUT_OPTION.fullmatch(option) else "axis"
    batches = [size for name, size in broken.scope.sizes.items() if _BATCH.fullmatch(name)][:1]
    batches += [axes[0][0] for label, axes in broken.scope.stars.items() if axes[0] and not batches]
    wrong = broken.comparison.wrong
    lost_axis = not wrong or (isinstance(wrong[0], Variadic) and (broken.sizes or ())[:1] != (1,))
    # Code that squeezes the batch squeezes any other axis of size 1 too.
    squeezed_elsewhere = "one" in broken.call.facts and any(
        each is not broken and _BATCH.fullmatch(each.call.facts.get("one", "")) for each in verdict.broken
    )
    return "batch of one" if lost_axis and (batches == [1] or squeezed_elsewhere) else "shape"


def misordered(judgement: Judgement) -> list[tuple[Results, Call, list[Slot]]]:
    """Return each list of results whose shapes all fit in one other order, with a call and that order."""
    found = []
    broken = {verdict.claim: verdict.broken[0] for verdict in judgement.verdicts if verdict.broken}
    for results in judgement.claims.results:
        sightings = [broken[slot.claim] for slot in results.slots if slot.claim in broken]
        if not sightings or not 1 < len(results.slots) <= _MOST_REORDERED:
            continue
        observed = min(sightings, key=lambda each: simplicity(each.call)).observed
        parts = parts_of(observed.call.result) if observed.call.result and not observed.call.result.fields else []
        if len(parts) != len(results.slots):
            continue
        orders = [
            order
            for order in permutations(results.slots)
            if all(
                (slot.claim is None and part.kind != "array")
                or (
                    slot.claim is not None
                    and sight(Observed(slot.claim, observed.call, observed.binding, part)).outcome == "fits"
                )
                for slot, (_, part) in zip(order, parts, strict=True)
            )
        ]
        if orders:
            closest = max(orders, key=lambda order: sum(a is b for a, b in zip(order, results.slots, strict=True)))
            found.append((results, observed.call, list(closest)))
    return found
