"""The .npz format: a zip archive of .npy files."""

import zipfile
from collections.abc import Callable, Mapping
from functools import partial
from typing import IO

from seqcli.errors import SeqcliError
from seqcli.files import npy
from seqcli.files.stored import Array, Members, check_count, listing, refusing_damage


def find_members(name: str, archive: zipfile.ZipFile) -> Members:
    entries = [entry for entry in archive.infolist() if not entry.filename.startswith("__MACOSX/")]
    check_count(name, len(entries))
    names = [entry.filename for entry in entries]
    arrays = {entry.filename.removesuffix(".npy"): entry for entry in entries if entry.filename.endswith(".npy")}
    if names and not arrays:
        raise SeqcliError(
            f"{name} is a zip archive with no .npy member: it holds {listing(names)}.", "write it with np.savez."
        )
    return {key: partial(_load, f"{name}:{key}", archive, entry) for key, entry in arrays.items()}


def _load(name: str, archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Array:
    with refusing_damage(f"{name} cannot be unpacked"), archive.open(entry) as member:
        first, *more = npy.find_arrays(name, member, entry.file_size)
        if more:
            raise SeqcliError(f"{name} holds several arrays in one member.", "write it with np.savez.")
        return first.load()


def write_members(file: IO[bytes], writers: Mapping[str, Callable[[IO[bytes]], None]]) -> None:
    """Write an archive. Each writer puts one .npy file into the stream that it is given."""
    with zipfile.ZipFile(file, "w") as archive:
        for key, write in writers.items():
            # A bare ZipInfo has a fixed date, so equal results give equal files.
            with archive.open(zipfile.ZipInfo(f"{key}.npy"), "w", force_zip64=True) as member:
                write(member)
