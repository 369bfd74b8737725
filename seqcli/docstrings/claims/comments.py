"""Shapes that an example states in a comment, as in ``y = f(x)  # shape (2, 3)``."""

import re
from dataclasses import dataclass

from seqcli.shapes.shape import Fixed, Shape, parse_shapes

_LONGEST_LINE = 400
_BRACKETS = r"(?:torch\.Size\(\[[^\[\]]*\]\)|\([^()]*\)|\[[^\[\]]*\])"
_COMMENT = re.compile(
    rf"""\s\#\s*(?:
        (?:(?:the\s)?(?:output|result|out)(?:\stensor)?\s(?:has\s|is\sof\s|of\s)?|(?:an?\s)?(?:array|tensor)\sof\s|has\s|of\s|->\s?)?
            (?:shape|size)\s?(?:is|:|=|==)?\s?(?P<announced>{_BRACKETS})
        | (?:->\s?|=>\s?)?(?P<bare>{_BRACKETS})
        | (?:(?:shape|size):?\s)?(?P<crossed>(?:\d+|[A-Z])(?:\s?x\s?(?:\d+|[A-Z]))+)
    )\.?\s*$""",
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class CommentedShape:
    shape: Shape
    # Bare brackets may as well show a value.
    announced: bool
    # The line without its prompt, its number from 1, and the span of the shape in the whole text.
    line: str
    line_number: int
    span: tuple[int, int]


def commented_shapes(text: str) -> list[CommentedShape]:
    """Return the comments that follow code and say nothing but a shape."""
    found: list[CommentedShape] = []
    offset = 0
    for number, line in enumerate(text.split("\n") if "#" in text else (), 1):
        comment = _COMMENT.search(line) if "#" in line and len(line) <= _LONGEST_LINE else None
        code = re.sub(r"^\s*(?:>>>|\.\.\.)?\s*", "", line).rstrip()
        if comment and comment.lastgroup and not code.startswith("#"):
            written = comment[comment.lastgroup]
            crossed = comment.lastgroup == "crossed"
            inside = re.sub(r"\s?x\s?", ", ", written) if crossed else written.removeprefix("torch.Size").strip("()[]")
            shapes = parse_shapes(inside)
            announced = comment.lastgroup != "bare" or written.startswith("torch")
            if len(shapes) == 1 and (announced or all(isinstance(each, Fixed) for each in shapes[0].dimensions)):
                start, end = comment.span(comment.lastgroup)
                found.append(CommentedShape(shapes[0], announced, code, number, (offset + start, offset + end)))
        offset += len(line) + 1
    return found
