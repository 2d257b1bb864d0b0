"""The pass `tf-stack-ops-decomposition`."""

from __future__ import annotations

from dataclasses import dataclass

from tfacts.datalog.analysis import Analysis
from tfacts.rewriter.base import Pass, option
from tfacts.rewriter.passes.stack_ops_decomposition.decomposition import Decomposition
from tfacts.rewriter.passes.stack_ops_decomposition.versions import Versions
from tfacts.support.diagnostics import Diagnostic


@dataclass(frozen=True)
class StackOpsDecomposition(Pass):
    """Replace each stack that @main reaches by two local variables: a buffer of fixed size, and a count."""

    name = "tf-stack-ops-decomposition"

    start: str = option("main", "Start at @main, or at every function that serves requests.", ("main", "requests"))

    def remarks(self, analysis: Analysis) -> list[Diagnostic]:
        text = "this stack is not decomposed: it is made in a function or region that the pass does not enter"
        return [Diagnostic(str(stack.location), "note", text) for stack in analysis.members("stack_left_alone")]

    def apply(self, analysis: Analysis) -> None:
        if Versions(analysis).separate():
            analysis.release()
            analysis = analysis.again()
        decomposition = Decomposition(analysis)
        analysis.release()
        decomposition.apply()
