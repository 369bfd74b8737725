"""Write a result that is computed a block at a time."""

import math
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from seqcli.files.boxes import Box, BoxWriter, Extent
from seqcli.files.npy import write_header
from seqcli.files.stored import CHUNK_BYTES, Array


@dataclass(frozen=True)
class Job:
    """Where a long computation keeps its scratch files, and whom it tells of each further fraction that is done."""

    folder: str | None
    advance: Callable[[float], None]

    def scratch(self) -> IO[bytes]:
        return tempfile.TemporaryFile(dir=self.folder)

    def counted(self, parts: Iterable[Box], extent: Extent, share: float = 1) -> Iterator[Box]:
        """Pass on boxes that cover `extent` and make up this `share` of the work."""
        for box in parts:
            yield box
            self.advance(share * math.prod(map(len, box)) / math.prod(extent))


@dataclass(frozen=True)
class Streamed:
    """An array whose `pieces` are still to be computed. They cover `extent`, in file order if `in_order` is set."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    extent: Extent
    pieces: Callable[[Job], Iterator[tuple[Box, Array]]]
    in_order: bool = True

    def write(self, file: IO[bytes], job: Job) -> None:
        """Write a whole .npy file."""
        # A pipe or an archive member cannot seek, and a file opened for writing only may be appending.
        if not (self.in_order or (file.seekable() and file.readable())):
            with job.scratch() as scratch:
                self.write(scratch, job)
                scratch.seek(0)
                shutil.copyfileobj(scratch, file, CHUNK_BYTES)
            return
        write_header(file, self.dtype, self.shape)
        writer = BoxWriter(file, self.extent)
        for box, block in self.pieces(job):
            writer.write(box, block)
