"""What a client of a program sees: the answers to several requests in a row, and the state that they leave."""

import numpy as np
from meaning.blocks import COUNT, NUMBER
from meaning.interpreter import Runtime
from meaning.programs import CHECKPOINT

from tfacts.ir.attributes import as_array, as_string

HOISTED = "_tfrt_resource_init"
ROUNDS = ((3, 50), (70, -4), (-20, 9))


def behaviour(program, text):
    """Runs `text`, which is the program's own or a rewrite of it."""
    runtime = Runtime(text, {name: np.int64(value) for name, value in CHECKPOINT.items()})
    exported = {
        as_string(name): symbol
        for symbol, function in runtime.functions.items()
        for name in as_array(function.attributes.get("tf_saved_model.exported_names"))
    }
    for name in program.initializers:
        runtime.request(exported.get(name, name), [])
    if HOISTED in runtime.functions:
        runtime.request(HOISTED, [])
    answers = [
        (name, runtime.request(exported.get(name, name), arguments(kinds, numbers)))
        for numbers in ROUNDS
        for name, kinds in program.requests.items()
    ]
    return answers, runtime.state()


def arguments(kinds, numbers):
    return [
        np.int64(numbers[position % 2]) if kind == NUMBER else np.int32(1) if kind == COUNT else "supplied"
        for position, kind in enumerate(kinds)
    ]
