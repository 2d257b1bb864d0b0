"""The bodies of signatures.

An effect waits for all earlier work of its signature, and all later work waits for it. So no read races with a write,
and a request that fails leaves the same state behind in whatever order its ops run.
"""

from dataclasses import replace

import tensorflow as tf
from tensorflow.python.framework.function import Defun

from .state import Variable

raw = tf.raw_ops
SAMPLERS = ["Uniform", "LogUniform", "LearnedUnigram", "ThreadUnsafeUnigram", "FixedUnigram"]


def build_signature(scope, name):
    """Gives the outputs by their keys."""
    scope.risk = scope.random.choice([0, 0, 0.1, 0.4])
    if name not in scope.draft.program.changes_state:
        outputs = {"y": scope.result(scope.random.randint(1, 3))}
        if scope.chance(0.2):
            scope.note("fetched-weight-work")
            outputs["weight"] = tf.tanh(scope.weight())
        if scope.draft.program.changes_state:
            outputs["state"] = scope.values[0] + observed(scope)
        return outputs
    outputs = {"before": scope.result(1)} if scope.chance(0.4) else {}
    with tf.control_dependencies(list(outputs.values())):
        effect = scope.random.choice([update] * 5 + [nested_update] * 3 + [draw] * 2)
        return outputs | effect(scope, outputs.get("before", scope.values[0]))


def observed(scope):
    """All the state that a signature may update, with work on it that must not be hoisted."""
    reader = scope if scope.chance(0.3) else scope.only_weights()
    return sum(tf.square(each.read(reader)) for each in scope.draft.written)


def after(scope, kept=()):
    """A scope for the work that follows an effect. It is used under a control dependency on that."""
    return replace(scope, weights=[], values=[scope.values[0], *kept], follows_effect=True)


def update(scope, value):
    state, outputs = scope.recent(scope.draft.written), {}
    earlier = [state.read(scope)] if scope.chance(0.15) else []
    if earlier:
        # The read of a reference can share its memory, and then shows the update.
        scope.note("read-before-update")
        outputs["earlier"] = earlier[0] if state.is_reference else tf.tanh(earlier[0])
    with tf.control_dependencies(list(outputs.values())):
        done = state.update(scope, tf.tanh(value) if scope.chance(0.3) else value)
    # Only a session can fetch a reference, so these two are kept rare.
    if state.is_reference and scope.chance(0.25):
        scope.note("fetched-beside-update")
        outputs["variable"] = state.tensor
    if isinstance(done, tf.Tensor) and scope.chance(0.4):
        scope.note("fetched-update")
        outputs["update"] = done if scope.chance(0.3) else tf.identity(done)
    with tf.control_dependencies([done.op if isinstance(done, tf.Variable) else done]):
        later = after(scope, earlier)
        if scope.chance(0.4):
            return outputs | {"y": scope.values[0] * 2}
        scope.note("read-after-update")
        later.weights.append(state.read(later))
        if state.is_reference and state.dtype == tf.float32 and not state.may_change_shape and scope.chance(0.5):
            # The snapshot shares the variable's memory, so an op that waits for the update sees it there.
            scope.note("snapshot-after-update")
            outputs["snapshot"] = tf.square(state.variable.value())
        return outputs | {"y": later.result(scope.random.randrange(2))}


def nested_update(scope, value):
    """An update in a function, branch or loop. A function does not return it, so nothing may follow."""
    state = scope.recent(scope.draft.written)
    kinds = ["branch", "loop"]
    if state.is_reference and tf.compat.v1.control_flow_v2_enabled():
        return update(scope, value)
    if not state.is_reference:
        kinds += ["function"] if tf.inside_function() else ["function", "defun", "defun", "defun-branch"]
    kind = scope.choose("update-in", kinds)

    def write(value):
        if isinstance(state, Variable) and state.dtype.is_floating:
            return tf.compat.v1.assign_add(state.variable, tf.cast(value, state.dtype))
        if isinstance(state, Variable):
            return tf.compat.v1.assign(state.variable, tf.reverse(state.variable.read_value(), [0]))
        return state.update(scope.only_weights(), value)

    def unreturned(value):
        write(value)
        return value * 2

    def awaited(value):
        done = write(value)
        with tf.control_dependencies([done.op if isinstance(done, tf.Variable) else done]):
            return value * 2

    if kind == "function":
        return {"y": tf.function(unreturned, autograph=False)(value)}
    if kind == "branch":
        return {"y": tf.cond(value[0, 0] > -0.137, lambda: awaited(value), lambda: value + 1)}
    if kind == "loop":

        def body(count, value):
            with tf.control_dependencies([value]):
                return count + 1, awaited(value)

        return {"y": tf.while_loop(lambda count, _: count < 2, body, [0, value], parallel_iterations=1)[1]}
    function = Defun(tf.float32, func_name=scope.draft.new_name("writer"))(unreturned)
    if kind == "defun":
        return {"y": tf.identity(function(value))}
    arguments = [value, *function.captured_inputs]
    other = Defun(*(each.dtype for each in arguments), func_name=scope.draft.new_name("idle"))(lambda *given: -given[0])
    return {"y": raw.If(cond=value[0, 0] > -0.137, input=arguments, Tout=[tf.float32], **arms(function, other))[0]}


def arms(first, second):
    for function in (first, second):
        function.add_to_graph(tf.compat.v1.get_default_graph())
    return {"then_branch": first, "else_branch": second}


def draw(scope, value):
    """A random op with a seed, whose sequence is the same after every load."""
    drawn = random_value(scope.only_weights(weights=[], risk=0), scope.random.randint(1, 99))
    with tf.control_dependencies([drawn]):
        later = after(scope)
        later.weights.append(drawn)
        return {"drawn": drawn + value, "y": later.result(1)}


def build_noise(scope):
    return {"y": scope.values[0] + random_value(scope.only_weights(weights=[], risk=0), 0)}


def random_value(scope, seed):
    """The operands come from a variable, so Grappler cannot fold the op. The seed 0 stands for none."""
    weight, seeds = scope.exact(), {"seed": seed, "seed2": seed}
    match scope.choose(
        "random", ["uniform", "FractionalAvgPool", "FractionalMaxPool", "sampler", "sampler", "sampler"]
    ):
        case "uniform":
            return weight + raw.RandomUniform(shape=[3, 3], dtype=tf.float32, **seeds)
        case "sampler":
            sampler = scope.choose("sampler", SAMPLERS)
            options = {"num_true": 3, "num_sampled": 9, "unique": False, "range_max": 50, **seeds}
            if sampler == "FixedUnigram":
                options["unigrams"] = [1.0] * 50
            classes = tf.cast(tf.abs(tf.tanh(weight)) * 9.137, tf.int64)
            sampled = getattr(raw, f"{sampler}CandidateSampler")(true_classes=classes, **options)[0]
            return tf.cast(tf.reshape(sampled, [3, 3]), tf.float32)
        case pool:
            image = tf.tile(weight, [10, 10])[None, :, :, None]
            _, rows, columns = getattr(raw, pool)(
                value=image, pooling_ratio=[1, 1.5, 1.5, 1], deterministic=bool(seed), **seeds
            )
            return tf.cast(tf.reshape(rows[3:12] * 32 + columns[3:12], [3, 3]), tf.float32) / 64
