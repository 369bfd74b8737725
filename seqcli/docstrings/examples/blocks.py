"""Find the examples in a docstring or a page: ``>>>`` wherever it stands, and Sphinx's test directives."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, cast

from seqcli.docstrings.examples.marks import block_end, find_marks, marked, restricted
from seqcli.docstrings.examples.prompts import Statement, indent_of, joined, read_statements
from seqcli.docstrings.model import Fragment

BlockKind = Literal["doctest", "testcode", "testoutput", "testsetup", "testcleanup"]

_SIGN = re.compile(r"^[ \t]*(?:>>>(?:[ \t]|$)|\.\. +testcode::)", re.MULTILINE)
_DIRECTIVE = re.compile(r"\s*\.\. +(doctest|testcode|testoutput|testsetup|testcleanup|code-block|code)::(.*)")
_COMMENT = re.compile(r"\s*\.\.(?:\s*$| +(?![_\[|]|doctest-|[\w:.+-]+ ?::))")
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
    # It is setup or cleanup code, whatever its kind.
    prepares: bool = False
    # Why a failure here would be no fault.
    caveat: str | None = None


def has_examples(text: str) -> bool:
    """Tell whether there is anything to run."""
    if ">>>" not in text and ".. " not in text:
        return False
    return bool(_SIGN.search(text)) or (".. code" in text and any(b.form == "snippet" for b in find_examples(text)))


def find_examples(text: str) -> tuple[Block, ...]:
    """Return the blocks of examples in the order in which they stand."""
    lines = [Fragment(match[0].removesuffix("\r"), match.start()) for match in re.finditer(r"(?m)^.*", text)]
    marks = list(find_marks(lines))
    blocks = (block for block in _blocks(lines) if block.statements)
    return tuple(replace(block, statements=tuple(marked(each, marks) for each in block.statements)) for block in blocks)


def _blocks(lines: list[Fragment]) -> Iterator[Block]:
    start = index = 0
    under_title = False
    while index < len(lines):
        line = lines[index].text
        directive = _DIRECTIVE.match(line)
        if directive is None and not _opens_comment(lines, index):
            under_title = bool(_EXAMPLES_TITLE.match(line)) or (under_title and not line.strip(" \t-"))
            index += 1
            continue
        end = block_end(lines, index, indent_of(line))
        body = lines[index + 1 : end]
        block = _directive(directive[1], directive[2].strip(), body, under_title) if directive else _comment(body)
        if block is not None:
            yield Block("doctest", read_statements(lines[start:index]))
            yield block
            start = end
        index = end
    yield Block("doctest", read_statements(lines[start:]))


def _opens_comment(lines: list[Fragment], index: int) -> bool:
    """Two dots alone, with a blank line after them, are an empty comment that takes in nothing."""
    line, following = lines[index].text, "".join(each.text for each in lines[index + 1 : index + 2])
    is_empty = line.strip() == ".." and not following.strip()
    in_output = index > 0 and lines[index - 1].text.lstrip().startswith(">>>")
    return bool(_COMMENT.match(line)) and not is_empty and not in_output


def _comment(body: list[Fragment]) -> Block:
    """doctest runs what a comment holds and Sphinx does not, so it is either hidden setup or a retired example."""
    statements = read_statements(body)
    if any(statement.want for statement in statements):
        statements = tuple(restricted(statement, ()) for statement in statements)
    return Block("doctest", statements, prepares=True, caveat="it stands in a comment")


def _options(body: list[Fragment]) -> tuple[dict[str, str], list[Fragment]]:
    """Return a directive's options and the lines after them. A value goes on in the lines indented under it."""
    options: dict[str, str] = {}
    index = 0
    while index < len(body) and (option := _OPTION.match(body[index].text)):
        margin, parts = indent_of(body[index].text), [option[2] or ""]
        index += 1
        while index < len(body) and body[index].text.strip() and indent_of(body[index].text) > margin:
            parts.append(body[index].text)
            index += 1
        options[option[1]] = " ".join(map(str.strip, parts)).strip()
    return options, body[index:]


def _directive(name: str, argument: str, body: list[Fragment], under_title: bool) -> Block | None:
    """Read one directive, or return None for a code block that is to be read as ordinary text."""
    options, body = _options(body)
    filled = [index for index, line in enumerate(body) if line.text.strip()]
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
    prepares = name in ("testsetup", "testcleanup")
    prompted = name == "doctest" or (prepares and content.startswith(">>>"))
    # Setup with prompts is written for doctestplus, which has no groups and runs it where it stands.
    in_place = prepares and prompted and not argument
    return Block(
        "doctest" if in_place else cast(BlockKind, name),
        read_statements(body) if prompted else (whole,),
        "prompts" if in_place else "test",
        tuple(group.strip() for group in argument.split(",")) if argument else ("default",),
        tuple(options.get("options", "").replace(",", " ").split()),
        options.get("skipif") or None,
        options.get("pyversion") or None,
        prepares,
    )
