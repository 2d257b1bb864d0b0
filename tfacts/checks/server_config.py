"""Checks a config of TF Serving, and finds the versions that it serves."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

from tfacts.checks.base_paths import BaseFolder, PathMap, find_base, is_relative
from tfacts.checks.findings import CONFIG, Report, Site, by_severity
from tfacts.checks.messages import worded_finding
from tfacts.datalog.engine import Row
from tfacts.datalog.server_config import judge_config
from tfacts.facts.numbering import LARGEST_NUMBER
from tfacts.formats.inputs import read_model_file
from tfacts.formats.storage import as_path
from tfacts.ir.surroundings import Version
from tfacts.support.diagnostics import Diagnostic, InputError, Place
from tfacts.support.escaping import printable
from tfacts.support.paths import AnyPath

if TYPE_CHECKING:
    from tfacts.formats.server_config import ServerConfig

_BYTE_ORDER_MARK = "the server refuses a config with a byte order mark; give it this file as UTF-8 without one"


class Served(NamedTuple):
    """How a config serves one version."""

    names: tuple[str, ...]
    versions: Sequence[Version]  # All those of its base folder.
    position: int  # of this one among them


@dataclass
class Configs:
    """What the configs of one run say. The keys are paths, as reports name them."""

    path_map: PathMap
    reports: dict[str, Report] = field(default_factory=dict)  # of the configs themselves
    served: dict[str, Served] = field(default_factory=dict)
    diagnostics: list[Diagnostic] = field(default_factory=list)

    def add(self, file: str) -> list[str]:
        """Check a config. Returns what gets a report: the file, and then each version that it serves."""
        from tfacts.formats.server_config import parse_server_config  # A check of MLIR needs no protobuf.

        try:
            content = read_model_file(file)
            config = parse_server_config(content.name, content.data, content.may_quote)
        except InputError as error:
            self.reports[file] = Report(file, targets=(CONFIG,), error=str(error))
            return [file]
        if config.has_byte_order_mark:
            self.diagnostics.append(Diagnostic(file, "warning", _BYTE_ORDER_MARK))
        bases, errors = _find_bases(config, as_path(file), self.path_map)
        derived = judge_config(_facts(config, bases))
        findings = (
            worded_finding(rule, cause, detail, (name,), Site(content.name, *config.source.line_and_column(at)))
            for at, rule, cause, name, detail in sorted(derived["finding"])
        )
        self.reports[file] = Report(file, by_severity(findings), targets=(CONFIG,), error="\n".join(errors) or None)
        checked = sorted(derived["checked"], key=lambda row: (row[0], int(row[1])))
        return [file, *(self._serve(config.models[model].name, bases[model], int(number)) for model, number in checked)]

    def as_served(self, report: Report) -> Report:
        """A model's report, with the names and the version under which it is served, even if it is unreadable."""
        served = self.served.get(report.model)
        if served is None:
            return report
        version = served.versions[served.position].name
        return replace(report, served_as=served.names, version=version, checked_version=version)

    def _serve(self, name: str, base: BaseFolder, number: int) -> str:
        position = base.positions[number]
        path = str(base.path / base.versions[position].name)
        earlier = self.served[path].names if path in self.served else ()
        self.served[path] = Served(tuple(dict.fromkeys((*earlier, name))), base.versions, position)
        return path


def _find_bases(config: ServerConfig, file: AnyPath, path_map: PathMap) -> tuple[dict[int, BaseFolder], list[str]]:
    """A base folder that is not found gives an error and no finding, so that no setting lets it pass unchecked."""
    bases, errors = {}, []
    for index, model in enumerate(config.models):
        try:
            if model.base_path:
                bases[index] = find_base(model.base_path, file, path_map)
        except InputError as error:
            place = Place(config.source, model.offsets["base_path"])
            message = f"'{model.name}' was not checked: {error.diagnostics[0].message}"
            errors.append(printable(Diagnostic(str(place), "error", message)))
    return bases, errors


def _facts(config: ServerConfig, bases: Mapping[int, BaseFolder]) -> dict[str, list[Row]]:
    models = list(enumerate(config.models))
    return {
        "model_name": [(index, each.name, each.offsets["name"]) for index, each in models],
        "base_path": [(index, each.base_path, each.offsets["base_path"]) for index, each in models],
        "relative_path": [(index,) for index, each in models if is_relative(each.base_path)],
        "model_platform": [(index, each.platform, each.offsets["model_platform"]) for index, each in models],
        "model_type": [(index, each.model_type, each.offsets["model_type"]) for index, each in models],
        "version_policy": [
            (index, each.policy, min(each.num_versions, LARGEST_NUMBER), each.offsets["model_version_policy"])
            for index, each in models
        ],
        "specific_version": [(index, str(number)) for index, each in models for number in each.specific_versions],
        "version_label": [(index, name, str(number), at) for index, each in models for name, number, at in each.labels],
        "refused_text": [config.objection] if config.objection else [],
        "base_folder": [(index, str(base.path)) for index, base in bases.items()],
        "stored_version": [(index, *row) for index, base in bases.items() for row in _ranked(base)],
        "unversioned": [(index,) for index, base in bases.items() if base.is_model],
    }


def _ranked(base: BaseFolder) -> Iterator[Row]:
    for rank, (number, position) in enumerate(reversed(base.positions.items()), 1):
        yield str(number), rank, base.versions[position].content
