"""Facts of what the ops of a module save and restore, and of what its checkpoint holds."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from tfacts.facts.numbering import Numbering, Row, shared
from tfacts.formats.checkpoint import DATA_FILE, INDEX_FILE
from tfacts.formats.checkpoint.faults import CheckpointFault
from tfacts.formats.checkpoint.slices import parse_slice
from tfacts.formats.folder import state_of
from tfacts.formats.serving_files import writes_checkpoint
from tfacts.ir.attributes import as_string
from tfacts.ir.core import Module, Operation, Value
from tfacts.ir.dense import STRING_TYPE, Dense, as_dense
from tfacts.ir.serving import checkpoint_keys
from tfacts.ir.structure import data_operands, data_results, kind_of, wrapped_op
from tfacts.ir.types import element_type
from tfacts.support import progress

if TYPE_CHECKING:
    from tfacts.formats.checkpoint.index import Entry, Index

_MOST_SHARDS = 100_000  # A file's name has five digits for the shard.
_FIRST_SAVED = 3  # the operand of a `tf.SaveV2` that follows its path, keys and slices


class _Checkpoint:
    """What the tables share, so that the index is read once."""

    def __init__(self, ids: Numbering) -> None:
        self.restores: list[tuple[int, int, str, str, str]] = []
        self.malformed: list[Row] = []
        for op, number in _of_kind(ids, "tf.RestoreV2"):
            results = data_results(op)
            if (tensors := _named_tensors(op, len(results), ids.module)) is None:
                self.malformed.append((number,))
            for index, (key, slice) in enumerate(tensors or ()):
                self.restores.append((number, index, key, slice, element_type(results[index].type)))
        self.index: Index | None = None
        self.index_faults: list[Row] = []
        folder = ids.module.surroundings.folder
        keys = checkpoint_keys(ids.module)
        self.kept = None if keys is None else dict.fromkeys(keys)  # if the checkpoint is written anew
        if folder and (state_of(folder, INDEX_FILE) if keys is None else writes_checkpoint(ids.module)):
            from tfacts.formats.checkpoint.index import read_index

            try:
                self.index = read_index(folder)
            except CheckpointFault as fault:
                self.index_faults.append((fault.kind, fault.detail))
        self.tensors: dict[str, Entry] = {}
        self.parts: dict[tuple[str, str], list[Entry]] = {}
        self.lookup_faults: list[Row] = []
        for key, slice in dict.fromkeys(row[2:4] for row in self.restores):
            try:
                self._look_up(key, slice)
            except CheckpointFault as fault:
                self.lookup_faults.append((key, slice, fault.kind, fault.detail))

    def _look_up(self, key: str, slice: str) -> None:
        if self.index and (self.kept is None or key in self.kept) and (entry := self.index.get(key)):
            self.tensors[key] = entry
            wanted = parse_slice(slice)
            if not slice or (wanted and wanted.whole == entry.shape):
                self.parts[key, slice] = self.index.parts(key, wanted)


@shared
def checkpoint_of(ids: Numbering) -> _Checkpoint:
    return _Checkpoint(ids)


def _of_kind(ids: Numbering, kind: str) -> Iterator[tuple[Operation, int]]:
    return ids.named(lambda name: kind_of(name) == kind)


def _named_tensors(op: Operation, count: int, module: Module) -> list[tuple[str, str]] | None:
    """The keys and slices of the op. Empty if they are not constants, and None if there are not `count` of each."""
    constants = [each for value in data_operands(op)[1:3] if (each := _string_constant(value))]
    if len(constants) < 2:
        return []
    if any(each.shape != (count,) for each in constants):
        return None
    keys, slices = (_strings(each.elements(module), count) for each in constants)
    return list(zip(keys, slices, strict=True)) if len(keys) == len(slices) == count else []


def _string_constant(value: Value) -> Dense | None:
    op = value.owner
    if isinstance(op, Operation) and op.name == "tf_executor.island":
        op = wrapped_op(op) or op
    if not isinstance(op, Operation) or kind_of(op.name) != "tf.Const":
        return None
    constant = as_dense(op.shared_attributes.get("value"))
    return constant if constant and constant.type == STRING_TYPE else None


def _strings(elements: list[str], count: int) -> list[str]:
    return [as_string(each) or "" for each in elements] * (count if len(elements) == 1 else 1)


def restored_shapes(ids: Numbering) -> dict[Value, tuple[int, ...]] | None:
    """The shape of each result of a `tf.RestoreV2` whose key the checkpoint has. None if there is no index to read."""
    checkpoint = checkpoint_of(ids)
    if checkpoint.index is None:
        return None
    results = {number: data_results(op) for op, number in _of_kind(ids, "tf.RestoreV2")}
    return {
        results[op][index]: part.shape if (part := parse_slice(slice)) else checkpoint.tensors[key].shape
        for op, index, key, slice, _ in checkpoint.restores
        if key in checkpoint.tensors
    }


def restores(ids: Numbering) -> Iterable[Row]:
    return checkpoint_of(ids).restores


def malformed_restore(ids: Numbering) -> Iterable[Row]:
    return checkpoint_of(ids).malformed


def saves(ids: Numbering) -> Iterable[Row]:
    for op, number in _of_kind(ids, "tf.SaveV2"):
        tensors = _named_tensors(op, len(data_operands(op)) - _FIRST_SAVED, ids.module)
        yield from ((number, index, *tensor) for index, tensor in enumerate(tensors or (), _FIRST_SAVED))


def slice_shape(ids: Numbering) -> Iterable[Row]:
    for text in dict.fromkeys(row[3] for row in checkpoint_of(ids).restores):
        if slice := parse_slice(text):
            yield text, str(list(slice.whole)), str(list(slice.shape))


def index_fault(ids: Numbering) -> Iterable[Row]:
    return checkpoint_of(ids).index_faults


def checkpoint_shard(ids: Numbering) -> Iterable[Row]:
    index = checkpoint_of(ids).index
    if index and checkpoint_of(ids).kept is not None:
        return [(DATA_FILE,)]
    return [(index.data_file(shard),) for shard in range(min(index.shards, _MOST_SHARDS))] if index else []


def stored_tensor(ids: Numbering) -> Iterable[Row]:
    return [(key, entry.element, str(list(entry.shape))) for key, entry in checkpoint_of(ids).tensors.items()]


def stored_checksum(ids: Numbering) -> Iterable[Row]:
    for tensor, parts in checkpoint_of(ids).parts.items():
        yield *tensor, " ".join(format_checksum(each.element, each.shape, each.crc) for each in parts)


def format_checksum(element: str, shape: Iterable[int], crc: int) -> str:
    return f"{element}{list(shape)} {crc:08x}"


def lookup_fault(ids: Numbering) -> Iterable[Row]:
    return checkpoint_of(ids).lookup_faults


def stored_data(ids: Numbering) -> Iterable[Row]:
    """This is the only table that opens the data files."""
    checkpoint, folder = checkpoint_of(ids), ids.module.surroundings.folder
    if not folder or not checkpoint.index:
        return []
    from tfacts.formats.checkpoint.data import verify

    entries = (entry for parts in checkpoint.parts.values() for entry in parts)
    with progress.step("verifying the checkpoint"):
        verdicts = dict(verify(folder, entries, checkpoint.index.is_big_endian, ids.module.server.verifies_weights))
    return [
        (*tensor, entry.path if checkpoint.kept is None else DATA_FILE, verdicts[entry])
        for tensor, parts in checkpoint.parts.items()
        for entry in parts
    ]


TABLES = (
    restores,
    malformed_restore,
    saves,
    slice_shape,
    index_fault,
    checkpoint_shard,
    stored_tensor,
    stored_checksum,
    lookup_fault,
    stored_data,
)
