"""The findings that are known, and do not fail a run. A stored format: a later release must read what this writes."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from tfacts.checks.findings import Report
from tfacts.diagnostics import InputError
from tfacts.files import read_source, write_text
from tfacts.reports.discovery import model_identity
from tfacts.reports.selection import Subject, rules_checked, set_aside, subjects_of

FORMAT = "tfacts-baseline"
VERSION = 1

# Model, rule and key. They are counted, since subjects whose names an export makes up share one key.
Known: TypeAlias = Counter[tuple[str, str, str]]


@dataclass(frozen=True)
class Baseline:
    file: Path
    known: Known = field(default_factory=Counter)
    is_new: bool = False  # Its file is missing or empty.

    def apply(self, report: Report) -> Report:
        model = self._identity(report)
        seen: Known = Counter()

        def excuse(subject: Subject) -> str | None:
            entry = (model, subject.rule, subject.key)
            seen[entry] += 1
            return "known when it was written" if seen[entry] <= self.known[entry] else None

        return set_aside(report, "baseline", excuse)

    def updated(self, reports: Sequence[Report], rules: Collection[str]) -> Baseline:
        """An entry goes only if its rule was checked on its model, and no version of that model was unreadable."""
        models = [(self._identity(report), report) for report in reports]
        unread = {model for model, report in models if report.error is not None}
        checked = {(model, rule) for model, report in models for rule in rules_checked(report, rules)}
        kept = Counter(entry for entry in self.known.elements() if entry[0] in unread or entry[:2] not in checked)
        for model, report in models:
            subjects = (subject for finding in report.findings for subject in subjects_of(finding))
            kept |= Counter((model, subject.rule, subject.key) for subject in subjects)
        return Baseline(self.file, kept)

    def write(self) -> None:
        models: dict[str, dict[str, list[str]]] = {}
        for model, rule, key in sorted(self.known.elements()):
            models.setdefault(model, {}).setdefault(rule, []).append(key)
        write_text(
            self.file, json.dumps({"format": FORMAT, "format_version": VERSION, "models": models}, indent=2) + "\n"
        )

    def _identity(self, report: Report) -> str:
        return model_identity(report.model, self.file.parent)


def read_baseline(file: Path, *, may_be_new: bool) -> Baseline:
    text = read_source(file).text if file.exists() else ""
    if not text.strip():
        if may_be_new:
            return Baseline(file, is_new=True)
        raise InputError(file, "this baseline is missing or empty; write it with --update-baseline")
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        cause = (
            "has an unresolved merge conflict" if "\n<<<<<<< " in text else f"is not valid JSON: {error.msg.lower()}"
        )
        raise InputError(f"{file}:{error.lineno}:{error.colno}", f"this baseline {cause}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(file, "this is not a baseline; name a new file, and write it with --update-baseline")
    version = document.get("format_version")
    if type(version) is not int or version < 1:
        raise InputError(file, "this baseline's 'format_version' must be a whole number, from 1")
    if version > VERSION:
        raise InputError(
            file, f"this baseline has version {version}, and this tfacts reads up to {VERSION}; upgrade tfacts"
        )
    return Baseline(file, _entries(file, document.get("models")))


def _entries(file: Path, models: object) -> Known:
    if not isinstance(models, dict):
        raise InputError(file, "this baseline's 'models' must be an object")
    known: Known = Counter()
    for model, rules in models.items():
        if not isinstance(rules, dict):
            raise InputError(file, f"the entry of '{model}' must be an object, with a list for each rule")
        for rule, keys in rules.items():
            if not isinstance(keys, list) or not all(isinstance(key, str) for key in keys):
                raise InputError(file, f"the entry of '{model}' for {rule} must be a list of strings")
            known.update((model, rule, key) for key in keys)
    return known
