"""The names that examples use, bind and change, and those that need no import."""

import ast
import importlib.util
import sys
from collections.abc import Mapping
from types import ModuleType
from typing import Any

from seqcli.libraries.known import ALIASES


def used(tree: ast.AST) -> set[str]:
    # `x += 1` reads `x`, though the tree marks it as stored only.
    nodes = [node.target if isinstance(node, ast.AugAssign) else node for node in ast.walk(tree) if reads(node)]
    return {node.id for node in nodes if isinstance(node, ast.Name)}


def reads(node: ast.AST) -> bool:
    return isinstance(node, ast.AugAssign) or (isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store))


def bound(tree: ast.AST) -> set[str]:
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.add(node.name)
    return names


def local(tree: ast.AST) -> set[str]:
    """Return the names that parameters, `except` clauses and patterns bind."""
    nodes = list(ast.walk(tree))
    caught = (node.name for node in nodes if isinstance(node, ast.ExceptHandler | ast.MatchAs | ast.MatchStar))
    return {node.arg for node in nodes if isinstance(node, ast.arg)} | set(filter(None, caught))


def holders(tree: ast.AST) -> set[str]:
    """Return the names whose members or items are taken."""
    values = (node.value for node in ast.walk(tree) if isinstance(node, ast.Attribute | ast.Subscript))
    return {value.id for value in values if isinstance(value, ast.Name)}


def changed(tree: ast.AST, namespace: Mapping[str, object]) -> set[str]:
    """Return the names whose objects a statement may change, as `model` in ``model.fit(x)``."""
    return {name for name in holders(tree) & namespace.keys() if not isinstance(namespace[name], ModuleType)}


def implied_import(name: str, package: str) -> str | None:
    """Return the import that an undefined name stands for: an alias, pytest, the package or a public name of it."""
    if name in ALIASES:
        return f"import {ALIASES[name]} as {name}"
    if name in (package, "pytest"):
        return f"import {name}"
    top = sys.modules.get(package)
    if name.startswith("_") or name in ("setup", "conftest", "tests") or not hasattr(top, "__path__"):
        return None
    if f"{package}.{name}" in sys.modules or importlib.util.find_spec(f"{package}.{name}"):
        return f"import {package}.{name} as {name}"
    return f"from {package} import {name}" if callable(vars(top).get(name)) else None


def shown_to_examples(module: ModuleType) -> dict[str, Any]:
    """Return a module's globals, less its private stand-ins for the modules that the usual aliases mean."""
    return {
        name: value
        for name, value in vars(module).items()
        if not (name in ALIASES and isinstance(value, ModuleType) and "._" in value.__name__)
    }
