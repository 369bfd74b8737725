"""Separate a docstring's prose from its code, maths, roles and addresses, without moving any offset."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate

from seqcli.docstrings import markdown
from seqcli.docstrings.model import Doc

# Inline code stands in a sentence as one noun does. No sentence runs across a break.
CODE = "\x01"
BREAK = "\x02"

_BLOCK_START = re.compile(
    r"\n[ \t]*+(?P<opening>(?P<prompt>>>>|\+[-=]{3,}|={3,} +={3,})|(?P<fence>\$\$)"
    r"|\.\. (?P<directive>[\w:-]+ ?::|[\[_|]))|::[ \t\r]*+(?=\n)"
)
_PROSE_DIRECTIVE = re.compile(
    r"(?:note|warning|attention|caution|danger|hint|important|tip|admonition|seealso|deprecated|version\w+) ?::"
)
_BLANK_LINE = re.compile(r"\n[ \t\r]*(?=\n)")
_INLINE = re.compile(
    r"""(?=[`:$<%{(]|(?<![\w.])(?:[^\W_]*+[^\s,]))
    (?: ``[^`]{1,400}``
    | (?::[\w:+-]{1,30}: ?)?`[^`\x02]{1,400}`_{0,2}
    | \$[^$\x02]{1,200}\$
    | (?<=\])\([^()\s]{1,300}\)
    | <[a-z/][^<>\n]{0,200}>
    | %\(\w{1,80}\)s | \{[^{}\n]{0,80}\}
    | (?<![\w.])(?:
        (?:https?|ftp|doi|arXiv):\S+
        | '[^'\s]{1,40}' | "[^"\s]{1,40}"
        | (?!e\.g\.|i\.e\.)(?:[^\W_]*+(?:_|\\|[.@=^](?=[\w'"]))[\w.\\@=^/'"]*(?<!\.)|\w++(?=[(\[]))
          (?:\([^()\n]{0,80}\)|\[[^\[\]\n]{0,80}\])?
    ))""",
    re.VERBOSE,
)
_NOT_PROSE = ("references", "reference")
_LISTED_NAMES = re.compile(r"^[ \t]*[\w.]+(?:, ?[\w.]+)*,?(?= ?:| *$)", re.MULTILINE)


def prose(doc: Doc) -> str:
    """Return the text with each character of inline code replaced by `CODE`, and of anything else by `BREAK`."""
    hidden = []
    for section in doc.sections:
        if section.title.text.lower() in _NOT_PROSE:
            hidden.append((section.title.start, section.body.end))
        elif section.title.text.lower() == "see also":
            hidden.extend(
                names.span() for names in _LISTED_NAMES.finditer(doc.text, section.title.end, section.body.end)
            )
        for entry in section.entries:
            hidden.extend((name.start, name.end) for name in entry.names)
            if entry.type.text and entry.type.end < entry.description.start:
                hidden.append((entry.description.start - 1, entry.description.start))
            if doc.text[entry.whole.end : entry.whole.end + 1].isspace():
                hidden.append((entry.whole.end, entry.whole.end + 1))
    return _masked(doc.text, tuple(hidden))


@lru_cache(maxsize=4)
def without_blocks(text: str) -> str:
    """Return the text with examples, literal blocks, formulas and tables replaced by `BREAK`."""
    if markdown.has_blocks(text):
        text = _hide(text, sorted(_markdown_blocks(text)))
    return _hide(text, list(_blocks(text)))


@lru_cache(maxsize=4)
def _masked(text: str, hidden: tuple[tuple[int, int], ...]) -> str:
    text = _BLANK_LINE.sub(lambda blank: BREAK * len(blank[0]), without_blocks(text))
    return _hide(_INLINE.sub(lambda code: CODE * len(code[0]), text), sorted(hidden))


def _hide(text: str, spans: list[tuple[int, int]]) -> str:
    parts, position = [], 0
    for start, end in spans:
        start = max(start, position)
        if end > start:
            parts += [text[position:start], BREAK * (end - start)]
            position = end
    return "".join(parts) + text[position:]


def _markdown_blocks(text: str) -> Iterator[tuple[int, int]]:
    lines = text.split("\n")
    starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
    for element in markdown.elements(text):
        if element.kind == "heading":
            continue
        # Only the markers of a container are no prose.
        is_whole = element.kind != "container" and element.closed
        last = element.end - 1 if element.closed else element.start
        for first, final in [(element.start, last)] if is_whole else [(element.start,) * 2, (last, last)]:
            yield starts[first + 1] - 1 - len(lines[first].lstrip()), starts[final + 1] - 1


def _blocks(text: str) -> Iterator[tuple[int, int]]:
    # With a line break in front, the first line starts as any other does. All offsets here are one too high.
    text, position = f"\n{text}", 0
    while block := _BLOCK_START.search(text, position):
        position = block.end()
        start = block.start("opening") if block["opening"] else position
        if block["prompt"]:
            blank = _BLANK_LINE.search(text, position)
            position = blank.start() if blank else len(text)
        elif block["fence"]:
            close = text.find(block["fence"], position)
            position = close + len(block["fence"]) if close >= 0 else position
        elif not _PROSE_DIRECTIVE.match(block["directive"] or ""):
            line = text[text.rfind("\n", 0, position) + 1 : position]
            position = _indented_end(text, position, len(line) - len(line.lstrip()))
        yield start - 1, position - 1


def _indented_end(text: str, position: int, margin: int) -> int:
    outdented = re.compile(rf"\n[ \t]{{0,{margin}}}\S").search(text, position)
    return outdented.start() if outdented else len(text)
