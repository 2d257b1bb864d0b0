"""Small functions that XLA may or may not compile. Each takes the arguments that it names: see `ARGUMENTS`."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import tensorflow as tf
from tensorflow.compiler.tf2xla.ops.gen_xla_ops import xla_call_module
from tensorflow.python.ops.cond_v2 import cond_v2, indexed_case

ops, v1 = tf.raw_ops, tf.compat.v1
# The request's value of each input. Its first dimension is open in the signature. `m` is the `State`.
ARGUMENTS = {
    "x": np.arange(1, 13, dtype=np.float32).reshape(3, 4),
    "n": np.int32(2),
    "s": np.array([b"1", b"2"], object),
    "image": np.ones([1, 6, 6, 2], np.float32),
}


class State(tf.Module):
    def __init__(self, with_table):
        self.size = tf.Variable(2)
        self.weights = tf.Variable(tf.ones([4, 4]))
        self.text = tf.Variable("3")
        if with_table:
            self.table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer([1, 2], [3, 4]), 0)


def random():
    return tf.random.uniform([], 1, 3, tf.int32)


def noise(*shape):
    return tf.random.uniform(shape)


def call(function, *arguments, **options):
    return tf.function(function, autograph=False, **options)(*arguments)


def traced_outside(function, x):
    """As a function of a loaded model is."""
    trace = tf.function(function, autograph=False).get_concrete_function
    with ThreadPoolExecutor() as other_thread:
        return other_thread.submit(trace, tf.TensorSpec(x.shape, x.dtype)).result()(x)


def loop(step, start=0.0, times=2):
    """`step` takes the counter and the last result."""
    return tf.while_loop(lambda i, _: i < times, lambda i, last: (i + 1, step(i, last)), (0, start))[1]


def positive(x):
    return tf.reduce_sum(x) > 0


def parsed(x):
    """XLA has no kernel for either op."""
    return tf.strings.to_number(tf.strings.as_string(x))


def ramp(size):
    """XLA needs `size` at compile time."""
    return tf.cast(tf.reduce_sum(tf.range(size)), tf.float32)


def after(effect, value):
    with tf.control_dependencies([effect]):
        return tf.identity(value)


def second(_, value):
    return value


def stacked(value):
    stack = ops.StackV2(max_size=4, elem_type=value.dtype)
    with tf.control_dependencies([ops.StackPushV2(handle=stack, elem=value)]):
        return tf.reshape(ops.StackPopV2(handle=stack, elem_type=value.dtype), value.shape)


def gradient(function, x):
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = function(x)
    return tf.convert_to_tensor(tape.gradient(y, x))


def count(x):
    return tf.shape(tf.where(x > 2))[0]


def integer(x):
    return tf.cast(x, tf.int32)


# Ways to come by a size. Each is tried as the limit of a range.
SIZES = {
    "argument": lambda n: n,
    "shape": lambda x: tf.shape(x)[0],
    "sum_of_input": lambda x: integer(tf.reduce_sum(x)),
    "product_of_input": lambda x, m: integer(tf.matmul(x, m.weights))[0, 0],
    "constant_product": lambda x: integer(tf.matmul(x, tf.ones([4, 1])))[0, 0],
    "product_of_constants": lambda: integer(tf.matmul(tf.ones([1, 2]), tf.ones([2, 1])))[0, 0],
    "product_of_shapes": lambda x: tf.matmul([tf.shape(x)], [[1], [1]])[0, 0],
    "batched_product": lambda x: integer(tf.matmul(x[None], tf.ones([1, 4, 1])))[0, 0, 0],
    "einsum": lambda x: integer(tf.einsum("ij,kj->ik", x, x))[0, 0],
    "convolution": lambda image: integer(tf.reduce_sum(tf.nn.conv2d(image, tf.ones([1, 1, 2, 1]), 1, "SAME"))),
    "pool": lambda image: integer(tf.reduce_sum(tf.nn.max_pool2d(image, 2, 2, "SAME"))),
    "cumsum_of_shape": lambda x: tf.cumsum(tf.shape(x))[1],
    "cumprod": lambda x: integer(tf.math.cumprod(x[0]))[1],
    "duration": lambda x, m: tf.reduce_sum(integer(tf.round(tf.nn.softmax(tf.nn.bias_add(x @ m.weights, x[0]))))),
    "random_reshaped": lambda: integer(tf.squeeze(tf.transpose(tf.reshape(noise(4), [1, 4]))))[0],
    "random_mean": lambda: integer(tf.reduce_mean(tf.concat([noise(2), [1.0]], 0))),
    "random_in_taken_branch": lambda n: tf.cond(n > 0, random, lambda: n),
    "listed_argument": lambda n: tf.TensorArray(tf.int32, 2).unstack([n, n]).read(0),
    "variable_before_assignment": lambda m, n: (lambda old: after(m.size.assign_add(n), old))(m.size + 0),
    "argmax": lambda x: tf.argmax(x[0], output_type=tf.int32),
    "sorted": lambda x: integer(tf.sort(x[0]))[0],
    "top": lambda x: tf.math.top_k(x[0]).indices[0],
    "cumsum": lambda x: integer(tf.cumsum(x[0]))[1],
    "variable": lambda m: m.size + 0,
    "assigned_variable": lambda m, n: m.size.assign_add(n) + 0,
    "variable_assigned_random": lambda m: m.size.assign(random()) + 0,
    "random": lambda: random(),
    "random_float": lambda: integer(noise() * 3),
    "random_normal": lambda: integer(tf.abs(tf.random.normal([]))),
    "random_plus": lambda n: random() + n,
    "random_times_zero": lambda: random() * 0,
    "random_minus_itself": lambda: (lambda r: r - r)(random()),
    "random_minimum": lambda: tf.minimum(random(), 2),
    "random_clipped": lambda: tf.clip_by_value(random(), 0, 2),
    "random_remainder": lambda: random() % 2,
    "random_count": lambda: tf.reduce_sum(integer(noise(3) > 0.5)),
    "random_greatest": lambda: tf.reduce_max(integer(noise(3) * 3)),
    "random_element": lambda: integer(noise(3) * 3)[1],
    "random_argmax": lambda: tf.argmax(noise(3), output_type=tf.int32),
    "random_choice": lambda: tf.where(noise() > 0.5, 1, 2),
    "random_index": lambda: tf.gather([1, 2, 3], random()),
    "random_not_chosen": lambda: tf.where(True, 2, random()),
    "random_packed": lambda n: tf.stack([n, random()])[1],
    "packed_beside_random": lambda n: tf.stack([n, random()])[0],
    "joined_beside_random": lambda: tf.concat([[2], [random()]], 0)[0],
    "shape_of_random": lambda: tf.shape(noise(3))[0],
    "zeros_like_random": lambda: tf.zeros_like(random()) + 1,
    "shuffled": lambda: tf.random.shuffle([1, 2, 3])[0],
    "shuffled_one": lambda: tf.random.shuffle([2])[0],
    "categorical": lambda x: tf.random.categorical(x, 1, tf.int32)[0, 0],
    "seeded_constant": lambda: tf.random.stateless_uniform([], [1, 2], 1, 3, tf.int32),
    "seeded_argument": lambda n: tf.random.stateless_uniform([], [n, 2], 1, 3, tf.int32),
    "called_argument": lambda n: call(lambda k: k + 1, n),
    "called_random": lambda: call(lambda k: k + 1, random()),
    "random_in_call": lambda: call(random),
    "random_in_compiled_call": lambda: call(random, jit_compile=True),
    "argument_in_compiled_call": lambda n: call(lambda k: k + 1, n, jit_compile=True),
    "call_ignores_random": lambda n: call(second, random(), n),
    "one_of_two_calls": lambda n: (lambda f: second(f(random()), f(n)))(tf.function(lambda k: k + 1)),
    "branch_on_argument": lambda n: tf.cond(n > 0, lambda: n + 1, lambda: n),
    "branch_on_random": lambda n: tf.cond(noise() > 0.5, lambda: n + 1, lambda: n),
    "branch_on_random_alike": lambda: tf.cond(noise() > 0.5, lambda: 2, lambda: 2),
    "untaken_random_branch": lambda n: tf.cond(n > 0, lambda: n, random),
    "loop_result": lambda n: loop(lambda _, k: k + 1, n),
    "constant_loop_result": lambda: loop(lambda _, k: k + 1, 0),
    "loop_invariant": lambda n: loop(lambda _, k: k, n),
    "popped": lambda n: stacked(n),
    "list_element": lambda n: tf.TensorArray(tf.int32, 2).write(0, n).read(0),
    "list_length": lambda n: tf.TensorArray(tf.int32, n).write(0, n).size(),
    "count_of_where": lambda x: count(x),
    "count_of_random_where": lambda: count(noise(3) * 4),
    "found_by_where": lambda x: integer(tf.where(x[0] > 0)[0, 0]),
    "count_of_unique": lambda x: tf.size(tf.unique(x[0]).y),
}

CONSTANTS = {
    "counter": lambda: loop(lambda i, total: total + ramp(i)),
    "counter_plus": lambda n: loop(lambda i, total: total + ramp(i + n)),
    "counter_of_one_iteration": lambda: loop(lambda i, total: total + ramp(i), times=1),
    "counter_of_no_iteration": lambda: loop(lambda i, total: total + ramp(i), times=0),
    "counter_in_condition": lambda: tf.while_loop(lambda i: ramp(i) < 3, lambda i: (i + 1,), (0,))[0],
    "counter_in_call": lambda: loop(lambda i, total: total + call(ramp, i)),
    "counter_in_branch": lambda x: loop(lambda i, total: tf.cond(positive(x), lambda: ramp(i), lambda: total)),
    "counter_in_inner_loop": lambda: loop(lambda i, total: loop(lambda _, last: last + ramp(i), total)),
    "counter_unused": lambda: loop(lambda i, total: second(ramp(i), total + 1)),
    "counter_picks_size": lambda: loop(lambda i, total: total + ramp(tf.constant([1, 2])[i])),
    "counter_gathers_size": lambda n: loop(lambda i, total: total + ramp(tf.gather([n, 2], i))),
    "counter_in_slice": lambda x: loop(lambda i, total: total + tf.reduce_sum(x[i])),
    "counter_in_window": lambda x: loop(lambda i, total: total + tf.reduce_sum(x[i : i + 2])),
    "counter_in_prefix": lambda x: loop(lambda i, total: total + tf.reduce_sum(x[:i])),
    "counter_in_strided_prefix": lambda x: loop(lambda i, total: total + tf.reduce_sum(x[:i:2])),
    "counter_as_stride": lambda x: loop(lambda i, total: total + tf.reduce_sum(x[:: i + 1])),
    "counter_in_padding": lambda x: loop(lambda i, total: total + tf.reduce_sum(tf.pad(x, [[0, i], [0, 0]]))),
    "counter_in_zeros": lambda: loop(lambda i, total: total + tf.reduce_sum(tf.ones([i, 2]))),
    "counter_in_tile": lambda x: loop(lambda i, total: total + tf.reduce_sum(tf.tile(x, [i, 1]))),
    "counter_in_mask": lambda: loop(lambda i, total: total + tf.reduce_sum(tf.sequence_mask(i, 4, tf.float32))),
    "counter_in_open_mask": lambda: loop(lambda i, total: total + tf.reduce_sum(tf.sequence_mask(i, None, tf.float32))),
    "counter_in_one_hot": lambda: loop(lambda i, total: total + tf.one_hot(i, 4)[0]),
    "counter_as_k": lambda x: loop(lambda i, total: total + tf.reduce_sum(tf.math.top_k(x, i + 1).values)),
    "counter_as_axis": lambda x: loop(lambda i, total: total + tf.reduce_max(tf.reduce_sum(x, i))),
    "captured_argument": lambda n: loop(lambda _, total: total + ramp(n)),
    "captured_in_inner_loop": lambda n: loop(lambda _, total: loop(lambda _, last: last + ramp(n), total)),
    "captured_random": lambda: (lambda r: loop(lambda _, total: total + ramp(r)))(random()),
    "captured_shape": lambda x: loop(lambda _, total: total + ramp(tf.shape(x)[0])),
    "captured_size": lambda x: (lambda k: loop(lambda _, total: total + ramp(k)))(tf.shape(x)[0] * 2),
    "captured_size_of_result": lambda x: (lambda k: loop(lambda _, total: total + ramp(k)))(tf.size(tf.exp(x)[1:])),
    "captured_batch_size": lambda x: (lambda k: loop(lambda _, y: y + ramp(k), x))(tf.shape(x)[0]),
    "captured_size_of_layer": lambda m, x: (lambda k: loop(lambda _, y: y + ramp(k), x))(tf.size(x @ m.weights)),
    "captured_in_outside_loop": lambda n: traced_outside(lambda k: loop(lambda _, total: total + ramp(k)), n),
    "counter_in_reversed_row": lambda x: loop(lambda i, total: total + x[i, ::-1][0]),
    "counter_in_assignment": lambda m, x: loop(lambda i, total: after(m.weights[i].assign(x[0]), total)),
    "counter_in_other_call": lambda n: (lambda f: loop(lambda i, k: k + f(i), 0) + integer(ramp(f(n))))(
        tf.function(lambda k: k + 1)
    ),
    "counter_in_shared_call": lambda n: (lambda f: loop(lambda i, total: total + ramp(f(i)), ramp(f(n))))(
        tf.function(lambda k: k + 1)
    ),
    "variable_before_loop": lambda m: (lambda k: loop(lambda _, total: total + ramp(k)))(m.size + 0),
    "variable_in_call": lambda m: call(lambda: ramp(m.size)),
    "variable_shape_in_loop": lambda m: loop(lambda _, total: total + ramp(tf.shape(m.weights)[0])),
    "shape_of_carried": lambda x: loop(lambda _, last: last + ramp(tf.shape(last)[0]), x),
    "carried_unchanged": lambda n: loop(lambda _, last: (last[0] + ramp(last[1]), last[1]), (0.0, n))[0],
    "carried_plus_zero": lambda n: loop(lambda _, last: (last[0] + ramp(last[1]), last[1] + 0), (0.0, n))[0],
    "carried_constant": lambda: loop(lambda _, last: (last[0] + ramp(last[1]), 2), (0.0, 2))[0],
    "carried_through_call": lambda n: loop(lambda _, k: (k[0] + ramp(k[1]), call(tf.identity, k[1])), (0.0, n))[0],
    "variable_in_loop": lambda m: loop(lambda _, total: total + ramp(m.size)),
    "changing_variable_in_loop": lambda m: loop(lambda _, total: total + ramp(m.size.assign_add(1))),
    "mapped_lengths": lambda n: tf.map_fn(ramp, tf.stack([n, 3]), fn_output_signature=tf.float32),
    "argument_in_branch": lambda x, n: tf.cond(positive(x), lambda: ramp(n), lambda: 0.0),
    "variable_in_branch": lambda x, m: tf.cond(positive(x), lambda: ramp(m.size), lambda: 0.0),
    "random_in_branch": lambda x: tf.cond(positive(x), lambda: ramp(random()), lambda: 0.0),
    "random_in_other_branch": lambda x: tf.cond(positive(x), lambda: 0.0, lambda: ramp(random())),
    "random_in_untaken_branch": lambda x: tf.cond(tf.size(x) > 0, lambda: 0.0, lambda: ramp(random())),
    "random_unused": lambda x: second(ramp(random()), x + 1),
    "random_only_measured": lambda: tf.size(tf.range(random())),
    "random_unused_result": lambda x: call(lambda y: (y + 1, ramp(random())), x)[0],
    "random_fill": lambda: tf.ones([random(), 2]),
    "random_reshape": lambda x: tf.reshape(x, [random(), -1]),
    "random_crop": lambda image: tf.image.random_crop(image, [1, 2, 2, 2]),
    "random_resize": lambda image: tf.image.resize(image, [random() + 2, 4]),
    "random_roll": lambda x: tf.roll(x, random(), 0),
    "random_rotation": lambda image: tf.image.rot90(image, random()),
    "random_list_size": lambda x: tf.TensorArray(tf.float32, random()).write(0, x).read(0),
    "random_split": lambda x: tf.split(x, [random(), -1])[0],
    "repeat_by_argument": lambda x, n: tf.repeat(x, [n, 1, 1], 0),
    "counted_reshape": lambda x: tf.reshape(tf.where(x > 2), [count(x) * 2]),
    "counted_fill": lambda x: tf.ones([count(x)]),
    "counted_tile": lambda x: tf.tile(x, [count(x), 1]),
    "counted_one_hot": lambda x: tf.one_hot([0], count(x)),
    "counted_segments": lambda x: tf.math.unsorted_segment_sum(x, [0, 0, 1], count(x)),
    "loop_gradient": lambda x: gradient(
        lambda y: tf.while_loop(lambda z: True, lambda z: (z * y,), (y,), maximum_iterations=2)[0], x
    ),
    "fixed_loop_gradient": lambda m: gradient(
        lambda y: tf.while_loop(lambda z: True, lambda z: (z * y,), (y,), maximum_iterations=2)[0], m.weights + 0
    ),
}

KERNELS = {
    "parsed": lambda x: parsed(x),
    "parsed_constant": lambda x: x + parsed(2.0),
    "parsed_shape": lambda x: parsed(tf.shape(x)),
    "parsed_variable": lambda m: parsed(m.weights),
    "parsed_unused": lambda x: second(parsed(x), x + 1),
    "parsed_awaited": lambda x: after(parsed(x), x),
    "parsed_only_measured": lambda x: tf.shape(parsed(x)),
    "parsed_zeros_like": lambda x: ops.ZerosLike(x=parsed(x)),
    "parsed_times_zero": lambda x: parsed(x) * 0,
    "parsed_in_call": lambda x: call(parsed, x),
    "parsed_constant_in_call": lambda x: x + call(parsed, tf.constant(2.0)),
    "parsed_constant_in_compiled_call": lambda x: x + call(parsed, tf.constant(2.0), jit_compile=True),
    "parsed_in_uncompiled_call": lambda x: call(parsed, x, jit_compile=False),
    "parsed_unused_result": lambda x: call(lambda y: (y + 1, parsed(y)), x)[0],
    "parsed_unused_result_of_compiled": lambda x: call(lambda y: (y + 1, parsed(y)), x, jit_compile=True)[0],
    "parsed_unused_argument": lambda x: call(second, parsed(x), x),
    "parsed_in_branch": lambda x: tf.cond(positive(x), lambda: parsed(x), lambda: x),
    "parsed_in_other_branch": lambda x: tf.cond(positive(x), lambda: x, lambda: parsed(x)),
    "parsed_in_random_branch": lambda x: tf.cond(noise() < 2, lambda: x, lambda: parsed(x)),
    "parsed_behind_shape": lambda x: tf.cond(tf.shape(x)[0] > 0, lambda: x, lambda: parsed(x)),
    "parsed_before_shape": lambda x: tf.cond(tf.shape(x)[0] > 0, lambda: parsed(x), lambda: x),
    "parsed_behind_constant": lambda x: call(lambda b: tf.cond(b, lambda: x, lambda: parsed(x)), tf.constant(True)),
    "parsed_before_constant": lambda x: call(lambda b: tf.cond(b, lambda: parsed(x), lambda: x), tf.constant(True)),
    "parsed_behind_literal": lambda x: cond_v2(tf.constant(True), lambda: x, lambda: parsed(x)),
    "parsed_behind_rank": lambda x: tf.cond(ops.Rank(input=x) > 0, lambda: x, lambda: parsed(x)),
    "parsed_behind_width": lambda x: tf.cond(tf.shape(x)[1] > 0, lambda: x, lambda: parsed(x)),
    "parsed_in_untaken_case": lambda x: indexed_case(tf.constant(1), [lambda: parsed(x), lambda: x, lambda: -x]),
    "parsed_in_case_by_shape": lambda x: tf.switch_case(tf.shape(x)[0] - 2, [lambda: parsed(x), lambda: x, lambda: -x]),
    "parsed_behind_outside_literal": lambda x: traced_outside(
        lambda y: cond_v2(tf.constant(True), lambda: y, lambda: parsed(y)), x
    ),
    "parsed_behind_outside_width": lambda x: traced_outside(
        lambda y: cond_v2(ops.Size(input=y) > 0, lambda: y, lambda: parsed(y)), x
    ),
    "parsed_after_two_calls": lambda x: (lambda f: f(x, x) + parsed(f(x, tf.ones([3, 4]))))(tf.function(second)),
    "parsed_after_second_call": lambda x: (lambda f: parsed(f(f(x))))(tf.function(lambda y: y + 1)),
    "parsed_branch_result": lambda x: parsed(tf.cond(positive(x), lambda: 1.0, lambda: 2.0)),
    "parsed_loop_result": lambda x: parsed(loop(lambda _, last: last + 1, x)),
    "parsed_without_inputs": lambda _: loop(lambda i, last: parsed(i)),
    "loop_traced_outside": lambda x: traced_outside(lambda y: loop(lambda _, last: last * y, y), x),
    "branch_traced_outside": lambda x: traced_outside(lambda y: tf.cond(positive(y), lambda: y, lambda: -y), x),
    "unused_loop_traced_outside": lambda x: traced_outside(lambda y: (y + 1, loop(lambda _, z: z * y, y)), x)[0],
    "assertion_traced_outside": lambda x: traced_outside(lambda y: after(tf.debugging.assert_positive(y), y), x),
    "string_into_compiled_call": lambda x: x + call(tf.strings.to_number, tf.constant("1"), jit_compile=True),
    "string_from_call": lambda x: x + tf.strings.to_number(call(lambda _: tf.constant("1"), x)),
    "string_through_call": lambda x: tf.strings.to_number(call(lambda y: (y, tf.constant("1")), x)[1]) + x,
    "assertion_with_name": lambda x: (lambda c: after(tf.Assert(positive(x), [c]), x))(tf.constant("negative")),
    "assertion_with_format": lambda x: after(tf.Assert(positive(x), [tf.strings.format("{}", x)]), x),
    "parsed_behind_variable": lambda x, m: tf.cond(m.size > 0, lambda: x, lambda: parsed(x)),
    "parsed_in_case": lambda x, n: tf.switch_case(n, [lambda: parsed(x), lambda: x, lambda: -x]),
    "parsed_constant_in_branch": lambda x: (lambda c: tf.cond(positive(x), lambda: parsed(c), lambda: c))(tf.ones([])),
    "parsed_unused_branch_result": lambda x: tf.cond(positive(x), lambda: (x, parsed(x)), lambda: (-x, x))[0],
    "parsed_in_loop": lambda x: loop(lambda _, last: parsed(last), x),
    "parsed_in_empty_loop": lambda x: loop(lambda _, last: parsed(last), x, 0),
    "parsed_counter": lambda: loop(lambda i, _: parsed(i)),
    "parsed_constant_in_loop": lambda: (lambda c: loop(lambda _, total: total + parsed(c)))(tf.ones([])),
    "parsed_unused_loop_result": lambda x: loop(lambda _, last: (last[0] + 1, parsed(last[1])), (x, x))[0],
    "string_argument": lambda s: tf.strings.to_number(s),
    "string_measured": lambda s: tf.size(s),
    "string_ignored": lambda x, s: x + 1,
    "string_returned": lambda s: tf.identity(s),
    "string_result": lambda x: tf.strings.as_string(x),
    "constant_string_result": lambda x: (x + 1, tf.constant("a")),
    "string_variable": lambda m: tf.strings.to_number(m.text),
    "string_into_call": lambda x: x + call(tf.strings.to_number, tf.constant("1")),
    "string_gathered": lambda n: tf.strings.length(tf.gather(["a", "bb", "c"], n)),
    "string_from_branch": lambda x: tf.strings.length(tf.cond(positive(x), lambda: "a", lambda: "bb")),
    "string_into_branch": lambda x: (lambda c: tf.cond(positive(x), lambda: tf.strings.length(c), lambda: 0))(
        tf.constant("a")
    ),
    "assertion": lambda x: after(tf.Assert(positive(x), ["negative", x]), x),
    "assertion_of_equality": lambda x, n: after(tf.debugging.assert_equal(n, 2, "other"), x),
    "assertion_of_range": lambda x: after(tf.debugging.assert_non_negative(x), x),
    "assertion_of_shapes": lambda x: second(tf.debugging.assert_shapes([(x, (3, 4))]), x + 1),
    "assertion_with_text": lambda x: after(ops.Assert(condition=positive(x), data=[tf.strings.as_string(x)]), x),
    "assertion_in_loop": lambda x: loop(lambda i, last: after(tf.debugging.assert_less(i, 5), last), x),
    "failing_assertion": lambda x: after(ops.Assert(condition=tf.shape(x)[1] > 9, data=["narrow"]), x),
    "check_numerics": lambda x: tf.debugging.check_numerics(x, "bad"),
    "print": lambda x: second(tf.print(x[0, 0]), x + 1),
    "print_constant": lambda x: second(tf.print(""), x + 1),
    "print_in_call": lambda x: second(call(lambda: second(tf.print(""), 1.0)), x + 1),
    "print_in_branch": lambda x: tf.cond(positive(x), lambda: x, lambda: second(tf.print(""), x)),
    "old_print": lambda x: v1.Print(x, [1]),
    "python": lambda x: tf.py_function(tf.abs, [x], tf.float32),
    "numpy": lambda x: tf.numpy_function(np.abs, [x], tf.float32),
    "timestamp": lambda: tf.timestamp(),
    "timestamp_unused": lambda x: second(tf.timestamp(), x + 1),
    "table": lambda m, n: m.table.lookup(n),
    "table_constant_key": lambda m: m.table.lookup(tf.constant(1)),
    "table_size": lambda m: m.table.size(),
    "optional": lambda x: tf.experimental.Optional.from_value(x).get_value(),
    "branch_gradient": lambda x: gradient(lambda y: tf.cond(positive(y), lambda: tf.sin(y * y), lambda: y), x),
    "dataset": lambda x: tf.data.Dataset.from_tensor_slices(x).reduce(tf.zeros(4), tf.add),
    "constant_dataset": lambda: tf.data.Dataset.range(3).reduce(np.int64(0), tf.add),
    "gamma": lambda: tf.random.gamma([2], 1.0),
    "gamma_unused": lambda x: second(tf.random.gamma([2], 1.0), x + 1),
    "poisson": lambda: tf.random.poisson([2], 1.0),
    "dropout": lambda x: tf.nn.dropout(x, 0.5),
    "sparse_product": lambda x: tf.sparse.sparse_dense_matmul(tf.sparse.eye(3), x),
    "sparse_round_trip": lambda x: tf.sparse.to_dense(tf.sparse.from_dense(x)),
    "sparse_embedding": lambda m: tf.nn.embedding_lookup_sparse(m.weights, tf.sparse.eye(2, dtype=tf.int64), None),
    "ragged": lambda x: tf.RaggedTensor.from_row_lengths(x, [1, 2]).to_tensor(),
    "ragged_range": lambda n: tf.ragged.range([n]).flat_values,
    "segment_sum": lambda x: tf.math.segment_sum(x, [0, 0, 1]),
    "segment_mean": lambda x: tf.math.segment_mean(x, [0, 0, 1]),
    "unsorted_segment_mean": lambda x: tf.math.unsorted_segment_mean(x, [0, 0, 1], 2),
    "boolean_mask": lambda x: tf.boolean_mask(x, x[:, 0] > 2),
    "unique": lambda x: tf.unique(x[0]).y,
    "unique_with_counts": lambda x: tf.unique_with_counts(x[0]).count,
    "partition": lambda x: tf.dynamic_partition(x, [0, 1, 0], 2)[0],
    "histogram": lambda x: tf.histogram_fixed_width(x, [0.0, 9.0], 3),
    "bincount": lambda x: tf.math.bincount(integer(x[0])),
    "searchsorted": lambda x: tf.searchsorted(x, x),
    "embedding": lambda m, n: tf.nn.embedding_lookup(m.weights, [n]),
    "index_out_of_range": lambda m: tf.gather(m.weights, tf.size(m.weights + 1)),
    "scatter_update": lambda m, x: m.weights.scatter_nd_add([[0]], x[:1]) + 0,
    "slice_assignment": lambda m, x: m.weights[0].assign(x[0]) + 0,
    "accumulate": lambda x: ops.AccumulateNV2(inputs=[x, x], shape=[3, 4]),
    "parallel_stack": lambda m: tf.parallel_stack([m.weights + 1, m.weights + 2]),
    "ensure_shape": lambda x: tf.ensure_shape(x, [3, 4]),
    "guarantee_const": lambda x: tf.guarantee_const(x),
    "deep_copy": lambda x: ops.DeepCopy(x=x),
    "default": lambda x: v1.placeholder_with_default(x, None),
    "determinant": lambda m: tf.linalg.det(m.weights),
    "eigenvalues": lambda m: tf.math.real(tf.linalg.eigvals(m.weights)),
    "symmetric_eigenvalues": lambda m: tf.linalg.eigvalsh(m.weights),
    "singular_values": lambda x: tf.linalg.svd(x, compute_uv=False),
    "complex_singular_values": lambda x: tf.linalg.svd(tf.complex(x, x), compute_uv=False),
    "lu": lambda m: tf.linalg.lu(m.weights + tf.eye(4)).lu,
    "least_squares": lambda x: tf.linalg.lstsq(x, x, 1.0, fast=False),
    "exponential": lambda m: tf.linalg.expm(m.weights),
    "half_cholesky": lambda m: tf.linalg.cholesky(tf.cast(m.weights + tf.eye(4), tf.float16)),
    "spectrogram": lambda x: tf.abs(tf.signal.stft(x, 2, 1)),
    "unsigned_abs": lambda x: tf.maximum(tf.cast(x, tf.uint16), 2),
    "byte_relu": lambda x: tf.nn.relu(tf.cast(x, tf.uint8)),
    "double_hue": lambda x: tf.image.rgb_to_hsv(tf.cast(x[:, :3], tf.float64)),
    "quantized": lambda x: tf.cast(tf.quantization.quantize(x, 0.0, 12.0, tf.quint8).output, tf.float32),
    "fake_quantized": lambda x: tf.quantization.fake_quant_with_min_max_args(x),
    "ctc": lambda x: tf.nn.ctc_greedy_decoder(x[:, None], [3])[1],
    "crop_and_resize": lambda image: tf.image.crop_and_resize(image, [[0.0, 0, 1, 1]], [0], [2, 2]),
    "suppression": lambda x: tf.image.non_max_suppression(x, x[:, 0], 2),
    "padded_suppression": lambda x: tf.image.non_max_suppression_padded(x, x[:, 0], 2)[0],
    "dilation": lambda image: tf.nn.dilation2d(image, tf.ones([2, 2, 2]), [1] * 4, "SAME", "NHWC", [1] * 4),
    "pool_with_argmax": lambda image: tf.nn.max_pool_with_argmax(image, 2, 2, "SAME").output,
    "device": lambda x: on_device("/device:GPU:0", lambda: x + 1),
}


def on_device(device, function):
    with tf.device(device):
        return function()


def resized(op, **attributes):
    return lambda image: op(images=image, size=[9, 9], **attributes)


def pooled(op, **attributes):
    usual = {"ksize": [1, 2, 2, 1], "strides": [1, 2, 2, 1], "padding": "VALID"}
    return lambda image: op(image, **usual | attributes)


def dequantized(**attributes):
    return lambda x: tf.quantization.dequantize(tf.bitcast(tf.cast(x, tf.uint8), tf.quint8), 0.0, 9.0, **attributes)


def suppressed(**attributes):
    limits = {"max_output_size": 2, "iou_threshold": 0.5, "score_threshold": 0.0}
    return lambda x: ops.NonMaxSuppressionV4(boxes=x, scores=x[:, 0], **limits, **attributes)[0]


def module(platforms, **attributes):
    text = "func.func @main(%x: tensor<3x4xf32>) -> tensor<3x4xf32> { return %x : tensor<3x4xf32> }"
    attributes |= {"version": 9, "module": text, "Tout": [tf.float32], "Sout": [[3, 4]], "platforms": platforms}
    return lambda x: xla_call_module([x], **attributes)[0]


ATTRIBUTES = {
    **{
        f"resize_{method}": resized(tf.image.resize, method=method)
        for method in ("bilinear", "nearest", "bicubic", "area", "lanczos3")
    },
    "resize_antialiased": lambda image: tf.image.resize(image, [3, 3], antialias=True),
    "bilinear_old": resized(ops.ResizeBilinear),
    "bilinear_corners": resized(ops.ResizeBilinear, align_corners=True),
    "nearest_old": resized(ops.ResizeNearestNeighbor),
    "nearest_corners": resized(ops.ResizeNearestNeighbor, align_corners=True),
    "bilinear_gradient": lambda image: gradient(lambda y: tf.image.resize(y, [9, 9]), image),
    "bilinear_corners_gradient": lambda image: gradient(resized(ops.ResizeBilinear, align_corners=True), image),
    "bilinear_old_gradient": lambda image: gradient(resized(ops.ResizeBilinear), image),
    "nearest_gradient": lambda image: gradient(lambda y: tf.image.resize(y, [9, 9], "nearest"), image),
    "max_pool": pooled(tf.nn.max_pool2d),
    "max_pool_explicit": pooled(tf.nn.max_pool2d, padding=[[0, 0], [1, 1], [1, 1], [0, 0]]),
    "max_pool_depth": pooled(tf.nn.max_pool2d, ksize=[1, 1, 1, 2], strides=[1, 1, 1, 2]),
    "max_pool_channels_first": pooled(tf.nn.max_pool2d, ksize=2, strides=2, data_format="NCHW"),
    "average_pool_channels_first": pooled(tf.nn.avg_pool2d, ksize=2, strides=2, data_format="NCHW"),
    "convolution_channels_first": lambda image: tf.nn.conv2d(image, tf.ones([2, 2, 6, 3]), 1, "SAME", "NCHW"),
    "convolution_grouped": lambda image: tf.nn.conv2d(image, tf.ones([2, 2, 1, 4]), 1, "SAME"),
    "convolution_dilated": lambda image: tf.nn.conv2d(image, tf.ones([2, 2, 2, 4]), 1, "SAME", dilations=2),
    "depth_to_space_channels_first": lambda image: tf.nn.depth_to_space(image[:, :4], 2, "NCHW"),
    "patches": lambda image: tf.image.extract_patches(image, [1, 2, 2, 1], [1] * 4, [1] * 4, "SAME"),
    "dequantize": dequantized(),
    "dequantize_first": dequantized(mode="MIN_FIRST"),
    "dequantize_scaled": dequantized(mode="SCALED"),
    "suppression_padded": suppressed(pad_to_max_output_size=True),
    "suppression_unpadded": suppressed(),
    "unsorted_top": lambda x: tf.math.top_k(x, 2, sorted=False).values,
    "full_svd": lambda x: tf.linalg.svd(x, full_matrices=True)[1],
    "pivoting": lambda x: tf.linalg.tridiagonal_solve(x * [[1], [9], [1]], x[0]),
    "not_pivoting": lambda x: tf.linalg.tridiagonal_solve(x * [[1], [9], [1]], x[0], partial_pivoting=False),
    "module": module(["CPU"]),
    "module_for_gpu": module(["CUDA"]),
    "module_for_gpu_unchecked": module(["CUDA"], disabled_checks=["platform"]),
    "truncating_cast": lambda x: ops.Cast(x=x, DstT=tf.bfloat16, Truncate=True),
    "truncating_cast_to_integer": lambda x: ops.Cast(x=x, DstT=tf.int32, Truncate=True),
    "lenient_equality": lambda x: ops.Equal(x=x, y=tf.ones(3), incompatible_shape_error=False),
    "einsum_diagonal": lambda m: tf.einsum("ii->i", m.weights),
    "reflected_padding": lambda x: tf.pad(x, [[1, 1], [1, 1]], "REFLECT"),
    "binary_bincount": lambda x: ops.DenseBincount(input=integer(x), size=20, weights=tf.zeros(0), binary_output=True),
}  # fmt: skip


def vague(x):
    """Tracing knows no shape of the result."""
    return v1.placeholder_with_default(x, None)


def misfit(x):
    return tf.reduce_sum(ops.MatMul(a=vague(x), b=tf.ones([5, 2])))


def aside(x, compute):
    """No request takes the branch that computes."""
    return tf.cond(positive(x), lambda: 0.0, lambda: tf.reduce_sum(compute(vague(x))))


def decoded(m, n):
    """Greedy decoding into a buffer of a fixed size."""

    def step(i, tokens):
        scores = tf.one_hot(tokens[i][None], 4) @ m.weights
        return tf.tensor_scatter_nd_update(tokens, [[i + 1]], tf.argmax(scores, 1, tf.int32))

    return loop(step, tf.fill([4], n), 3)


def trained(m, x):
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(tf.nn.dropout(tf.nn.log_softmax(x @ m.weights), 0.1) * x)
    return m.weights.assign_sub(tf.clip_by_norm(tape.gradient(loss, m.weights), 1.0)) + 0


SAME = {"strides": [1] * 4, "padding": "SAME"}
PROGRAMS = {
    "misfit_in_branch": lambda x: tf.cond(positive(x), lambda: 0.0, lambda: misfit(x)),
    "misfit_in_untaken_branch": lambda x: tf.cond(tf.shape(x)[1] == 4, lambda: 0.0, lambda: misfit(x)),
    "misfit_in_untaken_case": lambda x: tf.switch_case(
        tf.shape(x)[1] - 4, [lambda: 0.0, lambda: misfit(x), lambda: 1.0]
    ),
    "misfit_in_loop": lambda x, n: loop(lambda _, total: total + misfit(x), times=n - 2),
    "misfit_in_empty_loop": lambda x: loop(lambda _, total: total + misfit(x), times=0),
    "misfit_unused": lambda x: call(lambda y: (y + 1, misfit(y)), x)[0],
    "division_by_zero_in_branch": lambda x, n: tf.cond(positive(x), lambda: n, lambda: n // 0),
    "reshape_aside": lambda x: aside(x, lambda y: tf.reshape(y[0], [5])),
    "ensure_shape_aside": lambda x: aside(x, lambda y: tf.ensure_shape(y, [5])),
    "column_aside": lambda x: aside(x, lambda y: y[0, 9]),
    "sum_aside": lambda x: aside(x, lambda y: y + tf.range(5.0)),
    "bias_aside": lambda x: aside(x, lambda y: tf.nn.bias_add(y, tf.range(5.0))),
    "batched_product_aside": lambda x: aside(x, lambda y: y @ tf.ones([5, 2])),
    "convolution_aside": lambda image: aside(
        image, lambda y: ops.Conv2D(input=y, filter=tf.ones([1, 1, 3, 1]), **SAME)
    ),
    "decoding": decoded,
    "training": trained,
    "scan": lambda x: tf.scan(tf.add, x),
    "fold": lambda x: tf.foldr(tf.multiply, x),
    "map_of_sorts": lambda x: tf.map_fn(lambda row: tf.sort(row)[-2:], x),
    "map_of_masks": lambda x: tf.map_fn(lambda row: tf.reduce_sum(tf.boolean_mask(row, row > 2)), x),
    "map_of_noise": lambda x: tf.map_fn(lambda row: tf.nn.dropout(row, 0.5) + tf.zeros(tf.shape(row)), x),
    "map_of_images": lambda image: tf.map_fn(lambda each: tf.image.per_image_standardization(each)[1:], image),
    "map_of_crops": lambda image: tf.map_fn(lambda each: tf.image.random_crop(each, [2, 2, 2]), image),
    "map_of_shifts": lambda x: tf.map_fn(lambda row: tf.roll(row, integer(row[0]), 0), x),
    "vectorized": lambda x: tf.vectorized_map(lambda row: tf.tensordot(row, row, 0), x),
    "causal_mask": lambda x: loop(lambda i, last: tf.where(tf.range(4) <= i, last, tf.zeros_like(last)), x),
    "moments_in_loop": lambda x: loop(lambda _, last: last - tf.nn.moments(last, [0], keepdims=True)[0], x),
    "tensordot_in_loop": lambda m, x: loop(lambda _, y: tf.reshape(tf.tensordot(y, m.weights, 1), tf.shape(y)), x),
    "flipped": lambda image: tf.image.random_flip_left_right(tf.image.random_brightness(image, 0.1)),
    "central_crop": lambda image: tf.image.resize_with_crop_or_pad(tf.image.central_crop(image, 0.5), 8, 8),
    "padded_resize": lambda image: tf.image.resize_with_pad(image, 8, 5),
    "random_offset": lambda image: tf.image.pad_to_bounding_box(image, random(), 0, 9, 9),
    "sampled": lambda x: tf.gather(x, tf.random.categorical(x, 2), batch_dims=1),
    "lengths_of_scores": lambda x, m: tf.sequence_mask(tf.argmax(x @ m.weights, 1), 4),
    "longest_of_scores": lambda x, m: tf.sequence_mask(tf.argmax(x @ m.weights, 1)),
    "repeated_by_scores": lambda x, m: tf.repeat(x, integer(x @ m.weights)[:, 0], 0),
    "experts": lambda m, x: tf.dynamic_stitch(
        tf.dynamic_partition(tf.range(tf.shape(x)[0]), tf.argmax(x @ m.weights, 1, tf.int32) % 2, 2), [x[:1], x[1:]]
    ),
    "scores_above": lambda x, m: tf.boolean_mask(x @ m.weights, (x @ m.weights)[:, 0] > 20),
    "width_in_outside_loop": lambda x: traced_outside(
        lambda y: (lambda k: loop(lambda _, total: total + ramp(k)))(tf.shape(y)[1]), x
    ),
    "rows_in_outside_loop": lambda x: traced_outside(
        lambda y: (lambda k: loop(lambda _, total: total + ramp(k)))(tf.shape(y)[0]), x
    ),
    "gradient_of_outside_loop": lambda x: traced_outside(
        lambda y: gradient(
            lambda z: tf.while_loop(lambda _: True, lambda k: (k * z,), (z,), maximum_iterations=2)[0], y
        ),
        x,
    ),
    "rank_in_loop": lambda x: (lambda k: loop(lambda _, total: total + ramp(k)))(ops.Rank(input=x)),
    "width_in_loop": lambda x: (lambda k: loop(lambda _, total: total + ramp(k)))(tf.shape(x)[1]),
    "pseudo_inverse": lambda x: tf.linalg.pinv(x),
    "confusion": lambda x: tf.math.confusion_matrix(integer(x[0]), integer(x[1]), 9),
    "ctc_loss": lambda x: tf.nn.ctc_loss([[1]], x[:, None], [1], [3], blank_index=0),
    "gradient_of_gather": lambda x: gradient(lambda y: tf.gather(y, [0, 0]) * tf.reduce_prod(y), x),
    "gradient_of_masks": lambda x: gradient(lambda y: tf.math.top_k(tf.concat([y, y], 1), 2).values, x),
}


def compiled(function, *arguments):
    return call(function, *arguments, jit_compile=True)


# These mark a function of their own, which the signature calls.
BOUNDARIES = {
    "strings_outside": lambda s: compiled(tf.exp, tf.strings.to_number(s)),
    "constant_string_argument": lambda x: compiled(lambda y, c: y + tf.strings.to_number(c), x, tf.constant("1")),
    "constant_argument": lambda x: compiled(lambda y, c: y + parsed(c), x, tf.constant(1.0)),
    "shape_argument": lambda x: compiled(parsed, tf.shape(x)),
    "random_argument": lambda n: compiled(ramp, random()),
    "counter_argument": lambda n: loop(lambda i, total: total + compiled(ramp, i)),
    "unused_result": lambda x: compiled(lambda y: (y + 1, parsed(y)), x)[0],
    "unused_string_result": lambda x: compiled(lambda y: (y + 1, tf.constant("a")), x)[0],
    "unused_call": lambda x: second(compiled(parsed, x), x + 1),
    "untaken_call": lambda x: tf.cond(positive(x), lambda: x, lambda: compiled(parsed, x)),
    "all_constant": lambda x: x + compiled(lambda c: loop(lambda i, total: total + ramp(i), c), tf.constant(1.0)),
}


def recurrent(kind, **options):
    return lambda layers: [layers.Reshape([6, 12]), getattr(layers, kind)(3, **options)]


# Each gives the layers of a Keras model of `image`.
LAYERS = {
    "dense": lambda layers: [layers.Flatten(), layers.Dense(3, "gelu"), layers.Dropout(0.5), layers.Softmax()],
    "convolution": lambda layers: [layers.Conv2D(2, 3), layers.BatchNormalization(), layers.MaxPooling2D()],
    "separable": lambda layers: [layers.SeparableConv2D(2, 3), layers.GlobalAveragePooling2D()],
    "transposed": lambda layers: [layers.Conv2DTranspose(2, 3, 2), layers.GroupNormalization(2)],
    "upsampling": lambda layers: [layers.UpSampling2D(), layers.UpSampling2D(interpolation="bilinear")],
    "bicubic": lambda layers: [layers.Resizing(9, 9, "bicubic")],
    "augmentation": lambda layers: [layers.RandomFlip(), layers.RandomRotation(0.1), layers.Rescaling(0.5)],
    "discretization": lambda layers: [layers.Discretization([0.0, 1.0]), layers.Embedding(3, 2)],
    "hashing": lambda layers: [layers.Discretization([0.0, 1.0]), layers.Hashing(3)],
    "lookup": lambda layers: [layers.Discretization([0.0, 1.0]), layers.IntegerLookup(vocabulary=[1, 2])],
    "lstm": recurrent("LSTM"),
    "gru": recurrent("GRU", return_sequences=True, go_backwards=True),
    "simple_rnn": recurrent("SimpleRNN"),
    "masked": lambda layers: [layers.Reshape([6, 12]), layers.Masking(), layers.Bidirectional(layers.LSTM(2))],
}


def old_cond(x, then, other):
    return v1.cond(positive(x), then, other)


# Graphs of TensorFlow 1, with its control flow. They are only compiled whole.
GRAPHS = {
    "reference_variable": lambda x: x * v1.Variable(2.0, use_resource=False),
    "resource_variable": lambda x: x * v1.Variable(2.0, use_resource=True),
    "variable_size": lambda n: ramp(v1.Variable(2, use_resource=True)),
    "default": lambda x: x * v1.placeholder_with_default(2.0, []),
    "parsed": lambda x: parsed(x),
    "parsed_constant": lambda x: x + parsed(2.0),
    "string_input": lambda s: tf.size(s),
    "table": lambda n: v1.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer([1], [3]), 0).lookup(n),
    "branch": lambda x: old_cond(x, lambda: x + 1, lambda: -x),
    "parsed_in_branch": lambda x: old_cond(x, lambda: x + 1, lambda: parsed(x)),
    "parsed_constant_in_branch": lambda x: old_cond(x, lambda: 1.0, lambda: parsed(2.0)),
    "parsed_behind_default": lambda x: v1.cond(v1.placeholder_with_default(False, []), lambda: parsed(x), lambda: x),
    "parsed_behind_constant": lambda x: v1.cond(tf.constant(False), lambda: parsed(x), lambda: x),
    "assertion": lambda x: after(v1.assert_positive(x), x),
    "assertion_of_equality": lambda x, n: after(v1.assert_equal(n, 2), x),
    "loop": lambda x: loop(lambda _, last: last + 1, x),
    "counter": lambda x: loop(lambda i, last: last + ramp(i), x),
    "counter_in_slice": lambda x: loop(lambda i, total: total + tf.reduce_sum(x[i])),
    "captured_argument": lambda n: loop(lambda _, total: total + ramp(n)),
    "captured_shape": lambda x: loop(lambda _, total: total + ramp(tf.shape(x)[0])),
    "carried_unchanged": lambda n: loop(lambda _, last: (last[0] + ramp(last[1]), last[1]), (0.0, n))[0],
    "loop_result": lambda n: ramp(loop(lambda _, k: k + 1, n)),
    "random": lambda n: ramp(random()),
    "random_in_branch": lambda x: old_cond(x, lambda: ramp(random()), lambda: 0.0),
    "argument_in_branch": lambda x, n: old_cond(x, lambda: ramp(n), lambda: 0.0),
    "mapped": lambda x: tf.map_fn(tf.sin, x),
    "loop_gradient": lambda x: tf.gradients(
        v1.while_loop(lambda z: True, lambda z: z * x, [x], maximum_iterations=2), x
    )[0],
}
