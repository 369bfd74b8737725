"""What a docstring says of the dtypes of its inputs and results."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from seqcli.docstrings.model import Doc, Entry, Fragment

_EXACT = r"b?float(?:16|32|64)|u?int(?:8|16|32|64)|complex(?:64|128)"
_KIND = r"bool(?:ean|_)?|int(?:eger|p)?|float(?:ing(?:[- ]point)?)?|complex|double|long"
_TENSOR_CLASSES = {
    "Bool": "bool",
    "Byte": "uint8",
    "Short": "int16",
    "Int": "int32",
    "Long": "int64",
    "Half": "float16",
    "Float": "float",
    "Double": "float64",
}
_SYNONYMS = {
    "boolean": "bool",
    "integer": "int",
    "intp": "int",
    "floating": "float",
    "double": "float64",
    "long": "int",
}
_PREFIX = r"[`'\"]{0,3}(?:\b\w{1,20}\.)?"
_ONE = rf"{_PREFIX}\b(?:{_EXACT}|{_KIND})s?\b[`'\"]{{0,3}}"
_SEVERAL = rf"{_ONE}(?:(?:\s*[,|/][\s\\]*(?:or\s+|and\s+)?|\s+(?:or|and)\s+){_ONE}){{0,15}}"
_ARRAY = r"(?:(?:np\.|numpy\.|torch\.)?(?:nd)?array(?:[-_]like)?|(?:torch\.)?tensor|mask|matrix|vector)"
_DTYPE = r"(?:d-?types?|data[- ]?types?)"
_NAMED = re.compile(
    rf"(?:{_DTYPE}|(?:of|with|and)\s+(?:the\s+)?type)(?:\s+of\s+(?:the\s+)?[\w`]+(?:\s+tensor)?)?[\s:=]*"
    rf"(?:(?:is|are|be|of|can|must|should|will|always|only|one|either|supports?)[\s:]+){{0,4}}[\[{{(]?(?P<after>{_SEVERAL})"
    rf"|{_ARRAY}`*(?:\s+of\s+|\[)(?P<of>{_SEVERAL})(?=\s*(?:$|[,.;:\]()]|of\b|with\b|shape\b|values\b))"
    rf"|(?P<before>{_SEVERAL})(?:-valued)?,?\s+(?:[\dN]-?D\s+)?`*{_ARRAY}\b"
    rf"|\b(?P<tensor>{'|'.join(_TENSOR_CLASSES)})Tensor\b",
    re.IGNORECASE,
)
_WORD = re.compile(rf"\b({_EXACT}|{_KIND})s?\b", re.IGNORECASE)
_SOURCE = r"(?:that\s+of\s+)?(?:the\s+)?(?:input\s+(?:tensor\s+|array\s+)?)?(?!an? \w)(?::\w+:)?[`*]*(?P<source>\w+)"
_SAME = re.compile(
    rf"same\s+(?:(?:shape|size),?\s+(?:and\s+)?)?(?:{_DTYPE}|type)(?:\s+and\s+(?:shape|size|device))?\s+(?:as|with)\s+{_SOURCE}"
    rf"|{_DTYPE}(?:\s+and\s+shape)?\s+(?:is\s+|are\s+|will\s+be\s+)?(?:the\s+)?(?:same\s+(?:as|with)|matches|follows)\s+"
    + _SOURCE.replace("source", "other")
    + rf"|\b(?:keeps?|preserv(?:es?|ing)|retains?)\s+(?:its|their|the(?:\s+input(?:'s)?)?)\s+{_DTYPE}(?!\s+of)"
    + rf"|\b(?:has|have|with|keeps?|preserves?)\s+the\s+{_DTYPE}\s+of\s+{_SOURCE.replace('source', 'owner')}"
    + rf"|{_DTYPE}(?:\s+of\s+the\s+input)?\s+is\s+(?:preserved|kept)",
    re.IGNORECASE,
)
_FOR_INPUT = re.compile(
    rf"(?:\bfor\s+(?:an?\s+)?|^\s*)(?P<kinds>{_SEVERAL})\s+(?:input|argument|data)s?\b"
    rf"|\b(?:if|when)\s+(?:the\s+)?[\w`]+\s+(?:is|has|are|holds)\s+(?:an?\s+|of\s+)?(?:{_DTYPE}\s+)?(?P<tested>{_SEVERAL})"
    rf"(?:\s+(?:{_ARRAY}|{_DTYPE}|type))?(?=\s*(?:$|[,.;)]))",
    re.IGNORECASE,
)
_HEDGE = re.compile(
    r"\b(?:if|when|unless|otherwise|else|except|defaults?|may|might|usually|typically|e\.g|depend\w*|least|promot\w+|not|"
    r"(?:list|tuple|dict|sequence)\s+of|cast|convert\w*|such\s+as|for\s+\S+\s+inputs?)\b",
    re.IGNORECASE,
)
_BARE = re.compile(_SEVERAL)
_OTHER_THING = re.compile(
    r"\b(?:than|precision|comput\w+\s+in|accumulat\w+|internal\w*|range|max\w*|min\w*|overflow\w*|eps\w*|from|to|for|in|"
    r"fields?|attributes?|keys?|where|while|but)\b|\w[(=]|\d\W*\s(?:input|argument)s?\b",
    re.IGNORECASE,
)
_CONTAINER = re.compile(r"(?i)sparse|frame|list|tuple|class|scalar|container|matrix|namespace")
_RESULT_CUE = re.compile(r"\b[Uu]?[Ii]nt(?!o|er)|loat|ype|[Bb]ool|omplex|ouble|[Ll]ong\b|[a-z]Tensor")
_INPUT_CUE = re.compile(r"t(?:8|16|32|64)|x(?:64|128)|bool(?!, (?:default|optional)|$)")
_OF_INPUT = re.compile(r"\bof\s+(?:the\s+)?`*(?:input|x)\b", re.IGNORECASE)
_CLAUSE = re.compile(r"(?:[^.;]|\.(?=\S))+")
_OUTPUT = re.compile(r"out(?:put)?s?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class DtypeClaim:
    """One statement about a result. Dtypes are names such as "float32", or kinds such as "float"."""

    at: Fragment
    dtypes: tuple[str, ...] = ()
    # The parameter whose dtype the result takes; "input" for the first array.
    same_as: str | None = None
    # The dtypes of the input for which the statement holds; empty for all.
    for_input: tuple[str, ...] = ()
    hedged: bool = False


def is_of(dtype: str, documented: str) -> bool:
    """Tell whether a dtype is the documented one, or of the documented kind."""
    return dtype == documented or (documented.isalpha() and dtype.lstrip("u").replace("bf", "f").startswith(documented))


def result_entries(doc: Doc) -> tuple[Entry, ...]:
    items = (entry for entry in doc.entries("shape") if entry.names and _OUTPUT.fullmatch(entry.names[0].text))
    return doc.entries("returns") or doc.entries("outputs") or tuple(items)


def result_dtypes(entry: Entry) -> list[DtypeClaim]:
    claims = []
    for opening, clause in _clauses(entry, _RESULT_CUE):
        condition = _FOR_INPUT.search(clause.text)
        text = clause.text
        if condition:
            # What is left is the outcome, and there "is promoted to" is no hedge. Blanks keep the offsets.
            text = re.sub(
                rf"{re.escape(condition[0])}|(?:promoted|cast|converted) to", lambda cut: " " * len(cut[0]), text
            )
        for_input = _dtypes(condition["kinds"] or condition["tested"]) if condition else ()
        hedged = _HEDGE.search(text) is not None
        if same := _SAME.search(text):
            # "The same type" may mean the kind of container.
            hedged |= not re.search(_DTYPE, same[0], re.IGNORECASE) and bool(_CONTAINER.search(entry.whole.text))
            source = same["source"] or same["other"] or same["owner"] or "input"
            claims.append(DtypeClaim(clause.part(*same.span()), (), source, for_input, hedged))
        elif named := _about_itself(text, opening=opening, about_result=True):
            dtypes = _dtypes(text[slice(*named)]) if clause.start >= entry.description.start else _dtypes(text)
            claims.append(DtypeClaim(clause.part(*named), dtypes, None, for_input, hedged))
    return claims


def input_dtypes(entry: Entry) -> dict[str, Fragment]:
    """Map each exact dtype that a parameter is said to take, without any condition, to where that is said."""
    found: dict[str, Fragment] = {}
    for opening, clause in _clauses(entry, _INPUT_CUE):
        named = _about_itself(clause.text, opening=opening)
        if named and not _HEDGE.search(clause.text):
            for word in _WORD.finditer(clause.text, *named):
                if re.fullmatch(f"{_EXACT}|bool", word[1]):
                    found.setdefault(word[1], clause.part(*word.span(1)))
    return found


def has_dtype_claim(doc: Doc) -> bool:
    return any(map(result_dtypes, result_entries(doc))) or any(map(input_dtypes, doc.entries("parameters", "inputs")))


def _clauses(entry: Entry, cue: re.Pattern[str]) -> Iterator[tuple[bool, Fragment]]:
    """Yield the clauses that have a cue, each with whether it opens the type or the description."""
    if not cue.search(entry.whole.text) and not cue.search(entry.type.text):
        return
    if cue.search(entry.type.text):
        yield True, entry.type
    # What follows the prose is a formula, a list of cases or an aside.
    prose = re.split(r"::|\n\s*(?:\.\. |>>>)|\n\s*\n\s*[-*] ", entry.description.text, maxsplit=1)[0]
    for clause in _CLAUSE.finditer(prose):
        if cue.search(clause[0]):
            yield clause.start() == 0, entry.description.part(*clause.span())


def _about_itself(text: str, *, opening: bool, about_result: bool = False) -> tuple[int, int] | None:
    """Find the dtypes that a clause gives to the entry's own value, and not to some array that it mentions."""
    for match in _NAMED.finditer(text):
        earlier = text[: match.start()]
        if about_result and _OF_INPUT.search(match[0]):
            return None
        if match["after"] or (opening and not re.search(r"\b(?!or\b|an\b|the\b|new\b)[a-z]{2,}\s", earlier)):
            return match.span(match.lastgroup or 0) if not match["tensor"] else match.span()
    # An exact dtype is seldom named for any other reason, unless the clause speaks of some other thing.
    for bare in _BARE.finditer(text):
        if re.search(f"{_EXACT}|\\.bool", bare[0]) and not _OTHER_THING.search(text):
            return bare.span()
    return None


def _dtypes(text: str) -> tuple[str, ...]:
    words = [re.split(r"[-_ ]", word.lower())[0] for word in _WORD.findall(text)]
    classes = [dtype for name, dtype in _TENSOR_CLASSES.items() if f"{name}Tensor" in text]
    return tuple(dict.fromkeys([*(_SYNONYMS.get(word, word) for word in words), *classes]))
