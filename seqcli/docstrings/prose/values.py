"""What is promised of the values of a result, and what is asked of those of an input.

A promise is read only where every word around it is accounted for. A demand is read wherever it may be meant. So a
sentence that is not understood can only withhold a finding.
"""

import math
import re
from dataclasses import replace
from functools import lru_cache

from seqcli.docstrings.model import Doc, Entry
from seqcli.docstrings.prose.bounds import Phrase, phrases
from seqcli.docstrings.prose.sentences import sentences
from seqcli.plans.behaviour import ValuePromise
from seqcli.plans.fragments import Fragment
from seqcli.shapes.bounds import Bound


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_CONDITIONS = (
    r"if|when(?:ever)?|unless|otherwise|else|except|but|however|may|might|can|could|provided|assum\w+|depend\w*"
)
_HEDGE = _words(
    rf"\b(?:{_CONDITIONS}|not|no|never|or|either|only|usual\w*|typical\w*|normally|general\w*|often|most\w*|rough\w*|"
    r"approx\w*|about|near\w*|almost|ideal\w*|expected|default|option\w*|e\.g|such|before|after|until|instead|than|"
    r"(?:as|so)\s+long|given)\b|n't|\w=\w"
)
# Elsewhere in its entry, these may take a promise back for some calls or some elements.
_TAKEN_BACK = _words(rf"\b(?:{_CONDITIONS}|pad\w*|fill\w*|missing|invalid|sentinel|undefined)\b|\w=\w")
_SPECIAL_VALUE = _words(r"(?<![\w.)\]])-\d|(?<!non-)(?<!non )\bnegative")
# And these do so anywhere in the docstring.
_CAVEAT = _words(
    r"\b(?:can|may|might|could|will)\s+(?:\w+\s+){0,3}?(?:negative|outside|exceed|greater|larger|above|below|beyond)"
    r"|\b(?:not|un|without)[- ]?(?:be\s+)?(?:clipp|clamp|bounded|guarantee|necessarily)|\bout[- ]of[- ]gamut"
)
_SHAPE = r"(?:,?\s*(?:(?:of|with|and)\s+)?(?:the\s+)?(?:shape|size)\s*[=:]?\s*[(\[][^()\[\]]*[)\]])"
_NOISE = _words(
    rf"{_SHAPE}|[(\[][^()\[\]]*,[^()\[\]]*[)\]]"
    r"|\b(?:an?\s+)?(?:\S+\s+)?(?:(?:nd)?array|tensor|vector|list)\s+of\b(?!\s+s[hi])"
)
_ELEMENTS = r"(?:values?|entr(?:y|ies)|elements?|rows?|columns?|vectors?)"
_ITSELF = (
    rf"(?:it|they|this|these|all|each|(?:(?:the|its|their|each|every|all(?:\s+the)?)\s+)?(?:(?:returned|resulting|output)\s+)?"
    rf"(?:{_ELEMENTS}|results?|outputs?|scores?|array|tensor))"
)
_VERB = (
    r"(?:(?:is|are|will|be|lies?|lying|falls?|ha(?:s|ve|ving)|always|all|each|guaranteed|to|bounded|takes?|values|"
    r"(?:re)?scaled|normali[sz]ed|clipped|clamped|so|that|it|they|an?|float|number|value|real|scalar|of|with)\b\s*)*"
)
_LINK = _words(
    rf"(?:(?P<pause>[,:;(]|\s-+)\s*(?:and\s+)?|\b)(?:(?:which|that|whose|where|with|and)\b\s*)?"
    rf"(?:so\s+(?:that\s+)?)?(?:{_ITSELF}\s*)?{_VERB}$"
)
_OF_ITSELF = _words(rf"(?:{_ITSELF}\s*)?{_VERB}")
_OF_RESULT = _words(
    rf"(?:the|each|all)\s+(?:(?:returned|resulting|output)\s+\w+|result|output|{_ELEMENTS}\s+of\s+the\s+(?:result|output))s?\s*{_VERB}"
)
_GIVES = _words(r"(?:returns?|computes?|calculates?|gives?|gets?)\s+")
_MAKES = _words(r"(?:(?:re)?scale|normali[sz]e|clip|clamp|squash|sort)s?\s+")
_GOAL = _words(r"\b(?:(?:in|on)?to|so)\b")
# After one of these, a phrase may describe the nearer noun.
_PREPOSITION = _words(
    r"\b(?:of|for|from|with(?:in|out)?|(?:in|on)(?:to)?|at|to|by|over|under|between|per|as|about|above|across|against|"
    r"along|among|around|below|beyond|inside|outside|through|towards?|upon|versus|via|\w{3,}ing)\b(?=\s+\S)"
)
_CLAUSE = _words(r"[,:;(=]|\b(?:and|that|which|where|whose|while|whether|is|are|first|last|second|true|log\w*|dB)\b")
_SELECTS = _words(r"\b(?:mask|number\s+of|counts?|ind(?:ex|ices)|positions?|arg\w+|bool\w*|flags?)\b")
# These are put in the order of something else.
_KEYED = _words(
    r"coefficient|polynom|vectors|permut|order|rank|label|\bids?\b|name|point|pair|box|interval|correspond|\bby\b"
)
_AXIS = _words(
    r"(?:along|over|across|on|in)\s+(?:the\s+|each\s+|every\s+)?"
    r"(?:(?P<word>last|first)\s+(?:axis|dim\w*)|(?:axis|dim\w*)\s*=?\s*(?P<number>-?\d)|(?:given\s+)?(?:axis|dim\w*|rows?|columns?))"
)
_TAIL = _words(
    rf"(?:\s*,?\s*\(?(?:inclusive|exclusive|{_AXIS.pattern})\)?|{_SHAPE}|\s*[)\]])*\s*"
    r"(?:$|[,;]\s*(?:where|with|higher|lower|larger|the\s+higher)\b|\((?:higher|lower|the\s+best)\b)"
)
_JOINED = _words(rf"[`$]*(?:,|,?\s*\band\b)\s*(?:(?:it|they)\s+)?{_VERB}")
_LINES = _words(r"\b(?:(?:each|every)\s+(row|column)|(row|column)s)\b")


