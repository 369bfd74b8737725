"""Finding definitions and bases in a module's syntax tree."""

import ast
from functools import lru_cache

from seqcli.lint.check.subject import Subject


@lru_cache(maxsize=8)
def identifiers(node: ast.AST | None) -> frozenset[str]:
    """Return every name that some code binds or uses, in lower case and without outer underscores."""
    # More than twice as fast as `ast.walk`, which matters for a whole module.
    names = set()
    pending: list[object] = [node]
    while pending:
        part = pending.pop()
        if isinstance(part, list):
            pending += part
        elif isinstance(part, ast.AST):
            for field in part._fields:
                value = getattr(part, field, None)
                if not isinstance(value, str):
                    pending.append(value)
                elif field in ("id", "attr", "arg", "name"):
                    names.add(value)
    return frozenset(name.lower().strip("_") for name in names)


def with_bases(subject: Subject) -> list[ast.AST]:
    """Return the definition and, for a class, its ancestors in the same module."""
    found = [subject.node] if subject.node else []
    if not isinstance(subject.node, ast.ClassDef) or subject.tree is None:
        return found
    classes = {node.name: node for node in subject.tree.body if isinstance(node, ast.ClassDef)}
    for node in found:
        for base in getattr(node, "bases", ()):
            ancestor = classes.get(ast.unparse(base).partition("[")[0])
            if ancestor and ancestor not in found:
                found.append(ancestor)
    return found
