"""Facts that are checksums: of computations, of constants and of assets."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from tfacts.facts.assets import asset_names
from tfacts.facts.checkpoint import format_checksum
from tfacts.facts.numbering import Numbering, Row, shared
from tfacts.facts.tensor_checksums import attribute_checksum, checksum_of
from tfacts.formats.folder import may_quote, open_file, path_of_asset, shipped_files, state_of
from tfacts.ir.dense import split_type
from tfacts.ir.graph_nodes import FROZEN_SUFFIX, name_of
from tfacts.ir.types import as_tensor
from tfacts.support.paths import AnyPath, real_path

if TYPE_CHECKING:
    from tfacts.facts.computations import Computation

_CHUNK_BYTES = 1 << 20
_LARGEST_CONSTANT = 1 << 31  # One repeated value can claim any size.


@shared
def _computations(ids: Numbering) -> dict[int, Computation]:
    from tfacts.facts.computations import computations  # Only `diff` needs it.

    return dict(computations(ids))


def computation_checksum(ids: Numbering) -> Iterable[Row]:
    return [(entry, each.checksum) for entry, each in _computations(ids).items()]


def computation_key(ids: Numbering) -> Iterable[Row]:
    for entry, each in _computations(ids).items():
        yield from ((entry, at, slot.role, slot.name) for at, slot in enumerate(each.slots) if slot.value is None)


def computation_data(ids: Numbering) -> Iterable[Row]:
    for entry, each in _computations(ids).items():
        for at, slot in enumerate(each.slots):
            if slot.value in ids.values:
                yield entry, at, slot.role, ids.values[slot.value], slot.type


def computation_ops(ids: Numbering) -> Iterable[Row]:
    return [(entry, *row) for entry, each in _computations(ids).items() for row in each.ops.items()]


def tensor_checksum(ids: Numbering) -> Iterable[Row]:
    used = {slot.value.owner for each in _computations(ids).values() for slot in each.slots if slot.value}
    for op, number in ids.ops.items():
        tensor = as_tensor(split_type(text := op.shared_attributes.get("value", ""))[1])
        if tensor and (op in used or len(tensor.shape or ()) == 1 or op.name == "tf_saved_model.global_tensor"):
            yield number, attribute_checksum(text, ids.module)


def frozen_constant(ids: Numbering) -> Iterable[Row]:
    for op, number in ids.by_name.get("tfg.Const", {}).items():
        if name_of(op).endswith(FROZEN_SUFFIX):
            from tfacts.formats.arrays import read_array
            from tfacts.formats.checksums import masked_crc

            array, checksum = read_array(ids.module, op.attributes.get("value", "")), ""
            if array is not None and array.nbytes < _LARGEST_CONSTANT:
                checksum = format_checksum(op.attributes.get("dtype", ""), array.shape, masked_crc(array.tobytes()))
            yield number, name_of(op).removesuffix(FROZEN_SUFFIX), checksum


def asset_checksum(ids: Numbering) -> Iterable[Row]:
    if (folder := ids.module.surroundings.folder) is None:
        return
    paths = {path: path.removeprefix("assets/") for path in shipped_files(folder) if path.startswith("assets/")}
    declared = {filename: path_of_asset(filename) for filename in asset_names(ids)}
    others = {paths[path]: path for path in paths.keys() - declared.values()}
    known: dict[AnyPath, str] = {}  # Many names may lead to one file.
    for filename, path in sorted({**others, **declared}.items()):
        with suppress(OSError):
            if state_of(folder, path) == "file":
                if (real := real_path(folder / path)) not in known:
                    known[real] = _file_checksum(folder, path)
                yield filename, known[real]


def _file_checksum(folder: AnyPath, path: str) -> str:
    if not may_quote(folder, path):  # A checksum could betray a secret.
        return f"outside {checksum_of([str(real_path(folder / path)).encode('utf-8', 'surrogateescape')])}"
    with open_file(folder, path) as file:
        return checksum_of(iter(lambda: file.read(_CHUNK_BYTES), b""))


TABLES = (
    computation_checksum,
    computation_key,
    computation_data,
    computation_ops,
    tensor_checksum,
    frozen_constant,
    asset_checksum,
)