@lru_cache(maxsize=8)
def read_value_promises(doc: Doc) -> tuple[ValuePromise, ...]:
    entries = doc.entries("returns") or doc.entries("outputs")
    found = []
    for position, entry in enumerate(entries):
        name = entry.names[0].text if entry.names else ""
        firm = _firm_in_entry(doc, entry) if len(entry.names) < 2 else ()
        found += [ValuePromise(each.at, each.bound, name, position, len(entries)) for each in firm]
    if len(entries) < 2 and not found and not any(_TAKEN_BACK.search(each.whole.text) for each in entries):
        described = " ".join(each.whole.text for each in entries)
        found += [ValuePromise(each.at, each.bound) for each in _firm_in_summary(doc, described)]
    return () if found and _CAVEAT.search(doc.text) else tuple(found)


def _firm_in_entry(doc: Doc, entry: Entry) -> list[Phrase]:
    parts = [entry.type, *sentences(doc, entry.description)]
    said = [_apart(part, list(phrases(part))) for part in parts]
    if not any(said) or _TAKEN_BACK.search(_NOISE.sub("", entry.whole.text).replace("shape=", "")):
        return []
    names = "|".join(re.escape(each.text) for each in entry.names) or "it"
    firm = [each for each in said[0] if _is_in_type(each)]
    for index, group in enumerate(said[1:]):
        for each in group:
            before = re.sub(rf"^(?:{names})\b", "it", each.before)
            if _is_plain(each) and (_OF_ITSELF.fullmatch(before) or (index == 0 and _describes_head(each, before))):
                firm.append(each)
    return _unrivalled(firm, [each for group in said for each in group], entry.whole.text)


def _firm_in_summary(doc: Doc, described: str) -> list[Phrase]:
    parts = list(sentences(doc, doc.lead))
    said = [_apart(part, list(phrases(part))) for part in parts]
    firm = []
    for index, each in ((index, each) for index, group in enumerate(said) for each in group):
        # In "scale a picture in [0, 1]" that may be where its values start.
        is_goal = each.bound.quantity == "steps" or _GOAL.search(f"{each.before} {each.at.text}")
        verb = (_GIVES.match(each.before) or (is_goal and _MAKES.match(each.before))) if index == 0 else None
        is_label = each.at.text[:5].lower() == "range" and each.before[-1:] in ("", ",") and index < 2
        if _is_plain(each) and (
            (is_label and not re.search(r"(?i)input|argument|param", each.before))
            or _OF_RESULT.fullmatch(each.before)
            or (verb and _describes_head(each, each.before[verb.end() :]))
        ):
            firm.append(each)
    # A later sentence with a condition may take it back.
    if not firm or any(_TAKEN_BACK.search(part.text) for part in parts) or _SELECTS.search(described):
        return []
    return _unrivalled(firm, [each for group in said for each in group], f"{doc.lead.text} {described}")


