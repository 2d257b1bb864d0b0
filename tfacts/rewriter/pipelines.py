"""Named lists of passes."""

from __future__ import annotations

from tfacts.ir.core import Module
from tfacts.rewriter.base import quote_option
from tfacts.support.diagnostics import InputError

_FROM_GRAPHS = (
    "tfg-complete-nodes",
    "tfg-lift-graph-to-func",
    "symbol-dce",
    "tfg-order-reference-reads",
    "tfe-legalize-tfg",
)
_STRUCTURE = ("tf-executor-graph-pruning", "tf-executor-functionalize-control-flow")
_TO_FUNCTIONS = (*_STRUCTURE, "tf-executor-to-functional-conversion", "inline", "symbol-dce")
_INFER = "tf-shape-inference"
_CONVERT = "tfrt-convert-ref-variables{validate-shape=true}"
_CONVERT_AFTER_ISLANDS = "tfrt-convert-ref-variables{validate-shape=true repeat-reads=true}"
_CONVERT_NODES = "tfrt-convert-ref-variables{validate-shape=true allow-copies=true}"
_SELECT = "tf-select-signature"
PIPELINES = {
    "optimize": (
        "drop-training",
        "prune-unreachable",
        "inline",
        "merge-equal-nodes",
        "prune-unreachable",
        "freeze-variables",
        "prune-unreachable",
        "simplify-graph",
        "narrow-loops",
        "simplify-graph",
        "fold-batch-norm",
        "fold-constants",
        "drop-unused-variables",
        "prune-unreachable",
        "shrink-checkpoint",
        "hoist-invariants",
        "prune-unreachable",
    ),
    "serving": (
        *_TO_FUNCTIONS,
        _CONVERT,
        _INFER,
        "tfrt-lower-tf-savedmodel{hoist-invariant-ops=true interprocedural=true speculative=false}",
    ),
    "tpu": (
        *_STRUCTURE,
        _INFER,
        "tf-canonicalize-compile-and-replicate-attributes",
        "tf-executor-tpu-v1-island-coarsening",
    ),
    "xla": (
        _SELECT,
        "symbol-dce",
        *_STRUCTURE,
        "tf-executor-to-functional-conversion",
        "inline{marked=true}",
        "symbol-dce",
        _CONVERT,
        "tf-guarantee-all-funcs-one-use",
        "symbol-dce",
        "tf-fold-constants",
        "symbol-dce",
        "tf-remove-dead-code{assertions=drop}",
        "tf-verify-for-xla{stage=early}",
        "tf-drop-while-shape-invariant",
        "tf-decompose-resource-ops",
        _INFER,
        "tf-shape-stand-ins",
        "tf-bound-containers",
        "tf-stack-ops-decomposition",
        "tf-tensor-array-ops-decomposition",
        "tf-tensor-list-ops-decomposition{search-elements=true}",
        "tf-promote-resources-to-args{nested-handles=true}",
        "tf-fold-constants",
        "tf-remove-dead-code",
        "symbol-dce",
        _INFER,
        "tf-strip-annotations",
        "tf-verify-for-xla",
    ),
}
# What `check` runs for each target, after the graph passes. It writes no types, since refusals ask inference itself.
_CHECKED = {name: tuple(each for each in PIPELINES[name] if each != _INFER) for name in ("serving", "tpu")}
TARGET_PASSES = {
    "tfrt": _CHECKED["serving"],
    "tpu": (*_CHECKED["tpu"], "tf-resource-op-lifting-cleanup"),
}


def graph_passes(module: Module) -> tuple[str, ...]:
    """Every pipeline that gives MLIR starts with these. A module that is past the tfg dialect needs none."""
    return _FROM_GRAPHS if any(op.name.startswith("tfg.") for op in module.root.walk()) else ()


def pipeline_passes(name: str | None, module: Module, signature: str | None) -> list[str]:
    """No name gives no passes."""
    if name is not None and name not in PIPELINES:
        raise InputError("--pipeline", f"unknown pipeline '{name}'; the pipelines are {', '.join(PIPELINES)}")
    leaving = graph_passes(module) if name in ("serving", "tpu", "xla") else ()
    passes = [] if name is None else [*leaving, *PIPELINES[name]]
    if _CONVERT in passes and any(op.name == "tf_executor.graph" for op in module.root.walk()):
        passes[passes.index(_CONVERT)] = _CONVERT_AFTER_ISLANDS
    if name == "xla" and leaving:
        passes.insert(0, _CONVERT_NODES)  # In a graph, an optimizer's updates have a resource form too.
    if signature is not None:
        if _SELECT not in passes:
            raise InputError("--signature", "only --pipeline xla takes a signature")
        passes[passes.index(_SELECT)] += f"{{signature={quote_option(signature)}}}"
    return passes
