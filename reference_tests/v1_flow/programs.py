"""Each program takes a 2x3 matrix `x`, a small count `n` and a `flag`."""

import random

import numpy as np
import tensorflow as tf

v1 = tf.compat.v1
cond = v1.cond


def variable(name, value):
    return v1.get_variable(name, initializer=np.float32(value))


def weights():
    return variable("w", np.linspace(-0.6, 0.7, 9).reshape(3, 3))


def repeat(times, step, x, **options):
    return v1.while_loop(
        lambda i, _: i < times, lambda i, y: [i + 1, step(y)], [0, x], parallel_iterations=1, **options
    )[1]


def after(effect, compute):
    with tf.control_dependencies([effect]):
        return compute()


def with_gradients(y, *of):
    return y, [tf.convert_to_tensor(each) for each in tf.gradients(tf.reduce_sum(y * y), of) if each is not None]


def gradient_of_nested_loops(x, n, _):
    w = weights()
    return with_gradients(repeat(n, lambda y: repeat(2, lambda z: tf.tanh(z @ w), y) + x, x), x, w)


def gradient_of_branches_in_a_loop(x, n, flag):
    w = weights()

    def step(y):
        return cond(tf.reduce_sum(y) > 0, lambda: cond(flag, lambda: tf.tanh(y @ w), lambda: y * y), lambda: tf.sin(y))

    return with_gradients(repeat(n, step, x), x, w)


def gradient_of_a_loop_in_a_branch(x, n, flag):
    w = weights()
    return with_gradients(cond(flag, lambda: repeat(n, lambda y: tf.tanh(y @ w), x), lambda: tf.exp(x)), x, w)


def gradient_of_a_loop_in_a_branch_in_a_loop(x, n, _):
    w = weights()

    def step(y):
        return cond(tf.reduce_sum(y) > 0, lambda: repeat(2, lambda z: tf.tanh(z @ w), y), lambda: -y)

    return with_gradients(repeat(n, step, x), x, w)


def gradient_of_nested_branches(x, n, flag):
    y = cond(flag, lambda: cond(n > 1, lambda: tf.reduce_mean(tf.tanh(x), 0) * x, lambda: tf.exp(x)), lambda: x * x)
    return with_gradients(cond(flag, lambda: tf.sigmoid(y), lambda: cond(flag, lambda: y, lambda: tf.sin(y))), x)


def gradient_of_map_and_scan(x, _, flag):
    w = weights()
    mapped = tf.map_fn(lambda row: tf.tanh(row * w[0]), x)
    return with_gradients(cond(flag, lambda: tf.scan(lambda total, row: total * row, mapped), lambda: mapped), x, w)


def recurrent_layer(x, n, _):
    """As `dynamic_rnn` builds it, with a sequence length."""
    w, rows = weights(), tf.TensorArray(tf.float32, 2).unstack(x)

    def step(time, state, outputs):
        state = cond(time >= n, lambda: state, lambda: tf.tanh(tf.linalg.matvec(w, state) + rows.read(time)))
        return time + 1, state, outputs.write(time, state)

    outputs = v1.while_loop(lambda time, *_: time < 2, step, [0, tf.zeros(3), tf.TensorArray(tf.float32, 2)])[2]
    return with_gradients(outputs.stack(), x, w)


def batch_norms(x, _, flag):
    def layer(y, name):
        scale, average = variable(f"{name}_scale", [1, 2, 3]), variable(f"{name}_average", [0, 0.5, 1])

        def normalized(**options):
            return v1.nn.fused_batch_norm(y[:, None, None], scale, tf.zeros(3), **options)

        y, mean, _ = cond(flag, normalized, lambda: normalized(mean=average, variance=tf.ones(3), is_training=False))
        update = cond(flag, lambda: v1.assign_sub(average, (average - mean) / 4), lambda: average + 0)
        return after(update, lambda: tf.nn.relu(y[:, 0, 0]))

    return layer(layer(layer(x, "a"), "b"), "c")


