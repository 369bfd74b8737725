"""What a statement that failed, was skipped or is a sketch has left undone, and which later ones depend on that."""

import ast
import builtins
import inspect
import re
from collections.abc import Mapping
from types import ModuleType

from seqcli.runtime.worker.examples import names

# No call can change these.
_FIXED = (int, float, complex, str, bytes, tuple, frozenset, type(None), ModuleType)


class Spoiled:
    """Names whose values say nothing.

    Each has the reason for not checking what depends on it, or None where a failure has been reported already. A
    string in quotes counts as a name too: it may be a file or a key that the statement should have made.
    """

    def __init__(self) -> None:
        self._reasons: dict[str, str | None] = {}
        # For each function and class of the example, the names that it looks up when it is called.
        self._looked_up: dict[str, set[str]] = {}
        self._lost_imports: list[str | None] = []
        self._lost_calls: list[str] = []

    def add(self, source: str, namespace: Mapping[str, object], reason: str | None, shows_output: bool) -> None:
        """Spoil what a statement binds, and what it may change."""
        try:
            tree = ast.parse(source)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            affected = set(re.findall(r"[^\W\d]\w*", source)) - namespace.keys() - vars(builtins).keys()
            affected |= set(re.findall(r"\w+(?=[\w, ]*(?:[-+*/]?=(?!=)))", source.partition("(")[0]))
            affected |= {name for name in re.findall(r"^\s*(\w+)[.\[]", source) if _is_mutable(namespace.get(name))}
        else:
            affected = names.bound(tree) | names.changed(tree, namespace)
            if any(isinstance(node, ast.alias) and node.name == "*" for node in ast.walk(tree)):
                self._lost_imports.append(reason)
            if not shows_output:
                affected |= _targets(tree, namespace)
        objects = {id(namespace[name]) for name in affected if _is_mutable(namespace.get(name))}
        affected |= {name for name, value in namespace.items() if id(value) in objects}
        self._reasons |= dict.fromkeys(affected, reason)

    def fail(self, source: str, tree: ast.AST | None, namespace: Mapping[str, object], shows_output: bool) -> None:
        """Spoil what a statement that has raised was to do."""
        self.add(source, namespace, None, shows_output)
        if tree and not shows_output and not names.changed(tree, namespace):
            for call in _bare_calls(tree):
                if not any(_is_mutable(namespace.get(name)) for name in _arguments(call)):
                    self._lost_calls.append(ast.unparse(call.func))
        # A prompt keeps its last result under this name.
        self._reasons["_"] = None

    def in_use(self, tree: ast.AST | None, undefined: str | None = None) -> list[str | None]:
        """Return the reasons of the spoiled names that a statement uses. `undefined` is a name that it did not find."""
        lost = self._lost_imports if undefined else []
        if tree is None or not self._reasons:
            return lost
        needed = names.used(tree) | _strings(tree)
        while more := {inner for name in needed for inner in self._looked_up.get(name, ())} - needed:
            needed |= more
        return [self._reasons[name] for name in sorted(needed & self._reasons.keys())] + lost

    def may_lack_preparation(self, tree: ast.AST | None) -> bool:
        """Tell whether an earlier call has failed whose only purpose can have been to set some global state."""
        called = {ast.unparse(node.func) for node in ast.walk(tree) if isinstance(node, ast.Call)} if tree else set()
        return bool(called) and not called.issuperset(self._lost_calls)

    def follow(self, source: str, tree: ast.AST, namespace: Mapping[str, object], shows_output: bool) -> None:
        """After a statement has run: spoil what it made from spoiled values, or trust again what it has bound anew."""
        if reasons := self.in_use(tree):
            self.add(source, namespace, reasons[0], shows_output)
            return
        if shows_output:
            self._reasons.pop("_", None)
        for name in names.bound(tree):
            self._reasons.pop(name, None)
        # `g = f`, or an instance of the example's class, runs the same code.
        late = _late_names(tree).union(*(self._looked_up.get(name, ()) for name in names.used(tree)))
        self._looked_up |= dict.fromkeys(names.bound(tree), late)


def _late_names(tree: ast.AST) -> set[str]:
    """Return the global names that the functions in a statement use."""
    late = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            parameters = {part.arg for part in ast.walk(node.args) if isinstance(part, ast.arg)}
            late |= names.used(node) - names.bound(node) - parameters
    return late


def _is_mutable(value: object) -> bool:
    return not issubclass(type(value), _FIXED)


def _bare_calls(tree: ast.AST) -> list[ast.Call]:
    """Return the calls whose results are dropped, and which are therefore made for their effect."""
    values = (node.value for node in ast.walk(tree) if isinstance(node, ast.Expr))
    return [value for value in values if isinstance(value, ast.Call) and ast.unparse(value.func) != "print"]


def _arguments(call: ast.Call) -> set[str]:
    return {name for argument in (*call.args, *call.keywords) for name in names.used(argument)}


def _targets(tree: ast.AST, namespace: Mapping[str, object]) -> set[str]:
    """Return what a statement hands over to be filled or made: `buffer` in ``fill(buffer)``, or a file's name."""
    targets = set()
    for call in _bare_calls(tree):
        targets |= _strings(call) | {name for name in _arguments(call) if _is_target(namespace.get(name))}
    for node in ast.walk(tree):
        if isinstance(node, ast.withitem) or (isinstance(node, ast.keyword) and node.arg == "out"):
            targets |= _strings(node) | {name for name in names.used(node) if _is_target(namespace.get(name))}
    return targets


def _is_target(value: object) -> bool:
    return type(value) is str or (_is_mutable(value) and not inspect.isroutine(value) and not inspect.isclass(value))


def _strings(tree: ast.AST) -> set[str]:
    return {repr(node.value) for node in ast.walk(tree) if isinstance(node, ast.Constant) and type(node.value) is str}
