"""Damage to the checkpoint and the assets, and to what the graph says of them."""

from __future__ import annotations

from pathlib import Path

from tfacts.formats.messages import Message
from tools.damage.victim import Victim, damage

_CHECKPOINT, _ASSETS = "variables/*", "assets/**/*"


def _cut(victim: Victim, file: Path) -> str:
    data = file.read_bytes()
    file.write_bytes(data[: (size := victim.pick((0, victim.pick(range(len(data))))))])
    return f"{file.name} to {size} of {len(data)} bytes"


def _flip(victim: Victim, file: Path) -> str:
    data = bytearray(file.read_bytes())
    data[place := victim.pick(range(len(data)))] ^= 1 << victim.pick(range(8))
    file.write_bytes(data)
    return f"byte {place} of {file.name}"


def _restore_operand(victim: Victim, index: int) -> Message:
    """The strings that some RestoreV2 takes as this operand."""
    nodes = victim.all_nodes()
    name = victim.pick(node for node in nodes if node.op == "RestoreV2").input[index].partition(":")[0]
    return (
        victim.pick(node for node in nodes if node.name == name and node.op == "Const").attr["value"].tensor.string_val
    )


@damage
def remove_checkpoint_file(victim: Victim) -> str:
    (file := victim.file(_CHECKPOINT)).unlink()
    return file.name


@damage
def cut_checkpoint_file(victim: Victim) -> str:
    return _cut(victim, victim.file(_CHECKPOINT))


@damage
def flip_checkpoint_bit(victim: Victim) -> str:
    return _flip(victim, victim.file(_CHECKPOINT))


@damage
def extend_checkpoint_file(victim: Victim) -> str:
    file = victim.file(_CHECKPOINT)
    file.write_bytes(file.read_bytes() + b"\n")
    return file.name


@damage
def restore_other_key(victim: Victim) -> str:
    keys = _restore_operand(victim, 1)
    index = victim.pick(range(len(keys)))
    keys[index] = victim.pick((keys[index] + b"_1", victim.pick(keys)))
    return repr(keys[index])


@damage
def restore_slice(victim: Victim) -> str:
    slices = _restore_operand(victim, 2)
    slices[index := victim.pick(range(len(slices)))] = victim.pick((b"1 0,1", b"7 3 0,2:-", b"all"))
    return f"{index}: {slices[index]!r}"


@damage
def remove_asset(victim: Victim) -> str:
    (file := victim.file(_ASSETS)).unlink()
    return file.name


@damage
def cut_asset(victim: Victim) -> str:
    return _cut(victim, victim.file(_ASSETS))


@damage
def flip_asset_bit(victim: Victim) -> str:
    return _flip(victim, victim.file(_ASSETS))


@damage
def add_asset_line(victim: Victim) -> str:
    file = victim.file(_ASSETS)
    lines = file.read_bytes().splitlines(keepends=True)
    line = victim.pick((b"\n", b"\r\n", b" \n", b"new\n", b"new\t7\n", victim.pick(lines)))
    lines.insert(place := victim.pick(range(len(lines) + 1)), line)
    file.write_bytes(b"".join(lines))
    return f"{line!r} at {place} of {file.name}"


@damage
def redeclare_asset(victim: Victim) -> str:
    declared = victim.meta_graph.asset_file_def
    asset = victim.pick(declared)
    match how := victim.pick(("twice", "tensor", "./", "other_")):
        case "twice":
            declared.append(asset)
        case "tensor":
            asset.tensor_info.name = "gone:0"
        case _:
            asset.filename = how + asset.filename
    return f"{how} {asset.filename}"
