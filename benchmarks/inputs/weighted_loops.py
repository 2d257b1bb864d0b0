"""Writes a SavedModel that is a chain of loops, each with functions and a weight of its own."""

from __future__ import annotations

import struct
from pathlib import Path

from inputs.protobufs import _FLOAT, _STRING, _Nodes
from tfacts.formats.checkpoint import DATA_FILE, INDEX_FILE
from tfacts.formats.checkpoint.table import format_table
from tfacts.formats.checksums import masked_crc
from tfacts.formats.messages import Message, new_message

_RESOURCE = 20
_WEIGHT = struct.pack("<4f", 1, 2, 3, 4)


def write_weighted_loops(size: int, folder: Path, has_variables: bool) -> None:
    """With variables, ten ops make a loop. Otherwise the weights are constants."""
    model = new_message("SavedModel")
    meta_graph = model.meta_graphs.add()
    meta_graph.meta_info_def.tags.append("serve")
    graph, keys = _Nodes(meta_graph.graph_def.node), [f"weight{n}" for n in range(max(1, size // 10))]
    value = x = graph.input("x")
    dtype = _RESOURCE if has_variables else _FLOAT
    for n, key in enumerate(keys):
        weight = graph.handle(key, n) if has_variables else graph.constant(key, 4, _WEIGHT)
        value = graph.add(f"loop{n}", "While", value, weight)
        graph.attributes["T"].list.type.extend([_FLOAT, dtype])
        for part in ("cond", "body"):
            graph.attributes[part].func.name = f"{part}{n}"
            _fill_function(meta_graph.graph_def.library.function.add(), part, n, dtype)
    signature = meta_graph.signature_def["serving_default"]
    for described, name in (
        (signature.inputs["x"], x),
        (signature.outputs["y"], graph.add("y", "Relu", value, T=_FLOAT)),
    ):
        described.name, described.dtype = f"{name}:0", _FLOAT
    folder.mkdir(parents=True, exist_ok=True)
    if has_variables:
        _add_saver(meta_graph, graph, keys)
        _write_checkpoint(folder, keys)
    (folder / "saved_model.pb").write_bytes(model.SerializeToString())


def _fill_function(function: Message, part: str, number: int, dtype: int) -> None:
    signature, nodes = function.signature, _Nodes(function.node_def, in_function=True)
    signature.name = f"{part}{number}"
    signature.input_arg.add(name="x", type=_FLOAT)
    signature.input_arg.add(name="w", type=dtype)
    signature.output_arg.add(name="y", type=_FLOAT)
    if part == "cond":
        function.ret["y"] = "x"
        return
    signature.output_arg.add(name="same", type=dtype)
    weight = nodes.add("read", "ReadVariableOp", "w", dtype=_FLOAT) if dtype == _RESOURCE else "w"
    function.ret.update({"y": nodes.add("product", "Mul", "x", weight, T=_FLOAT), "same": "w"})


def _add_saver(meta_graph: Message, graph: _Nodes, keys: list[str]) -> None:
    path = graph.add("save/path", "Placeholder", dtype=_STRING)
    for name, texts in (("keys", keys), ("slices", [""] * len(keys))):
        graph.add(f"save/{name}", "Const", dtype=_STRING)
        tensor = graph.attributes["value"].tensor
        tensor.dtype = _STRING
        tensor.tensor_shape.dim.add(size=len(keys))
        tensor.string_val.extend(each.encode() for each in texts)
    tensors = graph.add("save/tensors", "RestoreV2", path, "save/keys", "save/slices")
    graph.attributes["dtypes"].list.type.extend([_FLOAT] * len(keys))
    for index, key in enumerate(keys):
        graph.add(f"save/{key}", "AssignVariableOp", key, f"{tensors}:{index}", dtype=_FLOAT)
    graph.add("save/restore", "NoOp", *(f"^save/{key}" for key in keys))
    meta_graph.saver_def.filename_tensor_name, meta_graph.saver_def.restore_op_name = "save/path:0", "save/restore"


def _write_checkpoint(folder: Path, keys: list[str]) -> None:
    header, entry = new_message("BundleHeaderProto"), new_message("BundleEntryProto")
    header.num_shards = 1
    entry.dtype, entry.size, entry.crc32c = _FLOAT, len(_WEIGHT), masked_crc(_WEIGHT)
    entry.shape.dim.add(size=4)
    records = {b"": header.SerializeToString()}
    for index, key in enumerate(keys):
        entry.offset = index * len(_WEIGHT)
        records[key.encode()] = entry.SerializeToString()
    (folder / INDEX_FILE).parent.mkdir(exist_ok=True)
    (folder / INDEX_FILE).write_bytes(format_table(records))
    (folder / DATA_FILE).write_bytes(_WEIGHT * len(keys))
