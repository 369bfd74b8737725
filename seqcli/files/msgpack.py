"""Flax's MessagePack files: nested maps, whose arrays are an extension type."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any

import numpy as np

from seqcli.bfloat16 import decode_bfloat16
from seqcli.errors import SeqcliError
from seqcli.files.stored import Array, Contents, check_count, library, refusing_damage, unused_name

ARRAY_EXTENSION = 1


def read(name: str, file: IO[bytes]) -> Contents:
    """Name each array by the keys that lead to it, with slashes between them."""
    msgpack = library("msgpack", f"{name} is a MessagePack file")

    def leaves(path: tuple[str, ...], value: Any) -> Iterator[tuple[str, bytes]]:
        if isinstance(value, msgpack.ExtType) and value.code == ARRAY_EXTENSION:
            yield "/".join(path), value.data
        elif isinstance(value, dict | list):
            for key, child in value.items() if isinstance(value, dict) else enumerate(value):
                yield from leaves((*path, str(key)), child)

    def load(key: str, payload: bytes) -> Array:
        with refusing_damage(f"{name}:{key} is damaged"):
            shape, dtype_name, data = msgpack.unpackb(payload)
            dtype = np.dtype("V2" if dtype_name == "bfloat16" else str(dtype_name))
            if dtype.kind not in "biufc" and dtype_name != "bfloat16":
                raise SeqcliError(f"{name}:{key} has dtype {dtype}, which holds no numbers.")
            return decode_bfloat16(np.frombuffer(data, dtype).reshape(shape).copy(), marked=True)

    members: dict[str, Callable[[], Array]] = {}
    with refusing_damage(f"{name} is a truncated or damaged MessagePack file"):
        for key, payload in leaves((), msgpack.unpackb(file.read(), strict_map_key=False)):
            members[unused_name(key, members)] = partial(load, key, payload)
            check_count(name, len(members))
    return Contents(members)
