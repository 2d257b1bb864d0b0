"""`tfacts rewrite`"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from io import StringIO
from pathlib import Path
from typing import Annotated

import typer

from tfacts.api import Model
from tfacts.cli.common import (
    Engine,
    Feeds,
    Fetches,
    Force,
    Init,
    Input,
    Profile,
    Rules,
    Tags,
    emit,
    selection,
    spare_inputs,
)
from tfacts.cli.rule_options import rule_options
from tfacts.datalog.ruleset import Ruleset, read_ruleset
from tfacts.formats.inputs import module_readers, read_model_file
from tfacts.formats.source import origin_of
from tfacts.ir.core import Module
from tfacts.ir.text import SPLIT_MARKER
from tfacts.rewriter import parse_passes, require_graph_form
from tfacts.rewriter.pipelines import with_pipeline
from tfacts.support.diagnostics import InputError, RewriteRefused
from tfacts.support.files import is_stream


def rewrite(
    source: Input,
    passes: Annotated[
        list[str] | None,
        typer.Option("--pass", metavar="'NAME{option=value}'", help="A pass to apply. Repeat it for more, in order."),
    ] = None,
    pipeline: Annotated[
        str | None,
        typer.Option("--pipeline", metavar="serving|tpu", help="A list of passes, applied before any --pass."),
    ] = None,
    output: Annotated[
        str, typer.Option("-o", metavar="OUT", help="Write here: a model like the input, or MLIR if OUT ends in .mlir.")
    ] = "-",
    to: Annotated[
        str | None,
        typer.Option("--to", metavar="FORM", help="What to write: saved-model, graphdef, metagraph or mlir."),
    ] = None,
    force: Force = False,
    diff: Annotated[bool, typer.Option("--diff", help="Show what the passes change, not the whole module.")] = False,
    explain: Annotated[
        bool, typer.Option("--explain", help="List what each pass decides, not the rewritten module.")
    ] = False,
    split: Annotated[
        bool, typer.Option("--split-input-file", help=f"Treat each part between '{SPLIT_MARKER}' lines alone.")
    ] = False,
    tags: Tags = None,
    feeds: Feeds = None,
    fetches: Fetches = None,
    init: Init = None,
    rules: Rules = None,
    engine: Engine = None,
    profile: Profile = False,
) -> None:
    """Apply passes and print MLIR, or write a SavedModel or GraphDef with -o."""
    parse_passes(passes or ())  # a mistyped pass is reported before a large file is read
    ruleset = read_ruleset(**rule_options(rules, engine))
    spare_inputs([source], ruleset.files, output)
    modules = [
        read() for read in module_readers(*read_model_file(source), selection(tags, feeds, fetches, init), split)
    ]
    if _wants_model(modules[0], output, to, wants_text=diff or explain or len(modules) > 1):
        _save(Model(modules[0], ruleset), passes or (), pipeline, output, to, force)
        return
    decisions = _decisions(modules, passes or (), pipeline, ruleset, output) if explain else ""
    if explain and not diff:
        emit(decisions, output)
        return
    models = [Model(module, ruleset) for module in modules]
    before = _print(models) if diff else ""
    rewritten = [model._rewrite(passes or (), pipeline, in_place=True) for model in models]
    if pipeline:
        sys.stderr.writelines(f"{line}\n" for model in rewritten for line in model.summary)
    sys.stderr.writelines(f"{diagnostic}\n" for model in rewritten for diagnostic in model.diagnostics)
    text = _print(rewritten)
    emit(decisions + _difference(before, text, source) if diff else text, output)


def _wants_model(module: Module, output: str, to: str | None, wants_text: bool) -> bool:
    if to is None:
        is_for_text = output == "-" or output.lower().endswith(".mlir") or is_stream(Path(output))
        return origin_of(module) is not None and not is_for_text and not wants_text
    if to != "mlir" and wants_text:
        raise InputError("--to", "--diff, --explain and several parts give text, not a model")
    if to != "mlir" and output == "-":
        raise InputError("--to", "say where the model goes, with -o")
    return to != "mlir"


def _save(model: Model, passes: Sequence[str], pipeline: str | None, output: str, to: str | None, force: bool) -> None:
    from tfacts.formats.outputs import check_target

    module = model._module
    require_graph_form(parse_passes(with_pipeline(pipeline, module, passes)))
    kind = check_target(module, model._ruleset.files, Path(output), to, force)
    rewritten = model._rewrite(passes, None, in_place=True)
    rewritten.save(output, to=to, force=force)
    sys.stderr.writelines(f"{line}\n" for line in (*rewritten.summary, *rewritten.diagnostics))
    if module.surroundings.is_saved_model and kind != "SavedModel":
        print(f"{output}: note: a {kind} holds neither the values of variables nor assets", file=sys.stderr)


def _decisions(
    modules: Sequence[Module], passes: Sequence[str], pipeline: str | None, ruleset: Ruleset, output: str
) -> str:
    """If a pass refuses, this writes the decisions up to its refusal, and raises."""
    from tfacts.queries.explanations.decisions import describe_decisions

    if not passes and pipeline is None:
        raise InputError("--explain", "there is nothing to explain without --pass or --pipeline")
    text = StringIO()
    try:
        for index, module in enumerate(modules):
            chosen = parse_passes(with_pipeline(pipeline, module, passes))
            text.write(f"{SPLIT_MARKER}\n" if index else "")
            text.writelines(describe_decisions(module, chosen, ruleset))
    except RewriteRefused:
        emit(text.getvalue(), output)
        raise
    return text.getvalue()


def _print(models: Iterable[Model]) -> str:
    return f"\n{SPLIT_MARKER}\n".join(model.to_mlir() for model in models)


def _difference(before: str, after: str, name: str) -> str:
    from difflib import unified_diff

    return "".join(unified_diff(before.splitlines(True), after.splitlines(True), name, f"{name} (rewritten)"))
