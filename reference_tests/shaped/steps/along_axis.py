"""Ops that work along one axis. They slip by taking the axis of the rows."""

import tensorflow as tf

from ..draft import require, step


def keeping_shape(draft, x, axis):
    """The result has the shape of `x`."""
    spelled, rank = draft.spelled(axis, x.shape.rank), x.shape.rank

    def cut(tensor, *bounds):
        return tensor[(slice(None),) * axis + (slice(*bounds),)]

    def padded(before, after, mode="CONSTANT"):
        return tf.pad(x, [[before, after] if each == axis else [0, 0] for each in range(rank)], mode)

    def positions():
        return tf.range(draft.size(x, axis))

    def spread(vector):
        return tf.reshape(tf.cast(vector, tf.float32), [-1 if each == axis else 1 for each in range(rank)])

    def doubled():
        return [2 if each == axis else 1 for each in range(rank)]

    return draft.one_of(
        softmax=lambda: draft.pick(tf.nn.softmax, tf.nn.log_softmax)(x, spelled),
        cumsum=lambda: tf.cumsum(x, spelled, draft.chance(), draft.chance()),
        cumprod=lambda: draft.pick(tf.math.cumprod, tf.math.cumulative_logsumexp)(tf.tanh(x), spelled),
        sort=lambda: tf.sort(x, spelled, draft.pick("ASCENDING", "DESCENDING")),
        argsort=lambda: tf.cast(tf.argsort(x, spelled), tf.float32),
        reverse=lambda: tf.reverse(x, [spelled]),
        reversing_slice=lambda: cut(x, None, None, -1),
        roll=lambda: tf.roll(x, draft.pick(1, -1, 2), spelled),
        l2_normalize=lambda: tf.math.l2_normalize(x, spelled, 1e-2),
        centre=lambda: x - reduction(draft)(x, spelled, keepdims=True),
        moments=lambda: tf.nn.batch_normalization(x, *tf.nn.moments(x, [spelled], keepdims=True), None, None, 0.1),
        pad_and_cut=lambda: cut(padded(1, 0, draft.pick("CONSTANT", "SYMMETRIC")), None, -1),
        cut_the_padding=lambda: cut(padded(0, 1), 1, None),
        rotate=lambda: tf.concat([cut(x, 1, None), cut(x, None, 1)], spelled),
        minus_first=lambda: x - draft.pick(lambda: cut(x, None, 1), lambda: cut(x, -1, None))(),
        gather_first=lambda: x * tf.gather(x, [0], axis=spelled),
        gather_backwards=lambda: tf.gather(x, positions()[::-1], axis=spelled),
        gather_halves=lambda: tf.gather(x, positions() // 2, axis=spelled),
        gather_zeros=lambda: tf.gather(x, positions() * 0, axis=spelled),
        add_position=lambda: x + spread(positions()),
        count_ones=lambda: x + tf.cumsum(tf.ones_like(x), spelled),
        mark_first=lambda: x + spread(tf.one_hot(0, draft.size(x, axis))),
        linspace=lambda: x + spread(tf.linspace(0.0, 1.0, draft.size(x, axis))),
        scale_by_size=lambda: x * tf.cast(draft.size(x, axis), tf.float32),
        sum_of_ones=lambda: x / tf.reduce_sum(tf.ones_like(x), spelled, keepdims=True),
        tile_and_stride=lambda: cut(tf.tile(x, doubled()), None, None, 2),
        repeat_and_cut=lambda: cut(tf.repeat(x, 2, axis), None, draft.size(x, axis)),
        noise=lambda: x + spread(tf.random.stateless_uniform([draft.size(x, axis)], [1, 2])),
    )


def reduction(draft):
    return draft.pick(tf.reduce_sum, tf.reduce_mean, tf.reduce_max, tf.reduce_min, tf.math.reduce_euclidean_norm)


@step(10)
def along(draft, rows):
    return rows.holding(keeping_shape(draft, rows.tensor, draft.axis(rows)))


@step(3)
def reduce(draft, rows):
    x, axis = rows.tensor, draft.axis(rows)
    spelled = draft.spelled(axis, rows.rank)
    reduced = draft.one_of(
        reduce=lambda: reduction(draft)(x, spelled),
        logsumexp=lambda: tf.reduce_logsumexp(x, [spelled]),
        arg=lambda: tf.cast(draft.pick(tf.argmax, tf.argmin)(x, spelled), tf.float32),
        any=lambda: tf.cast(draft.pick(tf.reduce_any, tf.reduce_all)(x > 0, spelled), tf.float32),
        count=lambda: tf.math.count_nonzero(x > 0, spelled, dtype=tf.float32),
        index=lambda: x[(slice(None),) * axis + (draft.pick(0, -1),)],
        index_from_end=lambda: x[(..., 0) + (slice(None),) * (rows.rank - axis - 1)],
        gather=lambda: tf.gather(x, 0, axis=spelled),
        last=lambda: tf.gather(x, draft.size(x, axis) - 1, axis=spelled),
        computed_axis=lambda: tf.reduce_sum(x, tf.rank(x) - (rows.rank - axis)),
    )
    if axis == rows.axis or draft.chance(0.3):
        return rows.holding(x + tf.expand_dims(reduced, axis))
    return rows.without(axis, reduced)


@step(2)
def resize_axis(draft, rows):
    x, axis = rows.tensor, draft.pick(*rows.other_axes)
    spelled, size = draft.spelled(axis, rows.rank), x.shape[axis]

    def only(here, elsewhere):
        return [here if each == axis else elsewhere for each in rows.axes]

    def split():
        require(size and size > 1)
        return draft.pick(*tf.split(x, draft.pick(size, [1, -1], [size - 1, 1]), spelled))

    bounds = draft.pick((None, 2), (-2, None), (None, None, 2), (None, None, -2), (0, 100))
    return rows.holding(
        draft.one_of(
            strided=lambda: x[tuple(only(slice(*bounds), slice(None)))],
            slice=lambda: tf.slice(x, only(0, 0), only(1, -1)),
            concat=lambda: tf.concat([x, tf.cos(x)], spelled),
            tile=lambda: tf.tile(x, only(2, 1)),
            repeat=lambda: tf.repeat(x, 2, axis),
            pad=lambda: tf.pad(x, only([1, 2], [0, 0]), constant_values=draft.pick(0, 1)),
            gather=lambda: tf.gather(x, [0, 0, 0], axis=spelled),
            split=split,
        )
    )


@step(3)
def last_axis(draft, rows):
    """These ops have no attribute for the axis."""
    axis = draft.axis(rows)
    rows = rows.permuted([*(each for each in rows.axes if each != axis), axis])
    x = rows.tensor
    return rows.holding(
        draft.one_of(
            softmax=lambda: draft.pick(tf.raw_ops.Softmax, tf.raw_ops.LogSoftmax)(logits=x),
            top_1=lambda: x - tf.math.top_k(x, 1).values,
            top_all=lambda: tf.cast(draft.pick(*tf.math.top_k(x, draft.size(x, -1))), tf.float32),
            nth=lambda: x - tf.raw_ops.NthElement(input=x, n=0)[..., None],
            fft=lambda: tf.math.real(tf.signal.fft(tf.complex(x, x))),
            diagonal=lambda: tf.reduce_sum(tf.linalg.band_part(x[..., None] * x[..., None, :], -1, 0), -1),
            search=lambda: tf.cast(tf.searchsorted(tf.sort(x), x + 0.3), tf.float32),
            entropy=lambda: x + tf.nn.softmax_cross_entropy_with_logits(tf.sigmoid(x), x)[..., None],
        )
    )


@step(2)
def last_two_axes(draft, rows):
    slips = draft.slips()
    require(rows.rank > 2 - slips)
    rows = rows.at(draft.between(rows.rank - 2, rows.rank - 1) if slips else draft.between(0, rows.rank - 3))
    x = rows.tensor
    return rows.holding(
        draft.one_of(
            band=lambda: tf.linalg.band_part(x, *draft.pick((0, -1), (-1, 0), (0, 0))),
            set_diagonal=lambda: tf.linalg.set_diag(x, tf.linalg.diag_part(x) + 1),
            trace=lambda: x + tf.linalg.trace(x)[..., None, None],
            attention=lambda: tf.nn.softmax(tf.matmul(x, x, transpose_b=True)) @ x,
            gram=lambda: x @ tf.tanh(tf.matmul(x, x, adjoint_a=True)),
            einsum=lambda: tf.einsum("...ij,...kj,...kl->...il", x, tf.sin(x), tf.cos(x)),
            solve=lambda: tf.linalg.solve(tf.matmul(x, x, transpose_b=True) + 9 * tf.eye(draft.size(x, -2)), x),
        )
    )
