"""Find the examples in a docstring or a page: ``>>>`` wherever it stands, and Sphinx's test directives."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, cast

from seqcli.docstrings.examples.prompts import Statement, indent_of, joined, read_statements
from seqcli.docstrings.model import Fragment

BlockKind = Literal["doctest", "testcode", "testoutput", "testsetup", "testcleanup"]

_SIGN = re.compile(r"^[ \t]*(?:>>>(?:[ \t]|$)|\.\. +testcode::)", re.MULTILINE)
_DIRECTIVE = re.compile(r"\s*\.\. +(doctest|testcode|testoutput|testsetup|testcleanup|code-block|code)::(.*)")
_OPTION = re.compile(r"\s*:([\w-]+):(?:\s(.*))?$")
_EXAMPLES_TITLE = re.compile(r"\s*Examples?:{0,2}\s*$")


@dataclass(frozen=True, slots=True)
class Block:
    """Statements that share a directive. Each kind but "doctest" holds its whole content as one statement."""

    kind: BlockKind
    statements: tuple[Statement, ...]
    # "test" is written for Sphinx's doctest builder; "snippet" is a code block that nobody promised would run.
    form: Literal["prompts", "test", "snippet"] = "prompts"
    groups: tuple[str, ...] = ("default",)
    options: tuple[str, ...] = ()
    skipif: str | None = None
    pyversion: str | None = None


def has_examples(text: str) -> bool:
    """Tell whether there is anything to run."""
    if ">>>" not in text and ".. " not in text:
        return False
    return bool(_SIGN.search(text)) or (".. code" in text and any(b.form == "snippet" for b in find_examples(text)))


def find_examples(text: str) -> tuple[Block, ...]:
    """Return the blocks of examples in the order in which they stand."""
    lines = [Fragment(match[0].removesuffix("\r"), match.start()) for match in re.finditer(r"(?m)^.*", text)]
    return tuple(block for block in _blocks(lines) if block.statements)


def _blocks(lines: list[Fragment]) -> Iterator[Block]:
    start = index = 0
    under_title = False
    while index < len(lines):
        line = lines[index].text
        directive = _DIRECTIVE.match(line)
        if directive is None:
            under_title = bool(_EXAMPLES_TITLE.match(line)) or (under_title and not line.strip(" \t-"))
            index += 1
            continue
        end = index + 1
        while end < len(lines) and (not lines[end].text.strip() or indent_of(lines[end].text) > indent_of(line)):
            end += 1
        block = _directive(directive[1], directive[2].strip(), lines[index + 1 : end], under_title)
        if block is not None:
            yield Block("doctest", read_statements(lines[start:index]))
            yield block
            start = end
        index = end
    yield Block("doctest", read_statements(lines[start:]))


def _directive(name: str, argument: str, body: list[Fragment], under_title: bool) -> Block | None:
    """Read one directive, or return None for a code block that is to be read as ordinary text."""
    options = {}
    for line in body:
        if not (option := _OPTION.match(line.text)):
            break
        options[option[1]] = (option[2] or "").strip()
    filled = [index for index, line in enumerate(body) if index >= len(options) and line.text.strip()]
    if not filled:
        return None
    body = body[filled[0] : filled[-1] + 1]
    content = textwrap.dedent("".join(line.text + "\n" for line in body))
    at = joined([body[0].part(len(body[0].text) - len(body[0].text.lstrip())), *body[1:]])
    whole = Statement(content, at)
    if name.startswith("code"):
        if under_title and argument in ("python", "python3", "py") and not _SIGN.search(content):
            return Block("testcode", (replace(whole, any_output=True),), "snippet")
        return None
    return Block(
        cast(BlockKind, name),
        read_statements(body) if name == "doctest" else (whole,),
        "test",
        tuple(group.strip() for group in argument.split(",")) if argument else ("default",),
        tuple(options.get("options", "").replace(",", " ").split()),
        options.get("skipif") or None,
        options.get("pyversion") or None,
    )
