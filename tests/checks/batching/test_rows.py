"""The proof, for each family of ops. `x` has the shape [batch, 3, 4], and `i` is an integer for each row."""

import pytest
from checks.batching.row_programs import verdict

SAME = {"strides": [1, 1, 1, 1], "padding": '"SAME"'}


def steps_first(tf, x):
    return tf.Transpose(x, [1, 0, 2])


def batch_norm(tf, x, channels, **attributes):
    ones = tf.Fill(tf.Pack(channels), 1.0, made="t")
    return tf.FusedBatchNormV3(x, ones, ones, tf.weights(4), tf.weights(4), made="tttttt", **attributes)[0]


def layer_norm_as_batch_norm(tf, x):
    rows = tf.batch(x) * 3
    normal = batch_norm(tf, tf.Reshape(x, tf.Pack(1, rows, 4, 1)), rows, data_format='"NCHW"', is_training=True)
    return tf.Reshape(normal, tf.Shape(x))


def numbers(tf, x):
    return tf.Range(0, tf.batch(x), 1)


def floats(tf, value):
    return tf.Cast(value, made="t")


def positive_part(tf, x):
    where = tf.Where(tf.Greater(x, 0.0), made="n")
    return tf.ScatterNd(where, tf.Log(tf.GatherNd(x, where)), tf.Shape(x), made="t")


def sums_by_row(tf, x, column):
    where = tf.Where(tf.Greater(x, 0.0), made="n")
    masks = {"begin_mask": 1, "end_mask": 1, "shrink_axis_mask": 2}
    ids = tf.StridedSlice(where, [0, column], [0, column + 1], [1, 1], **masks)
    return tf.UnsortedSegmentSum(tf.GatherNd(x, where), ids, tf.batch(x))


def cropped(tf, x, images):
    return tf.CropAndResize(tf.ExpandDims(x, 3), tf.Sum(x, 1), images, [2, 2])


def block_lstm(tf, steps, state):
    weights = [tf.weights(8, 16), *[tf.weights(4)] * 3, tf.weights(16)]
    return steps_first(tf, tf.BlockLSTM(3, steps, state, state, *weights, made="ttttttt")[6])


def searched(tf, bounds, i):
    return tf.Reshape(tf.LowerBound(tf.ExpandDims(bounds, 0), tf.ExpandDims(i, 0), made="n"), [-1])


def by_number(tf, x, body, items=None):
    def step(counter, items, results, x):
        number = tf.TensorListGetItem(items, counter, tf.Fill([0], 0), made="n")
        return items, tf.TensorListSetItem(results, counter, body(x, number)), x

    items = tf.TensorListFromTensor(items or numbers(tf, x), tf.Fill([0], 0), made="l")
    results = tf.TensorListReserve(-1, tf.batch(x), made="l")
    return tf.TensorListStack(tf.repeat(tf.batch(x), step, items, results, x)[1], -1, made="t")


