"""Torch7's reshape, which may keep the first axis as a batch."""

import math
from collections.abc import Sequence

import numpy as np

from seqcli.errors import SeqcliError
from seqcli.ops.checks import Array, Shape, as_array, as_integer, check_choice
from seqcli.ops.results import deliver, read_gradient


def reshape(data: Array, size: Sequence[int], *, batch_mode: bool | None = None) -> Array:
    """Give the elements a new shape in row-major order, as Torch7's ``nn.Reshape`` does.

    Parameters
    ----------
    data : ndarray of shape (N, ...)
        The array to reshape.
    size : sequence of int
        The new sizes, of the whole array or of each of its N rows. One entry may be -1, which
        stands for whatever is left.
    batch_mode : bool, optional
        True keeps the first axis and reshapes each row. False reshapes the whole array. By
        default, the whole array is reshaped if `size` has no -1, accounts for all the elements,
        and N is not 1; otherwise each row is.

    Returns
    -------
    output : ndarray of shape (N, *size) if batch_mode is True, or (*size) if batch_mode is False
        A copy of the elements, in the dtype of `data`.

    Notes
    -----
    By default, a first axis of size 1 always counts as a batch of one and is kept, even though the
    elements would fit `size` without it. Set `batch_mode` to get one rank for every batch size.

    Examples
    --------
    >>> import numpy as np
    >>> reshape(np.ones((5, 6)), (2, 3), batch_mode=True).shape
    (5, 2, 3)
    >>> reshape(np.ones((5, 6)), (3, 10), batch_mode=False).shape
    (3, 10)
    >>> reshape(np.ones((2, 3)), (6,)).shape
    (6,)
    >>> reshape(np.ones((1, 2, 3)), (6,)).shape
    (1, 6)
    """
    data = as_array(data, "data")
    shape = _new_shape(data.shape, size, batch_mode)
    try:
        return data.copy().reshape(shape)
    except ValueError as error:
        raise SeqcliError(f"NumPy cannot make an array of shape {shape}: {error}.") from error


def reshape_grad(
    data: Array,
    size: Sequence[int],
    *,
    grad_output: Array,
    batch_mode: bool | None = None,
    out: Array | None = None,
    accumulate: bool = False,
) -> dict[str, Array]:
    """Give the gradient the shape that the data had.

    Parameters
    ----------
    data, size, batch_mode
        As in `reshape`.
    grad_output : ndarray
        Gradient of the loss with respect to the output.
    out : ndarray, optional
        Array that receives ``grad_data``.
    accumulate : bool, default False
        Add ``grad_data`` to `out` instead of overwriting it.

    Returns
    -------
    dict
        The gradient with respect to `data`, under the key ``grad_data``.

    Examples
    --------
    >>> import numpy as np
    >>> reshape_grad(np.zeros((5, 6)), (2, 3), grad_output=np.ones((5, 2, 3)))["grad_data"].shape
    (5, 6)
    """
    data = as_array(data, "data")
    gradient = read_gradient(grad_output, "grad_output", _new_shape(data.shape, size, batch_mode), data.dtype)
    return {"grad_data": deliver(gradient.copy().reshape(data.shape), out, accumulate)}


def _new_shape(shape: Shape, size: Sequence[int], batch_mode: bool | None) -> Shape:
    check_choice(batch_mode, "batch_mode", (True, False, None))
    entries: Sequence[object] = size if np.iterable(size) else [size]
    sizes = tuple(as_integer(entry, "each entry of size") for entry in entries)
    if sizes.count(-1) > 1 or min(sizes, default=0) < -1:
        raise SeqcliError(f"size is {sizes}, but only one entry may be negative, and it must be -1.")
    if not shape:
        raise SeqcliError("data has shape (), but reshape needs rank 1 or more.")
    whole, row = _fit(sizes, math.prod(shape)), _fit(sizes, math.prod(shape[1:]))
    if batch_mode is None:
        batch_mode = math.prod(shape) != math.prod(sizes) or shape[0] == 1
    if batch_mode and row is not None:
        return (shape[0], *row)
    if not batch_mode and whole is not None:
        return whole
    if batch_mode:
        raise SeqcliError(
            f"size {sizes} does not fit the {math.prod(shape[1:])} elements in each row of data (shape {shape}).",
            None if whole is None else "to reshape the whole array, pass batch_mode=False.",
        )
    raise SeqcliError(
        f"size {sizes} does not fit the {math.prod(shape)} elements of data (shape {shape}).",
        None if row is None else "to reshape each row, pass batch_mode=True.",
    )


def _fit(sizes: Shape, count: int) -> Shape | None:
    """Return the sizes with -1 worked out, or None if they cannot hold exactly `count` elements."""
    known = abs(math.prod(sizes))
    if -1 not in sizes:
        return sizes if known == count else None
    return tuple(count // known if size == -1 else size for size in sizes) if known and not count % known else None
