"""Reasons to doubt that a call is a fair test of a claim: its inputs may be ones that the docstring rules out."""

import re

from seqcli.docstrings.claims.model import Claims
from seqcli.docstrings.model import Doc
from seqcli.lint.verdicts.options import words_in
from seqcli.lint.verdicts.sightings import Sighting
from seqcli.runtime.binding import BATCH
from seqcli.shapes.conditions import UNREAD
from seqcli.shapes.expressions import parse_expression
from seqcli.shapes.notation import plain, unmarked
from seqcli.shapes.shape import Named, Shape, Variadic
from seqcli.shapes.unify import compare

_SEVERAL_AXES = re.compile(r"(?:batch_|spatial_)?dims|(?:\w+_)?shape")
_COUNTS_AXES = re.compile(r"(?:n|num)_?(?:dims?|axes)")
_ONLY_ONE_RANK = re.compile(r"\bonly\s+(?:\S+\s+){0,3}?\(?\d-?(?:D|dim)", re.IGNORECASE)
_INEQUALITY = re.compile(r"(\b(?:[Ii]f|[Ww]hen|[Ff]or) )?\b([A-Za-z]\w{0,30} ?[<>]=? ?\w{1,30})\b(?! ?[-+*/(\[])")
_DIVISIBLE = re.compile(
    r"\b(?:be|are|is) (?:an? )?(?:(?:(?:evenly )?divisible by|multiples? of) (?P<divisor>\w+)(?! ?[-+*/(\[])"
    r"|(?P<parity>even|odd)|(?:evenly )?divisible|multiples? of|powers? of)\b"
)


def doubt_about_call(broken: Sighting, ever_holds: bool, doc: Doc, claims: Claims) -> str | None:
    call = broken.call
    if call.role == "inner":
        return "the library made this call itself, so it cannot be shown on its own"
    if "yielded" in call.facts and _is_short(broken):
        return "the only item seen may be a last and shorter one"
    if "guessed" in call.facts and (ever_holds or not _copies_a_shape(broken)):
        name = call.facts["guessed"][0].rpartition(" ")[2]
        return f"the rank of `{name}` is not documented, so the probe had to guess it"
    has_one = "one" in call.facts or (call.origin == "probe" and 1 in call.instance_sizes.values())
    if has_one and ever_holds and any(not isinstance(each, Variadic) for each in broken.comparison.wrong):
        return "an axis of size 1 may have been broadcast"
    if broken.scope.stars and _ONLY_ONE_RANK.search(unmarked(doc.text)):
        return "the docstring restricts the rank of the input in words"
    counter = next(filter(_COUNTS_AXES.fullmatch, call.given), None)
    if counter and call.origin == "probe" and ever_holds and broken.scope.stars:
        return f"`{counter}` counts axes, and the probe's input may have too few for it"
    if reason := _against_stated_limit(broken, doc, ever_holds) or (ever_holds and _from_undocumented_array(broken)):
        return reason
    if warning := _warning_about(broken):
        return f"the call warned that {warning}"
    return _batch_from_elsewhere(broken, claims) or _symbol_of_two_meanings(broken)


def _against_stated_limit(broken: Sighting, doc: Doc, ever_holds: bool) -> str | None:
    text, scope = plain(unmarked(doc.text)), broken.scope
    axes = {*Shape(broken.comparison.wrong).names, "height", "width", "length", "dimensions", "dimension"}
    for found in _DIVISIBLE.finditer(text) if broken.comparison.wrong else ():
        subjects = axes & words_in(text[max(found.start() - 40, 0) : found.start()])
        divisor = found["divisor"] or {"even": "2"}.get(found["parity"], UNREAD)
        truths = [scope.holds(parse_expression(f"{name} % {divisor} == 0")) for name in subjects & scope.sizes.keys()]
        unsure = subjects and (not truths or None in truths)
        if False in truths or (unsure and (ever_holds or broken.call.origin == "probe")):
            return f'the docstring restricts the sizes with "{found[0]}"'
    for found in _INEQUALITY.finditer(text):
        limit = None if found[1] else parse_expression(found[2])
        if limit and limit.names <= scope.sizes.keys() and scope.holds(limit) is False:
            return f"the docstring asks for {limit.text}"
    return None


