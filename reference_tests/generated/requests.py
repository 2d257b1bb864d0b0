"""The inputs of the signatures, and a series of requests to them."""

import numpy as np
import tensorflow as tf

from .program import NOISE, Request
from .state import WORDS, matrix

INPUTS = {
    "x": tf.TensorSpec([3, 3], tf.float32, "x"),
    "ids": tf.TensorSpec([3], tf.int32, "ids"),
    "words": tf.TensorSpec([3], tf.string, "words"),
    "rows": tf.TensorSpec([], tf.int32, "rows"),
}
ROUNDS = 4


def changing_file(draft):
    return draft.folder.with_name("number.txt").absolute()


def make_requests(draft, extra_inputs):
    """Each round asks every signature once, in an order of its own. Only the first round has no bad inputs."""
    requests, names = [], sorted(extra_inputs)
    noise = make_inputs(draft, extra_inputs.get(NOISE, ()), 0)
    for number in range(ROUNDS):
        for name in draft.random.sample(names, len(names)):
            inputs = noise if name == NOISE else make_inputs(draft, extra_inputs[name], 0.3 if number else 0)
            files = {changing_file(draft): str(len(requests))} if "read-file" in draft.program.features else {}
            requests.append(Request(name, inputs, files))
    return requests


def make_inputs(draft, extra_keys, risk):
    random = draft.random
    inputs = {
        "x": matrix(random),
        "ids": np.array([random.randrange(4 if draft.chance(risk) else 3) for _ in range(3)], np.int32),
        "words": np.array(random.sample(WORDS, 3), object),
        "rows": np.array(2 if draft.chance(risk) else 3, np.int32),
    }
    return inputs | {key: matrix(random) for key in extra_keys}
