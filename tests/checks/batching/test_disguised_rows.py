"""Programs that look row-wise and are not, and the reverse."""

import pytest
from checks.batching.row_programs import batching_findings, build
from graphs import FLOAT, const, floats, meta_graph, node, save, signature

import tfacts


def is_hidden(tf):
    return tf.Greater(tf.Sum(tf.weights(2), 0), 0.5)


def as_float(tf, value):
    return tf.Cast(value, made="t")


def contrast(tf, x):
    unranked = tf.cond(is_hidden(tf), lambda y: y, lambda y: tf.ExpandDims(y, -1), x)
    return tf.EnsureShape(tf.AdjustContrastv2(unranked, 2.0), shape="#tf_type.shape<?x3x4>")


def rows_as_classes(tf, x):
    scores = tf.Sum(x, [1, 2])
    return tf.SoftmaxCrossEntropyWithLogits(scores, tf.ExpandDims(scores, 1), made="tt")[0]


def has_pairs(tf, x):
    return x * as_float(tf, tf.Greater(tf.batch(x) * (tf.batch(x) - 1), 0))


def size_of_items(tf, x):
    lists = [tf.TensorListReserve(tf.Pack(size), 1, made="l") for size in (tf.batch(x), 2)]
    first, second = tf.function(lambda one, _: one, "ll"), tf.function(lambda _, other: other, "ll")
    either = tf.If(is_hidden(tf), *lists, made="l", is_stateless=True, then_branch=first, else_branch=second)
    return x * as_float(tf, tf.Size(tf.TensorListStack(either, -1, made="t")))


def uneven_rows(tf, x):
    return tf.map(lambda row: as_float(tf, tf.Where(tf.Greater(row, 0.0), made="n")), x)


def short_table(tf, x):
    return x + tf.GatherV2([0.0] * 5, tf.batch(x), 0)


def sum_of_pairs(tf, x):
    ids = tf.Tile(tf.Range(0, tf.batch(x), 1), tf.Pack(tf.batch(x)))
    return tf.UnsortedSegmentSum(tf.GatherV2(x, ids, 0), ids, tf.batch(x))


@pytest.mark.parametrize(
    "program", [contrast, rows_as_classes, has_pairs, size_of_items, uneven_rows, sum_of_pairs, short_table]
)
def test_it_is_not_proven(program):
    assert build(program, "?x3x4").query("batching_verdict").rows[0][1] != "safe"


def diagonal(tf, x):
    return tf.MatrixDiagPart(tf.MatMul(x, x, transpose_b=True))


def second_half(tf, x):
    both = tf.ConcatV2(x, tf.Tanh(x), 0)
    return tf.StridedSlice(both, tf.Pack(tf.batch(x)), [0], [1], end_mask=1)


def last_rows(tf, x):
    return tf.StridedSlice(x, tf.Pack(tf.Neg(tf.batch(x))), [0], [1], end_mask=1)


def identity_matrix(tf, x):
    return tf.MatMul(tf.OneHot(tf.Range(0, tf.batch(x), 1), tf.batch(x), 1.0, 0.0, made="t"), x)


@pytest.mark.parametrize("program", [diagonal, second_half, last_rows, identity_matrix])
def test_it_is_no_error(program):
    assert build(program, "?x4").query("batching_verdict").rows[0][1] != "unsafe"


def causes(folder, graph):
    graph += const("zero", "int_val: 0", "INT32") + const("one", "float_val: 1") + node("x", "Placeholder", dtype=FLOAT)
    ends = signature("serving_default", {"x": ("x:0", "FLOAT", [-1])}, {"y": "y:0"})
    return [each.cause for each in batching_findings(tfacts.load(save(folder, meta_graph(graph, ends))))]


def test_a_merge_tells_which_branch_ran(tmp_path):
    graph = [
        floats("most", "Max", "x", "zero") + floats("test", "Greater", "most", "one"),
        floats("switch", "Switch", "one", "test") + floats("merge", "Merge", "switch:0", "switch:1", N="i: 2"),
        node("port", "Cast", "merge:1", SrcT="type: DT_INT32", DstT=FLOAT) + floats("y", "Mul", "x", "port"),
    ]
    assert causes(tmp_path, "".join(graph)) == ["op"]


def test_a_check_that_is_only_waited_for_can_refuse_a_large_batch(tmp_path):
    graph = [
        floats("rows", "Size", "x") + node("count", "Cast", "rows", SrcT="type: DT_INT32", DstT=FLOAT),
        floats("power", "Exp", "count") + floats("check", "CheckNumerics", "power", message='s: "large"'),
        floats("y", "Neg", "x", "^check"),
    ]
    assert causes(tmp_path, "".join(graph)) == ["side-size"]
