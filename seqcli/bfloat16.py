"""NumPy has no bfloat16, so its values are held as float32, under a dtype that remembers where they came from."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

MARKED = np.dtype(np.float32, metadata={"stored": "bfloat16"})


def decode_bfloat16(array: NDArray[Any], *, marked: bool = False) -> NDArray[Any]:
    """Widen raw two-byte elements, read as bfloat16, to the float32 of equal value. Leave other arrays alone."""
    if array.dtype != np.dtype("V2"):
        return array
    bits = array.view("<u2").astype(np.uint32)
    bits <<= 16
    return bits.view(MARKED if marked else np.float32)


def unmarked(array: NDArray[Any]) -> NDArray[Any]:
    """Drop the mark, which would otherwise pass on to results that have the full precision of float32."""
    return array.view(np.float32) if dtype_name(array) == "bfloat16" else array


def dtype_name(array: NDArray[Any]) -> str:
    """Name the dtype that the values were stored in."""
    return "bfloat16" if array.dtype.metadata == MARKED.metadata else array.dtype.name
