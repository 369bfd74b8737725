"""Names that an example leaves for the reader to supply, as in ``>>> scores = evaluate(reference, estimate)``."""

import ast
import re
from difflib import get_close_matches

from seqcli.docstrings.examples.blocks import find_examples
from seqcli.docstrings.prose.masking import without_blocks


def is_placeholder(name: str, statement: str, text: str) -> bool:
    """Tell whether an undefined name stands for the reader's own data, in examples that claim no output.

    A name that is called, or one that resembles a name which the examples define, is a mistake instead.
    """
    blocks = find_examples(text)
    statements = [each for block in blocks for each in block.statements]
    # What is written for Sphinx's doctest builder is meant to run.
    if any(each.want for each in statements) or any(block.form == "test" for block in blocks):
        return False
    source = next((each.source for each in statements if each.at.text == statement), statement)
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):
        return False
    if any(isinstance(node, ast.Call) and _is(node.func, name) for node in nodes):
        return False
    defined = re.findall(r"(?m)^\s*(\w+) ?=(?!=)", "\n".join(each.source for each in statements))
    if get_close_matches(name, set(defined) - {name}, cutoff=0.8):
        return False
    # What has members may be a module that was not imported, unless the prose speaks of it.
    has_members = any(isinstance(node, ast.Attribute) and _is(node.value, name) for node in nodes)
    return not has_members or name in re.findall(r"\w+", without_blocks(text))


def _is(node: ast.expr, name: str) -> bool:
    return isinstance(node, ast.Name) and node.id == name
