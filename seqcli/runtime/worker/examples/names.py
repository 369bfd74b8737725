"""The names that examples use, bind and change, and those that need no import."""

import ast
import importlib.util
import re
import sys
from collections.abc import Mapping
from itertools import accumulate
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


def changed(tree: ast.AST, namespace: Mapping[str, object]) -> set[str]:
    """Return the names whose objects a statement may change, as `model` in ``model.fit(x)``."""
    holders = (node.value for node in ast.walk(tree) if isinstance(node, ast.Attribute | ast.Subscript))
    owners = {holder.id for holder in holders if isinstance(holder, ast.Name)} & namespace.keys()
    return {name for name in owners if not isinstance(namespace[name], ModuleType)}


def implied_import(name: str, module: str, tree: ast.AST) -> str | None:
    """Return the import that an undefined name stands for, in a statement of one of a module's examples."""
    if name in ALIASES:
        return f"import {ALIASES[name]} as {name}"
    top = module.partition(".")[0]
    if name in (top, "pytest"):
        return f"import {name}"
    if name.startswith("_") or name in ("setup", "conftest", "tests"):
        return None
    attributes = (node for node in ast.walk(tree) if isinstance(node, ast.Attribute))
    members = {node.attr for node in attributes if isinstance(node.value, ast.Name) and node.value.id == name}
    # A name that is passed as a value stands for data, even if a submodule shares it.
    if members and _has_submodule(top, name):
        return f"import {top}.{name} as {name}"
    return _from_own_package(name, module, members) or _from_neighbour(name, top)


def _from_own_package(name: str, module: str, members: set[str]) -> str | None:
    """`members` are the attributes that the statement takes from the name."""
    for package in filter(_is_package, accumulate(module.split("."), "{}.{}".format)):
        if callable(vars(sys.modules[package]).get(name)):
            return f"from {package} import {name}"
        if members and _abbreviates(name, package) and all(hasattr(sys.modules[package], each) for each in members):
            return f"import {package} as {name}"
    return None


def _from_neighbour(name: str, top: str) -> str | None:
    """Find the one public submodule that exports a class of this name."""
    loaded = (each for each in sorted(sys.modules) if each.rpartition(".")[0] == top and "._" not in each)
    homes = [each for each in loaded if name in getattr(sys.modules[each], "__dict__", {}).get("__all__", ())]
    return f"from {homes[0]} import {name}" if len(homes) == 1 and name[0].isupper() else None


def _is_package(name: str) -> bool:
    return hasattr(sys.modules.get(name), "__path__")


def _has_submodule(package: str, name: str) -> bool:
    full = f"{package}.{name}"
    return _is_package(package) and (full in sys.modules or importlib.util.find_spec(full) is not None)


def _abbreviates(name: str, package: str) -> bool:
    last = package.rpartition(".")[2].lower()
    return len(name) > 1 and re.match(".*".join(name), last) is not None


def shown_to_examples(module: ModuleType) -> dict[str, Any]:
    """Return a module's globals, less its private stand-ins for the modules that the usual aliases mean."""
    return {
        name: value
        for name, value in vars(module).items()
        if not (name in ALIASES and isinstance(value, ModuleType) and "._" in value.__name__)
    }
