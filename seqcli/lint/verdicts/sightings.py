"""Comparing one observed value with one claim."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from seqcli.docstrings.claims.mentions import ARRAY_WORD
from seqcli.docstrings.claims.model import Alternative, Claim
from seqcli.runtime.binding import Binding, applicable, sizes_under
from seqcli.runtime.calls import Call, Value
from seqcli.shapes.scope import Scope
from seqcli.shapes.shape import Named, Shape
from seqcli.shapes.unify import Comparison, compare

_CONTAINER = re.compile(r"\b(?:list|tuple|sequence|pair|iterable|dict)", re.IGNORECASE)
_OPEN_TYPE = re.compile(rf"[)\]][\s,]*(?:or|\|)\s+(?:sparse\s+)?(?:{ARRAY_WORD})\b[^(\[]*$", re.IGNORECASE)
_NO_FIT = Comparison(fits=False)
_RANKING = ("breaks", "doubtful", "silent", "fits")


@dataclass(frozen=True, slots=True)
class Observed:
    """A value that a claim speaks of. `path` leads to it from the call's result, or from its instance."""

    claim: Claim
    call: Call
    binding: Binding
    value: Value
    path: str = ""


@dataclass(frozen=True, slots=True)
class Sighting:
    observed: Observed
    outcome: Literal["fits", "breaks", "doubtful", "silent"]
    scope: Scope
    # The alternative that fits, or that comes closest.
    alternative: Alternative | None = None
    comparison: Comparison = _NO_FIT
    reason: str = ""

    @property
    def call(self) -> Call:
        return self.observed.call

    @property
    def sizes(self) -> tuple[int, ...] | None:
        found = sizes_under(self.alternative, self.observed.value) if self.alternative else []
        return found[0] if found else None

    @property
    def wrong_names(self) -> frozenset[str]:
        """The names in the wrong axes that no input has bound."""
        return Shape(self.comparison.wrong).names.difference(self.scope.sizes)


def sight(observed: Observed, sizes: dict[str, int] | None = None) -> Sighting:
    """Judge a value under the reading of the inputs that suits it best. `sizes` adds to what the inputs have bound."""
    scopes = [scope.with_sizes(sizes) if sizes else scope for scope in observed.binding.scopes]
    return max((_sight(observed, scope) for scope in scopes), key=lambda each: _RANKING.index(each.outcome))


def _sight(observed: Observed, scope: Scope) -> Sighting:
    claim, value = observed.claim, observed.value
    silent = Sighting(observed, "silent", scope)
    if value.kind in ("none", "text", "object"):
        return replace(silent, reason=f"the value was {'None' if value.kind == 'none' else f'a `{value.type}`'}")
    if value.length == 0 or (value.shape and 0 in value.shape):
        return replace(silent, reason="the value was empty")
    allowed = _parallel_to_inputs(applicable(claim.alternatives, scope), observed, scope)
    promised = [each for each in allowed if not each.loose]
    if not promised:
        return replace(silent, reason="its condition did not hold in any call")
    compared = [(each, comparison) for each in allowed if (comparison := _compare(each, value, scope))]
    fitting = [pair for pair in compared if pair[1].fits]
    if sure := [pair for pair in fitting if not pair[0].loose or not pair[1].free]:
        best = max(sure, key=lambda pair: (not pair[0].loose, not pair[1].missing, pair[1].compared))
        return Sighting(observed, "fits", scope, *best)
    if found := _other_reading_of_list(promised, value, scope):
        return Sighting(observed, "fits", scope, *found)
    if reason := _of_another_kind(claim, value, promised) or _of_one_member(claim, value, scope):
        return replace(silent, reason=reason)
    failed = [pair for pair in compared if not pair[0].loose] or [(promised[0], _NO_FIT)]
    closest = min(failed, key=lambda pair: (not pair[1].wrong, len(pair[1].wrong)))
    broken = Sighting(observed, "breaks", scope, *closest)
    if fitting:
        return replace(broken, outcome="doubtful", reason=f"the entry also mentions {fitting[0][0].shape}")
    if all(each.condition and scope.holds(each.condition) is None for each in promised):
        return replace(
            broken, outcome="doubtful", reason="the shape is given under a condition that cannot be evaluated"
        )
    return broken


