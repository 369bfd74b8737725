"""Read the arguments that operators share, and refuse or warn about those that do not fit."""

import math
import sys
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from seqcli.errors import SeqcliError, SeqcliWarning

Array: TypeAlias = NDArray[Any]
Integers: TypeAlias = Array | Sequence[int]
Params: TypeAlias = Mapping[str, Array] | Array
Shape: TypeAlias = tuple[int, ...]


def warn(message: str) -> None:
    """Warn at the first line outside this package, which is the line the caller can change."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, SeqcliWarning, stacklevel=level)


def as_array(value: object, name: str) -> Array:
    """Return an array of numbers, or of raw bytes, which is how NumPy loads bfloat16 and float8."""
    try:
        array = np.asarray(value)
    except (ValueError, TypeError, RuntimeError) as error:
        hint = "pad sequences of unequal length, and pass their lengths." if isinstance(value, list | tuple) else None
        raise SeqcliError(f"{name} cannot be read as an array: {error}", hint) from error
    if array.dtype.kind not in "biufcV" or array.dtype.names is not None:
        kinds = {"O": "Python objects", "V": "records", "M": "dates", "m": "durations"}
        found = "None" if value is None else f"{kinds.get(array.dtype.kind, 'strings')} (dtype {array.dtype})"
        raise SeqcliError(f"{name} must be an array of numbers, but it holds {found}.")
    return array


def as_real(value: object, name: str) -> Array:
    """Return an array of integers or floats."""
    array = as_array(value, name)
    if array.dtype.kind not in "iuf":
        hint = "if these bytes are bfloat16 or float8, convert them to float32." if array.dtype.kind == "V" else None
        raise SeqcliError(f"{name} must hold integers or floats, but its dtype is {array.dtype}.", hint)
    return array


def as_weight(value: object, name: str) -> Array:
    """Return an array of floats. Integers would be quantised codes, whose scale is somewhere else."""
    array = as_real(value, name)
    if array.dtype.kind != "f":
        raise SeqcliError(
            f"{name} has dtype {array.dtype}, but weights must be floats.",
            "if these are quantised codes, subtract their zero point and multiply by their scale.",
        )
    return array


def as_integer(value: object, name: str) -> int:
    """Return a Python integer."""
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        raise SeqcliError(f"{name} must be an integer, but it is {value!r}.")
    return int(value)


def check_choice(value: object, name: str, choices: Sequence[object]) -> None:
    """Refuse a value that is none of the choices."""
    if not (value is None or np.isscalar(value)) or value not in choices:
        raise SeqcliError(f"{name} must be {' or '.join(map(repr, choices))}, but it is {value!r}.")


def first_of(name: str, values: Array, where: Array) -> str:
    """Describe the first marked element, as in ``index[2] is -1``."""
    position = np.unravel_index(np.argmax(where), where.shape)
    return f"{name}[{', '.join(map(str, position))}] is {values[position]!s}"


def whole_numbers(values: Array, name: str) -> Array:
    """Refuse fractions, and return the values in a dtype that holds any length or index exactly."""
    if values.dtype.kind != "f":
        return values
    whole: Array = np.trunc(values, dtype=np.promote_types(values.dtype, np.float64))
    if (whole != values).any():
        shares = "length" in name and bool(((values >= 0) & (values <= 1)).all())
        hint = "if these are shares of the steps, multiply them by the number of steps and round." if shares else None
        raise SeqcliError(f"{first_of(name, values, whole != values)}, but it must be a whole number.", hint)
    return whole


def as_column(value: object, name: str) -> Array:
    """Drop the second axis of a column, which is how Paddle stores lengths and indices."""
    values = as_real(value, name)
    return values[:, 0] if values.ndim == 2 and values.shape[1] == 1 else values


def read_lengths(
    value: object, shape: Shape, axis: int, *, shortest: int, clip: bool = False, layout: str | None = None
) -> Array:
    """Return one length for each sequence in data of this shape, whose steps lie along `axis`.

    A length above the number of steps is refused, or cut with a warning if `clip` is set. Messages
    speak of `layout` if there is one, and otherwise of the axis.
    """
    name, steps, batch = "sequence_length", shape[axis], shape[1 - axis]
    given = as_column(value, name)
    reading = f"shape {shape}, read " + (f"as layout {layout}" if layout else f"with the steps on axis {axis}")

    def other_axis() -> str | None:
        if given.shape != (steps,) or (steps and float(given.max()) > batch):
            return None
        option = f'layout="{"TNC" if axis else "NTC"}"' if layout else f"axis={1 - axis}"
        return f"if the {'time' if axis else 'batch'} axis comes first, pass {option}."

    if given.shape != (batch,):
        raise SeqcliError(
            f"{name} has shape {given.shape}, but data holds {batch} sequences ({reading}) and each needs one length.",
            other_axis(),
        )
    if not batch:
        return given.astype(np.intp)
    lengths = whole_numbers(given, name)
    if given.min() < shortest:
        need = "a sequence needs at least one step here" if shortest else "a length cannot be negative"
        raise SeqcliError(f"{first_of(name, given, given < shortest)}, but {need}.")
    if lengths.max().item() > steps:
        problem = f"{first_of(name, given, lengths > steps)}, but data has only {steps} steps ({reading})"
        if not clip:
            raise SeqcliError(f"{problem}.", other_axis())
        warn(f"{problem}; nothing in such a sequence is masked.")
        lengths = np.minimum(lengths, steps)
    return lengths.astype(np.intp, copy=False)


def fill_value(value: object, dtype: np.dtype[Any]) -> Array:
    """Cast a mask's fill straight to the data's dtype, as an array of rank 0."""
    if isinstance(value, np.ndarray | np.generic) and value.ndim == 0:
        if value.dtype == dtype:
            return np.asarray(value)
        value = value.item()
    if not isinstance(value, int | float | complex):
        raise SeqcliError(f"value must be a number, but it is {value!r}.")
    if dtype.kind == "V":
        if value != 0:
            raise SeqcliError(
                f"value is {value}, but data holds raw bytes (dtype {dtype}), which can only be filled with 0.",
                "if these bytes are bfloat16 or float8, convert them to float32.",
            )
        return np.zeros((), dtype)
    if isinstance(value, complex) and dtype.kind != "c":
        if value.imag:
            raise SeqcliError(f"value is {value}, but data is not complex (dtype {dtype.name}).")
        value = value.real
    if dtype.kind in "fc":
        return _float_fill(value, dtype)
    return _integer_fill(value.real, dtype)


def _float_fill(value: complex, dtype: np.dtype[Any]) -> Array:
    try:
        with np.errstate(over="ignore"):
            fill = np.array(value, dtype)
    except OverflowError:
        fill = np.array(math.inf if value.real > 0 else -math.inf, dtype)
    if np.isinf(fill) and math.inf not in (abs(value.real), abs(value.imag)):
        warn(f"value {value} overflows {dtype.name} and becomes {fill}.")
    return fill


def _integer_fill(value: float, dtype: np.dtype[Any]) -> Array:
    low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    if not low <= value <= high or value != int(value):
        raise SeqcliError(
            f"value is {value}, which data of dtype {dtype.name} cannot hold.",
            "choose a value that fits, or convert the data to a float dtype.",
        )
    return np.array(int(value), dtype)
