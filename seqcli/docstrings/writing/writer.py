"""Write shapes into a docstring, and keep those that the reader then reads as they were meant."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from seqcli.docstrings.claims.entries import read_slots
from seqcli.docstrings.claims.reader import read_claims
from seqcli.docstrings.contract import Contract
from seqcli.docstrings.model import Doc, Entry
from seqcli.docstrings.sections.reader import read_doc
from seqcli.docstrings.writing.additions import GLUE, Addition, Notation
from seqcli.docstrings.writing.habits import ARRAY_TYPE, Habits, dialect_of
from seqcli.docstrings.writing.layout import Frame, Insertion, Layout
from seqcli.plans.claims import Claim
from seqcli.plans.signature import Parameter
from seqcli.shapes.shape import Named, parse_shapes, split_outside_brackets

# A shape is tried in the project's notation, then in its description, and then in our own notation.
_ATTEMPTS = 3
_OWN_WORDS = re.compile(r"\b[Ss]haped?\b")
# A lone letter in a type is a size in some notation.
_OWN_TYPE = re.compile(r"""^[(\[]|(?<![\w\]])[(\[][^=]*[,x]|\bsize\b|(?<![\w.'"`=-])(?![aA] )[A-Za-z](?![\w.'"`-])""")
# Sizes between marks of any kind may be a shape that we cannot read, and a second one could contradict it.
_MARKED_SIZES = re.compile(
    r"(?<![\w\]])[(\[{<|](?=[^)\]}>|]{0,40}?\b(?:[A-Z]|n|n_\w+)\b)"
    r"(?:[^\w)\]}>|]*+(?:[A-Za-z]\d?|\d+|n_\w+)\b){1,8}+[ ,]*[)\]}>|]"
    r"|(?<![\w\]])\[(?=[\d ,;]*[^\W\d])\w+(?:[ ,;]+\w+){1,7}\]"
)
_NO_ARRAY = re.compile(
    r"(?i)(?:(?:Optional\[)?(?:int|float|bool|complex|number|scalar|str|string|dict|set|callable|function|None|optional|or)"
    r"\b[\]\s,|]*)+(?:[<>(\[].*|default.*)?"
)


@dataclass(frozen=True)
class Written:
    text: str
    # In order, with offsets into the old text.
    insertions: tuple[Insertion, ...] = ()
    # The claim that the new text makes for each shape, and why each of the others was left.
    claims: Mapping[Addition, Claim] = field(default_factory=dict)
    left: Mapping[Addition, str] = field(default_factory=dict)


def is_missing(addition: Addition, contract: Contract, parameters: Sequence[Parameter]) -> bool:
    """Tell whether neither the docstring nor an annotation says anything of a value's shape."""
    claims = contract.claims
    if addition.role == "input":
        names = [each.name for each in parameters]
        return addition.name in names and not any(
            each.name == addition.name or (each.name not in names and each.position == names.index(addition.name))
            for each in (*claims.inputs, *contract.restated_inputs)
        )
    index, count = addition.member or (0, 1)
    return not claims.yields and not any(
        slot.claim
        for results in claims.results
        for slot in (results.slots[index : index + 1] if len(results.slots) == count else results.slots)
    )


def write_shapes(
    doc: Doc, parameters: Sequence[Parameter], additions: Sequence[Addition], habits: Habits, frame: Frame
) -> Written:
    attempts = dict.fromkeys(additions, 0)
    left: dict[Addition, str] = {}
    layout = Layout(doc, parameters, frame, Notation(habits, habits.dialect_for(doc), dict(_spellings(doc))))
    while attempts:
        insertions = _closed(sorted(_insertions(layout, attempts, left), key=lambda each: each.offset), layout)
        text, claims = _read_back(doc, insertions)
        if text is None:
            left |= dict.fromkeys(attempts, "more text would change how the docstring's own shapes are read")
        elif len(claims) == len(attempts):
            return Written(text, insertions, claims, left)
        for each in attempts.keys() - claims.keys():
            attempts[each] += 1
            if attempts[each] == _ATTEMPTS:
                left.setdefault(each, "its entry has no place where a shape would be clear")
        attempts = {each: attempt for each, attempt in attempts.items() if each not in left}
    return Written(doc.text, left=left)


def _spellings(doc: Doc) -> Iterator[tuple[str, str]]:
    for each in (alternative for claim in read_claims(doc) for alternative in claim.promised):
        words = split_outside_brackets(each.at.flat()[1:-1].rstrip(", "), ",")
        if len(words) == len(each.shape.dimensions):
            yield from ((a.name, b) for a, b in zip(each.shape.dimensions, words, strict=True) if isinstance(a, Named))


def _insertions(layout: Layout, attempts: Mapping[Addition, int], left: dict[Addition, str]) -> Iterator[Insertion]:
    doc = layout.doc
    new: dict[str, tuple[str, tuple[Addition, ...]]] = {}
    for entry, group, is_tuple in _groups(doc, list(attempts), left):
        attempt = max(attempts[each] for each in group)
        section = next((each for each in doc.sections if entry in each.entries), None)
        notation = replace(layout.notation, dialect=(section and dialect_of(doc, section)) or layout.notation.dialect)
        notation = replace(notation, habits=Habits()) if attempt == _ATTEMPTS - 1 else notation
        own = replace(layout, notation=notation)
        *first, last = [notation.shapes(each) for each in (group if is_tuple else group[:1])]
        shapes = f"{', '.join(first)} and {last}" if first else last
        if entry is None:
            new[group[0].name if group[0].role == "input" else ""] = shapes, group
            continue
        in_type = not (attempt or is_tuple or group[0].has_cases)
        in_type = in_type and notation.habits.way("place", notation.dialect) == "type"
        found = own.into_type(entry, shapes) if in_type else None
        if found := found or own.into_description(entry, shapes, "shapes" if is_tuple else "shape"):
            yield Insertion(*found, group)
    result = new.pop("", None)
    listed = list(layout.entries("parameters", new)) if new else []
    yield from listed
    if result:
        title, *items = layout.entries("returns", {"": result})
        # A blank line would cut a list of fields in two.
        yield from items if layout.notation.dialect == "fields" and listed else (title, *items)


def _groups(
    doc: Doc, additions: list[Addition], left: dict[Addition, str]
) -> Iterator[tuple[Entry | None, tuple[Addition, ...], bool]]:
    """Yield each entry with the shapes that it is to state, and whether they are those of a whole tuple."""
    owners: dict[Entry | Addition, list[Addition]] = {}
    named = {name.text: entry for entry in doc.entries("parameters", "inputs") for name in entry.names}
    entries = doc.entries("returns", "outputs")
    described = [each for each in entries if each.names or each.description.text] or entries
    listed = [entry for entry in described for _ in entry.names or [None]]
    members = tuple(each for each in additions if each.member)
    is_whole = bool(members) and len(listed) < 2 and all(each.member != (0, 1) for each in members)
    for each in additions:
        index, count = each.member or (0, 1)
        is_optional = all(slot.optional for entry in listed[count:] for slot in read_slots(entry))
        if each.role == "input":
            owners.setdefault(named.get(each.name, each), []).append(each)
        elif is_whole and (len(members) < count or any(member.has_cases for member in members)):
            left[each] = "the members of the tuple need an entry each"
        elif is_whole or not listed:
            owners.setdefault(listed[0] if listed else members[0] if members else each, []).append(each)
        elif len(listed) >= count and is_optional:
            owners.setdefault(listed[index], []).append(each)
        else:
            left[each] = f"the docstring lists {len(listed)} results, and calls give {count}"
    for owner, group in owners.items():
        entry, is_tuple = owner if isinstance(owner, Entry) else None, is_whole and group[0].role == "result"
        declared = entry.type.flat() if entry else ""
        words = f"{declared} {entry.description.text}" if entry else ""
        if _OWN_WORDS.search(words) or _MARKED_SIZES.search(words) or _OWN_TYPE.search(declared):
            left |= dict.fromkeys(group, "its entry speaks of a shape already")
        elif _NO_ARRAY.fullmatch(declared.removesuffix("optional")) and not ARRAY_TYPE.search(declared):
            left |= dict.fromkeys(group, "its entry gives it a type that is no array")
        elif entry and not is_tuple and (len(group) < len(entry.names) or len({each.cases for each in group}) > 1):
            left |= dict.fromkeys(group, "it shares its entry with a value of another shape")
        else:
            yield entry, tuple(group), is_tuple


def _closed(insertions: list[Insertion], layout: Layout) -> tuple[Insertion, ...]:
    """Give the closing quotes a line of their own after a new entry, and the next section its blank line."""
    text, closed = layout.doc.text, []
    for index, each in enumerate(insertions):
        closed.append(each._replace(text=each.text.replace(GLUE, " ")))
        is_last = all(other.offset != each.offset for other in insertions[index + 1 :])
        rest = text[each.offset :]
        if is_last and each.text.startswith("\n") and not rest.strip(" \t"):
            closed.append(Insertion(each.offset, "\n" + layout.margin.removesuffix(rest)))
    return tuple(closed)


def _read_back(doc: Doc, insertions: Sequence[Insertion]) -> tuple[str | None, dict[Addition, Claim]]:
    """Return the new text, unless it has lost or changed a claim, and the claims that say what was meant."""
    text, position, spans = "", 0, []
    for each in insertions:
        text += doc.text[position : each.offset] + each.text
        spans.append(range(len(text) - len(each.text), len(text)))
        position = each.offset
    text += doc.text[position:]
    claims = list(read_claims(read_doc(text)))
    found: dict[Addition, Claim] = {}
    others = [claim for claim in claims if not any(claim.at.start in span for span in spans)]
    if Counter(map(_meaning, others)) != Counter(map(_meaning, read_claims(doc))):
        return None, {}
    for each, span in zip(insertions, spans, strict=True):
        own = [claim for claim in claims if claim.at.start in span]
        if len(own) == len(each.states) and all(map(_says, own, each.states)):
            found |= dict(zip(each.states, own, strict=True))
    return text, found


def _meaning(claim: Claim) -> object:
    return claim.about, tuple((each.shape, each.loose, each.condition) for each in claim.alternatives)


def _says(claim: Claim, addition: Addition) -> bool:
    def plain(shape: object) -> str:
        return str(shape).replace(" ", "").replace("(*,", "(...,").replace("(*)", "(...)")

    has_condition = bool(addition.cases[0][1])
    meant = [
        (plain(shape), has_condition)
        for axes, _ in addition.cases
        for shape in parse_shapes(", ".join(axes) + "," * bool(axes))
    ]
    # "float or ndarray" allowed a number before, too.
    read = [each for each in claim.promised if each.of != "items" and (each.shape.dimensions or addition.cases[1:])]
    return claim.role == addition.role and meant == [(plain(each.shape), bool(each.condition)) for each in read]
