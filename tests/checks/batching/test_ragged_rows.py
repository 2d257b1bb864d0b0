"""The proof for ragged values. The entries are the positive elements of each row of `x`, which has the shape [batch, 4]."""

import pytest
from checks.batching.row_programs import build

SPLITS = {"row_partition_types": ["ROW_SPLITS"]}


class Ragged:
    """As `tf.RaggedTensor.from_value_rowids`."""

    def __init__(self, tf, x, threshold=0.0, **counting):
        where = tf.Where(tf.Greater(x, threshold), made="n")
        self.tf, self.rows, self.values = tf, tf.batch(x), tf.GatherNd(x, where)
        self.ids = tf.StridedSlice(where, [0, 0], [0, 1], [1, 1], begin_mask=1, end_mask=1, shrink_axis_mask=2)
        size = tf.Minimum(self.rows, tf.Maximum(self.rows, tf.Max(self.ids, 0) + 1))
        self.lengths = tf.DenseBincount(self.ids, size, tf.Fill([0], 0), **counting)
        self.splits = self.splits_of(self.lengths)
        self.starts, self.ends = self.splits[:-1], self.splits[1:]

    def splits_of(self, lengths, first=0, **summing):
        return self.tf.ConcatV2([first], self.tf.Cumsum(lengths, 0, **summing), 0)

    def dense(self, values=None, splits=None, width=3):
        values, splits = values or self.values, splits or self.splits
        return self.tf.RaggedTensorToTensor([-1, width], values, 0.0, splits, made="t", **SPLITS)

    def repeated(self, lengths=None, longest=None, compare="Less"):
        """As `tf.repeat(range(batch), lengths)`."""
        tf, lengths = self.tf, lengths or self.ends - self.starts
        width = tf.Maximum(0, tf.Max(longest or lengths, 0))
        mask = getattr(tf, compare)(tf.Range(0, width, 1), tf.ExpandDims(lengths, 1))
        tiled = tf.Tile(tf.ExpandDims(tf.Range(0, self.rows, 1), 1), tf.Pack(1, width))
        kept = tf.Squeeze(tf.Where(tf.Reshape(mask, [-1]), made="n"), squeeze_dims=[1])
        return tf.GatherV2(tf.Reshape(tiled, [-1]), kept, 0)

    def sums(self, values=None, **repeating):
        return self.tf.UnsortedSegmentSum(values or self.values, self.repeated(**repeating), self.rows)

    def sliced(self, starts, ends, values=None):
        splits, positions = self.tf.RaggedRange(starts, ends, 1, made="nn")
        return self.dense(self.tf.GatherV2(values or self.values, positions, 0), splits)

    def ngrams(self, padding):
        return self.dense(*self.tf.StringNGrams(self.values, self.splits, made="tn", pad_width=padding))

    def filled(self, value):
        return self.tf.Fill(self.tf.Shape(self.values), value, made="t")

    def counts(self, size):
        return self.tf.RaggedBincount(self.splits, self.tf.Cast(self.values, made="n"), size, self.tf.Fill([0], 0))


def characters(tf, x, stride):
    splits, codes = tf.UnicodeDecode(tf.Sum(x, 1), made="nn")
    column = tf.ExpandDims(codes, 1)
    size = tf.Shape(column)[0]
    texts = tf.UnicodeEncode(tf.Reshape(column, tf.Pack(size)), tf.Range(0, size + 1, 1) * stride, made="t")
    return tf.RaggedTensorToTensor([-1, 3], texts, 0.0, splits, made="t", **SPLITS)


def crossed(tf, x, other):
    indices, values, shape = tf.SparseCross(x, other, made="ntn", N=0)
    return tf.SparseToDense(indices, shape, values, 0.0, made="t")


def embedded(tf, x, *, table=None, default=0, sizes=None, fills=True, least=2):
    """As `tf.nn.safe_embedding_lookup_sparse`, for the ids from `least` up."""
    indices, shape = tf.Where(tf.Greater(x, 0.0), made="n"), sizes or tf.Shape(x)
    ids = tf.Cast(tf.GatherNd(x, indices), made="n")
    indices, shape = tf.SparseReshape(indices, shape, tf.Pack(tf.batch(x), -1), made="nn")
    kept = tf.Reshape(tf.Where(tf.Greater(ids, least), made="n"), [-1])
    indices, ids = tf.GatherV2(indices, kept, 0), tf.GatherV2(ids, kept, 0)
    if fills:
        indices, ids, _, _ = tf.SparseFillEmptyRows(indices, ids, shape, default, made="nncn")
    distinct, places = tf.Unique(ids, made="nn")
    rows = tf.StridedSlice(indices, [0, 0], [0, 1], [1, 1], begin_mask=1, end_mask=1, shrink_axis_mask=2)
    sums = tf.SparseSegmentSum(tf.GatherV2(table or tf.weights(9, 4), distinct, 0), places, rows)
    return tf.Reshape(sums, tf.Shape(x))


