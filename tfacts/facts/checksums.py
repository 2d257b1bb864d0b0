"""Facts that are checksums: of computations, of constants and of assets."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from tfacts.facts.assets import asset_names
from tfacts.facts.numbering import Numbering, Row
from tfacts.formats.folder import may_quote, open_file, path_of_asset, shipped_files, state_of
from tfacts.ir.core import Module
from tfacts.ir.dense import STRING_TYPE
from tfacts.ir.types import as_tensor, element_count
from tfacts.support.paths import AnyPath, real_path

if TYPE_CHECKING:
    from tfacts.facts.computations import Computation

_MOST_INDICES = 64
_INDEX_TYPES = ("i1", "i32", "i64", "index")
_CHUNK_BYTES = 1 << 20
_COMPUTATIONS: WeakKeyDictionary[Numbering, dict[int, Computation]] = WeakKeyDictionary()


def _checksum(chunks: Iterable[bytes]) -> str:
    from hashlib import sha256  # loads OpenSSL

    digest = sha256()
    for chunk in chunks:
        digest.update(chunk)
    return digest.hexdigest()[:32]


def attribute_checksum(text: str, module: Module) -> str:
    """It covers the elements of constants, wherever the module keeps them."""
    blobs = (_blobs(module.metadata).get(name, "") for name in re.findall(r"dense_resource<([^>]*)>", text))
    unnamed = re.sub(
        r"dense_resource<([^>]*)>", lambda name: "blob" if name[1] in _blobs(module.metadata) else name[0], text
    )
    return _checksum(each.encode("utf-8", "surrogateescape") for each in (module.with_constants(unnamed), *blobs))


@lru_cache(maxsize=2)
def _blobs(metadata: str) -> dict[str, str]:
    return dict(re.findall(r'(?<![^\s{,])([^\s{,:]++)\s*+:\s*+"(0x[0-9A-Fa-f]*+)"', metadata))


def type_of_tensor(attribute: str) -> str:
    return attribute.rpartition(" : ")[2]


def is_weight(attribute: str) -> bool:
    """Whether a constant is data, and not a factor, an axis, a shape or a key.

    Only its type tells, since training must not change the answer.
    """
    tensor = as_tensor(type_of_tensor(attribute))
    if tensor is None or not tensor.shape:
        return False
    count = element_count(size or 0 for size in tensor.shape)
    return tensor.element != STRING_TYPE and count > (_MOST_INDICES if tensor.element in _INDEX_TYPES else 0)


def _computations(ids: Numbering) -> dict[int, Computation]:
    if ids not in _COMPUTATIONS:
        from tfacts.facts.computations import computations

        _COMPUTATIONS[ids] = dict(computations(ids))
    return _COMPUTATIONS[ids]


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
        tensor = as_tensor(type_of_tensor(text := op.attributes.get("value", "")))
        if tensor and (op in used or len(tensor.shape or ()) == 1 or op.name == "tf_saved_model.global_tensor"):
            yield number, attribute_checksum(text, ids.module)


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
        return f"outside {_checksum([str(real_path(folder / path)).encode('utf-8', 'surrogateescape')])}"
    with open_file(folder, path) as file:
        return _checksum(iter(lambda: file.read(_CHUNK_BYTES), b""))


TABLES = (computation_checksum, computation_key, computation_data, computation_ops, tensor_checksum, asset_checksum)
