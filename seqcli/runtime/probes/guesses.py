"""What kind of value a parameter takes, going by its type, its name and its description."""

import re
from typing import Any, Literal

from seqcli.docstrings.claims.choices import offered_choices
from seqcli.docstrings.claims.model import Claim
from seqcli.runtime.probes.arrays import Filling
from seqcli.runtime.recording.callees import Parameter

Kind = Literal["array", "size", "sizes", "axis", "fraction", "flag", "choice"]

_ARRAY = re.compile(r"array|tensor|matrix|\bimage\b", re.IGNORECASE)
_ARRAY_NAME = re.compile(r"[abxyXY][12]?|input[s12]?|data|image|img|arr|tensor|target|labels?|pred|signal|points")
_SIZE_NAME = re.compile(
    r"(?:n|num|nb)_\w+|\w*(?:size|channels|features|dim|length|width|height|depth|bins|classes|heads)|[nmkNMK]"
    r"|deg|order|nfft"
)
_AXIS_NAME = re.compile(r"(?:\w+_)?axis\d?|dim\d?|(?:start|end|channel|batch|time)_dim")
_WIDTH = re.compile(r"\b(?:number|size|features?|embedding|channels?|hidden|model|width)\b", re.IGNORECASE)
_INTEGERS = re.compile(
    r"\b(?:u?int\d*|integer|long)(?:Tensor)?s?\b|\b(?:ind(?:ex|ices)|labels?|ids)\b|^(?:\w+ )?lengths?\b", re.IGNORECASE
)
_FLOATS = re.compile(r"\bfloat|\breal\b|\bdouble\b", re.IGNORECASE)


def kind_of(parameter: Parameter, claim: Claim | None, named_by_claims: frozenset[str]) -> Kind | None:
    """Return None for anything that we cannot make up, such as a path or a callable."""
    name, declared = parameter.name, parameter.type
    if claim:
        return "array"
    if _AXIS_NAME.fullmatch(name) and not is_width(parameter):
        return "axis"
    leading = re.search(
        r"(?i)tuple|sequence|list|\bint|float|bool|array|tensor|matrix|str\b|literal|\{|callable", declared
    )
    match leading[0].lower() if leading else None:
        case "tuple" | "sequence" | "list" if _ARRAY.search(declared):
            return None
        case "tuple" | "sequence" | "list" if re.search(r"\bint|size|shape", f"{declared} {name}"):
            return "sizes"
        case "tuple" | "sequence" | "list":
            return "fraction" if re.search(r"\| float\b|\bfloat \|", declared) else None
        case "int":
            return "size"
        case "float":
            return "array" if re.match(r"[^,|]*(?:float|complex) (?:nd)?array", declared) else "fraction"
        case "bool":
            return "flag"
        case "array" | "tensor" | "matrix":
            return "array"
        case "str" | "literal" | "{":
            return "choice" if choices_of(parameter) else None
        case "callable":
            return None
    if _SIZE_NAME.fullmatch(name) or re.match(r"(?:the )?(?:number|size|length) of", parameter.words, re.IGNORECASE):
        return "size"
    if _ARRAY_NAME.fullmatch(name) or (not declared and _ARRAY.search(parameter.words[:60])):
        return "array"
    return "size" if name in named_by_claims and not declared else None


def is_width(parameter: Parameter) -> bool:
    """Tell a layer's `dim`, the size of its features, from a reduction's, which names an axis."""
    return bool(_WIDTH.search(parameter.words[:60])) and not re.search(r"\b(?:along|axis|which)\b", parameter.words)


def choices_of(parameter: Parameter) -> list[str]:
    return offered_choices(parameter.entry, parameter.annotation)


def stated_rank(parameter: Parameter) -> int | None:
    """Read "a 4-D tensor"."""
    found = re.search(r"\b([1-5])[- ]?(?:[dD]\b|dimensional)", f"{parameter.type} {parameter.words}")
    return int(found[1]) if found else None


def tuple_length(parameter: Parameter) -> int:
    listed = re.search(r"[Tt]uple\[((?:int, ?)*int)\]", parameter.type)
    return listed[1].count("int") if listed else 2


def first_filling(parameter: Parameter, library: str, seed: int) -> Filling:
    """Return the filling that the documented element type asks for."""
    text = f"{parameter.name.replace('_', ' ')} {parameter.type} {parameter.words[:200]}"
    plain = Filling(library, seed=seed)
    if re.search(r"\bmask\b|\bbool", f"{parameter.name.replace('_', ' ')} {parameter.type}") and not _FLOATS.search(
        text
    ):
        return Filling(library, "labels", "bool")
    if re.search(r"\bcomplex\b", text) and not re.search(r"\b(?:real|float\d*)\b", text):
        return Filling(library, dtype="complex128" if library == "numpy" else "complex64", seed=seed)
    if _INTEGERS.search(text) and not _FLOATS.search(text):
        return Filling(library, "labels", low=1 if "length" in text.lower() else 0)
    return plain


def simple_value(parameter: Parameter, kind: Kind, size: int, turn: int) -> Any:
    """Return a value that is no array. `size` is used wherever any size will do, and `turn` picks a choice."""
    name = parameter.name
    small = re.search(r"kernel|stride|factor|pad|dilation|deg|order", name)
    match kind:
        case "size":
            return 1 if re.search(r"groups|heads", name) else min(size, 3) if small else size
        case "sizes":
            return tuple(3 if small else size + 2 * i for i in range(tuple_length(parameter)))
        case "axis":
            return -1 if name.endswith(("1", "2")) or "end" in name else 0
        case "choice":
            choices = choices_of(parameter)
            return choices[turn % len(choices)]
    return 0.5 if kind == "fraction" else False
