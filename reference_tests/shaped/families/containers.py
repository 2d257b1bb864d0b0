"""Functions, branches, loops, lists and variables whose values differ in shape from one time to the next."""

from functools import partial

import tensorflow as tf

from ..draft import require

raw, v1 = tf.raw_ops, tf.compat.v1
CHANGES = {  # Each takes a tensor of any rank.
    "same": tf.negative,
    "longer": lambda x: tf.concat([tf.reshape(x, [-1]), tf.ones([1], x.dtype)], 0),
    "shorter": lambda x: tf.reshape(x, [-1])[1:],
    "higher": lambda x: x[None],
    "turned": tf.transpose,
    "positive": lambda x: tf.boolean_mask(tf.reshape(x - 1, [-1]), tf.reshape(x, [-1]) > 0),
    "plus_one": lambda x: x + 1,
    "shape": lambda x: tf.cast(tf.shape(x), x.dtype),
    "by_data": lambda x: tf.ones([tf.cast(tf.reduce_sum(x), tf.int32) % 3 + 1], x.dtype),
}


def change(draft):
    draft.features.append(name := draft.pick(*CHANGES))
    return CHANGES[name]


def call(pool, x):
    """Each call of the one function may give other sizes."""
    draft = pool.draft
    if x.dtype not in draft.shared:
        changed = change(draft)
        draft.shared[x.dtype] = tf.function(
            lambda x: [changed(x), tf.size(changed(x))], input_signature=[tf.TensorSpec(None, x.dtype)], autograph=False
        )
    function = draft.shared[x.dtype]
    return [function(x), function(draft.pick(-x, x + 1, pool.like(x)))]


def branch(pool, x):
    draft = pool.draft
    branches = [partial(change(draft), x) for _ in range(3)]
    if draft.chance(0.3):
        return tf.switch_case(tf.identity(pool.number()), branches)
    return tf.cond(tf.identity(pool.number()) > pool.number(), *branches[:2])


def loop(pool, x):
    draft = pool.draft
    changed, count, swaps = change(draft), pool.size(), draft.pick(1, -1)
    start = [x, draft.pick(x, pool.like(x))]
    return tf.while_loop(
        lambda turn, *_: turn < count,
        lambda turn, one, other: [turn + 1, *[changed(one), other][::swaps]],
        [tf.constant(0), *start],
        [tf.TensorShape([]), tf.TensorShape(None), tf.TensorShape(None)],
    )


def array(pool, x):
    draft = pool.draft
    size = pool.size()
    held = tf.TensorArray(x.dtype, size, draft.chance(), False, infer_shape=False)
    for _ in range(draft.between(1, 2)):
        held = draft.one_of(
            write=lambda held=held: held.write(draft.between(0, 2), draft.pick(x, change(draft)(x))),
            unstack=lambda held=held: held.unstack(x),
            scatter=lambda held=held: held.scatter(tf.range(tf.shape(x)[0]) + draft.between(0, 1), x),
            split=lambda held=held: held.split(x, tf.cast([0, tf.shape(x)[0]], tf.int64)),
        )
    read = draft.one_of(
        stack=held.stack, concat=held.concat, read=lambda: held.read(0), gather=lambda: held.gather([0])
    )
    return [read, held.size()]


def tensor_list(pool, x):
    draft = pool.draft
    require(x.shape.rank)
    typed = {"element_dtype": x.dtype}

    def shape():
        return draft.pick(lambda: -1, lambda: tf.shape(x)[1:], lambda: pool.vector([-1] * (x.shape.rank - 1)))()

    held = draft.one_of(
        from_tensor=lambda: raw.TensorListFromTensor(tensor=x, element_shape=shape()),
        reserve=lambda: raw.TensorListReserve(element_shape=shape(), num_elements=pool.size(), **typed),
        empty=lambda: raw.EmptyTensorList(element_shape=shape(), max_num_elements=-1, **typed),
        scatter=lambda: raw.TensorListScatterV2(
            tensor=x,
            indices=tf.range(tf.shape(x)[0]) * 2,
            element_shape=shape(),
            num_elements=draft.pick(-1, pool.size()),
        ),
    )
    for _ in range(draft.between(0, 3)):
        given, item = {"input_handle": held}, draft.pick(x[0], x[0], x)
        held = draft.one_of(
            push=lambda given=given, item=item: raw.TensorListPushBack(**given, tensor=item),
            pop=lambda given=given: raw.TensorListPopBack(**given, element_shape=shape(), **typed)[0],
            set=lambda given=given, item=item: raw.TensorListSetItem(
                **given, index=pool.size(), item=item, resize_if_index_out_of_bounds=draft.chance()
            ),
            resize=lambda given=given: raw.TensorListResize(**given, size=pool.size()),
            zeros=lambda held=held: raw.ZerosLike(x=held),
        )
    given = {"input_handle": held, "element_shape": shape(), **typed}
    read = draft.one_of(
        stack=lambda: raw.TensorListStack(**given),
        get=lambda: raw.TensorListGetItem(**given, index=0),
        gather=lambda: raw.TensorListGather(**given, indices=tf.range(pool.size())),
        concat=lambda: list(raw.TensorListConcatV2(**given, leading_dims=tf.zeros([0], tf.int64))),
        element_shape=lambda: raw.TensorListElementShape(input_handle=held, shape_type=tf.int32),
    )
    return [read, raw.TensorListLength(input_handle=held)]


def variable(pool, x):
    """Other signatures read and write the same variable."""
    draft, x = pool.draft, tf.cast(x, tf.float32)
    if "changing" not in draft.shared:
        options = {} if draft.is_tf1 and draft.chance() else {"shape": tf.TensorShape(None)}
        draft.shared["changing"] = draft.variable(draft.floats(2, 3), **options)
    held = draft.shared["changing"]
    before = tf.identity(held.read_value())
    if draft.chance(0.3):
        return before
    with tf.control_dependencies([before]):
        if hasattr(held, "handle"):
            written = raw.AssignVariableOp(resource=held.handle, value=x)
        else:
            written = v1.assign(held, x, validate_shape=False)
    with tf.control_dependencies([written]):
        return [before, held.read_value()]


FAMILIES = (call, branch, loop, array, tensor_list, variable)
