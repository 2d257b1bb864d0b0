"""Elementwise ops, broadcasting and products."""

import tensorflow as tf

from ..draft import Rows, require, step


def binary(draft):
    return draft.pick(tf.add, tf.subtract, tf.multiply, tf.maximum, tf.math.squared_difference)


@step(2)
def elementwise(draft, rows):
    x = rows.tensor
    return rows.holding(
        draft.one_of(
            unary=lambda: draft.pick(tf.tanh, tf.nn.relu, tf.nn.gelu, tf.nn.softplus, tf.abs, tf.stop_gradient)(x),
            clip=lambda: tf.clip_by_value(x, -0.5, 0.5),
            select=lambda: draft.pick(tf.where, tf.compat.v1.where)(x > 0, x, tf.zeros_like(x)),
            fill=lambda: x + tf.fill(draft.sizes(x), 0.5),
            cast=lambda: tf.cast(tf.cast(x, tf.float64), tf.float32),
            bitcast=lambda: tf.bitcast(tf.bitcast(x, tf.uint8), tf.float32),
            identities=lambda: tf.identity_n([tf.reduce_sum(x), x])[1],
            checked=lambda: tf.ensure_shape(x, x.shape),
            buckets=lambda: tf.cast(tf.raw_ops.Bucketize(input=x, boundaries=[-0.31, 0.43]), tf.float32),
        )
    )


