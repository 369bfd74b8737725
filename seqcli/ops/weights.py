"""Read named weights, or MXNet's flat vector, into one checked form."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from seqcli.errors import SeqcliError
from seqcli.ops.checks import Array, Params, Shape, as_integer, as_weight, check_choice
from seqcli.ops.layer import Layer
from seqcli.ops.weight_names import GATES, Slot, choose_layer, is_pytorch, spell


class Weights(NamedTuple):
    """The weights of one layer in one direction."""

    i2h_weight: Array
    h2h_weight: Array
    i2h_bias: Array
    h2h_bias: Array
    h2r_weight: Array | None = None
    c2h_weight: Array | None = None


class Sizes(NamedTuple):
    """The sizes that fix the shape of every weight in a stack."""

    gates: int
    inputs: int
    hidden: int
    projection: int | None
    layers: int
    directions: int
    peepholes: bool = False

    @property
    def state(self) -> int:
        """Width of the state."""
        return self.projection or self.hidden

    @property
    def flat_size(self) -> int:
        """Length of the flat vector."""
        first, later = (sum(map(math.prod, self.shapes(layer).values())) for layer in (0, 1))
        return self.directions * (first + (self.layers - 1) * later)

    def shapes(self, layer: int) -> dict[str, Shape]:
        """Return the shape of each weight of a layer, by role."""
        rows = self.gates * self.hidden
        return {
            "i2h_weight": (rows, self.directions * self.state if layer else self.inputs),
            "h2h_weight": (rows, self.state),
            **({"h2r_weight": (self.projection, self.hidden)} if self.projection else {}),
            **({"c2h_weight": (3, self.hidden)} if self.peepholes else {}),
            "i2h_bias": (rows,),
            "h2h_bias": (rows,),
        }

    def slots(self) -> Iterator[tuple[Slot, Shape]]:
        """List the weights in the order of the flat vector: all matrices, then all biases."""
        for rank in (2, 1):
            for layer in range(self.layers):
                for direction in range(self.directions):
                    for role, shape in self.shapes(layer).items():
                        if len(shape) == rank:
                            yield Slot(layer, direction, role), shape


class Parameters(NamedTuple):
    """A stack's weights as they were given. A flat vector has no names."""

    sizes: Sizes
    arrays: dict[Slot, Array]
    names: dict[Slot, str] | None
    layer: Layer | None = None

    def as_given(self, gradients: Mapping[Slot, Array]) -> dict[str, Array]:
        """Give the gradient of each slot the name and the shape under which the weight was given."""
        if self.layer is not None:
            return self.layer.as_stored(gradients)
        if self.names is None:
            return {"parameters": np.concatenate([gradient.ravel() for gradient in gradients.values()])}
        return {name: gradients[slot] for slot, name in self.names.items()}

    def weights(self, layer: int, direction: int, dtype: DTypeLike) -> Weights:
        """Return the weights of one layer and direction, ready to compute with. A missing bias is 0."""
        found = {}
        for role, shape in self.sizes.shapes(layer).items():
            array = self.arrays.get(Slot(layer, direction, role))
            found[role] = np.zeros(shape, dtype) if array is None else np.ascontiguousarray(array, dtype)
        return Weights(**found)


def read_params(
    operator: str,
    params: Params,
    inputs: int,
    hidden_size: int | None,
    projection_size: int | None,
    num_layers: int | None,
    bidirectional: bool | None,
) -> Parameters:
    """Check the weights against the operator, the number of input features and the sizes that were given."""
    given = {"hidden_size": hidden_size, "projection_size": projection_size, "num_layers": num_layers}
    for option, value in given.items():
        if value is not None and as_integer(value, option) < 1:
            raise SeqcliError(f"{option} must be at least 1, but it is {value}.")
    check_choice(bidirectional, "bidirectional", (True, False, None))
    if isinstance(params, Mapping) and list(params) == ["parameters"]:
        params = params["parameters"]
    if not isinstance(params, Mapping):
        hidden, projection, layers = (int(value or 0) for value in given.values())
        sizes = Sizes(len(GATES[operator]), inputs, hidden, projection or None, layers or 1, 2 if bidirectional else 1)
        return _read_flat(operator, as_weight(params, "params"), sizes)
    named = read_named(operator, params, inputs)
    found = (named.sizes.hidden, named.sizes.projection, named.sizes.layers, named.sizes.directions == 2)
    for (option, value), actual in zip((*given.items(), ("bidirectional", bidirectional)), found, strict=True):
        if value is not None and value != actual:
            raise SeqcliError(
                f"{option} is {value}, but for these weights it is {actual}.",
                "leave it out: sizes are read from named weights.",
            )
    return named


