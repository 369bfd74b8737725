"""Where each character of a string's value stands in the source.

Escapes, continued lines, CRLF and concatenation all make the value differ from the text between the quotes.
"""

import ast
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from seqcli.docstrings.source.text import Source

_OPENING = re.compile(r"""#[^\r\n]*|(?P<prefix>[A-Za-z]*)(?P<quote>"{3}|'{3}|"|')""")
_RAW_SPECIAL = re.compile(r"\r\n?")
_SPECIAL = re.compile(r"\r\n?|\\(?:\r\n|[0-7]{1,3}|x..|u.{4}|U.{8}|N\{[^}]*\}|.)", re.DOTALL)
_KNOWN_ESCAPES = "\\'\"abfnrtv01234567xuUN"


@dataclass(frozen=True, slots=True)
class Piece:
    """One pair of quotes, with the offsets of the text between them."""

    start: int
    end: int
    quote: str
    raw: bool


@dataclass(frozen=True, slots=True)
class _Run:
    """Verbatim text, or one character that the source spells another way."""

    start: int
    end: int
    value_start: int
    value_length: int
    piece: Piece


class Literal:
    """The map of one string constant, or of a whole page."""

    def __init__(self, text: str, pieces: list[Piece]) -> None:
        self.pieces = pieces
        self._text = text
        self._runs: list[_Run] = []
        length = 0
        for piece in pieces:
            for start, end, size in _stretches(text, piece):
                self._runs.append(_Run(start, end, length, size, piece))
                length += size
        self._value_starts = [run.value_start for run in self._runs]

    @classmethod
    def of_node(cls, source: Source, node: ast.expr) -> "Literal":
        return cls(source.text, list(_pieces(source.text, *source.span(node))))

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Return the source offsets of a slice of the value."""
        if not self._runs:
            return self.pieces[0].start, self.pieces[0].start
        first = self._offset(start)
        if end <= start:
            return first, first
        last = self._run_at(end - 1)
        return first, last.end if end >= last.value_start + last.value_length else self._offset(end)

    def verbatim_piece(self, start: int, value: str) -> Piece | None:
        """Return the piece in which `value` stands letter for letter from `start`, apart from its line ends."""
        first, last = self.span(start, start + len(value))
        if _RAW_SPECIAL.sub("\n", self._text[first:last]) != value:
            return None
        return next((piece for piece in self.pieces if piece.start <= first and last <= piece.end), None)

    def _run_at(self, value_offset: int) -> _Run:
        return self._runs[max(bisect_right(self._value_starts, value_offset) - 1, 0)]

    def _offset(self, value_offset: int) -> int:
        run = self._run_at(value_offset)
        inside = value_offset - run.value_start
        return run.end if inside >= run.value_length else run.start + inside


def escapes(text: str, piece: Piece) -> Iterator[tuple[int, bool]]:
    """Yield the offset of each backslash that starts an escape, and whether Python knows that escape."""
    if not piece.raw:
        for match in _SPECIAL.finditer(text, piece.start, piece.end):
            if match[0][0] == "\\":
                yield match.start(), match[0][1] in _KNOWN_ESCAPES + "\r\n"


def _pieces(text: str, position: int, end: int) -> Iterator[Piece]:
    while opening := _OPENING.search(text, position, end):
        position = opening.end()
        if quote := opening["quote"]:
            closing = _closing(text, quote, position, end)
            yield Piece(position, closing, quote, "r" in opening["prefix"].lower())
            position = closing + len(quote)


def _closing(text: str, quote: str, position: int, end: int) -> int:
    closing = text.find(quote, position, end)
    while closing >= 0 and (backslash := text.find("\\", position, closing)) >= 0:
        position = backslash + 2
        if position > closing:
            closing = text.find(quote, position, end)
    return closing if closing >= 0 else end


def _stretches(text: str, piece: Piece) -> Iterator[tuple[int, int, int]]:
    """Yield the start and end of each stretch of source that adds to the value, and how many characters it adds."""
    position, body = piece.start, text[piece.start : piece.end]
    special = _RAW_SPECIAL if piece.raw or "\\" not in body else _SPECIAL
    for match in special.finditer(text, piece.start, piece.end):
        escaped = match[0][1] if match[0][0] == "\\" else None
        if escaped and escaped not in _KNOWN_ESCAPES + "\r\n":
            continue  # An unknown escape stays as it is written.
        if match.start() > position:
            yield position, match.start(), match.start() - position
        if escaped not in ("\r", "\n"):
            yield match.start(), match.end(), 1
        position = match.end()
    if piece.end > position:
        yield position, piece.end, piece.end - position