def _apart(sentence: Fragment, group: list[Phrase]) -> list[Phrase]:
    """Read "it is non-negative and sums to 1" as two sentences."""
    if len(group) != 2:
        return group
    first, second = sorted(group, key=lambda each: each.at.start)
    if not _JOINED.fullmatch(sentence.text, first.at.end - sentence.start, second.at.start - sentence.start):
        return group
    return [first._replace(after=second.after), second._replace(before=first.before)]


def _is_in_type(phrase: Phrase) -> bool:
    rest = _NOISE.sub("", f"{phrase.before} {phrase.after}")
    is_closed = phrase.after[:1] in ("", ",", "]", "[", ")") or _is_adjective(phrase) or _TAIL.match(phrase.after)
    # In "shape=(n >= 1,)" the words are about a size.
    is_size = phrase.before.count("(") > phrase.before.count(")") or re.search(
        r"(?:shape|size|len\w*)\W*\w*$", phrase.before
    )
    return bool(is_closed) and not is_size and not _HEDGE.search(rest) and not re.search(r"(?i)tuple|dict", rest)


def _is_adjective(phrase: Phrase) -> bool:
    is_word = re.fullmatch(r"(?i)non-?\s?(?:negative|positive)|(?:an?\s+)?unit(?:[- ]\w+)?", phrase.at.text)
    return bool(is_word) and phrase.before.lower() in ("", "a", "an", "the") and phrase.after[:1].isalpha()


def _is_plain(phrase: Phrase) -> bool:
    """Tell whether nothing in the sentence hedges the phrase, and nothing after it qualifies it."""
    rest = _AXIS.sub("", _NOISE.sub("", f"{phrase.before} {phrase.after}"))
    if _is_adjective(phrase):
        noun = phrase.after.partition("(")[0]
        return not _HEDGE.search(rest) and not re.search(r"(?i)\b(?:and|are|is|means?|indicates?)\b", noun)
    return not _HEDGE.search(rest) and bool(_TAIL.match(phrase.after))


def _describes_head(phrase: Phrase, before: str) -> bool:
    """Tell whether the words before a phrase name one thing, and that thing is what the phrase describes."""
    before = _NOISE.sub("", before).strip(" ,") + "," * before.endswith(",")
    if not (link := _LINK.search(before)):
        return False
    # In "the mixing weights" that is an adjective.
    head = re.sub(r"(?i)^(?:(?:the|an?)\s+)?\w+ing\s+(?!the\b|an?\b)", "", before[: link.start()])
    # "Between 0 and 1" may select values as well as describe them, and "from 0 to 1" may be where an integral runs.
    is_apart = link["pause"] and not re.match(r"\W*(?:which|that|whose|where)", link[0])
    if phrase.at.text[:4].lower() == "from" and not link[0]:
        return False
    return not (_CLAUSE.search(head) or _SELECTS.search(head) or (_PREPOSITION.search(head) and not is_apart))


def _unrivalled(firm: list[Phrase], said: list[Phrase], text: str) -> list[Phrase]:
    """Keep one phrase for each quantity, unless the text has another for it that differs, or a value outside it."""
    kept: dict[str, Phrase] = {}
    for each in firm:
        bound, rest = each.bound, text.replace(each.at.text, "")
        rivals = (other.bound for other in said if other.bound.quantity == bound.quantity)
        if any(other.low < bound.low or other.high > bound.high for other in rivals):
            continue
        if bound.quantity == "steps" and (_KEYED.search(rest) or _SELECTS.search(rest)):
            continue
        if bound.quantity == "values" and bound.low >= 0 and _SPECIAL_VALUE.search(_NOISE.sub("", rest)):
            continue
        kept.setdefault(bound.quantity, each._replace(bound=replace(bound, axis=_axis(each))))
    return list(kept.values())


def _axis(phrase: Phrase) -> int | None:
    if phrase.bound.quantity == "values":
        return None
    if found := _AXIS.search(phrase.after):
        if found["word"] or found["number"]:
            return int(found["number"] or -(found["word"].lower() == "last"))
        # "Across the rows" is said of either axis.
        if not re.search(r"each|every", found[0]):
            return None
    lines = {(each[1] or each[2]).lower() for each in _LINES.finditer(f"{phrase.before} {phrase.after}")}
    return {"row": -1, "column": -2}[lines.pop()] if len(lines) == 1 else None


