"""The Python objects that a TF2 SavedModel records, and the paths that lead to them."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from tfacts.formats.folder import may_quote, open_file
from tfacts.formats.messages import Message, parse_as
from tfacts.support.files import read_bounded
from tfacts.support.names import without_counters
from tfacts.support.paths import AnyPath

_KERAS_METADATA = "keras_metadata.pb"
_LONGEST_PATH = 1000  # The paths along a chain of objects would take quadratic space.
# TensorFlow and Keras add these attributes, which lead to objects by their position.
_ADDED = re.compile(
    r"layer(_with_weights)?-[0-9]+|_?((non_)?trainable_|all_)?variables|keras_api|signatures|regularization_losses"
    r"|_(misc_assets|operations(_by_depth)?|layers|functional|self_tracked_trackables|tracked|(in|out)bound_nodes)"
)
# A lookup layer keeps its table behind these attributes, and a person knows the table by the layer.
_INSIDE_LAYER = ("lookup_table", "_table", "_lookup_layer", "_index_lookup_layer")


class ObjectPath(NamedTuple):
    text: str
    stem: str  # without the counter of a layer's name


def checkpoint_paths(objects: Sequence[Message]) -> dict[int, str]:
    """The shortest path to each object, as the keys of a checkpoint spell it."""

    def escaped(name: str) -> str:
        return name.replace(".", "..").replace("/", ".S")

    paths = {0: ""} if objects else {}
    _extend(paths, 0, objects, lambda _, path, name: f"{path}{path and '/'}{escaped(name)}")
    for optimizer, path in list(paths.items()):
        for slot in objects[optimizer].slot_variables:
            if variable := paths.get(slot.original_variable_node_id):
                key = f"{variable}/.OPTIMIZER_SLOT/{path}/{escaped(slot.slot_name)}"
                paths.setdefault(slot.slot_variable_node_id, key[:_LONGEST_PATH])
    return paths


def object_paths(objects: Sequence[Message], folder: AnyPath | None) -> dict[int, ObjectPath]:
    """The shortest path of attributes that a person wrote: from the root, or else from the name of a Keras 2 layer."""

    def step(parent: Message, path: str, name: str) -> str | None:
        if _ADDED.fullmatch(name):
            return None
        return path if path and name in _INSIDE_LAYER and _is_keras_layer(parent) else f"{path}{path and '.'}{name}"

    paths = {0: ""} if objects else {}
    _extend(paths, 0, objects, step)
    from_root = set(paths)
    metadata = _keras_metadata(folder) if folder else {}
    for number, each in enumerate(objects):
        if number not in paths and (name := _keras_name(metadata.get(number) or each.user_object.metadata)):
            paths[number] = name[:_LONGEST_PATH]
            _extend(paths, number, objects, step)
    return {
        number: ObjectPath(path, path if number in from_root else ".".join(map(without_counters, path.split("."))))
        for number, path in paths.items()
    }


def _extend(
    paths: dict[int, str], start: int, objects: Sequence[Message], step: Callable[[Message, str, str], str | None]
) -> None:
    """Give a path to each object that has none, breadth first. `step` adds an attribute to a path, or refuses it."""
    queue, count = [start] if start in paths else [], len(objects)
    for number in queue:
        parent = objects[number]
        for child in parent.children:
            if child.node_id not in paths and 0 <= child.node_id < count:
                path = step(parent, paths[number], child.local_name)
                if path is not None and len(path) <= _LONGEST_PATH:
                    paths[child.node_id] = path
                    queue.append(child.node_id)


def _is_keras_layer(saved: Message) -> bool:
    """Keras 3 gives its layers no identifier."""
    return saved.user_object.identifier == "_tf_keras_layer" or any(
        child.local_name == "_inbound_nodes" for child in saved.children[:100]
    )


def _keras_metadata(folder: AnyPath) -> dict[int, str]:
    """Since TensorFlow 2.5, Keras 2 describes its objects in a file of its own."""
    with suppress(OSError):
        if may_quote(folder, _KERAS_METADATA):
            with open_file(folder, _KERAS_METADATA) as file:
                message = parse_as("keras.SavedMetadata", read_bounded(file, folder / _KERAS_METADATA))
            return {each.node_id: each.metadata for each in message.nodes} if message else {}
    return {}


def _keras_name(metadata: str) -> str | None:
    with suppress(ValueError, RecursionError):
        match json.loads(metadata) if metadata else None:
            case {"name": str(name)}:
                return name.encode("utf-8", "replace").decode()  # JSON can spell half a character.
    return None
