"""Writes a SavedModel whose signature adds up a third of its variables, as if the others were an optimizer's."""

from __future__ import annotations

from pathlib import Path

from inputs.protobufs import _FLOAT, _Nodes
from inputs.weighted_loops import _add_saver, _write_checkpoint
from tfacts.formats.messages import new_message


def write_trained(size: int, folder: Path) -> None:
    """Seven ops make a weight and its two slots."""
    model = new_message("SavedModel")
    meta_graph = model.meta_graphs.add()
    meta_graph.meta_info_def.tags.append("serve")
    graph, keys = _Nodes(meta_graph.graph_def.node), [f"weight{n}" for n in range(3 * max(1, size // 7))]
    handles = [graph.handle(key, n) for n, key in enumerate(keys)]
    reads = [graph.add(f"{handle}/read", "ReadVariableOp", handle, dtype=_FLOAT) for handle in handles[::3]]
    output = meta_graph.signature_def["serving_default"].outputs["y"]
    output.name, output.dtype = f"{graph.add('y', 'AddN', *reads, T=_FLOAT)}:0", _FLOAT
    graph.attributes["N"].i = len(reads)
    _add_saver(meta_graph, graph, keys)
    folder.mkdir(parents=True, exist_ok=True)
    _write_checkpoint(folder, keys)
    (folder / "saved_model.pb").write_bytes(model.SerializeToString())
