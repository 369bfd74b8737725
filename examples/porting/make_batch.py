"""Write batch.npz: four padded sequences, their lengths, and a gradient for the layer's output."""

import numpy as np

random = np.random.default_rng(0)
np.savez(
    "batch.npz",
    data=random.standard_normal((4, 12, 5), np.float32),
    lengths=np.array([12, 7, 9, 3]),
    grad_output=random.standard_normal((4, 12, 16), np.float32),
)
