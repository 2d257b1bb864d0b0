"""Exports models, optimizes them, and holds each result to its original under both loaders: `FOLDER`.

Each is optimized once and twice. All live in this process and take turns, so any state that they share shows.
"""

import sys
from pathlib import Path

import numpy as np
import tensorflow as tf

import tfacts

v1 = tf.compat.v1
FLOATS, WORDS = tf.TensorSpec([None], tf.float32), tf.TensorSpec([None], tf.string)
REQUESTS = {tf.float32: np.array([1, 2], "f"), tf.string: np.array([b"b", b"k"], object), tf.int64: np.array([0, 2])}


@tf.custom_gradient
def doubled(x):
    return 2 * x, lambda gradient: gradient


class Stateful(tf.Module):
    """Two of these have the same names for their variables and tables, and other contents."""

    def __init__(self, seed, vocabulary):
        self.weights, self.calls = tf.Variable([seed, 2.0], name="weights"), tf.Variable(seed * 100, name="calls")
        self.label, self.slot = tf.Variable(f"model {seed}", name="label"), tf.Variable(tf.ones(5000), name="slot")
        vocabulary.parent.mkdir()
        vocabulary.write_text("a\n" * (seed - 1) + "b\n")
        self.words = tf.lookup.StaticHashTable(
            tf.lookup.TextFileInitializer(str(vocabulary), tf.string, -2, tf.int64, -1), -1
        )
        self.counts = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, 0)
        self.counts.insert(["k"], tf.constant([seed], tf.int64))
        self.asset = tf.saved_model.Asset(vocabulary)
        self.random = tf.random.Generator.from_seed(seed)

    def signatures(self):
        def scale(x, offset=tf.constant([3.0])):  # noqa: B008 (a default of the signature)
            return {"y": doubled(x) * self.weights + offset, "label": self.label.read_value()}

        def count(words):
            self.counts.insert(words, self.counts.lookup(words) + 1)
            state = {"calls": self.calls.assign_add(1), "counts": self.counts.lookup(words)}
            return state | {"ids": self.words.lookup(words), "file": tf.io.read_file(self.asset)}

        def draw(x):
            return self.random.normal([2]) + x

        def split(x):
            return {"ragged": tf.RaggedTensor.from_row_lengths(x, [2]), "sparse": tf.sparse.from_dense(x)}

        specs = {
            scale: [FLOATS, FLOATS],
            count: [WORDS],
            draw: [tf.TensorSpec([2], name="odd-name/x")],
            split: [FLOATS],
        }
        return {each.__name__: tf.function(each, input_signature=spec) for each, spec in specs.items()}


def export_stateful(folder, seed, **options):
    model = Stateful(seed, folder.with_name(f"{folder.name}-source") / "words.txt")
    tf.saved_model.save(model, folder, model.signatures(), tf.saved_model.SaveOptions(save_debug_info=True, **options))
    Path(model.asset.asset_path.numpy().decode()).unlink()


def export_v1(folder, use_resource):
    """It has a partitioned embedding, Adam's slots, a loop, a counter, and a MetaGraph for training."""
    with tf.Graph().as_default(), v1.Session() as session, v1.variable_scope("net", use_resource=use_resource):
        ids = v1.placeholder(tf.int64, [None])
        table = v1.get_variable("table", [6, 3], partitioner=v1.fixed_size_partitioner(2))
        calls = v1.get_variable("calls", initializer=10.0, trainable=False)
        y = v1.nn.embedding_lookup(table, ids)
        train = v1.train.AdamOptimizer().minimize(tf.reduce_sum(y), v1.train.get_or_create_global_step())
        touch = v1.scatter_add(next(iter(table)), [0], tf.ones([1, 3]))
        with tf.control_dependencies([touch]):
            counted = tf.identity(v1.assign_add(calls, 1.0))
        looped = tf.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, y * 2), (0, y))[1]
        session.run(v1.global_variables_initializer())
        session.run(train, {ids: [0, 1]})
        described = v1.saved_model.predict_signature_def
        signatures = {"look": described({"ids": ids}, {"y": looped}), "touch": described({"ids": ids}, {"n": counted})}
        builder = v1.saved_model.Builder(str(folder))
        builder.add_meta_graph_and_variables(session, ["train"])
        builder.add_meta_graph(["serve"], signatures)
        builder.save()


def by_session(folder):
    session = v1.Session(graph=tf.Graph())
    with session.graph.as_default():
        signatures = v1.saved_model.loader.load(session, ["serve"], str(folder)).signature_def

    def run(signature):
        feeds = {info.name: REQUESTS[tf.as_dtype(info.dtype)] for info in signature.inputs.values()}
        dense = {key: info.name for key, info in signature.outputs.items() if info.name}
        return session.run(dense, feeds)

    return lambda: {name: run(each) for name, each in sorted(signatures.items()) if not name.startswith("__")}


def by_objects(folder):
    loaded = tf.saved_model.load(folder, ["serve"])

    def run(function):
        specs = function.structured_input_signature[1]
        return function(**{key: tf.constant(REQUESTS[spec.dtype]) for key, spec in specs.items()})

    return lambda: {name: run(each) for name, each in sorted(loaded.signatures.items())}


def copied(answers):
    """An answer may share the memory of a reference variable."""
    return {
        (name, key, index): np.array(part)
        for name, outputs in answers.items()
        for key, output in outputs.items()
        for index, part in enumerate(tf.nest.flatten(output, expand_composites=True))
    }


def assert_same(answers, expected, place):
    assert answers.keys() == expected.keys(), place
    for key, wanted in expected.items():
        if wanted.dtype.kind == "f":
            np.testing.assert_allclose(answers[key], wanted, rtol=1e-5, err_msg=f"{place} {key}")
        else:
            np.testing.assert_array_equal(answers[key], wanted, err_msg=f"{place} {key}")


def main(top):
    tiny_shards = tf.train.experimental.MaxShardSizePolicy(max_shard_size=8000)
    export_stateful(top / "one", 1)
    export_stateful(top / "two", 2, experimental_sharding_callback=tiny_shards)
    export_v1(top / "resources", use_resource=True)
    export_v1(top / "references", use_resource=False)
    servers = []
    for name in ("one", "two", "resources", "references"):
        original, once, twice = top / name, top / f"{name}-once", top / f"{name}-twice"
        tfacts.load(original).rewrite(pipeline="optimize").save(once)
        tfacts.load(once).rewrite(pipeline="optimize").save(twice)
        keys = [key for key, _ in tf.train.list_variables(str(once / "variables" / "variables"))]
        assert keys and not [key for key in keys if any(part in key for part in ("slot", "Adam", "OBJECT"))], keys
        assert not tfacts.diff(original, once).findings
        for load in (by_session, by_objects):
            serve = load(original)
            expected = [copied(serve()), copied(serve())]
            servers += ((f"{each.name} {load.__name__}", load(each), expected) for each in (once, twice))
    for turn in range(2):
        for place, serve, expected in servers:
            assert_same(copied(serve()), expected[turn], place)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
