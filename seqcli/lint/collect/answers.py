"""What a worker was told of docstrings. Its outcome outlasts any edit after which it would be told the same."""

from dataclasses import replace
from typing import Any

from seqcli.docstrings.briefing import Reader
from seqcli.lint.collect.cache import Cache
from seqcli.lint.collect.introspection import looks_of_text, uncalled_names
from seqcli.lint.collect.parts import Group
from seqcli.lint.collect.survey import PLACEHOLDER
from seqcli.plans.briefs import Question, Text
from seqcli.plans.syntax import parsed
from seqcli.runtime.pool.confirming import Confirmer
from seqcli.runtime.tasks import Exercised, Witnessed, from_json, to_json


def note_answers(
    outcome: Exercised | Witnessed, own: str, looks: tuple[str, ...], cache: Cache, reader: Reader
) -> tuple[list[Group], dict[str, Any]]:
    """Return what must stay as it is, and a record for `answers_hold`. `own` is the task's docstring."""
    asked = [Question("examples", (Text(own),)), *outcome.asked]
    # Probes run the examples that they borrow.
    blocks = [block for each in asked if each.topic == "examples" for block in reader.answer(each)]
    sources = [each.source for block in blocks for each in block.statements]
    looks += looks_of_text("\n".join(sources))
    handed = {name for tree in filter(None, map(parsed, sources)) for name in uncalled_names(tree)}
    texts = dict.fromkeys(text for each in asked for text in each.texts)
    groups, places = cache.parts.dependencies(outcome.files, looks, texts, own, handed)
    annotated = [each for each in asked if reader.annotations_in(each.source[0])]
    # Orders rest on all the briefs, also on those that cannot change.
    kept = (
        each for each in asked if each.topic == "brief" or each in annotated or each.texts[0].text in (own, *places)
    )
    return groups, {
        "own": own,
        "places": [
            (text, part, cache.state(part))
            for text, parts in places.items()
            for part in parts
            if text != own or len(parts) > 1
        ],
        "asked": [(to_json(each), reader.digest(each)) for each in kept],
        # An alias may come from a file that only type checkers import.
        "has_annotations": bool(annotated),
    }


def answers_hold(
    record: dict[str, Any], outcome: Exercised | Witnessed, own: str, cache: Cache, reader: Reader
) -> bool:
    edits = {} if own == record["own"] else {record["own"]: own}
    # Failures are reported at their offsets.
    if edits and isinstance(outcome, Exercised) and outcome.examples and outcome.examples.failures:
        return False
    for text, part, state in record["places"]:
        if state is None or cache.state(part) != state:
            # Of docstrings with one text, any may be the one that was asked about.
            if edits.setdefault(text, now := cache.docstring(part) or "") != now:
                return False
            # Another library's decorator may fill in a new placeholder.
            if not edits[text] or PLACEHOLDER.findall(edits[text]) != PLACEHOLDER.findall(text):
                return False
    if not (edits or record["has_annotations"]):
        return True
    briefed: dict[str, Question] = {}
    for stored, digest in record["asked"]:
        old = from_json(stored)
        question = replace(old, texts=tuple(replace(each, text=edits.get(each.text, each.text)) for each in old.texts))
        if reader.digest(question) != digest:
            return False
        if question.topic == "brief":
            briefed.setdefault(question.name, question)
    # The judge weighs words that no brief holds, so it may now want other calls confirmed.
    confirmer = Confirmer(outcome.calls, lambda identity: reader.contract(briefed[identity]))
    return isinstance(outcome, Witnessed) or all(confirmer.next_order(each) == each.order for each in outcome.rounds)
