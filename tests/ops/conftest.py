from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

from seqcli import ops


def draw_layer(seed, name=None, most=4, every_option=False):
    """Draw a recurrent call in float64 and TNC, with weights under PyTorch's names, and gradients of its results."""
    random = np.random.default_rng(seed)
    name = name or ("rnn", "lstm", "gru")[seed % 3]
    steps, batch, features, hidden = random.integers(1, most + 1, 4).tolist()
    layers, directions = int(random.integers(1, 4)), int(random.integers(1, 3))
    projection = int(random.integers(1, hidden)) if name == "lstm" and hidden > 1 and random.random() < 0.4 else None
    rows, width = {"rnn": 1, "lstm": 4, "gru": 3}[name] * hidden, projection or hidden
    params = {}
    for layer in range(layers):
        shapes = {"weight_ih": (rows, directions * width if layer else features), "weight_hh": (rows, width)}
        shapes |= {"bias_ih": rows, "bias_hh": rows} | ({"weight_hr": (width, hidden)} if projection else {})
        for side in ("", "_reverse")[:directions]:
            params |= {f"{role}_l{layer}{side}": random.uniform(-1, 1, s) / hidden**0.5 for role, s in shapes.items()}
    states = {"state": (layers * directions, batch, width)}
    if name == "lstm":
        states["cell"] = (layers * directions, batch, hidden)
    options = {key: random.normal(size=shape) for key, shape in states.items() if random.random() < 0.6}
    if random.random() < 0.7:
        options["sequence_length"] = random.integers(1, steps + 1, batch)
    if name == "rnn":
        options["activation"] = str(random.choice(["relu", "tanh"]))
    if every_option:
        choices = {"reverse": [directions == 1], "clip": [0.4, 1.5], "mask": [random.random((steps, batch)) < 0.7]}
        choices["activation"] = ["tanh", "relu", "sigmoid", "linear"]
        choices |= {"gate_activation": ["hard_sigmoid", "hard_sigmoid_0.2"]} if name != "rnn" else {}
        choices |= {"lstm": {"coupled": [True]}, "gru": {"reset_before": [True]}}.get(name, {})
        options |= {key: each[random.integers(len(each))] for key, each in choices.items() if random.random() < 0.45}
        if name == "lstm" and random.random() < 0.5:
            params |= {
                key.replace("_ih", "_ch"): random.normal(size=(3, hidden)) for key in params if "weight_ih" in key
            }
    results = {"output": (steps, batch, directions * width)} | states
    return SimpleNamespace(
        name=name,
        run=getattr(ops, name),
        grad=getattr(ops, f"{name}_grad"),
        data=random.normal(size=(steps, batch, features)),
        params=params,
        options=options,
        lengths=options.get("sequence_length", np.full(batch, steps)),
        initial=[options.get(key, np.zeros(shape)) for key, shape in states.items()],
        upstream={f"grad_{key}": random.normal(size=shape) for key, shape in results.items()},
        hidden=hidden,
        projection=projection,
        layers=layers,
        directions=directions,
    )


@pytest.fixture(scope="session")
def random_layer():
    return draw_layer


@pytest.fixture(scope="session")
def assert_all_close():
    """Compare two results, array by array."""
    same = partial(np.testing.assert_allclose, rtol=1e-9, atol=1e-11, equal_nan=False)

    def compare(got, want):
        if isinstance(want, dict):
            assert list(got) == list(want)
            got, want = got.values(), want.values()
        for one, other in zip(got, want, strict=True):
            assert one.shape == other.shape
            same(one, other)

    return compare
