"""What a docstring asks of the sizes of its inputs, as in "M >= N" or "H and W must be even"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from seqcli.shapes.expressions import Expression, parse_expression

_INEQUALITY = re.compile(r"(\b(?:[Ii]f|[Ww]hen|[Ff]or) )?\b([A-Za-z]\w{0,30} ?[<>]=? ?\w{1,30})\b(?! ?[-+*/(\[])")
_SUBJECTS = r"(?P<subjects>\w+(?:(?:,|,? and) \w+){0,4}) (?:(?:must|should|has to|have to|needs? to) be|are|is)"
_DIVISIBLE = re.compile(
    rf"{_SUBJECTS} (?:an? )?(?:(?:(?:evenly )?divisible by|multiples? of) (?P<divisor>\w+)(?! ?[-+*/(\[])|even\b)"
)
_ARITHMETIC_WORD = re.compile(
    r"\b(?:even(?! (?:if|when|though)\b)|odd|divisib\w+|divides|(?:must|should) divide|multiples? of|powers? of)\b"
)


@dataclass(frozen=True, slots=True)
class Preconditions:
    conditions: tuple[Expression, ...] = ()
    # Words about parity or divisibility that gave no condition.
    unread: str = ""


def read_preconditions(sentences: list[str], symbols: frozenset[str]) -> Preconditions:
    """`symbols` are those of the inputs' shapes. A condition that names none of them is about something else."""
    conditions: list[Expression] = []
    unread = ""
    for sentence in sentences:
        found = [each for each in map(parse_expression, _stated(sentence)) if each and each.names & symbols]
        conditions += found
        if not unread and _ARITHMETIC_WORD.search(sentence) and not any("%" in each.text for each in found):
            unread = sentence
    return Preconditions(tuple(dict.fromkeys(conditions)), unread)


def _stated(sentence: str) -> Iterator[str]:
    yield from (found[2] for found in _INEQUALITY.finditer(sentence) if not found[1])
    for found in _DIVISIBLE.finditer(sentence):
        if not re.search(r"\b(?:[Ii]f|[Ww]hen) (?:the )?$", sentence[: found.start()]):
            yield from (f"{name} % {found['divisor'] or 2} == 0" for name in re.findall(r"\w+", found["subjects"]))
