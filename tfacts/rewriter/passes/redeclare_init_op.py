"""The pass `redeclare-init-op`."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from tfacts.datalog.analysis import Analysis
from tfacts.ir.entry_points import EntryPoint, describe_as
from tfacts.ir.graph_nodes import name_of
from tfacts.rewriter.base import Pass, Plan


@dataclass(frozen=True)
class RedeclareInitOp(Pass):
    """Name a model's one init op as the loader expects, where it has a wrong key or is listed several times."""

    name = "redeclare-init-op"
    decisions = ("redeclared_init",)
    has_graph_form = True

    def plan(self, analysis: Analysis) -> Plan:
        for entry, op in analysis["redeclared_init"]:
            yield partial(describe_as, entry, EntryPoint.of(entry)._replace(targets=[name_of(op)], wrong_keys=()))

    def summarize(self, analysis: Analysis) -> str:
        return ", ".join(f"named '{name_of(op)}' as the init op" for _, op in analysis["redeclared_init"])