def cases(x, n, _):
    pairs = [(tf.equal(n, 0), lambda: x + 1), (tf.equal(n, 1), lambda: x * x), (n > 2, lambda: tf.tanh(x))]
    return with_gradients(v1.case(pairs, lambda: -x, exclusive=True), x)


def assertion_in_a_loop(x, n, _):
    def step(i, y):
        return after(tf.Assert(i < 2, [y]), lambda: (i + 1, y * 2))

    return v1.while_loop(lambda i, _: i < n, step, [0, x])[1]


def updates_in_a_loop_and_its_branch(x, n, flag):
    total = variable("total", 1)

    def step(y):
        update = cond(flag, lambda: v1.assign_add(total, tf.reduce_sum(y)), lambda: v1.assign(total, total * 2))
        return after(update, lambda: y + total)

    y = after(v1.assign_add(total, 1), lambda: repeat(n, step, x))
    return after(y, lambda: y * total)


def update_in_a_condition(x, n, _):
    tests = variable("tests", 0)
    y = v1.while_loop(
        lambda i, _: after(v1.assign_add(tests, 1), lambda: i < n),
        lambda i, y: (i + 1, y + 1),
        [0, x],
        parallel_iterations=1,
    )
    return after(y[0], lambda: y[1] + tests)


def update_that_only_a_control_edge_holds(x, _, flag):
    total = variable("total", 1)
    return after(cond(flag, lambda: tf.group(v1.assign_add(total, 2)), tf.no_op), lambda: x * total)


def state_kept_in_a_variable(x, n, _):
    state = variable("state", np.ones((2, 3)))
    last = repeat(n, lambda y: tf.tanh(y + x), tf.convert_to_tensor(state))
    return after(v1.assign(state, last), lambda: last * 2)


def growing_value(x, n, _):
    shapes = [tf.TensorShape([]), tf.TensorShape([None, 3])]
    return repeat(n, lambda y: tf.concat([y, x], 0), x, shape_invariants=shapes)


WRITTEN = [
    gradient_of_nested_loops,
    gradient_of_branches_in_a_loop,
    gradient_of_a_loop_in_a_branch,
    gradient_of_a_loop_in_a_branch_in_a_loop,
    gradient_of_nested_branches,
    gradient_of_map_and_scan,
    recurrent_layer,
    batch_norms,
    cases,
    assertion_in_a_loop,
    updates_in_a_loop_and_its_branch,
    update_in_a_condition,
    update_that_only_a_control_edge_holds,
    state_kept_in_a_variable,
    growing_value,
]


def generated(seed):
    """A random nest of branches and loops, with either updates of a variable or gradients."""

    def program(x, n, flag):
        draw = random.Random(seed)
        w, total, updates = weights(), variable("total", 0.5), draw.random() < 0.4

        def compute(y, earlier, depth):
            for _ in range(draw.randint(1, 2)):
                y, earlier = one_step(y, earlier, depth), [*earlier, y]
            return y

        def one_step(y, earlier, depth):
            def inner(value=y):
                return compute(value, earlier, depth - 1)

            match draw.choice(["plain", "mix", "update"] + ["branch", "branch", "pair", "loop", "loop"] * (depth > 0)):
                case "branch":
                    return cond(draw.choice([flag, n > 1, tf.reduce_sum(y) > 0.123]), inner, inner)
                case "pair":
                    return tf.add_n(cond(flag, lambda: (inner(), tf.cos(draw.choice(earlier))), lambda: (x, inner())))
                case "loop":
                    return repeat(draw.choice([n, 2]), inner, y)
                case "update" if updates:
                    return after(v1.assign_add(total, tf.reduce_mean(y) / 8), lambda: tf.sin(y + total))
                case "mix":
                    return tf.sin(y + draw.choice(earlier))
            return tf.tanh(y @ w)

        y = compute(x, [x], 3)
        return y if updates else with_gradients(y, x, w)

    return program
