"""The pass `tf-canonicalize-compile-and-replicate-attributes`."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from tfacts.datalog.analysis import Analysis
from tfacts.ir.attributes import quote
from tfacts.rewriter.base import Pass, Plan


@dataclass(frozen=True)
class CanonicalizeCompileAttributes(Pass):
    """Restate _tpu_replicate and _XlaMustCompile as _replication_info and _xla_compile_device_type."""

    name = "tf-canonicalize-compile-and-replicate-attributes"
    decisions = ("replicated_in", "compiled_for")

    def plan(self, analysis: Analysis) -> Plan:
        for op, cluster in analysis["replicated_in"]:
            yield partial(op.set_attributes, {"_replication_info": quote(cluster), "_tpu_replicate": None})
        for op, device_type in analysis["compiled_for"]:
            yield partial(op.set_attributes, {"_xla_compile_device_type": quote(device_type), "_XlaMustCompile": None})

    def summarize(self, analysis: Analysis) -> str:
        return f"marked {len(analysis.numbered('compiled_for')):,} op(s) for compilation"
