"""Named lists of passes."""

from __future__ import annotations

from collections.abc import Sequence

from tfacts.ir.core import Module
from tfacts.support.diagnostics import InputError

_FROM_GRAPHS = (
    "tfg-complete-nodes",
    "tfg-lift-graph-to-func",
    "symbol-dce",
    "tfg-order-reference-reads",
    "tfe-legalize-tfg",
)
_TO_FUNCTIONS = ("tf-executor-graph-pruning", "tf-executor-to-functional-conversion", "inline", "symbol-dce")
_INFER = "tf-shape-inference"
PIPELINES = {
    "serving": (
        *_TO_FUNCTIONS,
        "tfrt-convert-ref-variables{validate-shape=true}",
        _INFER,
        "tfrt-lower-tf-savedmodel{hoist-invariant-ops=true interprocedural=true speculative=false}",
    ),
    "tpu": (
        "tf-executor-graph-pruning",
        _INFER,
        "tf-canonicalize-compile-and-replicate-attributes",
        "tf-executor-tpu-v1-island-coarsening",
    ),
}
# What `check` runs for each target, after the graph passes. It writes no types, since refusals ask inference itself.
_CHECKED = {name: tuple(each for each in passes if each != _INFER) for name, passes in PIPELINES.items()}
TARGET_PASSES = {
    "tfrt": _CHECKED["serving"],
    "xla": (
        *_TO_FUNCTIONS,
        "tf-resource-op-lifting-cleanup{scope=functions}",
        "tf-stack-ops-decomposition{start=requests}",
    ),
    "tpu": (*_CHECKED["tpu"], "tf-resource-op-lifting-cleanup"),
}


def graph_passes(module: Module) -> tuple[str, ...]:
    """Every pipeline starts with these. A module that is past the tfg dialect needs none."""
    return _FROM_GRAPHS if any(op.name.startswith("tfg.") for op in module.root.walk()) else ()


def pipeline_passes(name: str, module: Module) -> tuple[str, ...]:
    if name not in PIPELINES:
        raise InputError("--pipeline", f"unknown pipeline '{name}'; choose {' or '.join(PIPELINES)}")
    return (*graph_passes(module), *PIPELINES[name])


def with_pipeline(name: str | None, module: Module, passes: Sequence[str]) -> list[str]:
    """The passes of a pipeline, if one is named, and then `passes`."""
    return [*(() if name is None else pipeline_passes(name, module)), *passes]
