"""Common ways to break a batch, mixing that may cancel, and which op is blamed. `x` has the shape [batch, 4]."""

import pytest
from checks.batching.row_programs import batching_findings, build


def column(tf, x):
    return tf.Sum(x, 1, keep_dims=True)


def ids(tf, x):
    return tf.ArgMax(x, 1)


def positive_rows(tf, x):
    return tf.GatherNd(x, tf.Where(tf.Greater(tf.Sum(x, 1), 0.0), made="n"))


def positive_elements(tf, x):
    return tf.GatherNd(x, tf.Where(tf.Greater(x, 0.0), made="n"))


def looked_up_once(tf, x):
    values, places = tf.Unique(ids(tf, x), made="nn")
    return tf.GatherV2(tf.GatherV2(tf.weights(4, 2), values, 0), places, 0)


def scaled_by_maximum(tf, x):
    most = tf.Max(x, [0, 1])
    return tf.Exp(x - most) * most


def called(body):
    return lambda tf, x: tf.call(tf.function(lambda y: body(tf, y), "t"), x)


CASES = {
    "stable softmax": ("warning cancel Max", lambda tf, x: tf.Softmax(x - tf.Max(x, [0, 1]))),
    "with a temperature": ("warning cancel Max", lambda tf, x: tf.Exp((x - tf.StopGradient(tf.Max(x, [0, 1]))) * 0.5)),
    "maximum alone": ("error combines Max", lambda tf, x: x - tf.Max(x, [0, 1])),
    "maximum used twice": ("error combines Max", scaled_by_maximum),
    "slices put back": ("warning cancel StridedSlice", lambda tf, x: tf.ConcatV2(x[:1], x[1:], 0)),
    "slices swapped": ("error moves StridedSlice", lambda tf, x: tf.ConcatV2(x[1:], x[:1], 0)),
    "squeezed output": ("error squeezed-output Squeeze", lambda tf, x: tf.Tanh(tf.Squeeze(column(tf, x)))),
    "squeezed and restored": ("warning squeeze Squeeze", lambda tf, x: tf.Reshape(tf.Squeeze(column(tf, x)), [-1])),
    "squeezed on an axis": ("", lambda tf, x: tf.Squeeze(column(tf, x), squeeze_dims=[1])),
    "filtered rows": ("error filtered-output Where", called(positive_rows)),
    "maybe one of each row": ("warning filter GatherNd", positive_elements),
    "mean of a mask": ("error combines Mean", lambda tf, x: x - tf.Mean(positive_elements(tf, x), 0)),
    "distinct values": ("error filtered-output Unique", lambda tf, x: tf.Unique(ids(tf, x), made="nn")[0]),
    "numbers of distinct values": ("error combines Unique", lambda tf, x: tf.Unique(ids(tf, x), made="nn")[1]),
    "looked up once": ("warning unique Unique", looked_up_once),
    "own range": ("error range QuantizeAndDequantizeV2", lambda tf, x: tf.QuantizeAndDequantizeV2(x, 0.0, 1.0)),
    "table by row": ("error lookup GatherV2", lambda tf, x: tf.GatherV2(tf.weights(9), tf.Range(0, tf.batch(x), 1), 0)),
    "size in a call": ("error size Fill", called(lambda tf, x: tf.Fill(tf.Pack(tf.batch(x)), tf.batch(x)))),
    "scalar in a call": ("error scalar-output Sum", called(lambda tf, x: tf.Sum(x, [0, 1]))),
}


def described(model):
    return ", ".join(f"{each.severity} {each.cause} {each.path[-1].text}" for each in batching_findings(model))


@pytest.mark.parametrize(("expected", "body"), CASES.values(), ids=CASES)
def test_the_finding_names_the_cause_and_the_op(expected, body):
    assert described(build(body, "?x4")) == expected


@pytest.mark.parametrize("attributes", [{"range_given": True}, {"axis": 0}])
def test_a_quantizer_with_no_common_range_is_no_error(attributes):
    assert "error" not in described(build(lambda tf, x: tf.QuantizeAndDequantizeV2(x, 0.0, 1.0, **attributes), "?x4"))


@pytest.mark.parametrize(
    "body", [lambda tf, x: tf.BiasAdd(x, tf.weights(3)), lambda tf, x: tf.Reshape(x, tf.Pack(tf.batch(x), 3))]
)
def test_a_signature_that_always_fails_is_unsafe_and_gets_one_finding(body):
    model = build(body, "?x4")
    assert [each.rule for each in model.check(["batching"]).findings] == ["shape-conflict"]
    assert [row[1] for row in model.query("batching_verdict").rows] == ["unsafe"]
