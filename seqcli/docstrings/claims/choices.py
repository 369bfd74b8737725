"""The values that a docstring or an annotation offers for an option."""

import re

from seqcli.docstrings.model import Entry

MOST_CHOICES = 8

_QUOTED = re.compile(r"""(?<!\w)['"]([A-Za-z][\w+-]{0,30})['"](?!\w)""")
_LAYOUT = re.compile(r"\b(?=[A-Z]*N)(?=[A-Z]*[CT])[NCTHWDL]{2,5}\b")


def offered_choices(entry: Entry | None, annotation: str = "") -> list[str]:
    """Return the words that may be values of a text option, the surest first. Some may be no such thing."""
    texts = [
        annotation if "Literal" in annotation else "",
        *((entry.type.text, entry.description.text) if entry else ()),
    ]
    listed = _QUOTED.findall(texts[0]) or (_QUOTED.findall(entry.type.text) if entry and "{" in entry.type.text else [])
    words = listed or [word for text in texts for word in (*_QUOTED.findall(text), *_LAYOUT.findall(text))]
    return list(dict.fromkeys(words))[:MOST_CHOICES]
