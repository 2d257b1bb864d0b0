"""The passes that decompose stacks, lists and arrays into buffers of fixed size."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from tfacts.datalog.analysis import Analysis
from tfacts.rewriter.base import Pass, Plan, option, run_phase
from tfacts.rewriter.passes.containers.arrays import Arrays
from tfacts.rewriter.passes.containers.decomposition import Decomposition
from tfacts.rewriter.passes.containers.lists import Lists
from tfacts.rewriter.passes.containers.stacks import Stacks
from tfacts.rewriter.passes.containers.versions import Versions
from tfacts.support.diagnostics import Diagnostic


@dataclass(frozen=True)
class ContainerDecomposition(Pass):
    """What the three passes share. They run the same rules, which see the kind of container as an option."""

    decisions: ClassVar[tuple[str, ...]] = (
        "buffer_element",
        "buffer_capacity",
        "buffer_widened",
        "buffer_copied",
        "buffer_refusal",
    )
    decomposition: ClassVar[type[Decomposition]]

    start: str = option("main", "Start at @main, or at every function that serves requests.", ("main", "requests"))

    def options(self) -> dict[str, str]:
        return {**super().options(), "container": self.decomposition.kind}

    def remarks(self, analysis: Analysis) -> list[Diagnostic]:
        kind = self.decomposition.kind
        text = f"this {kind} is not decomposed: it is made in a function or region that the pass does not enter"
        return [Diagnostic(str(creator.location), "note", text) for creator in analysis.members("buffer_left_alone")]

    def plan(self, analysis: Analysis) -> Plan:
        versions = Versions(analysis)
        if versions.reserve(self.decomposition.copy_suffix, self.decomposition.copies_callees_first):
            # The copies are analysed afresh, so that each function has one signature when it is decomposed.
            return versions.separate, lambda: run_phase(self._plan_after_copies, analysis.again())
        return [self.decomposition(analysis, versions.functions()).apply]

    def _plan_after_copies(self, analysis: Analysis) -> Plan:
        return [self.decomposition(analysis, Versions(analysis).functions()).apply]


@dataclass(frozen=True)
class StackOpsDecomposition(ContainerDecomposition):
    """Replace each stack that @main reaches by two local variables: a buffer of fixed size, and a count."""

    name = "tf-stack-ops-decomposition"
    decisions = ("stack_element", "stack_capacity", "stack_widened", "stack_copied", "stack_refusal")
    decomposition = Stacks


@dataclass(frozen=True)
class TensorListOpsDecomposition(ContainerDecomposition):
    """Replace each tensor list that @main reaches by two values: a buffer of fixed size, and a count."""

    name = "tf-tensor-list-ops-decomposition"
    decomposition = Lists

    search_elements: bool = option(False, "Let the uses of a list tell an element shape that it does not declare.")


@dataclass(frozen=True)
class TensorArrayOpsDecomposition(ContainerDecomposition):
    """Replace each tensor array that @main reaches, and each of its gradients, by a local variable of fixed size."""

    name = "tf-tensor-array-ops-decomposition"
    decomposition = Arrays
