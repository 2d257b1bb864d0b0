"""Strings, lookups, and sparse and ragged tensors."""

import tensorflow as tf

from ..draft import Rows, require, step
from .indexing import indices_from, matrix_of

WORDS = ["a", "b", "cc", "a b", "b cc a", "", "d d"]


def words_of(draft, rows):
    """A vector with one text for each row."""
    if "words" in draft.inputs:
        return tf.reshape(draft.inputs["words"], [-1])
    return tf.gather(WORDS, indices_from(rows.per_row(), len(WORDS)))


def number_of(draft, texts):
    def looked_up():
        with tf.init_scope():
            pairs = tf.lookup.KeyValueTensorInitializer(WORDS, tf.range(len(WORDS), dtype=tf.int64))
            table = (
                tf.lookup.StaticHashTable(pairs, -1) if draft.chance() else tf.lookup.StaticVocabularyTable(pairs, 2)
            )
        draft.tracked.append(table)
        return table.lookup(texts)

    found = draft.one_of(
        length=lambda: tf.strings.length(texts),
        hash=lambda: tf.strings.to_hash_bucket_fast(texts, 7),
        match=lambda: tf.strings.regex_full_match(texts, ".*a.?"),
        table=looked_up,
    )
    return tf.cast(found, tf.float32)


@step(2)
def strings(draft, rows):
    texts = tf.gather(WORDS, indices_from(rows.tensor, len(WORDS)))

    def reduced():
        axis = draft.axis(rows)
        return tf.broadcast_to(tf.strings.reduce_join(texts, axis, keepdims=True), tf.shape(texts))

    def formatted():
        return texts + (tf.strings.format("{}", texts) if draft.slips() else "a")

    changed = draft.one_of(
        upper=lambda: tf.strings.strip(tf.strings.upper(texts)),
        replace=lambda: tf.strings.regex_replace(texts, "a", "bb"),
        substr=lambda: tf.strings.substr(texts, 0, 2),
        printed=lambda: tf.strings.as_string(indices_from(rows.tensor, 20)),
        reduce=reduced,
        format=formatted,
    )
    return rows.holding(number_of(draft, changed))


@step(3)
def tokens(draft, rows):
    """It slips by padding to the longest row, or by working along the tokens of all rows."""
    words = words_of(draft, rows)
    split = draft.one_of(
        split=lambda: tf.strings.split(words),
        bytes=lambda: tf.strings.bytes_split(words),
        unicode=lambda: tf.strings.unicode_split(words, "UTF-8"),
        ngrams=lambda: tf.strings.ngrams(tf.strings.split(words), [1, 2]),
    )
    return from_ragged(draft, split.with_flat_values(number_of(draft, split.flat_values)))


@step(2)
def ragged(draft, rows):
    x = matrix_of(draft, rows)
    made = draft.one_of(
        lengths=lambda: tf.RaggedTensor.from_tensor(x, indices_from(x[:, 0], tf.shape(x)[1] + 1)),
        mask=lambda: tf.ragged.boolean_mask(x, x > 0),
        range=lambda: tf.cast(tf.ragged.range(indices_from(x[:, 0], 4)), tf.float32),
    )
    return from_ragged(draft, made)


def from_ragged(draft, values):
    if draft.slips():
        return Rows(
            draft.one_of(
                longest=values.to_tensor,
                mean_of_padded=lambda: tf.reduce_sum(values.to_tensor(1.0), 1),
                last_of_padded=lambda: tf.pad(values.to_tensor(), [[0, 0], [1, 0]])[:, -1],
                running=lambda: tf.reduce_sum(values.with_values(tf.cumsum(values.values)), 1),
                backwards=lambda: values.with_values(values.values[::-1]).to_tensor(shape=[None, 2]),
                starts=lambda: tf.cast(values.row_starts(), tf.float32),
                row_ids=lambda: tf.reduce_sum(values.with_values(tf.cast(values.value_rowids(), tf.float32)), 1),
                no_count=lambda: tf.math.segment_sum(values.values, values.value_rowids()),
            )
        )
    return Rows(
        draft.one_of(
            padded=lambda: values.to_tensor(shape=[None, 3]),
            sum=lambda: tf.reduce_sum(values, 1),
            lengths=lambda: tf.cast(values.row_lengths(), tf.float32),
            sum_of_padded=lambda: tf.reduce_sum(values.to_tensor(), 1),
            head=lambda: values[:, :2].to_tensor(shape=[None, 2]),
            sparse=lambda: tf.reshape(tf.sparse.reduce_sum(values.to_sparse(), 1), [-1]),
        )
    )


@step(2)
def sparse(draft, rows):
    x = matrix_of(draft, rows)
    made, width = tf.sparse.from_dense(tf.nn.relu(x)), x.shape[1]
    require(width)
    ids = made.with_values(tf.cast(indices_from(made.values, 4), tf.int64))
    if draft.slips():
        dense = draft.one_of(
            sum=lambda: x + tf.sparse.reduce_sum(made, 0),
            running=lambda: tf.sparse.to_dense(made.with_values(tf.cumsum(made.values))),
            row_ids=lambda: tf.sparse.to_dense(made.with_values(tf.cast(made.indices[:, 0], tf.float32))),
            transposed=lambda: tf.reshape(tf.sparse.to_dense(tf.sparse.transpose(made)), tf.shape(x)),
            unfilled=lambda: tf.nn.embedding_lookup_sparse(draft.weights(4, 2), ids, None),
            adjoint=lambda: x @ tf.sparse.sparse_dense_matmul(made, x, adjoint_a=True),
        )
    else:
        dense = draft.one_of(
            dense=lambda: tf.sparse.to_dense(made),
            matmul=lambda: tf.sparse.sparse_dense_matmul(made, draft.weights(width, 2)),
            softmax=lambda: tf.sparse.to_dense(tf.sparse.softmax(made)),
            filled=lambda: tf.sparse.to_dense(tf.sparse.fill_empty_rows(made, 1.0)[0]),
            concat=lambda: tf.sparse.to_dense(tf.sparse.concat(1, [made, made])),
            embedding=lambda: tf.nn.safe_embedding_lookup_sparse(draft.weights(4, 2), ids),
        )
    return Rows(tf.ensure_shape(dense, [None, None]))


@step()
def parse(draft, rows):
    """It slips by keeping the padding to the longest row."""
    lists = [tf.train.Feature(float_list=tf.train.FloatList(value=range(1, count + 1))) for count in range(4)]
    examples = [tf.train.Example(features=tf.train.Features(feature={"many": each})) for each in lists]
    texts = tf.gather([each.SerializeToString() for each in examples], indices_from(rows.per_row(), 4))
    many = draft.one_of(
        sequence=lambda: tf.io.FixedLenSequenceFeature([], tf.float32, allow_missing=True),
        ragged=lambda: tf.io.RaggedFeature(tf.float32),
        sparse=lambda: tf.io.VarLenFeature(tf.float32),
    )
    parsed = tf.io.parse_example(texts, {"many": many, "one": tf.io.FixedLenFeature([2], tf.float32, [1.0, 2.0])})
    found = parsed["many"]
    if isinstance(found, tf.RaggedTensor):
        return from_ragged(draft, found)
    dense = tf.sparse.to_dense(found) if isinstance(found, tf.SparseTensor) else found
    if draft.slips():
        return Rows(draft.pick(dense, tf.reduce_sum(dense + 1, 1)))
    return Rows(parsed["one"]).plus(tf.reduce_sum(dense, 1))
