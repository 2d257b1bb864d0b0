"""How the files of a model that is for serving only differ from those of the folder that it was read from."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from tfacts.formats.folder import file_sizes
from tfacts.formats.source import origin_of
from tfacts.ir.core import Module
from tfacts.ir.serving import checkpoint_keys, is_for_serving, load_steps
from tfacts.support.diagnostics import TfactsError

if TYPE_CHECKING:
    from tfacts.formats.checkpoint.writer import Excerpt
    from tfacts.formats.messages import Message

# These describe the objects, nodes and functions that the model had.
_STALE = ("debug", "fingerprint.pb", "keras_metadata.pb")


def left_out(module: Module) -> frozenset[str]:
    """The children of the folder that do not carry over."""
    stale = _STALE if is_for_serving(module) else ()
    return frozenset(stale if checkpoint_keys(module) is None else (*stale, "variables"))


def writes_checkpoint(module: Module) -> bool:
    """A loader runs the restore op only if it finds an index, so that needs a checkpoint even if it reads no tensor."""
    return checkpoint_keys(module) is not None and "restore" in load_steps(module)


def new_checkpoint(module: Module) -> Excerpt | None:
    if (folder := module.surroundings.folder) is None or not writes_checkpoint(module):
        return None
    from tfacts.formats.checkpoint.writer import Excerpt

    return Excerpt(folder, checkpoint_keys(module) or ())


def current_files(module: Module) -> dict[str, int]:
    """The bytes of each file, by name. The model's own file has the size with which it was read."""
    folder, dropped, checkpoint = module.surroundings.folder, left_out(module), new_checkpoint(module)
    found = file_sizes(folder) if folder else {}
    kept = {name: size for name, size in found.items() if name.partition("/")[0] not in dropped}
    return kept | (checkpoint.sizes() if checkpoint else {})


class Written(NamedTuple):
    message: Message
    bytes: int


def as_written(module: Module) -> Written | None:
    """The model's own file, if it can be written now in the form that it had."""
    if (origin := origin_of(module)) is None:
        return None
    from google.protobuf.message import EncodeError

    from tfacts.formats.malformed import Malformed
    from tfacts.formats.writer import export_message, serialize

    try:
        message = export_message(module, origin.kind)
        return Written(
            message, sum(map(len, serialize(message, as_text=True))) if origin.is_text else message.ByteSize()
        )
    except (TfactsError, Malformed, EncodeError):
        return None
