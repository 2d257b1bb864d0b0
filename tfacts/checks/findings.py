"""The result of checking or comparing a model. It is plain data, so that a worker process can send it back."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from tfacts.support.display import Displayable

Severity: TypeAlias = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")

# The settings and the flags choose among these. Each is a module of `tfacts.reports`.
REPORT_FORMATS = ("text", "json", "sarif", "junit", "github", "markdown", "html")

# Formats that can hold only findings, such as SARIF, report these two as if they were rules.
UNREADABLE = "unreadable-model"
BLIND_SPOT = "blind-spot"

TARGETS = ("serving", "batching", "tfrt", "xla", "tpu")
DIFF = "diff"  # The one target of the report and the rules of `tfacts diff`.
CONFIG = "config"  # The one target of the report on a config of TF Serving, and of the rules that judge it.


class Site(NamedTuple):
    """A place in a model's file. In a protobuf, line and column are 0."""

    file: str
    line: int = 0
    column: int = 0
    node: str = ""  # `node` or `node@function`, where that is known

    def __str__(self) -> str:
        if self.line:
            return f"{self.file}:{self.line}:{self.column}"
        return f"{self.file}:{self.node}" if self.node else self.file


class Step(NamedTuple):
    """A sentence about a place."""

    text: str
    site: Site


@dataclass(frozen=True, repr=False)
class Finding(Displayable):
    """One cause, with everything that it affects."""

    rule: str
    severity: Severity
    message: str  # what is wrong, in the user's names
    predicts: str  # what will happen at run time; empty for a user's check
    fix: str  # a user's check may leave it empty
    site: Site
    path: tuple[Step, ...] = ()  # from an entry point to the op at `site`
    subjects: tuple[str, ...] = ()  # all the variables, tables, files, devices or ops concerned, as a person calls them
    entry_points: tuple[str, ...] = ()
    # For each subject, the cause and the subject as version 1 of the formats spells them. Causes may share a spelling.
    keys: tuple[str, ...] = ()
    cause: str = ""  # its name among the rule's causes
    detail: str = ""  # As the rules give it. With the rule and the cause, it picks out the finding's rows.
    relabelled: tuple[tuple[str, str], ...] = ()  # Each subject that is a label, and the name of its resource.
    # What else a baseline must match, so that accepting one break of a subject accepts no later one.
    occasion: str = ""

    @property
    def names(self) -> tuple[str, ...]:
        """The subjects as the rules name them."""
        names = dict(self.relabelled)
        return tuple(names.get(subject, subject) for subject in self.subjects)

    @property
    def fingerprint(self) -> str:
        from hashlib import sha256  # slow to import

        text = "\0".join((self.rule, *sorted(self.keys)))
        return sha256(text.encode("utf-8", "surrogateescape")).hexdigest()[:32]


class UserCheck(NamedTuple):
    """A check that a user's rules declare."""

    name: str
    severity: Severity
    summary: str
    fix: str


class Suppressed(NamedTuple):
    finding: Finding
    reason: str
    by: Literal["settings", "baseline"]


class EntryPointUse(NamedTuple):
    """What one entry point does to one resource."""

    entry_point: str
    reads: bool
    writes: bool


class ResourceUse(NamedTuple):
    resource: str
    label: str
    kind: str  # variable, table or stack
    uses: tuple[EntryPointUse, ...]


class Change(NamedTuple):
    """A difference of two models that harms nobody."""

    kind: str
    text: str
    subjects: tuple[str, ...]  # All of them, though the text names few.


class Call(NamedTuple):
    """An entry point is written by its name, and a function as `@name`."""

    caller: str
    callee: str


@dataclass(frozen=True, repr=False)
class Report(Displayable):
    model: str  # the input, as the user named it
    findings: tuple[Finding, ...] = ()  # the most severe first
    blind_spots: tuple[Step, ...] = ()  # what the analysis could not follow
    targets: tuple[str, ...] = ()
    requests: tuple[str, ...] = ()  # the names of the entry points
    load_steps: tuple[str, ...] = ()
    resources: tuple[ResourceUse, ...] = ()
    calls: tuple[Call, ...] = ()
    suppressed: tuple[Suppressed, ...] = ()
    error: str | None = None  # the diagnostics, if the model could not be read
    user_checks: tuple[UserCheck, ...] = ()  # Every user's check that ran, even if it found nothing.
    version: str | None = None  # the one that TF Serving picks, if the input is a folder of versions
    checked_version: str | None = None  # The same, or a lower one if that holds no model.
    tf_version: str | None = None  # the release that judged the model
    verify_weights: bool = True  # False if reading the checkpoint's data was turned off
    severities: tuple[tuple[str, Severity], ...] = ()  # Each rule whose severity the settings changed.
    pools: tuple[tuple[str, str], ...] = ()  # Each request that was followed with others, and their joint name.
    compared_with: str | None = None  # the old model, if this is a report of `diff`
    compared_version: str | None = None  # its version, if it is a folder of versions
    changes: tuple[Change, ...] = ()
    served_as: tuple[str, ...] = ()  # The names under which a config of TF Serving serves this version.

    @property
    def distinct_requests(self) -> tuple[str, ...]:
        """The requests as `resources` and `calls` name them."""
        pools = dict(self.pools)
        return tuple(dict.fromkeys(pools.get(name, name) for name in self.requests))


def by_severity(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity)))


def configured_severity(severity: Severity, usual: Severity, setting: Severity) -> Severity:
    """A setting replaces a rule's usual severity, and is a ceiling for its others."""
    return setting if severity == usual else max(severity, setting, key=SEVERITIES.index)


def failing_severities(fail_on: Severity | None) -> tuple[Severity, ...]:
    return () if fail_on is None else SEVERITIES[: SEVERITIES.index(fail_on) + 1]


def exit_status(reports: Sequence[Report], fail_on: Severity | None) -> int:
    if not reports or any(report.error is not None for report in reports):
        return 2
    return int(any(each.severity in failing_severities(fail_on) for report in reports for each in report.findings))
