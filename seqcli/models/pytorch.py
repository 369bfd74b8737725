"""PyTorch. Its weights are ours as they stand. So are Gluon's whole matrices, under other names."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from seqcli.errors import SeqcliError
from seqcli.models.common import Arrays, Export, Found, Source, call
from seqcli.ops.layer import Layer
from seqcli.ops.weight_names import Slot, group_layers, operator_for, pytorch_name, refuse_unused, unused_beside
from seqcli.ops.weights import read_named

_QUANTISED = "_all_weight_values."


def find(arrays: Arrays) -> Iterator[Found]:
    """Find layers by the endings of their weights' names."""
    layers = group_layers(arrays)
    for prefix, names in layers.items():
        operator = operator_for(arrays, names)
        yield Found(prefix, operator, names.values(), partial(_read, arrays, layers, prefix, operator))
    for prefix in dict.fromkeys(key.partition(_QUANTISED)[0] for key in arrays if _QUANTISED in key):
        yield Found(prefix, None, (), partial(_refuse_quantised, prefix))


def _read(arrays: Arrays, layers: Mapping[str, dict[Slot, str]], prefix: str, operator: str | None) -> Layer:
    refuse_unused(unused_beside(arrays, prefix, layers))
    names = layers[prefix]
    stored = {name: arrays[name] for name in names.values()}
    # Checked here, so that a message has the file's own names.
    read_named(operator := operator or _likeliest(stored, names), stored)
    options = _options(arrays.file.contents.details, prefix)
    return Layer(operator, prefix, stored, lambda given: {slot: given[name] for slot, name in names.items()}, options)


def _likeliest(stored: Mapping[str, Any], names: Mapping[Slot, str]) -> str:
    """Guess the operator of a damaged layer, so that the message says what is wrong with it."""
    flipped = {name: array.T for name, array in stored.items()}
    return operator_for(flipped, names) or "lstm"


def _options(details: Any, prefix: str) -> dict[str, Any]:
    """Read the attributes that a checkpoint has only if the whole module was saved."""
    attributes = details.get(prefix, {}) if isinstance(details, dict) else {}
    options = {"activation": attributes["nonlinearity"]} if "nonlinearity" in attributes else {}
    return options | ({"layout": "NTC" if attributes["batch_first"] else "TNC"} if "batch_first" in attributes else {})


def _refuse_quantised(prefix: str) -> Layer:
    raise SeqcliError(
        f"{prefix}{_QUANTISED}0 holds packed weights, which PyTorch has quantised to int8 or float16.",
        "save the model before it is quantised.",
    )


def export(source: Source) -> Export:
    """Name the weights as the layer's ``state_dict`` does."""
    operator, sizes = source.operator, source.parameters.sizes
    source.require("PyTorch", lambda name, value: name == "projection" or (operator, value) == ("rnn", "relu"))
    usage = call(
        f"torch.nn.{operator.upper()}",
        sizes.inputs,
        sizes.hidden,
        num_layers=sizes.layers if sizes.layers > 1 else None,
        nonlinearity=source.form.activation if operator == "rnn" else None,
        bias=None if source.biased else False,
        batch_first=source.layout == "NTC" or None,
        bidirectional=sizes.directions == 2 or None,
        proj_size=sizes.projection,
    )
    return Export({pytorch_name(slot): array for slot, array in source.parameters.arrays.items()}, {}, usage)
