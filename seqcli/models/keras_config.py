"""Read the layers of a Keras model's config: where their weights are, what feeds them, and their options."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from seqcli.errors import SeqcliError
from seqcli.ops.activations import FOR_CANDIDATES

CLASSES = {"lstm": "LSTM", "gru": "GRU", "rnn": "SimpleRNN"}
# Outside training, these pass their input on.
_IDLE = re.compile(r".*Dropout(1D)?|GaussianNoise|Identity")


class Entry(NamedTuple):
    """A layer of a config. `names` ends with its own, after those of the models around it."""

    names: tuple[str, ...]
    path: str
    class_name: str
    config: dict[str, Any]
    follows: str | None


def entries(model: Any, names: tuple[str, ...] = (), path: str = "") -> Iterator[Entry]:
    """List the layers of a model, also inside nested models and wrappers. A path is that of Keras 3's weight files."""
    config = model["config"]
    config = {"layers": config} if isinstance(config, list) else config  # As Keras 2.1 wrote a Sequential.
    taken: Counter[str] = Counter()
    feeds: dict[str | None, str | None] = {}
    previous = None
    for layer in filter(_is_layer, config.get("layers", ())):
        name, key = layer["config"].get("name", ""), group_name(layer["class_name"])
        own_path = f"{path}layers/{key}" + (f"_{taken[key]}" if taken[key] else "")
        taken[key] += 1
        source = _first_source(layer["inbound_nodes"]) if "inbound_nodes" in layer else previous
        follows, previous = feeds.get(source), name
        if _IDLE.fullmatch(layer["class_name"]):
            feeds[name] = follows
        elif not layer["config"].get("go_backwards"):  # That one puts out its steps last first.
            feeds[name] = name
        yield Entry((*names, name), own_path, layer["class_name"], layer["config"], follows)
        yield from entries(layer, (*names, name), f"{own_path}/")
    if model["class_name"] not in ("Bidirectional", "RNN"):
        for attribute, layer in config.items():
            if _is_layer(layer):
                own = (*names, layer["config"].get("name", ""))
                yield Entry(own, path + attribute, layer["class_name"], layer["config"], None)
                yield from entries(layer, own, f"{path}{attribute}/")


def _is_layer(value: Any) -> bool:
    return isinstance(value, dict) and "class_name" in value and isinstance(value.get("config"), dict)


def group_name(class_name: str) -> str:
    """Spell a class as the groups of a weight file do."""
    return re.sub(r"(?<=.)(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])", "_", class_name).lower()


def _first_source(nodes: Any) -> str | None:
    """Name the layer whose first output is this one's first input, in the notation of Keras 3 or Keras 2."""
    if isinstance(nodes, dict):
        nodes = nodes.get("args") or nodes.get("config", {}).get("keras_history")
    if not isinstance(nodes, list) or not nodes:
        return None
    if isinstance(nodes[0], str):
        return nodes[0] if nodes[2] == 0 else None
    return _first_source(nodes[0])


def options_of(name: str, class_name: str, config: dict[str, Any], version: str) -> dict[str, Any]:
    """Translate a recurrent layer's config into the operator's options."""
    if class_name == "Bidirectional":
        return _of_both_directions(name, config, version)
    if class_name == "RNN":
        class_name, config = config["cell"]["class_name"].removesuffix("Cell"), config["cell"]["config"] | config
    if class_name not in CLASSES.values():
        raise SeqcliError(f"{name} is a {class_name}, and seqcli knows only Keras's LSTM, GRU and SimpleRNN.")
    options = {"layout": "TNC" if config.get("time_major") else "NTC", "reverse": bool(config.get("go_backwards"))}
    options["activation"] = _activation(name, config, "activation", FOR_CANDIDATES)
    if class_name != "SimpleRNN":
        gates = _activation(name, config, "recurrent_activation", ("sigmoid", "hard_sigmoid"))
        options["gate_activation"] = f"{gates}_0.2" if gates == "hard_sigmoid" and version.startswith("2.") else gates
    if class_name == "GRU":
        options["reset_before"] = not config.get("reset_after")
    return options


def _of_both_directions(name: str, config: dict[str, Any], version: str) -> dict[str, Any]:
    if config.get("merge_mode", "concat") != "concat":
        raise SeqcliError(
            f"{name} has merge_mode={config['merge_mode']!r}, and seqcli only joins the directions side by side.",
            f"run each direction alone, as FILE:{name}/forward and FILE:{name}/backward, and merge their outputs.",
        )
    forward, backward = (options_of_direction(name, config, direction, version) for direction in (0, 1))
    if forward["reverse"] or backward != forward | {"reverse": True}:
        raise SeqcliError(
            f"the directions of {name} differ in more than their weights, or the first runs backwards.",
            f"run each alone, as FILE:{name}/forward and FILE:{name}/backward.",
        )
    return forward


def options_of_direction(name: str, config: dict[str, Any], direction: int, version: str) -> dict[str, Any]:
    """Do the same for one half of a ``Bidirectional``. Keras 2 leaves out a second half that mirrors the first."""
    mirrored = direction == 1 and not config.get("backward_layer")
    layer = config["layer" if mirrored or not direction else "backward_layer"]
    options = options_of(name, layer["class_name"], layer["config"], version)
    return options | {"reverse": options["reverse"] != mirrored}


def _activation(name: str, config: dict[str, Any], key: str, known: tuple[str, ...]) -> str:
    value = config[key] or "linear"
    if value not in known:
        shown = value if isinstance(value, str) else "a function of its own"
        raise SeqcliError(f"the {key} of {name} is {shown}, and seqcli has only {', '.join(known)} there.")
    return str(value)
