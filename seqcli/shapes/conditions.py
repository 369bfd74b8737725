"""Conditions in prose, such as "layout is 'NTC' and keepdims is set", as expressions."""

import re
from functools import lru_cache

from seqcli.shapes.expressions import MAX_LENGTH, Expression, parse_expression
from seqcli.shapes.notation import plain

# No scope binds this name, so a part that we cannot read evaluates as unknown.
UNREAD = "__unread__"
# The real number of classes, whatever the docstring makes `n_classes` mean.
CLASSES = "__classes__"

_LITERAL = r"""(?:'[^']*'|"[^"]*"|-?\d+(?:\.\d+)?|True|False|None|true|false|[A-Z]{3,6})(?!\w)"""
_LITERALS = rf"[\[({{]? ?{_LITERAL}(?: ?(?:, or|,|or|nor|/) ?{_LITERAL})*(?: ?[\])}}])?"
_SUBJECT = r"(?:the |an? )?(?:(?:parameter|argument|option|flag|input) )?(\w+)(?: (?:parameter|argument|option|flag))?"
_COMPARISON = re.compile(
    rf"{_SUBJECT} ?(==?|!=|(?:is|are) (?:not )?(?:set to |set as |equal to |either |one of |in )?|equals "
    r"|(?:not )?in |set to )"
    rf" ?({_LITERALS})"
)
_STATE = re.compile(
    rf"{_SUBJECT} (?:is |are |was )?(not )?(specified|given|provided|passed|supplied|set|enabled|on|omitted"
    r"|disabled|off)"
)
_RANK = re.compile(rf"(?:{_SUBJECT} (?:is|was) (?:an? )?([0-9])\*?-? ?(?:[dD]|dimensional)(?: array| tensor)?)")
_TWO_CLASSES = re.compile(
    r"(?:the |a )?(?:case of )?binary(?: (?:classification|case|problems?|targets?))*"
    r"|(?:there are )?(?:only )?(?:two|2) classes"
)
_NO_SUBJECT = re.compile(r"(?:it is )?(?:not )?(?:specified|given|provided|set|None)")
_JOINT = re.compile(rf" (and|or) (?!{_LITERAL})")
_ASIDE = re.compile(r" \((?:the )?default\)|,? (?:which is )?(?:the|by) default$")
_ARITHMETIC = re.compile(r"[<>]|==|!=")


@lru_cache(maxsize=4096)
def parse_condition(text: str, subject: str = "") -> Expression:
    """Translate unmarked prose. What cannot be read stays in the expression as an unknown.

    `subject` is what a bare "given" or "not None" speaks of.

    >>> parse_condition("mode is 'full' or 'same' and the data are sorted").text
    "(mode in ('full', 'same',)) and (__unread__)"
    """
    if subject and _NO_SUBJECT.fullmatch(text.strip()):
        text = f"{subject} is {text.strip().removeprefix('it is ')}"
    text = text.replace("self.", "")
    parts = _JOINT.split(
        _ASIDE.sub("", plain(text[:MAX_LENGTH].replace("{'", "('").replace("'}", "')"))).strip(" ,.:;")
    )
    joined = " ".join(part if i % 2 else f"({_atom(part.strip(' ,'))})" for i, part in enumerate(parts))
    return parse_expression(joined) or unread_condition()


def unread_condition() -> Expression:
    expression = parse_expression(UNREAD)
    assert expression
    return expression


def none_of(conditions: list[Expression]) -> Expression:
    """Return the condition that "otherwise" stands for."""
    either = " or ".join(f"({condition.text})" for condition in conditions)
    return (conditions and parse_expression(f"not ({either})")) or unread_condition()


def all_of(conditions: list[Expression]) -> Expression:
    return parse_expression(" and ".join(f"({condition.text})" for condition in conditions)) or unread_condition()


def _atom(text: str) -> str:
    if found := _COMPARISON.fullmatch(text):
        name, verb, literals = found.groups()
        values = [_literal(value) for value in re.findall(_LITERAL, literals)]
        negated = "not" in verb or "!" in verb
        return f"{name} {'not in' if negated else 'in'} ({', '.join(values)},)"
    if _TWO_CLASSES.fullmatch(text):
        return f"{CLASSES} == 2"
    if found := _STATE.fullmatch(text):
        name, negation, state = found.groups()
        absent = bool(negation) != (state in ("omitted", "disabled", "off"))
        return f"not {name}" if absent else name
    if found := _RANK.fullmatch(text):
        return f"{found[1]}.ndim == {found[2]}"
    if re.fullmatch(r"(?:not )?(?!True|False|None)[A-Za-z_]\w*", text) or _ARITHMETIC.search(text):
        return text if parse_expression(text) else UNREAD
    return UNREAD


def _literal(text: str) -> str:
    if text.lower() in ("true", "false"):
        return text.title()
    return repr(text) if text.isalpha() and text.isupper() else text
