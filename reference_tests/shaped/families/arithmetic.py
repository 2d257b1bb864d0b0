"""Ops whose elements can be known: arithmetic, comparisons, reductions and ranges."""

import tensorflow as tf

raw = tf.raw_ops


def unary(pool, x):
    draft = pool.draft
    narrow = draft.pick(tf.bool, tf.int8, tf.uint8, tf.int64, tf.half, tf.float64, tf.int32)
    real = tf.cast(x, tf.float32)
    return draft.one_of(
        unary=lambda: draft.pick(tf.negative, tf.abs, tf.sign, tf.square, tf.nn.relu, tf.zeros_like, tf.ones_like)(x),
        rounded=lambda: tf.cast(
            draft.pick(tf.floor, tf.math.ceil, tf.round, tf.identity)(real / draft.pick(2, 3, -2)), tf.int32
        ),
        root=lambda: tf.sqrt(tf.abs(real)),
        cast=lambda: tf.cast(tf.cast(tf.cast(x, tf.int32) * draft.pick(1, 100), narrow), x.dtype),
        bitcast=lambda: tf.bitcast(x, draft.pick(tf.int32, tf.int64, tf.uint8)),
        shape=lambda: [tf.shape(x), tf.size(x), tf.rank(x), *tf.shape_n([x, pool.like(x)])],
        overflow=lambda: tf.constant(draft.between(1, 5)) * 2**30 // 2**29,
    )


def binary(pool, x):
    draft = pool.draft
    y = pool.like(x)
    x, y = draft.shuffled([x, y])
    divisor = draft.pick(2, 3, -2, 1, -1, y, y)
    return draft.one_of(
        ring=lambda: draft.pick(tf.add, tf.subtract, tf.multiply, tf.math.squared_difference)(x, y),
        extreme=lambda: draft.pick(tf.maximum, tf.minimum)(x, draft.pick(y, 0, 1)),
        divide=lambda: draft.pick(raw.FloorDiv, raw.FloorMod, raw.TruncateDiv, raw.TruncateMod, raw.Div)(
            x=x, y=divisor
        ),
        compare=lambda: draft.pick(tf.less, tf.less_equal, tf.greater, tf.greater_equal, tf.equal, tf.not_equal)(
            x, draft.pick(y, 0, 1)
        ),
        tolerant=lambda: draft.pick(raw.Equal, raw.NotEqual)(x=x, y=y, incompatible_shape_error=False),
        logic=lambda: draft.pick(tf.logical_and, tf.logical_or)(x > 0, tf.logical_not(y > 1)),
        select=lambda: tf.where(pool.like(x) > 0, x, y),
        select_v1=lambda: raw.Select(condition=pool.filled(draft.sizes(x)[: draft.pick(0, 1, 9)]) > 0, x=x, y=-x),
        power=lambda: tf.pow(x, draft.pick(0, 1, 2)),
        clip=lambda: raw.ClipByValue(t=x, clip_value_min=draft.pick(0, -x), clip_value_max=2),
        add_n=lambda: tf.add_n([x, draft.pick(x, y), x]),
        bias=lambda: tf.nn.bias_add(x, pool.filled([pool.near(draft.size(x, -1))], x.dtype)),
        broadcast_shapes=lambda: tf.broadcast_dynamic_shape(tf.shape(x), tf.shape(y)),
        gradient_axes=lambda: list(raw.BroadcastGradientArgs(s0=tf.shape(x), s1=tf.shape(y))),
    )


def reduce(pool, x):
    draft = pool.draft
    axes = draft.pick(lambda: None, list, lambda: pool.axis(x), lambda: [pool.axis(x), pool.axis(x)], pool.number)()
    keeps = draft.chance()
    return draft.one_of(
        reduce=lambda: draft.pick(tf.reduce_sum, tf.reduce_prod, tf.reduce_max, tf.reduce_min, tf.reduce_mean)(
            x, axes, keeps
        ),
        logic=lambda: draft.pick(tf.reduce_all, tf.reduce_any)(x > 0, axes, keeps),
        join=lambda: tf.strings.reduce_join(tf.as_string(x), axes, keeps),
        arg=lambda: draft.pick(tf.argmax, tf.argmin)(x, pool.axis(x)),
        running=lambda: draft.pick(tf.cumsum, tf.math.cumprod)(x, pool.axis(x), draft.chance(), draft.chance()),
        top_k=lambda: list(tf.math.top_k(x, pool.size())),
    )


def generate(pool, x):
    draft = pool.draft
    shape = pool.vector(pool.size() for _ in range(draft.between(0, 3)))
    return draft.one_of(
        range=lambda: tf.range(pool.number(), pool.number(), draft.pick(1, 1, 2, -1, -2, 3)),
        count=lambda: tf.range(pool.size()),
        real_range=lambda: tf.range(
            0.0, tf.cast(pool.size(), tf.float32) * draft.pick(1, 0.3), draft.pick(0.1, 0.5, 1.0)
        ),
        linspace=lambda: tf.linspace(0.0, 1.0, pool.size()),
        fill=lambda: tf.fill(shape, pool.number()),
        noise=lambda: tf.random.stateless_uniform(shape, [1, 2]),
        categorical=lambda: tf.random.stateless_categorical(tf.cast(x, tf.float32), pool.size(), [1, 2]),
        eye=lambda: tf.eye(pool.size(), pool.size()),
        one_hot=lambda: tf.one_hot(tf.cast(x, tf.int32), pool.size(), axis=draft.between(-1, x.shape.rank)),
        sequence_mask=lambda: tf.sequence_mask(tf.cast(x, tf.int32) % 4, draft.pick(None, pool.size())),
        permutation=lambda: tf.math.invert_permutation(draft.shuffled(range(3))),
    )


FAMILIES = (unary, binary, binary, binary, reduce, reduce, generate)
