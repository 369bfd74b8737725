"""The names that examples use and bind: which cannot be trusted, and which need no import."""

import ast
import builtins
import importlib.util
import re
import sys
from collections.abc import Mapping
from types import ModuleType

_ALLOCATOR = re.compile(r"(?:new_)?empty(?:_\w+)?|ndarray")
_LAYOUT = {"shape", "ndim", "size", "dim", "numel", "dtype", "strides", "stride", "nbytes", "itemsize", "len"}


def used(tree: ast.AST) -> set[str]:
    # `x += 1` reads `x`, though the tree marks it as stored only.
    nodes = [node.target if isinstance(node, ast.AugAssign) else node for node in ast.walk(tree) if _reads(node)]
    return {node.id for node in nodes if isinstance(node, ast.Name)}


def _reads(node: ast.AST) -> bool:
    return isinstance(node, ast.AugAssign) or (isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store))


def bound(tree: ast.AST) -> set[str]:
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.add(node.name)
    return names


class Spoiled:
    """Names whose values say nothing, because a statement that makes them failed, was skipped or is a sketch.

    Each has the reason for not checking what depends on it, or None where a failure has been reported already.
    """

    def __init__(self) -> None:
        self.reasons: dict[str, str | None] = {}

    def add(self, source: str, namespace: Mapping[str, object], reason: str | None) -> None:
        """Spoil the names that a statement binds, and what it may change, as `model` in ``model.fit(x)``."""
        try:
            tree = ast.parse(source)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            affected = set(re.findall(r"[^\W\d]\w*", source)) - namespace.keys() - vars(builtins).keys()
        else:
            affected = bound(tree) | _changed(tree, namespace)
        self.reasons |= dict.fromkeys(affected, reason)

    def in_use(self, tree: ast.AST | None) -> list[str | None]:
        """Return the reasons of the spoiled names that a statement uses."""
        return (
            [self.reasons[name] for name in sorted(used(tree) & self.reasons.keys())] if tree and self.reasons else []
        )

    def follow(self, source: str, tree: ast.AST, namespace: Mapping[str, object]) -> None:
        """After a statement has run: spoil what it made from spoiled values, or trust again what it has bound anew."""
        if reasons := self.in_use(tree):
            self.add(source, namespace, reasons[0])
        elif self.reasons:
            for name in bound(tree):
                self.reasons.pop(name, None)


class Uninitialised:
    """Names whose values may be whatever the memory held, as after ``np.empty``."""

    def __init__(self) -> None:
        self._names: set[str] = set()

    def reaches(self, node: ast.AST) -> bool:
        """Tell whether code reads such values, and not only how many there are."""
        pending = [node]
        while pending:
            node = pending.pop()
            if not isinstance(node, ast.Name) and _last_name(getattr(node, "func", node)) in _LAYOUT:
                continue
            if (isinstance(node, ast.Name) and node.id in self._names and _reads(node)) or _allocates(node):
                return True
            pending += ast.iter_child_nodes(node)
        return False

    def follow(self, tree: ast.AST, namespace: Mapping[str, object]) -> None:
        if self.reaches(tree):
            self._names |= bound(tree) | _changed(tree, namespace)
        else:
            self._names -= bound(tree) - used(tree)


def _last_name(node: ast.AST) -> str:
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def _allocates(node: ast.AST) -> bool:
    if not isinstance(node, ast.Call):
        return False
    name = _last_name(node.func)
    # `torch.Tensor(2, 3)` takes sizes, and `torch.Tensor([2, 3])` values.
    sized = name.endswith("Tensor") and bool(node.args) and isinstance(node.args[0], ast.Constant)
    return sized or bool(_ALLOCATOR.fullmatch(name))


def _changed(tree: ast.AST, namespace: Mapping[str, object]) -> set[str]:
    """Return the names whose objects a statement may change, as `model` in ``model.fit(x)``."""
    holders = (node.value for node in ast.walk(tree) if isinstance(node, ast.Attribute | ast.Subscript))
    changed = {holder.id for holder in holders if isinstance(holder, ast.Name)} & namespace.keys()
    return {name for name in changed if not isinstance(namespace[name], ModuleType)}


def implied_import(name: str, package: str) -> str | None:
    """Return the import that an undefined name stands for: NumPy, the package, or one of its public submodules."""
    if name == "np":
        return "import numpy as np"
    if name == package:
        return f"import {package}"
    top = sys.modules.get(package)
    if name.startswith("_") or name in ("setup", "conftest", "tests") or not hasattr(top, "__path__"):
        return None
    if f"{package}.{name}" in sys.modules or importlib.util.find_spec(f"{package}.{name}"):
        return f"import {package}.{name} as {name}"
    return None
