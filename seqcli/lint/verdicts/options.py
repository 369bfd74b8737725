"""Which option may be why a call breaks a claim, and whether its description warns of that."""

import re

from seqcli.docstrings.claims.model import Claim, Claims
from seqcli.lint.subject import Subject
from seqcli.lint.verdicts.sightings import Sighting
from seqcli.runtime.binding import plain_value
from seqcli.runtime.calls import Call, Value

LAYOUT_OPTION = re.compile(r"(?:\w+_)?layout|batch_first|time_major|data_format|channels?_(?:last|first)|seq_first")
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
SPEAKS_OF_RESULT = re.compile(r"\b(?:outputs?|results?|returned|returns)\b", re.IGNORECASE)
_ORDER_TALK = re.compile(r"input|shape|format|layout|order|ax[ie]s|dim|follow|same|first|last|[(\[]", re.IGNORECASE)
_BOUND = re.compile(
    r"\b(?:maxim\w+|max|at most|upper (?:bound|limit)|no more than|up to|approximate\w*|minim\w+|at least)\b",
    re.IGNORECASE,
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
    return [name for name in names if all(setting_of(each.call, name) != setting_of(call, name) for each in fitting)]


def _is_mode(name: str, value: Value | None) -> bool:
    """Tell whether an argument chooses a way of working, even if it has no default to differ from."""
    return value is not None and (isinstance(value.literal, bool | str) or name in ("axis", "dim"))


def setting_of(call: Call, name: str) -> object:
    value = call.arguments.get(name) or call.options.get(name)
    return "array" if value and value.kind == "array" else value and repr(plain_value(value))


def words_in(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def excuse_by_option(broken: Sighting, fitting: list[Sighting], subject: Subject, claims: Claims) -> str | None:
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
        if name in words_in(f"{claim.type} {claim.words}"):
            return f"the entry says that `{name}` has a bearing on it"
        if LAYOUT_OPTION.fullmatch(name):
            if any(SPEAKS_OF_RESULT.search(each) and _ORDER_TALK.search(each) for each in words.split(". ")):
                return f"the description of `{name}` says that the result follows it"
        elif _may_reshape(name, words, broken):
            return f"the description of `{name}` may say how it changes the shape"
    return None


def _may_reshape(option: str, words: str, broken: Sighting) -> bool:
    text = f"{option.replace('_', ' ')} {words}"
    if setting_of(broken.call, option) in ("True", "False") and broken.comparison.wrong and _ADDS_OR_DROPS.search(text):
        return True
    names_value = broken.observed.claim.name.strip("_") in words_in(words) - {"X", "output"}
    return not words or names_value or bool(_OPTION_SHAPE_TALK.search(text))


def _only_turns_on(option: str, broken: Sighting, fitting: list[Sighting], claims: Claims) -> bool:
    """Tell whether a flag is the one without which an optional result is not there at all."""
    claim = broken.observed.claim
    optional = any(slot.optional and slot.claim is claim for results in claims.results for slot in results.slots[1:])
    always_on = all(setting_of(each.call, option) == "True" for each in (broken, *fitting))
    return optional and always_on and option in words_in(f"{claim.type} {claim.words}")


def moves_time_axis(option: str, words: str, claims: Claims) -> bool:
    if not re.fullmatch(r"(?:time_|seq\w*_)?(?:axis|dim)", option) or SPEAKS_OF_RESULT.search(words):
        return False
    names = (name for claim in claims for each in claim.promised for name in each.shape.names)
    timed = any(re.fullmatch(r"T|L|\w*(?:time|step|seq)\w*", name) for name in names)
    return timed and bool(
        re.search(r"\b(?:time|steps?|sequence)", f"{option.replace('_', ' ')} {words}", re.IGNORECASE)
    )


def _descriptions(subject: Subject) -> dict[str, str]:
    entries = [entry for doc in (subject.class_doc, subject.doc) if doc for entry in doc.entries("parameters")]
    return {name.text: entry.description.flat() for entry in entries for name in entry.names}


def excuse_by_bound(broken: Sighting, subject: Subject) -> str | None:
    wrong = broken.wrong_names
    described = _descriptions(subject) | dict(broken.call.changed)
    for name in sorted(wrong & described.keys()):
        if _BOUND.search(described[name]):
            return f"`{name}` is described as a bound, not as an exact size"
    return None
