"""Reading what a parameter takes from its entry, its annotation and its name."""

import re

from seqcli.docstrings.claims.entries import flat
from seqcli.docstrings.model import Entry
from seqcli.docstrings.prose.choices import stated_choices
from seqcli.docstrings.prose.defaults import stated_defaults
from seqcli.docstrings.prose.dtypes import input_dtypes
from seqcli.docstrings.prose.layouts import LAYOUT, is_layout_option
from seqcli.shapes.shape import split_outside_brackets
from seqcli.shapes.terms import Elements, Kind, Terms, Values
from seqcli.shapes.vocabulary import names_array, names_axis, names_size

_MOST_GUESSED_CHOICES = 12

_ARRAY = re.compile(r"array|tensor|matrix|\bimage\b", re.IGNORECASE)
_LEADING_TYPE = re.compile(
    r"tuple|sequence|list|\bint|float|bool|array|tensor|matrix|str\b|literal|\{|callable", re.IGNORECASE
)
_WIDTH = re.compile(r"\b(?:number|size|features?|embedding|channels?|hidden|model|width)\b", re.IGNORECASE)
_INTEGERS = re.compile(
    r"\b(?:u?int\d*|integer|long)(?:Tensor)?s?\b|\b(?:ind(?:ex|ices)|labels?|ids)\b|^(?:\w+ )?lengths?\b", re.IGNORECASE
)
_FLOATS = re.compile(r"\bfloat|\breal\b|\bdouble\b", re.IGNORECASE)
_QUOTED = re.compile(r"""(?<!\w)['"]([A-Za-z][\w+-]{0,30})['"](?!\w)""")
_SPECIAL = re.compile(r"(?<![\w.\[(-])(None|-1|0|zero)(?![\w-]|\.\d)")
_LIST_OF = re.compile(r"(?i)(?:tuple|sequence|list)`* ?(?:[\[(]|of\b)[^|]*?(?:array|tensor|matri|image)")
_VALUES: dict[Values, re.Pattern[str]] = {
    "definite": re.compile(r"(?i)covarian|\bcov\b|precision matri|definite|symmetric|hermitian|invertible|cholesky"),
    "probabilities": re.compile(r"(?i)probabilit|\bproba?s?\b|sums? (?:up )?to (?:1|one)|stochastic|distribution"),
    "increasing": re.compile(r"(?i)increasing|ascending|sorted|monoton|\b(?:time(?:stamp)?s|intervals|edges|knots)\b"),
}
_CONTAINER = re.compile(r"(?i)(?:Optional\[)?[\w.]*\b(?:list|tuple|sequence|iterable)\b")
# As in "(n,) Polygon".
_COUNT = re.compile(r"^\(\w+, ?\)")
_DOTTED = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*")
_LINKED_CLASS = re.compile(r":class:`~?\.?([A-Za-z_][\w.]*\w)`")
_NO_CLASS = frozenset(
    {"a", "an", "of", "or", "optional", "instance", "object", "None", "Optional", "Union", "typing.Optional"}
    | {"typing.Union", "class", "obj"}
)
_UNUSED = re.compile(r"ignored|not used|unused|compatib", re.IGNORECASE)


