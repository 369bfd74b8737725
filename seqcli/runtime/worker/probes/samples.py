"""Evaluating the expressions of the setting `samples`."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from seqcli.runtime.worker.examples.names import bound, implied_import, used
from seqcli.runtime.worker.probes.runner import Runner
from seqcli.runtime.worker.probes.trials import Dependent
from seqcli.runtime.worker.project import Project


@dataclass(frozen=True, slots=True)
class Formula:
    """A sample's expression, with the statements that have run before it and the names that they bound."""

    expression: str
    setup: str
    namespace: Mapping[str, Any]

    def made(self, runner: Runner, sizes: Mapping[str, int]) -> Dependent | None:
        """The sizes are written into the source, so that a reproducer needs no symbol."""
        source = ast.unparse(_WithSizes(sizes).visit(ast.parse(self.expression, mode="eval")))
        made = runner.within_budget(lambda: [eval(source, dict(self.namespace))])
        return Dependent(made[0], source, self.setup, sizes, lambda other: self.made(runner, other)) if made else None


def names_in(expression: str) -> list[str]:
    tree = ast.parse(expression, mode="eval")
    own = bound(tree) | {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    return sorted(used(tree) - own)


def formula(expression: str, project: Project, preamble: str, packages: list[str]) -> Formula:
    """NumPy and the `packages` need no import."""
    missing = [name for name in names_in(expression) if name not in project.namespace]
    tree = ast.parse(expression, mode="eval")
    imports = (f"import {name}" if name in packages else implied_import(name, packages[0], tree) for name in missing)
    code, namespace = "".join(f"{line}\n" for line in imports if line), dict(project.namespace)
    exec(code, namespace)
    return Formula(expression, f"{preamble}{project.setup}\n{code}", namespace)


class _WithSizes(ast.NodeTransformer):
    def __init__(self, sizes: Mapping[str, int]) -> None:
        self._sizes = sizes

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(self._sizes[node.id]) if node.id in self._sizes else node
