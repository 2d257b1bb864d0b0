"""Exports models that use variables in many ways, freezes them, and compares their answers under both loaders.

Prints, as JSON, how many variables of each model are frozen and how many stay.
"""

import json
import re
import sys
from itertools import product
from pathlib import Path

import numpy as np
import tensorflow as tf

import tfacts

from .generated.loaders import Failure, serve
from .generated.program import Request

v1, raw = tf.compat.v1, tf.raw_ops
RANDOM = np.random.default_rng(0)
NUMBERS = "float16 bfloat16 float32 float64 int8 int16 int32 int64 uint8 uint16 uint32 uint64 complex64 complex128"


def matrix(rows=3):
    return RANDOM.uniform(-1, 1, (rows, 3)).astype(np.float32)


def variables(module, *names):
    module.held = [tf.Variable(matrix(), name=name) for name in names]
    return module.held


def dtypes(module):
    values = [tf.cast(RANDOM.uniform(0, 99, size), name) for name in NUMBERS.split() for size in (3, 120)]
    module.numbers = [tf.Variable(each) for each in (*values, [True, False] * 60, 0.5, np.zeros((0, 2)))]
    module.words = [tf.Variable(each) for each in ("0x41", [b"", b"\xff" * 200], [f"w{n}" for n in range(120)])]

    def answer(x, ids):
        numbers = [tf.cast(tf.abs(each) if each.dtype.is_complex else each, tf.float64) for each in module.numbers]
        return [*numbers, *(tf.io.encode_base64(each) for each in module.words), tf.gather(module.words[2], ids)]

    return answer


def readers(module):
    (w,) = variables(module, "w")
    return lambda x, ids: [
        tf.gather(w, ids),
        w.gather_nd(ids[:, None]),
        raw.VariableShape(input=w.handle, out_type=tf.int64),
        raw.VarIsInitializedOp(resource=w.handle),
    ]


def batched_gather(module):
    (batched,) = variables(module, "batched")
    return lambda x, ids: [raw.ResourceGather(resource=batched.handle, indices=ids, dtype=tf.float32, batch_dims=1)]


def regrouped(module):
    """With constants, Grappler would make the first sum fail, and abort on the quotient."""
    shapes = (1, 1, 3, 3), (3,), (1, 3, 1, 1), (1, 1, 3, 3), (3,), (3,)
    module.held = [tf.Variable(RANDOM.uniform(1, 2, each).astype(np.float32)) for each in shapes]
    first, bias, column, second, divisor, factor = module.held

    def answer(x, ids):
        image = tf.reshape(tf.gather(x, ids), [-1, 3, 1, 3])
        biased = tf.nn.bias_add(tf.tanh(tf.nn.conv2d(image, first, 1, "SAME")), bias)
        return [tf.tanh(biased + column), tf.tanh(tf.nn.conv2d(image, second, 1, "SAME") / divisor * factor)]

    return answer


def zero_factors(module):
    """With constants, TensorFlow 2.15 would take the products for zero. A bias of zeros does no harm."""
    zeros = np.zeros((3, 3), np.float32)
    values = zeros, zeros, zeros + 1, zeros - 1, np.stack([zeros, matrix()]), zeros + np.inf, zeros[0], zeros, matrix()
    module.held = [tf.Variable(each) for each in (*values, zeros[0])]
    lora, gate, one, negative, gates, divisor, gamma, looped, weights, bias = module.held

    def answer(x, ids):
        x = tf.reshape(x / 0, [3, 3])  # Grappler needs the shape, and does not trust that of an input.
        spread = tf.ones(3)
        normed = v1.nn.fused_batch_norm(x[None, None], gamma, spread, spread, spread, is_training=False)[0]
        _, y = tf.while_loop(lambda n, _: n <= ids[0], lambda n, y: (n + 1, y * looped), [0, x])
        factors = tf.tanh(gate), 1 - one, tf.nn.relu(negative), gates[0]
        return [x @ lora, *(x * each for each in factors), x / divisor, normed, y, x * weights + bias]

    return answer


def control_flow(module):
    a, b, c, d, e, first, second = variables(module, *"abcde", "first", "second")

    def step(n, y):
        return n + 1, tf.cond(n > 0, lambda: tf.tanh(y @ a), lambda: y + b) * e

    def answer(x, ids):
        _, y = tf.while_loop(lambda n, _: tf.cast(n, tf.float32) < c[0, 0] + 3, step, [0, x])
        chosen = tf.cond(ids[0] > 0, lambda: first.handle, lambda: second.handle)
        branch = tf.switch_case(ids[1], [lambda: y * d, lambda: y - d, lambda: y])
        return [y, branch, raw.ReadVariableOp(resource=chosen, dtype=tf.float32)]

    return answer


def shared_function(module):
    a, b, total = variables(module, "a", "b", "total")

    @tf.function(input_signature=[tf.TensorSpec([3, 3]), tf.TensorSpec([], tf.resource)])
    def layer(x, handle):
        return x @ raw.ReadVariableOp(resource=handle, dtype=tf.float32), tf.identity(handle)

    def answer(x, ids):
        total.assign_add(x)
        y, handle = layer(layer(x, a.handle)[0], b.handle)
        return [layer(y, total.handle)[0], layer(x, handle)[0]]

    return answer


