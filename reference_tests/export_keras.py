"""Exports Keras models with fixed weights: `python export_keras.py lookups/1 lookups/2`.

A folder's parent names its model. It runs with Keras 3 and with Keras 2.
Nothing seeds Keras or resets its counters.
"""

import sys
from pathlib import Path

import numpy as np
import tensorflow as tf

keras = tf.keras
layers = keras.layers
WORDS = ["cat", "dog", "fox", "owl"]


def lookups():
    word = keras.Input((1,), dtype="string", name="word")
    number = keras.Input((1,), dtype="int64", name="number")
    text = layers.TextVectorization(output_sequence_length=3)
    text.adapt(["cat dog dog", "fox fox fox"])
    ids = [layers.StringLookup(vocabulary=WORDS)(word), layers.IntegerLookup(vocabulary=[7, 3, 5])(number), text(word)]
    parts = [layers.Flatten()(layers.Embedding(8, 2)(each)) for each in ids]
    return [word, number], layers.Dense(2)(layers.Concatenate()(parts))


def sequence():
    x = keras.Input((3, 4), name="x")
    states = layers.LSTM(4, return_sequences=True, dropout=0.1)(layers.Dropout(0.2)(x))
    attended = layers.MultiHeadAttention(2, 2, dropout=0.1)(states, states)
    return x, layers.LayerNormalization()(attended)


def live_dropout():
    x = keras.Input((4,), name="x")
    hidden = layers.BatchNormalization()(layers.Normalization(mean=[1, 2, 3, 4], variance=[1, 1, 2, 2])(x))
    for _ in range(6):  # The second model's counters pass 10.
        hidden = layers.Dropout(0.5)(layers.Dense(4, "relu")(hidden), training=True)
    return x, hidden


def export(build, folder):
    inputs, output = build()
    model = keras.Model(inputs, layers.Activation("linear", name="y")(output))
    random = np.random.default_rng(0)
    for weight in model.weights:
        if "float" in str(getattr(weight, "dtype", "")):
            weight.assign(random.random(weight.shape, "float32"))
    if hasattr(keras, "ops"):
        model.export(str(folder), verbose=False)
    else:
        model.save(str(folder))


def main(folders):
    builders = {each.__name__: each for each in (lookups, sequence, live_dropout)}
    for folder in map(Path, folders):
        export(builders[folder.parent.name], folder)


if __name__ == "__main__":
    main(sys.argv[1:])