def through_sparse(tf, r, width=None):
    indices, values, shape = tf.RaggedTensorToSparse(r.splits, r.values, made="ntn")
    dense = tf.SparseToDense(indices, tf.Pack(r.rows, 4), values, 0.0, made="t")
    return dense * tf.Cast(shape[1], made="t") if width else dense


ROW_WISE = {
    "lengths": lambda tf, x, r: r.ends - r.starts,
    "dense": lambda tf, x, r: r.dense(),
    "sum": lambda tf, x, r: r.sums(),
    "mean": lambda tf, x, r: tf.RealDiv(r.sums(), r.sums(r.filled(1.0))),
    "first two": lambda tf, x, r: r.sliced(r.starts, tf.Minimum(r.starts + 2, r.ends)),
    "last two": lambda tf, x, r: r.sliced(tf.Maximum(r.ends + -2, r.starts), r.ends),
    "n-grams": lambda tf, x, r: r.ngrams(0),
    "counts": lambda tf, x, r: r.counts(5),
    "characters": lambda tf, x, r: characters(tf, x, 1),
    "cross": lambda tf, x, r: crossed(tf, x, x),
    "sparse": lambda tf, x, r: through_sparse(tf, r),
    "embeddings": lambda tf, x, r: embedded(tf, x),
}

NEAR_MISSES = {
    "starts": lambda tf, x, r: r.starts,
    "sum of offsets": lambda tf, x, r: r.ends + r.starts,
    "offsets of others": lambda tf, x, r: Ragged(tf, x, 1.0).ends - r.starts,
    "as wide as the longest": lambda tf, x, r: tf.Mean(r.dense(width=-1), 1),
    "splits of others": lambda tf, x, r: r.dense(splits=Ragged(tf, x, 1.0).splits),
    "splits from 1": lambda tf, x, r: r.dense(splits=r.splits_of(r.lengths, 1)),
    "splits a row late": lambda tf, x, r: r.dense(splits=r.splits_of(r.lengths, exclusive=True)),
    "splits from the end": lambda tf, x, r: r.dense(splits=r.splits_of(r.lengths, reverse=True)),
    "binary lengths": lambda tf, x, r: Ragged(tf, x, binary_output=True).dense(),
    "either splits": lambda tf, x, r: r.dense(splits=tf.repeat(2, lambda _, s: [tf.Neg(s)], r.splits)[0]),
    "fixed number": lambda tf, x, r: r.dense(tf.EnsureShape(r.values, shape="#tf_type.shape<5>")),
    "sum of ids": lambda tf, x, r: r.sums(r.repeated()),
    "sum of the number": lambda tf, x, r: r.sums(r.filled(tf.Size(r.values))),
    "sum of the batch size": lambda tf, x, r: r.sums(r.filled(r.rows)),
    "ids of reversed lengths": lambda tf, x, r: r.sums(lengths=tf.ReverseV2(r.lengths, [0])),
    "ids cut short": lambda tf, x, r: r.sums(longest=Ragged(tf, x, 1.0).lengths),
    "ids of the rest": lambda tf, x, r: r.sums(compare="Greater"),
    "slice past the end": lambda tf, x, r: r.sliced(r.starts, r.starts + 2),
    "slice before the start": lambda tf, x, r: r.sliced(tf.Minimum(r.starts + -1, r.ends), r.ends),
    "slice of others": lambda tf, x, r: r.sliced(r.starts, r.ends, Ragged(tf, x, -1.0).values),
    "padded n-grams": lambda tf, x, r: r.ngrams(1),
    "counts up to the largest": lambda tf, x, r: tf.Mean(r.counts(tf.Cast(tf.Max(r.values, 0), made="n")), 1),
    "pairs of characters": lambda tf, x, r: characters(tf, x, 2),
    "cross with a constant": lambda tf, x, r: crossed(tf, x, tf.weights(2, 1)),
    "times the sparse width": lambda tf, x, r: through_sparse(tf, r, width=True),
    "embeddings of rows": lambda tf, x, r: embedded(tf, x, table=x),
    "embeddings with empty rows": lambda tf, x, r: embedded(tf, x, fills=False),
    "embeddings of the batch size": lambda tf, x, r: embedded(tf, x, default=r.rows),
    "embeddings with a false width": lambda tf, x, r: embedded(tf, x, sizes=tf.Pack(r.rows, 2)),
    "embeddings above all ids": lambda tf, x, r: embedded(tf, x, least=tf.Max(r.lengths, 0)),
}


def is_proven(body):
    model = build(lambda tf, x: body(tf, x, Ragged(tf, x)), "?x4")
    return model.query("batching_verdict").rows[0][1] == "safe"


@pytest.mark.parametrize("name", ROW_WISE)
def test_a_row_wise_use_is_proven(name):
    assert is_proven(ROW_WISE[name])


@pytest.mark.parametrize("name", NEAR_MISSES)
def test_a_near_miss_is_not(name):
    assert not is_proven(NEAR_MISSES[name])