def compiled(module):
    w, v = variables(module, "w", "v")
    layer = tf.function(lambda x: tf.tanh(x @ w), jit_compile=True)
    return lambda x, ids: [layer(x) + v]


def batch_function(module):
    (w,) = variables(module, "w")
    layer = tf.function(lambda x: x @ w).get_concrete_function(tf.TensorSpec([None, 3]))
    options = {"num_batch_threads": 1, "max_batch_size": 3, "batch_timeout_micros": 0, "Tout": [tf.float32]}
    return lambda x, ids: raw.BatchFunction(in_tensors=[x], captured_tensors=layer.captured_inputs, f=layer, **options)


def save_objects(build, folder):
    module = tf.Module()
    answer = build(module)
    served = tf.function(lambda x, ids: {f"y{n}": each for n, each in enumerate(answer(x, ids))}, autograph=False)
    specs = tf.TensorSpec([3, 3], name="x"), tf.TensorSpec([3], tf.int32, "ids")
    tf.saved_model.save(module, str(folder), served.get_concrete_function(*specs))


def save_graph(is_resource, folder):
    v1.disable_control_flow_v2()
    with tf.Graph().as_default(), v1.Session() as session:
        x, ids = v1.placeholder(tf.float32, [3, 3]), v1.placeholder(tf.int32, [3])

        def variable(name, **options):
            initializer = v1.random_uniform_initializer(-1, 1, seed=len(name))
            return v1.get_variable(name, [3, 3], initializer=initializer, use_resource=is_resource, **options)

        with tf.device("/cpu:0"):
            w, doubled = variable("w"), variable("doubled")
        cached = variable("cached", caching_device="/cpu:0")
        table = variable("table", partitioner=v1.fixed_size_partitioner(2))

        def step(n, y):
            known = tf.cast(v1.is_variable_initialized(w), tf.float32)
            return n + 1, tf.cond(n > 0, lambda: tf.tanh(y @ w) * known, lambda: y + tf.gather(w, ids))

        _, y = tf.while_loop(lambda n, _: n < 3, step, [0, x])
        outputs = {"loop": y, "rows": tf.nn.embedding_lookup(table, ids), "rest": cached @ (x * doubled)}
        session.run(v1.global_variables_initializer())
        init = tf.group(doubled.assign(2 * doubled))
        v1.saved_model.simple_save(session, str(folder), {"x": x, "ids": ids}, outputs, legacy_init_op=init)
    v1.enable_control_flow_v2()


def compare(original, *results):
    """The second request has an index that is out of range."""
    x = matrix()
    inputs = ({"x": x, "ids": np.array(ids, np.int32)} for ids in ([1, 0, 2], [4, 1, 0], [0, 1, 1]))
    requests = [Request("serving_default", each, {}) for each in inputs]
    answers = {loader: serve(loader, original, requests) for loader in ("c++", "python")}
    for rewritten, (loader, before) in product(results, answers.items()):
        after = serve(loader, rewritten, requests)
        assert not isinstance(after, Failure) and not isinstance(before[0], Failure), (rewritten, loader, before, after)
        for expected, actual in zip(before, after, strict=True):
            assert isinstance(actual, Failure) == isinstance(expected, Failure), (rewritten, loader, actual)
            for key in () if isinstance(expected, Failure) else expected:
                if expected[key].dtype == np.float32:
                    np.testing.assert_allclose(actual[key], expected[key], atol=1e-6, err_msg=f"{rewritten} {key}")
                else:
                    np.testing.assert_array_equal(actual[key], expected[key], err_msg=f"{rewritten} {key}")


def assignments_still_count(folder):
    loaded = tf.saved_model.load(str(folder))
    loaded.held[0].assign(tf.zeros([3, 3]))
    outputs = loaded.signatures["serving_default"](x=tf.ones([3, 3]), ids=tf.constant([0, 1, 2]))
    assert not outputs["y0"].numpy().any()


def main(scratch):
    builds = dtypes, readers, batched_gather, regrouped, control_flow, shared_function, compiled, batch_function
    for build in (*builds, zero_factors):
        save_objects(build, scratch / "in" / build.__name__)
    save_graph(False, scratch / "in" / "references")
    save_graph(True, scratch / "in" / "resources")
    report = {}
    for folder in sorted((scratch / "in").iterdir()):
        model = tfacts.load(folder)
        rewritten = model.rewrite("freeze-variables")
        rewritten.save(scratch / "out" / folder.name)
        results = [scratch / "out" / folder.name]
        if folder.name in ("control_flow", "regrouped", "zero_factors"):  # These need the passes that follow.
            results.append(scratch / "optimized" / folder.name)
            model.rewrite(pipeline="optimize").save(results[1])
        compare(folder, *results)
        report[folder.name] = [int(each) for each in re.findall(r"(?:froze|left) (\d+)", rewritten.summary[0])]
    assignments_still_count(scratch / "out" / "readers")
    print(json.dumps(report))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
