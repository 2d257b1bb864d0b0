"""A static checker and rewriter for TensorFlow graphs. The names below are the whole public API."""

from importlib import import_module
from typing import TYPE_CHECKING

# A name's module is imported on first use, so that each command loads only what it needs.
_EXPORTS = {
    "api.check_run": ("CheckRun",),
    "api.diff": ("DiffRun", "diff"),
    "api.gate": ("CheckResult",),
    "api.loading": ("InputFile", "load", "parse"),
    "api.model": ("Model",),
    "api.output": ("OutputFile",),
    "api.passes": ("list_passes",),
    "api.rules": ("Rules", "load_rules"),
    "api.server": ("load_server",),
    "checks.catalog": ("Check",),
    "checks.findings": ("Change", "Finding", "Report"),
    "checks.settings": ("Settings", "load_settings"),
    "datalog.engine": ("profiled",),
    "queries.entities": ("Entity",),
    "queries.summary": ("Summary",),
    "queries.summary.parts": (
        "Asset",
        "Feature",
        "Function",
        "LookupTable",
        "OpCount",
        "Signature",
        "Sizes",
        "Tensor",
        "Variable",
    ),
    "queries.tables": ("Table",),
    "reports": ("render_reports",),
    "reports.show": ("render_summary",),
    "reports.tables": ("render_table",),
    "support.diagnostics": ("InputError", "RewriteRefused", "TfactsError"),
}

if TYPE_CHECKING:
    from tfacts.api.check_run import CheckRun as CheckRun  # noqa: I001
    from tfacts.api.diff import DiffRun as DiffRun, diff as diff
    from tfacts.api.gate import CheckResult as CheckResult
    from tfacts.api.loading import InputFile as InputFile, load as load, parse as parse
    from tfacts.api.model import Model as Model
    from tfacts.api.output import OutputFile as OutputFile
    from tfacts.api.passes import list_passes as list_passes
    from tfacts.api.rules import Rules as Rules, load_rules as load_rules
    from tfacts.api.server import load_server as load_server
    from tfacts.checks.catalog import Check as Check
    from tfacts.checks.findings import Change as Change, Finding as Finding, Report as Report
    from tfacts.checks.settings import Settings as Settings, load_settings as load_settings
    from tfacts.datalog.engine import profiled as profiled
    from tfacts.queries.entities import Entity as Entity
    from tfacts.queries.summary import Summary as Summary
    from tfacts.queries.summary.parts import Asset as Asset, Feature as Feature, Function as Function
    from tfacts.queries.summary.parts import LookupTable as LookupTable, OpCount as OpCount, Signature as Signature
    from tfacts.queries.summary.parts import Sizes as Sizes, Tensor as Tensor, Variable as Variable
    from tfacts.queries.tables import Table as Table
    from tfacts.reports import render_reports as render_reports
    from tfacts.reports.show import render_summary as render_summary
    from tfacts.reports.tables import render_table as render_table
    from tfacts.support.diagnostics import InputError as InputError, RewriteRefused as RewriteRefused
    from tfacts.support.diagnostics import TfactsError as TfactsError
else:
    __all__ = sorted(name for names in _EXPORTS.values() for name in names)

    def __getattr__(name: str) -> object:
        for module, names in _EXPORTS.items():
            if name in names:
                return getattr(import_module(f"tfacts.{module}"), name)
        raise AttributeError(f"module 'tfacts' has no attribute '{name}'")