_IMPLIED = (
    (
        Bound("values", 0),
        r"positive|weight|count|magnitude|amplitude|power|energ|spectr|distan|dissimilar|varian|\bstd|deviation|sigma|"
        r"scale|\bmass|densit|histogram|frequenc|\brates?\b|\btimes?\b|duration|length|\bsizes?\b|area|radi(?:us|i)\b|"
        r"depth|price|amount|intensit|relevan|adjacen|affinit|contingency|confusion|\bcosts?\b|\bloss",
    ),
    (
        Bound("values", 0, 1),
        r"probab|\bprob[as]?\b|image|\bimg|rgb|pixel|colou?r|mask|fraction|proportion|share|confiden|\bp.?val|alpha|"
        r"label|target|\btrue\b|truth|normali[sz]ed|similarit|ratio|quantile",
    ),
    (Bound("sums", 1, 1), r"distribution|stochastic|simplex|transition|\bpmf|probability vector|class probab"),
    (Bound("steps", 0), r"sorted|monoton|ordered|\b(?:time(?:stamp)?s|intervals?|edges|knots|boundaries|cumulative)\b"),
    (Bound("lengths", 1, 1), r"\bunit\b|quaternion|direction|\bnormals?\b"),
    (Bound("spectrum", 0), r"covarian|\bcov\b|definite|symmetric|hermitian|\bgram\b|kernel matri|precision matri"),
    (
        Bound("structure"),
        r"rotation|ortho|unitary|one.hot|binary|indicator|\bbox|correlation|laplacian|(?:distance|density) matri|"
        r"precomputed|standardi[sz]ed|cent(?:e?red)|\blog[- ]|(?:returned|computed|produced|given) by|output of|"
        r"assum|\bvalid\b|(?:less|greater|larger|smaller) than|\bupper\b(?! tri)|\blower\b(?! tri)",
    ),
)
_IMPLYING = [(replace(bound, basis="implied"), _words(words)) for bound, words in _IMPLIED]
_ANY_PAIR = re.compile(r"(?<![\w\]])\[\s*(-?[01])(?:\.0*)?\s*,\s*(\d+)(?:\.0*)?\s*\]")
_DEMAND = _words(r"\b(?:must|should|has\s+to|have\s+to|needs?\s+to|(?:expected|assumed)\s+to)\b")


@lru_cache(maxsize=256)
def input_bounds(doc: Doc, name: str, entry: Entry | None) -> tuple[Bound, ...]:
    """Return all that the docstring may ask of a parameter's values."""
    own = [each for part in (entry.type, *sentences(doc, entry.description)) for each in phrases(part)] if entry else []
    found, type_end = [], entry.type.end if entry else 0
    for each in own:
        before = _DEMAND.sub("will", each.before)
        is_stated = not _HEDGE.search(_NOISE.sub("", f"{before} {each.after}").replace("optional", ""))
        is_stated &= not re.search(r"(?i)shape|size|length|dim|\bax[ie]s", _NOISE.sub("", before))
        is_stated &= each.at.text[0] not in ">\\\u2265" or bool(_OF_ITSELF.fullmatch(before) or " " not in before)
        # "Non-positive values mean silence" asks for none.
        is_stated &= each.at.text[:3].lower() != "non" or each.at.end <= type_end or _is_plain(each)
        is_stated &= sum(other.bound.quantity == each.bound.quantity for other in own) == 1
        found.append(replace(each.bound, axis=_axis(each), basis="stated" if is_stated else "mentioned"))
    text = f"{name.replace('_', ' ')} {entry.whole.text if entry else ''}"
    found += [
        Bound("values", int(low), int(high), basis="mentioned") for low, high in _ANY_PAIR.findall(text)[:1] if not own
    ]
    # What the summary says of no one in particular may be meant for any input that has no such words of its own.
    spoken = {each.quantity for each in found}
    found += [each for each in _unplaced(doc) if each.quantity not in spoken]
    spoken = {each.quantity for each in found}
    found += [bound for bound, words in _IMPLYING if bound.quantity not in spoken and words.search(text)]
    return tuple(dict.fromkeys(found))


@lru_cache(maxsize=8)
def _unplaced(doc: Doc) -> tuple[Bound, ...]:
    promised = {each.at for each in read_value_promises(doc)}
    parts: list[Fragment] = [doc.lead, *(each.body for each in doc.sections if each.kind == "notes")]
    said = [each for part in parts for sentence in sentences(doc, part) for each in phrases(sentence)]
    of_inputs = (each for each in said if each.at not in promised and not _OF_RESULT.match(each.before))
    return tuple(
        replace(each.bound, basis="mentioned")
        for each in of_inputs
        if each.bound.low > -math.inf or each.bound.high < math.inf
    )
