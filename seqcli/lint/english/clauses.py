"""Look around a place in masked prose."""

import re

from seqcli.docstrings.prose import BREAK, CODE
from seqcli.lint.english.words import AUXILIARIES, BARE_FORMS, FINITE_VERBS, PURE_VERBS, RELATIVES

_REACH = 300
_STOP = re.compile(rf"(?<!e\.g)(?<!i\.e)[.!?](?=\s|$)|[;{BREAK}]|:(?=\s)|\n[ \t]*[-*] ")
_TOKEN = re.compile(rf"{CODE}+|[\w'-]+|[^\s\w]")


def before(text: str, position: int) -> list[str]:
    """Return the words and marks from the start of the sentence up to an offset, in lower case."""
    return _tokens(_STOP.split(text[max(0, position - _REACH) : position])[-1])


def after(text: str, position: int) -> list[str]:
    """Return the words and marks from an offset to the end of the sentence, in lower case."""
    return _tokens(_STOP.split(text[position : position + _REACH], maxsplit=1)[0])


def has_main_verb(words: list[str]) -> bool:
    """Tell whether a verb, or a sign that serves as one, comes before any relative clause."""
    for previous, word, following in zip(["", *words], words, [*words[1:], ""], strict=False):
        if word in RELATIVES:
            return False
        if word in ("=", "<", ">") or word in AUXILIARIES:
            return True
        # "Count" and "samples" are nouns too, unless they lead on to something.
        leads_on = following not in ("", ",", ")", "of", "per", "in") or BARE_FORMS.get(word, word) in PURE_VERBS
        if word in FINITE_VERBS and leads_on and previous not in ("the", "a", "an", "of", "to", "each"):
            return True
    return False


def _tokens(text: str) -> list[str]:
    return [CODE if token[0] == CODE else token.lower() for token in _TOKEN.findall(text)]
