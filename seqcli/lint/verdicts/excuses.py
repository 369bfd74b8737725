"""Reasons not to call a mismatch an error: the docstring hedges, or describes the exception in words."""

import re
from collections.abc import Iterator

from seqcli.docstrings.claims.mentions import mentions, sentences
from seqcli.docstrings.claims.model import Claim, Claims
from seqcli.docstrings.model import Fragment
from seqcli.lint.subject import Subject
from seqcli.lint.verdicts.doubts import doubt_about_call
from seqcli.lint.verdicts.sightings import Sighting
from seqcli.runtime.binding import plain_value
from seqcli.runtime.calls import Call, Value
from seqcli.shapes.conditions import CLASSES
from seqcli.shapes.notation import plain, unmarked
from seqcli.shapes.shape import Shape, Variadic
from seqcli.shapes.unify import compare

LAYOUT_OPTION = re.compile(r"(?:\w+_)?layout|batch_first|time_major|data_format|channels?_(?:last|first)|seq_first")

_HEDGE = re.compile(
    r"\b(?:at most|or (?:fewer|less|more|smaller|larger)|up to|typically|usually|generally|roughly|approximately"
    r"|except|unless"
    r"|(?:may|can|might|could) (?:\w+ )?(?:differ|vary|change|smaller|larger|fewer|less|shorter|longer|different))\b",
    re.IGNORECASE,
)
_CONDITIONAL = re.compile(
    r"\b(?:if|when\w*|unless|otherwise|case|cases|depend\w*|default|for (?!each|every|all|the\b)|or as|only|but"
    r"|instead|with \w+=)",
    re.IGNORECASE,
)
_SHAPE_TALK = re.compile(
    r"\b(?:shapes?|shaped|dimensions?|dims?|dimensional|[0-4]-?d|axis|axes|columns?|rows?|scalar|size|length"
    r"|lists?|tuple|squeez\w+"
    r"|flatten\w*|single|vector|matrix|per|broadcast\w*)\b",
    re.IGNORECASE,
)
_OPTION_SHAPE_TALK = re.compile(
    r"\b(?:shapes?|dimensions?|dims?|axis|axes|[0-4]-?d|squeez\w+|flatten\w*|ravel\w*|return\w*|keep|ceil\w*"
    r"|floor|round\w*|reduc\w+"
    r"|transpos\w+|stack\w*|concatenat\w+|scalar|(?:output|result)\w* (?:\w+ ){0,3}?(?:size|length)|(?:size"
    r"|length)s? of (?:the |each )?(?:output|result))\b",
    re.IGNORECASE,
)
_ADDS_OR_DROPS = re.compile(
    r"\b(?:kept|(?:discard|drop|trim|remov|append|prepend|omit|includ|exclud|pad|crop|truncat|skip)\w*"
    r"|columns?|rows?|extra|alone|one-?sided)\b",
    re.IGNORECASE,
)
_SPEAKS_OF_RESULT = re.compile(r"\b(?:outputs?|results?|returned|returns)\b", re.IGNORECASE)
_ORDER_TALK = re.compile(r"input|shape|format|layout|order|ax[ie]s|dim|follow|same|first|last|[(\[]", re.IGNORECASE)
_BOUND = re.compile(
    r"\b(?:maxim\w+|max|at most|upper (?:bound|limit)|no more than|up to|approximate\w*|minim\w+|at least)\b",
    re.IGNORECASE,
)
_TWO_CLASSES = re.compile(r"\b(?:binary|(?:two|2)[- ]class\w*)", re.IGNORECASE)
SQUEEZES = re.compile(
    r"squeez|singleton|batch of (?:one|1)\b|(?:size|length|batch_size)(?: is| of| ==?)? ?(?:one|1)\b|\b(?:single"
    r"|only one)\b",
    re.IGNORECASE,
)


def excuse(broken: Sighting, fitting: list[Sighting], subject: Subject, claims: Claims) -> str | None:
    """`fitting` are the calls in which the same claim holds."""
    call = broken.call
    if reason := doubt_about_call(broken, bool(fitting), subject.doc, claims):
        return reason
    # A claim that never holds is wrong, whatever is said of special cases.
    special = bool(fitting or call.changed)
    return (
        _in_entry(broken, claims, special)
        or _by_option(broken, fitting, subject, claims)
        or _by_symbol(broken, subject)
        or (_elsewhere(broken, subject) if special else None)
    )


def understood(claim: Claim, claims: Claims) -> set[str]:
    """Return the names that the claim takes into account, in its shapes, its conditions and its formulas."""
    names = {
        name
        for each in claim.promised
        for name in (*each.shape.names, *(each.condition.names if each.condition else ()))
    }
    for _ in range(3):
        parts = [
            part for name in names for each in claims.definitions.get(name, ()) for part in (each.value, each.condition)
        ]
        names |= {name for part in parts if part for name in part.names}
    return names | {name.removesuffix("s") for name in names}


