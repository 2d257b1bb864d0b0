"""A model in memory, and what can be done with it: query, explain, check, rewrite and save."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tfacts.datalog.analysis import Analysis
from tfacts.datalog.ruleset import Ruleset
from tfacts.formats.source import origin_of, require_chosen, require_whole
from tfacts.formats.versions import readable_version, served_version
from tfacts.ir.core import Module
from tfacts.ir.text import print_module
from tfacts.rewriter import default_limits, parse_passes, require_graph_form, run_passes
from tfacts.rewriter.base import Pass
from tfacts.rewriter.pipelines import pipeline_passes
from tfacts.support.arguments import listed
from tfacts.support.diagnostics import Diagnostic, InputError
from tfacts.support.escaping import printable
from tfacts.support.memory import collector_paused
from tfacts.support.progress import step

if TYPE_CHECKING:
    from tfacts.checks.findings import Report
    from tfacts.queries.explanations.explanation import Explanation
    from tfacts.queries.summary import Summary
    from tfacts.queries.summary.parts import Assets, LookupTables, Signature, Variables
    from tfacts.queries.tables import Table


class Model:
    """A verified module. It never changes: `rewrite` gives a new one. Make one with `load` or `parse`."""

    def __init__(
        self,
        module: Module,
        ruleset: Ruleset,
        name: str,
        diagnostics: Sequence[Diagnostic] = (),
        summary: Sequence[str] = (),
        passes: Sequence[Pass] = (),
    ) -> None:
        self._owned_module: Module | None = module  # None once `rewrite(copy=False)` has taken it.
        self._ruleset = ruleset
        self._name = name
        self._passes = tuple(passes)  # Every pass that was applied since the model was read.
        self._last_analysis: dict[tuple[str, ...], Analysis] = {}  # The key is the `passes` of the last query.
        # These two describe the rewrite that produced this model.
        self.diagnostics = tuple(diagnostics)
        self.summary = tuple(summary)

    def __str__(self) -> str:
        return str(self.describe())

    def __repr__(self) -> str:
        return f"<Model {printable(self._name)}: {'used up' if self._owned_module is None else self.kind}>"

    def _repr_html_(self) -> str | None:
        """For None, a notebook shows the `repr`."""
        return None if self._owned_module is None else self.describe()._repr_html_()

    @property
    def _module(self) -> Module:
        if self._owned_module is None:
            raise InputError(self._name, "this model was used up by rewrite(copy=False); use that call's result")
        return self._owned_module

    @property
    def kind(self) -> str:
        """What the model was read from: "SavedModel", "MetaGraphDef", "GraphDef" or "MLIR"."""
        origin = origin_of(self._module)
        return "MLIR" if origin is None else origin.kind

    @property
    def warnings(self) -> list[Diagnostic]:
        """Says so if this is not the version that TF Serving would pick from the folder that was named."""
        versions = self._module.surroundings.versions
        served, read = served_version(versions), readable_version(versions)
        if served is None or served == read:
            return []
        message = f"TF Serving would pick version '{served}', which holds no model; version '{read}' was read"
        return [Diagnostic(self._name, "warning", message)]

    @collector_paused()
    @step("Describing")
    def describe(self) -> Summary:
        """What the model is, as `tfacts show` prints it. Of several MetaGraphs, it describes the one that was read."""
        from tfacts.queries.summary import summarize

        return summarize(self._summary_analysis(), self._name, self.kind)

    @cached_property
    @collector_paused()
    def signatures(self) -> dict[str, Signature]:
        """The signatures of `describe`, by name."""
        from tfacts.queries.summary.signatures import signatures

        return signatures(self._summary_analysis())

    @cached_property
    @collector_paused()
    def variables(self) -> Variables:
        """The variables of `describe`, the largest first."""
        from tfacts.queries.summary.contents import variables

        return variables(self._summary_analysis())

    @cached_property
    @collector_paused()
    def tables(self) -> LookupTables:
        """The lookup tables of `describe`."""
        from tfacts.queries.summary.contents import tables

        return tables(self._summary_analysis())

    @cached_property
    @collector_paused()
    def assets(self) -> Assets:
        """The assets of `describe`."""
        from tfacts.queries.summary.contents import assets

        return assets(self._summary_analysis())

    @collector_paused()
    @step("Answering")
    def query(self, goal: str, *, passes: Sequence[str] = ()) -> Table:
        """The rows of a relation, or the answers to a rule's body, such as `writes(op, "calls"), op_kind(op, kind)`.

        `passes` only supply their options to the rules; they are not run.
        """
        from tfacts.queries.goals import read_goal
        from tfacts.queries.tables import tabulate

        question, key = read_goal(goal, self._ruleset), tuple(listed(passes))
        # The analysis leaves the cache while in use, so that an interrupted one is dropped and threads share none.
        analysis = self._last_analysis.pop(key, None) or self._analysis(passes)
        table = tabulate(question, analysis)
        self._last_analysis = {key: analysis}
        return table

    @collector_paused()
    @step("Explaining")
    def explain(
        self, fact: str, *, passes: Sequence[str] = (), targets: Sequence[str] = (), full: bool = False
    ) -> Explanation:
        """Why a fact such as `read_only("bias")` holds or not, or why a rule such as `random-output` has findings.

        `passes` are for a fact, and `targets` for a rule. With `full`, no step is left out.
        """
        from tfacts.queries.explanations.questions import explain

        options = _options(passes) if passes else None
        return explain(self._module, self._ruleset, fact, options, listed(targets), full)

    @collector_paused()
    @step("Checking")
    def check(self, targets: Sequence[str] = (), *, resources: bool = True) -> Report:
        """What is wrong with the model. The default target is `serving`; for MLIR it is all four.

        Only an HTML report shows the `resources`, and finding their labels takes time.
        """
        from tfacts.checks.checker import check_module

        return check_module(self._module, self._name, listed(targets), self._ruleset, resources)

    def pipeline(self, name: str | None, *, signature: str | None = None) -> list[str]:
        """The passes that the pipeline of this name applies to this model, or none. `xla` lowers one `signature`."""
        return pipeline_passes(name, self._module, signature)

    def decisions(self, *passes: str, pipeline: str | None = None, signature: str | None = None) -> Iterator[str]:
        """Lines that list what each pass would decide. A pass that refuses raises after its own lines."""
        from tfacts.queries.explanations.decisions import describe_decisions

        chosen = parse_passes([*pipeline_passes(pipeline, self._module, signature), *passes])
        return describe_decisions(self._module, chosen, self._ruleset)

    @collector_paused()
    @step("Rewriting")
    def rewrite(
        self, *passes: str, pipeline: str | None = None, signature: str | None = None, copy: bool = True
    ) -> Model:
        """Apply the passes of a pipeline, and then `passes`. Each is written `NAME` or `NAME{option=value ...}`.

        `copy=False` saves the time and memory of a copy, but this model cannot be used again, even if a pass refuses.
        """
        chosen = parse_passes([*pipeline_passes(pipeline, self._module, signature), *passes])
        require_chosen(self._module)
        if not chosen:
            return self
        module = self._module.clone() if copy else self._module
        if not copy:
            self._owned_module, self._last_analysis = None, {}
        remarks, summary = run_passes(module, chosen, self._ruleset, len(chosen) - len(parse_passes(passes)))
        if pipeline is not None:  # Some passes call a remark an error, as TensorFlow does, yet a pipeline goes on.
            remarks = [each._replace(severity="warning") if each.severity == "error" else each for each in remarks]
        return Model(module, self._ruleset, self._name, remarks, summary, [*self._passes, *chosen])

    def validate_save(
        self, path: str | Path, *, to: str | None = None, force: bool = False, passes: Sequence[str] = ()
    ) -> str:
        """Raise now if `save` would refuse these arguments after `passes`. Returns the `kind` that it would write."""
        from tfacts.formats.outputs import check_target

        require_graph_form([*self._passes, *parse_passes(listed(passes))])
        return check_target(self._module, self._ruleset.files, Path(path), to, force)

    @collector_paused()
    @step("Writing")
    def save(self, path: str | Path, *, to: str | None = None, force: bool = False) -> list[Diagnostic]:
        """Write a model that TensorFlow loads: as the input was, or a "saved-model", "graphdef" or "metagraph".

        It appears whole or not at all. One that exists is replaced only with `force`, and the input never is.
        Returns a warning for each file that stays a link to somewhere else.
        """
        from tfacts.formats.outputs import save_module

        require_graph_form(self._passes)
        return save_module(self._module, self._ruleset.files, Path(path), to, force)

    @collector_paused()
    @step("Writing facts")
    def write_facts(self, folder: str | Path, *, passes: Sequence[str] = ()) -> None:
        """Write a `.facts` file for each relation of the schema, and `rules.dl`, for Soufflé."""
        from tfacts.datalog.export import write_facts

        write_facts(self._analysis(passes), Path(folder))

    @collector_paused()
    @step("Printing")
    def to_mlir(self, *, generic: bool = False, locations: bool = False) -> str:
        """The text that TensorFlow would print: if asked, with every op in generic form, or with its `loc(...)`."""
        require_whole(self._module)
        return print_module(self._module, generic, locations)

    def _summary_analysis(self) -> Analysis:
        """It takes a MetaGraph that was only a guess, and verifies no weights."""
        return Analysis(self._module.without_weights(), {}, self._ruleset)

    def _analysis(self, passes: Sequence[str]) -> Analysis:
        require_chosen(self._module)
        return Analysis(self._module, default_limits() | _options(passes), self._ruleset)


def _options(passes: Sequence[str]) -> dict[str, str]:
    return {name: value for each in parse_passes(listed(passes)) for name, value in each.options().items()}
