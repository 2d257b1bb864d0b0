"""The sentences that several formats share. Names in them are already escaped."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence

from tfacts.checks.findings import CONFIG, SEVERITIES, Finding, Report, Suppressed
from tfacts.support.escaping import printable
from tfacts.support.units import counted


def outcome(reports: Sequence[Report]) -> str:
    """Such as `2 errors, 1 note, 1 blind spot`."""
    severities = Counter(finding.severity for report in reports for finding in report.findings)
    parts = [counted(severities[severity], severity) for severity in SEVERITIES if severities[severity]]
    if unreadable := sum(report.error is not None for report in reports):
        failure = _failure([report for report in reports if report.error is not None])
        parts.append(f"{unreadable:,} {failure}" if len(reports) > 1 else failure)
    if changes := sum(not each.kind.endswith("-unchanged") for report in reports for each in report.changes):
        parts = [*parts, counted(changes, "other change")] if parts else ["no findings", counted(changes, "change")]
    is_same = bool(reports) and all(report.compared_with and not report.suppressed for report in reports)
    if not parts and is_same:
        parts = ["no change found" if any(report.blind_spots for report in reports) else "no change"]
    parts = parts or ["no findings"]
    if suppressed := sum(len(report.suppressed) for report in reports):
        parts.append(f"{suppressed:,} suppressed")
    if blind_spots := sum(len(report.blind_spots) for report in reports):
        parts.append(counted(blind_spots, "blind spot"))
    return ", ".join(parts)


def _failure(failed: Sequence[Report]) -> str:
    if any(CONFIG in report.targets for report in failed):
        return "not fully checked"
    return "not compared" if any(report.compared_with for report in failed) else "could not be read"


def title(reports: Sequence[Report]) -> str:
    return "tfacts diff" if any(report.compared_with for report in reports) else "tfacts check"


def summary(reports: Sequence[Report]) -> str:
    configs = sum(CONFIG in report.targets for report in reports)
    models = counted(len(reports) - configs, "model")
    return (
        f"{counted(configs, 'config')} and {models}: {outcome(reports)}" if configs else f"{models}: {outcome(reports)}"
    )


def _quoted(name: str) -> str:
    return f"'{printable(name)}'"


def basis(report: Report, quote: Callable[[str], str] = _quoted) -> str:
    """Such as `version 3, judged by TensorFlow 2.12`. Empty for a model that was not read. `quote` shows a name."""
    parts = (
        report.served_as and "served as " + " and ".join(map(quote, report.served_as)),
        report.checked_version and f"version {printable(report.checked_version)}",
        report.version not in (None, report.checked_version) and f"though TF Serving picks {printable(report.version)}",
        report.tf_version and f"judged by TensorFlow {report.tf_version}",
        not report.verify_weights and not report.compared_with and "weights not verified",
        report.compared_with and f"compared with {quote(report.compared_with)}",
        report.compared_version and f"at version {printable(report.compared_version)}",
    )
    return ", ".join(part for part in parts if part)


def basis_fields(report: Report) -> dict[str, object]:
    """The same for programs."""
    return {
        "version": report.version,
        "checked_version": report.checked_version,
        "tf_version": report.tf_version,
        "verify_weights": report.verify_weights,
        **({"served_as": report.served_as} if report.served_as else {}),
        **(
            {"compared_with": report.compared_with, "compared_version": report.compared_version}
            if report.compared_with
            else {}
        ),
    }


def change_fields(reports: Sequence[Report]) -> dict[str, object]:
    """The changes for programs. The reports of `check` have no such field."""
    changes = [{"model": report.model, **change._asdict()} for report in reports for change in report.changes]
    return {"changes": changes} if any(report.compared_with for report in reports) else {}


def path(finding: Finding) -> list[tuple[str, str]]:
    """Each step's text and place. In a protobuf the text names the node already, so the place is left empty."""
    return [
        (printable(text), printable(site) if site.line or site.file != finding.site.file else "")
        for text, site in finding.path
    ]


def placed(text: str, place: object) -> str:
    return printable(f"{text} ({place})" if place else text)


def suppression_note(suppressed: Suppressed) -> str:
    return printable(f"suppressed by the {suppressed.by}" + (f": {suppressed.reason}" if suppressed.reason else ""))


def advice(finding: Finding) -> list[tuple[str, str]]:
    """The prediction and the fix, each with its label and not yet escaped. A user's check may have neither."""
    return [(label, text) for label, text in (("Predicts", finding.predicts), ("Fix", finding.fix)) if text]


def explanation(finding: Finding) -> list[str]:
    """A finding in full, as plain lines."""
    return [
        printable(finding.message),
        f"At: {printable(finding.site)}",
        *(["Path:"] if finding.path else []),
        *(f"  {number}. {placed(*step)}" for number, step in enumerate(path(finding), 1)),
        *(f"{label}: {printable(text)}" for label, text in advice(finding)),
    ]