def _is_short(broken: Sighting) -> bool:
    """Tell whether the one wrong axis is an option's, and smaller than that."""
    wrong = broken.comparison.wrong
    limit = broken.scope.values.get(str(wrong[0])) if len(wrong) == 1 else None
    return type(limit) is int and broken.sizes is not None and 0 < broken.sizes[0] < limit


def _from_undocumented_array(broken: Sighting) -> str | None:
    """A probe has resized an array that has no documented shape, and the result has followed."""
    bound = [*broken.scope.sizes.values(), *(size for each in broken.scope.stars.values() for size in each[0])]
    unexplained = set(broken.sizes or ()) - set(bound)
    claimed = {each.name for each in broken.observed.binding.fitting}
    for name, value in broken.call.arguments.items() if broken.call.origin == "probe" and claimed else ():
        if value.kind == "array" and name not in claimed and unexplained & set(value.shape or ()):
            return f"`{name}` has no documented shape, and the probe may have given it one that is not allowed"
    return None


def _symbol_of_two_meanings(broken: Sighting) -> str | None:
    if broken.alternative is None or not broken.sizes:
        return None
    shape, scope, claim = broken.alternative.shape, broken.scope, broken.observed.claim
    given = {name: size for name in shape.names & scope.sizes.keys() if type(size := scope.values.get(name)) is int}
    if given and compare(shape, broken.sizes, scope.with_sizes(given)).fits:
        return f"`{min(given)}` names both an axis of an input and an option"
    plural = sorted(filter(_SEVERAL_AXES.fullmatch, shape.names - scope.sizes.keys()))
    if plural and len(broken.sizes) > len(shape.dimensions):
        return f"`{plural[0]}` may stand for several axes"
    unknown = all(isinstance(each, Named) for each in shape.dimensions) and not shape.names & scope.sizes.keys()
    if unknown and shape.rank == broken.sizes[-1] > len(broken.sizes) and "shape" not in f"{claim.type} {claim.words}":
        return "the brackets may list the components of the last axis"
    return None


def _batch_from_elsewhere(broken: Sighting, claims: Claims) -> str | None:
    """Say so if something that the claim does not speak of may have set the leading axes."""
    call, sizes = broken.call, broken.sizes
    if broken.alternative is None or sizes is None or not broken.alternative.shape.dimensions:
        return None
    shape = broken.alternative.shape
    first, *rest = shape.dimensions
    if shape.rank is None:
        for name, size in broken.scope.sizes.items():
            apart = any(axes[:1] != (size,) for group in broken.scope.stars.values() for axes in group)
            if BATCH.fullmatch(name) and name not in shape.names and size > 1 and apart:
                return f"the batch `{name}` of another input may have been broadcast"
        claimed = {each.name for each in broken.observed.binding.fitting}
        for name, value in call.options.items():
            if value.kind == "array" and value.shape and name not in claimed and value.shape[:1] == sizes[:1] != (1,):
                return f"`{name}` may have been broadcast"
    named = {name for claim in claims.inputs for each in claim.alternatives for name in each.shape.names}
    unbatched = BATCH.fullmatch(str(first)) and compare(Shape(tuple(rest)), sizes, broken.scope).fits
    if unbatched and call.class_name and not call.given and str(first) not in named:
        return "the instance holds no batch"
    return None


def _warning_about(broken: Sighting) -> str | None:
    """Return a warning in which the code says that it does not go by an option that the shape names."""
    return next((text for text in broken.call.facts.get("warnings", ()) if broken.wrong_names & words_in(text)), None)


def _copies_a_shape(broken: Sighting) -> bool:
    return broken.alternative is not None and str(broken.alternative.shape).endswith(".shape")
