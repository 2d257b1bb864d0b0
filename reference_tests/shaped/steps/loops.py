"""Loops, tensor arrays and lists."""

import tensorflow as tf

from ..draft import MOST_DEPTH, Rows, require, step
from .nesting import like

as_written = tf.autograph.experimental.do_not_convert


@as_written
def advance(state, entry):
    return tf.tanh(state + entry)


def repeat(count, body, *start):
    """The values may change their sizes. The body gets the number of the iteration first."""
    shapes = [tf.TensorShape([None] * each.shape.rank if tf.is_tensor(each) else None) for each in start]
    _, *results = tf.while_loop(
        lambda turn, *_: turn < count,
        lambda turn, *values: [turn + 1, *body(turn, *values)],
        [tf.constant(0), *start],
        [tf.TensorShape([]), *shapes],
    )
    return results


def trip_count(draft, rows):
    x = rows.tensor
    if draft.slips():
        return draft.one_of(
            rows=lambda: draft.size(x, rows.axis), data=lambda: tf.reduce_sum(tf.cast(x > 0, tf.int32)) % 3
        )
    return draft.pick(0, 1, 2, 3, *(tf.minimum(tf.shape(x)[each], 3) for each in rows.other_axes[:1]))


@step(3)
def loop(draft, rows):
    require(draft.depth < MOST_DEPTH)

    def body(_, x):
        x = rows.holding(tf.ensure_shape(x, rows.tensor.shape))
        with draft.nested():
            return [like(x, draft.grow(x))]

    return rows.holding(repeat(trip_count(draft, rows), body, rows.tensor)[0])


@step(2)
def growing_loop(draft, rows):
    x, axis = rows.tensor, draft.pick(*rows.other_axes)
    start = draft.pick(x, x[(slice(None),) * axis + (slice(0),)])
    return rows.holding(
        repeat(trip_count(draft, rows), lambda _, grown: [tf.concat([tf.sin(grown), x], axis)], start)[0]
    )


@step(2)
def relay(draft, rows):
    """A value is handed on in each iteration, so that only a late one brings it to the result."""
    x, length = rows.tensor, draft.pick(2, 3, 4, 15)
    last = draft.pick(tf.cumsum, lambda x, axis: tf.reduce_sum(x, axis, keepdims=True))(x, draft.axis(rows))
    return rows.holding(x + repeat(length, lambda _, *values: [*values[1:], last], *[x] * length)[0])


@step(2)
def turning_loop(draft, rows):
    """The rows are on another axis in each iteration."""
    require(rows.rank > 1)
    x, order = rows.tensor, [*rows.axes[1:], 0]
    if draft.slips():
        body = draft.pick(
            lambda _, x: [tf.transpose(tf.cumsum(x, rows.other_axes[0]), order)],
            lambda turn, x: [tf.cumsum(x, turn)],
        )
        return rows.holding(repeat(rows.rank, body, x)[0])
    return rows.holding(repeat(rows.rank, lambda _, x: [tf.transpose(tf.sin(x), order)], x)[0])


@step(4)
def recurrence(draft, rows):
    """A state runs along an axis. It slips by running along the rows."""
    axis = draft.axis(rows)
    rows = rows.permuted([axis, *(each for each in rows.axes if each != axis)])
    x, count = rows.tensor, draft.size(rows.tensor, 0)

    def by_arrays():
        is_dynamic = draft.chance(0.3)
        given = tf.TensorArray(tf.float32, count).unstack(x) if draft.chance() else None
        written = tf.TensorArray(tf.float32, 0 if is_dynamic else count, dynamic_size=is_dynamic)

        def body(turn, state, written):
            state = tf.tanh(state + (x[turn] if given is None else given.read(turn)))
            return state, written.write(turn, state)

        return repeat(count, body, tf.zeros(tf.shape(x)[1:]) if x.shape.rank > 1 else tf.zeros([]), written)[1].stack()

    result = draft.one_of(
        arrays=by_arrays,
        scan=lambda: tf.scan(advance, x, reverse=draft.chance()),
        fold=lambda: x + tf.foldl(advance, x),
    )
    return rows.holding(tf.ensure_shape(result, x.shape))


