"""Find, in source code, a transposition that allocates and that a layout option turns on."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from seqcli.lint.code import identifiers, with_bases
from seqcli.lint.subject import Subject

_TRANSPOSE = frozenset(
    {"transpose", "swapaxes", "SwapAxis", "swapdims", "permute", "permute_dims", "moveaxis", "movedim"}
)
_COPY = frozenset({"copy", "contiguous", "clone", "ascontiguousarray"})
# These have no strided views, so every transposition writes a new array.
_ALLOCATING = frozenset({"mxnet", "tensorflow", "jax"})
_MXNET_NAMESPACES = frozenset({"F", "nd", "ndarray", "sym", "symbol"})
_VIEWING = frozenset({"numpy", "torch", "cupy", "paddle", "dask"})


@dataclass(frozen=True, slots=True)
class Transposition:
    condition: str
    call: str
    line: int


def copying_transposition(subject: Subject, option: str) -> Transposition | None:
    """Search the definition, and for a class its bases in the same module."""
    nodes = [node for owner in with_bases(subject) for node in ast.walk(owner)]
    holders = {option} | {name for node in nodes for name in _assigned_from(node, option)}
    for branch in nodes:
        if not isinstance(branch, ast.If | ast.IfExp) or not holders & identifiers(branch.test):
            continue
        taken, other = (_copies(subject, arm) for arm in (branch.body, branch.orelse))
        # If both arms pay, no choice of layout saves anything.
        if call := (taken or other) if not (taken and other) else None:
            condition = ast.unparse(branch.test if taken else ast.UnaryOp(ast.Not(), branch.test))
            return Transposition(condition, ast.unparse(call), call.lineno)
    return None


def _assigned_from(node: ast.AST, option: str) -> Iterator[str]:
    """Yield the names that keep the option or a test of it, as in ``self._swap = layout == "NTC"``."""
    is_test = isinstance(node, ast.Assign) and isinstance(node.value, ast.Name | ast.Compare | ast.UnaryOp)
    if isinstance(node, ast.Assign) and is_test and option in identifiers(node.value):
        yield from identifiers(node.targets[0]) - {"self"}


def _copies(subject: Subject, arm: ast.expr | list[ast.stmt]) -> ast.Call | None:
    statements = arm if isinstance(arm, list) else [arm]
    calls = [node for statement in statements for node in ast.walk(statement) if isinstance(node, ast.Call)]
    for call in calls:
        if _called(call) in _COPY and any(map(_transposes, ast.walk(call))):
            return call
    return next((call for call in calls if _transposes(call) and _allocates(subject, call)), None)


def _called(call: ast.Call) -> str:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")


def _transposes(node: ast.AST) -> bool:
    return _called(node) in _TRANSPOSE if isinstance(node, ast.Call) else getattr(node, "attr", "") in ("T", "mT")


def _allocates(subject: Subject, call: ast.Call) -> bool:
    origins = _origins(subject)
    root = ast.unparse(call.func).partition(".")[0]
    # Gluon code names its array module thus, which shows even in a file that was taken out of its package.
    if root in _MXNET_NAMESPACES and origins.get(root) not in _VIEWING:
        return True
    if root in origins:
        return origins[root] in _ALLOCATING
    # A method, or a namespace that was passed in: the array's library is whichever the module works with.
    libraries = set(origins.values())
    return subject.target.partition(".")[0] in _ALLOCATING or bool(libraries & _ALLOCATING and not libraries & _VIEWING)


def _origins(subject: Subject) -> dict[str, str]:
    """Map each imported name to the top-level package that it comes from."""
    origins = {}
    for node in ast.walk(subject.tree) if subject.tree else ():
        if isinstance(node, ast.Import):
            for alias in node.names:
                package = alias.name.partition(".")[0]
                origins[alias.asname or package] = package
        elif isinstance(node, ast.ImportFrom):
            package = (subject.target if node.level else node.module or "").partition(".")[0]
            origins |= {alias.asname or alias.name: package for alias in node.names}
    return origins
