"""Load a model, query it, rewrite it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tfacts.checks.findings import Finding, Report
from tfacts.datalog.analysis import Analysis
from tfacts.datalog.ruleset import Ruleset, read_ruleset
from tfacts.formats.inputs import Selection, module_readers, read_model_file, text_readers
from tfacts.ir.core import Module
from tfacts.ir.text import print_module
from tfacts.queries.goals import read_goal
from tfacts.queries.tables import Entity, Table, tabulate
from tfacts.rewriter import parse_passes, require_graph_form, run_passes
from tfacts.rewriter.base import Pass
from tfacts.rewriter.pipelines import with_pipeline
from tfacts.support.diagnostics import Diagnostic, InputError, RewriteRefused, TfactsError
from tfacts.support.files import as_source
from tfacts.support.memory import collector_paused
from tfacts.support.progress import step

if TYPE_CHECKING:
    from tfacts.queries.explanations import Explanation

__all__ = [
    "Entity",
    "Finding",
    "InputError",
    "Model",
    "Report",
    "RewriteRefused",
    "Table",
    "TfactsError",
    "load",
    "parse",
]


class Model:
    """A verified module. It never changes: `rewrite` gives a new one. Make one with `load` or `parse`."""

    def __init__(
        self,
        module: Module,
        ruleset: Ruleset,
        name: str = "",
        diagnostics: Sequence[Diagnostic] = (),
        summary: Sequence[str] = (),
        passes: Sequence[Pass] = (),
    ) -> None:
        self._module = module
        self._ruleset = ruleset
        self._name = name or module.root.location.source.name
        self._passes = tuple(passes)  # all that were applied since it was read
        self._last_analysis: dict[tuple[str, ...], Analysis] = {}  # by the passes that it was made for
        # Both are of the rewrite that gave this model.
        self.diagnostics = tuple(diagnostics)
        self.summary = tuple(summary)

    @collector_paused()
    @step("Answering")
    def query(self, goal: str, *, passes: Sequence[str] = ()) -> Table:
        """The rows of a relation, or the answers to a rule's body, such as `writes(op, "calls"), op_kind(op, kind)`.

        `passes` only supply their options to the rules; they are not run.
        """
        question, key = read_goal(goal, self._ruleset), tuple(_listed(passes))
        # Taken out while in use, so that no query meets an analysis that was interrupted, or is another thread's.
        analysis = self._last_analysis.pop(key, None) or self._analysis(passes)
        table = tabulate(question, analysis)
        self._last_analysis = {key: analysis}
        return table

    @collector_paused()
    @step("Explaining")
    def explain(self, fact: str, *, passes: Sequence[str] = (), full: bool = False) -> Explanation:
        """Why a fact such as `read_only("bias")` holds, or what blocks it. With `full`, no step is left out."""
        from tfacts.queries.explanations import explain

        return explain(self._analysis(passes), fact, full=full)

    @collector_paused()
    @step("Checking")
    def check(self, targets: Sequence[str] = ()) -> Report:
        """What is wrong with the model. The default target is `serving` for a SavedModel, and all four for the rest."""
        from tfacts.checks.checker import check_module

        return check_module(self._module, self._name, _listed(targets), self._ruleset)

    def rewrite(self, *passes: str, pipeline: str | None = None) -> Model:
        """Apply the passes of a pipeline, and then `passes`. Each is written `NAME` or `NAME{option=value ...}`."""
        return self._rewrite(passes, pipeline, in_place=False)

    @collector_paused()
    @step("Rewriting")
    def _rewrite(self, passes: Sequence[str], pipeline: str | None, in_place: bool) -> Model:
        """`in_place` spares a copy, for a caller that will not use this model again."""
        chosen = parse_passes(with_pipeline(pipeline, self._module, passes))
        if not chosen:
            return self
        module = self._module if in_place else self._module.clone()
        remarks, summary = run_passes(module, chosen, self._ruleset)
        if pipeline is not None:  # what a pass calls an error, to match TensorFlow, does not stop a pipeline
            remarks = [each._replace(severity="warning") if each.severity == "error" else each for each in remarks]
        return Model(module, self._ruleset, self._name, remarks, summary, [*self._passes, *chosen])

    @collector_paused()
    @step("Writing")
    def save(self, path: str | Path, *, to: str | None = None, force: bool = False) -> None:
        """Write a model that TensorFlow loads: as the input was, or a "saved-model", "graphdef" or "metagraph".

        It appears whole or not at all. One that exists is replaced only with `force`, and the input never is.
        """
        from tfacts.formats.outputs import save_module

        require_graph_form(self._passes)
        save_module(self._module, self._ruleset.files, Path(path), to, force)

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
        return print_module(self._module, generic, locations)

    def _analysis(self, passes: Sequence[str]) -> Analysis:
        chosen = parse_passes(_listed(passes))
        options = {name: value for each in chosen for name, value in each.options().items()}
        return Analysis(self._module, options, self._ruleset)


def load(
    path: str | Path,
    *,
    tags: Sequence[str] | None = None,
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    init: Sequence[str] = (),
    rules: Sequence[str | Path] = (),
    engine: str = "embedded",
) -> Model:
    """Read and verify a SavedModel, MetaGraphDef, GraphDef or MLIR file; `-` is standard input.

    `tags` choose a MetaGraph. `inputs`, `outputs` and `init` name the tensors and nodes by which a graph is entered.
    `rules` are files of the user's own, and `engine` is "embedded" or "souffle".
    """
    selection = Selection(None if tags is None else _listed(tags), *map(_listed, (inputs, outputs, init)))
    (read,) = module_readers(*read_model_file(path), selection, split=False)
    return Model(read(), read_ruleset(rules, engine), str(path))


def parse(text: str, name: str = "<text>", *, rules: Sequence[str | Path] = (), engine: str = "embedded") -> Model:
    """Read and verify MLIR text. `name` stands for the file in locations."""
    (read,) = text_readers(as_source(name, text), split=False)
    return Model(read(), read_ruleset(rules, engine))


def _listed(names: Sequence[str]) -> Sequence[str]:
    """One string means a list of one, not of its letters."""
    return [names] if isinstance(names, str) else names
