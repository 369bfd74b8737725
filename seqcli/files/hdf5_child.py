"""Turn the HDF5 file on standard input into a line of JSON and a .npz archive on standard output.

This runs as a script, in a process of its own, and imports nothing of seqcli.
"""

import io
import json
import sys
import zipfile
from typing import Any

import numpy as np

ATTRIBUTES = ("name", "model_config", "keras_version")
# A dataset may claim any size and store nothing. Deflate, the usual filter, packs about a thousand bytes into one.
MOST_COMPRESSION = 2000


def convert(content: bytes) -> tuple[dict[str, dict[str, str]], bytes]:
    """Return the text attributes that Keras writes, by group, and the datasets of numbers."""
    import h5py

    attributes, packed = {}, io.BytesIO()

    def visit(path: str, item: Any) -> None:
        if isinstance(item, h5py.Group):
            values = {key: item.attrs[key] for key in ATTRIBUTES if key in item.attrs}
            attributes[path] = {key: v.decode() if isinstance(v, bytes) else str(v) for key, v in values.items()}
        elif isinstance(item, h5py.Dataset) and item.shape is not None and item.dtype.kind in "biufcV":
            if item.external or item.is_virtual:
                raise ValueError(f"{path} refers to data outside the file, which is not read")
            if item.nbytes > MOST_COMPRESSION * len(content) or item.dtype.hasobject:
                raise ValueError(f"{path} claims more than the file can hold")
            with archive.open(f"{path}.npy", "w", force_zip64=True) as member:
                np.save(member, item[()], allow_pickle=False)

    with h5py.File(io.BytesIO(content), "r") as file, zipfile.ZipFile(packed, "w") as archive:
        visit("", file)
        # This follows no link to another file.
        file.visititems(visit)
    return attributes, packed.getvalue()


if __name__ == "__main__":
    found, arrays = convert(sys.stdin.buffer.read())
    sys.stdout.buffer.writelines([json.dumps(found).encode(), b"\n", arrays])
