"""The strings that a parameter's entry offers as its values."""

import re
from collections.abc import Iterator

from seqcli.docstrings.defaults import STRING, Literal, current, literal, sentence_before
from seqcli.docstrings.model import Entry, Fragment
from seqcli.docstrings.sections.lines import names_a_type

_QUOTED = re.compile(rf"(?<!\w)`{{0,2}}({STRING})`{{0,2}}(?!\w)")
_JOINT = r"(?:\s*[,|/]\s*(?:or\s+|and\s+)?|\s+(?:or|and)\s+)"
_LIST = re.compile(rf"{_QUOTED.pattern}(?:(?:\s+\(default\))?{_JOINT}{_QUOTED.pattern}){{0,30}}")
_BARE_LIST = re.compile(
    rf"(?:\{{|(?i:either|one of):?\s+)((?:`{{0,2}}[a-z]\w*`{{0,2}}(?:{_JOINT}|(?=[.}}]|$))){{2,30}})"
)
# One value alone is an offer only where it opens an item of a list or a clause.
_OPENS = re.compile(r"(?:^|[-*,:;]|\b(?:[Ii]f|or|and|be|[Ee]ither))\s*$|\n\s*$")
_NO_OFFER = re.compile(
    r"\b(?:not|no|never|ignored|keys?|e\.?g|such\s+as|example|like|when|was|deprecated|removed|named|called)\b"
    r"|\bif\s+[^'\"`\s]|\bif\s+`+\w|=|\b(?:in|with|by|for|to)\s*$",
    re.IGNORECASE,
)


def stated_choices(entry: Entry) -> tuple[Literal, ...]:
    """Return the choices of the type, or else of the description. Bare ones may be mere words."""
    for places in (_in_type(entry.type), _in_text(current(entry.description)), _bare(entry)):
        choices: dict[object, Literal] = {}
        for choice in filter(None, map(literal, places)):
            if isinstance(choice.value, str):
                choices.setdefault(choice.value, choice)
        if len(choices) > 1:
            return tuple(choices.values())
    return ()


def _in_type(type: Fragment) -> Iterator[Fragment]:
    return (type.part(*match.span(1)) for match in _QUOTED.finditer(type.text.partition("default")[0]))


def _in_text(text: Fragment) -> Iterator[Fragment]:
    for found in _LIST.finditer(text.text):
        earlier = sentence_before(text, found.start())
        if not _NO_OFFER.search(earlier) and (found[2] or _OPENS.search(earlier)):
            yield from (text.part(*match.span(1)) for match in _QUOTED.finditer(text.text, *found.span()))


def _bare(entry: Entry) -> Iterator[Fragment]:
    if found := _BARE_LIST.search(entry.whole.text):
        for word in re.compile(r"\w+").finditer(entry.whole.text, *found.span(1)):
            if word[0] not in ("or", "and") and not names_a_type(word[0]):
                yield entry.whole.part(*word.span())
