"""The parameters whose number of axes code looks at, other than to refuse them."""

import ast
from collections.abc import Iterator


def ranks_asked_for(function: ast.AST | None) -> dict[str, bool]:
    """Return for each whether the code does no more than give it the rank that it wants."""
    asked = list(_asked(function)) if function else []
    return {name: (name, False) not in asked for name, _ in asked}


def _asked(node: ast.AST, rebound: frozenset[str] = frozenset()) -> Iterator[tuple[str, bool]]:
    match node:
        case ast.Assert() | ast.Raise():
            return
        case (
            ast.Attribute(ast.Name(name), "ndim" | "dim")
            | ast.Call(ast.Name("len"), [ast.Attribute(ast.Name(name), "shape")])
            | ast.Call(ast.Attribute(_, "ndim"), [ast.Name(name)])
        ):
            yield name, name in rebound
        case ast.Attribute(ast.Name(name), "ravel" | "flatten"):
            yield name, True
        case ast.If(test, body, others):
            if not isinstance(body[-1], ast.Raise):
                yield from _asked(test, rebound.union(*map(_rebound, body)))
            yield from (found for each in (*body, *others) for found in _asked(each))
        case _:
            yield from (
                found for each in ast.iter_child_nodes(node) for found in _asked(each, rebound | _rebound(node))
            )


def _rebound(statement: ast.AST) -> set[str]:
    targets = statement.targets if isinstance(statement, ast.Assign) else ()
    return {each.id for target in targets for each in ast.walk(target) if isinstance(each, ast.Name)}
