"""`tfacts rewrite`"""

import sys
from collections.abc import Iterable, Sequence
from io import StringIO
from pathlib import Path
from typing import Annotated

import typer

import tfacts
from tfacts.cli.options import PIPELINES, Force, Input, Profile, Reading, SignatureName
from tfacts.support.files import is_stream

_MARKER = tfacts.InputFile.SPLIT_MARKER


def rewrite(
    *,
    source: Input,
    passes: Annotated[
        list[str] | None,
        typer.Option("--pass", metavar="'NAME{option=value}'", help="A pass to apply. Repeat it for more, in order."),
    ] = None,
    pipeline: Annotated[
        str | None,
        typer.Option(
            "--pipeline",
            metavar=PIPELINES,
            help="Passes to apply before any --pass. optimize gives a smaller, faster SavedModel for serving. "
            "The others give MLIR: serving for TFRT, tpu for a TPU, and xla one pure function with static shapes.",
        ),
    ] = None,
    signature: SignatureName = None,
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
        bool, typer.Option("--split-input-file", help=f"Treat each part between '{_MARKER}' lines alone.")
    ] = False,
    reading: Reading,
    profile: Profile = False,
) -> None:
    """Apply passes and print MLIR, or write a SavedModel or GraphDef with -o."""
    passes = passes or []
    tfacts.list_passes(passes)  # This reports a mistyped pass before a large file is read.
    rules = reading.rules()
    file = tfacts.OutputFile(output, inputs=[source], rules=rules)
    models = [load() for load in tfacts.InputFile(source).parts(split=split, **reading.arguments(), rules=rules)]
    sys.stderr.writelines(f"{each}\n" for each in models[0].warnings)
    if _wants_model(models[0], output, to, wants_text=diff or explain or len(models) > 1):
        _save(models[0], passes, pipeline, signature, output, to, force)
        return
    if pipeline == "optimize" and models[0].kind != "MLIR" and output == "-" and not (to or diff or explain):
        raise tfacts.InputError("-o", "say where the optimized model goes; to print it as text, add --to mlir")
    decisions = _decisions(models, passes, pipeline, signature, file) if explain else ""
    if explain and not diff:
        file.write(decisions)
        return
    before = _print(models) if diff else ""
    rewritten = [model.rewrite(*passes, pipeline=pipeline, signature=signature, copy=False) for model in models]
    if pipeline:
        sys.stderr.writelines(f"{line}\n" for model in rewritten for line in model.summary)
    sys.stderr.writelines(f"{diagnostic}\n" for model in rewritten for diagnostic in model.diagnostics)
    text = _print(rewritten)
    file.write(decisions + _difference(before, text, source) if diff else text)


def _wants_model(model: tfacts.Model, output: str, to: str | None, wants_text: bool) -> bool:
    if to is None:
        is_for_text = output == "-" or output.lower().endswith(".mlir") or is_stream(Path(output))
        return model.kind != "MLIR" and not is_for_text and not wants_text
    if to != "mlir" and wants_text:
        raise tfacts.InputError("--to", "--diff, --explain and several parts give text, not a model")
    if to != "mlir" and output == "-":
        raise tfacts.InputError("--to", "say where the model goes, with -o")
    return to != "mlir"


def _save(
    model: tfacts.Model,
    passes: Sequence[str],
    pipeline: str | None,
    signature: str | None,
    output: str,
    to: str | None,
    force: bool,
) -> None:
    kind = model.validate_save(
        output, to=to, force=force, passes=[*model.pipeline(pipeline, signature=signature), *passes]
    )
    rewritten = model.rewrite(*passes, pipeline=pipeline, signature=signature, copy=False)
    kept_links = rewritten.save(output, to=to, force=force)
    sys.stderr.writelines(f"{line}\n" for line in (*rewritten.summary, *rewritten.diagnostics, *kept_links))
    if rewritten.kind == "SavedModel" and kind != "SavedModel":
        print(f"{output}: note: a {kind} holds neither the values of variables nor assets", file=sys.stderr)


def _decisions(
    models: Sequence[tfacts.Model],
    passes: Sequence[str],
    pipeline: str | None,
    signature: str | None,
    file: tfacts.OutputFile,
) -> str:
    """If a pass refuses, this writes the decisions up to its refusal, and raises."""
    if not passes and pipeline is None:
        raise tfacts.InputError("--explain", "there is nothing to explain without --pass or --pipeline")
    text = StringIO()
    try:
        for index, model in enumerate(models):
            text.write(f"{_MARKER}\n" if index else "")
            text.writelines(model.decisions(*passes, pipeline=pipeline, signature=signature))
    except tfacts.RewriteRefused:
        file.write(text.getvalue())
        raise
    return text.getvalue()


def _print(models: Iterable[tfacts.Model]) -> str:
    return f"\n{_MARKER}\n".join(model.to_mlir() for model in models)


def _difference(before: str, after: str, name: str) -> str:
    from difflib import unified_diff

    return "".join(unified_diff(before.splitlines(True), after.splitlines(True), name, f"{name} (rewritten)"))
