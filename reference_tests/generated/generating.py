"""From a seed to a SavedModel and its requests."""

from random import Random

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
    program.pins_devices = draft.chance(0.2)
    if program.pins_devices:
        draft.note("devices")
    names = ["serving_default", "second", "third"][: 3 if is_tf1 and draft.chance(0.3) else 2]
    program.changes_state = {name for name in names[1:] if draft.chance(0.6)}
    if draft.chance(0.08):
        names.append(NOISE)
    program.requests = make_requests(draft, (export_tf1 if is_tf1 else export_tf2)(draft, names))
    return program
