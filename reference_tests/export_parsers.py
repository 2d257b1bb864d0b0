"""Exports signatures that parse examples, and prints as JSON which features each fails without.

python export_parsers.py FOLDER
"""

import json
import sys

import tensorflow as tf

io, raw = tf.io, tf.raw_ops
FLOAT = tf.float32
FEATURES = {
    "a": io.FixedLenFeature([1], FLOAT),
    "b": io.FixedLenFeature([], FLOAT, default_value=0.0),
    "c": io.FixedLenSequenceFeature([], FLOAT, allow_missing=True),
    "d": io.VarLenFeature(FLOAT),
    "e": io.RaggedFeature(FLOAT),
}
CONTEXT = {name: FEATURES[name] for name in "abde"}
LISTS = {
    "p": io.FixedLenSequenceFeature([], FLOAT),
    "q": io.FixedLenSequenceFeature([1], FLOAT, allow_missing=True),
    "r": io.VarLenFeature(FLOAT),
    "s": io.RaggedFeature(FLOAT),
}
MANY = {f"f{n:02}": io.FixedLenFeature([], FLOAT, default_value=None if n % 7 else 1.0) for n in range(70)}
NO_DEFAULT = tf.zeros([0])
OLD = {"dense_keys": ["a", "b"], "dense_shapes": [[1], [1]], "sparse_keys": ["d"], "sparse_types": [FLOAT]}
OLD_SEQUENCE = {
    **{f"context_{name}": value for name, value in OLD.items()},
    "feature_list_dense_keys": ["p", "q"],
    "feature_list_dense_types": [FLOAT, FLOAT],
    "feature_list_dense_shapes": [[], []],
    "feature_list_dense_missing_assumed_empty": ["q"],
    "feature_list_sparse_keys": ["r"],
    "feature_list_sparse_types": [FLOAT],
}
COUNTS = {"Ncontext_sparse": 1, "Ncontext_dense": 2, "Nfeature_list_sparse": 1, "Nfeature_list_dense": 2}


def defaults():
    return [tf.constant([], FLOAT), tf.constant([1.0])]


@tf.function
def helper(examples, default):
    return raw.ParseExample(serialized=examples, names=[], dense_defaults=[default, [1.0]], **OLD)


def dataset(examples):
    parsed = tf.data.Dataset.from_tensor_slices(examples).map(lambda one: io.parse_single_example(one, FEATURES)["a"])
    return parsed.reduce(tf.zeros([1]), tf.add)


# Each gives the parser, and the features and feature lists that it is sent.
CASES = {
    "v2": (lambda x: io.parse_example(x, FEATURES), FEATURES, ()),
    "v2_single": (lambda x: io.parse_single_example(x[0], FEATURES), FEATURES, ()),
    "many": (lambda x: io.parse_example(x, MANY), MANY, ()),
    "v1": (lambda x: raw.ParseExample(serialized=x, names=[], dense_defaults=defaults(), **OLD), "abd", ()),
    "single": (
        lambda x: raw.ParseSingleExample(serialized=x[0], dense_defaults=defaults(), num_sparse=1, **OLD),
        "abd",
        (),
    ),
    "called": (lambda x: helper(tf.reshape(x, [-1]), NO_DEFAULT), "abd", ()),
    "mapped": (lambda x: tf.map_fn(lambda one: io.parse_single_example(one, FEATURES)["a"], x, FLOAT), FEATURES, ()),
    "dataset": (dataset, FEATURES, ()),
    "sequence_v2": (lambda x: io.parse_sequence_example(x, CONTEXT, LISTS), CONTEXT, LISTS),
    "sequence_v2_single": (lambda x: io.parse_single_sequence_example(x[0], CONTEXT, LISTS), CONTEXT, LISTS),
    "sequence": (
        lambda x: raw.ParseSequenceExample(
            serialized=x, debug_name=[], context_dense_defaults=defaults(), **OLD_SEQUENCE, **COUNTS
        ),
        "abd",
        "pqr",
    ),
    "sequence_single": (
        lambda x: raw.ParseSingleSequenceExample(
            serialized=x[0], debug_name="", context_dense_defaults=defaults(), **OLD_SEQUENCE
        ),
        "abd",
        "pqr",
    ),
}


def signature(parse):
    def serve(examples, other):
        first = tf.nest.flatten(parse(examples), expand_composites=True)[0]
        return {"y": tf.reduce_sum(tf.cast(first, FLOAT)), "other": tf.identity(other)}

    return tf.function(serve).get_concrete_function(*[tf.TensorSpec([None], tf.string)] * 2)


def fails(function, features, lists):
    """A SequenceExample without lists is also an Example."""
    example = tf.train.SequenceExample()
    for name in features:
        example.context.feature[name].float_list.value.append(1.0)
    for name in lists:
        example.feature_lists.feature_list[name].feature.add().float_list.value.append(1.0)
    try:
        function(examples=tf.constant([example.SerializeToString()]), other=tf.constant([""]))
    except tf.errors.InvalidArgumentError:
        return True
    return False


def main(folder):
    module = tf.Module()
    module.captured = NO_DEFAULT
    functions = {name: signature(parse) for name, (parse, _, _) in CASES.items()}
    tf.saved_model.save(module, folder, functions)
    required = {}
    for name, (_, features, lists) in CASES.items():
        assert not fails(functions[name], features, lists), name
        required[name] = {
            each: fails(functions[name], set(features) - {each}, set(lists) - {each}) for each in (*features, *lists)
        }
    print(json.dumps(required))


if __name__ == "__main__":
    main(sys.argv[1])
