"""Work out the values in an ONNX graph that do not depend on its inputs."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from seqcli.errors import SeqcliError
from seqcli.files.onnx import Node
from seqcli.ops.checks import Array

# Nodes behind one value, counted along every path, so that a graph that doubles a value again and again is refused.
MAX_NODES = 2000
MAX_ELEMENTS = 1 << 30
_FLOATS = {1: np.float32, 10: np.float16, 11: np.float64}
# These only move the elements of their first input, or for Concat of all.
MOVES = ("Identity", "Cast", "Slice", "Concat", "Split", "Squeeze", "Unsqueeze", "Reshape", "Transpose")
# These may also compute the bounds and axes of a move.
_ARITHMETIC: Mapping[str, Callable[..., Any]] = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": np.floor_divide,
    "Neg": np.negative,
    "Gather": np.take,
}


class NotConstantError(SeqcliError):
    """A value is fed, or comes from a node that does more than move elements."""


class Values:
    """Evaluates inputs of nodes. `used` gathers the members whose elements reach them, taken from `moved` if given."""

    def __init__(self, arrays: Mapping[str, Array], moved: Mapping[str, Array] | None = None) -> None:
        self.arrays, self.moved = arrays, arrays if moved is None else moved
        self.used: dict[str, Array] = {}
        self._budget: Iterator[int] = iter(())

    def of(self, node: Node, position: int, *, any_batch: bool = False) -> Array:
        """Evaluate an input. With `any_batch`, a value that is spread over the batch is left as it was before."""
        self._budget = iter(range(MAX_NODES))
        return self._value(node, position, "state" if any_batch else "weight")

    def _value(self, user: Node, position: int, role: str) -> Array:
        name, source = user.inputs[position], user.source(position)
        if next(self._budget, None) is None:
            raise SeqcliError(f"{name} is computed by more than the limit of {MAX_NODES:,} nodes.")
        if source is None:
            raise NotConstantError(f"{name} is an input of the model, so its values are not in the file.")
        if isinstance(source, str):
            return self.arrays[source] if role == "bound" else self.used.setdefault(source, self.moved[source])
        if role == "bound" and source.op_type in _ARITHMETIC:
            operands = [self._value(source, each, role).ravel() for each in range(len(source.inputs))]
            return np.asarray(_ARITHMETIC[source.op_type](*operands))
        if role == "bound" and source.op_type == "Shape":
            sizes = np.array(self._value(source, 0, role).shape, np.int64)
            return sizes[source.attributes.get("start") : source.attributes.get("end")]
        if role == "bound" and source.op_type == "Expand":
            value, wanted = self._value(source, 0, role), self._value(source, 1, role).tolist()
            _check_size(name, math.prod(shape := np.broadcast_shapes(value.shape, wanted)), MAX_ELEMENTS >> 6)
            return np.broadcast_to(value, shape)
        if role == "state" and source.op_type == "ConstantOfShape":
            return np.asarray(source.attributes.get("value", 0.0)).reshape(())
        if role == "state" and source.op_type in ("Expand", "Tile"):
            return self._value(source, 0, role)
        if source.op_type == "DequantizeLinear":
            raise SeqcliError(
                f"{name} is stored as {self._value(source, 0, role).dtype} codes, but weights must be floats."
            )
        if source.op_type not in MOVES:
            raise NotConstantError(
                f"{name} is computed by a {source.op_type} node, and seqcli follows only {', '.join(MOVES)}.",
                "export the model with constant folding.",
            )
        first = self._value(source, 0, role)
        if role == "state" and first.size == 1 and source.op_type != "Concat":
            return first
        return self._move(source, source.outputs.index(name), first, role)

    def _move(self, node: Node, output: int, x: Array, role: str) -> Array:
        def bounds(attribute: str, position: int, default: Sequence[int] = ()) -> list[int]:
            """Read what older versions of an operator take as an attribute, and newer ones as an input."""
            given = (
                self._value(node, position, "bound") if node.has(position) else node.attributes.get(attribute, default)
            )
            return [int(each) for each in np.ravel(given)]

        match node.op_type:
            case "Cast" if x.dtype.kind == "f" and node.attributes["to"] in _FLOATS:
                return x.astype(_FLOATS[node.attributes["to"]])
            case "Slice":
                starts, index = bounds("starts", 1), [slice(None)] * x.ndim
                axes, steps = bounds("axes", 3, range(len(starts))), bounds("steps", 4, [1] * len(starts))
                for axis, start, end, step in zip(axes, starts, bounds("ends", 2), steps, strict=True):
                    # An axis of size 1 in a state may have been spread since, and is then the same in every slice.
                    index[axis] = slice(None) if role == "state" and x.shape[axis] == 1 else slice(start, end, step)
                return x[tuple(index)]
            case "Concat":
                parts = [x, *(self._value(node, each, role) for each in range(1, len(node.inputs)))]
                if role == "state" and all(part.size == 1 and part.item() == x.item() for part in parts):
                    return x
                _check_size(node.outputs[0], sum(part.size for part in parts), MAX_ELEMENTS)
                return np.concatenate(parts, node.attributes["axis"])
            case "Split":
                cuts = np.cumsum(sizes)[:-1] if (sizes := bounds("split", 1)) else len(node.outputs)
                return np.split(x, cuts, node.attributes.get("axis", 0))[output]
            case "Squeeze":
                return x.squeeze(tuple(bounds("axes", 1)) or None)
            case "Unsqueeze":
                return np.expand_dims(x, bounds("axes", 1))
            case "Reshape":
                return x.reshape([size or x.shape[axis] for axis, size in enumerate(bounds("shape", 1))])
            case "Transpose":
                return x.transpose(node.attributes.get("perm"))
        return x


def _check_size(name: str, count: int, limit: int) -> None:
    if count > limit:
        raise SeqcliError(f"{name} has more than the limit of {limit:,} elements.")
