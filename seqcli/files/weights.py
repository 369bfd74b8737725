"""Read a layer's weights from its own file or from a whole model's."""

import numpy as np

from seqcli.errors import SeqcliError
from seqcli.files.opening import ArrayFile
from seqcli.files.stored import Array, listing
from seqcli.ops.weight_names import find_layers


def read_weights(file: ArrayFile, choice: str | None) -> Array | dict[str, Array]:
    """Load the recurrent layers under the prefix `choice`, or all of them, or a flat vector.

    What lies outside their prefixes, such as a large embedding, stays on disk.
    """
    # With no operator to fit, layers are found by their names alone.
    layers = find_layers(dict.fromkeys(file.members, np.empty(0)))
    if not layers and choice is None and len(file.members) > 1:
        return {key: load() for key, load in file.members.items()}
    if not layers or choice in file.members:
        return file.load(choice)
    prefixes = list(layers) if choice is None else _matching(list(layers), choice)
    if not prefixes:
        raise SeqcliError(
            f"{file.name} has no recurrent layer with the prefix `{choice}`; "
            f"its prefixes are {listing([repr(prefix) for prefix in layers])}.",
            f"choose one, as in {file.name}:{next(iter(layers))}",
        )
    others = {key for prefix in layers.keys() - prefixes for key in layers[prefix]}
    under = [key for key in file.members if key.removeprefix("arg:").startswith(tuple(prefixes))]
    return {key: file.load(key) for key in under if key not in others}


def _matching(prefixes: list[str], choice: str) -> list[str]:
    """Take `encoder` to mean `encoder.` or else `encoder.rnn.`, but never `encoder2.`."""
    choice = choice.removeprefix("arg:")
    stem = choice.rstrip("._")
    return (
        [prefix for prefix in prefixes if prefix == choice]
        or [prefix for prefix in prefixes if prefix.rstrip("._") == stem]
        or [prefix for prefix in prefixes if prefix.startswith((f"{stem}.", f"{stem}_"))]
    )
