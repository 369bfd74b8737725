"""Reasons not to call a mismatch an error: the docstring hedges, or describes the exception in words."""

import re
from collections.abc import Iterator

from seqcli.docstrings.claims.mentions import mentions, sentences
from seqcli.docstrings.claims.model import Claims
from seqcli.docstrings.model import Fragment
from seqcli.lint.subject import Subject
from seqcli.lint.verdicts.doubts import doubt_about_call
from seqcli.lint.verdicts.options import (
    SPEAKS_OF_RESULT,
    excuse_by_bound,
    excuse_by_option,
    setting_of,
    understood,
    words_in,
)
from seqcli.lint.verdicts.sightings import Sighting
from seqcli.shapes.conditions import CLASSES
from seqcli.shapes.notation import plain, unmarked
from seqcli.shapes.shape import Shape, Variadic
from seqcli.shapes.unify import compare

_HEDGE = re.compile(
    r"\b(?:at most|or (?:fewer|less|more|smaller|larger)|up to|typically|usually|generally|roughly|approximately"
    r"|except|unless"
    r"|(?:may|can|might|could) (?:\w+ )?(?:differ|vary|change|smaller|larger|fewer|less|shorter|longer|different))\b",
    re.IGNORECASE,
)
_CONDITIONAL = re.compile(
    r"\b(?:if|when\w*|unless|otherwise|case|cases|depend\w*|default|for (?!each|every|all|the\b)|or as|only|but"
    r"|instead|with \w+=)",
    re.IGNORECASE,
)
_SHAPE_TALK = re.compile(
    r"\b(?:shapes?|shaped|dimensions?|dims?|dimensional|[0-4]-?d|axis|axes|columns?|rows?|scalar|size|length"
    r"|lists?|tuple|squeez\w+"
    r"|flatten\w*|single|vector|matrix|per|broadcast\w*)\b",
    re.IGNORECASE,
)
_TWO_CLASSES = re.compile(r"\b(?:binary|(?:two|2)[- ]class\w*)", re.IGNORECASE)
SQUEEZES = re.compile(
    r"squeez|singleton|batch of (?:one|1)\b|(?:size|length|batch_size)(?: is| of| ==?)? ?(?:one|1)\b|\b(?:single"
    r"|only one)\b",
    re.IGNORECASE,
)


def excuse(broken: Sighting, fitting: list[Sighting], subject: Subject, claims: Claims) -> str | None:
    """`fitting` are the calls in which the same claim holds."""
    call = broken.call
    if reason := doubt_about_call(broken, bool(fitting), subject.doc, claims):
        return reason
    # A claim that never holds is wrong, whatever is said of special cases.
    special = bool(fitting or call.changed)
    return (
        _in_entry(broken, claims, special)
        or excuse_by_option(broken, fitting, subject, claims)
        or excuse_by_bound(broken, subject)
        or (_elsewhere(broken, subject) if special else None)
    )


def _sentences(fragment: Fragment) -> Iterator[tuple[Fragment, str]]:
    text = unmarked(fragment.text)
    for start, end in sentences(text):
        yield fragment.part(start, end), plain(text[start:end])


