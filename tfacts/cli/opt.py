"""`tfacts opt`"""

import re
import sys
from dataclasses import dataclass, field
from typing import Annotated

import typer

import tfacts
from tfacts.cli.expectations import unmet_expectations
from tfacts.support.diagnostics import Diagnostic, InputError, Source, suggestion

_SWITCHES = (
    "split-input-file",
    "verify-diagnostics",
    "mlir-print-op-generic",
    "mlir-print-debuginfo",
    # The last two are accepted and ignored, since they are always on.
    "allow-unregistered-dialect",
    "verify-each",
)
_NESTING = re.compile(r'("(?:[^"\\]|\\.)*")|[\w.]+\s*\(|\)')  # The group keeps what is quoted.


@dataclass
class _Flags:
    inputs: list[str] = field(default_factory=list)
    output: str = "-"
    passes: list[str] = field(default_factory=list)
    shapes: list[str] = field(default_factory=list)
    switches: set[str] = field(default_factory=set)


def opt(arguments: Annotated[list[str] | None, typer.Argument(metavar="[FLAG]... [INPUT]")] = None) -> None:
    """Apply passes with the flags of tf-opt, for lit tests.

    \b
    -PASS, -PASS="option=value ..."   -pass-pipeline='builtin.module(PASS, ...)'
    -split-input-file                 -verify-diagnostics
    -mlir-print-op-generic            -mlir-print-debuginfo
    -o FILE                           --shape NAME=2,224,224,3
    """
    flags = _parse_flags(arguments or [])
    tfacts.list_passes(flags.passes)  # This reports a mistyped pass before the input is read.
    output = tfacts.OutputFile(flags.output, inputs=flags.inputs)
    source = tfacts.InputFile(flags.inputs[0] if flags.inputs else "-", trust_links=True)  # Bazel runs tests on links.
    generic, locations = "mlir-print-op-generic" in flags.switches, "mlir-print-debuginfo" in flags.switches
    texts, status = [], 0
    diagnostics: list[Diagnostic] = []
    for load in source.parts(split="split-input-file" in flags.switches, shapes=flags.shapes):
        try:
            model = load().rewrite(*flags.passes, copy=False)
        except tfacts.TfactsError as error:
            texts.append("")
            diagnostics += error.diagnostics
            status = max(status, error.exit_code)
        else:
            texts.append(model.to_mlir(generic=generic, locations=locations) + "\n")
            diagnostics += model.diagnostics
    if "verify-diagnostics" in flags.switches:
        diagnostics = unmet_expectations(Source(source.name, source.text), diagnostics)
        status = 1 if diagnostics else 0
    sys.stderr.writelines(f"{each}\n" for each in diagnostics if each.severity != "note")
    if status == 0 or flags.output == "-":
        output.write(f"{source.SPLIT_MARKER}\n".join(texts))
    raise typer.Exit(status)


def _parse_flags(arguments: list[str]) -> _Flags:
    flags, remaining = _Flags(), iter(arguments)
    for argument in remaining:
        name, has_value, value = argument.lstrip("-").partition("=")
        if argument == "-" or not argument.startswith("-"):
            flags.inputs.append(argument)
        elif name in _SWITCHES:
            if value not in ("false", "0"):
                flags.switches.add(name)
        elif name in tfacts.list_passes():
            flags.passes.append(f"{name}{{{value}}}")
        elif name not in ("o", "pass-pipeline", "shape"):
            hint = suggestion(name, [*_SWITCHES, *tfacts.list_passes(), "pass-pipeline", "shape"])
            raise InputError("opt", f"unknown flag or pass '{argument}'{hint}")
        elif not (value := value if has_value else next(remaining, "")):
            raise InputError("opt", f"'{argument}' needs a value")
        elif name == "o":
            flags.output = value
        elif name == "shape":
            flags.shapes.append(value)
        elif pipeline := _NESTING.sub(r"\1", value).strip():  # Every pass runs on the whole module.
            flags.passes.append(pipeline)
    if len(flags.inputs) > 1:
        raise InputError("opt", f"expected one input, found {' and '.join(flags.inputs)}")
    return flags
