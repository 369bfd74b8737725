"""What a parameter's entry says of its default value."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

from seqcli.docstrings.model import Entry, Fragment

NUMBER = r"[-+]?(?:\d[\d_]*(?:\.\d+|\.(?=[eE][-+]?\d))?|\.\d+)(?:[eE][-+]?\d+)?"
STRING = r"""(?:'[^'\n]{0,80}'|"[^"\n]{0,80}")"""
_DTYPE = r"\w+\.(?:u?int|b?float|complex)\d+"
_NOT_FINITE = r"-?(?:(?:np|numpy|math|torch)\.(?:inf|nan)|float\(['\"]-?(?:inf|nan)['\"]\))"
_VALUE = (
    rf"(?::\w+:)?(?P<mark>`{{0,2}}|\*\*)(?P<value>{NUMBER}(?:\.(?=`))?|r?{STRING}|\([^()\n]{{0,60}}\)|\[[^\[\]\n]{{0,60}}\]"
    rf"|{_DTYPE}|{_NOT_FINITE}|[A-Za-z_][\w-]{{0,40}})(?P=mark)"
)
# What follows must show that the value is whole, and not the start of a formula or a phrase.
_WHOLE = (
    r"(?=\.?\s*$|\s?\.(?:\s|\))|\s*[;)\]]|,(?:\s|$)|[ \t]*\n\s*(?:\n|[A-Z])|\s+\(|\s+(?:which|meaning|i\.e\."
    r"|and\s+(?:must|should|it|is)\b|if\s+(?:omitted|not\s+(?:given|specified|provided))))"
)
_OMITTED = r"(?:omitted|unspecified|not\s+(?:given|specified|provided|set|passed))"
_STATED = re.compile(
    r"[Dd](?<!\w.)(?i:efault(?:s\s+to|s:|(?:\s+value)?(?:\s+(?:is|will\s+be)(?:\s+set\s+to)?:?|\s*[:=]"
    r"|(?<=the default),|\s+to)?"
    rf"|(?<=by default),?(?:\s+(?:it|this)\s+is)?))\s*(?<![a-z]){_VALUE}(?:{_WHOLE}|(?=\s+(?P<unit>[a-z]{{3,}}s)\b))"
)
_MARKED = re.compile(
    rf"(?<![\w`'\"=.*/-]){_VALUE}(?:\s+\((?:the\s+)?default\)|\s+(?:by|is\s+the)\s+default(?=[.,]|\s*$))"
)
# Rarer ways to say it, each after words that must be there.
_RARE = (
    ("default)", _MARKED),
    ("by default", _MARKED),
    ("is the default", _MARKED),
    ("The default of", re.compile(rf"The default of\s+{_VALUE}(?=\s+[a-z]+s\b)(?!\s+(?:times|ms|\w*seconds)\b)")),
    ("he default (", re.compile(rf"[Tt]he default \({_VALUE}\)")),
    ("If ", re.compile(rf"If\s+{_OMITTED},\s+(?:it\s+is\s+)?{_VALUE}(?:\s+is\s+used)?(?=\.(?!\d)|\s*$)")),
)
_ASSIGNED = re.compile(rf"[^=,{{]*\s=\s*{_VALUE}\s*$")
# From here on, the text is about a key of the parameter, or is an entry with a slip in its heading.
_INNER_ENTRY = re.compile(r"""\bkey\s+['"`]|\n[ \t]*\w+ ?\((?!(?:the )?default)[^\n:]{1,60}\):""")
_HISTORY = re.compile(r"\.\. (?:version|deprecated)")
_UNCONDITIONAL = re.compile(
    r"\b(?:if|when)\s+(?:set\s+to\s+)?[`'\"]*"
    rf"(?:$|True|False|{_OMITTED})",
    re.IGNORECASE,
)
# A condition, the past, a key of this parameter, or, since the last comma, another parameter.
_QUALIFIED = re.compile(
    r"^\W*for\b|\b(?:if|when|where|unlike|unless|otherwise|case|was|will\s+change|future|previous\w*|old)\b|\S : "
    r"|(?:\b(?:for|whose|which|[a-z]+_\w+`* )|'s )[^,]*$",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"[.;]\s|\n\s*\n|\n\s*(?=Default)|\((?=[Dd]efault)")


@dataclass(frozen=True, slots=True)
class Literal:
    """A value as a docstring writes it. A word without quotes is `bare`: it may be a string, a name or mere prose."""

    at: Fragment
    value: object
    bare: bool = False


def literal(at: Fragment) -> Literal | None:
    if at.text.lower() in ("true", "false", "none"):
        return Literal(at, ast.literal_eval(at.text.title()))
    if re.fullmatch(_NOT_FINITE, at.text):
        return Literal(at, float("-" * ("-" in at.text) + ("inf" if "inf" in at.text else "nan")))
    if re.fullmatch(_DTYPE, at.text):
        return Literal(at, at.text.partition(".")[2])
    if re.fullmatch(r"[A-Za-z_][\w-]*", at.text):
        return Literal(at, at.text, bare=True)
    try:
        with warnings.catch_warnings(action="ignore"):
            return Literal(at, ast.literal_eval(at.text))
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None


def stated_defaults(entry: Entry) -> Iterator[Literal]:
    """Yield each value that the entry gives as the default without any condition."""
    assigned = _ASSIGNED.match(entry.type.text) if " =" in entry.type.text else None
    if assigned and not re.search("efault|type|shape", assigned[0]):
        yield from filter(None, [literal(entry.type.part(*assigned.span("value")))])
    inner = _INNER_ENTRY.search(entry.description.text)
    for part in (entry.type, current(entry.description.part(0, inner.start() if inner else None))):
        patterns = [_STATED] * ("efault" in part.text) + [pattern for cue, pattern in _RARE if cue in part.text]
        for match in (match for pattern in dict.fromkeys(patterns) for match in pattern.finditer(part.text)):
            found = literal(part.part(*match.span("value")))
            if found is None or (found.bare and match.re is not _STATED and not match["mark"]):
                continue
            # "3 steps" is a whole value if the entry counts steps, and otherwise may be in another unit.
            unit = match.groupdict().get("unit")
            if unit and (type(found.value) is not int or unit not in part.text[: match.start()].lower()):
                continue
            if part is entry.type or not _is_qualified(sentence_before(part, match.start()), match[0]):
                yield found


def _is_qualified(earlier: str, statement: str) -> bool:
    # In "Steps to take if it is short, defaults to 3", the condition belongs to the description.
    is_appended = statement.startswith("default") and earlier.rstrip().endswith(",") and earlier.count(",") == 1
    if is_appended and not re.search(r"(?i)^\W*(?:if|when|for|unless|in|with)\b|otherwise|else| : ", earlier):
        return False
    return _QUALIFIED.search(_UNCONDITIONAL.sub("", earlier)) is not None


def current(description: Fragment) -> Fragment:
    """Cut off the notes about earlier versions."""
    history = _HISTORY.search(description.text)
    return description.part(0, history.start()) if history else description


def sentence_before(part: Fragment, position: int) -> str:
    start = max(0, position - 300)
    # The search goes a little further, because the word "Default" itself opens a sentence.
    ends = (end.end() for end in _SENTENCE_END.finditer(part.text, start, position + 7))
    return part.text[max((end for end in ends if end <= position), default=start) : position]
