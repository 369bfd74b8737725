"""Libraries whose functions and layers are called in their own way. Comments give the verdicts."""

from importlib.util import find_spec

import pytest

pytestmark = pytest.mark.peers

JAX = '''
    import flax.linen as nn
    import jax


    def jitter(key, points):
        """Shake them.

        Args:
            key: A PRNG key.
            points: Array of shape (rows, columns).  # verified

        Returns:
            Array of shape (columns, rows).  # contradicted SHP101
        """
        return points + jax.random.bits(key)


    class Scale(nn.Module):
        @nn.compact
        def __call__(self, x):
            """Scale it.

            Args:
                x: Array of shape (n,).  # verified

            Returns:
                Array of shape (n,).  # verified
            """
            return x * self.param("scale", nn.initializers.ones, ())
'''
KERAS = '''
    import keras


    class Peak(keras.layers.Layer):
        """Keep the peak of each feature.

        Input shape:
            3D tensor with shape: `(batch_size, steps, features)`.  # verified

        Output shape:
            2D tensor with shape: `(batch_size, steps)`.  # contradicted SHP101
        """

        def call(self, inputs):
            return keras.ops.max(inputs, axis=1)
'''


@pytest.mark.parametrize(("package", "module"), [("flax", JAX), ("keras", KERAS)], ids=["flax", "keras"])
def test_claims_are_decided(package, module, unexpected_verdicts, monkeypatch):
    if not (find_spec("jax") and find_spec(package)):
        pytest.skip(f"needs jax and {package}")
    monkeypatch.setenv("KERAS_BACKEND", "jax")
    assert unexpected_verdicts(module) == []
