"""How a project writes its shapes and sections, learnt from the docstrings that it has."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal

from seqcli.docstrings.claims.reader import read_claims
from seqcli.docstrings.claims.runs import ARRAY_WORD
from seqcli.docstrings.model import Doc, Section
from seqcli.docstrings.sections.fields import FIELD
from seqcli.plans.claims import Claim
from seqcli.plans.fragments import Fragment

Dialect = Literal["numpydoc", "google", "fields", "markdown"]
# The name of a habit, the dialect in which it was seen or "" for any, and one way of doing it.
_Vote = tuple[str, str, str]

# An array's type, with its module, its subscript and its markup.
ARRAY_TYPE = re.compile(
    rf"(?:(?::\w+)+:(?=`))?`*~?\b(?:\w+\.)*(?:{ARRAY_WORD})\b(?:\[(?:[^\[\]]|\[[^\[\]]*\])*\])?`*", re.IGNORECASE
)
_MARKUP = re.compile(r"(?:(?::\w+)+:(?=`))?`+$|\$$")
_TYPE_LINK = re.compile(r"[, ]*([(\[]?)(?:\w+ ){0,2}(?:shape|size)[ :=]*| ?")
_PROSE_LINK = re.compile(
    r"(?:[,.;]? (?:with|of|in)(?: a| the)?|[,.;]) (?:shaped?|size)(?: of| is)?[ :=]*$", re.IGNORECASE
)
_DEFAULTS = {
    "dialect": "numpydoc",
    "place numpydoc": "type",
    "place": "description",
    # In these forms, TYPE, SHAPE and NAME stand for what is filled in.
    "type": "TYPE of shape SHAPE",
    "description": ", with shape SHAPE",
    "markup": "SHAPE",
    "markup markdown": "`SHAPE`",
    "brackets": "()",
    "separator": ", ",
    "lone comma (": ",",
    "lone comma": "",
    "star": "...",
    "array": "ndarray",
    "noun": "array",
    "parameters numpydoc": "Parameters\n----------",
    "returns numpydoc": "Returns\n-------",
    "parameters google": "Args:",
    "returns google": "Returns:",
    "parameters markdown": "## Arguments\n",
    "returns markdown": "## Returns\n",
    "returns fields": ":returns:",
    "item markdown": "- `NAME`:",
    "item": "NAME:",
    "step": "    ",
}


class Habits:
    """The commonest way of doing each thing. With no docstrings, these are the defaults."""

    def __init__(self, docs: Iterable[Doc] = ()) -> None:
        votes: dict[str, Counter[str]] = defaultdict(Counter)
        for doc in docs:
            for habit, dialect, way in _votes(doc):
                votes[f"{habit} {dialect}".rstrip()][way] += 1
        self._learnt = {habit: max(sorted(ways), key=ways.__getitem__) for habit, ways in votes.items()}

    def way(self, habit: str, dialect: str = "") -> str:
        tables, keys = (self._learnt, _DEFAULTS), (f"{habit} {dialect}", habit)
        return next(table[key] for key in keys for table in tables if key in table)

    def dialect_for(self, doc: Doc) -> Dialect:
        """Return a docstring's own dialect, or the project's if it has no section that shows one."""
        listing = sorted(doc.sections, key=lambda each: not each.entries)
        return next(filter(None, (dialect_of(doc, each) for each in listing)), self.way("dialect"))  # type: ignore[arg-type]


def dialect_of(doc: Doc, section: Section) -> Dialect | None:
    """Return None for a directive, and for the text between two sections."""
    if not section.title.text:
        return "fields" if FIELD.match(section.body.text) else None
    before = line_before(doc.text, section.title.start).strip()
    if before.startswith("#"):
        return "markdown"
    if re.match(r"[:\s]*\n\s*[-=]{3}", doc.text[section.title.end :]):
        return "numpydoc"
    # Every dialect has "Note:" and "Example:" in its running text.
    return None if before.startswith("..") or section.kind in ("notes", "examples") else "google"


def line_before(text: str, offset: int) -> str:
    return text[text.rfind("\n", 0, offset) + 1 : offset]


def indent_at(text: str, offset: int) -> str:
    before = line_before(text, offset)
    return before[: len(before) - len(before.lstrip())]


def markup_around(text: str, at: Fragment) -> tuple[str, str]:
    found = _MARKUP.search(line_before(text, at.start))
    closing = found[0].rpartition(":")[2] if found else ""
    return (found[0], closing) if found and text.startswith(closing, at.end) else ("", "")


def _votes(doc: Doc) -> Iterator[_Vote]:
    for noun in re.findall(r"array|tensor", doc.text.lower()):
        yield "noun", "", noun
    for section in doc.sections:
        if section.kind in ("parameters", "returns") and section.entries and (dialect := dialect_of(doc, section)):
            yield "dialect", "", dialect
            yield from _of_section(doc.text, section, dialect)
            claims = (each for each in read_claims(doc) if section.body.start <= each.at.start < section.body.end)
            for claim in claims:
                yield from _of_claim(doc.text, claim, dialect)


def _of_section(text: str, section: Section, dialect: Dialect) -> Iterator[_Vote]:
    first = section.entries[0]
    for entry in section.entries:
        if found := ARRAY_TYPE.match(entry.type.text):
            yield from [("array", "", found[0])] * ("[" not in found[0] and "like" not in found[0].lower())
    if dialect == "fields" and section.kind == "returns":
        yield "returns", dialect, ":return:" if ":return:" in section.body.text else ":returns:"
    if dialect in ("google", "markdown") and "\n" in text[section.title.end : section.body.start]:
        start = section.title.start - len(line_before(text, section.title.start).lstrip())
        heading = text[start : text.rindex("\n", 0, section.body.start)]
        yield section.kind, dialect, "\n".join(map(str.strip, heading.split("\n")))
        outer, inner = indent_at(text, section.title.start), indent_at(text, section.body.start)
        if dialect == "google" and outer and inner != outer:
            yield "step", dialect, inner.removeprefix(outer)
        if section.kind == "parameters" and len(first.names) == 1:
            (name,) = first.names
            closing = text[name.end : name.end + 4]
            closing = closing[: len(closing) - len(closing.lstrip("`*"))]
            yield "item", dialect, f"{line_before(text, name.start).lstrip()}NAME{closing}:"


def _of_claim(text: str, claim: Claim, dialect: Dialect) -> Iterator[_Vote]:
    at = claim.at
    if claim.candidate or not (claim.promised and claim.parts and at.text[:1] + at.text[-1:] in ("()", "[]")):
        return
    opening, closing = markup_around(text, at)
    yield "markup", "markdown" * (dialect == "markdown"), f"{opening}SHAPE{closing}"
    yield "brackets", "", at.text[0] + at.text[-1]
    for comma in re.findall(r",\s*(?=[^\s)\]])", at.text):
        yield "separator", "", comma if comma == "," else ", "
    if claim.promised[0].shape.rank == 1:
        yield "lone comma", at.text[0], "," * ("," in at.text)
    for star in re.findall(r"(?<=^.)(?:\*|\.\.\.)(?=[,)\]])", at.text):
        yield "star", "", star
    declared, described = claim.parts
    part = declared if at.start < declared.end and declared.start <= at.start else described
    before = re.sub(r"\s+", " ", text[part.start : at.start - len(opening)])
    if part is described:
        yield "place", dialect, "description"
        if link := _PROSE_LINK.search(before):
            yield "description", "", f"{',' * link[0].startswith(' ')}{link[0]}SHAPE"
        return
    yield "place", dialect, "type"
    if not before and ARRAY_TYPE.search(text, at.end, declared.end):
        yield "type", "", "SHAPE TYPE"
    elif (array := ARRAY_TYPE.search(before)) and (link := _TYPE_LINK.fullmatch(before, array.end())):
        yield "type", "", f"TYPE{link[0]}SHAPE" + {"(": ")", "[": "]"}.get(link[1], "")
