"""Exports a program as a TF2 module, whose signatures share functions."""

from random import Random

import tensorflow as tf

from .loaders import forget_eager_state
from .program import NOISE
from .requests import INPUTS, changing_file
from .scope import Scope
from .signatures import build_noise, build_signature
from .state import DTYPES, File, MutableTable, Variable, new_table, weights


def export_tf2(draft, names):
    """Gives the keys of the inputs that each signature has beside the usual ones."""
    forget_eager_state()
    module = tf.Module()
    module.parts = []

    def new(value):
        module.parts.append(variable := tf.Variable(value, name=draft.new_name("w")))
        return Variable(variable)

    for _ in range(2):
        draft.states.append(new(weights(draft.random, tf.as_dtype(draft.choose("dtype", DTYPES)))))
    draft.written.append(draft.states[-1])
    if draft.chance(0.15):
        draft.note("read-file")
        draft.states.append(File(new(str(changing_file(draft)))))
    if draft.chance(0.3):
        table, fill = new_table(draft, draft.new_name("table"))
        if isinstance(table, MutableTable):
            fill()
        module.parts.append(table.table)
        draft.add_state(table)
    signatures = {name: trace(draft, name) for name in names}
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    tf.saved_model.save(module, str(draft.folder), signatures, options)
    return dict.fromkeys(names, ())


def trace(draft, name):
    seed = draft.random.random()

    def signature(x, ids, words, rows):
        scope = Scope(draft, Random(seed), {"x": x, "ids": ids, "words": words, "rows": rows}, [], [x])
        return build_noise(scope) if name == NOISE else build_signature(scope, name)

    return tf.function(signature, autograph=False).get_concrete_function(*INPUTS.values())
