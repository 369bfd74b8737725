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
from seqcli.lint.collect.survey import Docstring, Survey, has_claim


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
    if not (calls and has_claim(docstring)):
        return not calls or any(map(_has_array_or_gives_list, calls)) or _names_array(docstring.text)
    contract = Contract(read_doc(docstring.text))
    # A list may stand for an array, or say what an axis counts.
    lists = {name for call in calls for name, value in call.arguments.items() if value.type == "list"}
    if lists - {each.name for each in contract.claims.inputs}:
        return True
    return not all(each.has_claim for each in arrays_shown(contract, calls))


def _has_array_or_gives_list(call: Call) -> bool:
    results = [part for _, part in parts_of(call.result)] + [call.result] if call.result else []
    passed = (*call.arguments.values(), *call.options.values())
    return any(each.kind == "array" and each.shape for each in (*passed, *results)) or any(
        each.type == "list" for each in results
    )


def _names_array(text: str) -> bool:
    with suppress(Exception):
        return any(
            each.kind == "array" for each in Contract(read_doc(text[:MAX_DOCSTRING_CHARACTERS])).parameters.values()
        )
    return False
