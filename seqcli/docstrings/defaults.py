"""What a parameter's entry says of its default value and of the values that it may take."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

from seqcli.docstrings.model import Entry, Fragment

NUMBER = r"[-+]?(?:\d[\d_]*(?:\.\d+|\.(?=[eE][-+]?\d))?|\.\d+)(?:[eE][-+]?\d+)?"
STRING = r"""(?:'[^'\n]{0,80}'|"[^"\n]{0,80}")"""
_VALUE = (
    rf"(?::\w+:)?(?P<mark>`{{0,2}}|\*\*)(?P<value>{NUMBER}(?:\.(?=`))?|r?{STRING}|\([^()\n]{{0,60}}\)|\[[^\[\]\n]{{0,60}}\]"
    r"|[A-Za-z_][\w-]{0,40})(?P=mark)"
)
# What follows must show that the value is whole, and not the start of a formula or a phrase.
_WHOLE = r"(?=\.?\s*$|\s?\.(?:\s|\))|\s*[;)\]]|,(?:\s|$)|[ \t]*\n\s*(?:\n|[A-Z])|\s+\(|\s+(?:which|meaning|i\.e\.))"
_STATED = re.compile(
    r"[Dd](?<!\w.)(?i:efault(?:s\s+to|(?:\s+value)?(?:\s+(?:is|will\s+be)(?:\s+set\s+to)?:?|\s*[:=]|\s+to)?"
    rf"|(?<=by default),?(?:\s+(?:it|this)\s+is)?))\s*(?<![a-z]){_VALUE}{_WHOLE}"
)
_MARKED = re.compile(rf"(?<![\w`'\"=.*/-]){_VALUE}(?:\s+\((?:the\s+)?default\)|\s+by\s+default(?=\.|\s*$))")
_HISTORY = re.compile(r"\.\. (?:version|deprecated)")
# A condition, the past, another parameter, or a key of this one.
_QUALIFIED = re.compile(
    r"\b(?:if|when|unless|otherwise|for|case|was|will\s+change|future|previous\w*|old|whose|which|[a-z]+_\w+(?=`* ))\b"
    r"|'s |\S : ",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"[.;]\s|\n\s*\n|\n\s*(?=Default)|\((?=[Dd]efault)")

_QUOTED = re.compile(rf"`{{0,2}}({STRING})`{{0,2}}")
_LIST = (
    rf"(?:`{{0,2}}{STRING}`{{0,2}}(?:\s*[,|/]\s*(?:or\s+|and\s+)?|\s+or\s+|\s+and\s+)){{1,30}}`{{0,2}}{STRING}`{{0,2}}"
)
_CHOICES_IN_TYPE = re.compile(rf"\{{[^{{}}:]*\}}|Literal\[[^\[\]]*\]|{_LIST}")
_CHOICES_IN_TEXT = re.compile(_LIST)
_CHOICE_BULLET = re.compile(rf"^[ \t]*[-*][ \t]+`{{0,2}}{STRING}`{{0,2}}(?=\s*[:(-])", re.MULTILINE)
_NO_CHOICES = re.compile(
    r"\b(?:not|no|never|keys?|e\.g|such\s+as|example|like|if|when|for|was|deprecated|removed)\b", re.I
)


@dataclass(frozen=True, slots=True)
class Literal:
    """A value as a docstring writes it. A word without quotes is `bare`: it may be a string, a name or mere prose."""

    at: Fragment
    value: object
    bare: bool = False


def literal(at: Fragment) -> Literal | None:
    if at.text.lower() in ("true", "false", "none"):
        return Literal(at, ast.literal_eval(at.text.title()))
    if re.fullmatch(r"[A-Za-z_][\w-]*", at.text):
        return Literal(at, at.text, bare=True)
    try:
        with warnings.catch_warnings(action="ignore"):
            return Literal(at, ast.literal_eval(at.text))
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None


def stated_defaults(entry: Entry) -> Iterator[Literal]:
    """Yield each value that the entry gives as the default without any condition."""
    for part in (entry.type, _present(entry.description)) if "efault" in entry.whole.text else ():
        if "efault" not in part.text:
            continue
        is_marked = "default)" in part.text or "by default" in part.text
        for match in (*_STATED.finditer(part.text), *(_MARKED.finditer(part.text) if is_marked else ())):
            found = literal(part.part(*match.span("value")))
            if found is None or (found.bare and match.re is _MARKED and not match["mark"]):
                continue
            earlier = _sentence_before(part, match.start())
            if part is entry.type or earlier.strip().lower() in ("if", "when") or not _QUALIFIED.search(earlier):
                yield found


def stated_choices(entry: Entry) -> tuple[Literal, ...]:
    """Return the strings that the entry offers as values."""
    part = entry.type
    lists = list(_CHOICES_IN_TYPE.finditer(part.text))
    if not lists:
        part = _present(entry.description)
        lists = [*_CHOICES_IN_TEXT.finditer(part.text), *_CHOICE_BULLET.finditer(part.text)]
        lists = [found for found in lists if not _NO_CHOICES.search(_sentence_before(part, found.start()))]
    quoted = (match for found in lists for match in _QUOTED.finditer(part.text, *found.span()))
    choices = (literal(part.part(*match.span(1))) for match in quoted)
    return tuple({choice.value: choice for choice in reversed(list(choices)) if choice}.values())[::-1]


def _present(description: Fragment) -> Fragment:
    history = _HISTORY.search(description.text)
    return description.part(0, history.start()) if history else description


def _sentence_before(part: Fragment, position: int) -> str:
    return _SENTENCE_END.split(part.text[max(0, position - 300) : position + 7].ljust(min(position, 300) + 7))[-1][:-7]