def _in_entry(broken: Sighting, claims: Claims, special: bool) -> str | None:
    claim, call = broken.observed.claim, broken.call
    formulas = [
        each.span[0]
        for group in claims.definitions.values()
        for each in group
        if each.value and not each.value.text.isidentifier()
    ]
    symbols = {name for each in claim.promised for name in each.shape.names}
    unbound = broken.wrong_names
    options = {name for name, value in {**call.options, **call.arguments}.items() if value.kind != "array"} - symbols
    is_tuple = broken.observed.value.type == "tuple"
    for sentence, text in (pair for part in claim.parts for pair in _sentences(part)):
        states_shape = any(sentence.start <= each.at.start < sentence.end for each in claim.promised)
        states_formula = any(sentence.start <= start < sentence.end for start in formulas)
        about_shape = states_shape or _SHAPE_TALK.search(text) or symbols & words_in(text) or is_tuple
        if about_shape and (hedge := _HEDGE.search(text)):
            return f'the entry hedges with "{hedge[0]}"'
        if call.role == "construct" and re.search(r"\b(?:before|until|at first|initially|after|once)\b", text):
            return "the entry may describe the attribute as it is after some use"
        if "broadcast" in text and any(isinstance(each, Variadic) for each in broken.comparison.wrong):
            return "the entry speaks of broadcasting"
        if states_shape and not broken.comparison.wrong and re.search(r"\bstacked\b|\b[Oo]ne \w+ .* per \w", text):
            return "the entry may give the shape of one item in a stack"
        if states_shape or states_formula:
            if call.changed and re.search(r"\b(?:by|the) default\b(?!\))|\bor as\b", text):
                return "the shape is given for the default options"
            continue
        if any(
            re.search(rf"\b{re.escape(name)} (?:is|will be|equals|depends)\b", text)
            for name in unbound - {*claims.definitions}
        ):
            return "the entry defines the symbol in words"
        named = options & words_in(text)
        concerns_call = not named or named & call.changed.keys() or re.search(r"False|None|otherwise|default", text)
        if "depends on" in text and named and named <= understood(claim, claims):
            continue
        if special and about_shape and concerns_call and _CONDITIONAL.search(text):
            return "the entry describes special cases in words"
    return None


def _elsewhere(broken: Sighting, subject: Subject) -> str | None:
    claim, call, doc = broken.observed.claim, broken.call, subject.doc
    has_ones = 1 in broken.scope.sizes.values() or any(
        1 in axes for each in broken.scope.stars.values() for axes in each
    )
    lost_axis = has_ones and not broken.comparison.wrong
    if lost_axis and any(
        "squeez" in name and setting_of(call, name) == "True" for name in (*call.arguments, *call.options)
    ):
        return "an option says that axes of size 1 are squeezed"
    batched = broken.sizes is not None and broken.sizes[:1] == (1,) and not broken.comparison.wrong
    if batched and any(setting_of(call, name) == "False" for name in call.options if name.startswith("keepdim")):
        return "an option says that the result is given a batch axis"
    prose = [
        doc.lead,
        *(each.body for each in doc.sections if each.kind in ("notes", "other", "returns", "shape", "outputs")),
    ]
    others = [part for other in doc.entries("returns", "shape", "outputs") for part in (other.whole,) if other.names]
    for sentence, text in (pair for part in prose for pair in _sentences(part)):
        own = any(_overlap(part, sentence) for part in claim.parts)
        if lost_axis and SQUEEZES.search(text) and (own or _SHAPE_TALK.search(text)):
            return "the docstring warns that an axis of size 1 is special"
        if own or any(_overlap(each, sentence) for each in others) or not _SHAPE_TALK.search(text):
            continue
        names = words_in(text)
        if _CONDITIONAL.search(text) and (SPEAKS_OF_RESULT.search(text) or claim.name in names):
            if named := sorted(names & call.changed.keys()):
                return f"the docstring says elsewhere how `{named[0]}` changes the result"
            if _TWO_CLASSES.search(text) and broken.scope.values.get(CLASSES) == 2:
                return "the docstring describes the case of two classes elsewhere"
        if broken.sizes is not None and (shape := _fitting_mention(sentence, broken)):
            return f"the docstring mentions the shape {shape} elsewhere"
    return None


def _overlap(first: Fragment, second: Fragment) -> bool:
    return first.start < second.end and second.start < first.end


def _fitting_mention(sentence: Fragment, broken: Sighting) -> Shape | None:
    inputs = {each.shape for found in broken.observed.binding.fitting for each in found.claim.alternatives}
    shapes = (shape for each in mentions(sentence, "prose") if each.kind == "brackets" for shape in each.shapes)
    for shape in shapes:
        comparison = compare(shape, broken.sizes or (), broken.scope)
        if (
            comparison.fits
            and comparison.compared
            and not comparison.free
            and (shape not in inputs or SPEAKS_OF_RESULT.search(sentence.text))
        ):
            return shape
    return None
