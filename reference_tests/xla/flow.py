"""Compares `check` with what XLA makes of lists, branches and loops: `python -m reference_tests.xla.flow`."""

import inspect
import tempfile

import numpy as np
import tensorflow as tf

import tfacts

from .flow_cases import BROKEN, SOUND

ROWS = np.arange(1, 13, dtype=np.float32).reshape(4, 3)
REQUESTS = [(ROWS[:2], 2, True), (ROWS[1:], 3, False)]
INPUTS = [tf.TensorSpec([None, 3], name="x"), tf.TensorSpec([], tf.int32, "n"), tf.TensorSpec([], tf.bool, "p")]


def judged(case, folder):
    """Whether XLA answers as the uncompiled function does, and the rules that give an error."""
    state = tf.Module()
    state.a, state.b = tf.Variable(ROWS[0]), tf.Variable(ROWS[1])

    def run(x, n, p):
        given = {"m": state, "x": x, "n": n, "p": p}
        return case(*(given[name] for name in inspect.signature(case).parameters))

    plain = tf.function(run, INPUTS, autograph=False).get_concrete_function()
    tf.saved_model.save(state, folder, plain)
    errors = {each.rule for each in tfacts.load(folder).check(["xla"]).findings if each.severity == "error"}
    compiled = tf.function(lambda *given: plain(*given), INPUTS, autograph=False, jit_compile=True)
    expected = [plain(*map(tf.constant, request)).numpy() for request in REQUESTS]
    try:
        answers = [compiled(*request).numpy() for request in REQUESTS]
    except tf.errors.OpError:
        return False, errors
    pairs = zip(expected, answers, strict=True)
    return all(one.shape == other.shape and np.allclose(one, other, atol=1e-5) for one, other in pairs), errors


def main():
    cases = [(name, case, (False, {rule})) for name, (rule, case) in BROKEN.items()]
    cases += [(name, case, (True, set())) for name, case in SOUND.items()]
    for name, case, expected in cases:
        with tempfile.TemporaryDirectory() as folder:
            if (found := judged(case, folder)) != expected:
                print(f"{name}: expected {expected}, found {found}")
    print(f"compared {len(cases)} functions")


if __name__ == "__main__":
    main()
