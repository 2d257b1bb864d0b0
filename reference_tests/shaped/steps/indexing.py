"""Gathers, scatters, masks and segments, whose indices come from the request."""

import tensorflow as tf

from ..draft import Rows, require, step


def indices_from(tensor, limit):
    return tf.cast(tf.abs(tensor) * 7.3, tf.int32) % limit


def matrix_of(draft, rows):
    x = rows.at(0).tensor
    return x if rows.rank == 2 else tf.stack([rows.per_row(), tf.cos(rows.per_row()), -rows.per_row()], 1)


@step(2)
def embed(draft, rows):
    ids = indices_from(rows.tensor, 4)
    if "ids" in draft.inputs and draft.chance():
        rows, ids = Rows(draft.inputs["ids"]), draft.inputs["ids"]
    width = draft.between(1, 3)
    if draft.chance(0.2):
        return Rows(tf.gather(draft.weights(width, 4), ids, axis=1), rows.axis + 1)
    return rows.holding(
        draft.one_of(
            gather=lambda: tf.gather(draft.weights(4, width), ids),
            variable=lambda: tf.nn.embedding_lookup(draft.variable(draft.floats(4, width)), ids),
            shards=lambda: tf.nn.embedding_lookup([draft.weights(2, width), draft.weights(2, width)], ids),
            gather_nd=lambda: tf.gather_nd(draft.weights(4, 4, width), tf.stack([ids, 3 - ids], -1)),
            one_hot=lambda: tf.one_hot(ids, 4),
        )
    )


@step(5)
def gather_in_row(draft, rows):
    x = matrix_of(draft, rows)
    count, width = draft.sizes(x)
    columns, own = indices_from(x, width), tf.range(count)
    if draft.slips():
        own = draft.one_of(
            backwards=lambda: tf.range(count - 1, -1, -1),
            first=lambda: tf.zeros([count], tf.int32),
            next=lambda: (own + 1) % count,
            capped=lambda: tf.minimum(own, 2),
            by_data=lambda: indices_from(x[:, 0], count),
            sorted=lambda: tf.argsort(x[:, 0]),
        )
    elif draft.chance(0.4):
        return Rows(
            draft.one_of(
                batch_dims=lambda: tf.gather(x, columns, batch_dims=1),
                negative_batch_dims=lambda: tf.gather(x, columns, axis=1, batch_dims=-1),
                nd_batch_dims=lambda: tf.gather_nd(x, columns[..., None], batch_dims=1),
                reverse_sequence=lambda: tf.reverse_sequence(x, columns[:, 0] + 1, 1, 0),
                sequence_mask=lambda: x * tf.sequence_mask(columns[:, 0], width, tf.float32),
                in_top_k=lambda: tf.cast(tf.math.in_top_k(columns[:, 0], x, 1), tf.float32),
                entropy=lambda: tf.nn.sparse_softmax_cross_entropy_with_logits(columns[:, 0], x),
                bincount=lambda: tf.cast(tf.math.bincount(columns % 3, None, 3, 3, axis=-1), tf.float32),
            )
        )

    def pairs():
        return tf.stack([own, columns[:, 0]], 1)

    return Rows(
        draft.one_of(
            rows=lambda: tf.gather(x, own),
            nd=lambda: tf.gather_nd(x, pairs()),
            flat=lambda: tf.gather(tf.reshape(x, [-1]), own[:, None] * width + columns),
            one_hot=lambda: tf.one_hot(own, count) @ x,
            scatter=lambda: tf.scatter_nd(pairs(), x[:, 0], tf.shape(x)),
            scatter_add=lambda: tf.tensor_scatter_nd_add(x, own[:, None], x),
            segments=lambda: tf.math.unsorted_segment_sum(x, own, count),
            sparse_segments=lambda: tf.sparse.segment_sum(x, own, tf.range(count)),
            stitch=lambda: x + tf.dynamic_stitch([tf.range(count), own], [x, -x]),
        )
    )


