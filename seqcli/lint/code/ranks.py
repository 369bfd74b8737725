"""The parameters for whose number of axes code has more than one way."""

import ast
from collections.abc import Iterator


def ranks_asked_for(function: ast.AST | None) -> frozenset[str]:
    """Return those whose rank it reads, other than to refuse them or to give them the rank that it wants."""
    return frozenset(_asked(function) if function else ())


def _asked(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Assert() | ast.Raise():
            return
        case ast.Attribute(ast.Name(name), "ndim" | "dim") if isinstance(node.ctx, ast.Load):
            yield name
        case ast.Call(ast.Name("len"), [ast.Attribute(ast.Name(name), "shape")]):
            yield name
        case ast.Call(ast.Attribute(_, "ndim"), [ast.Name(name)]):
            yield name
        case ast.If(test, body, others):
            if not isinstance(body[-1], ast.Raise):
                yield from set(_asked(test)).difference(*map(_rebound, body))
            yield from (name for each in (*body, *others) for name in _asked(each))
        case _:
            yield from {name for each in ast.iter_child_nodes(node) for name in _asked(each)} - _rebound(node)


def _rebound(statement: ast.AST) -> set[str]:
    targets = statement.targets if isinstance(statement, ast.Assign) else ()
    return {each.id for target in targets for each in ast.walk(target) if isinstance(each, ast.Name)}
