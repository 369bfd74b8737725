"""Finding the shapes in a piece of text, and telling them from other things in brackets."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from typing import Literal

from seqcli.docstrings.claims.candidates import GLUED, GLUED_TO_ARRAY, OF_VALUES, candidates
from seqcli.docstrings.claims.runs import ARRAY_WORD, Run, is_symbol, runs
from seqcli.docstrings.guarded import Guarded
from seqcli.docstrings.prose.layouts import LAYOUT
from seqcli.plans.fragments import Fragment
from seqcli.shapes.expressions import MAX_LENGTH
from seqcli.shapes.notation import unmarked
from seqcli.shapes.shape import SCALAR, Fixed, Named, Shape, Unread, Variadic, parse_shapes, spliced
from seqcli.shapes.vocabulary import names_batch

# A "type" is a type line, an "item" is a bullet of a `Shape:` section, and "prose" is any other description:
# "array prose" where the type line has said that the value is an array, and has given no shape.
Place = Literal["type", "item", "prose", "array prose"]


@dataclass(frozen=True, slots=True)
class Mention:
    """Shapes at a span of the text. No shapes: the text announces one that we cannot read."""

    start: int
    end: int
    shapes: tuple[Shape, ...]
    kind: Literal["brackets", "copy", "scalar"]
    # Whether the words around it say that it is a shape.
    cued: bool
    # A layout names the axes, but may leave out the batch.
    tentative: bool = False
    # No word says that it is a shape, so the calls have to.
    candidate: bool = False
    # "An array of length n" may have further axes.
    is_length: bool = False


_CUE = Guarded(
    r"(?:\bshape[sd]?|\bof\s+(?:size|dimensions?)|\b(?:with|has|having)\s+(?:the\s+|a\s+)?(?:size|dimensions?)"
    r"|[,(]\s*size|\bshape\s+depends\s+on\s+\w+)"
    r"(?:\s+of(?:\s+(?:the|this|each))?(?:\s+\w+){0,2}?(?=\s+(?:is|are|must|should|will)\b))?"
    r"(?:\s+(?:is|are|of|as|like|be|must|should|will|would|can|then|also|always|either|equals?|to|being|given\s+by))*"
    r"\s*[:=,]*\s*(?:\\left|\{)?\s*$",
    re.IGNORECASE,
    needs=("shape", "size", "dimension"),
)
_AFTER_ARRAY = re.compile(rf"\b(?:{ARRAY_WORD})(?:\s+of(?:\s+(?:float|int|bool|complex)\w*)?)?,?\s+$", re.IGNORECASE)
_BEFORE_ARRAY = re.compile(
    rf"\s*(?:-?shaped?\s|(?:(?:float|int|complex|bool|real)\w*\s+)?(?:{ARRAY_WORD})\b)", re.IGNORECASE
)
_CHAIN = re.compile(r"[\s,]*(?:(?:or|\||/)\s*)?(?:\\left)?")
_ATTRIBUTE = Guarded(r"\b\w+\.shape(?:\[[^\]\n]{0,40}\])?(?![\w\[])", needs=(".shape",))
_NEXT_TERM = re.compile(r"\s*\+\s*(?:\w+\.shape(?:\[[^\]\n]{0,20}\])?|\([^()]{0,200}\))")
_MORE_ARITHMETIC = re.compile(r"[ \t]*[+*]\s*[\w(\[]")
_COPY = Guarded(
    r"(?:\b(?:same|identical)\s+(?:(?:data\s+)?(?:d?type|dimensions?|size|device),?\s+(?:and\s+)?){0,2}shapes?"
    r"(?:,?\s+(?:and\s+)?(?:the\s+same\s+)?(?:data\s+)?(?:d?type|device|size|layout)){0,2}\s+(?:as|with|of|to)"
    r"|\bsame\s+as(?=\s+(?:the\s+)?input\s+shape\b)|\bshaped\s+like|\bshape\s+(?:is\s+|must\s+be\s+|will\s+be\s+)?(?:the\s+)?(?:same\s+as|identical\s+to"
    r"|matches|matching|equal\s+to))"
    r"\s+(?:that\s+of\s+)?(?:the\s+)?(?:shape\s+of\s+)?(?:the\s+)?"
    r"(?:(?:input|original|given)\s+(?:(?:tensor|array|image|data)\s+)?(?=\w))?(\w+)(?:\.shape)?",
    re.IGNORECASE,
    needs=("same", "identical", "shaped", "match", "equal"),
)
_COPY_QUALIFIER = re.compile(
    r"\b(?:except|but|removed?|minus|plus|along|apart|other than|up to|without|replaced|additional|extra|broadcast\w*"
    r"|with\s+(?:the|an?|its|one|each)\s+(?:\S+\s+){0,3}(?:axis|axes|dim\w*)|leading|trailing|all\s+but|first"
    r"|last|not"
    r"|after\s+(?:\w+\s+){0,2}(?:remov|reduc|squeez|flatten|transpos|reshap|resiz|pad|crop)\w+)\b",
    re.IGNORECASE,
)
_NOT_A_NAME = re.compile(
    r"and|or|if|when|is|are|with|that|which|in|for|otherwise|else|containing|whose|where|unless|to|the"
)
_SCALAR_TYPE = re.compile(
    r"(?:^|(?<=[{|,])|\bor\b)\s*(?:a\s+)?(?:(?:non-negative|positive|numpy|python)\s+)?"
    r"((?:np\.|numpy\.)?(?:float\d*|int\d*|integer|complex|bool|number|scalar|double))\b"
    r"(?=\s*(?:$|[,|}\[(><]|or\b|if\b|when\b))",
    re.IGNORECASE,
)
_ELEMENT_TYPES = re.compile(r"(?:\bof|dtype\s*=?)\s*\{?\s*(?:\w+\b\s*(?:,|or)?\s*){0,3}$")
_ELEMENTS_OF_ARRAY = re.compile(rf"\s+or\s+(?:complex|float|int|double)\s+(?:{ARRAY_WORD})")
_SCALAR_WORD = Guarded(
    r"\b(?:scalar|0-?d(?:im\w*)?|zero-dimensional|(?:a|single)\s+(?:float|number|value)(?!\s+(?!if|when|is|or)\w))\b",
    re.IGNORECASE,
    needs=("scalar", "0d", "0-d", "zero-d", "float", "number", "value"),
)
# Authors often leave out the full stop after a shape.
_SENTENCE_END = re.compile(
    r"(?<![.,] )(?<!\.)(?<!\be\.g)(?<!\bi\.e)\.(?!\.)(?=\s|$)|\n\s*\n|\n\s*[-*] |(?<=[)\]])\s+(?=(?:If|When)\b)"
)
# One axis in words, or one letter for each: "a 1-D array of length n" and "in NCHW format".
_LENGTH = re.compile(
    rf"\s*(?:an? |the )?(?:1-?d|one-dimensional)\s+(?:(?:numpy|float|int\w*|bool\w*)\s+)?"
    rf"(?:{ARRAY_WORD})\s+of\s+(?:length|size)\s+"
    r"([\w(][\w*/+() -]{0,60}?)(?=\s*(?:$|[,;]|\.(?!\w)|\b(?:with|containing|holding|giving|that|which|where)\b))",
    re.IGNORECASE,
)
STATED_LENGTH = re.compile(r"\blen(?:gth)? ?= ?(\w+)(?=\s*(?:$|[,;)]))")
_LETTERED = Guarded(
    r"\b(?:in|with)\s+(?:the\s+)?['\"]?([NBCTDHWL]{3,5})['\"]?\s+(?:format|layout|order)\b",
    needs=("format", "layout", "order"),
)
_OTHER_LAYOUT = re.compile(r"\b(?:[NBCTDHWL]{2,5}|or|if|when|unless|to|e\.g)\b")
_PICTURE = re.compile(r"array|matrix|tensor|image|volume|video|batch|feature map", re.IGNORECASE)
_LOOK_BACK = 80
_MOST_SUMS = 64


def mentions(fragment: Fragment, place: Place, shared: frozenset[str] | None = None) -> list[Mention]:
    """Return the mentions in order, with offsets into the fragment.

    With `shared`, the names that the docstring's other shapes have, return the candidates in place of the firm shapes.
    """
    if shared is None:
        return list(_mentions(fragment.text, place))
    text = unmarked(fragment.text)
    found = [
        Mention(run.start, run.end, run.shapes, "brackets", True, candidate=True, is_length=run.joined_by == "length")
        for run in candidates(text, shared, in_type=place == "type")
    ]
    return sorted([*found, *_outside(found, _scalars(text, place))], key=lambda each: each.start) if found else []


@lru_cache(maxsize=2048)
def _mentions(raw: str, place: Place) -> tuple[Mention, ...]:
    """A library uses the same few type lines over and over."""
    text = unmarked(raw)
    found = list(_placed(text, raw, place))
    if "shape" in text.lower():
        found += _outside(found, _copies(text))
        sums = list(islice(_attributes(text), _MOST_SUMS))
        found = [each for each in found if not any(total.start < each.start < total.end for total in sums)]
        found += _outside(found, iter(sums))
    if not any(each.cued for each in found) and (first := next(_in_words(text, place), None)):
        found = [first, *_outside([first], iter(found))]
    found += _outside(found, _scalars(text, place))
    return tuple(sorted(found, key=lambda mention: mention.start))


def sentences(text: str) -> list[tuple[int, int]]:
    """Return the spans of the sentences and bullets of unmarked text."""
    starts = [0, *(found.end() for found in _SENTENCE_END.finditer(text))]
    return list(zip(starts, [*starts[1:], len(text)], strict=True))


def _outside(taken: list[Mention], found: Iterator[Mention]) -> list[Mention]:
    if not (new := list(found)):
        return new
    covered = {offset for mention in taken for offset in range(mention.start, mention.end)}
    return [mention for mention in new if mention.start not in covered and mention.end - 1 not in covered]


def _placed(text: str, raw: str, place: Place) -> Iterator[Mention]:
    """Yield the runs that their place makes firm, and the other brackets, which may excuse a value."""
    last: Mention | None = None
    for run in runs(text):
        start, end = run.start, run.end
        before, after = text[max(start - _LOOK_BACK, 0) : start], text[end : end + 30]
        is_index = text[start] == "[" and (before.endswith(".shape") or (before.endswith("shape") and end - start < 5))
        is_usual = text[start] + text[end - 1] in ("()", "[]")
        if (last and start < last.end) or is_index or not (is_usual or _is_legible(run, text[start])):
            continue
        announced = _is_announced(run, before, place, is_usual, text[start])
        # In `ndarray(ndim=2)`, the brackets hold keywords.
        if GLUED.search(before) and not (announced and ("=" not in text[start:end] or _CUE.search(before))):
            continue
        in_markup = raw[start - 1 : start] == "`"
        announced = announced or (place == "item" and not before.strip() and in_markup and is_usual)
        if not run.shapes and not announced:
            continue
        follows = bool(last and last.cued)
        chained = bool(last and follows and start - last.end < _LOOK_BACK and _CHAIN.fullmatch(text, last.end, start))
        # This may as well be a word in parentheses.
        aside = run.joined_by == "nothing" and not in_markup and not any(isinstance(e, Variadic) for e in run.axes)
        if announced or (chained and (is_usual or run.is_telling) and (not aside or "or" in before[-12:])):
            cued = True
        elif run.has_other_words or (run.is_product and not run.is_telling) or not (run.axes or place == "item"):
            cued = False
        elif place.endswith("prose") or follows:
            alone = place == "array prose" and not last
            cued = not aside and _is_firm_in_prose(run, before, after, in_markup, alone)
        else:
            cued = _leads(before, place, aside) or _is_firm_in_prose(run, before, after, False, False)
        if cued or (is_usual and not aside):
            # In brackets, a product with the sign may be the size of one axis.
            may_be_one_axis = is_usual and run.is_product and "x" not in text[start:end].split() and len(run.axes) == 2
            last = _with_further_terms(text, Mention(start, end, run.shapes, "brackets", cued, may_be_one_axis))
            yield last


def _is_legible(run: Run, opening: str) -> bool:
    """Braces mostly hold a set."""
    return run.is_clean and (run.is_product or (run.joined_by == "commas" and opening != "{"))


def _is_announced(run: Run, before: str, place: Place, is_usual: bool, opening: str) -> bool:
    """Read "of shape (N, 4)", ``Tensor[N, 4]`` and ``array_like(3)``."""
    if cue := _CUE.search(before):
        # "A kernel of size 3x3" is seldom about the value itself.
        is_shape = place == "type" or "shape" in cue[0].lower()
        return is_usual or is_shape or (run.is_telling and bool(run.shapes[0].names))
    are_sizes = run.is_clean and (run.is_telling or all(map(is_symbol, run.axes)))
    if place != "type" or not (GLUED_TO_ARRAY.search(before) and are_sizes):
        return False
    # `Array[T]` has a type variable, and `ndarray[f8]` a dtype.
    only = str(run.axes[0]) if run.joined_by == "nothing" and opening == "[" and not before.endswith("Tensor") else ""
    return not (only.isupper() or only == "..." or (only[:1].isalpha() and only[-1].isdigit()))


def _leads(before: str, place: Place, aside: bool) -> bool:
    """Tell whether a run stands where a type line or a `Shape:` item puts its shape."""
    opens = not before.strip(" \n{:").removeprefix("optional,")
    if place == "item":
        return opens or not (aside or re.search(r"\b(?:between|range|in|interval|of)\s*$", before))
    return opens or (not aside and bool(_AFTER_ARRAY.search(before) or before.rstrip().endswith((" or", "|"))))


def _is_firm_in_prose(run: Run, before: str, after: str, in_markup: bool, alone: bool) -> bool:
    """`alone` says that the type is an array's, and that no brackets came before."""
    names, words = run.shapes[0].names, before.lower().split()
    if not run.is_clean or any(isinstance(each, Unread) for each in run.axes) or (not names and Fixed(255) in run.axes):
        return False
    # In "an m by n distance matrix", a word may come between.
    noun = re.sub(r"^\s+[a-z]+(?=\s)", "", after) if run.is_product else ""
    if (_BEFORE_ARRAY.match(after) or _BEFORE_ARRAY.match(noun)) and words[-1:] in ([], ["a"], ["an"], ["the"], ["or"]):
        # Further into a sentence, "3x3 matrix" is as likely to describe one item, or another value.
        if run.is_product:
            return bool(names) and len(words) < 2
        return len(run.axes) == 1 or not all(len(str(each)) > 2 and str(each).isalpha() for each in run.axes)
    if run.joined_by != "commas" or len(run.axes) < 2:
        return False
    first = str(run.axes[0])
    is_batched = first in ("B", "N", "*", "...")
    # `(B, C, H, W)` in markup is hardly ever anything else. Nor is "(batch, time, dim)" at the end of a clause.
    if in_markup and is_batched and not any(str(each)[0].islower() for each in run.axes) and "=" not in before[-4:]:
        return True
    ends_clause = alone and after.lstrip(" ")[:1] in ".,;\n" and not (OF_VALUES.search(before) or ":" in before[-3:])
    return ends_clause and (is_batched or names_batch(first) or (not words and len(names) > 2))


