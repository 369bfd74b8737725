"""Write tagger.keras: a bidirectional GRU under a dense layer, with random weights. It needs Keras."""

import keras
import numpy as np

encoder = keras.layers.Bidirectional(keras.layers.GRU(8, return_sequences=True), name="encoder")
model = keras.Sequential([keras.Input((None, 5)), encoder, keras.layers.Dense(3)])
random = np.random.default_rng(0)
model.set_weights([random.uniform(-0.5, 0.5, weight.shape) for weight in model.get_weights()])
model.save("tagger.keras")
