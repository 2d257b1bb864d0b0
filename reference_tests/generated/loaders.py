"""The ways to load a model. Each is a context that gives a function from a signature and its inputs to its outputs."""

import gc
import re
from contextlib import ExitStack, closing, contextmanager
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from tensorflow.python.eager import context
from tensorflow.python.saved_model.loader_impl import parse_saved_model

from . import c_api

v1 = tf.compat.v1


class Failure(NamedTuple):
    """What a load or a request gave instead of an answer."""

    text: str

    @classmethod
    def of(cls, error):
        # The lines of a Python stack and the names of enclosing functions would crowd out the cause.
        words = re.sub(r'(?m)^ *File ".*|\{\{function_node [^}]*\}\}', "", f"{type(error).__name__}: {error}").split()
        text = " ".join(words)
        return cls(text if len(text) < 400 else f"{text[:130]} ... {text[-260:]}")


def signatures_of(folder):
    meta_graph = next(each for each in parse_saved_model(folder).meta_graphs if each.meta_info_def.tags == ["serve"])
    return {name: each for name, each in sorted(meta_graph.signature_def.items()) if not name.startswith("__")}


def run_signature(session, signature, inputs, prefix="", **options):
    fetches = {key: prefix + info.name for key, info in sorted(signature.outputs.items())}
    feeds = {prefix + signature.inputs[key].name: value for key, value in inputs.items()}
    return session.run(fetches, feeds, **options)


@contextmanager
def by_cpp(folder, config):
    signatures = signatures_of(folder)
    with closing(c_api.Session(folder, config)) as session:
        yield lambda name, inputs: run_signature(session, signatures[name], inputs)


def forget_eager_state():
    """Tables, reference variables and seeded kernels outlive their model, but not the eager context."""
    gc.collect()
    context._reset_context()


@contextmanager
def by_python(folder, config):
    """`tf.saved_model.load` always places softly."""
    forget_eager_state()
    if config.graph_options.rewrite_options.disable_meta_optimizer:
        tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
    loaded = tf.saved_model.load(str(folder), ["serve"])

    def run(name, inputs):
        outputs = loaded.signatures[name](**{key: tf.constant(value) for key, value in inputs.items()})
        return {key: value.numpy() for key, value in outputs.items()}

    yield run


@contextmanager
def in_one_session(folder, config):
    """Loads a model and its twin under two import scopes. A request goes to both."""
    with tf.Graph().as_default(), v1.Session(config=config) as session:
        loaded = {}
        for scope, each in (("first", folder), ("second", twin_of(folder))):
            loaded[scope] = v1.saved_model.load(session, ["serve"], str(each), scope)
            # Otherwise the loader would run the first model's init op again, instead of the second's.
            for key in ("saved_model_main_op", "legacy_init_op"):
                session.graph.clear_collection(key)

        def run(name, inputs):
            return {
                f"{key} of the {scope} model": value
                for scope, meta_graph in loaded.items()
                for key, value in run_signature(session, meta_graph.signature_def[name], inputs, f"{scope}/").items()
            }

        yield run


def twin_of(folder):
    return folder.with_name(f"{folder.name}.twin")


LOADERS = {"c++": by_cpp, "python": by_python, "one-session": in_one_session}


def serve(loader, folder, requests, soft_placement=False, optimize=True):
    """The outputs or the failure of each request in turn, or only the failure of the load."""
    for file, text in requests[0].files.items() if requests else ():
        file.write_text(text)
    config = v1.ConfigProto(allow_soft_placement=soft_placement)
    if not optimize:
        config.graph_options.rewrite_options.disable_meta_optimizer = True
    with ExitStack() as stack:
        try:
            run = stack.enter_context(LOADERS[loader](folder, config))
        except Exception as error:
            return Failure.of(error)
        return [answer(run, each) for each in requests]


def answer(run, request):
    for file, text in request.files.items():
        file.write_text(text)
    try:
        # An output may share its memory with a variable, so it is copied.
        return {key: np.array(value) for key, value in run(request.signature, request.inputs).items()}
    except Exception as error:
        return Failure.of(error)
