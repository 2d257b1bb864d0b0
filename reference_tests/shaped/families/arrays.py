"""Ops that rearrange, cut, gather and scatter."""

import tensorflow as tf

from ..draft import require

raw = tf.raw_ops


def reshape(pool, x):
    draft = pool.draft
    sizes = draft.shuffled(draft.sizes(x))
    if len(sizes) > 1 and draft.chance():
        sizes[:2] = [sizes[0] * sizes[1]]
    sizes = [*map(pool.near, sizes), *[1] * draft.between(0, 1)]
    if sizes and draft.chance(0.6):
        sizes[:1] = draft.pick([-1], [-1], [-1, 2], [pool.size(), -1], [pool.number()])
    return draft.one_of(
        reshape=lambda: tf.reshape(x, pool.vector(sizes)),
        reshape_again=lambda: tf.reshape(tf.reshape(x, [-1]), pool.vector(sizes)),
        squeeze=lambda: tf.squeeze(x, draft.pick(None, [pool.axis(x)])),
        expand=lambda: tf.expand_dims(x, draft.pick(pool.axis(x, 1), pool.number())),
        transpose=lambda: tf.transpose(
            x, [draft.spelled(each, x.shape.rank) for each in draft.shuffled(range(x.shape.rank))]
        ),
        broadcast=lambda: tf.broadcast_to(x, pool.vector([pool.size(), *map(pool.near, draft.sizes(x))])),
        ensure=lambda: tf.ensure_shape(x, [size or draft.pick(None, None, 2) for size in x.shape]),
    )


def strided_slice(pool, x):
    draft = pool.draft
    count = draft.between(1, x.shape.rank + 1)
    begin, end = (pool.vector(pool.number() for _ in range(count)) for _ in range(2))
    strides = [draft.pick(1, 1, 1, 1, -1, -1, 2, -2, 3) for _ in range(count)]

    def mask(probability):
        return sum(draft.chance(probability) << bit for bit in range(count))

    ellipsis = draft.chance(0.3) << draft.between(0, count - 1)
    return tf.strided_slice(x, begin, end, strides, mask(0.5), mask(0.5), ellipsis, mask(0.2), mask(0.2))


def cut_or_join(pool, x):
    draft, rank = pool.draft, x.shape.rank
    axis = pool.axis(x)

    def each_axis(choose):
        return [choose() for _ in range(rank)]

    def resized():
        sizes = [pool.near(each) for each in draft.sizes(x)]
        sizes[axis] = pool.size()
        return pool.filled(sizes, x.dtype)

    return draft.one_of(
        slice=lambda: tf.slice(
            x, each_axis(lambda: draft.pick(0, 0, 1)), each_axis(lambda: draft.pick(-1, 1, pool.number()))
        ),
        concat=lambda: tf.concat(draft.shuffled([x, resized(), draft.pick(x, pool.like(x))]), axis),
        stack=lambda: tf.stack([x, draft.pick(-x, pool.like(x))], pool.axis(x, 1)),
        unstack=lambda: tf.unstack(x, x.shape[axis] or draft.between(1, 3), axis),
        split=lambda: tf.split(x, draft.between(1, 3), axis),
        split_sizes=lambda: tf.split(x, pool.vector(draft.shuffled([pool.size(), draft.pick(-1, -1, 1)])), axis),
        tile=lambda: tf.tile(x, pool.vector(each_axis(lambda: draft.pick(1, pool.size())))),
        repeat=lambda: tf.repeat(x, pool.size(), axis),
        pad=lambda: tf.pad(
            x,
            each_axis(lambda: [draft.pick(0, pool.size()), draft.between(0, 1)]),
            draft.pick("CONSTANT", "REFLECT", "SYMMETRIC"),
        ),
        pad_with=lambda: tf.pad(x, each_axis(lambda: [draft.between(0, 1), 0]), constant_values=2),
        reverse=lambda: tf.reverse(x, [axis]),
        roll=lambda: tf.roll(x, pool.number(), axis),
    )


def gather(pool, x):
    draft, rank = pool.draft, x.shape.rank
    axis = pool.axis(x)
    batch = draft.between(0, axis % rank)
    sizes = draft.sizes(x)
    outer = [*map(pool.near, sizes[:batch]), *(pool.size() for _ in range(draft.between(0, 2)))]
    depth = draft.between(0, rank - batch)

    def indices(*shape):
        return pool.filled(shape, tf.int32, (0, 0, 0, 1))

    def updates():
        return pool.filled([*outer, *map(pool.near, sizes[depth:])], x.dtype)

    return draft.one_of(
        gather=lambda: raw.GatherV2(
            params=x, indices=indices(*outer), axis=axis, batch_dims=draft.pick(batch, batch - len(outer))
        ),
        listed=lambda: tf.gather(x, draft.pick(0, [1, 0], [[0], [1]], pool.size()), axis=axis),
        gather_nd=lambda: tf.gather_nd(x, indices(*outer, depth), batch),
        scatter=lambda: tf.scatter_nd(indices(*outer, depth), updates(), tf.shape(x)),
        update=lambda: draft.pick(tf.tensor_scatter_nd_update, tf.tensor_scatter_nd_add)(
            x, indices(*outer, depth), updates()
        ),
        where=lambda: tf.where(x > 0),
        mask=lambda: tf.boolean_mask(x, pool.filled([sizes[axis]]) > 0, axis % rank),
        unique=lambda: list(tf.unique_with_counts(tf.reshape(x, [-1]))),
        unique_slices=lambda: list(raw.UniqueV2(x=x, axis=[axis])),
        partition=lambda: tf.dynamic_partition(x, indices(*sizes[:depth]), 2),
        stitch=lambda: tf.dynamic_stitch([indices(*sizes[:depth]), 2], [x, pool.filled(sizes[depth:], x.dtype)]),
        segments=lambda: tf.math.segment_sum(x, indices(pool.near(sizes[0]))),
        unsorted=lambda: tf.math.unsorted_segment_max(x, indices(*sizes[:depth]), pool.size()),
        sparse_segments=lambda: tf.sparse.segment_sum(x, [0, 0], [0, 1], draft.pick(None, pool.size())),
        bincount=lambda: tf.math.bincount(tf.cast(x, tf.int32) % 3, minlength=pool.size(), axis=draft.pick(None, -1)),
        search=lambda: tf.searchsorted(x, pool.filled([*sizes[:-1], pool.size()], x.dtype)),
    )


def diagonal(pool, x):
    draft = pool.draft
    require(x.shape.rank)
    band = draft.pick(0, 0, 1, -1, (-1, 1), (0, 1), (1, 1))
    return draft.one_of(
        diag=lambda: tf.linalg.diag(x, k=band, num_rows=draft.pick(-1, -1, 4), num_cols=draft.pick(-1, -1, 5)),
        part=lambda: tf.linalg.diag_part(x, k=band),
        tensor=lambda: tf.linalg.tensor_diag_part(tf.linalg.tensor_diag(x)),
        band=lambda: tf.linalg.band_part(x, 0, -1),
    )


FAMILIES = (reshape,) * 3 + (strided_slice,) * 3 + (cut_or_join,) * 3 + (gather,) * 3 + (diagonal,)
