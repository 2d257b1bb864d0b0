"""Convolutions, pools, normalisations and Keras layers."""

import keras
import tensorflow as tf

from ..draft import Rows, outside_functions, require, step


def with_rank(draft, rows, rank):
    require(rows.rank <= rank)
    while rows.rank < rank:
        rows = rows.holding(tf.stack([rows.tensor, tf.cos(rows.tensor)][: draft.between(1, 2)], -1))
    return rows


@step(4)
def image(draft, rows):
    """It slips by taking the rows for the height or the width."""
    rows = with_rank(draft, rows, 4).at(draft.between(1, 2) if draft.slips() else 0)
    x, channels = rows.tensor, rows.tensor.shape[3]
    stride = 1 if rows.axis else draft.between(1, 2)
    window, size = draft.between(2, 3), tf.shape(x)[1:3] if rows.axis else [3, 2]

    def kernel(*last):
        return draft.weights(window, window, *last)

    def transposed():
        count, height, width, _ = draft.sizes(x)
        shape = tf.stack([count, height * stride, width * stride, 2])
        return tf.nn.conv2d_transpose(x, kernel(2, channels), shape, stride)

    windows, strides = [1, window, window, 1], [1, stride, stride, 1]
    return rows.holding(
        draft.one_of(
            conv=lambda: tf.nn.conv2d(x, kernel(channels, 2), stride, "SAME"),
            explicit=lambda: tf.nn.conv2d(
                x, kernel(channels, 2), 1, [[0, 0], [window - 1, 0], [0, window - 1], [0, 0]]
            ),
            atrous=lambda: tf.nn.atrous_conv2d(x, kernel(channels, 1), 2, "SAME"),
            depthwise=lambda: tf.nn.depthwise_conv2d(x, kernel(channels, 2), strides, "SAME"),
            transposed=transposed,
            pool=lambda: draft.pick(tf.nn.max_pool2d, tf.nn.avg_pool2d)(x, window, stride, "SAME"),
            argmax=lambda: tf.cast(tf.nn.max_pool_with_argmax(x, windows, strides, "SAME")[1], tf.float32),
            dilation=lambda: tf.nn.dilation2d(x, kernel(channels), strides, "SAME", "NHWC", [1] * 4),
            patches=lambda: tf.image.extract_patches(x, windows, strides, [1] * 4, "SAME"),
            resize=lambda: tf.image.resize(x, size, draft.pick("bilinear", "nearest", "bicubic", "area")),
            standardize=lambda: tf.image.adjust_contrast(x, 2.0),
            lrn=lambda: tf.nn.local_response_normalization(x),
        )
    )


@step(2)
def image_across_rows(draft, rows):
    """Each of these has an attribute or an operand that can make it look at other rows."""
    x = with_rank(draft, rows, 4).at(0).tensor
    channels, slips = x.shape[3], draft.slips()

    def batch_norm():
        scale, offset, mean, variance = (tf.abs(draft.weights(channels)) for _ in range(4))
        return tf.compat.v1.nn.fused_batch_norm(x, scale, offset, mean, variance, 0.1, is_training=slips)[0]

    def argmax():
        return tf.cast(tf.nn.max_pool_with_argmax(x, 1, 1, "SAME", include_batch_in_index=slips)[1], tf.float32)

    def crop():
        count = tf.shape(x)[0]
        sources = tf.zeros([count], tf.int32) if slips else tf.range(count)
        return tf.image.crop_and_resize(x, tf.tile([[0.0, 0.0, 1.0, 1.0]], [count, 1]), sources, [2, 2])

    def blocks():
        spread = tf.space_to_batch(tf.tile(x, [1, 2, 1, 1]), [2, 1], [[0, 0], [0, 0]])
        if slips:
            return tf.reshape(spread, tf.concat([[-1, 2], tf.shape(x)[1:]], 0))[:, 0]
        return tf.batch_to_space(tf.sin(spread), [2, 1], [[0, 0], [0, 0]])

    def quantize():
        return tf.quantization.quantize_and_dequantize_v2(x, -2.0, 2.0, num_bits=4, range_given=not slips)

    def as_filter():
        kernel = tf.reduce_sum(x, [0, 1, 2])[None, None, :, None] if slips else draft.weights(1, 1, channels, 1)
        return tf.nn.conv2d(x, kernel, 1, "VALID")

    def bias():
        return tf.nn.bias_add(x, x[0, 0, 0] if slips else draft.weights(channels))

    return Rows(
        draft.one_of(
            batch_norm=batch_norm,
            argmax=argmax,
            crop=crop,
            blocks=blocks,
            quantize=quantize,
            filter=as_filter,
            bias=bias,
        )
    )


@step()
def keras_layer(draft, rows):
    """It slips by taking the rows for the steps of a sequence."""
    require(not draft.is_tf1 and draft.depth == 0)
    rows = with_rank(draft, rows, 3).at(int(draft.slips()))
    x, layers = rows.tensor, keras.layers
    require(x.shape[2])
    recurrent = {"return_sequences": bool(rows.axis) or draft.chance(), "go_backwards": draft.chance(0.3)}
    with outside_functions():
        keras.utils.set_random_seed(draft.between(0, 999))
        layer = draft.one_of(
            lstm=lambda: layers.LSTM(2, **recurrent),
            gru=lambda: layers.GRU(2, **recurrent),
            bidirectional=lambda: layers.Bidirectional(layers.SimpleRNN(2, return_sequences=True)),
            attention=lambda: layers.MultiHeadAttention(2, 2),
            conv=lambda: layers.Conv1D(2, 2, padding="causal", dilation_rate=draft.between(1, 2)),
            group_norm=lambda: layers.GroupNormalization(1, epsilon=0.1),
            layer_norm=lambda: layers.LayerNormalization([1, 2], epsilon=0.1, center=False, scale=False),
        )
        require(x.shape[1] or not isinstance(layer, layers.LayerNormalization))
        arguments = [x] * (1 + isinstance(layer, layers.MultiHeadAttention))
        layer.build(*(tuple(each.shape) for each in arguments))
    draft.tracked += [each.value for each in layer.variables]
    is_masked = isinstance(layer, layers.RNN | layers.Bidirectional) and draft.chance()
    return rows.holding(layer(*arguments, **({"mask": x[..., 0] > -0.5} if is_masked else {})))
