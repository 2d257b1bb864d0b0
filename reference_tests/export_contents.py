"""Exports a Keras model and a module into a folder, and prints what TensorFlow says that they hold."""

import json
import sys
from pathlib import Path

import keras
import tensorflow as tf


class Scale(keras.layers.Layer):
    def __init__(self):
        super().__init__(name="scale")
        self.factor = tf.Variable(2.0)

    def call(self, x):
        return x * self.factor


def export_keras(folder, words):
    lookups = {
        "country": keras.layers.StringLookup(vocabulary=["de", "fr"], name="country"),
        "string_lookup": keras.layers.StringLookup(vocabulary=words),
    }
    text = keras.Input((1,), dtype="string")
    x = keras.layers.Concatenate()([keras.layers.Embedding(9, 2)(each(text)) for each in lookups.values()])
    keras.Model(text, Scale()(keras.layers.Dropout(0.5)(x))).export(folder, verbose=False)
    return {name: layer.lookup_table for name, layer in lookups.items()}


def export_module(folder, pairs):
    root = tf.Module()
    root.encoder, root.seen = tf.Module(), tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, 0)
    columns = tf.lookup.TextFileInitializer(pairs, tf.string, 0, tf.int64, 1)
    root.encoder.lookup, root.encoder.w = tf.lookup.StaticHashTable(columns, 0), tf.Variable([[1, 2]], dtype=tf.int64)
    root.seen.insert(["a", "b", "c"], tf.constant([1, 2, 3], tf.int64))
    serve = tf.function(
        lambda x: root.encoder.lookup[x] * root.encoder.w, input_signature=[tf.TensorSpec([], tf.string)]
    )
    tf.saved_model.save(root, folder, serve)
    return {"encoder.lookup": root.encoder.lookup, "seen": root.seen}


def main(folder):
    (folder / "words.txt").write_text("a\nb\nc\n")
    (folder / "pairs.txt").write_text("a\t1\nb\t2\na\t1\n")
    answers = {}
    for name, export, asset in (("keras", export_keras, "words.txt"), ("module", export_module, "pairs.txt")):
        tables = export(str(folder / name), str(folder / asset))
        stored = tf.train.list_variables(str(folder / name / "variables/variables"))
        answers[name] = {
            "tables": {label: int(table.size()) for label, table in tables.items()},
            "shapes": sorted(shape for key, shape in stored if key.endswith("VARIABLE_VALUE")),
        }
    sys.stdout.write(json.dumps(answers))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
