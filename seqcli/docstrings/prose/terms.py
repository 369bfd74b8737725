"""What a parameter takes, going by its entry, its annotation and its name."""

import ast
import contextlib
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from seqcli.docstrings.claims.entries import flat
from seqcli.docstrings.model import Entry
from seqcli.docstrings.prose.vocabulary import bears_on_shapes, names_array, names_axis, names_size

Kind = Literal["array", "arrays", "size", "sizes", "axis", "fraction", "flag", "choice"]
Elements = Literal["any", "bool", "complex", "integer", "length"]
Values = Literal["definite", "probabilities", "increasing"]

MOST_GUESSED_CHOICES = 12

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
_LAYOUT = re.compile(r"\b(?=[A-Z]*N)(?=[A-Z]*[CT])[NCTHWDL]{2,5}\b")
_SPECIAL = re.compile(r"(?<![\w.\[(-])(None|-1|0|zero)(?![\w-]|\.\d)")
_RESULT = re.compile(r"\b(?:out|output\w*|result\w*|return\w*|yield\w*|produc\w+|all|every\w*)\b", re.IGNORECASE)
_DEFAULT = re.compile(r"\bdefaults?(?: value)?\s*(?::|=|is|to)?\s*('[^']*'|\"[^\"]*\"|-?[\w.]*\w)", re.IGNORECASE)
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


