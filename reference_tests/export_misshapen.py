"""Exports small models with faults of shapes and ids, and sound ones like them, and serves them: `FOLDER`.

It prints, by the name of each model, whether it fails `always`, `sometimes` or `never`, and its first error.
Those whose names start with `dropped` have a fault that Grappler removes.
"""

import json
import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

v1 = tf.compat.v1
WORDS = ["a", "b", "c"]
KEYS = [*WORDS, "", *map(str, range(40))]
REQUESTS = {
    tf.float32: [np.ones((rows, 4), np.float32) for rows in (1, 2, 3)],
    tf.string: [np.array([[key]], object) for key in KEYS],
    tf.int64: [np.array([[key]]) for key in range(40)],
}


def vague(x):
    """Hide the shape from the exporter, which would refuse a conflict."""
    return v1.placeholder_with_default(x, None)


def matrix(x):
    return v1.placeholder_with_default(x, [None, None])


def weights(*shape):
    return tf.constant(np.random.default_rng(0).random(shape, np.float32))


def three(x):
    return tf.reshape(matrix(x)[0], [3])


def either(x, taken, other):
    return tf.cond(tf.shape(x)[0] < 2, taken, other)


def repeat(times, step, x):
    return tf.while_loop(lambda i, _: i < times, lambda i, y: (i + 1, step(y)), [0, x])[1]


def upsample(x, rows, side):
    return tf.nn.conv2d_transpose(vague(tf.reshape(x, [-1, 2, 2, 1])), weights(3, 3, 1, 1), [rows, side, side, 1], 2)


def after(assertion, x):
    with tf.control_dependencies([assertion]):
        return -x


# Each is given floats of the shape [?, 4].
SHAPES = {
    "product": lambda x: vague(x) @ weights(3, 2),
    "product_ok": lambda x: vague(x) @ weights(4, 2),
    "sum": lambda x: vague(x) + weights(3),
    "sum_with_zeros": lambda x: vague(x) + tf.zeros([3]),
    "product_with_ones": lambda x: vague(x) * tf.ones([3]),
    "in_branch": lambda x: either(x, lambda: vague(x), lambda: vague(x) @ weights(3, 2)),
    "in_loop": lambda x: repeat(2, lambda y: y + weights(3), vague(x)),
    "in_avoidable_loop": lambda x: repeat(tf.shape(x)[0] - 1, lambda y: y + weights(3), vague(x)),
    "one_row": lambda x: tf.reshape(x, [1, 4]),
    "one_row_ok": lambda x: tf.reshape(x, [-1, 4]),
    "one_row_in_branch_ok": lambda x: either(x, lambda: tf.reshape(x, [1, 4]), lambda: x),
    "one_row_reshaped_again": lambda x: -tf.reshape(tf.reshape(x, [1, 4]), [2, 2]),
    "fixed_state": lambda x: tf.concat([x, weights(2, 3)], 1),
    "no_size": lambda x: tf.reshape(x, [1, 4]) + tf.reshape(x, [2, 4]),
    "transposed": lambda x: upsample(x, tf.shape(x)[0], 5),
    "transposed_ok": lambda x: upsample(x, tf.shape(x)[0], 4),
    "transposed_one_row": lambda x: upsample(x, 1, 4),
    "assertion": lambda x: after(tf.debugging.assert_rank(vague(x), 1), x),
    "assertion_ok": lambda x: after(tf.debugging.assert_rank(vague(x), 2), x),
    "vector_condition": lambda x: tf.cond(x[0] > 0, lambda: x, lambda: -x),
    "constant_index": lambda x: tf.gather(vague(x), [0, 4], axis=1),
    "many_constant_indices": lambda x: tf.gather(vague(x), np.arange(100) % 5, axis=1),
}

# Grappler leaves an output as it is, so these get two more ops behind them.
DROPPED = {
    "unread": lambda x: tf.identity_n([x, three(x)])[0],
    "only_measured": lambda x: tf.cast(tf.raw_ops.Size(input=three(x)), tf.float32) + x,
    "times_zero": lambda x: three(x) * 0.0,
    "reshaped_again": lambda x: tf.reshape(three(x), [-1]),
    "zero_bias": lambda x: tf.nn.bias_add(matrix(x), tf.zeros([3])),
    "square": lambda x: matrix(x)[0] ** tf.fill([3], 2.0),
    "single_tile": lambda x: tf.tile(vague(x), [1, 1, 1]),
}
SHAPES |= {f"dropped_{name}": lambda x, build=build: tf.identity(build(x) + 2) for name, build in DROPPED.items()}


def initializer():
    return tf.lookup.KeyValueTensorInitializer(WORDS, tf.range(3, dtype=tf.int64))


def look_up(words, default=-1):
    return tf.lookup.StaticHashTable(initializer(), default).lookup(words)


def embed(rows, ids):
    return tf.nn.embedding_lookup(v1.get_variable("embedding", [rows, 2]), ids)


def with_buckets(words):
    return tf.lookup.StaticVocabularyTable(initializer(), 2).lookup(words)


