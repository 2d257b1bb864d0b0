"""Calls, branches and variables."""

import tensorflow as tf

from ..draft import MOST_DEPTH, Rows, require, step
from .along_axis import keeping_shape


def like(rows, other):
    """A tensor with the shape of `rows`, which depends on each row of `other`."""
    return rows.plus(other.per_row()).tensor


@step(2)
def call(draft, rows):
    axes = []

    def body(x):
        with draft.nested():
            grown = draft.grow(rows.holding(x))
        axes.append(grown.axis)
        return grown.tensor

    shape = draft.pick(rows.tensor.shape, [None] * rows.rank)
    function = tf.function(body, input_signature=[tf.TensorSpec(shape)], autograph=False)
    return Rows(function(rows.tensor), axes[-1])


@step(4)
def call_shared(draft, rows):
    """One function works along a fixed axis for all its callers, wherever they have their rows."""
    key = "function", rows.rank
    if key not in draft.shared:
        fixed = draft.pick(*rows.axes)
        specs = [tf.TensorSpec([None] * rows.rank)] * 2
        function = tf.function(
            lambda x, y: (keeping_shape(draft, x, fixed), tf.sin(y)), input_signature=specs, autograph=False
        )
        draft.shared[key] = fixed, function.get_concrete_function()
    fixed, function = draft.shared[key]
    if draft.chance(0.3):
        return rows.holding(function(draft.pick(rows.tensor, draft.weights(*[2] * rows.rank)), rows.tensor)[1])
    axis = draft.axis(rows)
    order = [each for each in rows.axes if each != axis]
    order.insert(fixed, axis)
    rows = rows.permuted(order)
    return rows.holding(tf.ensure_shape(function(rows.tensor, rows.tensor)[0], rows.tensor.shape))


@step(2)
def call_with_axis(draft, rows):
    if "centre" not in draft.shared:
        specs = [tf.TensorSpec(None), tf.TensorSpec([], tf.int32)]
        draft.shared["centre"] = tf.function(
            lambda x, axis: x - tf.reduce_mean(x, axis, keepdims=True), input_signature=specs, autograph=False
        )
    axis = draft.spelled(draft.axis(rows), rows.rank)
    return rows.holding(tf.ensure_shape(draft.shared["centre"](rows.tensor, axis), rows.tensor.shape))


def condition(draft, rows):
    """It slips by depending on the request."""
    x = rows.tensor
    if draft.slips():
        return draft.one_of(
            several=lambda: draft.size(x, rows.axis) > draft.between(1, 3),
            pairs=lambda: tf.shape(x)[rows.axis] * (tf.shape(x)[rows.axis] - 1) > 0,
            even=lambda: tf.equal(tf.size(x) % 2, 0),
            data=lambda: tf.reduce_sum(x) > 0,
            any=lambda: tf.reduce_any(rows.per_row() > 0.5),
        )
    return draft.one_of(
        constant=lambda: tf.identity(draft.chance()),
        default=lambda: tf.compat.v1.placeholder_with_default(draft.chance(), []),
        weight=lambda: tf.convert_to_tensor(draft.variable(draft.floats())) > 0,
        rank=lambda: tf.rank(x) > 2,
        width=lambda: tf.shape(x)[draft.pick(*rows.other_axes)] > 2,
        has_rows=lambda: tf.shape(x)[rows.axis] > 0,
    )


@step(4)
def branch(draft, rows):
    require(draft.depth < MOST_DEPTH)
    x, chosen = rows.tensor, condition(draft, rows)

    def grown():
        with draft.nested():
            return like(rows, draft.grow(rows))

    def wider():
        return tf.concat([x, x], rows.other_axes[0]) if rows.other_axes else -x

    def constant():
        return tf.zeros(tf.shape(x))

    branches = [grown, draft.pick(grown, wider, constant, lambda: x)]
    if draft.chance(0.25):
        result = tf.switch_case(tf.cast(chosen, tf.int32) * draft.pick(1, 2, 7, -1), [*branches, lambda: x + 1])
    else:
        result = tf.cond(chosen, *draft.shuffled(branches))
    return rows.holding(tf.ensure_shape(result, [None] * rows.rank))


@step()
def branch_on_layout(draft, rows):
    """It slips by leaving the rows on another axis in one of the branches."""
    require(rows.rank > 1)
    x, chosen = rows.tensor, tf.convert_to_tensor(draft.variable(draft.floats())) > 0
    if draft.slips():
        return rows.holding(tf.reshape(tf.cond(chosen, lambda: tf.transpose(x), lambda: x), tf.shape(x)))
    axis = tf.cond(chosen, *(lambda each=each: tf.constant(each) for each in (rows.other_axes[0], rows.other_axes[-1])))
    return rows.holding(tf.cumsum(x, axis))


@step()
def through_variable(draft, rows):
    """The variable takes any shape. It slips by reading what the last request left."""
    require(draft.depth == 0)
    if "buffer" not in draft.shared:
        draft.shared["buffer"] = draft.variable(draft.floats(2, 2), shape=tf.TensorShape(None))
    buffer = draft.shared["buffer"]
    before = tf.reduce_sum(buffer.read_value())
    with tf.control_dependencies([before]), tf.control_dependencies([buffer.assign(rows.tensor, read_value=False)]):
        after = tf.reshape(buffer.read_value(), draft.sizes(rows.tensor))
    return rows.holding(after + tf.sin(before) if draft.slips() else after)
