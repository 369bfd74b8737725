"""MXNet's .params format, as `save_parameters`, `export` and `nd.save` write it."""

import struct
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import IO

import numpy as np

from seqcli.bfloat16 import decode_bfloat16
from seqcli.errors import SeqcliError
from seqcli.files.npy import MAX_RANK, possible_shape
from seqcli.files.stored import COPY_AGAIN, Array, Members, Stored, check_count

MAX_NAME_BYTES = 10_000
CLASSIC_ARRAY, NUMPY_MODE_ARRAY = 0xF993FAC9, 0xF993FACA
LIST_MAGIC, DENSE, CPU = 0x112, 0, 1
DTYPES = {0: "<f4", 1: "<f8", 2: "<f2", 3: "u1", 4: "<i4", 5: "i1", 6: "<i8", 7: "?"}
DTYPES |= {8: "<i2", 9: "<u2", 10: "<u4", 11: "<u8", 12: "V2"}


@dataclass(frozen=True)
class _Reader:
    name: str
    file: IO[bytes]
    size: int

    def take(self, count: int) -> bytes:
        taken = self.file.read(count)
        if len(taken) < count:
            raise SeqcliError(f"{self.name} is a truncated .params file: it ends at byte {self.size:,}.", COPY_AGAIN)
        return taken

    def numbers(self, codes: str) -> tuple[int, ...]:
        return struct.unpack(f"<{codes}", self.take(struct.calcsize(f"<{codes}")))

    def damaged(self, problem: str) -> SeqcliError:
        return SeqcliError(f"{self.name} is a damaged .params file: {problem}.", COPY_AGAIN)


def find_members(name: str, file: IO[bytes], size: int) -> Members:
    """Locate every array. Those of a file without names are called 0, 1 and so on."""
    reader = _Reader(name, file, size)
    _magic, _reserved, count = reader.numbers("3Q")
    check_count(name, count)
    arrays = [_skip_array(reader, number) for number in range(count)]
    (named,) = reader.numbers("Q")
    if named not in (0, count):
        raise reader.damaged(f"it has {named:,} names for {count:,} arrays")
    keys = [_read_name(reader) if named else str(number) for number in range(count)]
    if len(set(keys)) < count:
        raise reader.damaged("two arrays have the same name")
    if file.tell() < size:
        raise reader.damaged(f"{size - file.tell():,} bytes follow its end")
    return {key: partial(_load, replace(array, name=f"{name}:{key}")) for key, array in zip(keys, arrays, strict=True)}


def _load(stored: Stored) -> Array:
    return decode_bfloat16(stored.load(), marked=True)


def _skip_array(reader: _Reader, number: int) -> Stored:
    name = f"array {number} of {reader.name}"
    magic, storage, rank = reader.numbers("Iii")
    if magic not in (CLASSIC_ARRAY, NUMPY_MODE_ARRAY):
        raise SeqcliError(
            f"{name} starts with {magic:#x}: the file is damaged, or older than MXNet 1.0.",
            "load an old file and save it again with MXNet 1.x.",
        )
    if storage != DENSE:
        raise SeqcliError(f"{name} is sparse (storage type {storage}).", "save array.tostype('default') instead.")
    if not 0 <= rank <= MAX_RANK or (rank == 0 and magic == CLASSIC_ARRAY):
        raise reader.damaged(f"array {number} has rank {rank}")
    *shape, _device_type, _device, code = reader.numbers(f"{rank}q3i")
    if not possible_shape(tuple(shape)):
        raise reader.damaged(f"array {number} has shape {tuple(shape)}")
    if code not in DTYPES:
        raise SeqcliError(f"{name} has the unknown dtype code {code}.", "cast it to float32 and save it again.")
    stored = Stored(name, reader.file, reader.file.tell(), np.dtype(DTYPES[code]), tuple(shape))
    stored.require_within(reader.size)
    reader.file.seek(stored.offset + stored.nbytes)
    return stored


def _read_name(reader: _Reader) -> str:
    (length,) = reader.numbers("Q")
    if length > MAX_NAME_BYTES:
        raise reader.damaged(f"a name has {length:,} bytes, and the limit is {MAX_NAME_BYTES:,}")
    return reader.take(length).decode(errors="backslashreplace")


def write_members(file: IO[bytes], arrays: Mapping[str, Array]) -> None:
    """Write named arrays, as on the CPU."""
    codes = {np.dtype(dtype): code for code, dtype in DTYPES.items()}
    file.write(struct.pack("<3Q", LIST_MAGIC, 0, len(arrays)))
    for array in arrays.values():
        dtype = array.dtype.newbyteorder("<")
        file.write(
            struct.pack(f"<Iii{array.ndim}q3i", CLASSIC_ARRAY, DENSE, array.ndim, *array.shape, CPU, 0, codes[dtype])
        )
        file.write(array.astype(dtype).tobytes())
    file.write(struct.pack("<Q", len(arrays)))
    for name in map(str.encode, arrays):
        file.write(struct.pack("<Q", len(name)) + name)