@step(2)
def look_across(draft, rows):
    """The indices are each row's own. It slips by using them on what belongs to all rows."""
    x = matrix_of(draft, rows)
    ids = indices_from(x[:, 0], 2)
    if not draft.slips():
        return rows.plus(tf.linalg.diag_part(tf.gather(tf.concat([x, -x], 1), ids, axis=1)))
    return rows.plus(
        draft.one_of(
            flat=lambda: tf.gather(tf.reshape(tf.concat([x, -x], 1), [-1]), ids),
            group_sum=lambda: tf.gather(tf.math.unsorted_segment_sum(x[:, 0], ids, 2), ids),
            histogram=lambda: tf.cast(tf.gather(tf.math.bincount(ids, minlength=2), ids), tf.float32),
            unique=lambda: tf.cast(tf.unique(ids).idx, tf.float32),
            longest=lambda: tf.reduce_mean(tf.sequence_mask(ids + 1, dtype=tf.float32), 1),
            ragged=lambda: tf.cast(tf.reduce_sum(tf.ragged.range(ids + 1).to_tensor(9), 1), tf.float32),
            sequence_across=lambda: tf.reverse_sequence(x, tf.fill([tf.shape(x)[1]], tf.shape(x)[0]), 0, 1)[:, 0],
            ranking=lambda: tf.cast(tf.math.top_k(x[:, 0], tf.shape(x)[0]).indices, tf.float32),
        )
    )


@step(2)
def select_and_restore(draft, rows):
    x = rows.at(0).tensor
    is_chosen = rows.per_row() > 0

    def changed(part):
        return tf.cumsum(part) if draft.slips() else tf.sin(part)

    def by_partition():
        sides = tf.cast(is_chosen, tf.int32)
        first, second = tf.dynamic_partition(x, sides, 2)
        return tf.dynamic_stitch(tf.dynamic_partition(tf.range(tf.shape(x)[0]), sides, 2), [changed(first), second])

    def by_unique():
        distinct, places = tf.unique(tf.reshape(tf.round(x), [-1]))
        return tf.reshape(tf.gather(changed(distinct), places), tf.shape(x))

    def by_order():
        order = tf.argsort(rows.per_row())
        return tf.gather(changed(tf.gather(x, order)), tf.math.invert_permutation(order))

    return Rows(
        draft.one_of(
            mask=lambda: tf.tensor_scatter_nd_update(x, tf.where(is_chosen), changed(tf.boolean_mask(x, is_chosen))),
            where=lambda: tf.scatter_nd(
                tf.where(x > 0), changed(tf.gather_nd(x, tf.where(x > 0))), tf.shape(x, tf.int64)
            ),
            partition=by_partition,
            unique=by_unique,
            order=by_order,
        )
    )


@step(2)
def entries(draft, rows):
    """The positive elements are listed, and then gathered by row. It slips by losing track of their rows."""
    x = matrix_of(draft, rows)
    where = tf.where(x > 0)
    values, count = tf.gather_nd(x, where), tf.shape(x, tf.int64)[0]
    if draft.slips():
        where, values = draft.one_of(
            values_backwards=lambda: (where, values[::-1]),
            places_backwards=lambda: (where[::-1], values),
            other_entries=lambda: (where, tf.gather_nd(x, tf.where(x[::-1] > 0))),
            count=lambda: (where, values / tf.cast(tf.size(values), tf.float32)),
            first_row=lambda: (where * [0, 1], values),
            by_column=lambda: (where, tf.gather(x[:, 0], where[:, 1] % count)),
        )
    return Rows(
        draft.one_of(
            scatter=lambda: tf.scatter_nd(where, values, tf.shape(x, tf.int64)),
            sum=lambda: tf.math.unsorted_segment_sum(values, where[:, 0], count),
            weighted=lambda: tf.math.unsorted_segment_sum(
                tf.gather(x, where[:, 0]) * values[:, None], where[:, 0], count
            ),
        )
    )


@step()
def copies_of_rows(draft, rows):
    """It slips by making as many copies as there are rows."""
    x, count = rows.at(0).tensor, tf.shape(rows.tensor)[rows.axis]
    ids = tf.tile(tf.range(count), [count if draft.slips() else 2])
    return Rows(tf.math.unsorted_segment_sum(tf.gather(x, ids), ids, count))


@step()
def segments_of_columns(draft, rows):
    require(rows.rank > 1)
    if draft.slips():
        x = rows.at(0).tensor
        ids = tf.range(tf.shape(x)[0]) // 2
        return Rows(tf.gather(tf.math.segment_sum(x, ids), ids))
    rows = rows.at(draft.between(1, rows.rank - 1))
    ids = tf.range(draft.size(rows.tensor, 0)) // 2
    return rows.holding(
        draft.one_of(
            sorted=lambda: draft.pick(tf.math.segment_sum, tf.math.segment_max)(rows.tensor, ids),
            unsorted=lambda: tf.math.unsorted_segment_sum(rows.tensor, ids, 2 + ids[-1]),
            mask=lambda: tf.boolean_mask(rows.tensor, ids < 1),
        )
    )