@step(3)
def map_rows(draft, rows):
    """Whatever the body does stays within one row. It slips by looking at the others."""
    require(draft.depth < MOST_DEPTH)
    x, slips = rows.at(0).tensor, draft.slips()

    def body(row):
        with draft.nested(has_same_rows=False):
            grown = draft.grow(Rows(row[None])).at(0).tensor[0]
        return grown + tf.reduce_sum(x[0]) if slips else grown

    result = tf.map_fn(as_written(body), x)
    require(result.shape.rank)
    return Rows(result)


@step(3)
def loop_over_rows(draft, rows):
    """Each iteration reads one row and writes one. It slips by confusing the two, or by using their number."""
    x = rows.at(0).tensor
    count = draft.size(x, 0)
    fault = draft.pick("read", "read", "write", "number", "start", "stride", "carry") if draft.slips() else None
    draft.features.append(str(fault))
    given = tf.TensorArray(tf.float32, count, clear_after_read=False).unstack(x) if draft.chance() else None

    def body(turn, last, written):
        source = draft.pick(count - 1 - turn, turn // 2, 0, turn - 1, -turn) if fault == "read" else turn
        row = tf.sin(x[source] if given is None else given.read(source))
        value = row + (tf.cast(turn, tf.float32) if fault == "number" else last if fault == "carry" else 1.0)
        place = count - 1 - turn if fault == "write" else turn
        return turn + 1 + (fault == "stride"), tf.reduce_sum(row), written.write(place, value)

    written = tf.TensorArray(tf.float32, count, element_shape=x.shape[1:])
    start = [tf.constant(int(fault == "start")), tf.constant(0.0), written]
    return Rows(tf.ensure_shape(tf.while_loop(lambda turn, *_: turn < count, body, start)[2].stack(), x.shape))


@step(2)
def lists(draft, rows):
    x, raw = rows.tensor, tf.raw_ops
    count = tf.shape(x)[0]

    def array():
        return tf.TensorArray(tf.float32, count, infer_shape=False, clear_after_read=False)

    def pushed():
        held = raw.EmptyTensorList(element_shape=-1, max_num_elements=-1, element_dtype=tf.float32)
        for each in (x, tf.cumsum(x, draft.axis(rows)), tf.reduce_sum(x)):
            held = raw.TensorListPushBack(input_handle=held, tensor=each)
        for _ in range(draft.between(2, 3)):
            held, top = raw.TensorListPopBack(input_handle=held, element_shape=-1, element_dtype=tf.float32)
        return top

    def order():
        return tf.range(count)[::-1] if rows.axis or draft.slips() else tf.range(count)

    def overwritten():
        require(rows.axis or draft.slips())
        held = raw.TensorListFromTensor(tensor=x, element_shape=-1)
        held = raw.TensorListSetItem(input_handle=held, index=0, item=-x[0])
        return raw.TensorListStack(input_handle=held, element_shape=-1, element_dtype=tf.float32)

    def concatenated():
        both = tf.TensorArray(tf.float32, 2, infer_shape=False).write(0, x).write(1, -x).concat()
        return both[::2] if rows.axis or draft.slips() else both[count:]

    result = draft.one_of(
        stack=lambda: array().unstack(x).stack(),
        gather=lambda: array().unstack(x).gather(order()),
        scatter=lambda: array().scatter(order(), x).stack(),
        split=lambda: array().split(x, tf.ones([count], tf.int64)).concat(),
        overwrite=overwritten,
        concat=concatenated,
        push=pushed,
    )
    return rows.holding(tf.ensure_shape(result, x.shape))
