"""What is measured at growing sizes: a command, and the form of input that gives it work."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

HOIST = "tfrt-lower-tf-savedmodel{hoist-invariant-ops=true}"
COARSEN = "tf-executor-tpu-v1-island-coarsening"
CLEANUP = "tf-resource-op-lifting-cleanup{scope=functions}"
STACKS = "tf-stack-ops-decomposition{start=requests}"


class Workload(NamedTuple):
    form: str  # of generate.py
    command: str
    flags: tuple[str, ...]

    def arguments(self, path: Path) -> list[str]:
        return [self.command, str(path), *self.flags]


WORKLOADS = {
    "hoist": Workload("variables", "rewrite", ("--pass", HOIST)),
    "references": Workload("references", "rewrite", ("--pass", "tfrt-convert-ref-variables")),
    "updates": Workload("updates", "rewrite", ("--pass", "tf-decompose-resource-ops")),
    "shape-invariant": Workload("counted-loops", "rewrite", ("--pass", "tf-drop-while-shape-invariant")),
    "bounds": Workload("counted-loops", "rewrite", ("--pass", "tf-bound-containers")),
    "legalize": Workload("nodes", "rewrite", ("--pass", "tfe-legalize-tfg")),
    "functionalize": Workload("v1-flow", "rewrite", ("--pass", "tf-executor-functionalize-control-flow")),
    "cleanup": Workload("branches", "rewrite", ("--pass", CLEANUP)),
    "lifting": Workload("updating-clusters", "rewrite", ("--pass", "tf-resource-op-lifting")),
    "promotion": Workload("updated-variables", "rewrite", ("--pass", "tf-promote-resources-to-args")),
    "coarsen": Workload("islands", "rewrite", ("--pass", COARSEN)),
    "stacks": Workload("stacks", "rewrite", ("--pass", STACKS)),
    "lists": Workload("lists", "rewrite", ("--pass", "tf-tensor-list-ops-decomposition{start=requests}")),
    "arrays": Workload("arrays", "rewrite", ("--pass", "tf-tensor-array-ops-decomposition{start=requests}")),
    "select": Workload("signature", "rewrite", ("--pass", "tf-select-signature")),
    "one-use": Workload("signature", "rewrite", ("--pass", "tf-guarantee-all-funcs-one-use")),
    "fold": Workload("signature", "rewrite", ("--pass", "tf-fold-constants")),
    "dead-code": Workload("signature", "rewrite", ("--pass", "tf-remove-dead-code")),
    "stand-ins": Workload("signature", "rewrite", ("--pass", "tf-shape-stand-ins")),
    "annotations": Workload("signature", "rewrite", ("--pass", "tf-strip-annotations")),
    "verify": Workload("signature", "rewrite", ("--pass", "tf-verify-for-xla{stage=early}")),
    "freeze": Workload("variable-loops", "rewrite", ("--pass", "freeze-variables")),
    "shrink": Workload("trained", "rewrite", ("--pass", "drop-training,drop-unused-variables,shrink-checkpoint")),
    "narrow": Workload("constant-loops", "rewrite", ("--pass", "narrow-loops")),
    "fold-batch-norm": Workload("dense-layers", "rewrite", ("--pass", "fold-batch-norm")),
    "fold-graph": Workload("dense-layers", "rewrite", ("--pass", "fold-constants")),
    "inline": Workload("saved-model", "rewrite", ("--pass", "inline")),
    "merge": Workload("saved-model", "rewrite", ("--pass", "merge-equal-nodes")),
    "simplify": Workload("saved-model", "rewrite", ("--pass", "simplify-graph")),
    "check-mlir": Workload("variables", "check", ("--target", "serving")),
    "check-model": Workload("saved-model", "check", ()),
}
# These run many passes each, so no goal is set for them.
COMPOUND_WORKLOADS = {
    "pipeline-serving": Workload("saved-model", "rewrite", ("--pipeline", "serving")),
    "pipeline-tpu": Workload("islands", "rewrite", ("--pipeline", "tpu")),
    "pipeline-xla": Workload("signature", "rewrite", ("--pipeline", "xla")),
    "check-targets": Workload("saved-model", "check", ("--target", "tfrt", "--target", "xla", "--target", "tpu")),
}
