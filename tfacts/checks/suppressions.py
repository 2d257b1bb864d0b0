"""Findings that the settings accept, each for a reason."""

from __future__ import annotations

import glob
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property, partial
from pathlib import Path, PurePosixPath

from tfacts.checks.discovery import model_identity
from tfacts.checks.filtering import Subject, rules_checked, suppress_subjects
from tfacts.checks.findings import Report
from tfacts.checks.model_patterns import is_off_disk, names_model
from tfacts.support.diagnostics import Diagnostic


@dataclass(frozen=True, eq=False)
class Suppression:
    rule: str
    reason: str
    model: str | None  # A glob of paths that starts at `folder`.
    subject: str | None  # A glob of names or labels.
    folder: Path
    place: object

    @cached_property
    def matched_paths(self) -> set[str]:
        patterns = (self.model, glob.escape(self.model)) if self.model else ()  # A name may hold brackets.
        return {
            model_identity(self.folder / path, self.folder)
            for pattern in patterns
            for path in glob.glob(pattern, root_dir=self.folder, recursive=True)  # noqa: PTH207 (it may be absolute)
        }

    def covers_model(self, model: str) -> bool:
        if self.model is None:
            return True
        if is_off_disk(self.model):
            return names_model(self.model, model, self.folder)
        path = PurePosixPath(model_identity(model, self.folder))
        folders = (folder for folder in path.parents if folder.parts.count("..") == path.parts.count(".."))
        return model != "-" and any(str(each) in self.matched_paths for each in (path, *folders))

    def covers_subject(self, subject: Subject) -> bool:
        return subject.rule == self.rule and any(
            self.subject in (None, name) or fnmatchcase(name, self.subject or "")
            for name in (subject.name, subject.label)
        )


def suppress(
    reports: Sequence[Report], suppressions: Sequence[Suppression], rules: Collection[str]
) -> tuple[list[Report], list[Diagnostic]]:
    """The reports without what is suppressed, and a warning for each suppression that could apply but did not."""
    tried: set[Suppression] = set()
    used: set[Suppression] = set()

    def reason_for(candidates: Sequence[Suppression], subject: Subject) -> str | None:
        matching = [each for each in candidates if each.covers_subject(subject)]
        used.update(matching)
        return matching[0].reason if matching else None

    narrowed = []
    for report in reports:
        candidates = [each for each in suppressions if each.covers_model(report.model)]
        checked = rules_checked(report, rules)
        tried.update(each for each in candidates if each.rule in checked)
        narrowed.append(suppress_subjects(report, "settings", partial(reason_for, candidates)))

    warnings = []
    for each in suppressions:
        if each.model and not is_off_disk(each.model) and not each.matched_paths:
            cause = f"model = '{each.model}' matches no path, starting from this file's folder"
        elif each in tried and each not in used:
            cause = "it matches no finding"
        else:
            continue
        warnings.append(Diagnostic(str(each.place), "warning", f"unused suppression of {each.rule}: {cause}"))
    return narrowed, warnings
