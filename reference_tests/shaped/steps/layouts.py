"""Steps that move the rows to another axis, or hide them in a larger one."""

import math

import tensorflow as tf

from ..draft import Rows, require, step


def reshaped(draft, tensor, sizes):
    """One of the sizes may be left to the op."""
    sizes = list(sizes)
    if draft.chance():
        sizes[draft.between(0, len(sizes) - 1)] = -1
    return tf.reshape(tensor, sizes)


@step(5)
def transpose(draft, rows):
    require(rows.rank > 1)
    order = draft.shuffled(rows.axes)
    x, letters = rows.tensor, "abcde"[: rows.rank]
    if draft.slips():
        return Rows(reshaped(draft, x, [draft.size(x, each) for each in order]), order.index(rows.axis))
    if draft.chance(0.2):
        return Rows(tf.einsum(f"{letters}->{''.join(letters[each] for each in order)}", x), order.index(rows.axis))
    return Rows(tf.transpose(x), rows.rank - 1 - rows.axis) if draft.chance(0.2) else rows.permuted(order)


@step(3)
def new_axis(draft, rows):
    x, axis = rows.tensor, draft.between(0, rows.rank)
    spelled = draft.spelled(axis, rows.rank + 1)

    def inserted(size):
        sizes = draft.sizes(x)
        return [*sizes[:axis], size, *sizes[axis:]]

    grown = draft.one_of(
        expand=lambda: tf.expand_dims(x, spelled),
        mask=lambda: x[(slice(None),) * axis + (None,)],
        mask_from_end=lambda: x[(..., None) + (slice(None),) * (rows.rank - axis)],
        stack=lambda: tf.stack([x, tf.sin(x)], spelled),
        reshape=lambda: reshaped(draft, x, inserted(1)),
        broadcast=lambda: tf.broadcast_to(tf.expand_dims(x, axis), inserted(draft.between(2, 3))),
        one_hot=lambda: tf.one_hot(tf.cast(x > 0, tf.int32), 3, axis=axis),
    )
    return rows.with_new(axis, grown)


@step()
def drop_axis(draft, rows):
    x = rows.tensor
    axis = draft.pick(*(each for each in rows.other_axes if x.shape[each]))
    spelled = draft.spelled(axis, rows.rank)
    if x.shape[axis] == 1:
        return rows.without(axis, tf.squeeze(x, [spelled]))
    return rows.without(axis, tf.add_n(tf.unstack(x, axis=spelled)[-2:]))


@step(2)
def flatten_rows(draft, rows):
    slips = draft.slips()
    x = (rows.at(rows.rank - 1) if slips else rows.at(0)).tensor
    width = math.prod(draft.size(rows.tensor, each) for each in rows.other_axes)
    return Rows(reshaped(draft, x, [draft.size(rows.tensor, rows.axis), width]))


@step(6)
def fold(draft, rows):
    """Merges the rows with a neighbouring axis, takes a step, and parts the two again."""
    require(rows.rank > 1)
    first = draft.pick(*(each for each in (rows.axis - 1, rows.axis) if 0 <= each < rows.rank - 1))
    sizes = draft.sizes(rows.tensor)
    pair, is_outer = sizes[first : first + 2], first == rows.axis
    folded = Rows(reshaped(draft, rows.tensor, [*sizes[:first], pair[0] * pair[1], *sizes[first + 2 :]]), first)
    if draft.chance(0.7):
        with draft.nested(has_same_rows=False):
            folded = draft.grow(folded)
    if draft.slips():
        pair, is_outer = pair[::-1], not is_outer
    sizes, axis = draft.sizes(folded.tensor), folded.axis
    return Rows(reshaped(draft, folded.tensor, [*sizes[:axis], *pair, *sizes[axis + 1 :]]), axis + (not is_outer))


@step(2)
def flatten_all(draft, rows):
    x = rows.tensor
    flat = tf.tanh(tf.reshape(tf.transpose(x) if draft.slips() else x, [-1]))
    return rows.holding(tf.reshape(flat, tf.shape(x)) if draft.chance() else reshaped(draft, flat, draft.sizes(x)))


@step(3)
def double_rows(draft, rows):
    """Two copies of each row lie in one axis, as in a beam search."""
    x, axis = rows
    multiples = [1 + (each == axis) for each in rows.axes]
    is_interleaved = draft.chance(0.4)
    if is_interleaved:
        both = tf.repeat(x, 2, axis)
    else:
        both = draft.one_of(tile=lambda: tf.tile(x, multiples), concat=lambda: tf.concat([x, tf.cos(x)], axis))
    both, count, sizes, before = tf.sin(both), draft.size(x, axis), draft.sizes(x), (slice(None),) * axis
    if is_interleaved != draft.slips():
        return rows.holding(
            draft.one_of(
                stride=lambda: both[(*before, slice(draft.between(0, 1), None, 2))],
                inner=lambda: tf.reduce_sum(
                    reshaped(draft, both, [*sizes[: axis + 1], 2, *sizes[axis + 1 :]]), axis + 1
                ),
            )
        )
    return rows.holding(
        draft.one_of(
            split=lambda: tf.subtract(*tf.split(both, 2, axis)) + x,
            head=lambda: both[(*before, slice(count))],
            tail=lambda: both[(*before, slice(count, None))],
            outer=lambda: tf.reduce_sum(reshaped(draft, both, [*sizes[:axis], 2, *sizes[axis:]]), axis),
        )
    )


@step(2)
def whole_slice(draft, rows):
    """A slice that seems to cut the rows. It slips by doing so for some numbers of rows."""
    x, axis = rows
    count, before = draft.size(x, axis), (slice(None),) * axis
    if draft.slips():
        bounds = draft.pick((4,), (-4, None), (None, None, -1), (count, None, -1), (-1, -count - 1, -1), (1, None))
        return rows.holding(x[(*before, slice(*bounds))])
    return rows.holding(
        draft.one_of(
            bounds=lambda: x[(*before, slice(*draft.pick((count,), (0, None), (-count, None), (0, count + 1, 1))))],
            slice=lambda: tf.slice(x, [0] * rows.rank, draft.sizes(x)),
            padding=lambda: tf.pad(x, [[int(each == axis), 0] for each in rows.axes])[(*before, slice(1, None))],
            reversed_twice=lambda: tf.reverse(tf.sin(tf.reverse(x, [axis])), [axis]),
            gather=lambda: tf.gather(x, tf.range(count), axis=axis),
        )
    )


@step()
def squeeze_all(draft, rows):
    """Without axes, `Squeeze` also drops the rows of a request that has just one."""
    column = rows.per_row()[:, None]
    if draft.slips():
        return rows.holding(rows.tensor + tf.cast(tf.rank(tf.squeeze(column)), tf.float32))
    return rows.plus(tf.reshape(tf.squeeze(column), [-1]))
