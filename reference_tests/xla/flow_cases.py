"""Functions of `x` (rows of 3), an integer `n`, a flag `p` and two variables in `m`, with the rule that each breaks."""

import tensorflow as tf

ops = tf.raw_ops


def loop(limit, body, start, shape=None, **options):
    invariants = None if shape is None else (tf.TensorShape([]), tf.TensorShape(shape))
    step = lambda i, value: (i + 1, body(i, value))  # noqa: E731
    return tf.while_loop(lambda i, _: i < limit, step, (0, start), invariants, **options)[1]


def array(size, **options):
    return tf.TensorArray(tf.float32, size, **options)


def filled(start, limit, x):
    return loop(limit, lambda i, items: items.write(i, x[0] + tf.cast(i, tf.float32)), start).stack()


def pushed(size, limit, x):
    empty = ops.EmptyTensorList(element_shape=[3], max_num_elements=size, element_dtype=tf.float32)
    items = loop(limit, lambda _, items: ops.TensorListPushBack(input_handle=items, tensor=x[0]), empty)
    return ops.TensorListStack(input_handle=items, element_shape=[3], element_dtype=tf.float32)


def gradient(x, **options):
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = loop(3, lambda _, y: tf.sin(y), x, **options)
    return tape.gradient(y, x)


def written_if(p, x, **options):
    return loop(2, lambda i, items: tf.cond(p, lambda: items.write(i, x[0]), lambda: items), array(2, **options))


def through_stack(size, *elements):
    stack = ops.StackV2(max_size=size, elem_type=tf.float32)
    for each in elements:
        with tf.control_dependencies([ops.StackPushV2(handle=stack, elem=each)]):
            stack = tf.identity(stack)
    return ops.StackPopV2(handle=stack, elem_type=tf.float32)


def counted_in_condition(variable, n):
    def test(i):
        with tf.control_dependencies([variable.assign_add([1.0, 1.0, 1.0])]):
            return i < n

    return tf.while_loop(test, lambda i: i + 1, [0])[0]


def read(handle):
    return ops.ReadVariableOp(resource=handle, dtype=tf.float32)


BROKEN = {
    "gradient": ("xla-unbounded-list", lambda x: gradient(x[0])),
    "stack": ("unbounded-stack", lambda x: through_stack(-1, x)),
    "grows": ("xla-list-overflow", lambda x: filled(array(2, dynamic_size=True), 3, x)),
    "grows_from_nothing": ("xla-list-overflow", lambda x, n: filled(array(0, dynamic_size=True), n, x)),
    "partly_filled": ("xla-partial-list", lambda x: pushed(4, 3, x)),
    "written_in_branch": ("xla-shapeless-container", lambda x, p: written_if(p, x).stack()),
    "uneven": ("xla-uneven-elements", lambda x: array(2, infer_shape=False).write(0, x[0]).write(1, x[0, :2]).concat()),
    "uneven_stack": ("xla-uneven-elements", lambda x: through_stack(2, x, x[0])),
    "ranks": ("xla-branch-shapes", lambda x: tf.cond(tf.constant(True), lambda: x, lambda: x[0])),
    "longer": ("xla-loop-shapes", lambda x, n: loop(n, lambda _, y: tf.concat([y, x], 0), x, [None, 3])),
    "choice": ("untied-resource-result", lambda m, p: read(tf.cond(p, lambda: m.a.handle, lambda: m.b.handle))),
    "condition": ("write-in-loop-condition", lambda m, n: counted_in_condition(m.a, n)),
}
SOUND = {
    "bounded_gradient": lambda x: gradient(x[0], maximum_iterations=3),
    "stack_of_batches": lambda x, n: through_stack(n, x, x + 1),
    "could_grow": lambda x: filled(array(tf.shape(x)[0], dynamic_size=True), tf.shape(x)[0], x),
    "full": lambda x, n: pushed(n, n, x),
    "shaped_before_branch": lambda x, p: written_if(p, x, element_shape=[3]).stack(),
    "sizes": lambda x, p: tf.cond(p, lambda: x[0], lambda: x[0, :2]),
    "known_case": lambda x: tf.switch_case(tf.shape(x)[0] - 2, [lambda: x[0], lambda: x]),
    "loose_invariant": lambda x, n: loop(n, lambda _, y: y * 2, x, [None, None]),
    "nested_map": lambda x: tf.map_fn(lambda row: tf.scan(tf.add, row), x),
    "choice_of_values": lambda m, p: tf.cond(p, lambda: m.a + 0, lambda: m.b + 0),
}
