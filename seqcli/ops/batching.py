"""Cut a batch into slices as MXNet does for its devices, and run an operator on them in parallel."""

import os
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from seqcli.errors import SeqcliError
from seqcli.ops.checks import as_array, as_integer, fill_value
from seqcli.ops.recurrent import gru, lstm, rnn
from seqcli.ops.results import deliver
from seqcli.ops.sequence import sequence_last, sequence_lengths, sequence_mask, sequence_reverse
from seqcli.ops.stack import read_stack

if TYPE_CHECKING:
    from concurrent.futures import Executor

_LAYERS = (rnn, lstm, gru)
_SLICEABLE = (sequence_mask, sequence_last, sequence_reverse, *_LAYERS)
SLICEABLE = tuple(operator.__name__ for operator in _SLICEABLE)


class Slices(NamedTuple):
    """What `decide_slices` returns."""

    batch_axes: list[int]
    batch_size: int | None
    slices: list[list[int]] | None
    sliced_shapes: list[list[list[int]]]


def get_batch_axis(layout: str | None) -> int:
    """Find the batch axis of a layout.

    Parameters
    ----------
    layout : str or None
        One letter for each axis.

    Returns
    -------
    int
        The position of the first capital N, -1 if there is none, and 0 if `layout` is None.

    Examples
    --------
    >>> get_batch_axis("TNC"), get_batch_axis("HW"), get_batch_axis(None)
    (1, -1, 0)
    """
    if layout is not None and not isinstance(layout, str):
        raise SeqcliError(f"layout must be a string such as 'TNC', or None, but it is {layout!r}.")
    return 0 if layout is None else layout.find("N")


def decide_slices(inputs: Mapping[str, tuple[Sequence[int], str | None]], workload: Sequence[float]) -> Slices:
    """Share a batch among devices in proportion to their workloads.

    Each share is rounded, halves to even. The last device takes any rows that are left over, and
    a device that would get none is an error.

    Parameters
    ----------
    inputs : mapping
        A pair of shape and layout for each input's name. An input with no batch axis goes whole to
        every device; the others must agree on the batch size.
    workload : sequence of float
        A weight for each device.

    Returns
    -------
    batch_axes : list of int
        Each input's batch axis, or -1.
    batch_size : int or None
        None if no input has a batch axis.
    slices : list or None
        The start and stop of each device's rows. None if no input has a batch axis.
    sliced_shapes : list
        For each device, the shape of its part of each input.

    Examples
    --------
    >>> plan = decide_slices({"data": ((10, 32, 8), "TNC"), "label": ((32,), "N")}, [1, 2])
    >>> plan.slices
    [[0, 11], [11, 32]]
    >>> plan.sliced_shapes[0]
    [[10, 11, 8], [11]]
    """
    if not isinstance(inputs, Mapping) or not inputs:
        raise SeqcliError("there are no inputs to slice.", "map each input's name to its shape and layout.")
    weights = _read_workload(workload)
    described = {name: _read_input(name, entry) for name, entry in inputs.items()}
    batches = {name: shape[axis] for name, (shape, axis) in described.items() if axis >= 0}
    axes = [axis for _, axis in described.values()]
    if not batches:
        return Slices(axes, None, None, [[list(shape) for shape, _ in described.values()] for _ in weights])
    first, batch = next(iter(batches.items()))
    for name, size in batches.items():
        if size != batch:
            raise SeqcliError(
                f"{name} has a batch of {size} on axis {described[name][1]}, "
                f"but {first} has a batch of {batch} on axis {described[first][1]}.",
                "check their layouts: the batch axis is the first N, or axis 0 without a layout.",
            )
    slices = _split(batch, weights)
    shapes = [
        [[stop - start if i == axis else size for i, size in enumerate(shape)] for shape, axis in described.values()]
        for start, stop in slices
    ]
    return Slices(axes, batch, slices, shapes)


def _read_input(name: str, entry: tuple[Sequence[int], str | None]) -> tuple[list[int], int]:
    if not isinstance(entry, Sequence) or len(entry) != 2 or not np.iterable(entry[0]):
        raise SeqcliError(f"{name} must be a pair of shape and layout, but it is {entry!r}.")
    shape, axis = [as_integer(size, f"each size of {name}") for size in entry[0]], get_batch_axis(entry[1])
    if not all(0 <= size < 2**63 for size in shape):
        raise SeqcliError(f"{name} has shape {tuple(shape)}, but a size cannot be negative or exceed 64 bits.")
    if axis >= len(shape):
        raise SeqcliError(f"{name} has shape {tuple(shape)}, but its layout {entry[1]} puts the batch on axis {axis}.")
    return shape, axis


def _read_workload(workload: Sequence[float]) -> list[float]:
    weights: list[Any] = list(workload) if np.iterable(workload) else []
    weights = [weight.item() if isinstance(weight, np.generic) else weight for weight in weights]
    if not all(isinstance(weight, Real) and 0 <= cast(float, weight) < 2**64 for weight in weights) or not any(weights):
        raise SeqcliError(
            f"workload must be one number for each device, from 0 to 2**64 and not all 0, but it is {workload!r}."
        )
    return weights


