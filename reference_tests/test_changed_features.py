"""`diff` calls a changed feature an error just when TensorFlow no longer parses some example that it parsed."""

from itertools import product

import pytest

import tfacts

tf = pytest.importorskip("tensorflow")

SPECS = [
    *(tf.io.FixedLenFeature(shape, tf.int64) for shape in ([], [4], [2, 2])),
    tf.io.FixedLenFeature([1], tf.int64, [0]),
    tf.io.FixedLenSequenceFeature([2], tf.int64, allow_missing=True),
    tf.io.RaggedFeature(tf.int64),
    tf.io.VarLenFeature(tf.float32),
]


def examples():
    yield tf.train.Example().SerializeToString()
    for field, count in product(("int64_list", "float_list"), range(1, 7)):
        example = tf.train.Example()
        getattr(example.features.feature["f"], field).value.extend([1] * count)
        yield example.SerializeToString()


def export(spec, folder):
    """The model, and the examples that it parses."""

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)])
    def serve(serialized):
        parsed = tf.io.parse_example(serialized, {"f": spec})["f"]
        return tf.cast(tf.reduce_sum(getattr(parsed, "values", parsed)), tf.float32)

    def parses(example):
        try:
            serve([example])
        except tf.errors.InvalidArgumentError:
            return False
        return True

    tf.saved_model.save(tf.Module(), str(folder), serve)
    return tfacts.load(folder), set(filter(parses, examples()))


def test_errors_are_the_changes_that_refuse_old_examples(tmp_path):
    releases = [(spec, *export(spec, tmp_path / str(number))) for number, spec in enumerate(SPECS)]
    for (was, old, sent), (spec, new, taken) in product(releases, repeat=2):
        errors = [each.message for each in tfacts.diff(old, new).findings if each.severity == "error"]
        assert bool(errors) != (sent <= taken), (was, spec, errors)
