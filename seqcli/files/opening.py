"""Open a file or a pipe, and list the arrays in it without loading them."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from io import UnsupportedOperation
from typing import IO

from seqcli.bfloat16 import unmarked
from seqcli.errors import SeqcliError, did_you_mean
from seqcli.files import npy
from seqcli.files.recognise import HEAD_BYTES, Format, recognise
from seqcli.files.stored import CHUNK_BYTES, Array, Members, Stored, listing, unreadable

STDIN = "-"


@dataclass(frozen=True)
class ArrayFile:
    """An open array file. A pipe has no `path`. A plain .npy has one member with an empty key, located by `plain`."""

    name: str
    path: str | None
    status: os.stat_result
    format: Format
    members: Members
    plain: Stored | None = None

    def load(self, key: str | None, *, marked: bool = False) -> Array:
        """Load the member called `key`, or the only one. With `marked`, widened bfloat16 keeps its mark."""
        if self.plain and key is not None:
            raise SeqcliError(f"{self.name} is a plain .npy file, with no member `{key}`.", f"leave out `:{key}`.")
        if not self.members:
            raise SeqcliError(f"{self.name} is a {self.format} file that holds no arrays.")
        first = next(iter(self.members))
        if key is None and len(self.members) > 1:
            held = "arrays, appended one after another" if self.format == ".npy" else "arrays"
            raise SeqcliError(
                f"{self.name} holds {len(self.members):,} {held}: {listing(self.members)}.",
                f"choose one, as in {self.name}:{first}",
            )
        if key is not None and key not in self.members:
            raise SeqcliError(
                f"{self.name} has no member `{key}`; it holds {listing(self.members)}.", did_you_mean(key, self.members)
            )
        array = self.members[first if key is None else key]()
        return array if marked else unmarked(array)


@contextmanager
def open_file(path: str) -> Iterator[ArrayFile]:
    name = "standard input" if path == STDIN else path
    with ExitStack() as stack:
        try:
            file = _stdin() if path == STDIN else stack.enter_context(open(path, "rb"))
            head = file.read(HEAD_BYTES)
            format_ = recognise(name, head)
            status = _status(file)
            is_pipe = path == STDIN or not stat.S_ISREG(status.st_mode)
            if is_pipe:
                file = stack.enter_context(_seekable_copy(head, file))
            own_path = None if is_pipe else path
            opened = ArrayFile(name, own_path, status, format_, *_list_members(name, format_, file, own_path))
        except OSError as error:
            raise unreadable(name, error) from error
        yield opened


def _status(file: IO[bytes]) -> os.stat_result:
    try:
        return os.fstat(file.fileno())
    except UnsupportedOperation:  # Standard input was replaced by a stream in memory.
        return os.stat(os.devnull)


def _stdin() -> IO[bytes]:
    if sys.stdin is None or sys.stdin.isatty():
        raise SeqcliError("`-` stands for standard input, but nothing is piped in.", "pipe a file in, or name one.")
    return sys.stdin.buffer


@contextmanager
def _seekable_copy(head: bytes, pipe: IO[bytes]) -> Iterator[IO[bytes]]:
    """Copy a pipe, so that its size can be checked like a file's. A long one goes to disk."""
    from tempfile import SpooledTemporaryFile

    with SpooledTemporaryFile(max_size=8 * CHUNK_BYTES) as copy:
        copy.write(head)
        while chunk := pipe.read(CHUNK_BYTES):
            copy.write(chunk)
        yield copy


def _list_members(name: str, format_: Format, file: IO[bytes], path: str | None) -> tuple[Members, Stored | None]:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    # Imported one by one, because start-up is most of the time of a small run.
    if format_ == ".npz":
        from seqcli.files import npz

        return npz.find_members(name, file), None
    if format_ == ".params":
        from seqcli.files import params

        return params.find_members(name, file, size), None
    if format_ == ".safetensors":
        from seqcli.files import safetensors

        return safetensors.find_members(name, file, path), None
    arrays = npy.find_arrays(name, file, size)
    if len(arrays) == 1:
        return {"": arrays[0].load}, arrays[0]
    return {str(number): array.load for number, array in enumerate(arrays)}, None