def _in_words(text: str, place: Place) -> Iterator[Mention]:
    if (
        (length := _LENGTH.match(text))
        and (shapes := parse_shapes(f"{length[1]},"))
        and not isinstance(shapes[0].dimensions[0], Unread)
    ):
        yield Mention(*length.span(1), shapes, "brackets", True)
    if place == "type" and (length := STATED_LENGTH.search(text)):
        yield Mention(*length.span(1), parse_shapes(f"{length[1]},"), "brackets", True, is_length=True)
    found = _LETTERED.search(text)
    is_sole = found and LAYOUT.fullmatch(found[1]) and len(_OTHER_LAYOUT.findall(text)) < 2
    if found and is_sole and (place != "prose" or _PICTURE.search(text, 0, found.start())):
        yield Mention(*found.span(1), (Shape(tuple(map(Named, found[1]))),), "brackets", True, tentative=True)


def _with_further_terms(text: str, mention: Mention) -> Mention:
    """Extend a mention over ``+ z.shape``."""
    end = mention.end
    while end - mention.start < MAX_LENGTH and (term := _NEXT_TERM.match(text, end)):
        end = term.end()
    if _MORE_ARITHMETIC.match(text, end):
        return replace(mention, shapes=())
    if end == mention.end:
        return mention
    shape = spliced(text[mention.start : end])
    return replace(mention, end=end, shapes=(shape,) if shape else ())


