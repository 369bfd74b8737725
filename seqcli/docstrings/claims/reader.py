"""The shape claims of a docstring, as its author wrote them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, lru_cache, partial

from seqcli.docstrings.claims.entries import flat, read_claim, read_slots
from seqcli.docstrings.claims.fields import listed_fields
from seqcli.docstrings.claims.model import Claim, Claims, Results, Slot
from seqcli.docstrings.claims.where_clauses import LazyDefinitions
from seqcli.docstrings.model import Doc, Entry, Fragment, Section
from seqcli.docstrings.prose.behaviour import has_behaviour_claim

_OUTPUT_NAME = re.compile(r"out(?:put)?s?(?:_?\d+|_\w+)?|returns?|results?|loss|\w+_(?:out|output)", re.IGNORECASE)
_STATE_NAME = re.compile(r"weights?|bias|params", re.IGNORECASE)
_VARYING_COUNT = re.compile(
    r"\b(?:if|when|unless|optional\w*|depend\w*|otherwise|only|either|for\s+`*\w+=|attributes?|fields?)\b",
    re.IGNORECASE,
)
_RETURNS_IN_PROSE = re.compile(r"(?:^|(?<=\. )|(?<=\n\n))\s*Returns? (?:an?|the) (?:[^.]|\.(?!\s|$)){1,300}")


def read_claims(doc: Doc) -> Claims:
    return _read(_ByText(doc))


def has_array_claim(doc: Doc) -> bool:
    return bool(read_claims(doc))


class _ByText(str):
    """A cache key that is cheaper to hash than the whole document."""

    doc: Doc

    def __new__(cls, doc: Doc) -> "_ByText":
        key = super().__new__(cls, doc.text)
        key.doc = doc
        return key


@lru_cache(maxsize=4096)
def _read(key: _ByText) -> Claims:
    doc = key.doc
    inputs: list[Claim | None] = []
    yields: list[Claim | None] = []
    attributes: list[Claim | None] = []
    results: list[Results] = []
    for section in doc.sections:
        named = [(entry, name.text) for entry in section.entries for name in entry.names]
        if section.kind == "parameters":
            inputs += [read_claim(entry, "input", name) for entry, name in named]
        elif section.kind == "attributes":
            attributes += [read_claim(entry, "attribute", name) for entry, name in named]
        elif section.kind == "yields":
            yields += [read_claim(entry, "yield", _name(entry)) for entry in section.entries]
        elif section.kind == "inputs":
            inputs += [read_claim(entry, "input", _name(entry), "prose", i) for i, entry in enumerate(section.entries)]
        elif section.kind in ("returns", "outputs"):
            slots = [slot for entry in section.entries for slot in read_slots(entry)]
            results.append(_results(slots, section.body))
            if not any(slot.claim for slot in slots):
                results += filter(None, (listed_fields(doc.text, entry) for entry in section.entries))
        elif section.kind == "shape":
            item_inputs, slots = _shape_items(section, doc)
            inputs += item_inputs
            results.append(_results(slots, section.body))
    results = [each for each in results or _in_prose(doc.lead) if each.slots]
    claims = Claims(
        _present(inputs),
        tuple(results),
        _present(yields),
        _present(attributes),
        {},
        cache(partial(has_behaviour_claim, doc)),
    )
    symbols = frozenset(name for claim in claims for each in claim.alternatives for name in each.shape.names)
    if not symbols:
        return claims
    return replace(claims, definitions=LazyDefinitions(doc, symbols))


def _results(slots: list[Slot], body: Fragment) -> Results:
    nameless = (flat(slot.claim.parts[0]) for slot in slots if not slot.name and slot.claim and slot.claim.parts)
    forms = any(declared.lower().startswith("list") for declared in nameless)
    return Results(tuple(slots), len(slots) > 1 and bool(_VARYING_COUNT.search(body.text)), forms)


def _present(claims: list[Claim | None]) -> tuple[Claim, ...]:
    return tuple(claim for claim in claims if claim)


def _name(entry: Entry) -> str:
    return entry.names[0].text if entry.names else ""


def _shape_items(section: Section, doc: Doc) -> tuple[list[Claim | None], list[Slot]]:
    """Sort the items of a `Shape:` section into results and the rest."""
    inputs: list[Claim | None] = []
    slots: list[Slot] = []
    outputs = {name.text for entry in doc.entries("returns", "outputs") for name in entry.names}
    parameters = {name.text for entry in doc.entries("parameters", "inputs") for name in entry.names}
    for entry in section.entries:
        name = _name(entry)
        if not name:
            continue
        follows_output = slots and not _STATE_NAME.fullmatch(name)
        if name not in parameters and (_OUTPUT_NAME.fullmatch(name) or name in outputs or follows_output):
            slots += read_slots(entry, "item")
            continue
        for each in entry.names:
            # A weight is a parameter of a function but an attribute of a layer, so only its name can place it.
            position = None if _STATE_NAME.fullmatch(each.text) else len(inputs)
            inputs.append(read_claim(entry, "input", each.text, "item", position))
    return inputs, slots


def _in_prose(lead: Fragment) -> Iterator[Results]:
    """Read "Return an array of shape (n, 3)." where no section speaks of results."""
    found = _RETURNS_IN_PROSE.search(lead.text) if "shape" in lead.text else None
    if found and not re.search(r"\b(?:given|from|for|of (?:an?|the)|that|whose|which)\b.*shape", found[0], re.DOTALL):
        sentence = lead.part(*found.span())
        slots = read_slots(Entry((), Fragment("", sentence.start), sentence, sentence))
        yield _results([slot for slot in slots if slot.claim], sentence)
