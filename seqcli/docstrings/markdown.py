"""Find the fences, comments and headings of Markdown, in a page or a docstring, with markdown-it-py."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock

# MyST's directives whose content is not Markdown. The others, such as `{note}`, may hold further fences.
_VERBATIM = re.compile(r"code.*|sourcecode|doctest|test(?:code|output|setup|cleanup)|plot|jupyter-execute|math|raw")
_DIRECTIVE = re.compile(r"\{([a-z][\w:-]*)\}")
_NAMED_FENCE = re.compile(r"(?:```+|~~~+) *[\w{]")
_DEEPEST = 10


@dataclass(frozen=True, slots=True)
class Element:
    """The lines from `start` up to `end`, counted from 0. The body of a fence lies between its markers."""

    kind: Literal["fence", "container", "comment", "heading"]
    start: int
    end: int
    # What follows the opening marker of a fence or a container.
    info: str = ""
    closed: bool = True
    # How many block quotes stand around it.
    quotes: int = 0

    @property
    def body(self) -> range:
        return range(self.start + 1, self.end - self.closed)


def has_blocks(text: str) -> bool:
    """Tell cheaply whether there can be a fence or a comment."""
    return "```" in text or "~~~" in text or "<!--" in text


@lru_cache(maxsize=4)
def elements(text: str) -> tuple[Element, ...]:
    """Return the elements in order. Only a line feed ends a line."""
    return tuple(_elements(text.replace("\r", " ").split("\n"), 0, 0))


def _elements(lines: Sequence[str], offset: int, depth: int) -> Iterator[Element]:
    quotes = 0
    for token in _parser().parse("\n".join(lines) + "\n"):
        quotes += token.nesting * token.type.startswith("blockquote")
        start, end = token.map or (0, 0)
        if token.type == "heading_open":
            yield Element("heading", offset + start, offset + end)
        elif token.type == "html_block":
            yield Element("comment", offset + start, offset + end)
        elif token.type == "fence":
            info, size = token.info.strip(), token.content.count("\n")
            directive = _DIRECTIVE.match(info)
            holds_more = bool(directive and not _VERBATIM.fullmatch(directive[1]) and directive[1] != "python")
            closed = end - start == size + 2
            if info or closed:
                yield Element(
                    "container" if holds_more else "fence", offset + start, offset + end, info, closed, quotes
                )
            if holds_more and depth < _DEEPEST:
                yield from _elements(lines[start + 1 : start + 1 + size], offset + start + 1, depth + 1)


@lru_cache(maxsize=1)
def _parser() -> "MarkdownIt":
    """Indentation means nothing to this parser: docstrings and MkDocs indent fences under titles and tabs."""
    # Most runs meet no Markdown, and need not wait for this import.
    from markdown_it import MarkdownIt

    parser = MarkdownIt("zero", {"html": True, "maxNesting": 100})
    parser.enable(["fence", "blockquote", "list", "heading", "html_block"]).disable(["inline", "text_join"])
    parser.block.ruler.before("fence", "lookalike", _lookalike)
    parser.block.ruler.at("paragraph", _plain_line)
    return parser


def _plain_line(state: "StateBlock", start: int, end: int, silent: bool) -> bool:
    state.line = start + 1
    return True


def _lookalike(state: "StateBlock", start: int, end: int, silent: bool) -> bool:
    """Pass over prompts and their output, a tag, which may hold Markdown, and a reStructuredText title's rule."""

    def line(number: int) -> str:
        inside = 0 <= number < end
        return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]].strip() if inside else ""

    text, above = line(start), line(start - 1)
    if text.startswith(">>>"):
        # Output may hold anything: the rule of a table, a traceback's markers, a comment of XML.
        state.line = next(n for n in count(start + 1) if not line(n) or _NAMED_FENCE.match(line(n)))
        return True
    is_plain = text.startswith("<") and not text.startswith("<!--")
    if len(text) >= 3 and text[0] in "`~" and not text.strip(text[0]):
        is_title = bool(above.strip("`~")) and not above.endswith(":")
        underlines = is_title and (len(text) >= len(above) or (len(text) > 3 and text[0] == "~"))
        overlines = len(text) > 3 and line(start + 2) == text and 0 < len(line(start + 1)) <= len(text)
        is_plain = underlines or overlines
    return is_plain and _plain_line(state, start, end, silent)