def read_terms(name: str, entry: Entry | None = None, annotation: str = "", dtypes: tuple[str, ...] = ()) -> Terms:
    stated, words = (flat(entry.type), flat(entry.description)) if entry else ("", "")
    declared = f"{stated} {annotation}".strip()
    said, spaced = f"{declared} {words}", name.replace("_", " ")
    listed = ("Literal" in annotation and _QUOTED.findall(annotation)) or ("{" in stated and _QUOTED.findall(stated))
    choices = tuple(dict.fromkeys(listed or ()))
    offered = stated_choices(entry) if entry else ()
    quoted = (
        word
        for text in (stated, words)
        for word in (*_QUOTED.findall(text), *(each[0] for each in LAYOUT.finditer(text)))
    )
    likely = choices or tuple(dict.fromkeys(quoted))[:_MOST_GUESSED_CHOICES]
    kind = _kind(name, declared, words, bool(likely))
    others = (_declared_kind(name, each, bool(likely)) for each in (*_members(stated), *_members(annotation)))
    integers = re.match(r"\{(-?\d(?:, ?-?\d)*)\}", declared)
    special = _SPECIAL.findall(words) + ["None"] * ("None" in declared or "Optional" in declared)
    rank = re.search(r"\b([1-5])[- ]?(?:[dD]\b|dimensional)", said)
    members = re.search(r"[Tt]uple\[((?:int, ?)*int)\]", declared)
    defaults = (each.literal for each in stated_defaults(entry) if each.is_own) if entry else ()
    is_key = re.fullmatch(r"(?:p?rng_?|random_)?key|p?rng", name) and kind in (None, "array")
    says_key = re.search(r"(?i)PRNG ?key|KeyArray|\b(?:rng|random) key\b", f"{declared} {words[:80]}")
    linked = _LINKED_CLASS.findall(entry.description.text[:120]) if entry and not declared else []
    names = (*_DOTTED.findall(f"{annotation} {_COUNT.sub('', stated).partition('default')[0]}"), *linked)
    return Terms(
        name,
        kind,
        tuple(each for each in dict.fromkeys(others) if each and each != kind),
        is_documented=entry is not None,
        is_typed=bool(declared),
        is_described=bool(words),
        is_optional="optional" in said.lower() or "default" in said.lower(),
        is_unused=bool(_UNUSED.search(f"{declared} {words[:80]}")),
        is_layout=is_layout_option(name, entry),
        default=next((repr(each.value) for each in defaults if not each.bare), ""),
        type_names=tuple(each for each in dict.fromkeys(names) if each not in _NO_CLASS),
        takes_several=bool(_COUNT.match(declared) or _CONTAINER.match(declared)),
        takes_none="None" in declared or "Optional[" in declared,
        takes_flag=declared.removeprefix("Optional[").startswith("bool"),
        takes_text=bool(re.search(r"['\"{]|\bstr|Literal", declared)),
        takes_array=bool(re.search(r"(?i)^\W*(?:np\.|nd)?array|tensor", declared)),
        takes_numpy=bool(re.search(r"(?i)ndarray|array.?like", declared)),
        takes_tensor="tensor" in declared.lower(),
        takes_sparse=any(word in declared.lower() for word in ("sparse", "csr", "spmatrix", "sparray")),
        may_be_random_key=bool(says_key or (is_key and "Generator" not in declared)),
        choices=choices,
        offered=tuple(str(each.value) for each in offered),
        is_offer_bare=any(each.bare for each in offered),
        likely_choices=likely,
        listed_integers=tuple(int(each) for each in integers[1].split(",")) if integers else (),
        special_values=tuple(dict.fromkeys({"None": None, "-1": -1}.get(word, 0) for word in special)),
        tuple_length=members[1].count("int") if members else 2,
        rank=int(rank[1]) if rank else None,
        elements=_elements(f"{spaced} {declared}", stated, words[:200]),
        values=next((values for values, cue in _VALUES.items() if cue.search(f"{spaced} {words[:200]}")), None),
        dtypes=dtypes,
        stated_dtypes=tuple(input_dtypes(entry)) if entry else (),
        words=frozenset(re.findall(r"\w+", words)),
    )


def _members(declared: str) -> list[str]:
    """Split a union, as an annotation or an entry writes one."""
    text = declared.partition("default")[0].replace("typing.", "").replace(" or ", "|")
    for wrapper in ("Optional[", "Union["):
        text = text.removeprefix(wrapper).removesuffix("]") if text.startswith(wrapper) else text
    parts = split_outside_brackets(text, "|")
    is_union = len(parts) > 1 or "Union[" in declared
    return [each for part in parts for each in split_outside_brackets(part, ",")] if is_union else []


def _kind(name: str, declared: str, words: str, has_choices: bool) -> Kind | None:
    # A reduction's `dim` names an axis, and a layer's is the size of its features.
    if names_axis(name) and (not _WIDTH.search(words[:60]) or re.search(r"\b(?:along|axis|which)\b", words)):
        return "axis"
    if _LEADING_TYPE.search(declared):
        return _declared_kind(name, declared, has_choices)
    # Keras gives the type at the start of the description.
    if not declared and re.match(r"(?i)(?:an? )?(?:positive )?int(?:eger)?(?:[,.]| or\b| ?>)", words):
        return "size"
    if names_size(name) or re.match(r"(?i)(?:the )?(?:number|size|length) of", words):
        return "size"
    return "array" if names_array(name) or (not declared and _ARRAY.search(words[:60])) else None


def _declared_kind(name: str, declared: str, has_choices: bool) -> Kind | None:
    # Braces hold types as well as choices.
    leading = _LEADING_TYPE.search(declared if has_choices else declared.replace("{", ""))
    match leading[0].lower() if leading else None:
        case "tuple" | "sequence" | "list" if _ARRAY.search(declared):
            return "arrays" if _LIST_OF.search(declared) else "array"
        case "tuple" | "sequence" | "list" if re.search(r"\bint|size|shape", f"{declared} {name}"):
            return "sizes"
        case "sequence" | "list" if re.search(r"(?i)(?:list|sequence)(?:.like|\[float\]| of floats?\b)", declared):
            return "array"
        case "int":
            return "size"
        case "float":
            return "array" if re.match(r"[^,|]*(?:float|complex) (?:nd)?array", declared) else "fraction"
        case "bool":
            return "flag"
        case "array" | "tensor" | "matrix":
            return "array"
        case "str" | "literal" | "{" if has_choices:
            return "choice"
    return None


def _elements(head: str, stated: str, words: str) -> Elements:
    text = f"{head} {words}"
    if re.search(r"\bmask\b|\bbool", head) and not _FLOATS.search(text):
        return "bool"
    # An annotation such as `ArrayLike` spells out every kind of number that could be passed.
    if re.search(r"\bcomplex\b", f"{stated} {words}") and not re.search(r"\b(?:real|float\d*)\b", text):
        return "complex"
    if _INTEGERS.search(text) and not _FLOATS.search(text):
        return "length" if "length" in text.lower() else "integer"
    return "any"
