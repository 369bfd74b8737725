"""The .npy format.

NumPy's own reader cannot take a pipe, allocates whatever a header claims, and ignores bytes after the data.
"""

import ast
import re
import warnings
from contextlib import suppress
from typing import IO, Any

import numpy as np
from numpy.lib import format as numpy_format

from seqcli.errors import SeqcliError
from seqcli.files.stored import CHUNK_BYTES, COPY_AGAIN, Array, Stored, check_count, raw_bytes

MAGIC = b"\x93NUMPY"
MAX_HEADER_BYTES = 100_000
MAX_DIMENSION = 2**63 - 1
MAX_RANK = 64
ALIGNMENT = 64
# For each version: the bytes that hold the header's length, and the header's encoding.
VERSIONS = {(1, 0): (2, "latin-1"), (2, 0): (4, "latin-1"), (3, 0): (4, "utf-8")}


def find_arrays(name: str, file: IO[bytes], size: int) -> list[Stored]:
    """Locate the array in a file of `size` bytes, and any that further calls of ``np.save`` appended."""
    found: list[Stored] = []
    end = 0
    while not found or end < size:
        file.seek(end)
        if found and file.read(len(MAGIC)) != MAGIC:
            last = found[-1]
            raise SeqcliError(
                f"{name} is too long: {last.dtype} of shape {last.shape} takes {last.nbytes:,} bytes, "
                f"but {size - last.offset:,} follow the header.",
                "a transfer in text mode, which turns LF into CRLF, does this; copy the file again as binary.",
            )
        file.seek(end)
        stored = _read_header(name, file)
        stored.require_within(size)
        found.append(stored)
        check_count(name, len(found))
        end = stored.offset + stored.nbytes
    return found


def _read_header(name: str, file: IO[bytes]) -> Stored:
    def take(count: int) -> bytes:
        taken = file.read(count)
        if len(taken) < count:
            raise SeqcliError(f"{name} is truncated: it ends inside its header.", COPY_AGAIN)
        return taken

    if take(len(MAGIC)) != MAGIC:
        raise SeqcliError(f"{name} is not in .npy format.", "write it with np.save or np.savez.")
    major, minor = take(2)
    if (major, minor) not in VERSIONS:
        raise SeqcliError(
            f"{name} has .npy format version {major}.{minor}; seqcli reads 1.0, 2.0 and 3.0.",
            "write it with np.lib.format.write_array(file, array, version=(3, 0)).",
        )
    width, encoding = VERSIONS[major, minor]
    length = int.from_bytes(take(width), "little")
    if length > MAX_HEADER_BYTES:
        raise SeqcliError(f"{name} has a header of {length:,} bytes; the limit is {MAX_HEADER_BYTES:,}.", COPY_AGAIN)
    header = take(length)
    try:
        dtype, shape, fortran_order = _parse_header(header.decode(encoding))
    except (ValueError, TypeError, LookupError, SyntaxError, OverflowError, RecursionError, MemoryError) as error:
        raise SeqcliError(f"{name} has a malformed header: {header.strip()[:80]!r}.", COPY_AGAIN) from error
    if dtype.hasobject:
        raise SeqcliError(
            f"{name} holds pickled Python objects (a ragged list or a dict), which seqcli never unpickles.",
            "pad ragged sequences to one length and pass their lengths; save a dict with np.savez(file, **arrays).",
        )
    return Stored(name, file, file.tell(), dtype, shape, fortran_order)


def _parse_header(text: str) -> tuple[np.dtype[Any], tuple[int, ...], bool]:
    with warnings.catch_warnings(action="ignore"):
        # Python 2 wrote a long integer as 3L.
        fields = ast.literal_eval(re.sub(r"(?<=\d)L(?=\s*[,)])", "", text).strip())
        descr, shape, fortran_order = fields["descr"], fields["shape"], fields["fortran_order"]
        # ml_dtypes saves float8_e5m2 under a name that NumPy does not know.
        dtype = np.dtype("V1") if descr in ("<f1", "|f1", ">f1") else numpy_format.descr_to_dtype(descr)
    if not (isinstance(shape, tuple) and possible_shape(shape) and isinstance(fortran_order, bool)):
        raise ValueError("no shape or no order")
    if dtype.shape or dtype.itemsize <= 0:
        raise ValueError("no element type")
    return dtype, shape, fortran_order


def possible_shape(shape: tuple[Any, ...]) -> bool:
    return len(shape) <= MAX_RANK and all(type(size) is int and 0 <= size <= MAX_DIMENSION for size in shape)


def write_array(file: IO[bytes], array: Array) -> None:
    """Write a whole .npy file, in C order. `file` need not be seekable."""
    write_header(file, array.dtype, array.shape)
    write_data(file, array)


def write_header(file: IO[bytes], dtype: np.dtype[Any], shape: tuple[int, ...]) -> None:
    fields = repr({"descr": numpy_format.dtype_to_descr(dtype), "fortran_order": False, "shape": shape})
    # NumPy has no public function that chooses the version for a header alone. The oldest that can hold it is best.
    for version, (width, encoding) in VERSIONS.items():
        with suppress(UnicodeEncodeError, OverflowError):
            header = fields.encode(encoding)
            header += b" " * (-(len(MAGIC) + 2 + width + len(header) + 1) % ALIGNMENT) + b"\n"
            file.write(MAGIC + bytes(version) + len(header).to_bytes(width, "little") + header)
            return


def write_data(file: IO[bytes], array: Array) -> None:
    rest = raw_bytes(np.ascontiguousarray(array))
    while rest:  # An unbuffered stream may take only a part.
        rest = rest[file.write(rest[:CHUNK_BYTES]) :]
