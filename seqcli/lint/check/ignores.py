"""Comments that silence rules for one docstring: ``# seqcli: ignore[SHP101, WRD]``."""

import ast
import io
import re
import tokenize
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from seqcli.docstrings.source.definitions import Definition
from seqcli.docstrings.source.text import Source

_DIRECTIVE = re.compile(r"#\s*seqcli\s*:\s*ignore\b\s*(?:\[(?P<codes>[^\]]*)\])?")


@dataclass(frozen=True, slots=True)
class Ignore:
    """One prefix in a comment, with its offsets in the source. A comment that names no code has an empty prefix."""

    prefix: str
    line: int
    span: tuple[int, int]

    def silences(self, code: str) -> bool:
        return bool(self.prefix) and code.startswith(self.prefix)


def read_ignores(source: Source) -> list[Ignore]:
    if "seqcli" not in source.text or not _DIRECTIVE.search(source.text):
        return []
    ignores: list[Ignore] = []
    # Only the tokenizer can tell a comment from the same words inside a string.
    with suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(io.StringIO(source.text, newline=None).readline):
            if token.type == tokenize.COMMENT:
                ignores += _in_comment(token.string, token.start[0], source.offset(token.start[0], 0) + token.start[1])
    return ignores


def ignorable_lines(definition: Definition) -> set[int]:
    """Return the lines on which a comment speaks for this definition: its header, and its docstring's last line."""
    lines = {text.end_lineno or 0 for text in (definition.expression, definition.impostor) if text}
    node = definition.node
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        first = node.body[0]
        body_line = min(part.lineno for part in (first, *getattr(first, "decorator_list", ())))
        lines.update(range(node.lineno, max(body_line, node.lineno + 1)))
    return lines


def _in_comment(comment: str, line: int, offset: int) -> Iterator[Ignore]:
    for directive in _DIRECTIVE.finditer(comment):
        start = offset + directive.start("codes")
        prefixes = list(re.finditer(r"[^\s,]+", directive["codes"] or ""))
        for prefix in prefixes:
            yield Ignore(prefix[0].upper(), line, (start + prefix.start(), start + prefix.end()))
        if not prefixes:
            yield Ignore("", line, (offset + directive.start(), offset + directive.end()))