def _read_flat(operator: str, vector: Array, sizes: Sizes) -> Parameters:
    if vector.ndim != 1:
        raise SeqcliError(f"params must be named weights or a flat vector, but it is an array of shape {vector.shape}.")
    if not sizes.hidden:
        raise SeqcliError("params is a flat vector, which needs hidden_size.", _fitting_sizes(sizes, vector.size))
    if vector.size != sizes.flat_size:
        projection = f"projection_size {sizes.projection}, " if sizes.projection else ""
        raise SeqcliError(
            f"params has {vector.size} elements, but {operator} needs {sizes.flat_size} for {sizes.inputs} features, "
            f"hidden_size {sizes.hidden}, {projection}num_layers {sizes.layers} "
            f"and {'two directions' if sizes.directions == 2 else 'one direction'}.",
            _fitting_sizes(sizes, vector.size),
        )
    arrays, start = {}, 0
    for slot, shape in sizes.slots():
        arrays[slot] = vector[start : start + math.prod(shape)].reshape(shape)
        start += math.prod(shape)
    return Parameters(sizes, arrays, None)


def _fitting_sizes(sizes: Sizes, count: int) -> str | None:
    """Suggest options under which a flat vector of this length would fit."""
    if not sizes.hidden:
        widths = range(1, math.isqrt(count) + 1)
        hidden = next((width for width in widths if sizes._replace(hidden=width).flat_size == count), None)
        return f"its length fits hidden_size={hidden}." if hidden else None
    for directions in (1, 2):
        one, two = (sizes._replace(layers=layers, directions=directions).flat_size for layers in (1, 2))
        more, rest = divmod(count - one, two - one)
        if more >= 0 and not rest:
            return f"its length fits num_layers {more + 1}, {'' if directions == 2 else 'not '}bidirectional."
    return None


def read_named(operator: str, params: Mapping[str, Array], inputs: int | None = None) -> Parameters:
    """Check named weights against each other, and against the number of input features if that is known."""
    names = choose_layer(params, operator)
    arrays = {slot: as_weight(params[name], name) for slot, name in names.items()}

    def require(slot: Slot) -> Array:
        if slot not in arrays:
            raise SeqcliError(f"params has no {spell(slot, names)}, which the {operator} layer needs.")
        array = arrays[slot]
        if slot.role.endswith("weight") and (array.ndim != 2 or not len(array)):
            raise SeqcliError(f"{names[slot]} has shape {array.shape}, but it must be a matrix with at least one row.")
        return array

    gates, first = len(GATES[operator]), Slot(0, 0, "i2h_weight")
    projected = operator == "lstm" and any(slot.role == "h2r_weight" for slot in names)
    if projected:
        projection, hidden = require(Slot(0, 0, "h2r_weight")).shape
    else:
        projection, hidden = None, min(require(Slot(0, 0, "h2h_weight")).shape)
    if not hidden:
        raise SeqcliError("params holds a layer with no hidden units.")
    layers, directions = 1 + max(slot.layer for slot in names), 1 + max(slot.direction for slot in names)
    inputs = require(first).shape[1] if inputs is None else inputs
    peepholes = operator == "lstm" and any(slot.role == "c2h_weight" for slot in names)
    sizes = Sizes(gates, inputs, hidden, projection, layers, directions, peepholes)
    # PyTorch's layers can be built with bias=False.
    unbiased = is_pytorch(names) and not any(slot.role.endswith("bias") for slot in names)
    for slot, shape in sizes.slots():
        if (unbiased and len(shape) == 1) or require(slot).shape == shape:
            continue
        found = arrays[slot].shape
        if slot == first and found[0] == shape[0]:
            raise SeqcliError(
                f"data has {inputs} features on its last axis, but {names[slot]} (shape {found}) expects {found[1]}."
            )
        raise SeqcliError(
            f"{names[slot]} has shape {found}, but {operator} with hidden_size {hidden} needs {shape}.",
            "transpose it: a weight has one row for each unit of each gate." if found == shape[::-1] else None,
        )
    if stray := [name for slot, name in names.items() if slot.role not in sizes.shapes(0)]:
        raise SeqcliError(f"{stray[0]} is a projection or a peephole, which only lstm has.")
    return Parameters(sizes, arrays, names, params if isinstance(params, Layer) else None)
