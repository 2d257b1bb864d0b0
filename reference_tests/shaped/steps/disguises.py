"""Steps that keep a rank, a shape or a decision from being seen where it is usually looked for."""

import tensorflow as tf

from ..draft import Rows, require, step
from .features import words_of
from .indexing import indices_from
from .layers import with_rank
from .loops import as_written

raw = tf.raw_ops


def secretly_true(draft):
    return tf.convert_to_tensor(draft.variable(draft.floats())) < 2


@step(2)
def unknown_rank(draft, rows):
    """It slips with an op that spares the rows only if the rank is higher."""
    slips = draft.slips()
    x = with_rank(draft, rows, 3).at(0).tensor
    if not slips:
        x = tf.stack([x, tf.cos(x)], -1)
    hidden = tf.cond(secretly_true(draft), lambda: x, lambda: x[..., None])
    result = draft.one_of(
        contrast=lambda: raw.AdjustContrastv2(images=hidden, contrast_factor=2.0),
        cumsum=lambda: tf.cumsum(hidden, -3),
        reverse=lambda: tf.reverse(hidden, [-3]),
        centre=lambda: hidden - tf.reduce_mean(hidden, -3, keepdims=True),
        select=lambda: tf.compat.v1.where(rows.per_row()[:: 1 - 2 * slips] > 0, hidden, -hidden),
    )
    return Rows(tf.ensure_shape(result, x.shape))


@step()
def broadcast_loss(draft, rows):
    """It slips by leaving the rows as the classes."""
    scores = rows.per_row()
    logits = scores if draft.slips() else tf.stack([scores, -scores], 1)
    labels = tf.sigmoid(scores)[:, None]
    return rows.plus(tf.ensure_shape(raw.SoftmaxCrossEntropyWithLogits(features=logits, labels=labels)[0], [None]))


@step()
def which_branch(draft, rows):
    """Only the number of the branch, which `Merge` gives, depends on the condition."""
    require(draft.is_tf1 and draft.depth == 0)
    condition = tf.reduce_sum(rows.tensor) > 0 if draft.slips() else secretly_true(draft)
    number = raw.Merge(inputs=list(raw.Switch(data=draft.pick(1.0, rows.tensor), pred=condition))).value_index
    return rows.holding(rows.tensor + tf.cast(number, tf.float32))


@step()
def shape_of_items(draft, rows):
    """A list that holds nothing still knows a size."""
    size = draft.size(rows.tensor, draft.axis(rows))

    def blank(size):
        return raw.TensorListReserve(element_shape=[size], num_elements=1, element_dtype=tf.float32)

    held = draft.pick(
        lambda: blank(size), lambda: tf.cond(secretly_true(draft), lambda: blank(size), lambda: blank(2))
    )()
    found = draft.one_of(
        stack=lambda: tf.size(raw.TensorListStack(input_handle=held, element_shape=-1, element_dtype=tf.float32)),
        shape=lambda: tf.reduce_sum(raw.TensorListElementShape(input_handle=held, shape_type=tf.int32)),
    )
    return rows.holding(rows.tensor + tf.cast(found, tf.float32))


@step()
def uneven_rows(draft, rows):
    """It slips by giving each row a length of its own, so that rows which work alone cannot be put together."""
    slips = draft.slips()

    def mapped():
        counts = indices_from(rows.per_row(), 3) if slips else tf.fill([draft.size(*rows)], 2)
        return tf.map_fn(as_written(tf.range), counts, infer_shape=False)

    def decoded():
        return tf.io.decode_raw(words_of(draft, rows), tf.uint8, fixed_length=None if slips else 4)

    found = tf.ensure_shape(draft.one_of(map=mapped, decode=decoded), [None, None])
    return rows.plus(tf.reduce_sum(tf.cast(found, tf.float32), 1) / 99)


@step()
def checked_first(draft, rows):
    """The answer only waits for a check. It slips by checking something that large batches fail."""
    x, size = rows.tensor, tf.identity(draft.size(rows.tensor, draft.axis(rows)))
    check = draft.one_of(
        size=lambda: tf.debugging.Assert(size < 5, [size]),
        index=lambda: tf.gather(tf.zeros([5]), size),
        numerics=lambda: tf.debugging.check_numerics(tf.sqrt(4.5 - tf.cast(size, tf.float32)), ""),
    )
    with tf.control_dependencies([check]):
        return rows.holding(tf.identity(x))
