"""Five kinds of model with random weights, each with a request to its signature `serving_default`."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import tensorflow as tf
from tensorflow import keras

Request: TypeAlias = dict[str, Any]  # an array for each input's key

_RANDOM = np.random.default_rng(0)


def mobilenet(folder: Path) -> Request:
    model = keras.applications.MobileNetV2(weights=None, classifier_activation=None)
    images = _RANDOM.random((4, 224, 224, 3), np.float32)
    for layer in model.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0.0
    model(images, training=True)  # Without real statistics, every activation would fade to zero.
    return _export(model, folder, images[:1])


def transformer(folder: Path) -> Request:
    """An encoder of 4 blocks, 256 wide, for 64 tokens."""
    tokens = keras.Input([64], dtype="int32")
    hidden = keras.layers.Embedding(8000, 256)(tokens)
    for _ in range(4):
        attended = keras.layers.MultiHeadAttention(4, 64, dropout=0.1)(hidden, hidden)
        hidden = keras.layers.LayerNormalization()(hidden + attended)
        widened = keras.layers.Dense(1024, "gelu")(hidden)
        hidden = keras.layers.LayerNormalization()(hidden + keras.layers.Dense(256)(widened))
    scores = keras.layers.Dense(10)(keras.layers.GlobalAveragePooling1D()(hidden))
    return _export(keras.Model(tokens, scores), folder, _RANDOM.integers(8000, size=(1, 64), dtype=np.int32))


def lstm(folder: Path) -> Request:
    """A tagger with two layers of 128 units, for 40 tokens."""
    recurrent = [keras.layers.LSTM(128, return_sequences=True) for _ in range(2)]
    layers = [keras.Input([40], dtype="int32"), keras.layers.Embedding(5000, 64), *recurrent, keras.layers.Dense(20)]
    return _export(keras.Sequential(layers), folder, _RANDOM.integers(5000, size=(1, 40), dtype=np.int32))


def recommender(folder: Path) -> Request:
    """Two vocabulary files and their embeddings, a tower with batch norm, and the slots of its optimizer."""
    module, sizes = tf.Module(), {"user": 200_000, "item": 20_000}
    module.tables, module.embeddings = {}, {}
    for key, size in sizes.items():
        words = folder.with_name(f"{key}s.txt")
        words.write_text("".join(f"{key}{number}\n" for number in range(size)))
        lines = tf.lookup.TextFileInitializer(str(words), tf.string, -2, tf.int64, -1)
        module.tables[key] = tf.lookup.StaticVocabularyTable(lines, 1)
        module.embeddings[key] = tf.Variable(_RANDOM.standard_normal((size + 1, 32), np.float32))
    dense = keras.layers.Dense
    module.tower = keras.Sequential(
        [
            keras.Input([64]),
            dense(256),
            keras.layers.BatchNormalization(),
            keras.layers.ReLU(),
            dense(64, "relu"),
            dense(1),
        ]
    )
    module.weights = [each.value for each in module.tower.weights]
    module.slots = [tf.Variable(tf.zeros_like(each)) for each in (*module.embeddings.values(), *module.weights)]

    def score(user: Any, item: Any) -> Any:
        named = {"user": user, "item": item}
        rows = [tf.gather(module.embeddings[key], module.tables[key].lookup(named[key])) for key in sizes]
        return {"score": module.tower(tf.concat(rows, 1))}

    signature = tf.function(score, input_signature=[tf.TensorSpec([None], tf.string)] * 2)
    tf.saved_model.save(module, str(folder), signatures=signature)
    return {key: np.array([f"{key}{7 * number}".encode() for number in range(64)], object) for key in sizes}


def tf1_adam(folder: Path) -> Request:
    """Four dense layers on reference variables, saved with the graph that trained them."""
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        features = hidden = v1.placeholder(tf.float32, [None, 784])
        for number, width in enumerate((512, 512, 256, 10)):
            kernel = v1.get_variable(f"kernel{number}", [hidden.shape[1], width], use_resource=False)
            bias = v1.get_variable(f"bias{number}", [width], use_resource=False)
            scores = tf.nn.bias_add(hidden @ kernel, bias)
            hidden = tf.nn.relu(scores)
        step = v1.train.AdamOptimizer().minimize(tf.reduce_mean(tf.square(scores - 1)))
        session.run(v1.global_variables_initializer())
        batch = _RANDOM.random((8, 784), np.float32)
        session.run(step, {features: batch})
        v1.saved_model.simple_save(session, str(folder), {"features": features}, {"scores": scores})
    return {"features": batch}


def _export(model: Any, folder: Path, batch: Any) -> Request:
    model.export(str(folder), verbose=False)
    return {model.inputs[0].name: batch}


MODELS: dict[str, Callable[[Path], Request]] = {
    each.__name__: each for each in (mobilenet, transformer, lstm, recommender, tf1_adam)
}
