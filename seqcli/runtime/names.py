"""The names that an example's statement uses and binds, and those that it may use without importing them."""

import ast
import importlib.util
import sys
from collections.abc import Mapping
from types import ModuleType


def used(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}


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


def affected(tree: ast.AST, namespace: Mapping[str, object]) -> set[str]:
    """Return the names that a statement binds, and the objects that it may change, as `model` in ``model.fit(x)``."""
    holders = (node.value for node in ast.walk(tree) if isinstance(node, ast.Attribute | ast.Subscript))
    changed = {holder.id for holder in holders if isinstance(holder, ast.Name)}
    return bound(tree) | {name for name in changed if not isinstance(namespace.get(name), ModuleType)}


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