def _split(batch: int, weights: list[float]) -> list[list[int]]:
    total = sum(weights)
    shares = [round(weight * batch / total) for weight in weights]
    shares[-1] += max(0, batch - sum(shares))
    slices, stop = [], 0
    for device, share in enumerate(shares):
        start, stop = stop, min(stop + share, batch)
        if start == stop:
            raise SeqcliError(
                f"device {device} of {len(weights)} (counted from 0) would get an empty slice of the batch of {batch}.",
                "use fewer devices, or other workloads.",
            )
        slices.append([start, stop])
    return slices


def run_sliced(
    op: Callable[..., Any], *args: Any, workload: Sequence[float], executor: "Executor | None" = None, **options: Any
) -> Any:
    """Run a sequence or recurrent operator on slices of the batch in parallel, and join the results.

    Parameters
    ----------
    op : callable
        One of `sequence_mask`, `sequence_last`, `sequence_reverse`, `rnn`, `lstm` and `gru`.
    *args
        The operator's positional arguments.
    workload : sequence of float
        A weight for each slice, as in `decide_slices`.
    executor : concurrent.futures.Executor, optional
        Where the slices run; it is left open. By default, threads of this process.
    **options
        The operator's keyword arguments.

    Returns
    -------
    ndarray or tuple of ndarray
        What the operator returns for the whole batch, within rounding.

    Examples
    --------
    >>> import numpy as np
    >>> from seqcli.ops import sequence_last
    >>> run_sliced(sequence_last, np.array([[1, 2, 3], [4, 5, 6]]), [2, 1, 2], workload=[1, 2])
    array([4, 2, 6])
    """
    import inspect
    from concurrent.futures import ThreadPoolExecutor

    if op not in _SLICEABLE:
        raise SeqcliError(f"{getattr(op, '__name__', op)} cannot run in slices; {', '.join(SLICEABLE)} can.")
    arguments = inspect.signature(op).bind(*args, **options).arguments
    out, accumulate = arguments.pop("out", None), arguments.pop("accumulate", False)
    # Checking the whole call first makes each message come once, with positions in the whole batch.
    axes = _check_layer(op.__name__, arguments) if op in _LAYERS else _check_sequence(op.__name__, arguments)
    calls = [
        arguments | {name: arguments[name][(slice(None),) * axis + (slice(*rows),)] for name, axis in axes.items()}
        for rows in _split(arguments["data"].shape[axes["data"]], _read_workload(workload))
    ]
    with ThreadPoolExecutor(min(len(calls), os.cpu_count() or 1)) as threads:
        futures = [(executor or threads).submit(_call, op, call) for call in calls]
        parts = [future.result() for future in futures]
    if op in _LAYERS:
        outputs, *states = zip(*parts, strict=True)
        return type(parts[0])(np.concatenate(outputs, axes["data"]), *(np.concatenate(state, 1) for state in states))
    joined = np.concatenate(parts, 0 if op is sequence_last else axes["data"], dtype=parts[0].dtype)
    return deliver(joined, out, accumulate)


def _call(op: Callable[..., Any], arguments: dict[str, Any]) -> Any:
    # Some executors take keyword arguments of `submit` for their own.
    return op(**arguments)


def _check_sequence(operator: str, arguments: dict[str, Any]) -> dict[str, int]:
    """Replace the arguments with their checked forms, and return the batch axis of those that have one."""
    data, axis = as_array(arguments["data"], "data"), arguments.get("axis", 0)
    lengths = sequence_lengths(operator, data.shape, arguments.get("sequence_length"), axis)
    arguments.update(data=data, sequence_length=lengths)
    if "value" in arguments:
        arguments["value"] = fill_value(arguments["value"], data.dtype)
    return {"data": 1 - axis, "sequence_length": 0}


def _check_layer(operator: str, arguments: dict[str, Any]) -> dict[str, int]:
    """Do the same for a recurrent operator. Only the layer's own weights travel, and never an open file."""
    stack = read_stack(operator, **arguments)
    if stack.parameters.layer is not None:
        options = stack.parameters.layer.options
        arguments.update({name: value for name, value in options.items() if arguments.get(name) is None})
    mask = None if stack.mask is None else stack.mask.swapaxes(0, stack.time_axis)
    arguments.update(stack.initial, data=stack.data, sequence_length=stack.lengths, mask=mask)
    if stack.parameters.names:
        arguments["params"] = {name: stack.parameters.arrays[slot] for slot, name in stack.parameters.names.items()}
    elif isinstance(arguments["params"], Mapping):
        arguments["params"] = dict(arguments["params"])
    axes = {"data": 1 - stack.time_axis, "mask": 1 - stack.time_axis, "sequence_length": 0, "state": 1, "cell": 1}
    return {name: axis for name, axis in axes.items() if arguments.get(name) is not None}