def safely(rows, ids):
    sparse = tf.SparseTensor([[0, 0]], tf.reshape(ids, [-1]), [1, 1])
    return tf.nn.safe_embedding_lookup_sparse(v1.get_variable("embedding", [rows, 2]), sparse)


def column(words, **options):
    ids = tf.feature_column.categorical_column_with_vocabulary_list("words", WORDS, **options)
    return v1.feature_column.input_layer({"words": words}, [tf.feature_column.embedding_column(ids, 2)])


# Each is given strings of the shape [?, 1].
IDS = {
    "default": lambda x: embed(3, look_up(x)),
    "default_ok": lambda x: embed(4, look_up(x, 3)),
    "default_too_large": lambda x: embed(3, look_up(x, 3)),
    "default_shifted_ok": lambda x: embed(4, look_up(x) + 1),
    "default_clamped_ok": lambda x: embed(3, tf.maximum(look_up(x), 0)),
    "default_replaced_ok": lambda x: embed(3, tf.where((ids := look_up(x)) < 0, tf.zeros_like(ids), ids)),
    "default_masked_too_late": lambda x: embed(3, ids := look_up(x)) * tf.cast(ids >= 0, tf.float32),
    "too_few_rows": lambda x: embed(2, look_up(x, 0)),
    "buckets": lambda x: embed(4, with_buckets(x)),
    "buckets_ok": lambda x: embed(5, with_buckets(x)),
    "hash": lambda x: embed(4, tf.strings.to_hash_bucket_fast(x, 5)),
    "hash_ok": lambda x: embed(4, tf.strings.to_hash_bucket_fast(x, 50) % 4),
    "safe_lookup": lambda x: safely(2, look_up(x)),
    "safe_lookup_ok": lambda x: safely(3, look_up(x)),
    "column_ok": column,
    "column_with_buckets_ok": lambda x: column(x, num_oov_buckets=2),
}

# The type of the input, the layer that makes ids, and how many ids it has.
LAYERS = {
    "strings": (tf.string, lambda: keras.layers.StringLookup(vocabulary=WORDS), 4),
    "masked_strings": (
        tf.string,
        lambda: keras.layers.StringLookup(vocabulary=WORDS, mask_token="", num_oov_indices=2),
        6,
    ),
    "integers": (tf.int64, lambda: keras.layers.IntegerLookup(vocabulary=[7, 8], num_oov_indices=2), 4),
    "text": (tf.string, lambda: keras.layers.TextVectorization(vocabulary=WORDS, output_sequence_length=2), 5),
    "hashing": (tf.string, lambda: keras.layers.Hashing(4, mask_value=""), 4),
    "hashed_integers": (tf.int64, lambda: keras.layers.Hashing(4), 4),
}


def export_graph(path, dtype, shape, build):
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(dtype, shape)
        signature = v1.saved_model.predict_signature_def({"x": x}, {"y": build(x)})
        session.run(v1.global_variables_initializer())
        builder = v1.saved_model.Builder(str(path))
        signatures = {"serving_default": signature}
        builder.add_meta_graph_and_variables(session, ["serve"], signatures, main_op=v1.tables_initializer())
        builder.save()


def export_layers(path, dtype, layer, rows):
    x = keras.Input((1,), dtype=dtype.name)
    keras.Model(x, keras.layers.Embedding(rows, 2)(layer()(x))).export(path, verbose=False)


def export_with_checkpoint(path, *stored):
    """The graph of a product with a kernel of the shape [4, 2], and the checkpoint of another kernel."""
    module = tf.Module()
    module.kernel = tf.Variable(weights(4, 2))
    serve = tf.function(lambda x: x @ module.kernel + weights(2), input_signature=[tf.TensorSpec([None, 4])])
    tf.saved_model.save(module, str(path), signatures=serve)
    tf.train.Checkpoint(kernel=tf.Variable(weights(*stored))).write(str(path / "variables" / "variables"))


def outcome(path):
    errors = []
    with tf.Graph().as_default(), v1.Session() as session:
        signature = v1.saved_model.loader.load(session, ["serve"], str(path)).signature_def["serving_default"]
        (fed,) = signature.inputs.values()
        requests = REQUESTS[tf.as_dtype(fed.dtype)]
        for request in requests:
            try:
                session.run([each.name for each in signature.outputs.values()], {fed.name: request})
            except tf.errors.OpError as error:
                errors.append(error.message[-200:])
    return "always" if len(errors) == len(requests) else "sometimes" if errors else "never", "".join(errors[:1])


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    for name, build in SHAPES.items():
        export_graph(folder / name, tf.float32, [None, 4], build)
    for name, build in IDS.items():
        export_graph(folder / name, tf.string, [None, 1], build)
    for name, (dtype, layer, ids) in LAYERS.items():
        export_layers(folder / f"keras_{name}", dtype, layer, ids - 1)
        export_layers(folder / f"keras_{name}_ok", dtype, layer, ids)
    export_with_checkpoint(folder / "restored_kernel", 3, 2)
    export_with_checkpoint(folder / "restored_kernel_ok", 4, 2)
    print(json.dumps({path.name: outcome(path) for path in sorted(folder.iterdir())}))
