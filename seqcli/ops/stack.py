"""Check the arguments of a recurrent operator, and gather them as one stack of layers."""

from typing import Any, NamedTuple

import numpy as np

from seqcli.errors import SeqcliError
from seqcli.ops.checks import Array, Integers, Params, Shape, as_array, as_real, check_choice, read_lengths
from seqcli.ops.weight_names import Slot
from seqcli.ops.weights import Parameters, Weights, read_params


class Stack(NamedTuple):
    """A checked call of a recurrent operator. `initial` holds the state and, for an LSTM, the cell."""

    operator: str
    activation: str
    data: Array
    time_axis: int
    lengths: Array | None
    parameters: Parameters
    initial: dict[str, Array | None]

    @property
    def dtype(self) -> np.dtype[Any]:
        """The dtype to compute in. NumPy has no fast matrix product for float16."""
        return np.promote_types(self.data.dtype, np.float32)

    @property
    def result_dtype(self) -> np.dtype[Any]:
        """The dtype of the data, in the machine's byte order."""
        return self.data.dtype.newbyteorder("=")

    @property
    def output_shape(self) -> Shape:
        """The shape of each layer's output."""
        sizes = self.parameters.sizes
        return (*self.data.shape[:2], sizes.directions * sizes.state)

    def state_shape(self, name: str) -> Shape:
        """Return the shape of the state or of the cell."""
        sizes = self.parameters.sizes
        width = sizes.hidden if name == "cell" else sizes.state
        return (sizes.layers * sizes.directions, self.data.shape[1 - self.time_axis], width)

    def fresh(self, name: str, values: Array | None) -> Array:
        """Return a state or cell to work on: a copy of the values, or zeros."""
        return np.zeros(self.state_shape(name), self.dtype) if values is None else values.astype(self.dtype, order="C")

    def weights(self, layer: int, direction: int) -> Weights:
        """Return the weights of one layer and direction, ready to compute with. A missing bias is 0."""
        found = {}
        for role, shape in self.parameters.sizes.shapes(layer).items():
            array = self.parameters.arrays.get(Slot(layer, direction, role))
            found[role] = np.zeros(shape, self.dtype) if array is None else np.ascontiguousarray(array, self.dtype)
        return Weights(**found)

    def view(self, batch: Array, direction: int | None = None) -> Array:
        """View a batch time-major, and only the features of one direction if that is given."""
        width = self.parameters.sizes.state
        features = slice(None) if direction is None else slice(direction * width, (direction + 1) * width)
        return batch.swapaxes(0, self.time_axis)[..., features]


def read_stack(
    operator: str,
    data: Array,
    params: Params,
    *,
    activation: str = "tanh",
    layout: str = "TNC",
    state: Array | None = None,
    cell: Array | None = None,
    sequence_length: Integers | None = None,
    hidden_size: int | None = None,
    projection_size: int | None = None,
    num_layers: int | None = None,
    bidirectional: bool | None = None,
) -> Stack:
    """Check a call of the named operator."""
    check_choice(layout, "layout", ("TNC", "NTC"))
    check_choice(activation, "activation", ("relu", "tanh"))
    data = as_array(data, "data")
    if data.dtype.kind != "f":
        hint = None if data.dtype.kind == "c" else "convert it to float32."
        raise SeqcliError(f"data has dtype {data.dtype}, but {operator} needs float16, float32 or float64.", hint)
    if data.ndim != 3:
        raise SeqcliError(
            f"data has shape {data.shape}, but {operator} needs rank 3: ({', '.join(layout)}).",
            "give a single sequence a batch axis of size 1." if data.ndim == 2 else None,
        )
    axis = layout.index("T")
    parameters = read_params(operator, params, data.shape[2], hidden_size, projection_size, num_layers, bidirectional)
    lengths = None
    if sequence_length is not None:
        lengths = read_lengths(sequence_length, data.shape, axis, shortest=1, layout=layout)
    given = {"state": state, "cell": cell} if operator == "lstm" else {"state": state}
    initial = {name: None if value is None else as_real(value, name) for name, value in given.items()}
    stack = Stack(operator, activation, data, axis, lengths, parameters, initial)
    for name, array in initial.items():
        if array is not None:
            _check_initial(name, array.shape, stack)
    return stack


def _check_initial(name: str, shape: Shape, stack: Stack) -> None:
    rows, batch, width = stack.state_shape(name)
    if shape == (rows, batch, width):
        return
    hint = None
    if shape == (batch, rows, width):
        hint = f"swap its first two axes: the batch is on axis 1 of {name} in both layouts."
    elif shape == (rows, stack.data.shape[stack.time_axis], width):
        first, layout = ("time", "TNC") if stack.time_axis else ("batch", "NTC")
        hint = f'if the {first} axis of data comes first, pass layout="{layout}".'
    raise SeqcliError(
        f"{name} has shape {shape}, but it must be {(rows, batch, width)}: "
        f"one row for each layer and direction, {batch} sequences and {width} units.",
        hint,
    )
