"""The table of operators, and the decorator that fills it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from seqcli.graph.node import Node, Shape
from seqcli.graph.site import Site

Rule = Callable[[Site], None]
Namer = Callable[[Node, int], str | None]
# The inputs whose rank a rule must know before it can say anything.
Waits = Literal["data", "all", "none"]


@dataclass(frozen=True)
class Operator:
    """A rule, the fewest and most inputs, and the name of each output (None for one that does not exist)."""

    rule: Rule
    inputs: tuple[int, int | None]
    waits_for: Waits
    output_name: Namer

    def apply(self, site: Site) -> None:
        if self.waits_for == "data" and not site.data:
            return
        if self.waits_for == "all" and not all(array.shape for array in site.inputs):
            return
        self.rule(site)


OPERATORS: dict[str, Operator] = {}


def _one_output(_node: Node, output: int) -> str | None:
    return None if output else "output"


def operator(
    names: str, inputs: int | tuple[int, int | None] = 1, waits_for: Waits = "data", output_name: Namer = _one_output
) -> Callable[[Rule], Rule]:
    """Register a rule for the operators in the space-separated `names`."""

    def register(rule: Rule) -> Rule:
        counts = (inputs, inputs) if isinstance(inputs, int) else inputs
        OPERATORS.update(dict.fromkeys(names.split(), Operator(rule, counts, waits_for, output_name)))
        return rule

    return register


def replaced(shape: Shape, axis: int, *sizes: int) -> Shape:
    """Return `shape` with `sizes`, which may be none, in place of one axis."""
    return (*shape[:axis], *sizes, *shape[axis + 1 :])
