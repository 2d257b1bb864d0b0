"""`tfacts opt`"""

from __future__ import annotations

import re
import sys
from dataclasses import dataclass, field
from typing import Annotated

import typer

from tfacts.api import Model
from tfacts.cli.common import emit, spare_inputs
from tfacts.cli.expectations import unmet_expectations
from tfacts.datalog.ruleset import Ruleset
from tfacts.formats.inputs import Selection, module_readers, read_model_file
from tfacts.ir.text import SPLIT_MARKER
from tfacts.rewriter import known_passes, parse_passes
from tfacts.support.diagnostics import Diagnostic, InputError, TfactsError, suggestion
from tfacts.support.files import as_source

_SWITCHES = (
    "split-input-file",
    "verify-diagnostics",
    "mlir-print-op-generic",
    "mlir-print-debuginfo",
    "allow-unregistered-dialect",  # always so
    "verify-each",  # always so
)


@dataclass
class _Flags:
    inputs: list[str] = field(default_factory=list)
    output: str = "-"
    passes: list[str] = field(default_factory=list)
    switches: set[str] = field(default_factory=set)


def opt(arguments: Annotated[list[str] | None, typer.Argument(metavar="[FLAG]... [INPUT]")] = None) -> None:
    """Apply passes with the flags of tf-opt, for lit tests.

    \b
    -PASS, -PASS="option=value ..."   -pass-pipeline='builtin.module(PASS, ...)'
    -split-input-file                 -verify-diagnostics
    -mlir-print-op-generic            -mlir-print-debuginfo
    -o FILE
    """
    flags = _parse_flags(arguments or [])
    parse_passes(flags.passes)
    spare_inputs(flags.inputs, (), flags.output)
    name, data = read_model_file(flags.inputs[0] if flags.inputs else "-")
    generic, locations = "mlir-print-op-generic" in flags.switches, "mlir-print-debuginfo" in flags.switches
    texts, status = [], 0
    diagnostics: list[Diagnostic] = []
    for read in module_readers(name, data, Selection(), "split-input-file" in flags.switches):
        try:
            model = Model(read(), Ruleset())._rewrite(flags.passes, None, in_place=True)
        except TfactsError as error:
            texts.append("")
            diagnostics += error.diagnostics
            status = max(status, error.exit_code)
        else:
            texts.append(model.to_mlir(generic=generic, locations=locations) + "\n")
            diagnostics += model.diagnostics
    if "verify-diagnostics" in flags.switches:
        diagnostics = unmet_expectations(as_source(name, data), diagnostics)
        status = 1 if diagnostics else 0
    sys.stderr.writelines(f"{each}\n" for each in diagnostics if each.severity != "note")
    if status == 0 or flags.output == "-":
        emit(f"{SPLIT_MARKER}\n".join(texts), flags.output)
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
        elif name in known_passes():
            flags.passes.append(f"{name}{{{value}}}")
        elif name not in ("o", "pass-pipeline"):
            hint = suggestion(name, [*_SWITCHES, *known_passes(), "pass-pipeline"])
            raise InputError("opt", f"unknown flag or pass '{argument}'{hint}")
        elif not (value := value if has_value else next(remaining, "")):
            raise InputError("opt", f"'{argument}' needs a value")
        elif name == "o":
            flags.output = value
        elif pipeline := re.sub(r"[\w.]+\s*\(|\)", "", value).strip():  # every pass works on the whole module
            flags.passes.append(pipeline)
    if len(flags.inputs) > 1:
        raise InputError("opt", f"expected one input, found {' and '.join(flags.inputs)}")
    return flags
