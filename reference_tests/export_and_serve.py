"""Exports small models, sound and broken, or serves them with the session loader: `export|serve FOLDER`.

The two are separate processes, since an exporter still holds its Python callbacks and its files.
"""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import tensorflow as tf

v1 = tf.compat.v1


def table_lookup(x):
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(tf.constant([1], tf.int64), [2.0]), 0.0)
    return table.lookup(tf.cast(x, tf.int64))


def local_variable(x):
    return x * v1.get_local_variable("scale", initializer=2.0)


def dropout(x, keep):
    return v1.nn.dropout(x, keep_prob=keep)


def counter(x):
    count = v1.get_variable("count", initializer=0.0)
    return x + count.assign_add(1.0)


# Each is a function from the input to the output, and one that gives the init op.
GRAPHS = {
    "sound_table": (table_lookup, v1.tables_initializer),
    "forgotten_table": (table_lookup, None),
    "sound_local_variable": (local_variable, v1.local_variables_initializer),
    "forgotten_local_variable": (local_variable, None),
    "sound_dropout": (lambda x: dropout(x, v1.placeholder_with_default(1.0, [])), None),
    "live_dropout": (lambda x: dropout(x, 0.5), None),
    "unfed_dropout": (lambda x: dropout(x, v1.placeholder(tf.float32, [])), None),
    "callback": (lambda x: v1.py_func(np.square, [x], tf.float32), None),
    "counter": (counter, None),
}


def export(folder):
    for name, (build, init) in GRAPHS.items():
        with tf.Graph().as_default(), v1.Session() as session:
            x = v1.placeholder(tf.float32, [64])
            signature = v1.saved_model.predict_signature_def({"x": x}, {"y": build(x)})
            session.run(v1.global_variables_initializer())
            builder = v1.saved_model.Builder(str(folder / name))
            builder.add_meta_graph_and_variables(
                session, ["serve"], {"serving_default": signature}, main_op=init and init()
            )
            builder.save()
    module = tf.Module()
    module.weight = tf.Variable(2.0)
    (folder / "factor.txt").write_text("3")
    module.factor = tf.saved_model.Asset(str(folder / "factor.txt"))

    @tf.function(input_signature=[tf.TensorSpec([64])])
    def serve(x):
        return x * module.weight * tf.strings.to_number(tf.io.read_file(module.factor))

    for name in ("sound_module", "lost_asset", "lost_shard"):
        tf.saved_model.save(module, str(folder / name), signatures=serve)
    shutil.rmtree(folder / "lost_asset" / "assets")
    next((folder / "lost_shard" / "variables").glob("*.data-*")).unlink()


def outcome(path):
    try:
        with tf.Graph().as_default(), v1.Session() as session:
            signature = v1.saved_model.loader.load(session, ["serve"], str(path)).signature_def["serving_default"]
            feeds = {info.name: np.ones(64, np.float32) for info in signature.inputs.values()}
            first, second = (session.run([info.name for info in signature.outputs.values()], feeds) for _ in range(2))
    except tf.errors.OpError:
        return "fails"
    return "sound" if np.array_equal(first, second) else "varies"


if __name__ == "__main__":
    command, folder = sys.argv[1], Path(sys.argv[2])
    if command == "export":
        export(folder)
    else:
        print(json.dumps({path.name: outcome(path) for path in folder.iterdir() if path.is_dir()}))