@step(3)
def operand_of_all_rows(draft, rows):
    """An op gets a number that is the same for all rows. It slips by taking that from the request."""
    x = rows.tensor
    if draft.slips():
        number = draft.one_of(
            mean=lambda: tf.reduce_mean(x),
            size=lambda: tf.cast(tf.size(x), tf.float32) / 9,
            shape=lambda: tf.cast(tf.reduce_sum(tf.shape(x)), tf.float32) / 9,
            is_alone=lambda: tf.cast(tf.equal(draft.size(x, rows.axis), 1), tf.float32),
            first=lambda: tf.reshape(x, [-1])[0],
            loss=lambda: tf.nn.l2_loss(x) / 9,
            distinct=lambda: tf.cast(tf.size(tf.unique(rows.per_row()).y), tf.float32) / 9,
            positive=lambda: tf.cast(tf.shape(tf.where(x > 0))[0], tf.float32) / 9,
        )
    else:
        number = draft.one_of(
            weight=draft.weights,
            rank=lambda: tf.cast(tf.rank(x), tf.float32),
            width=lambda: tf.cast(tf.shape(x)[draft.pick(*rows.other_axes)], tf.float32),
            row_size=lambda: tf.cast(tf.size(x) // tf.shape(x)[rows.axis], tf.float32),
        )
    whole = tf.cast(tf.abs(number) * 7, tf.int32) % 3

    def padded():
        require(rows.rank > 1)
        return tf.pad(x, [[0, int(each != rows.axis)] for each in rows.axes], constant_values=number)

    def widened():
        return rows.plus(tf.reduce_sum(tf.tile(rows.per_row()[:, None], [1, whole + 1]), 1)).tensor

    return rows.holding(
        draft.one_of(
            binary=lambda: binary(draft)(x, number),
            fill=lambda: x + tf.fill(tf.shape(x), number),
            broadcast=lambda: x + tf.broadcast_to(number, tf.shape(x)),
            clip=lambda: tf.raw_ops.ClipByValue(t=x, clip_value_min=-9.0, clip_value_max=number),
            select=lambda: tf.where(whole > 0, x, -x),
            one_hot=lambda: tf.one_hot(tf.cast(x > 0, tf.int32), 2, number, 0.0)[..., 0],
            depth=lambda: tf.reduce_sum(tf.one_hot(tf.cast(x > 0, tf.int32) + 1, whole + 1), -1),
            roll=lambda: tf.roll(x, whole, draft.pick(*rows.other_axes)),
            choose=lambda: tf.gather(tf.stack([x, -x, x * x]), whole),
            index=lambda: tf.stack([x, -x, x * x], -1)[..., whole],
            seed=lambda: x + tf.random.stateless_normal([], [whole, 1]),
            quantize=lambda: tf.quantization.fake_quant_with_min_max_vars(x, -9.0, tf.abs(number) + 0.1),
            pad=padded,
            tile=widened,
        )
    )


@step(2)
def broadcast_weights(draft, rows):
    """It slips with weights that fit only some numbers of rows."""
    shape = [draft.pick(1, size or 1) for size in rows.tensor.shape]
    shape[rows.axis] = draft.between(2, 3) if draft.slips() else 1
    if draft.chance(0.2):
        return rows.with_new(0, binary(draft)(rows.tensor, draft.weights(2, *shape)))
    return rows.holding(binary(draft)(draft.weights(*shape[draft.between(0, rows.axis) :]), rows.tensor))


@step(3)
def combine(draft, rows):
    other = draft.pick(*draft.earlier)
    if (
        other.axis == rows.axis
        and other.tensor.shape == rows.tensor.shape
        and other.tensor.shape[1:].is_fully_defined()
    ):
        return rows.holding(binary(draft)(rows.tensor, other.tensor))
    if draft.chance(0.3):
        x = rows.at(0).tensor
        return Rows(tf.compat.v1.where(other.per_row() > 0, x, -x))
    return rows.plus(other.per_row())


@step(2)
def all_pairs(draft, rows):
    """The rows lie along two axes at once. Only the diagonal keeps them apart."""
    one, other = rows.per_row(), tf.cos(draft.pick(rows, *draft.earlier).per_row())
    pairs = draft.one_of(
        broadcast=lambda: one[:, None] * other,
        matmul=lambda: tf.matmul(one[:, None], other[:, None], transpose_b=True),
        einsum=lambda: tf.einsum("a,b->ab", one, other),
        tile=lambda: tf.tile(one[None], [tf.shape(one)[0], 1]),
        broadcast_to=lambda: tf.broadcast_to(one, [tf.size(one), tf.size(one)]),
        fill=lambda: tf.ones([tf.size(one), tf.size(one)]) * one[:, None],
        diagonal=lambda: tf.linalg.diag(one) + 1,
    )
    if draft.slips():
        return rows.plus(
            draft.pick(lambda: tf.reduce_sum(pairs, draft.between(0, 1)), lambda: pairs[0], lambda: pairs[:, 0])()
        )
    return rows.plus(draft.pick(tf.linalg.diag_part, lambda pairs: tf.einsum("aa->a", pairs))(pairs))


@step(4)
def contract(draft, rows):
    x, axis, width = rows.tensor, draft.axis(rows), draft.between(1, 4)
    if x.shape[axis] is None:
        weights = tf.ones([draft.size(x, axis), width]) * draft.weights(width)
    else:
        weights = draft.weights(x.shape[axis], width)
    letters = "abcde"[: rows.rank]
    kept = letters.replace(letters[axis], "")

    def matmul():
        require(rows.rank > 1 and axis >= rows.rank - 2)
        if draft.chance():
            return tf.matmul(x, weights, transpose_a=axis < rows.rank - 1)
        return tf.linalg.matrix_transpose(tf.matmul(weights, x, transpose_a=True, transpose_b=axis == rows.rank - 1))

    product = draft.one_of(
        tensordot=lambda: tf.tensordot(x, weights, [[axis], [0]]),
        einsum=lambda: tf.einsum(f"{letters},{letters[axis]}z->{kept}z", x, weights),
        ellipsis=lambda: tf.einsum(f"yz,...y{letters[axis + 1 :]}->...{letters[axis + 1 :]}z", weights, x),
        matmul=matmul,
    )
    if axis == rows.axis:
        return rows.holding(x + tf.expand_dims(product[..., 0], axis))
    return rows.without(axis, product)


@step(2)
def einsum_with_itself(draft, rows):
    """It slips by giving the rows another letter in the second operand."""
    letters = "abcde"[: rows.rank]
    own = letters[rows.axis]
    renamed = draft.axis(rows)
    second = letters.replace(letters[renamed], "z")
    kept = draft.shuffled([each for each in letters if each == own or draft.chance(0.7)])
    product = tf.einsum(f"{letters},{second}->{''.join(kept)}", rows.tensor, tf.cos(rows.tensor))
    return Rows(tf.sin(product), kept.index(own))
