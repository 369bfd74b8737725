"""Follow values that nobody has set through the statements of an example."""

import ast
import re
from collections.abc import Mapping

from seqcli.runtime.worker.examples.names import bound, changed, reads, used

_ALLOCATOR = re.compile(r"(?:new_)?empty(?:_\w+)?|ndarray")
_LAYOUT = {"shape", "ndim", "size", "dim", "numel", "dtype", "strides", "stride", "nbytes", "itemsize", "len"}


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
            if (isinstance(node, ast.Name) and node.id in self._names and reads(node)) or _allocates(node):
                return True
            pending += ast.iter_child_nodes(node)
        return False

    def follow(self, tree: ast.AST, namespace: Mapping[str, object]) -> None:
        if self.reaches(tree):
            self._names |= bound(tree) | changed(tree, namespace)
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
