"""Which docstrings may gain a shape, as far as the calls of a lint show."""

from collections.abc import Sequence
from contextlib import suppress

from seqcli.docstrings.contract import Contract
from seqcli.docstrings.model import MAX_DOCSTRING_CHARACTERS
from seqcli.docstrings.sections.reader import read_doc
from seqcli.evidence.calls import Call
from seqcli.judge.pair import parts_of
from seqcli.judge.undocumented import arrays_shown
from seqcli.lint.collect.crediting import Owner
from seqcli.lint.collect.inferring import is_public
from seqcli.lint.collect.survey import Docstring, Survey


def lacking_shapes(surveys: Sequence[Survey]) -> set[Owner]:
    """Return the docstrings that may lack a shape. A class's examples reach its methods, so it counts with them."""
    found: set[Owner] = set()
    for survey in surveys:
        for each in filter(is_public, survey.docstrings):
            # What the clock has cut short would not be verified.
            if each.hindrance != "time" and _may_lack_shape(each):
                found.add((survey.unit.module, each.qualname))
                found.update([(survey.unit.module, each.qualname.rpartition(".")[0])] * bool(each.calls))
    return found


def _may_lack_shape(docstring: Docstring) -> bool:
    calls = [call for call in docstring.calls if call.error is None]
    # `seqcli lint` reports a docstring that cannot be read.
    with suppress(Exception):
        contract = Contract(read_doc(docstring.text[:MAX_DOCSTRING_CHARACTERS]))
        return not calls or _lacks_input(contract, calls) or _lacks_result(contract, calls)
    return False


def _lacks_input(contract: Contract, calls: Sequence[Call]) -> bool:
    claimed = {each.name for each in contract.claims.inputs}
    passed = (each for call in calls for each in (call.options if call.role == "construct" else call.arguments).items())
    values = [value for name, value in passed if name not in claimed]
    # A plain list gets a shape only to say what the axis of an array counts.
    has_list = bool(claimed) and any(each.type == "list" and not each.holds_arrays for each in values)
    has_entry = any(terms.kind == "array" for name, terms in contract.parameters.items() if name not in claimed)
    return has_list or has_entry or any(each.kind == "array" and each.shape for each in values)


def _lacks_result(contract: Contract, calls: Sequence[Call]) -> bool:
    results = (part for call in calls if call.result for _, part in [("", call.result), *parts_of(call.result)])
    slots = [slot for each in contract.claims.results for slot in each.slots]
    if any(each.type == "list" for each in results) and not (slots and all(slot.claim for slot in slots)):
        return True
    return any(not each.has_claim and not each.about.startswith("input") for each in arrays_shown(contract, calls))