CASES = {
    # Elementwise ops and broadcasting
    "bias": ("safe", lambda tf, x, i: tf.Tanh(x + tf.weights(4))),
    "broadcast constant": ("safe", lambda tf, x, i: x * tf.weights(1, 3, 1)),
    "constant with rows": ("AddV2 one-size", lambda tf, x, i: x + tf.weights(5, 3, 4)),
    "outer difference": ("Sub pairs", lambda tf, x, i: tf.ExpandDims(i, 1) - i),
    "unknown op": ("Opaque?", lambda tf, x, i: tf.Opaque(tf.Opaque(x) + x)),
    "mixing after a doubt": ("Mean combines", lambda tf, x, i: x - tf.Mean(tf.RandomUniform(tf.Shape(x), made="t") + x, 0)),
    # Ops along axes
    "mean of a row": ("safe", lambda tf, x, i: x - tf.Mean(x, [1, -1], keep_dims=True)),
    "mean of rows": ("Mean combines", lambda tf, x, i: tf.Softmax(x - tf.Mean(x - tf.Mean(x, 0), 0))),
    "sum before the rows": ("safe", lambda tf, x, i: tf.Sum(steps_first(tf, x), 0)),
    "softmax of a row": ("safe", lambda tf, x, i: tf.Softmax(x)),
    "softmax of rows": ("Softmax combines", lambda tf, x, i: tf.Softmax(floats(tf, i))),
    "running sum": ("Cumsum combines", lambda tf, x, i: tf.Cumsum(x, -3)),
    "reversed steps": ("safe", lambda tf, x, i: tf.ReverseV2(x, [1])),
    "reversed rows": ("ReverseV2 moves", lambda tf, x, i: tf.ReverseV2(x, [0])),
    "reversed and back": ("ReverseV2?", lambda tf, x, i: tf.ReverseV2(tf.Tanh(tf.ReverseV2(x, [0])), [0])),
    "only the shape of a mean": ("safe", lambda tf, x, i: x + tf.ZerosLike(tf.Mean(x, 0))),
    # Products
    "dense": ("safe", lambda tf, x, i: tf.MatMul(tf.Sum(x, 1), tf.weights(2, 4), transpose_b=True)),
    "attention in a row": ("safe", lambda tf, x, i: tf.BatchMatMulV2(tf.BatchMatMulV2(x, x, adj_y=True), x)),
    "similar rows": ("MatMul pairs", lambda tf, x, i: tf.MatMul(*[tf.Sum(x, 1)] * 2, transpose_b=True)),
    "covariance": ("MatMul combines", lambda tf, x, i: tf.BatchMatMulV2(x, tf.MatMul(*[tf.Sum(x, 1)] * 2, transpose_a=True))),
    "einsum in a row": ("safe", lambda tf, x, i: tf.Einsum(steps_first(tf, x), x, equation='"tbd,bsd->bts"')),
    "einsum over rows": ("Einsum combines", lambda tf, x, i: tf.Einsum(x, x, equation='"btd,ctd->btd"')),
    # Layers
    "convolution": ("safe", lambda tf, x, i: tf.Conv2D(tf.ExpandDims(x, 1), tf.weights(1, 3, 4, 2), **SAME)),
    "convolution over rows": ("Conv2D combines", lambda tf, x, i: tf.Conv2D(tf.ExpandDims(x, 0), tf.weights(3, 1, 4, 2), **SAME)[0]),
    "frozen batch norm": ("safe", lambda tf, x, i: batch_norm(tf, tf.ExpandDims(x, 1), 4, is_training=False)),
    "training batch norm": ("FusedBatchNormV3 training", lambda tf, x, i: batch_norm(tf, tf.ExpandDims(x, 1), 4)),
    "rows as channels": ("safe", lambda tf, x, i: layer_norm_as_batch_norm(tf, x)),
    # Reshapes and repeats
    "flattened and restored": ("safe", lambda tf, x, i: tf.Reshape(tf.Softmax(tf.Reshape(x, [-1, 4])), [-1, 3, 4])),
    "flattened twice": ("safe", lambda tf, x, i: tf.Reshape(tf.Reshape(tf.Reshape(steps_first(tf, x), [-1, 4]), [-1]), [3, -1, 4])[0]),
    "restored in the wrong order": ("Reshape moves", lambda tf, x, i: tf.Reshape(tf.Reshape(steps_first(tf, x), [-1, 4]), [-1, 3, 4])),
    "reshaped and back": ("Reshape?", lambda tf, x, i: tf.Reshape(tf.Reshape(x, [12, -1]), [-1, 3, 4])),
    "tiled for repeated": ("Reshape moves", lambda tf, x, i: tf.Reshape(tf.Tile(x, [2, 1, 1]), [-1, 2, 3, 4])),
    "two towers": ("safe", lambda tf, x, i: tf.Mul(*tf.Split(0, tf.Softmax(tf.ConcatV2(x, x * 2.0, 0)), made="tt"))),
    "joined features": ("safe", lambda tf, x, i: tf.Pack(tf.ConcatV2(x, x, -1), tf.Pad(x, [[0, 0], [0, 0], [2, 2]]), axis=1)),
    # Slices and gathers
    "first row": ("StridedSlice moves", lambda tf, x, i: x - x[0]),
    "rows backwards": ("StridedSlice moves", lambda tf, x, i: x[::-1]),
    "long prefix": ("StridedSlice?", lambda tf, x, i: x[:1000]),
    "all rows": ("safe", lambda tf, x, i: x[: tf.batch(x)]),
    "embedding": ("safe", lambda tf, x, i: tf.GatherV2(tf.weights(9, 2), i, 0)),
    "step of each row": ("safe", lambda tf, x, i: tf.GatherV2(x, i, 1, batch_dims=1)),
    "steps of all rows": ("GatherV2 pairs", lambda tf, x, i: tf.GatherV2(x, i, 1)),
    "row by index": ("GatherV2 moves", lambda tf, x, i: tf.GatherV2(x, i, 0)),
    "own row": ("safe", lambda tf, x, i: tf.GatherNd(x, tf.Pack(numbers(tf, x), i, axis=1))),
    "own row as a column": ("Pack?", lambda tf, x, i: tf.GatherNd(x, tf.Pack(i, numbers(tf, x), axis=1))),
    "flat offsets": ("Mul?", lambda tf, x, i: tf.GatherV2(tf.Reshape(x, [-1, 4]), numbers(tf, x) * 3 + i, 0)),
    # The batch size, and the positions of rows
    "filled": ("safe", lambda tf, x, i: tf.Fill(tf.Pack(tf.batch(x), 8), 2.0, made="t")),
    "tiled token": ("safe", lambda tf, x, i: tf.ConcatV2(tf.Tile(tf.weights(1, 1, 4), tf.Pack(tf.batch(x), 1, 1)), x, 1)),
    "scaled by the batch size": ("Cast size", lambda tf, x, i: x * floats(tf, tf.batch(x))),
    "scaled by the width": ("safe", lambda tf, x, i: x * floats(tf, tf.Shape(x)[1])),
    "filled with the batch size": ("Fill size", lambda tf, x, i: tf.Fill(tf.Shape(i), tf.batch(x))),
    "half the batch size": ("FloorDiv?", lambda tf, x, i: tf.OneHot(i, tf.FloorDiv(tf.batch(x), 2), 1.0, 0.0, made="t")),
    "square": ("Fill output-width", lambda tf, x, i: tf.Fill(tf.Pack(tf.batch(x), tf.batch(x)), 2.0, made="t")),
    "numbered": ("AddV2 position", lambda tf, x, i: i + numbers(tf, x)),
    "seeded noise": ("StatelessRandomNormal position", lambda tf, x, i: x + tf.StatelessRandomNormal(tf.Shape(x), [1, 2], made="t")),
    "seeded constant": ("safe", lambda tf, x, i: x + tf.StatelessRandomNormal([4], [1, 2], made="t")),
    "noise": ("RandomUniform?", lambda tf, x, i: x + tf.RandomUniform(tf.Shape(x), made="t")),
    "idle dropout": ("safe", lambda tf, x, i: x * floats(tf, tf.Greater(tf.RandomUniform(tf.Shape(x), made="t"), 0.0))),
    "counted": ("Sum size", lambda tf, x, i: x * tf.Sum(tf.OnesLike(x), 0)),
    # Single ops
    "crop of its own image": ("safe", lambda tf, x, i: cropped(tf, x, numbers(tf, x))),
    "crop of any image": ("CropAndResize?", lambda tf, x, i: cropped(tf, x, i)),
    "fused LSTM": ("safe", lambda tf, x, i: block_lstm(tf, steps_first(tf, x), tf.Sum(x, 1))),
    "fused LSTM over the rows": ("BlockLSTM?", lambda tf, x, i: steps_first(tf, block_lstm(tf, x, tf.weights(3, 4)))),
    "search in a constant": ("safe", lambda tf, x, i: searched(tf, [1, 5], i)),
    "search in the rows": ("LowerBound?", lambda tf, x, i: searched(tf, i, i)),
    "buckets": ("safe", lambda tf, x, i: tf.BoostedTreesBucketize(floats(tf, i), [0.5, 1.5], made="n")),
    "buckets up to the largest": ("Max?", lambda tf, x, i: tf.BoostedTreesBucketize(floats(tf, i), tf.Max(x, [0, 1]), made="n")),
    # A map over the numbers of the rows
    "row by its number": ("safe", lambda tf, x, i: by_number(tf, x, lambda x, n: x[n])),
    "row before its number": ("StridedSlice?", lambda tf, x, i: by_number(tf, x, lambda x, n: x[n - 1])),
    "row by another number": ("StridedSlice moves", lambda tf, x, i: by_number(tf, x, lambda x, n: x[n], i)),
    "row times its number": ("Cast?", lambda tf, x, i: by_number(tf, x, lambda x, n: x[n] * floats(tf, n))),
    # Sparse entries
    "rows summed by key": ("UnsortedSegmentSum combines", lambda tf, x, i: tf.GatherV2(tf.UnsortedSegmentSum(x, i, 9), i, 0)),
    "entries put back": ("safe", lambda tf, x, i: positive_part(tf, x)),
    "entries summed by row": ("safe", lambda tf, x, i: sums_by_row(tf, x, 0)),
    "entries summed by column": ("StridedSlice?", lambda tf, x, i: sums_by_row(tf, x, 1)),
}  # fmt: skip


@pytest.mark.parametrize("name", CASES)
def test_an_op_keeps_or_mixes_rows(name):
    expected, body = CASES[name]
    assert verdict(body, "?x3x4", "?xi32") == expected


def test_a_dimension_of_any_size_is_merged_with_the_rows_and_restored():
    def restored(tf, x, flat):
        return tf.Reshape(tf.Softmax(tf.Reshape(flat, [-1, 4])), tf.Shape(x))

    assert verdict(lambda tf, x: restored(tf, x, x), "?x?x4") == "safe"
    assert verdict(lambda tf, x: restored(tf, x, steps_first(tf, x)), "?x?x4") == "Reshape moves"


def test_of_an_unknown_rank_only_elementwise_ops_are_proven():
    assert verdict(lambda tf, x: tf.Tanh(x * x + 2.0), "*") == "safe"
    assert verdict(lambda tf, x: x + tf.weights(4), "*") == "AddV2?"
    assert verdict(lambda tf, x: tf.Softmax(x), "*") == "Softmax?"
