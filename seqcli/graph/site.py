"""What a shape rule sees of the graph: one node, and the arrays around it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NoReturn

from seqcli.errors import SeqcliError
from seqcli.graph.node import MAX_RANK, MAX_SIZE, Node, Shape, show


@dataclass(eq=False, slots=True)
class Array:
    """What is known of an array's shape so far, where that came from, and the positions of the nodes it touches."""

    name: str
    shape: Shape = ()
    origin: Node | str = ""
    neighbours: list[int] = field(default_factory=list)

    @property
    def decided(self) -> bool:
        return bool(self.shape) and 0 not in self.shape


@dataclass(slots=True)
class Site:
    """A node with its arrays. `outputs` holds the first output and any other that the graph uses."""

    node: Node
    inputs: Sequence[Array]
    outputs: dict[int, Array]
    changed: list[Array]

    @property
    def data(self) -> Shape:
        return self.inputs[0].shape

    @property
    def result(self) -> Shape:
        return self.outputs[0].shape

    def fix(self, array: Array, sizes: Iterable[int]) -> None:
        """Add to what is known of `array`, or report the conflict."""
        shape, known = tuple(sizes), array.shape
        if not shape or shape == known:
            return
        if len(shape) > MAX_RANK or max(shape) > MAX_SIZE:
            raise SeqcliError(f"{self.node} makes `{array.name}` exceed the limit of {MAX_RANK} axes of 64-bit size.")
        if known:
            if len(known) != len(shape) or any(a and b and a != b for a, b in zip(known, shape, strict=True)):
                origin = array.origin if isinstance(array.origin, str) else f"inferred at {array.origin}"
                self.refuse(f"needs `{array.name}` to have shape {shape}, but it has {known}, as {origin}")
            shape = tuple(map(max, known, shape))
        if shape != known:
            array.shape, array.origin = shape, self.node
            self.changed.append(array)

    def fix_parameters(self, *shapes: Shape) -> None:
        """Fix the inputs that follow the data. Optional ones, such as a bias, may be absent."""
        for array, shape in zip(self.inputs[1:], shapes, strict=False):
            self.fix(array, shape)

    def fix_result(self, sizes: Iterable[int]) -> None:
        # MXNet has no scalars: what loses its last axis has shape (1,).
        self.fix(self.outputs[0], tuple(sizes) or (1,))

    def share(self, arrays: Sequence[Array]) -> None:
        """Give all `arrays` one shape."""
        first = arrays[0]
        for array in arrays[1:]:
            self.fix(array, first.shape)
            self.fix(first, array.shape)
        for array in arrays[1:-1]:
            self.fix(array, first.shape)

    def axis(self, axis: int, rank: int | None = None) -> int:
        """Return `axis` as a position from the left, by default in the data."""
        rank = rank or len(self.data)
        if not -rank <= axis < rank:
            self.refuse(f"has no axis {axis} in an array of rank {rank}")
        return axis % rank

    def expect_inputs(self, count: int) -> None:
        if len(self.inputs) != count:
            raise SeqcliError(f"{self.node} has {len(self.inputs)} inputs, but its attributes call for {count}.")

    def refuse(self, problem: str) -> NoReturn:
        inputs = ", ".join(f"`{array.name}` {show(array.shape)}" for array in self.inputs[:6])
        more = ", ..." if len(self.inputs) > 6 else ""
        raise SeqcliError(f"{self.node} {problem}." + (f" Its inputs: {inputs}{more}." if inputs else ""))