def _compare(alternative: Alternative, value: Value, scope: Scope) -> Comparison | None:
    holds_arrays = any(item.kind == "array" and item.shape for item in value.items)
    if alternative.of == "array" and holds_arrays:
        return None
    shapes = sizes_under(alternative, value)
    if alternative.of == "items" and value.kind == "array" and value.shape is not None and value.dtype != "object":
        shapes = [value.shape]
    elif not shapes and value.kind == "sequence" and alternative.shape.rank == 1 and alternative.of == "array":
        shapes = [(value.length or 0,)]
    comparisons = [compare(alternative.shape, sizes, scope) for sizes in shapes]
    return min(comparisons, key=lambda each: each.fits, default=None)


def _other_reading_of_list(
    promised: list[Alternative], value: Value, scope: Scope
) -> tuple[Alternative, Comparison] | None:
    """In "list of arrays of shape (n,) or (n, k)", each item may take either shape, or `n` may count the items."""
    of_items = [each for each in promised if each.of == "items" and value.kind == "sequence"]
    for each in of_items:
        if (length := compare(each.shape, (value.length or 0,), scope)).fits and length.compared:
            return each, length
    fits = [
        [(each, found) for each in of_items if (found := compare(each.shape, item.shape, scope)).fits]
        for item in value.items
        if item.kind == "array" and item.shape is not None
    ]
    return fits[0][0] if fits and all(fits) else None


def _of_another_kind(claim: Claim, value: Value, promised: list[Alternative]) -> str | None:
    """Say why a value that fits no shape may be something that the entry allows all the same."""
    container = value.kind in ("sequence", "mapping")
    if value.dtype == "object" and all(len(each.shape.dimensions) > len(value.shape or ()) for each in promised):
        return "the value was an array of objects, which may hold the further axes"
    if claim.role == "yield" and value.kind == "array":
        return None
    if container and any(each.of == "items" for each in promised) and any(item.kind == "array" for item in value.items):
        return None
    if any(each.of != "array" for each in promised) or value.kind == "mapping" or _OPEN_TYPE.search(claim.type):
        return f"the value was a `{value.type}`, which the shape may not be about"
    if container and value.type not in ("list", "tuple") and value.type in claim.type:
        return f"the value was a `{value.type}`, and the shape may be that of one member"
    if container and (_CONTAINER.search(f"{claim.type} {claim.words}") or not any(item.shape for item in value.items)):
        return f"the value was a {value.type}, and the entry does not give the shape of its items"
    return None


def _of_one_member(claim: Claim, value: Value, scope: Scope) -> str | None:
    """Prose that gives several shapes for a tuple is about its members, even where we could not tell it apart."""
    several = len(claim.alternatives) > 1 or re.search(r"\band\b", claim.words) or claim.name[-1:].isdigit()
    shapes = [item.shape for item in value.items if item.shape is not None and value.type == "tuple"]
    if several and any(compare(each.shape, shape, scope).fits for each in claim.promised for shape in shapes):
        return "the value was a tuple, and the shape may be that of one member"
    return None


def _parallel_to_inputs(allowed: list[Alternative], observed: Observed, scope: Scope) -> list[Alternative]:
    """With "(N, C) or (C,)" for both input and result, the input's form calls for the like form of the result."""
    batched, single = (
        sorted(allowed, key=lambda each: -len(each.shape.dimensions)) if len(allowed) == 2 else (None, None)
    )
    if not (batched and single) or batched.condition or single.condition or observed.claim.role != "result":
        return allowed
    if not batched.shape.dimensions:
        return allowed
    batch, *rest = batched.shape.dimensions
    optional_in_input = any(
        {batch in each.shape.dimensions[:1] for each in found.claim.promised} == {True, False}
        for found in observed.binding.fitting
    )
    parallel = tuple(rest) == single.shape.dimensions and optional_in_input
    if parallel and str(batch) in scope.sizes:
        return [batched]
    return [single] if parallel and len(observed.binding.scopes) == 1 and isinstance(batch, Named) else allowed
