"""Products, windows, signals, and sparse and ragged tensors."""

import tensorflow as tf

from ..draft import require

raw = tf.raw_ops


def product(pool, x):
    draft, x = pool.draft, tf.cast(x, tf.float32)
    require(x.shape.rank > 1)
    *batch, height, width = draft.sizes(x)
    flips = draft.chance(), draft.chance()
    matrix = [pool.near(height if flips[0] else width), pool.size()][:: -1 if flips[1] else 1]
    y = pool.filled([*[draft.pick(1, pool.near(each)) for each in batch][draft.between(0, 1) :], *matrix])
    square = tf.matmul(x, x, transpose_b=True) + tf.eye(height)
    equation = draft.pick(
        "...ij,...jk->...ik", "...ij,...kj->k...i", "i...,j...->...", "...i,...j", "ij...,ij...->j..."
    )
    return draft.one_of(
        matmul=lambda: tf.matmul(x, y, *flips),
        einsum=lambda: tf.einsum(equation, x, draft.pick(x, y)),
        trace=lambda: tf.einsum(draft.pick("...ii->...i", "...ii", "i...->..."), draft.pick(x, square)),
        tensordot=lambda: tf.tensordot(x, y, [[pool.axis(x)], [pool.axis(y)]]),
        square=lambda: draft.pick(tf.linalg.inv, tf.linalg.det, tf.linalg.cholesky, tf.linalg.eigh)(square),
        factors=lambda: draft.pick(tf.linalg.qr, tf.linalg.svd)(x, full_matrices=draft.chance()),
        solve=lambda: draft.pick(tf.linalg.solve, tf.linalg.triangular_solve)(square, draft.pick(x, y)),
    )


def window(pool, x):
    draft, x = pool.draft, tf.cast(x, tf.float32)
    require(x.shape.rank <= 4)
    while x.shape.rank < 4:
        x = tf.stack([x] * draft.between(1, 4), draft.between(min(1, x.shape.rank), x.shape.rank))
    size, strides, rates = ([1, draft.between(1, 3), draft.between(1, most), 1] for most in (3, 2, 2))
    padding, channels = draft.pick("SAME", "VALID"), pool.near(draft.size(x, 3))
    pads = [[draft.between(0, 1), draft.between(0, 1)] for _ in range(2)]
    any_padding = draft.pick(padding, padding, [[0, 0], *pads, [0, 0]])
    kernel = pool.filled([*size[1:3], channels, draft.between(1, 2)])
    return draft.one_of(
        conv=lambda: tf.nn.conv2d(x, kernel, strides, any_padding),
        dilated=lambda: tf.nn.conv2d(x, kernel, 1, any_padding, dilations=rates),
        depthwise=lambda: raw.DepthwiseConv2dNative(input=x, filter=kernel, strides=[1, 2, 2, 1], padding=padding),
        conv_3d=lambda: tf.nn.conv3d(x[:, None], kernel[None], [1, *strides], padding),
        transposed=lambda: tf.nn.conv2d_transpose(
            x,
            tf.transpose(kernel, [0, 1, 3, 2]),
            [tf.shape(x)[0], pool.size(), pool.size(), kernel.shape[3] or 1],
            1,
            padding,
        ),
        max_pool=lambda: tf.nn.max_pool2d(x, size, strides, any_padding),
        depth_pool=lambda: raw.MaxPool(input=x, ksize=[1, 1, 1, 2], strides=[1, 1, 1, 2], padding=padding),
        avg_pool=lambda: tf.nn.avg_pool2d(x, size, strides, padding),
        dilation=lambda: tf.nn.dilation2d(x, kernel[..., 0], strides, padding, "NHWC", rates),
        patches=lambda: tf.image.extract_patches(x, size, strides, rates, padding),
        resize=lambda: tf.image.resize(x, [pool.size(), pool.size()], draft.pick("bilinear", "nearest", "lanczos3")),
        batch_norm=lambda: list(
            raw.FusedBatchNormV3(
                **dict.fromkeys(["scale", "offset", "mean", "variance"], pool.filled([channels])),
                x=x,
                is_training=draft.chance(),
            )
        )[:5],
        to_batch=lambda: tf.space_to_batch(x, size[1:3], pads),
        to_space=lambda: tf.batch_to_space(x, strides[1:3], pads),
        depth=lambda: draft.pick(tf.nn.space_to_depth, tf.nn.depth_to_space)(x, 2),
    )


def signal(pool, x):
    draft, x = pool.draft, tf.cast(x, tf.float32)
    return draft.one_of(
        spectrum=lambda: tf.abs(tf.signal.rfft(x, [draft.between(1, 5)])),
        inverse=lambda: tf.signal.irfft(tf.complex(x, x), [draft.between(2, 5)]),
        frames=lambda: tf.signal.frame(x, draft.between(1, 3), draft.between(1, 2), draft.chance(), axis=pool.axis(x)),
        softmax=lambda: tf.nn.softmax(x, pool.axis(x)),
        entropy=lambda: list(raw.SoftmaxCrossEntropyWithLogits(features=x, labels=pool.like(x))),
    )


def irregular(pool, x):
    draft = pool.draft
    require(x.shape.rank)
    sparse, texts = tf.sparse.from_dense(x), tf.as_string(x)
    return draft.one_of(
        dense=lambda: tf.sparse.to_dense(sparse),
        reshape=lambda: tf.sparse.reshape(sparse, draft.pick([-1], [pool.size(), -1], [-1, 1, draft.size(x, -1)])),
        concat=lambda: tf.sparse.concat(pool.axis(x), [sparse, sparse]),
        sum=lambda: tf.sparse.reduce_sum(sparse, pool.axis(x), draft.chance(), draft.chance()),
        add=lambda: tf.sparse.add(sparse, sparse),
        split=lambda: tf.sparse.split(sparse, 2, pool.axis(x)),
        slice=lambda: tf.sparse.slice(sparse, *([draft.between(0, 3) for _ in x.shape] for _ in range(2))),
        fill=lambda: tf.sparse.fill_empty_rows(sparse, 1),
        ragged=lambda: tf.ragged.boolean_mask(x, x > 0),
        padded=lambda: tf.RaggedTensor.from_tensor(x).to_tensor(shape=[draft.pick(None, pool.size()) for _ in x.shape]),
        ranges=lambda: tf.ragged.range(tf.reshape(tf.cast(x, tf.int32) % 3, [-1]), pool.size()),
        ragged_gather=lambda: tf.gather(tf.RaggedTensor.from_tensor(x), [0, 0]),
        tokens=lambda: tf.strings.split(texts, ".").to_sparse(),
        bytes=lambda: tf.io.decode_raw(texts, draft.pick(tf.uint8, tf.int16), fixed_length=4),
        substr=lambda: tf.strings.substr(texts, *[pool.filled(draft.sizes(x)[-1:], tf.int32, (0,))] * 2),
        join=lambda: tf.strings.join(["a", texts]),
    )


FAMILIES = (product, product, window, window, signal, irregular, irregular)
