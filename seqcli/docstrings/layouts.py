"""What a docstring says about layouts: which options choose one, what that costs, and which shapes go with which."""

import re
from collections.abc import Iterator

from seqcli.docstrings.model import Doc, Entry, Fragment
from seqcli.docstrings.prose import BREAK, without_blocks

LAYOUT_OPTION = re.compile(
    r"(?:\w+_)?(?:layout|data_format)|(?:batch|time|seq|sequence|channels?|features?)_(?:first|major|last)"
    r"|(?:dim|axis|axes)_order(?:ing)?|data_order|input_format"
)
_SENTENCE_END = re.compile(rf"(?<!e\.g)(?<!i\.e)(?<!\.\.)\.(?=\s|$)|{BREAK}+|\n[ \t\r]*(?=\n)|\n[ \t]*[-*] ")
_COST = re.compile(
    r"\b(?:cop(?:y|ies|ied|ying)|allocat\w+|overhead|slow(?:er|s)?|faster|costs?|costly|expensive|(?:in)?efficient\w*"
    r"|(?:extra|more|additional|much|temporary|peak)\s+(?:\w+\s+)?(?:memory|buffer)|duplicat\w+|materiali[sz]\w+"
    r"|made\s+contiguous)\b",
    re.IGNORECASE,
)
_DENIED = re.compile(r"\b(?:no|not|never|without|zero|nothing|neither)[\s-]+(?:\w+\s+){0,2}$", re.IGNORECASE)
_ABOUT_LAYOUT = re.compile(
    r"(?i:layout|transpos|permut|swap|reorder|format|(?:batch|time|channels?)[-_ ](?:first|major|last))"
    r"|\b[NTC]{3}\b|\bN[CDHWL]{2,4}\b"
)


def sentences(doc: Doc, part: Fragment | None = None) -> Iterator[Fragment]:
    """Yield the sentences of a part of a docstring, or of all of it, without examples and formulas."""
    start, end = (part.start, part.end) if part else (0, len(doc.text))
    text = without_blocks(doc.text)
    for stop in (*(match.span() for match in _SENTENCE_END.finditer(text, start, end)), (end, end)):
        if text[start : stop[0]].strip():
            yield Fragment(doc.text[start : stop[0]], start)
        start = stop[1]


def entry_for(doc: Doc, name: str) -> Entry | None:
    entries = doc.entries("parameters", "inputs")
    return next((entry for entry in entries if any(each.text == name for each in entry.names)), None)


def warns_of_cost(doc: Doc, option: str) -> bool:
    """Tell whether the docstring says that some value of a layout option costs a copy, memory or time."""
    entry = entry_for(doc, option)
    previous = ""
    for sentence in sentences(doc):
        costs = any(not _DENIED.search(sentence.text[: cost.start()]) for cost in _COST.finditer(sentence.text))
        in_entry = entry is not None and sentence.end > entry.whole.start and sentence.start < entry.whole.end
        near = previous + sentence.text
        if costs and (in_entry or option in near or _ABOUT_LAYOUT.search(near)):
            return True
        previous = sentence.text
    return False
