"""Promises about memory: that a result is a view, that nothing is copied, that the work is done in place.

And their opposites: that a result is a copy, and that an input is not modified.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from seqcli.docstrings.guarded import Guarded
from seqcli.docstrings.model import Doc, Entry
from seqcli.docstrings.prose.sentences import sentences
from seqcli.plans.behaviour import Promise, PromiseKind
from seqcli.plans.fragments import Fragment

# These say how an array is seen. After any other word, a view may be a picture of something.
_OF_MEMORY = re.compile(
    r"new|read-?only|writ(?:e?able)|flat|[1-9n]-?d|contiguous|strided|sliced|flattened|reshaped|transposed|reversed|broadcast"
)
_WORDS: dict[PromiseKind, re.Pattern[str]] = {
    "view": re.compile(
        r"\b(?:(?:[Rr]eturns?|[Gg]ives?|[Cc]reates?|[Mm]akes?|is|as)\s+an?|(?<![\w,] )An?|^\s*an?)"
        r"\s+(?P<kind>(?:[\w-]+\s+){0,2})view\b"
        r"|(?:^\s*[Vv]iews?|\b(?:as|are|[Rr]eturns?)\s+views)\s+(?:of|into|onto|on)\b"
        r"|\bshar(?:es?|ing)\s+(?:(?:the|its|their)\s+)?(?:same\s+)?(?:underlying\s+)?"
        r"(?:memory|storage|data|buffer)\s+(?:with|as)\b"
    ),
    "no copy": re.compile(
        r"\b(?:without\s+(?:(?:(?:mak|allocat|creat)ing\s+)?(?:a|any)\s+)?cop(?:y|ying|ies)|no\s+cop(?:y|ies|ying)|zero-copy"
        r"|(?:no\s+data|nothing)\s+is\s+copied|(?:not|never|doesn't)\s+(?:make\s+a\s+)?cop(?:y|ies|ied)"
        r"|no\s+(?:new\s+)?memory\s+is\s+allocated)\b",
        re.IGNORECASE,
    ),
    "in place": re.compile(
        r"(?<![`\w])in[- ]?place\b(?!\s+of\b|[`=])|\b(?:modifies|overwrites|mutates)\s+(?:the|its)\s+input\b"
        r"|(?:`|\binput(?:\s+array|\s+tensor)?)\s+is\s+overwritten\b",
        re.IGNORECASE,
    ),
}
_CUE = Guarded(
    r"[Vv]iews?\b|[Cc]op[yi]|[Ii]n[- ]?[Pp]lace|shar[ei]|allocated|verwrit|(?:odifi|utat)es",
    needs=("iew", "opy", "opi", "lace", "shar", "allocated", "verwrit", "odifies", "utates"),
)
_STAYS_PUT = re.compile(r"\b(?:stay|remain|leav|left|keep|kept|hold|held|fixed)\w*\s+(?:\S+\s+){0,4}?in\s+place", re.I)
# What follows these words is a consequence of the promise, or its opposite.
_ASIDE = re.compile(r",\s+so\b.*|(?:\bnot|\s+rather\s+than|\s+instead\s+of)\s+(?:\w+\s+)?a\s+copy", re.DOTALL)
_IDLE = re.compile(
    r"(?i)\bnot\s+(?:yet\s+|currently\s+)?(?:implemented|supported|used)|\b(?:ignored|unused|no\s+effect)\b"
)
_HEDGE = re.compile(
    r"\b(?:^\s*use|if|when(?:ever)?|unless|otherwise|except|possible|may|might|can|could|tr(?:y|ies)|attempts?|usually|"
    r"optional(?:ly)?|not|never|no|either|whether|rather|instead|unlike|see|than|default|cop(?:y|ies|ied)|"
    r"for\s+(?:an?\s+)?\S*contiguous|support\w*|allow\w*|out-of-place|version\s+is|avoid\w*)\b|\w=\w",
    re.IGNORECASE,
)
# Said anywhere in the docstring, such words take back the promise for some inputs.
_CAVEAT = re.compile(r"\b(?:cop(?:y|ies|ied)|contiguous(?!\s+view))\b", re.IGNORECASE)
_NO_CAVEAT = re.compile(
    r"(?:not|than|of) a copy|(?:[Mm]ake|[Pp]ass|[Tt]ake) a copy (?:first|to|if you)|[Cc]opy it first"
)
_SWITCH = re.compile(
    r"(?:(?:If|When)\s+(?:set\s+to\s+)?|Set\s+(?:it\s+|this\s+)?to\s+)[`'\"]*(True|False)\b[`'\"]*|Whether\b|can\s+optionally",
    re.IGNORECASE,
)
_COPY = re.compile(
    r"\s*(?:(?:Returns?|Gives?|Makes?|Creates?)\s+|(?:It|This|The\s+(?:result|output))\s+is\s+(?:always\s+)?)?"
    r"(?P<words>an?\s+(?:(?!shallow|lazy)[\w-]+\s+){0,2}copy)\b"
    r"(?=\s+of\s+(?:the\s+)?[`*]*(?P<source>\w*)|\s+with\b|\s*(?:,|$))",
    re.IGNORECASE,
)
_UNTOUCHED = re.compile(
    r"(?:^|[,;(]|\band\b)\s*(?:(?P<subject>(?:the\s+)?(?:(?:original|input)\s+)?[\w`*]+(?:\s+itself)?)\s+)??"
    r"(?P<words>(?:(?:is|are|will)\s+)?(?:not|never)\s+(?:be\s+)?(?:modified|mutated|altered|overwritten|changed)"
    r"|(?:is|are)\s+left\s+(?:unchanged|unmodified|untouched|intact))(?:\s+in[- ]place)?\s*(?:$|[,;)])"
    r"|(?:(?:^|[,;]|\band\b)\s*(?:(?:it|(?:this|the)(?:\s+(?:function|method|operation))?)\s+)?|(?=without))"
    r"(?P<active>(?:(?:does|will)\s+not|doesn't|never|without)\s+(?:modif|mutat|alter|overwrit|chang)\w+)\s+"
    r"(?P<object>(?:(?:the|its)\s+)?(?:(?:original|input)\s+)?[\w`*]+)(?:\s+in[- ]place)?\s*(?:$|[,;)])",
    re.IGNORECASE,
)
_ALL_INPUTS = re.compile(r"(?:inputs?|arguments?|original)(?: (?:arrays?|tensors?|data|image))?")
# With any of these in the docstring, some calls may be meant to share or to write.
_EXCEPTION_TO_COPYING = re.compile(
    r"\b(?:in[-_ ]?place|overwrite\w*|copy\s*[:=(]|views?|out\s*[:(]|unless|no\s+copy|(?:only|copy)\s+(?:if|when)"
    r"|same\s+(?:object|array|tensor)|as[- ]is|returned\s+(?:unchanged|directly|itself))",
    re.IGNORECASE,
)


@lru_cache(maxsize=1)
def read_promises(doc: Doc) -> tuple[Promise, ...]:
    return *_of_sharing(doc), *_of_copying(doc)


def _of_copying(doc: Doc) -> list[Promise]:
    if not re.search(r"copy|modif|mutat|alter|overwrit|chang|touched|intact", doc.text):
        return []
    entries = doc.entries("parameters")
    names = [name.text for entry in entries for name in entry.names]
    results = [entry.description for entry in doc.entries("returns")]
    parts = [(part, "") for part in (doc.lead, *results, *(each.body for each in doc.sections if each.kind == "notes"))]
    parts += [(entry.description, entry.names[0].text) for entry in entries if len(entry.names) == 1]
    found: dict[str, Promise] = {}
    for part, owner in parts:
        for index, sentence in enumerate(sentences(doc, part)):
            said = None if owner or len(results) > 1 else _COPY.match(sentence.text)
            if said and (index == 0 or said.start("words") > said.end() - len(said[0].lstrip())):
                source = next((each for each in names if each == said["source"]), "")
                promise = Promise("copy", sentence.part(*said.span("words")), parameter=source)
            elif (said := _UNTOUCHED.search(sentence.text)) and (name := _input(said, owner, names)) is not None:
                at = sentence.part(*said.span("words" if said["words"] else "active"))
                promise = Promise("untouched", at, parameter=name)
            else:
                continue
            if not _HEDGE.search(re.sub(r"\ba copy\b", "", sentence.text.replace(promise.at.text, ""))):
                found.setdefault("copy" if promise.kind == "copy" else promise.key, promise)
    rest = _UNTOUCHED.sub("", doc.text.partition(">>>")[0]) if found else ""
    return [] if _EXCEPTION_TO_COPYING.search(rest) else list(found.values())


def _input(said: re.Match[str], owner: str, names: list[str]) -> str | None:
    """Return the parameter that is said not to be modified, "" for all of them, or None for something else."""
    words = [word.strip("`*") for word in (said["subject"] or said["object"] or "").split()]
    words = [word for word in words if word.lower() not in ("the", "its", "itself")]
    if words and words[-1] in names:
        return words[-1]
    noun = " ".join(words).lower()
    if _ALL_INPUTS.fullmatch(noun):
        return owner or ("" if noun.endswith("s") or not names else names[0])
    # In "a shape that fits the output without changing it", it is not the parameter.
    return owner if owner and not said["active"] and noun in ("", "it", "they", "this", "array", "tensor") else None


def _of_sharing(doc: Doc) -> list[Promise]:
    """Return the first firm promise of each kind, and those that a boolean option switches on."""
    if not _CUE.search(doc.text):
        return []
    switched = [promise for entry in doc.entries("parameters") for promise in _switched(doc, entry)]
    parts = [doc.lead, *(entry.description for entry in doc.entries("returns", "outputs"))]
    parts += [section.body for section in doc.sections if section.kind == "notes"]
    firm: dict[PromiseKind, Promise] = {}
    parts = [part for part in parts if _CUE.search(part.text)]
    for promise in (found for part in parts for sentence in sentences(doc, part) for found in _firm(sentence)):
        firm.setdefault(promise.kind, promise)
    # Of a first parameter, "modified in place" says what the call does. Of a later one, it says what an option does.
    first = [entry.description for entry in doc.entries("parameters")[:1] if _CUE.search(entry.description.text)]
    for promise in (found for part in first for sentence in sentences(doc, part) for found in _firm(sentence)):
        if promise.kind == "in place":
            firm.setdefault(promise.kind, promise)
    if "view" in firm:
        firm.pop("no copy", None)
    if firm and _CAVEAT.search(_WORDS["no copy"].sub("", _NO_CAVEAT.sub("", doc.text.partition(">>>")[0]))):
        firm = {}
    return switched or list(firm.values())


def _switched(doc: Doc, entry: Entry) -> Iterator[Promise]:
    if len(entry.names) != 1 or not _CUE.search(entry.description.text) or _IDLE.search(entry.description.text):
        return
    name = entry.names[0].text
    for sentence in sentences(doc, entry.description):
        switch = _SWITCH.match(sentence.text, len(sentence.text) - len(sentence.text.lstrip()))
        # In "If False, or if the work cannot be done in place", the words are part of the condition.
        if switch and re.match(r",?\s+(?:or|and)\b", sentence.text[switch.end() :]):
            continue
        if switch or name in ("inplace", "in_place"):
            for promise in _firm(sentence.part(switch.end() if switch else 0)):
                yield replace(promise, option=(name, not switch or (switch[1] or "true").lower() == "true"))
                return


def _firm(sentence: Fragment) -> Iterator[Promise]:
    if not _CUE.search(sentence.text) or _STAYS_PUT.search(sentence.text):
        return
    rest = _ASIDE.sub("", _WORDS["no copy"].sub("", sentence.text))
    said = sentence.text.partition(", so ")[0] if _HEDGE.search(sentence.text.partition(", so ")[2]) else sentence.text
    for kind, words in _WORDS.items():
        if (found := words.search(said)) and not _HEDGE.search(rest):
            at = sentence.part(found.end() - len(found[0].lstrip("` \t\r\n")), found.end())
            adjectives = (found.groupdict().get("kind") or "").lower().split()
            yield Promise(kind, at, is_plain=all(map(_OF_MEMORY.fullmatch, adjectives)))
