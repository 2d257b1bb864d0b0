"""From a seed to a SavedModel and its requests."""

from itertools import chain
from pathlib import Path
from random import Random

from tensorflow.python.saved_model.loader_impl import parse_saved_model

from .loaders import twin_of
from .program import NOISE
from .requests import make_requests
from .scope import Draft
from .tf1 import export_tf1
from .tf2 import export_tf2


def generate(seed, folder):
    """Writes the model to `folder`, and the files that it reads beside that."""
    draft = Draft(Random(seed), folder)
    program = draft.program
    is_tf1 = draft.choose("style", ["tf1", "tf1", "tf1", "tf2"]) == "tf1"
    draft.is_sparse = draft.chance(0.15)
    program.pins_devices = draft.chance(0.2)
    if program.pins_devices:
        draft.note("devices")
    names = ["serving_default", "second", "third"][: 3 if is_tf1 and draft.chance(0.3) else 2]
    program.changes_state = {name for name in names[1:] if draft.chance(0.6)}
    if draft.chance(0.08):
        names.append(NOISE)
    program.requests = make_requests(draft, (export_tf1 if is_tf1 else export_tf2)(draft, names))
    if not program.pins_devices:
        for each in filter(Path.exists, [folder, twin_of(folder)]):
            unpin_saver(each)
    return program


def unpin_saver(folder):
    """Savers name the CPU. Left so, every program would have one more result to load, with nothing to learn from it."""
    model = parse_saved_model(folder)
    graph = model.meta_graphs[0].graph_def
    for node in chain(graph.node, *(each.node_def for each in graph.library.function)):
        node.ClearField("device")
    (folder / "saved_model.pb").write_bytes(model.SerializeToString())
