"""Writes an input for the benchmarks.

uv run benchmarks/generate.py variables 100000 deep.mlir --shape deep
"""

from __future__ import annotations

import argparse
from pathlib import Path

from inputs import (
    bounds,
    cleanup,
    coarsening,
    containers,
    layers,
    lifting,
    lowering,
    modules,
    protobufs,
    stacks,
    trained,
    v1_flow,
    weighted_loops,
)
from inputs.shapes import SHAPES, Size

# The size is a number of ops, in any shape.
_LAYERED = {
    "variables": (modules.plain, layers.variables),
    "references": (modules.plain, layers.references),
    "updates": (modules.plain, bounds.updates),
    "counted-loops": (modules.plain, bounds.loops),
    "nodes": (modules.tfg, layers.nodes),
    "branches": (modules.plain, layers.branches),
    "updated-variables": (modules.plain, lifting.layer),
    "updating-clusters": (modules.plain, lifting.cluster_layer),
    "islands": (modules.executor, layers.islands),
    "stacks": (modules.plain, layers.stacks),
    "v1-flow": (modules.executor, v1_flow.layer),
    "lists": (modules.plain, containers.lists),
    "arrays": (modules.plain, containers.arrays),
}
# The size is a count or a depth, and there is one shape.
_SPECIAL = {
    "clusters": coarsening.many_clusters,
    "v1-nest": v1_flow.nest,
    "v1-gradient": v1_flow.gradient,
    "v1-wide-loop": v1_flow.wide_loop,
    "ifs": cleanup.many_ifs,
    "call-tree": cleanup.call_tree,
    "one-variable": lifting.one_variable,
    "variables-in-loop": lifting.wide_loop,
    "variable-in-calls": lifting.call_chain,
    "signature": lowering.signature,
    "branch-tree": stacks.branch_tree,
}
# The size is a number of signatures.
_SHARED = {"shared-graph": protobufs.write_shared_graph, "shared-function": protobufs.write_shared_function}
_LOOPS = ("variable-loops", "constant-loops")
FORMS = (*_LAYERED, *_LOOPS, "trained", "saved-model", "dense-layers", *_SHARED, *_SPECIAL, "frozen")


def generate(form: str, size: int, path: Path, shape: str = "wide") -> None:
    if form == "frozen":
        protobufs.write_frozen_graph(size, path)
    elif form == "dense-layers":
        protobufs.write_dense_layers(size, path)
    elif form == "saved-model":
        protobufs.write_saved_model(SHAPES[shape](Size(size)), path)
    elif form == "trained":
        trained.write_trained(size, path)
    elif form in _LOOPS:
        weighted_loops.write_weighted_loops(size, path, has_variables=form == "variable-loops")
    elif form in _SHARED:
        _SHARED[form](size, path)
    elif form in _SPECIAL:
        path.write_text(_SPECIAL[form](size))
    else:
        write, layer = _LAYERED[form]
        # In executor form a function also has a graph and a fetch, and its call an island and a yield.
        functions = SHAPES[shape](Size(size, overhead=7) if write is modules.executor else Size(size))
        with path.open("w") as file:
            file.writelines(write(functions, layer))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("form", choices=FORMS)
    counted = ", ".join((*_SHARED, *_SPECIAL))
    parser.add_argument("size", type=int, help=f"ops; for {counted} a count or a depth; for frozen, bytes")
    parser.add_argument("path", type=Path)
    parser.add_argument("--shape", choices=SHAPES, default="wide")
    generate(**vars(parser.parse_args()))
