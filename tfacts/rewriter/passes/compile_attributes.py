"""The pass `tf-canonicalize-compile-and-replicate-attributes`."""

from __future__ import annotations

from dataclasses import dataclass

from tfacts.datalog.analysis import Analysis
from tfacts.ir.attributes import quote
from tfacts.rewriter.base import Pass


@dataclass(frozen=True)
class CanonicalizeCompileAttributes(Pass):
    """Restate _tpu_replicate and _XlaMustCompile as _replication_info and _xla_compile_device_type."""

    name = "tf-canonicalize-compile-and-replicate-attributes"

    def apply(self, analysis: Analysis) -> None:
        replicated, compiled = analysis["replicated_in"], analysis["compiled_for"]
        for op, cluster in replicated:
            op.set_attributes({"_replication_info": quote(cluster), "_tpu_replicate": None})
        for op, device_type in compiled:
            op.set_attributes({"_xla_compile_device_type": quote(device_type), "_XlaMustCompile": None})

    def summarize(self, analysis: Analysis) -> str:
        return f"marked {len(analysis.numbered('compiled_for')):,} op(s) for compilation"
