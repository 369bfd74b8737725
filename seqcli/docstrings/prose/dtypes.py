"""What a docstring says of the dtypes of its inputs and results."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from string import digits

from seqcli.docstrings.model import Doc, Entry
from seqcli.docstrings.prose.sentences import CLAUSE_END, sentences, spans
from seqcli.plans.behaviour import DtypeClaim, Dtypes, InputDtypes
from seqcli.plans.fragments import Fragment

_EXACT = r"b?float(?:16|32|64)|u?int(?:8|16|32|64)|complex(?:64|128)"
_SPELT_OUT = (
    r"(?:8|16|32|64)[- ]bit\s+(?:(?:un)?signed\s+)?(?:int(?:eger)?|float(?:ing[- ]point)?)"
    r"|(?:single|double)[- ]precision"
)
_KIND = rf"{_SPELT_OUT}|bool(?:ean|_)?|int(?:eger|p)?|float(?:ing(?:[- ]point)?)?|complex|double|long"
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
    "single": "float32",
    "double": "float64",
    "long": "int",
}
_PREFIX = r"[`'\"]{0,3}(?:\b\w{1,20}\.)?"
_ONE = rf"{_PREFIX}\b(?:{_EXACT}|{_KIND})s?\b[`'\"]{{0,3}}"
_SEVERAL = rf"{_ONE}(?:(?:\s*[,|/][\s\\]*(?:or\s+|and\s+)?|\s+(?:or|and)\s+){_ONE}){{0,15}}"
_EXACTLY = rf"{_PREFIX}\b(?:{_EXACT}|{_SPELT_OUT})s?\b[`'\"]{{0,3}}"
_ARRAY = r"(?:(?:np\.|numpy\.|torch\.)?(?:nd)?array(?:[-_]like)?|(?:torch\.)?tensor|mask|matrix|vector)"
_BROAD = r"(?:int(?:eger)?|float(?:ing[- ]point)?|real|complex)s?\b"
_EITHER_KIND = rf"{_BROAD}\s+or\s+{_BROAD}"
_DTYPE = r"(?:d-?types?|data[- ]?types?)"
_NAMED = re.compile(
    rf"(?:{_DTYPE}|(?:of|with|and)\s+(?:the\s+)?type)(?:\s+of\s+(?:the\s+)?[\w`]+(?:\s+tensor)?)?[\s:=]*"
    rf"(?:(?:is|are|be|of|can|must|should|will|always|only|one|either|supports?)[\s:]+){{0,4}}[\[{{(]?(?P<after>{_SEVERAL})"
    rf"|{_ARRAY}`*(?:\s+of\s+|[\[(])(?P<of>{_SEVERAL})(?=\s*(?:$|[,.;:\]()]|of\b|with\b|shape\b|values\b))"
    rf"|(?P<before>{_SEVERAL})(?:-valued)?,?\s+(?:[\dN]-?D\s+)?`*(?:{_ARRAY}|indices)\b"
    rf"|(?P<exact>(?={_EXACTLY}){_SEVERAL})\s+(?:image|label|value|number|count|code|sample|score)s?\b"
    rf"|(?:(?:,|\bstored|\breturned)\s+as(?:\s+an?)?\s+|\bas\s+an?\s+(?=\S+\s+{_ARRAY})|(?<=\w\s)\((?={_EXACTLY}\)\s*$))"
    rf"(?P<stored>(?={_EXACTLY}|\S+\s+{_ARRAY}){_SEVERAL})(?=\s*(?:$|[,)]|{_ARRAY}))"
    rf"|\b(?P<tensor>{'|'.join(_TENSOR_CLASSES)})Tensor\b",
    re.IGNORECASE,
)
_WORD = re.compile(rf"\b({_EXACT}|{_KIND})s?\b", re.IGNORECASE)
_SOURCE = r"(?:that\s+of\s+)?(?:the\s+)?(?:input\s+(?:tensor\s+|array\s+)?)?(?!an? \w)(?::\w+:)?[`*]*(?P<source>\w+)"
_SAME = re.compile(
    rf"same\s+(?:(?:shape|size),?\s+(?:and\s+)?)?(?:{_DTYPE}|type)(?:\s+and\s+(?:shape|size|device))?\s+(?:as|with)\s+{_SOURCE}"
    rf"|{_DTYPE}(?:\s+and\s+shape)?\s+(?:is\s+|are\s+|will\s+be\s+)?(?:the\s+)?(?:same\s+(?:as|with)|matches|follows|that\s+of)\s+"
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
    r"refused|rejected|raises?|unsupported|(?:list|tuple|dict|sequence)\s+of|cast|convert\w*|such\s+as|for\s+\S+\s+inputs?)\b",
    re.IGNORECASE,
)
_BARE = re.compile(_SEVERAL)
_OTHER_THING = re.compile(
    r"\b(?:than|precision|comput\w+\s+in|accumulat\w+|internal\w*|range|max\w*|min\w*|overflow\w*|eps\w*|from|to|for|in|"
    r"fields?|attributes?|keys?|where|while|but)\b|\w[(=]|\d\W*\s(?:input|argument)s?\b",
    re.IGNORECASE,
)
_CONTAINER = re.compile(r"(?i)sparse|frame|list|tuple|class|scalar|container|matrix|namespace")
_RESULT_CUE = re.compile(r"ingle[- ]prec|\b[Uu]?[Ii]nt(?!o|er)|loat|ype|[Bb]ool|omplex|ouble|[Ll]ong\b|[a-z]Tensor")
_INPUT_CUE = re.compile(r"t(?:8|16|32|64)|x(?:64|128)|bool(?!, (?:default|optional)|$)|[tge]Tensor")
_KINDS_OF_ARRAY = re.compile(
    rf"{_ARRAY}\s+of\s+(?P<of>{_EITHER_KIND})|^(?:An?\s+)?(?P<before>{_EITHER_KIND})(?:-valued)?\s+(?!or\b)[a-z]", re.I
)
_WIDEST = {"int": "int64", "float": "float64", "real": "float64", "complex": "complex128"}
_ABOUT_RESULT = re.compile(
    rf"\s*(?:The\s+(?:output|result|returned\s+{_ARRAY})(?=\s+(?:has|is|will|always|keeps)\b)"
    rf"|Returns?\s+(?=an?\s+{_ONE}\s+{_ARRAY}\b|[^,]*\bas\s+an?\s+{_ONE}\s+{_ARRAY}\s*$))"
)
_OF_INPUT = re.compile(r"\bof\s+(?:the\s+)?`*(?:input|x)\b", re.IGNORECASE)
_RESULT_WORD = re.compile(r"\b(?:return|output|result)", re.IGNORECASE)
_OTHER_DEFAULT = re.compile(r"\b(?:infer|global|same|input)", re.IGNORECASE)
_WHEN_LEFT_OUT = re.compile(
    rf"(?:\bdefaults?(?:\s+(?:is|to))?:?\s+(?:if\s+`*None`*,\s+)?|\bif\s+`*None`*(?:\s+\(default\))?,\s+)"
    rf"(?:(?:uses?|defaults\s+to)\s+)?(?::\w+:)?(?P<dtype>{_ONE})(?:\s+is\s+used)?\s*(?:\.(?!\w)|$)",
    re.IGNORECASE,
)
_OUTPUT = re.compile(r"out(?:put)?s?", re.IGNORECASE)


@lru_cache(maxsize=1)
def read_dtypes(doc: Doc) -> Dtypes:
    results = ((each.names[0].text if each.names else "", tuple(result_dtypes(each))) for each in result_entries(doc))
    inputs = (
        InputDtypes(name.text, places, tuple(_kinds(places)))
        for entry in doc.entries("parameters", "inputs")
        if (places := input_dtypes(entry))
        for name in entry.names
    )
    return Dtypes(tuple(results), tuple(inputs))


def _kinds(places: dict[str, Fragment]) -> Iterator[str]:
    """Yield "int" where int64 only stands for the word "integer"."""
    return (dtype.rstrip(digits) for dtype, at in places.items() if at.text.isalpha() and "Tensor" not in at.text)


def result_entries(doc: Doc) -> tuple[Entry, ...]:
    items = (entry for entry in doc.entries("shape") if entry.names and _OUTPUT.fullmatch(entry.names[0].text))
    entries = doc.entries("returns") or doc.entries("outputs") or tuple(items)
    if len(entries) > 1 or not _RESULT_CUE.search(doc.lead.text) or any(map(result_dtypes, entries)):
        return entries
    return tuple(islice(filter(result_dtypes, _in_summary(doc)), 1)) or entries


def _in_summary(doc: Doc) -> Iterator[Entry]:
    """Yield the opening sentences that describe the result, as if they were its entry."""
    for sentence in sentences(doc, doc.lead):
        if opening := _ABOUT_RESULT.match(sentence.text):
            said = sentence.part(opening.end())
            yield Entry((), said.part(0, 0), said, said)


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
            is_vague = "same type" in " ".join(same[0].lower().split())
            hedged |= not re.search(_DTYPE, same[0], re.IGNORECASE) and bool(_CONTAINER.search(entry.whole.text))
            source = same["source"] or same["other"] or same["owner"] or "input"
            claims.append(DtypeClaim(clause.part(*same.span()), (), source, for_input, hedged, is_vague))
        elif named := _about_itself(text, opening=opening, about_result=True):
            dtypes = _dtypes(text[slice(*named)]) if clause.start >= entry.description.start else _dtypes(text)
            claims.append(DtypeClaim(clause.part(*named), dtypes, None, for_input, hedged))
    return claims


def default_dtype(doc: Doc) -> DtypeClaim | None:
    """Read "dtype: the type of the result. If None, int64.", which is about the calls that leave `dtype` out."""
    for entry in doc.entries("parameters"):
        words = entry.description
        found = _WHEN_LEFT_OUT.search(words.text) if [name.text for name in entry.names] == ["dtype"] else None
        if found and _RESULT_WORD.search(words.text, 0, found.start()):
            rest = words.text[: found.start()] + words.text[found.end() :]
            hedged = bool(_HEDGE.search(rest) or _OTHER_DEFAULT.search(rest))
            return DtypeClaim(words.part(*found.span("dtype")), _dtypes(found["dtype"]), hedged=hedged)
    return None


def input_dtypes(entry: Entry) -> dict[str, Fragment]:
    """Map each exact dtype that a parameter is said to take, without any condition, to where that is said."""
    found: dict[str, Fragment] = {}
    for opening, clause in _clauses(entry, _INPUT_CUE):
        named = _about_itself(clause.text, opening=opening)
        if named and not _HEDGE.search(clause.text):
            for word in _WORD.finditer(clause.text, *named):
                if re.fullmatch(f"{_EXACT}|bool", word[1]):
                    found.setdefault(word[1], clause.part(*word.span(1)))
            for word in re.finditer(r"\b(Byte|Short|Int|Long)Tensor", clause.text if clause is entry.type else ""):
                found.setdefault(_TENSOR_CLASSES[word[1]], clause.part(*word.span()))
    return found or dict(_kinds_of_input(entry))


def _kinds_of_input(entry: Entry) -> Iterator[tuple[str, Fragment]]:
    """For "an array of int or float", yield the dtype that each kind has by default."""
    if " or " not in entry.whole.text:
        return
    for part in (entry.type, entry.description) if re.search(_ARRAY, entry.type.text, re.IGNORECASE) else ():
        if (kinds := _KINDS_OF_ARRAY.search(part.text)) and not _HEDGE.search(part.text.partition(". ")[0]):
            for kind in re.compile("|".join(_WIDEST), re.I).finditer(part.text, *kinds.span(kinds.lastgroup or 0)):
                yield _WIDEST[kind[0].lower()], part.part(*kind.span())


def has_dtype_claim(doc: Doc) -> bool:
    of_results = any(map(result_dtypes, result_entries(doc))) or default_dtype(doc) is not None
    return of_results or any(map(input_dtypes, doc.entries("parameters", "inputs")))


def _clauses(entry: Entry, cue: re.Pattern[str]) -> Iterator[tuple[bool, Fragment]]:
    """Yield the clauses that have a cue, each with whether it opens the type or the description."""
    if not cue.search(entry.whole.text) and not cue.search(entry.type.text):
        return
    if cue.search(entry.type.text):
        yield True, entry.type
    # What follows the prose is a formula, a list of cases or an aside.
    prose = re.split(r"::|\n\s*(?:\.\. |>>>)|\n\s*\n\s*[-*] ", entry.description.text, maxsplit=1)[0]
    for start, end in spans(prose, 0, len(prose), CLAUSE_END):
        if cue.search(prose, start, end):
            # In "the same dtype as x, or float64 for integer input", the condition is about the second half.
            same = _SAME.search(prose, start, end) if ", " in prose[start:end] else None
            joint = re.compile(r",\s+(?:or|but|and)\s").search(prose, same.end(), end) if same else None
            if joint and _FOR_INPUT.search(prose[joint.end() : end]):
                yield start == 0, entry.description.part(start, joint.start())
                start = joint.end()
            yield start == 0, entry.description.part(start, end)


def _about_itself(text: str, *, opening: bool, about_result: bool = False) -> tuple[int, int] | None:
    """Find the dtypes that a clause gives to the entry's own value, and not to some array that it mentions."""
    for match in _NAMED.finditer(text):
        earlier = text[: match.start()]
        if about_result and _OF_INPUT.search(match[0]):
            return None
        if (
            match["after"]
            or match["stored"]
            or (opening and not re.search(r"\b(?!or\b|an\b|the\b|new\b)[a-z]{2,}\s", earlier))
        ):
            return match.span(match.lastgroup or 0) if not match["tensor"] else match.span()
    # An exact dtype is seldom named for any other reason, unless the clause speaks of some other thing.
    for bare in _BARE.finditer(text):
        if re.search(f"{_EXACT}|-bit|\\.bool", bare[0]) and not _OTHER_THING.search(text):
            return bare.span()
    return None


def _dtypes(text: str) -> tuple[str, ...]:
    words = _WORD.findall(text.replace("torch.long", "int64"))
    classes = [dtype for name, dtype in _TENSOR_CLASSES.items() if f"{name}Tensor" in text]
    return tuple(dict.fromkeys([*(_dtype(word.lower()) for word in words), *classes]))


def _dtype(word: str) -> str:
    first = re.split(r"[-_\s]", word)[0]
    if first.isdigit():
        return ("float" if "float" in word else "uint" if "unsigned" in word else "int") + first
    return _SYNONYMS.get(first, first)
