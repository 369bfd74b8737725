"""What code says of the axes of its parameters: their names, and the sizes that it knows."""

import ast
from collections.abc import Iterator

from seqcli.plans.syntax import FUNCTIONS


def axis_names(function: ast.AST | None) -> dict[tuple[str, int], str]:
    """Read `a, b = x.shape`, `n = x.shape[-1]` and `n = len(x)`, until `x` is bound to something else."""
    found: dict[tuple[str, int], str] = {}
    rebound: set[str] = set()
    for statement in function.body if isinstance(function, FUNCTIONS) else ():
        if isinstance(statement, ast.Assign):
            for array, axis, name in _bound(statement.targets[0], statement.value):
                if array not in rebound and not name.startswith("_"):
                    found.setdefault((array, axis), name)
        names = (each for each in ast.walk(statement) if isinstance(each, ast.Name))
        rebound |= {each.id for each in names if isinstance(each.ctx, ast.Store) and not _converts(statement)}
    return found


def _converts(statement: ast.stmt) -> bool:
    """Tell `x = np.asarray(x)` and its like, which keep the axes."""
    match statement:
        case ast.Assign([ast.Name(name)], ast.Call(function, [ast.Name(argument), *_])):
            return name == argument and ast.unparse(function).lower().endswith(("array", "tensor"))
    return False


def _bound(target: ast.expr, value: ast.expr) -> Iterator[tuple[str, int, str]]:
    match target, value:
        case ast.Tuple(targets), ast.Tuple(values):
            for pair in zip(targets, values, strict=False):
                yield from _bound(*pair)
        case ast.Tuple(targets), _ if array := _whose_shape(value):
            star = next((at for at, each in enumerate(targets) if isinstance(each, ast.Starred)), len(targets))
            axes = (at if at < star else at - len(targets) for at in range(len(targets)))
            yield from (
                (array, at, each.id) for at, each in zip(axes, targets, strict=True) if isinstance(each, ast.Name)
            )
        case ast.Name(name), ast.Call(ast.Name("len"), [ast.Name(array)]):
            yield array, 0, name
        case (ast.Name(name), ast.Subscript(ast.Attribute(ast.Name(array), "shape"), index)) | (
            ast.Name(name),
            ast.Call(ast.Attribute(ast.Name(array), "size"), [index]),
        ) if (text := ast.unparse(index)).removeprefix("-").isdecimal():
            yield array, int(text), name


def _whose_shape(value: ast.expr) -> str | None:
    match value:
        case ast.Attribute(ast.Name(array), "shape") | ast.Call(ast.Attribute(ast.Name(array), "size"), []):
            return array
    return None


def whole_numbers(tree: ast.AST) -> frozenset[int]:
    """Return the sizes that code may have fixed."""
    return frozenset(
        each.value for each in ast.walk(tree) if isinstance(each, ast.Constant) and type(each.value) is int
    )
