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
_VALUE = (
    rf"(?::\w+:)?(?P<mark>`{{0,2}}|\*\*)(?P<value>{NUMBER}(?:\.(?=`))?|r?{STRING}|\([^()\n]{{0,60}}\)|\[[^\[\]\n]{{0,60}}\]"
    rf"|{_DTYPE}|[A-Za-z_][\w-]{{0,40}})(?P=mark)"
)
# What follows must show that the value is whole, and not the start of a formula or a phrase.
_WHOLE = (
    r"(?=\.?\s*$|\s?\.(?:\s|\))|\s*[;)\]]|,(?:\s|$)|[ \t]*\n\s*(?:\n|[A-Z])|\s+\(|\s+(?:which|meaning|i\.e\."
    r"|and\s+(?:must|should|it|is)\b|if\s+(?:omitted|not\s+(?:given|specified|provided))))"
)
_STATED = re.compile(
    r"[Dd](?<!\w.)(?i:efault(?:s\s+to|(?:\s+value)?(?:\s+(?:is|will\s+be)(?:\s+set\s+to)?:?|\s*[:=]"
    r"|(?<=the default),|\s+to)?"
    rf"|(?<=by default),?(?:\s+(?:it|this)\s+is)?))\s*(?<![a-z]){_VALUE}{_WHOLE}"
)
_MARKED = re.compile(rf"(?<![\w`'\"=.*/-]){_VALUE}(?:\s+\((?:the\s+)?default\)|\s+by\s+default(?=\.|\s*$))")
_HISTORY = re.compile(r"\.\. (?:version|deprecated)")
_UNCONDITIONAL = re.compile(
    r"\b(?:if|when)\s+(?:set\s+to\s+)?[`'\"]*"
    r"(?:$|True|False|omitted|unspecified|not\s+(?:given|specified|provided|set|passed))",
    re.IGNORECASE,
)
# A condition, the past, a key of this parameter, or, since the last comma, another parameter.
_QUALIFIED = re.compile(
    r"^\W*for\b|\b(?:if|when|unless|otherwise|case|was|will\s+change|future|previous\w*|old)\b|\S : "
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
    for part in (entry.type, current(entry.description)) if "efault" in entry.whole.text else ():
        if "efault" not in part.text:
            continue
        is_marked = "default)" in part.text or "by default" in part.text
        for match in (*_STATED.finditer(part.text), *(_MARKED.finditer(part.text) if is_marked else ())):
            found = literal(part.part(*match.span("value")))
            if found is None or (found.bare and match.re is _MARKED and not match["mark"]):
                continue
            earlier = sentence_before(part, match.start())
            if part is entry.type or not _QUALIFIED.search(_UNCONDITIONAL.sub("", earlier)):
                yield found


def current(description: Fragment) -> Fragment:
    """Cut off the notes about earlier versions."""
    history = _HISTORY.search(description.text)
    return description.part(0, history.start()) if history else description


def sentence_before(part: Fragment, position: int) -> str:
    return _SENTENCE_END.split(part.text[max(0, position - 300) : position + 7].ljust(min(position, 300) + 7))[-1][:-7]
