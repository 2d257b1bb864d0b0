"""Facts of the sizes of a model's files and variables. None of them reads the checkpoint's data."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from typing import TYPE_CHECKING

from tfacts.facts.assets import asset_names, read_assets
from tfacts.facts.byte_sizes import kilobytes, stored_bytes
from tfacts.facts.checkpoint import checkpoint_of
from tfacts.facts.numbering import Numbering, Row, shared
from tfacts.facts.signatures import shape_text
from tfacts.formats.checkpoint.faults import CheckpointFault
from tfacts.formats.checkpoint.slices import parse_slice
from tfacts.formats.dtypes import dtype_name, element_width
from tfacts.formats.folder import file_size, path_of_asset
from tfacts.formats.serving_files import as_written, current_files
from tfacts.formats.source import origin_of
from tfacts.formats.vocabulary import distinct_keys
from tfacts.ir.dense import split_type
from tfacts.ir.serving import is_for_serving
from tfacts.ir.types import TensorType, as_tensor, element_count, held_tensor

if TYPE_CHECKING:
    from tfacts.formats.messages import Message

_GLOBAL_TENSOR = "tf_saved_model.global_tensor"
_PARTS = {"variables": "checkpoint", "assets": "assets"}  # by the folder that holds them


@shared
def _files(ids: Numbering) -> dict[str, int]:
    """The bytes of each file in the model's folder, and of each asset, wherever a link leads."""
    if not (folder := ids.module.surroundings.folder):
        return {}
    declared = {path: file_size(folder, path) for path in map(path_of_asset, asset_names(ids))}
    return current_files(ids.module) | {path: size for path, size in declared.items() if size is not None}


@shared
def _written(ids: Numbering) -> tuple[int, int] | None:
    """The bytes of the file and of its constants, for a model that is no longer much like the one that was read."""
    if is_for_serving(ids.module) and (written := as_written(ids.module)):
        return written.bytes, _constants_in(written.message)
    return None


def _constants_in(message: Message) -> int:
    held = message.meta_graphs if message.DESCRIPTOR.name == "SavedModel" else [message]
    graphs = [getattr(each, "graph_def", each) for each in held]
    bodies = [body for graph in graphs for body in (graph.node, *(each.node_def for each in graph.library.function))]
    constants = (node.attr for node in chain(*bodies) if node.op in ("Const", "HostConst"))
    return sum(attributes["value"].tensor.ByteSize() for attributes in constants if "value" in attributes)


def _graph_bytes(ids: Numbering) -> int:
    if written := _written(ids):
        return written[0]
    if origin_of(ids.module):
        return ids.module.surroundings.file_bytes
    return len(ids.module.root.location.source.text.encode("utf-8", "surrogateescape"))


def _constant_bytes(ids: Numbering) -> int:
    """As they are stored, so one repeated value is small. In a text protobuf this is their size in binary."""
    if written := _written(ids):
        size = written[1]
    elif origin := origin_of(ids.module):
        size = _constants_in(origin.message)
    else:
        size = sum(length for _, length in ids.decoded("value", lambda text: len(split_type(text)[0])))
    return min(size, _graph_bytes(ids))


def _part_sizes(ids: Numbering) -> dict[str, int]:
    sizes = {"graph": _graph_bytes(ids), "checkpoint": 0, "assets": 0, "other": 0}
    origin, assets = origin_of(ids.module), set(map(path_of_asset, asset_names(ids)))
    for name, size in _files(ids).items():
        if origin and name != origin.file.name:
            sizes["assets" if name in assets else _PARTS.get(name.partition("/")[0], "other")] += size
    return sizes


def file_kilobytes(ids: Numbering) -> Iterable[Row]:
    return [(part, kilobytes(size)) for part, size in _part_sizes(ids).items()]


def constant_kilobytes(ids: Numbering) -> Iterable[Row]:
    return [(kilobytes(_constant_bytes(ids)),)]


def part_bytes(ids: Numbering) -> Iterable[Row]:
    return [(part, str(size)) for part, size in (*_part_sizes(ids).items(), ("constants", _constant_bytes(ids)))]


def asset_bytes(ids: Numbering) -> Iterable[Row]:
    files = _files(ids)
    names = {path: path.removeprefix("assets/") for path in files if path.startswith("assets/")}
    names |= {path_of_asset(name): name for name in asset_names(ids)}
    return [(name, str(files.get(path, ""))) for path, name in names.items()]


def _described(tensor: TensorType | None, stored: int | None = None) -> Row:
    """The dtype, shape, bytes and kilobytes. `stored` serves where the type does not tell the bytes."""
    if tensor is None:
        return "", shape_text(None), "", -1
    width, size = element_width(tensor.element), stored
    if width is not None and tensor.shape is not None and None not in tensor.shape:
        size = width * element_count(each or 0 for each in tensor.shape)
    measures = ("", -1) if size is None else (str(size), kilobytes(size))
    return dtype_name(tensor.element), shape_text(tensor.shape), *measures


def indexed_tensor(ids: Numbering) -> Iterable[Row]:
    """Where the index is damaged, the tensors that cannot be read are left out."""
    kept = checkpoint_of(ids).kept
    if index := checkpoint_of(ids).index:
        with suppress(CheckpointFault):
            for key in index.names() if kept is None else kept:
                with suppress(CheckpointFault):
                    if entry := index.get(key):
                        size = None if element_width(entry.element) else sum(each.size for each in index.parts(key))
                        yield key, *_described(TensorType(entry.shape, entry.element), size)


def stored_kilobytes(ids: Numbering) -> Iterable[Row]:
    parts = checkpoint_of(ids).parts.items()
    return [(*tensor, kilobytes(sum(max(each.size, 0) for each in entries))) for tensor, entries in parts]


def declared_handle(ids: Numbering) -> Iterable[Row]:
    described = {type: _described(tensor) for type in ids.types if (tensor := held_tensor(type))}
    return [(number, *described[value.type]) for value, number in ids.values.items() if value.type in described]


def declared_global(ids: Numbering) -> Iterable[Row]:
    for op, number in ids.by_name.get(_GLOBAL_TENSOR, {}).items():
        stated = split_type(op.attributes.get("value", ""))[1] or op.attributes.get("type", "")
        yield number, *_described(as_tensor(stated), stored_bytes(op, ids.module))


def declared_whole(ids: Numbering) -> Iterable[Row]:
    sliced = {
        key: (slice, type) for _, _, key, text, type in checkpoint_of(ids).restores if (slice := parse_slice(text))
    }
    return [(key, *_described(TensorType(slice.whole, type))) for key, (slice, type) in sliced.items()]


def vocabulary_keys(ids: Numbering) -> Iterable[Row]:
    return [(name, layout, keys) for name, layout, keys in read_assets(ids, distinct_keys) if keys is not None]


TABLES = (
    file_kilobytes,
    constant_kilobytes,
    part_bytes,
    asset_bytes,
    indexed_tensor,
    stored_kilobytes,
    declared_handle,
    declared_global,
    declared_whole,
    vocabulary_keys,
)
