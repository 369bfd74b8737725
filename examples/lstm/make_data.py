"""Write the files of the LSTM tutorial beside this script."""

from pathlib import Path

import numpy as np

SEQUENCES, STEPS, FEATURES, HIDDEN = 3, 5, 4, 2

folder = Path(__file__).parent
random = np.random.default_rng(0)


def normal(*shape):
    return random.normal(0, 0.5, shape).astype(np.float32)


lengths = np.array([5, 2, 4])
x = normal(SEQUENCES, STEPS, FEATURES)
# Padding that leaked into a result would show.
x[np.arange(STEPS) >= lengths[:, None]] = np.nan

# The names in the state_dict of a PyTorch model with an LSTM called `encoder` and a linear `head`.
model = {
    "encoder.weight_ih_l0": normal(4 * HIDDEN, FEATURES),
    "encoder.weight_hh_l0": normal(4 * HIDDEN, HIDDEN),
    "encoder.bias_ih_l0": normal(4 * HIDDEN),
    "encoder.bias_hh_l0": normal(4 * HIDDEN),
    "head.weight": normal(1, HIDDEN),
    "head.bias": normal(1),
}

np.save(folder / "x.npy", x)
np.save(folder / "lengths.npy", lengths)
np.savez(folder / "model.npz", **model)
