"""Calls, branches and loops, with random work inside."""

from random import Random

import tensorflow as tf
from tensorflow.python.framework.function import Defun


def new_function(scope):
    """A function from a weight and any value to two results. It captures only variables and tables."""
    seed = scope.random.random()

    def helper(weight, value):
        inner = scope.inner(Random(seed), weights=[weight], values=[value], inputs={})
        first = inner.result(2)
        # Few callers use the second result, so it fails more often.
        inner.risk = 0.5
        return first, inner.result(1)

    return tf.function(helper, autograph=False)


def call(scope):
    functions = scope.draft.functions
    if functions and scope.chance(0.6):
        scope.note("shared-function")
        function = scope.random.choice(functions)
    else:
        function = new_function(scope)
    results = function(scope.weight(), scope.value())
    if function not in functions:
        functions.append(function)
    return results[scope.chance(0.2)]


def defun(scope):
    if tf.inside_function():
        return call(scope)
    seed = scope.random.random()

    @Defun(tf.float32, tf.float32, func_name=scope.draft.new_name("defun"), noinline=scope.chance(0.3))
    def helper(weight, value):
        inner = scope.inner(Random(seed), weights=[weight], values=[value], inputs={}, is_flat=True)
        first = inner.result(2)
        inner.risk = 0.5
        return first, inner.result(1)

    result = helper(scope.weight(), scope.value())[scope.chance(0.2)]
    result.set_shape([3, 3])
    return result


def branch(scope):
    """Only the second arm needs `outside`, which is computed before the branch."""
    outside = scope.only_weights(risk=0.4).grow(keep=False)
    seeds = scope.random.random(), scope.random.random()
    predicate = scope.predicate() if scope.chance(0.6) else tf.reduce_max(tf.tanh(scope.value())) < 2

    def first():
        return scope.inner(Random(seeds[0])).result(1)

    def second():
        return scope.inner(Random(seeds[1]), risk=0.3).result(1) + outside

    return tf.cond(predicate, first, second)


def loop(scope):
    """It may run no times."""
    seed = scope.random.random()
    rounds = scope.ids()[0] if scope.chance(0.6) else scope.random.randrange(3)

    def body(count, value):
        result = tf.tanh(scope.inner(Random(seed), values=[value]).result(1))
        return count + 1, result

    shapes = [tf.TensorShape([]), tf.TensorShape(None)]
    start = [tf.constant(0), scope.value()]
    result = tf.while_loop(lambda count, _: count < rounds, body, start, shapes, parallel_iterations=1)[1]
    result.set_shape([3, 3])
    return result


NESTED = [call, call, call, defun, branch, branch, loop]