def to_blame(broken: Sighting, fitting: list[Sighting]) -> list[str]:
    """Return the options that may be why a call breaks the claim: those at a value at which it never holds."""
    call = broken.call
    modes = [name for name in call.given if fitting and _is_mode(name, call.arguments.get(name))]
    names = dict.fromkeys([*call.changed, *(name for each in fitting for name in each.call.changed), *modes])
    return [name for name in names if all(_setting(each.call, name) != _setting(call, name) for each in fitting)]


def _is_mode(name: str, value: Value | None) -> bool:
    """Tell whether an argument chooses a way of working, even if it has no default to differ from."""
    return value is not None and (isinstance(value.literal, bool | str) or name in ("axis", "dim"))


def _setting(call: Call, name: str) -> object:
    value = call.arguments.get(name) or call.options.get(name)
    return "array" if value and value.kind == "array" else value and repr(plain_value(value))


def _sentences(fragment: Fragment) -> Iterator[tuple[Fragment, str]]:
    text = unmarked(fragment.text)
    for start, end in sentences(text):
        yield fragment.part(start, end), plain(text[start:end])


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _in_entry(broken: Sighting, claims: Claims, special: bool) -> str | None:
    claim, call = broken.observed.claim, broken.call
    formulas = [
        each.span[0]
        for group in claims.definitions.values()
        for each in group
        if each.value and not each.value.text.isidentifier()
    ]
    symbols = {name for each in claim.promised for name in each.shape.names}
    unbound = {name for each in broken.comparison.wrong for name in Shape((each,)).names} - broken.scope.sizes.keys()
    options = {name for name, value in {**call.options, **call.arguments}.items() if value.kind != "array"} - symbols
    is_tuple = broken.observed.value.type == "tuple"
    for sentence, text in (pair for part in claim.parts for pair in _sentences(part)):
        states_shape = any(sentence.start <= each.at.start < sentence.end for each in claim.promised)
        states_formula = any(sentence.start <= start < sentence.end for start in formulas)
        about_shape = states_shape or _SHAPE_TALK.search(text) or symbols & _words(text) or is_tuple
        if about_shape and (hedge := _HEDGE.search(text)):
            return f'the entry hedges with "{hedge[0]}"'
        if call.role == "construct" and re.search(r"\b(?:before|until|at first|initially|after|once)\b", text):
            return "the entry may describe the attribute as it is after some use"
        if "broadcast" in text and any(isinstance(each, Variadic) for each in broken.comparison.wrong):
            return "the entry speaks of broadcasting"
        if states_shape and not broken.comparison.wrong and re.search(r"\bstacked\b|\b[Oo]ne \w+ .* per \w", text):
            return "the entry may give the shape of one item in a stack"
        if states_shape or states_formula:
            if call.changed and re.search(r"\b(?:by|the) default\b(?!\))|\bor as\b", text):
                return "the shape is given for the default options"
            continue
        if any(
            re.search(rf"\b{re.escape(name)} (?:is|will be|equals|depends)\b", text)
            for name in unbound - {*claims.definitions}
        ):
            return "the entry defines the symbol in words"
        named = options & _words(text)
        concerns_call = not named or named & call.changed.keys() or re.search(r"False|None|otherwise|default", text)
        if "depends on" in text and named and named <= understood(claim, claims):
            continue
        if special and about_shape and concerns_call and _CONDITIONAL.search(text):
            return "the entry describes special cases in words"
    return None


def _by_option(broken: Sighting, fitting: list[Sighting], subject: Subject, claims: Claims) -> str | None:
    claim = broken.observed.claim
    # An option that other entries use as a size is not forgotten here by accident.
    known = understood(claim, claims) | {name for each in claims for alt in each.promised for name in alt.shape.names}
    described = _descriptions(subject) | {k: v for each in (*fitting, broken) for k, v in each.call.changed.items()}
    # That another branch of the claim holds says nothing of why this one fails.
    if broken.alternative and broken.scope.holds(broken.alternative.condition):
        fitting = [each for each in fitting if each.alternative == broken.alternative and not each.comparison.missing]
    blamed = to_blame(broken, fitting)
    arrays = {each.name for each in broken.observed.binding.fitting}
    for name in dict.fromkeys([*blamed, *broken.call.changed]):
        words = described.get(name, "")
        # The description of an array always speaks of shapes.
        if name in arrays and not (fitting and name in blamed):
            continue
        if name in known or moves_time_axis(name, words, claims) or _only_turns_on(name, broken, fitting, claims):
            continue
        if name in _words(f"{claim.type} {claim.words}"):
            return f"the entry says that `{name}` has a bearing on it"
        if LAYOUT_OPTION.fullmatch(name):
            if any(_SPEAKS_OF_RESULT.search(each) and _ORDER_TALK.search(each) for each in words.split(". ")):
                return f"the description of `{name}` says that the result follows it"
        elif _may_reshape(name, words, broken):
            return f"the description of `{name}` may say how it changes the shape"
    return None


