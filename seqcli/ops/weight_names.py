"""Recognise recurrent weights by their Gluon or PyTorch names, also inside a whole model."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from seqcli.errors import SeqcliError
from seqcli.ops.checks import Array

GATES = {"rnn": "h", "lstm": "ifgo", "gru": "rzn"}

_PYTORCH_ROLES = {
    "weight_ih": "i2h_weight",
    "weight_hh": "h2h_weight",
    "weight_hr": "h2r_weight",
    "weight_ch": "c2h_weight",
    "bias_ih": "i2h_bias",
    "bias_hh": "h2h_bias",
}
_GLUON_ROLE = f"(?P<role>{'|'.join(_PYTORCH_ROLES.values())})"
# How a name ends; what comes before is its prefix. Lone cells have no layer number.
_ENDINGS = (
    rf"(?<![A-Za-z])(?:l|(?P<backward>r))(?P<layer>[0-9]{{1,9}})_{_GLUON_ROLE}\Z",
    rf"(?:_unfused\.(?P<layer>[0-9]{{1,9}})\.)?(?:(?:l|(?P<backward>r))_cell\.)?{_GLUON_ROLE}\Z",
    rf"(?P<role>{'|'.join(_PYTORCH_ROLES)})(?:_l(?P<layer>[0-9]{{1,9}})(?P<backward>_reverse)?)?\Z",
)
_OWN_STEM = r"(parametrizations\.)?(weight|bias|[lr]\d+_|[ih]2[hr]_)"
_MOST_LISTED = 10


class Slot(NamedTuple):
    """The place of one weight in a stack. The role is Gluon's word for it."""

    layer: int
    direction: int
    role: str


def choose_layer(params: Mapping[str, Array], operator: str) -> dict[Slot, str]:
    """Return the names of the only layer that the operator could mean."""
    layers = group_layers(params)
    if not layers:
        raise SeqcliError(
            f"params holds no recurrent weights; its names are: {listed(list(params)) or 'none'}.",
            "name them as Gluon does (l0_i2h_weight) or as PyTorch does (weight_ih_l0).",
        )
    operators = {prefix: operator_for(params, names) for prefix, names in layers.items()}
    # A layer that fits no operator is damaged. It may still be the one meant, and reading it will say how.
    fitting = [prefix for prefix in layers if operators[prefix] in (operator, None)]
    if len(fitting) > 1:
        raise SeqcliError(
            f"params holds {len(fitting)} layers that {operator} could run, with the prefixes {listed(fitting)}.",
            "choose one with --params FILE:PREFIX, or in Python pass only its weights.",
        )
    if not fitting:
        prefix, other = next(iter(operators.items()))
        name = layers[prefix][Slot(0, 0, "h2h_weight")]
        raise SeqcliError(
            f"params holds no {operator} layer: {name} has shape {np.shape(params[name])}, which is that of {other}.",
            f"run {other} instead.",
        )
    refuse_unused(unused_beside(params, fitting[0], layers))
    return layers[fitting[0]]


def refuse_unused(names: list[str]) -> None:
    """Refuse a layer that has these weights, as its results would be wrong without them."""
    if names:
        raise SeqcliError(
            f"params holds weights of this layer that seqcli would not use: {listed(names)}.",
            "fold them into the layer's own weights (torch.nn.utils.prune.remove does so for pruning), "
            "or leave them out if they belong to something else.",
        )


def unused_beside(params: Mapping[str, Array], prefix: str, layers: Mapping[str, Mapping[Slot, str]]) -> list[str]:
    """List the arrays under a layer's prefix that no recurrent layer takes."""
    taken = {name for names in layers.values() for name in names.values()}
    rest = {name: str(name).removeprefix("arg:") for name in params if name not in taken}
    under = {name: bare[len(prefix) :] for name, bare in rest.items() if bare.startswith(prefix)}
    if prefix.endswith("."):
        return list(under)
    # Without a module of its own, the layer shares its prefix with the rest of a model, or with the data.
    recurrent = layers[prefix].get(Slot(0, 0, "h2h_weight"))
    shape = np.shape(params[recurrent]) if recurrent else ()
    per_unit = {min(shape) * count for count in (1, 2, 3, 4)} | set(shape) if shape else set()

    def belongs(name: str) -> bool:
        if re.match(_OWN_STEM, under[name]):
            return True
        # A dense layer is a matrix with a vector beside it. A gain, a shift or a peephole has no such matrix.
        sibling = re.sub(r"bias\Z", "weight", str(name))
        try:
            vector, dense = params[name], sibling in params and len(np.shape(params[sibling])) > 1
        except ValueError:  # Pickled objects, which are no weights.
            return False
        floats = "float" in str(getattr(vector, "dtype", ""))
        return floats and len(vector.shape) == 1 and len(vector) in per_unit and not dense

    return list(filter(belongs, under))


def is_pytorch(names: Mapping[Slot, str]) -> bool:
    """Say whether a layer's weights are named as in PyTorch."""
    return not any(name.endswith(slot.role) for slot, name in names.items())


def pytorch_name(slot: Slot) -> str:
    """Name a weight as PyTorch does."""
    role = next(theirs for theirs, ours in _PYTORCH_ROLES.items() if ours == slot.role)
    return f"{role}_l{slot.layer}{'_reverse' * slot.direction}"


def spell(slot: Slot, names: Mapping[Slot, str]) -> str:
    """Name a missing weight in the style of those that are present."""
    layer, direction, role = slot
    example = next(iter(names.values()))
    if is_pytorch(names):
        return pytorch_name(slot)
    if "_unfused." in example:
        return f"_unfused.{layer}.{'lr'[direction] + '_cell.' if '_cell.' in example else ''}{role}"
    return f"{'lr'[direction]}{layer}_{role}"


def group_layers(params: Mapping[str, Array]) -> dict[str, dict[Slot, str]]:
    """Map the prefix of each recurrent layer to the name of the weight in each of its slots."""
    layers: dict[str, dict[Slot, str]] = {}
    for name in params:
        match = next(filter(None, (re.search(ending, str(name)) for ending in _ENDINGS)), None)
        if match is None:
            continue
        role = _PYTORCH_ROLES.get(match["role"], match["role"])
        slot = Slot(int(match["layer"] or 0), int(bool(match["backward"])), role)
        names = layers.setdefault(match.string[: match.start()].removeprefix("arg:"), {})
        if names.setdefault(slot, name) != name:
            raise SeqcliError(f"params holds one weight twice, as {names[slot]} and as {name}.", "keep one of them.")
    return layers


def operator_for(params: Mapping[str, Array], names: Mapping[Slot, str]) -> str | None:
    """Tell the operator from the number of gates, which the first recurrent weight shows."""
    if Slot(0, 0, "h2r_weight") in names:
        return "lstm"
    name = names.get(Slot(0, 0, "h2h_weight"))
    shape = np.shape(params[name]) if name else ()
    return next((op for op, gates in GATES.items() if len(shape) == 2 and shape[0] == len(gates) * shape[1]), None)


def listed(names: list[str]) -> str:
    """Quote the first few names."""
    more = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(map(repr, names[:_MOST_LISTED])) + more
