"""Names that an example leaves for the reader to supply, as in ``>>> scores = evaluate(reference, estimate)``."""

import ast
import builtins
from difflib import get_close_matches
from importlib.machinery import PathFinder
from sys import stdlib_module_names

from seqcli.docstrings.examples.blocks import find_examples
from seqcli.docstrings.examples.snippets import parsed


def is_placeholder(name: str, offset: int, text: str, qualname: str) -> bool:
    """Tell whether a name that the statement at `offset` did not find may stand for something of the reader's own.

    It does in a block that claims no output, unless something shows a slip.
    """
    blocks = find_examples(text)
    own = (block for block in blocks if any(each.at.start == offset for each in block.statements))
    # What is written for Sphinx's doctest builder is meant to run.
    if any(block.form == "test" or any(each.want for each in block.statements) for block in own):
        return False
    trees = (parsed(each.source) for block in blocks for each in block.statements)
    nodes = [node for tree in trees if tree for node in ast.walk(tree)]
    names = [node for node in nodes if isinstance(node, ast.Name)]
    defined = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    documented = set(qualname.split("."))
    if get_close_matches(name.lower(), {each.lower() for each in (defined | documented) - {name}}, cutoff=0.8):
        return False
    holders = {ast.unparse(node.value) for node in nodes if isinstance(node, ast.Attribute)}
    if name in holders:
        return name not in stdlib_module_names and not getattr(PathFinder.find_spec(name), "origin", None)
    called = {ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call)}
    other_gaps = {node.id for node in names if node.id.islower()} - defined - holders - called - vars(builtins).keys()
    # In an example that is otherwise whole and never names what it documents, the call was meant for that.
    shows_subject = any(getattr(node, "id", getattr(node, "attr", None)) in documented for node in nodes)
    return name not in called or shows_subject or bool(other_gaps)