@dataclass(frozen=True)
class Terms:
    """Each part is read when it is first asked for: most parameters are never probed."""

    name: str
    entry: Entry | None = None
    annotation: str = ""
    # What a jaxtyping annotation allows: names such as "float32", or kinds such as "float".
    dtypes: tuple[str, ...] = ()

    @cached_property
    def _type(self) -> str:
        return f"{flat(self.entry.type) if self.entry else ''} {self.annotation}".strip()

    @cached_property
    def _words(self) -> str:
        return flat(self.entry.description) if self.entry else ""

    @property
    def is_typed(self) -> bool:
        return bool(self._type)

    @property
    def is_described(self) -> bool:
        return bool(self._words)

    @cached_property
    def kind(self) -> Kind | None:
        """None for what cannot be made up, such as a path or a callable."""
        declared = self._type
        if self.is_axis:
            return "axis"
        leading = _LEADING_TYPE.search(declared)
        match leading[0].lower() if leading else None:
            case "tuple" | "sequence" | "list" if _ARRAY.search(declared):
                return "arrays" if _LIST_OF.search(declared) else "array"
            case "tuple" | "sequence" | "list" if re.search(r"\bint|size|shape", f"{declared} {self.name}"):
                return "sizes"
            case "sequence" | "list" if re.search(r"(?i)(?:list|sequence)(?:.like|\[float\]| of floats?\b)", declared):
                return "array"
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
                return "choice" if self.likely_choices else None
            case "callable":
                return None
        # Keras gives the type at the start of the description.
        if not declared and re.match(r"(?i)(?:an? )?(?:positive )?int(?:eger)?(?:[,.]| or\b| ?>)", self._words):
            return "size"
        if names_size(self.name) or re.match(r"(?:the )?(?:number|size|length) of", self._words, re.IGNORECASE):
            return "size"
        return "array" if names_array(self.name) or (not declared and _ARRAY.search(self._words[:60])) else None

    @cached_property
    def type_names(self) -> tuple[str, ...]:
        """The dotted names in the type that may be those of classes, the annotation's first."""
        stated = flat(self.entry.type) if self.entry else ""
        linked = _LINKED_CLASS.findall(self.entry.description.text[:120]) if self.entry and not self._type else []
        stated = _COUNT.sub("", stated).partition("default")[0]
        names = (*_DOTTED.findall(f"{self.annotation} {stated}"), *linked)
        return tuple(name for name in dict.fromkeys(names) if name not in _NO_CLASS)

    @property
    def takes_several(self) -> bool:
        """Whether the type is a list or the like, of whatever else it names."""
        return bool(_COUNT.match(self._type) or _CONTAINER.match(self._type))

    @cached_property
    def is_axis(self) -> bool:
        """Tell a reduction's `dim`, which names an axis, from a layer's, the size of its features."""
        is_width = _WIDTH.search(self._words[:60]) and not re.search(r"\b(?:along|axis|which)\b", self._words)
        return names_axis(self.name) and not is_width

    @cached_property
    def choices(self) -> tuple[str, ...]:
        """The texts that the type lists as values. No claim is verified until each has been tried."""
        listed = _QUOTED.findall(self.annotation) if "Literal" in self.annotation else []
        if not listed and self.entry and "{" in self.entry.type.text:
            listed = _QUOTED.findall(self.entry.type.text)
        return tuple(dict.fromkeys(listed)) if bears_on_shapes(self.name) else ()

    @cached_property
    def likely_choices(self) -> tuple[str, ...]:
        """The choices, or else the words that may be such. Some may be no such thing."""
        texts = (self.entry.type.text, self.entry.description.text) if self.entry else ()
        words = (word for text in texts for word in (*_QUOTED.findall(text), *_LAYOUT.findall(text)))
        return self.choices or tuple(dict.fromkeys(words))[:MOST_GUESSED_CHOICES]

    @cached_property
    def listed_integers(self) -> tuple[int, ...]:
        offered = re.match(r"\{((?:-?\d(?:, ?)?)+)\}", self._type)
        return tuple(map(int, re.findall(r"-?\d", offered[1]))) if offered else ()

    @cached_property
    def special_values(self) -> tuple[int | None, ...]:
        """The values that the entry singles out, as in "with 0, no test is made"."""
        text = f"{self._words} {'None' * bool(re.search(r'None|Optional', self._type))}"
        values = {"None": None, "-1": -1, "0": 0, "zero": 0}
        return tuple(dict.fromkeys(values[word] for word in _SPECIAL.findall(text)))

    @property
    def may_be_random_key(self) -> bool:
        """Tell whether it would take a key, in a library that has those."""
        is_said = re.search(r"(?i)PRNG ?key|KeyArray|\b(?:rng|random) key\b", f"{self._type} {self._words[:80]}")
        is_named = re.fullmatch(r"(?:p?rng_?|random_)?key|p?rng", self.name)
        return bool(is_said or (is_named and self.kind in (None, "array") and "Generator" not in self._type))

    @property
    def takes_flag(self) -> bool:
        return bool(re.match(r"(?:Optional\[)?bool", self._type))

    @property
    def takes_text(self) -> bool:
        return bool(re.search(r"['\"{]|\bstr|Literal", self._type))

    @property
    def takes_array(self) -> bool:
        return bool(re.search(r"(?i)^\W*(?:np\.|nd)?array|tensor", self._type))

    @property
    def takes_numpy(self) -> bool:
        return bool(re.search(r"(?i)ndarray|array.?like", self._type))

    @property
    def takes_tensor(self) -> bool:
        return "tensor" in self._type.lower()

    @cached_property
    def rank(self) -> int | None:
        """Read "a 4-D tensor"."""
        found = re.search(r"\b([1-5])[- ]?(?:[dD]\b|dimensional)", f"{self._type} {self._words}")
        return int(found[1]) if found else None

    @property
    def tuple_length(self) -> int:
        listed = re.search(r"[Tt]uple\[((?:int, ?)*int)\]", self._type)
        return listed[1].count("int") if listed else 2

    @cached_property
    def elements(self) -> Elements:
        head = f"{self.name.replace('_', ' ')} {self._type}"
        text = f"{head} {self._words[:200]}"
        if re.search(r"\bmask\b|\bbool", head) and not _FLOATS.search(text):
            return "bool"
        # An annotation such as `ArrayLike` spells out every kind of number that could be passed.
        said = f"{flat(self.entry.type) if self.entry else ''} {self._words[:200]}"
        if re.search(r"\bcomplex\b", said) and not re.search(r"\b(?:real|float\d*)\b", text):
            return "complex"
        if _INTEGERS.search(text) and not _FLOATS.search(text):
            return "length" if "length" in text.lower() else "integer"
        return "any"

    @cached_property
    def values(self) -> Values | None:
        """What an array's values may have to be like. It is a hint, for when others are refused."""
        text = f"{self.name.replace('_', ' ')} {self._words[:200]}"
        return next((values for values, words in _VALUES.items() if words.search(text)), None)

    @property
    def takes_none(self) -> bool:
        return bool(re.search(r"\bNone\b|Optional\[", self._type))

    @property
    def is_unused(self) -> bool:
        return bool(_UNUSED.search(f"{self._type} {self._words[:80]}"))

    @property
    def speaks_of_results(self) -> bool:
        return bool(_RESULT.search(self._words))

    def mentions(self, name: str) -> bool:
        return name in re.findall(r"\w+", self._words)

    @property
    def is_optional(self) -> bool:
        return bool(re.search(r"\b(?:optional|default)", f"{self._type} {self._words}", re.IGNORECASE))

    def stated_default(self, otherwise: Any) -> Any:
        """Return the default of a parameter that only the docstring lists."""
        if stated := _DEFAULT.search(f"{self._type} {self._words}"):
            with contextlib.suppress(ValueError, SyntaxError):
                return ast.literal_eval(stated[1])
        return otherwise
