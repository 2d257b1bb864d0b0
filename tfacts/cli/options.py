"""The arguments and options that several commands share."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

import tfacts

INPUT_ARGUMENT = typer.Argument(
    metavar="INPUT",
    help="A SavedModel folder or archive; a GraphDef, MetaGraphDef or MLIR file; "
    "the s3:// or gs:// URL of one of these; or - for standard input.",
)
Input = Annotated[str, INPUT_ARGUMENT]
Output = Annotated[str, typer.Option("-o", metavar="FILE", help="Write here, not to standard output.")]
Force = Annotated[bool, typer.Option("--force", help="Let the new model replace the one that -o names.")]
PassOptions = Annotated[
    list[str] | None,
    typer.Option("--pass", metavar="'NAME{option=value}'", help="Give the rules this pass's options; it is not run."),
]
PIPELINES = "optimize|serving|tpu|xla"
Pipeline = Annotated[
    str | None,
    typer.Option("--pipeline", metavar=PIPELINES, help="Ask about the model as this pipeline's last pass gets it."),
]
SignatureName = Annotated[
    str | None,
    typer.Option(
        "--signature",
        metavar="NAME",
        help="The one that --pipeline xla lowers. [default: serving_default, else main, else the only one]",
    ),
]
Tags = Annotated[
    str | None, typer.Option("--tags", metavar="TAG,...", help="Which MetaGraph to read. [default: serve]")
]
Feeds = Annotated[list[str] | None, typer.Option("--input", metavar="TENSOR", help="A tensor that a request feeds.")]
Fetches = Annotated[
    list[str] | None, typer.Option("--output", metavar="TENSOR", help="A tensor that a request fetches.")
]
Init = Annotated[list[str] | None, typer.Option("--init", metavar="NODE", help="A node that runs at load time.")]
Shapes = Annotated[
    list[str] | None,
    typer.Option("--shape", metavar="NAME=2,224,224,3", help="Fix the shape of an input; ? leaves a dimension open."),
]
RuleFiles = Annotated[
    list[str] | None, typer.Option("--rules", metavar="FILE.dl", help="Rules of your own, to add to the built-in ones.")
]
Engine = Annotated[
    str | None, typer.Option("--engine", metavar="embedded|souffle", help="What runs the rules. [default: embedded]")
]
Config = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE", help="The settings. [default: the nearest tfacts.toml or pyproject.toml]"),
]
TfVersion = Annotated[
    str | None,
    typer.Option("--tf-version", metavar="2.N", help="The server's TensorFlow release. [default: the newest known]"),
]
CustomOps = Annotated[
    list[str] | None,
    typer.Option(
        "--custom-op", metavar="NAME", help="An op that the server has beyond the stock ones; * matches any text."
    ),
]
VerifyWeights = Annotated[
    bool | None,
    typer.Option(
        "--verify-weights/--no-verify-weights", help="Whether to read the checkpoint's data. [default: read it]"
    ),
]


def _start_profile(context: typer.Context, is_wanted: bool) -> bool:
    if is_wanted:
        profile = context.with_resource(tfacts.profiled())
        context.call_on_close(lambda: print(profile.table().rstrip(), file=sys.stderr))
    return is_wanted


Profile = Annotated[
    bool,
    typer.Option("--profile", callback=_start_profile, help="Show the time and rows of each rule, on standard error."),
]


@dataclass
class Reading:
    """The options that say how to read a model. A command gets them all through its parameter `reading`."""

    tags: Tags = None
    feeds: Feeds = None
    fetches: Fetches = None
    init: Init = None
    shapes: Shapes = None
    rule_files: RuleFiles = None
    engine: Engine = None
    tf_version: TfVersion = None
    custom_ops: CustomOps = None
    verify_weights: VerifyWeights = None
    config: Config = None

    def selection(self) -> dict[str, Any]:
        """The keyword arguments that choose what to read of a model."""
        tags = None if self.tags is None else _split([self.tags])
        names = {"inputs": _split(self.feeds), "outputs": _split(self.fetches), "init": _split(self.init)}
        return {"tags": tags, **names, "shapes": self.shapes}

    def server_flags(self) -> dict[str, Any]:
        """The keyword arguments that replace the settings of the server."""
        custom_ops = None if self.custom_ops is None else _split(self.custom_ops)
        return {"tf_version": self.tf_version, "custom_ops": custom_ops, "verify_weights": self.verify_weights}

    def arguments(self) -> dict[str, Any]:
        """The keyword arguments of `tfacts.load`, but for the rules."""
        return {**self.selection(), **tfacts.load_server(self.config, **self.server_flags())}

    def load(self, source: str, rules: tfacts.Rules) -> tfacts.Model:
        model = tfacts.load(source, **self.arguments(), rules=rules)
        sys.stderr.writelines(f"{each}\n" for each in model.warnings)
        return model

    def rules(self) -> tfacts.Rules:
        return tfacts.load_rules(self.rule_files, engine=self.engine, config=self.config)


def _split(values: Sequence[str] | None) -> list[str]:
    """A flag may be repeated, or hold a list with commas."""
    return [name.strip() for value in values or () for name in value.split(",") if name.strip()]


def takes_colour(output: str) -> bool:
    return output == "-" and sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def before_last_pass(
    model: tfacts.Model, pipeline: str | None, signature: str | None, passes: Sequence[str] | None
) -> tuple[tfacts.Model, list[str]]:
    """The model that `--pipeline` asks about, and the passes whose options the rules get."""
    if not (listed := model.pipeline(pipeline, signature=signature)):
        return model, list(passes or ())
    *earlier, last = listed
    return model.rewrite(*earlier, copy=False), [last, *(passes or ())]
