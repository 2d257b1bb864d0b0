"""Work without effects. Each function draws operands from a scope, and gives a 3 x 3 matrix of floats."""

import tensorflow as tf

from .state import Variable, from_float, spread, to_float

raw = tf.raw_ops


def transpose(scope):
    return tf.transpose(scope.value())


def normalise(scope):
    value = scope.value()
    return value * tf.math.rsqrt(tf.reduce_sum(tf.square(value), 1, keepdims=True) + 1)


def matmul(scope):
    return tf.matmul(scope.value(), scope.weight(), transpose_b=scope.chance(0.3))


def reduce(scope):
    reduction = scope.random.choice([tf.reduce_sum, tf.reduce_max, tf.reduce_mean])
    return scope.value() + reduction(scope.weight(), scope.random.choice([None, 0, 1]))


def unary(scope):
    return scope.random.choice([tf.tanh, tf.nn.relu, tf.abs, tf.negative, tf.nn.softmax, tf.identity])(scope.value())


def binary(scope):
    return scope.random.choice([tf.add, tf.subtract, tf.multiply, tf.maximum])(scope.value(), scope.value())


def cast(scope):
    dtype = scope.random.choice([tf.float64, tf.int32, tf.int64, tf.string, tf.bool])
    combine = {tf.string: tf.add, tf.bool: tf.logical_or}.get(dtype, tf.maximum)
    return to_float(combine(from_float(scope.value(), dtype), from_float(scope.weight(), dtype)))


def concat(scope):
    return tf.concat([scope.value(), scope.weight()], 0)[1:4]


def split(scope):
    rows = tf.split(scope.weight(), 3)
    return scope.value() * rows[2] + rows[scope.random.randrange(2)]


def gather(scope):
    return tf.gather(scope.weight(), scope.ids())


def select(scope):
    return tf.where(scope.weight() > 0.137, scope.value(), scope.value())


def reshape(scope):
    return tf.reshape(tf.reshape(scope.value(), [-1]), [-1, 3])


def expand(scope):
    flat = tf.reshape(scope.weight(), [9])
    match scope.choose("expand", ["diag", "tile", "outer"]):
        case "diag":
            large = tf.linalg.diag(flat)
        case "tile":
            large = tf.tile(flat[None], [9, 1])
        case _:
            large = flat[:, None] * flat
    return tf.reshape(tf.reshape(scope.value(), [1, 9]) @ large, [3, 3])


def in_place(scope):
    """The target comes from a read, and from a constant of its own, so Grappler neither folds nor shares it."""
    target = scope.read() + scope.random.uniform(1, 2)
    change = scope.random.choice([raw.InplaceAdd, raw.InplaceSub, raw.InplaceUpdate])
    return change(x=target, i=[1], v=scope.value()[:1])


def inverse(scope):
    return tf.tanh(tf.linalg.inv(scope.exact()))


def cholesky(scope):
    # Where it fails, the upper triangle is whatever the buffer held.
    return tf.linalg.band_part(tf.linalg.cholesky(scope.exact()), -1, 0)


def far_gather(scope):
    return tf.gather(scope.value(), from_float(tf.abs(scope.weight()[0]) / 2, tf.int32))


def integer_division(scope):
    divide = scope.random.choice([tf.math.floordiv, tf.math.floormod])
    return to_float(divide(from_float(scope.value(), tf.int32), from_float(scope.weight() * 4, tf.int32)))


def bad_reshape(scope):
    """The shape comes from a read, since a wrong constant would be refused as the graph is built.

    The rank changes, since Grappler drops a reshape to [rows, 3] wherever it can infer the operand's shape.
    """
    if not scope.states():
        return reshape(scope)
    rows = 3 + tf.cast(scope.read()[0, 1] < 0.137, tf.int32)
    value = scope.value()
    return value + tf.reduce_mean(tf.reshape(value, [rows, 3, 1]))


def to_number(scope):
    texts = [each for each in scope.states() if isinstance(each, Variable) and each.dtype == tf.string]
    if texts:
        return tf.strings.to_number(scope.random.choice(texts).whole(scope))
    return spread(tf.strings.to_number(tf.where(scope.weight()[0] > -0.137, "1.5", "none")))


def assertion(scope):
    value = scope.value()
    with tf.control_dependencies([raw.Assert(condition=scope.predicate(), data=["refused"])]):
        return tf.tanh(value)


def check_numerics(scope):
    return tf.tanh(tf.debugging.check_numerics(1 / scope.exact(), "not finite"))


SAFE = [transpose, normalise, matmul, reduce, unary, binary, cast, concat, split, gather, select, reshape, expand]
SAFE += [in_place]
FAILING = [inverse, inverse, cholesky, far_gather, integer_division, bad_reshape, to_number, assertion, check_numerics]