def _attributes(text: str) -> Iterator[Mention]:
    for found in _ATTRIBUTE.finditer(text):
        if _CUE.search(text[max(found.start() - _LOOK_BACK, 0) : found.start()]) and not _qualified(text, found):
            shapes = (shape,) if (shape := spliced(found[0])) else parse_shapes(f"{found[0]},")
            yield _with_further_terms(text, Mention(*found.span(), shapes, "brackets", True))


def _copies(text: str) -> Iterator[Mention]:
    for found in _COPY.finditer(text):
        name, end = found[1], found.end()
        if name == "shape" and "input" in found[0]:
            name = "input"
        elif _NOT_A_NAME.fullmatch(name):
            name, end = "input", len(text[: found.start(1)].rstrip())
        shape = None if _qualified(text, found) or text[end : end + 1] in ("[", "(", "'") else spliced(f"{name}.shape")
        yield Mention(found.start(), end, (shape,) if shape else (), "copy", True)


def _qualified(text: str, found: re.Match[str]) -> bool:
    """Tell whether the sentence restricts a copied shape, as in "the same shape as z, minus the summed axis"."""
    before = _SENTENCE_END.split(text[max(found.start() - _LOOK_BACK, 0) : found.start()])[-1]
    after = _SENTENCE_END.split(text[found.end() : found.end() + 2 * _LOOK_BACK])[0]
    after = re.split(r"\b(?:if|when|containing|where)\b", after)[0]
    before = re.split(r"[,;]|\b(?:if|when)\b[^,]*", before)[-1]
    return bool(_COPY_QUALIFIER.search(before) or _COPY_QUALIFIER.search(after))


def _scalars(text: str, place: Place) -> Iterator[Mention]:
    if place == "type":
        for found in _SCALAR_TYPE.finditer(text):
            # In "array of int or float" and "float or complex ndarray", both name the elements.
            before = text[max(found.start() - _LOOK_BACK, 0) : found.start(1)]
            if not (_ELEMENT_TYPES.search(before) or _ELEMENTS_OF_ARRAY.match(text, found.end(1))):
                yield Mention(*found.span(1), (SCALAR,), "scalar", False)
        return
    for found in _SCALAR_WORD.finditer(text):
        opens = re.fullmatch(r"[\s:]*(?:an?\s+)?", text[: found.start()][:_LOOK_BACK], re.IGNORECASE)
        yield Mention(*found.span(), (SCALAR,), "scalar", place == "item" and bool(opens))
