"""The shape claims of a docstring, as its author wrote them."""

import re
from dataclasses import replace
from functools import cache, lru_cache

from seqcli.docstrings.claims.cases import is_about_one_value, read_cases
from seqcli.docstrings.claims.entries import listed_results, read_claim, read_slots, shared_names
from seqcli.docstrings.claims.fields import listed_fields
from seqcli.docstrings.claims.summary import (
    counted_results,
    introduced_lists,
    opening_results,
    told_for_cases,
    told_in_passing,
)
from seqcli.docstrings.claims.where_clauses import LazyDefinitions
from seqcli.docstrings.model import Doc, Entry, Section
from seqcli.docstrings.prose.behaviour import has_behaviour_claim
from seqcli.plans.claims import Claim, Claims, Results, Slot

_OUTPUT_NAME = re.compile(r"out(?:put)?s?(?:_?\d+|_\w+)?|returns?|results?|loss|\w+_(?:out|output)", re.IGNORECASE)
_STATE_NAME = re.compile(r"weights?|bias|params", re.IGNORECASE)


def has_array_claim(doc: Doc) -> bool:
    return bool(read_claims(doc))


@lru_cache(maxsize=4096)
def read_claims(doc: Doc) -> Claims:
    shared = shared_names(doc)
    inputs: list[Claim | None] = []
    yields: list[Claim | None] = []
    attributes: list[Claim | None] = []
    results: list[Results] = []
    for section in (*introduced_lists(doc), *doc.sections):
        named = [(entry, name.text) for entry in section.entries for name in entry.names]
        if section.kind == "parameters":
            inputs += [read_claim(entry, "input", name, shared=shared) for entry, name in named]
        elif section.kind == "attributes":
            attributes += [read_claim(entry, "attribute", name, shared=shared) for entry, name in named]
        elif section.kind == "yields":
            yields += [read_claim(entry, "yield", _name(entry), shared=shared) for entry in section.entries]
        elif section.kind == "inputs" and is_about_one_value(section):
            first = next((_name(entry) for each in doc.sections if each.kind == "inputs" for entry in each.entries), "")
            inputs.append(read_cases(doc.text, section, "input", first))
        elif section.kind == "outputs" and is_about_one_value(section):
            if claim := read_cases(doc.text, section, "result", ""):
                results.append(Results((Slot("", claim.at, claim),)))
        elif section.kind == "inputs":
            inputs += [
                read_claim(entry, "input", _name(entry), "prose", i, shared) for i, entry in enumerate(section.entries)
            ]
        elif section.kind in ("returns", "outputs"):
            results += _results_in(section, doc, shared)
        elif section.kind == "shape":
            item_inputs, slots = _shape_items(section, doc)
            inputs += item_inputs
            results.append(listed_results(slots, section.body))
    told_inputs, told_results = _told_in_summary(doc, inputs, results)
    inputs += told_inputs
    results = [each for each in (*results, *told_results, *counted_results(doc)) if each.slots]
    slots = [slot for each in results for slot in each.slots]
    cases = told_for_cases(doc, _present([*inputs, *(slot.claim for slot in slots)]))
    results += [Results((Slot("", claim.at, claim),)) for claim in cases]
    claims = Claims(
        _present(inputs),
        tuple(results),
        _present(yields),
        _present(attributes),
        {},
        cache(lambda: has_behaviour_claim(doc)),
    )
    symbols = frozenset(name for claim in claims for each in claim.alternatives for name in each.shape.names)
    if not symbols:
        return claims
    parameters = (name.text for entry in doc.entries("parameters") for name in entry.names)
    unbound = symbols.difference(parameters, *(claim.names for claim in claims.inputs))
    return replace(claims, definitions=LazyDefinitions(doc, symbols, unbound))


def _results_in(section: Section, doc: Doc, shared: frozenset[str]) -> list[Results]:
    """The shapes in an entry that gives none for the result itself may be those of its fields."""
    slots: list[Slot] = []
    fields = []
    is_named = any(entry.names for entry in section.entries)
    # Among named results, a line with neither a name nor a description is a remark.
    for entry in (each for each in section.entries if each.names or each.description.text or not is_named):
        own = read_slots(entry, shared=shared)
        found = listed_fields(doc.text, entry, shared)
        starts = (
            slot.claim.at.start for slot in own if slot.claim and slot.claim.alternatives and not slot.claim.candidate
        )
        if found and all(start > found.slots[0].at.start for start in starts):
            own = [replace(slot, claim=None) for slot in own[: len(entry.names) or 1]]
            fields.append(found)
        slots += own
    return [listed_results(slots, section.body), *fields]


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


def _told_in_summary(doc: Doc, inputs: list[Claim | None], results: list[Results]) -> tuple[list[Claim], list[Results]]:
    """Return what the summary says of the inputs and of the result, where no section gives their shapes."""
    slots = [slot for each in results for slot in each.slots]
    if len(slots) > 1 or any(slot.claim and not slot.claim.candidate for slot in slots):
        return [], []
    if not results and (opening := opening_results(doc.lead)):
        return [], [opening]
    told, shaped = told_in_passing(doc), {claim.name for claim in inputs if claim and not claim.candidate}
    return (
        [claim for claim in told if claim.role == "input" and claim.name not in shaped],
        [Results((Slot("", claim.at, claim),)) for claim in told if claim.role == "result"],
    )
