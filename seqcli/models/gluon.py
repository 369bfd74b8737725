"""MXNet: the checkpoints of ``mx.rnn``, which have an array for each gate, and Gluon's layers."""

import re
from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np

from seqcli.errors import SeqcliError
from seqcli.files.params import write_members
from seqcli.models.common import Arrays, Export, Found, Source, call
from seqcli.ops.checks import Array
from seqcli.ops.layer import Layer
from seqcli.ops.weight_names import Slot, refuse_unused

# MXNet's letters for the gates, in our order.
GATES = {"lstm": "ifco", "gru": "rzo"}
_PER_GATE = re.compile(
    r"(arg:)?(?P<prefix>.*?)((?<![A-Za-z])(?P<side>[lr])(?P<layer>\d{1,9})_)?"
    r"(?P<source>[ih]2h)_(?P<gate>[ifcorz])_(?P<kind>weight|bias)"
)


def find(arrays: Arrays) -> Iterator[Found]:
    """Find layers whose weights are named like ``lstm_l0_i2h_f_weight``."""
    layers: dict[str, dict[Slot, dict[str, str]]] = {}
    for match in filter(None, map(_PER_GATE.fullmatch, arrays)):
        slot = Slot(int(match["layer"] or 0), int(match["side"] == "r"), f"{match['source']}_{match['kind']}")
        layers.setdefault(match["prefix"], {}).setdefault(slot, {})[match["gate"]] = match.string
    for prefix, slots in layers.items():
        operator = "gru" if any(gates.keys() & {"r", "z"} for gates in slots.values()) else "lstm"
        keys = [key for gates in slots.values() for key in gates.values()]
        yield Found(prefix, operator, keys, partial(_read, arrays, prefix, operator, slots))


def _read(arrays: Arrays, prefix: str, operator: str, slots: Mapping[Slot, Mapping[str, str]]) -> Layer:
    order = GATES[operator]
    for gates in slots.values():
        if missing := [gate for gate in order if gate not in gates]:
            raise SeqcliError(f"params has {next(iter(gates.values()))}, but not that of gate {missing[0]}.")
    stored = {gates[gate]: arrays[gates[gate]] for gates in slots.values() for gate in order}
    own = re.compile(rf"(arg:)?{re.escape(prefix)}([lr]\d+_|[ih]2h_)")
    refuse_unused([key for key in arrays if own.match(key) and key not in stored])

    def arrange(given: Mapping[str, Array]) -> dict[Slot, Array]:
        return {slot: np.concatenate([given[gates[gate]] for gate in order]) for slot, gates in slots.items()}

    return Layer(operator, prefix, stored, arrange, {})


def export(source: Source) -> Export:
    """Name bare arrays as the layer's attributes, and those of a .params file as ``save_parameters`` does."""
    operator, sizes = source.operator, source.parameters.sizes
    source.require("Gluon", lambda name, value: name == "projection" or (operator, value) == ("rnn", "relu"))
    bare, saved = {}, {}
    for layer, directions in enumerate(source.layers()):
        for side, weights in zip("lr", directions, strict=False):
            cell = f"{side}_cell." if sizes.directions == 2 else ""
            for role in sizes.shapes(layer):
                bare[f"{side}{layer}_{role}"] = saved[f"_unfused.{layer}.{cell}{role}"] = getattr(weights, role)
    usage = call(
        f"gluon.rnn.{operator.upper()}",
        sizes.hidden,
        sizes.layers,
        activation=source.form.activation if operator == "rnn" else None,
        layout=source.layout,
        bidirectional=sizes.directions == 2 or None,
        input_size=sizes.inputs,
        projection_size=sizes.projection,
    )
    return Export(bare, {".params": partial(write_members, arrays=saved)}, usage)
