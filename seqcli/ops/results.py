"""Hand a result over as the caller asked: as a new array, written into `out`, or added to it."""

from typing import Any

import numpy as np

from seqcli.errors import SeqcliError
from seqcli.ops.checks import Array, Shape, as_array


def deliver(result: Array, out: Array | None, accumulate: bool) -> Array:
    """Store a finished result. As it is finished, `out` may overlap any input."""
    check_out(out, accumulate, result.shape, result.dtype)
    if out is None:
        return result
    if accumulate:
        with np.errstate(all="ignore"):
            np.add(out, result, out=out)
    else:
        out[...] = result
    return out


def check_out(out: object, accumulate: bool, shape: Shape, dtype: np.dtype[Any]) -> None:
    """Refuse an `out` that cannot take a result of this shape and dtype without loss."""
    if out is None:
        if accumulate:
            raise SeqcliError("accumulate is set, but there is no out array to add the result to.")
        return
    if not isinstance(out, np.ndarray):
        raise SeqcliError(f"out must be a NumPy array, but its type is {type(out).__name__}.")
    if out.shape != shape:
        raise SeqcliError(f"out has shape {out.shape}, but the result has shape {shape}.")
    numbers = out.dtype.kind in "biufc" and dtype.kind != "V"
    if out.dtype != dtype and not (numbers and np.can_cast(dtype, out.dtype)):
        raise SeqcliError(f"out has dtype {out.dtype}, which cannot hold a result of dtype {dtype}.")
    if accumulate and dtype.type is np.void:
        raise SeqcliError(f"the result holds raw bytes (dtype {dtype}), which cannot be added.")
    if not out.flags.writeable:
        raise SeqcliError("out is read-only.", "pass a writable copy.")


def read_gradient(value: object, name: str, shape: Shape, dtype: np.dtype[Any]) -> Array:
    """Return the gradient of a result of this shape, in the data's dtype if that can hold fractions."""
    gradient = as_array(value, name)
    if gradient.shape != shape:
        result = name.removeprefix("grad_")
        raise SeqcliError(f"{name} has shape {gradient.shape}, but the {result} it belongs to has shape {shape}.")
    if dtype.kind not in "fc":
        return gradient
    if gradient.dtype.kind not in ("biufc" if dtype.kind == "c" else "biuf"):
        raise SeqcliError(f"{name} has dtype {gradient.dtype}, which does not convert to the data's {dtype}.")
    return gradient.astype(dtype, copy=False)
