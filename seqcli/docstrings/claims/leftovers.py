"""Shapes that no entry holds: those that state an input's shape once more, and those tied to no value."""

import re
from collections.abc import Iterator

from seqcli.docstrings.claims.mentions import Mention, mentions
from seqcli.docstrings.claims.runs import ARRAY_WORD, runs
from seqcli.docstrings.model import Doc
from seqcli.docstrings.prose.layouts import is_layout_option
from seqcli.plans.claims import Alternative, Claim, Claims
from seqcli.plans.fragments import Fragment
from seqcli.shapes.conditions import parse_condition
from seqcli.shapes.notation import unmarked
from seqcli.shapes.shape import Shape

_LOOK_BACK = 120
_SHAPE = re.compile("hape")
_PRODUCT_SIGN = re.compile(r"x(?<=[\sA-Z\d]x)[\sA-Z\d]|\u00d7|\\times|-by-")
_ARRAY_NEXT = re.compile(rf"\s*(?:-?\w+\s+)?(?:{ARRAY_WORD})\b", re.IGNORECASE)
_ANNOUNCEMENT = re.compile(r"shape[sd]?\W+(?:(?:is|of|be)\W+)?", re.IGNORECASE)
_ANNOUNCED = re.compile(rf"\b{_ANNOUNCEMENT.pattern}$", re.IGNORECASE)
_SUBJECT = re.compile(
    r"(?<![\w'\".\[])(\w+)\s+(?:(?:does|do|is|are|must|should|not|be|has|have|an?|array|tensor|matrix|of|with|the)\s+)*"
    r"shaped?\s*$"
)
_LAST_CHOICE = re.compile(r"""(["']\w+["'])[^"'.]*$""")


def leftover_shapes(doc: Doc, claims: Claims) -> Iterator[Claim | Fragment]:
    """Yield a claim for each that has an input for its subject. The others are only places."""
    read = [part for claim in claims if not claim.annotated for part in (claim.at, *claim.parts)]
    options = {name.text: entry for entry in doc.entries("parameters") for name in entry.names}
    inputs = {*options, *(name.text for entry in doc.entries("inputs") for name in entry.names)}
    promised = [each for claim in claims if not claim.annotated for each in claim.promised]
    stated = [*(each.at for each in promised), *(claim.at for claim in claims if not claim.annotated)]

    def is_new(at: Fragment, shapes: tuple[Shape, ...]) -> bool:
        return not any(map(at.overlaps, stated)) and all(each.shape not in shapes for each in promised)

    announced = list(_announced(doc, read, stated))
    for at, sizes in _products(doc):
        if is_new(at, sizes) and not any(at.overlaps(each) for _, each, _ in announced):
            yield at
    for mention, at, before in announced:
        if any(each.start <= at.start < each.end for each in read):
            # An entry may go on to give a shape of something else, such as a field.
            yield from [at] if is_new(at, mention.shapes) else []
            continue
        around = (name for name, entry in options.items() if entry.whole.start <= at.start < entry.whole.end)
        layout = next((name for name in around if is_layout_option(name, options[name])), None)
        subject, choice = _SUBJECT.search(before), _LAST_CHOICE.search(before) if layout else None
        name = subject[1] if subject and mention.shapes and (choice or not layout) else ""
        is_first = name in ("input", "inputs")
        if name in inputs or is_first:
            condition = parse_condition(f"{layout} is {choice[1]}") if choice else None
            shapes = tuple(Alternative(shape, at, condition) for shape in mention.shapes)
            yield Claim("input", name, at, shapes, listed=is_first, position=0 if is_first else None)
        elif not layout:
            yield at


def _prose(doc: Doc, cue: re.Pattern[str]) -> Iterator[Fragment]:
    """Yield the text of each part up to its code, if it has the cue."""
    parts = (doc.lead, *(each.body for each in doc.sections if each.kind != "examples")) if cue.search(doc.text) else ()
    for part in parts:
        if cue.search(text := re.split(r">>>|```|::\n", part.text, maxsplit=1)[0]):
            yield part.part(0, len(text))


def _products(doc: Doc) -> Iterator[tuple[Fragment, tuple[Shape, ...]]]:
    """Yield each product of names that can only be a shape, as in "an n x m matrix" and "b x n x m"."""
    for prose in _prose(doc, _PRODUCT_SIGN):
        text, end = unmarked(prose.text), 0
        for run in (each for each in runs(text) if each.is_product and each.is_clean and each.shapes[0].names):
            is_long = run.joined_by == "words" and len(run.axes) > 2
            if run.start >= end and (is_long or _ARRAY_NEXT.match(text, run.end)):
                end = run.end
                yield prose.part(run.start, run.end), run.shapes


def _announced(doc: Doc, read: list[Fragment], stated: list[Fragment]) -> Iterator[tuple[Mention, Fragment, str]]:
    """Yield each shape that is announced as one, with its place and the words before it."""
    for prose in _prose(doc, _SHAPE):
        text = unmarked(prose.text)
        # Most sections announce no shape outside the claims, and need not be read again.
        if all(_is_read(found, prose.start, read, stated) for found in _ANNOUNCEMENT.finditer(text)):
            continue
        for mention in mentions(prose, "prose"):
            before = text[max(mention.start - _LOOK_BACK, 0) : mention.start]
            if mention.cued and mention.kind == "brackets" and _ANNOUNCED.search(before):
                yield mention, prose.part(mention.start, mention.end), before


def _is_read(announcement: re.Match[str], offset: int, read: list[Fragment], stated: list[Fragment]) -> bool:
    start, end = offset + announcement.start(), offset + announcement.end()
    if "(" in announcement[0] or "[" in announcement[0]:
        return any(each.start <= end and start < each.end for each in stated)
    return any(each.start <= start and end < each.end for each in read)
