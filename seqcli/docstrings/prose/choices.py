"""The strings that a parameter's entry offers as its values."""

import re
from collections.abc import Iterator
from functools import lru_cache

from seqcli.docstrings.model import Doc, Entry
from seqcli.docstrings.prose.defaults import STRING, current, literal
from seqcli.docstrings.prose.masking import without_blocks
from seqcli.docstrings.prose.sentences import CLAUSE_END, sentences, sentences_before
from seqcli.docstrings.sections.lines import names_a_type
from seqcli.plans.behaviour import Choice, WrittenValue
from seqcli.plans.fragments import Fragment

_QUOTED = re.compile(rf"(?<!\w)`{{0,2}}({STRING})`{{0,2}}(?!\w)")
_JOINT = r"(?:\s*[,|/]\s*(?:or\s+|and\s+)?|\s+(?:or|and)\s+)"
_LIST = re.compile(rf"{_QUOTED.pattern}(?:(?:\s+\(default\))?{_JOINT}{_QUOTED.pattern}){{0,30}}")
_ENDS_LIST = re.compile(r"\.|\s*$|, (?:optional|default)\b")
_BARE_LIST = re.compile(
    r"(?:\{|(?i:either|one of|(?:options|choices|values) are):?\s+)"
    rf"((?:`{{0,2}}[a-z]\w*`{{0,2}}(?:{_JOINT}|(?=[.}}]|$))){{2,30}})"
)
# One value alone is an offer only where it opens an item of a list or a clause.
_OPENS = re.compile(r"(?:^|[-*,:;]|\b(?:[Ii]f|or|and|be|[Ee]ither|[Uu]se))\s*$|\n\s*$")
_NO_OFFER = re.compile(
    r"\b(?:not|no|never|ignored|keys?|e\.?g|such\s+as|example|like|when|was|deprecated|removed|named|called|instead)\b"
    r"|\bif\s+[^'\"`\s]|\bif\s+`+\w|=|\b(?:in|with|by|for|to|d?types?|columns?|fields?)\s*$",
    re.IGNORECASE,
)


_DENIED = re.compile(
    r"[^.;'\"]{0,25}\b(?:raises?|fails?|(?:is|are)\s+(?:not|no|refused|rejected|an\s+error|invalid))\b"
)
_BRACED = re.compile(r"\{([^{}]{1,300})\}(?=\s*(?:$|,\s*(?:default|optional)))")

# Not ``p(x|y)``, and not ``|x|``.
_PIPED = re.compile(r"(?<![\w|.-])(?<!\w[(\[])[A-Za-z][\w-]{0,40}(?: ?\| ?[A-Za-z][\w-]{0,40}){1,30}(?![\w|(\[-]|\.\w)")
_OFFERS = re.compile(r"""['"`{|]|[Oo]ne of|[Ee]ither|s are""")
_ONLY_SOME = re.compile(r"\bonly\s+\S+\s+is\s+(?:currently\s+)?(?:implemented|supported)", re.IGNORECASE)
_RESTRICTS = re.compile(
    r"(?i)\b(?:only|requires?|needs?|must|unless|\d-?D|not (?:yet )?(?:supported|available|implemented))\b"
)


def read_choices(doc: Doc, entry: Entry) -> list[Choice]:
    """Return every value that the entry offers: strings, whole numbers and None."""
    offered = (*stated_choices(entry), *_unquoted(entry)) if _OFFERS.search(entry.whole.text) else ()
    return [
        Choice(each, _is_restricted(doc, entry, str(each.value)), each.at.end <= entry.type.end) for each in offered
    ]


def choices_in_type(entry: Entry) -> list[WrittenValue]:
    """Return the strings that the type lists in braces, with any repeats. Such a list is meant to be complete."""
    braced = _BRACED.match(entry.type.text)
    return list(filter(None, map(literal, _in_type(entry.type.part(*braced.span(1)))))) if braced else []


def repeated_choice(entry: Entry) -> WrittenValue | None:
    """Return a choice that one list gives twice, in the type or in the description."""
    offered, lists = {each.value for each in stated_choices(entry)}, [choices_in_type(entry)]
    for part in (entry.type, entry.description) if offered else ():
        # Brackets hold one value, as in ``('same', 'same')``, and words after a list may go on about its last item.
        for found in _LIST.finditer(part.text):
            if _ENDS_LIST.match(part.text, found.end()):
                values = filter(None, map(literal, _in_type(part.part(*found.span()))))
                lists.append([each for each in values if each.value in offered])
    repeats = (each for one in lists for index, each in enumerate(one) if each.value in (v.value for v in one[:index]))
    return next(repeats, None)


def _is_restricted(doc: Doc, entry: Entry, choice: str) -> bool:
    """Tell whether the entry says that a choice does not always work."""
    return any(
        (choice in each.text and _RESTRICTS.search(each.text)) or _ONLY_SOME.search(each.text)
        for each in sentences(doc, entry.description)
    )


def _unquoted(entry: Entry) -> list[WrittenValue]:
    """Return None and the whole numbers of a type that is nothing but a set of values, such as ``{1, 2, None}``."""
    braced = _BRACED.match(entry.type.text)
    items = re.compile(r"(?<=[{,])\s*(None|-?\d+)\s*(?=[,}])").finditer(braced[0] if braced else "")
    return [value for item in items if (value := literal(entry.type.part(*item.span(1))))]


@lru_cache(maxsize=64)
def stated_choices(entry: Entry) -> tuple[WrittenValue, ...]:
    """Return the choices of the type, or else of the description. Bare ones may be mere words."""
    for places in (_in_type(entry.type), _in_text(current(entry.description)), _bare(entry)):
        choices: dict[object, WrittenValue] = {}
        for choice in filter(None, map(literal, places)):
            if isinstance(choice.value, str):
                choices.setdefault(choice.value, choice)
        if len(choices) > 1:
            return tuple(choices.values())
    return ()


def _in_type(type: Fragment) -> Iterator[Fragment]:
    return (type.part(*match.span(1)) for match in _QUOTED.finditer(type.text.partition("default")[0]))


def _in_text(text: Fragment) -> Iterator[Fragment]:
    for found in _LIST.finditer(without_blocks(text.text)):
        earlier = sentences_before(text.text, found.start(), CLAUSE_END)[-1]
        is_offer = not _NO_OFFER.search(earlier) and (found[2] or _OPENS.search(earlier))
        if is_offer and not _DENIED.match(text.text, found.end()):
            yield from (text.part(*match.span(1)) for match in _QUOTED.finditer(text.text, *found.span()))


def _bare(entry: Entry) -> Iterator[Fragment]:
    for part in (entry.type, current(entry.description)):
        for piped in _PIPED.finditer(without_blocks(part.text)) if "|" in part.text else ():
            words = [part.part(*word.span()) for word in re.compile(r"[\w-]+").finditer(part.text, *piped.span())]
            # With the name of a type in it, it is a union.
            yield from () if any(names_a_type(word.text) for word in words if word.text != "None") else words
    if found := _BARE_LIST.search(entry.whole.text):
        for word in re.compile(r"\w+").finditer(entry.whole.text, *found.span(1)):
            if word[0] not in ("or", "and") and not names_a_type(word[0]):
                yield entry.whole.part(*word.span())
