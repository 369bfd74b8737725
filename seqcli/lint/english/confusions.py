"""Pairs of words that are taken for each other, with the surroundings in which only one of them can stand."""

import re
from collections.abc import Iterator

from seqcli.lint.english.clauses import after, before, has_main_verb
from seqcli.lint.english.words import COMPARATIVES, MODALS, PREPOSITIONS, any_of

_ARTICLE = r"(?:the|an?|its|their|each|dot|inner|outer|cross|matrix|tensor|kronecker|wise|cartesian)"
_VERB_COMES = rf"(?:to|not|{any_of(MODALS)})"
_NOUNS = {
    "produce": "product",
    "weigh": "weight",
    "extend": "extent",
    "choose": "choice",
    "lose": "loss",
    "prove": "proof",
    "respond": "response",
    "analyse": "analysis",
    "analyze": "analysis",
    "descend": "descent",
    "affect": "effect",
    "compute": "computation",
    "multiply": "product",
}
# The wrong word, the right one, and patterns for the word before it and the words after it.
_PAIRS = (
    *((verb, noun, _ARTICLE, r"(?:of|between|over)\b") for verb, noun in _NOUNS.items()),
    ("produce", "product", r"dot|inner|outer|kronecker|cartesian|wise", ""),
    ("descend", "descent", r"gradient|coordinate|steepest", ""),
    ("affect", "effect", r"an|no|the|any|same|side|takes?", r"(?:on\b|[.,]|$|when\b|if\b|as\b)"),
    ("effects", "affects", r"it|this|only|also", r"(?:the|how)\b"),
    ("effect", "affect", rf"not|{any_of(MODALS)}", r"(?:the|how)\b"),
    ("it's", "its", any_of(PREPOSITIONS - {"as", "after", "before", "until", "like", "except", "out"}), ""),
    ("it's", "its", "", r"(?:own|shape|size|length|dtype|values?|elements|inputs?|outputs?|rank|gradient)\b"),
    ("its", "it's", "", r"(?:an?|the|not) "),
    ("there", "their", "", r"(?:own|respective|corresponding)\b"),
    ("their", "there", "", r"(?:is|are) "),
    ("loose", "lose", _VERB_COMES, r"(?:the|an?|any|some|precision|information|accuracy|data|its|their)\b"),
    ("chose", "choose", _VERB_COMES, ""),
    ("of", "have", r"could|should|would|must", r"(?:been|\w+ed)\b"),
    ("principle", "principal", "", r"(?:components?|axis|axes|diagonal|values?|branch)\b"),
    (
        "form",
        "from",
        r"drawn|taken|derived|ranges?|ranging|sampled|inferred|computed|comes?|different|read",
        r"\w|\x01",
    ),
    ("weather", "whether", "", r"(?:or not|to|the)\b"),
    ("of", "to", r"respect", r"(?<=with respect of )"),
    ("that", "than", r"less|greater|smaller|larger|fewer|rather|more", r"(?:\d|or equal|zero\b|one\b)"),
    ("too", "to", r"equal|due|according|applied|corresponds?|respect", r"the\b|\d|\x01"),
    ("to", "too", r"is|are|be", r"(?:large|small|big|short|long|many|few)(?:[.,]| to\b| for\b)"),
    ("than", "then", r"and", ""),
    ("some", "sum", r"the", r"of\b"),
    ("reminder", "remainder", r"the", r"(?:of the div|after|modulo)"),
    ("use", "used", r"is|are|be|been", r"(?:to|for|as|in)\b"),
    ("base", "based", r"is|are|be", r"on\b"),
    ("suppose", "supposed", r"is|are", r"to\b"),
    ("following", "follows", r"as", ":"),
    ("follow", "follows", r"as", r"[:.]"),
)
_SUSPECT = re.compile(rf"\b(?:then|{'|'.join(sorted({pair[0] for pair in _PAIRS}))})\b")
# These words are too common to be a cue by themselves.
_COMMON = frozenset(
    {
        "of",
        "to",
        "that",
        "its",
        "their",
        "there",
        "form",
        "following",
        "compute",
        "effect",
        "than",
        "some",
        "use",
        "base",
    }
)
_RARE = frozenset(pair[0] for pair in _PAIRS) - _COMMON
_CUE = re.compile(
    r" (?:then(?<![,.] then)|of(?<=(?:ld|st|ct) of)|to (?:large|small|big|short|long|many|few)"
    r"|that(?<=(?:er|ss|re) that)"
    r"|its (?:an?|the|not)|their (?:is|are)|there (?:own|resp\w+|corr\w+)|form(?<=[nsgde] form)(?<!the form)"
    r"|and than|the some|(?:is|are|be|been) (?:use|base)|as following|compute (?:of|between|over)|effect (?:the|how)) "
)


def may_confuse(spaced: str) -> bool:
    return not _RARE.isdisjoint(spaced.split()) or _CUE.search(spaced) is not None


def confusions(text: str) -> Iterator[tuple[tuple[int, int], str]]:
    """Yield the span of each wrong word in masked prose, and the right word."""
    for match in _SUSPECT.finditer(text):
        if match[0] == "then" and _compares(text, match):
            yield match.span(), "than"
        for wrong, right, first, last in _PAIRS:
            if wrong == match[0] and _fits(text, match, first, last):
                yield match.span(), right
                break


def _fits(text: str, match: re.Match[str], first: str, last: str) -> bool:
    if not re.compile(rf"\s*+(?:{last})").match(text, match.end()) or text.startswith("-", match.end()):
        return False
    return (
        not first
        or re.search(rf"\b(?:{first})\s+$", text[max(0, match.start() - 60) : match.start()], re.I) is not None
    )


def _compares(text: str, then: re.Match[str]) -> bool:
    earlier, later = before(text, then.start()), after(text, then.end())
    if not later or not earlier or later[0] == ",":
        return False
    if earlier[-1] not in COMPARATIVES and not (earlier[-2:-1] in (["more"], ["less"]) and earlier[-1].isalpha()):
        return False
    if earlier[-2:] in (["the", "other"], ["each", "other"]) or earlier[-2:-1] in (["or"], ["and"]):
        return False
    # In "if it is shorter then it is padded", a whole clause follows.
    if not {"if", "when", "once", "first"} & set(earlier):
        return True
    clause = later[: next((index for index, word in enumerate(later) if word in (",", "then")), len(later))]
    return not has_main_verb(clause) and (
        len(clause) < len(later) or "," in earlier or earlier[0] not in ("if", "when")
    )
