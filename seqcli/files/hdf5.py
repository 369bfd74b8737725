"""HDF5 files, and the .keras archives that hold one."""

import io
import json
import os
import subprocess
import sys
import zipfile
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from seqcli.bfloat16 import decode_bfloat16
from seqcli.errors import SeqcliError
from seqcli.files import hdf5_child, npz
from seqcli.files.stored import COPY_AGAIN, Array, Contents, library, refusing_damage

KERAS_WEIGHTS = "model.weights.h5"
SECONDS, BYTES_PER_SECOND = 20, 5 << 20


class KerasDetails(NamedTuple):
    """The model's config and Keras's version, if the file has them, and the name of the layer that owns each group."""

    config: Any = None
    version: str = ""
    names: dict[str, str] | None = None


def read(name: str, content: bytes) -> Contents:
    """Name each dataset by its path."""
    library("h5py", f"{name} is an HDF5 file")
    line, _, packed = _in_a_child(name, content).partition(b"\n")
    with refusing_damage(f"{name} is a damaged HDF5 file"):
        attributes = json.loads(line)
        names = {path.removesuffix("/vars"): each["name"] for path, each in attributes.items() if "name" in each}
        root = attributes[""]
        details = KerasDetails(json.loads(root.get("model_config", "null")), root.get("keras_version", ""), names)
        members = npz.find_members(name, zipfile.ZipFile(io.BytesIO(packed)))
    return Contents({key: partial(_widened, load) for key, load in members.items()}, details=details)


def _widened(load: Callable[[], Array]) -> Array:
    # Keras stores bfloat16 as two opaque bytes.
    return decode_bfloat16(load(), marked=True)


def read_keras(name: str, archive: zipfile.ZipFile) -> Contents:
    """Read the weights of a .keras archive, with its config."""
    with refusing_damage(f"{name} is a truncated or damaged .keras archive"):
        contents = read(name, archive.read(KERAS_WEIGHTS))
        config, metadata = (json.loads(archive.read(member)) for member in ("config.json", "metadata.json"))
        details = contents.details._replace(config=config, version=str(metadata.get("keras_version", "")))
    return contents._replace(details=details)


def _in_a_child(name: str, content: bytes) -> bytes:
    """Run the HDF5 library apart from us, because some damaged files make it crash or loop for ever."""
    seconds = SECONDS + len(content) // BYTES_PER_SECOND
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(os.path.isabs, sys.path))}
    try:
        command = [sys.executable, "-P", hdf5_child.__file__]
        done = subprocess.run(command, input=content, capture_output=True, timeout=seconds, env=environment)
    except subprocess.TimeoutExpired:
        raise SeqcliError(
            f"{name} is a damaged HDF5 file: h5py was still reading after {seconds} s.", COPY_AGAIN
        ) from None
    if done.returncode:
        *_, reason = ["h5py crashed", *done.stderr.decode(errors="replace").splitlines()]
        raise SeqcliError(f"{name} is an HDF5 file that cannot be read ({reason}).", COPY_AGAIN)
    return done.stdout
