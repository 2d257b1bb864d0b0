"""The pass `tfrt-convert-ref-variables`."""

from __future__ import annotations

from dataclasses import dataclass

from tfacts.datalog.analysis import Analysis
from tfacts.rewriter.base import Pass, Plan, option
from tfacts.rewriter.passes.convert_ref_variables.in_functions import convert_ops, tensorflow_errors
from tfacts.rewriter.passes.convert_ref_variables.in_graphs import VariableNodes
from tfacts.support.diagnostics import Diagnostic


@dataclass(frozen=True)
class ConvertRefVariables(Pass):
    """Turn each reference variable whose users are all understood into a resource variable."""

    name = "tfrt-convert-ref-variables"
    decisions = ("convertible_variable", "variable_use_becomes", "unconverted_variable", "blocking_user")
    refusals = "reference_finding"
    has_graph_form = True

    validate_shape: bool = option(False, "In MLIR, keep an assignment's check of the shape. A graph always keeps it.")
    repeat_reads: bool = option(False, "In MLIR, let a tf.Identity of a variable show later updates, as in a graph.")
    allow_copies: bool = option(False, "In a graph, also convert a variable that each read would then have to copy.")

    def remarks(self, analysis: Analysis) -> list[Diagnostic]:
        """An error where TensorFlow gives one, and a note for every other variable that is left alone."""
        causes = {variable: (cause, reason) for variable, cause, reason in analysis["unconverted_variable"]}
        in_graphs = set(analysis.members("variable_node"))
        remarks = []
        for variable, user, why in analysis["blocking_user"] if in_graphs else ():
            if variable in in_graphs and variable in causes:
                del causes[variable]
                remarks.append(Diagnostic(str(variable.location), "warning", "this variable is not converted"))
                remarks.append(Diagnostic(str(user.location), "note", f"'{user.name}' blocks the conversion: {why}"))
        errors = tensorflow_errors(analysis)
        for variable, (cause, reason) in causes.items():
            where = "" if cause.location == variable.location else f", at {cause.location}"
            note = Diagnostic(str(variable.location), "note", f"this variable is not converted: {reason}{where}")
            remarks += errors.get(variable, [note])
        return remarks

    def summarize(self, analysis: Analysis) -> str:
        converted, left = (
            {row[0] for row in analysis.numbered(name)} for name in ("convertible_variable", "unconverted_variable")
        )
        return f"converted {len(converted):,} of {len(converted | left):,} reference variable(s)"

    def plan(self, analysis: Analysis) -> Plan:
        return [VariableNodes(analysis).convert, *convert_ops(analysis, self.validate_shape)]
