"""Loads SavedModels with both of TensorFlow's loaders and sends each signature some requests: `RESULT FOLDER...`.

Each load has a process of its own, since tables and reference variables are shared by name within one.
"""

import multiprocessing
import pickle
import sys
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.python.saved_model.loader_impl import parse_saved_model

REQUESTS = 3
WORDS = [b"brain", b"salad", b"surgery", b"alpha", b"a", b"b"]


def signatures(folder):
    meta_graph = next(each for each in parse_saved_model(folder).meta_graphs if each.meta_info_def.tags == ["serve"])
    return {name: each for name, each in sorted(meta_graph.signature_def.items()) if not name.startswith("__")}


def sample(info, random):
    dtype = tf.as_dtype(info.dtype)
    shape = [2 if size.size < 0 else size.size for size in info.tensor_shape.dim]
    if "example" in info.name:
        example = tf.train.Example()
        example.features.feature["x"].float_list.value.append(random.random())
        return np.array([example.SerializeToString()], object)
    if dtype == tf.string:
        return random.choice(np.array(WORDS, object), shape)
    return (random.random(shape) * (1 if dtype.is_floating else 3)).astype(dtype.as_numpy_dtype)


def by_session(folder):
    session = tf.compat.v1.Session(graph=tf.Graph())
    with session.graph.as_default():
        tf.compat.v1.saved_model.loader.load(session, ["serve"], folder)

    def run(_, signature, inputs):
        feeds = {signature.inputs[key].name: value for key, value in inputs.items()}
        return session.run({key: info.name for key, info in signature.outputs.items()}, feeds)

    return run


def by_objects(folder):
    loaded = tf.saved_model.load(folder, ["serve"])

    def run(name, _, inputs):
        outputs = loaded.signatures[name](**{key: tf.constant(value) for key, value in inputs.items()})
        return {key: value.numpy() for key, value in outputs.items()}

    return run


def serve(job):
    """The outputs of each request by its signature and number. A failure is its text."""
    folder, loader = job
    answers, random = {}, np.random.default_rng(7)
    try:
        run = {"session": by_session, "objects": by_objects}[loader](folder)
    except Exception as error:
        return {"load": f"{type(error).__name__}: {error}"[:1500]}
    for number in range(REQUESTS):
        for name, signature in signatures(folder).items():
            inputs = {key: sample(signature.inputs[key], random) for key in sorted(signature.inputs)}
            try:
                answers[name, number] = run(name, signature, inputs)
            except Exception as error:
                answers[name, number] = f"{type(error).__name__}: {error}"[:1500]
    return answers


if __name__ == "__main__":
    jobs = [(folder, loader) for folder in sys.argv[2:] for loader in ("session", "objects")]
    with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=1) as pool:
        Path(sys.argv[1]).write_bytes(pickle.dumps(dict(zip(jobs, pool.map(serve, jobs, 1), strict=True))))