def _may_reshape(option: str, words: str, broken: Sighting) -> bool:
    text = f"{option.replace('_', ' ')} {words}"
    if _setting(broken.call, option) in ("True", "False") and broken.comparison.wrong and _ADDS_OR_DROPS.search(text):
        return True
    names_value = broken.observed.claim.name.strip("_") in _words(words) - {"X", "output"}
    return not words or names_value or bool(_OPTION_SHAPE_TALK.search(text))


def _only_turns_on(option: str, broken: Sighting, fitting: list[Sighting], claims: Claims) -> bool:
    """Tell whether a flag is the one without which an optional result is not there at all."""
    claim = broken.observed.claim
    optional = any(slot.optional and slot.claim is claim for results in claims.results for slot in results.slots[1:])
    always_on = all(_setting(each.call, option) == "True" for each in (broken, *fitting))
    return optional and always_on and option in _words(f"{claim.type} {claim.words}")


def moves_time_axis(option: str, words: str, claims: Claims) -> bool:
    if not re.fullmatch(r"(?:time_|seq\w*_)?(?:axis|dim)", option) or _SPEAKS_OF_RESULT.search(words):
        return False
    names = (name for claim in claims for each in claim.promised for name in each.shape.names)
    timed = any(re.fullmatch(r"T|L|\w*(?:time|step|seq)\w*", name) for name in names)
    return timed and bool(
        re.search(r"\b(?:time|steps?|sequence)", f"{option.replace('_', ' ')} {words}", re.IGNORECASE)
    )


def _descriptions(subject: Subject) -> dict[str, str]:
    entries = [entry for doc in (subject.class_doc, subject.doc) if doc for entry in doc.entries("parameters")]
    return {name.text: entry.description.flat() for entry in entries for name in entry.names}


def _by_symbol(broken: Sighting, subject: Subject) -> str | None:
    wrong = {name for each in broken.comparison.wrong for name in Shape((each,)).names} - broken.scope.sizes.keys()
    described = _descriptions(subject) | dict(broken.call.changed)
    for name in sorted(wrong & described.keys()):
        if _BOUND.search(described[name]):
            return f"`{name}` is described as a bound, not as an exact size"
    return None


def _elsewhere(broken: Sighting, subject: Subject) -> str | None:
    claim, call, doc = broken.observed.claim, broken.call, subject.doc
    has_ones = 1 in broken.scope.sizes.values() or any(
        1 in axes for each in broken.scope.stars.values() for axes in each
    )
    lost_axis = has_ones and not broken.comparison.wrong
    if lost_axis and any(
        "squeez" in name and _setting(call, name) == "True" for name in (*call.arguments, *call.options)
    ):
        return "an option says that axes of size 1 are squeezed"
    batched = broken.sizes is not None and broken.sizes[:1] == (1,) and not broken.comparison.wrong
    if batched and any(_setting(call, name) == "False" for name in call.options if name.startswith("keepdim")):
        return "an option says that the result is given a batch axis"
    prose = [
        doc.lead,
        *(each.body for each in doc.sections if each.kind in ("notes", "other", "returns", "shape", "outputs")),
    ]
    others = [part for other in doc.entries("returns", "shape", "outputs") for part in (other.whole,) if other.names]
    for sentence, text in (pair for part in prose for pair in _sentences(part)):
        own = any(_overlap(part, sentence) for part in claim.parts)
        if lost_axis and SQUEEZES.search(text) and (own or _SHAPE_TALK.search(text)):
            return "the docstring warns that an axis of size 1 is special"
        if own or any(_overlap(each, sentence) for each in others) or not _SHAPE_TALK.search(text):
            continue
        names = _words(text)
        if _CONDITIONAL.search(text) and (_SPEAKS_OF_RESULT.search(text) or claim.name in names):
            if named := sorted(names & call.changed.keys()):
                return f"the docstring says elsewhere how `{named[0]}` changes the result"
            if _TWO_CLASSES.search(text) and broken.scope.values.get(CLASSES) == 2:
                return "the docstring describes the case of two classes elsewhere"
        if broken.sizes is not None and (shape := _fitting_mention(sentence, broken)):
            return f"the docstring mentions the shape {shape} elsewhere"
    return None


def _overlap(first: Fragment, second: Fragment) -> bool:
    return first.start < second.end and second.start < first.end


def _fitting_mention(sentence: Fragment, broken: Sighting) -> Shape | None:
    inputs = {each.shape for found in broken.observed.binding.fitting for each in found.claim.alternatives}
    shapes = (shape for each in mentions(sentence, "prose") if each.kind == "brackets" for shape in each.shapes)
    for shape in shapes:
        comparison = compare(shape, broken.sizes or (), broken.scope)
        if (
            comparison.fits
            and comparison.compared
            and not comparison.free
            and (shape not in inputs or _SPEAKS_OF_RESULT.search(sentence.text))
        ):
            return shape
    return None
