"""Named lists of passes."""

from __future__ import annotations

from tfacts.diagnostics import InputError

_TO_EXECUTOR = (
    "tfg-complete-nodes",
    "tfg-lift-graph-to-func",
    "symbol-dce",
    "tfe-legalize-tfg",
    "tf-executor-graph-pruning",
)
PIPELINES = {
    "serving": (
        *_TO_EXECUTOR,
        "tf-executor-to-functional-conversion",
        "inline",
        "symbol-dce",
        "tfrt-convert-ref-variables",
        "tfrt-lower-tf-savedmodel{hoist-invariant-ops=true interprocedural=true}",
    ),
    "tpu": (
        *_TO_EXECUTOR,
        "tf-canonicalize-compile-and-replicate-attributes",
        "tf-executor-tpu-v1-island-coarsening",
    ),
}


def pipeline_passes(name: str) -> tuple[str, ...]:
    if name not in PIPELINES:
        raise InputError("--pipeline", f"unknown pipeline '{name}'; choose {' or '.join(PIPELINES)}")
    return PIPELINES[name]
