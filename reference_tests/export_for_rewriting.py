"""Exports small models whose rewriting can go wrong: `FOLDER`."""

import sys
from pathlib import Path

import numpy as np
import tensorflow as tf

v1 = tf.compat.v1
WEIGHTS = np.arange(1, 13, dtype=np.float32).reshape(4, 3)


def reference(name, value=WEIGHTS, **options):
    return v1.get_variable(name, initializer=np.float32(value), use_resource=False, **options)


def optimizers(x):
    """Each request is a step of every optimizer, dense and sparse, and answers with the variables after it."""
    train, outputs = v1.train, {}
    kinds = [train.AdamOptimizer, train.AdagradOptimizer, train.FtrlOptimizer, train.RMSPropOptimizer]
    for index, make in enumerate([*kinds, train.GradientDescentOptimizer, lambda r: train.MomentumOptimizer(r, 0.9)]):
        dense, sparse = reference(f"dense{index}"), reference(f"sparse{index}")
        loss = tf.reduce_sum(x @ dense) + tf.reduce_sum(tf.gather(sparse, [0, 2]))
        with tf.control_dependencies([make(0.1).minimize(loss, var_list=[dense, sparse])]):
            outputs[f"step{index}"] = dense + sparse
    return outputs


def updates(x):
    total, rows, chained = reference("total", 0.0), reference("rows"), reference("chained", 1.0)
    count = v1.get_variable("count", initializer=0, use_resource=False)
    scattered = v1.scatter_nd_update(v1.scatter_add(rows, [1], x[:1, :3]), [[0, 0]], [5.0])
    return {
        "total": total.assign_add(tf.reduce_sum(x)),
        "rows": scattered * 2.0,
        "gathered": tf.gather(scattered, [1, 2]),
        "chained": v1.assign_sub(v1.assign_add(chained, 3.0), 1.0) * 2.0,
        "count": count.count_up_to(100),
        "ready": v1.is_variable_initialized(total),
        "bare": reference("bare")._ref(),
    }


def control_flow(x):
    branch, loop = reference("branch", 0.0), reference("loop", 0.0)
    copy = v1.get_variable("copy", initializer=branch.initialized_value() + 1.0, use_resource=False)
    weight = reference("weight")

    def body(index, total):
        with tf.control_dependencies([loop.assign_add(1.0 + total * 0.0)]):
            return index + 1, total + loop + tf.reduce_sum(tf.sqrt(weight))

    taken = tf.cond(x[0, 0] > 0.5, lambda: branch.assign_add(1.0), lambda: branch.assign_sub(copy))
    _, total = tf.while_loop(lambda index, _: index < 3, body, [0, 0.0], parallel_iterations=1)
    with tf.control_dependencies([total]):
        return {"branch": taken, "total": total, "loop": loop.read_value()}


def normalised(x):
    """The init op assigns what the hoisted work reads, and training is in the graph."""
    weight = reference("weight")
    scale = reference("scale", 3.0, collections=[v1.GraphKeys.LOCAL_VARIABLES])
    y = x @ (tf.nn.l2_normalize(weight, 0) * scale)
    v1.train.AdamOptimizer().minimize(tf.reduce_sum(y), var_list=[weight])
    v1.summary.scalar("loss", tf.reduce_sum(y))
    return {"y": y}


def no_init_op(x):
    """Only `tf.saved_model.load` can serve this, since it runs the table's initializer when there is no init op."""
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer([0], [2.0]), 1.0)
    return {"y": x @ tf.sqrt(reference("weight")) * table.lookup(tf.cast(x[0, 0], tf.int32))}


def export_graph(build, folder):
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [None, 4])
        signature = v1.saved_model.predict_signature_def({"x": x}, build(x))
        session.run(v1.global_variables_initializer())
        builder = v1.saved_model.Builder(str(folder))
        init = None if build is no_init_op else v1.local_variables_initializer()
        builder.add_meta_graph_and_variables(session, ["serve"], {"serving_default": signature}, main_op=init)
        builder.add_meta_graph(["other"])
        builder.save()


class Shared(tf.Module):
    """One function is called with two weights, another with a weight that requests change."""

    def __init__(self):
        self.first, self.second, self.moving = (tf.Variable(WEIGHTS + each) for each in range(3))
        self.table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a", "b"], [2.0, 3.0]), 0.0)

    @tf.function(input_signature=[tf.TensorSpec([None, 4]), tf.TensorSpec([4, 3])])
    def layer(self, x, weight):
        return x @ tf.nn.l2_normalize(weight, 0)

    @tf.function
    def whole(self):
        return tf.transpose(tf.exp(-self.second)) * self.table.lookup(tf.constant("b"))

    @tf.function(input_signature=[tf.TensorSpec([None, 4])])
    def serve(self, x):
        both = self.layer(x, self.first) - self.layer(x, self.second)
        branch = tf.cond(x[0, 0] > 0.5, lambda: tf.sqrt(self.first), lambda: self.second + 0.0)
        return {"both": both, "moving": x @ tf.sqrt(self.moving), "whole": self.whole(), "branch": branch}

    @tf.function(input_signature=[tf.TensorSpec([])])
    def update(self, step):
        return {"moving": self.moving.assign_add(tf.square(self.first) * step)}


if __name__ == "__main__":
    root, module = Path(sys.argv[1]), Shared()
    tf.saved_model.save(module, str(root / "shared"), signatures={"serve": module.serve, "update": module.update})
    tf.saved_model.save(module, str(root / "twins"), signatures={"first": module.serve, "second": module.serve})
    v1.disable_control_flow_v2()
    for each in (optimizers, updates, control_flow, normalised, no_init_op):
        export_graph(each, root / each.__name__)
