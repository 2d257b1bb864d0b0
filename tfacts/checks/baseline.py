"""A file of known findings, which do not fail a run. Later releases must be able to read what this writes."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeAlias

from tfacts.checks.catalog import diff_rules
from tfacts.checks.discovery import model_identity
from tfacts.checks.filtering import Subject, rules_checked, subjects_of, suppress_subjects
from tfacts.checks.findings import Report
from tfacts.checks.messages import stable_name
from tfacts.support.diagnostics import Diagnostic, InputError
from tfacts.support.files import read_source, write_text
from tfacts.support.names import without_counters

FORMAT = "tfacts-baseline"
VERSION = 2
# Version 1 gave several causes one name. Its entries have this mark until a check tells which they meant.
_OLDER = "v1/"

Entry: TypeAlias = tuple[str, str, str]  # model, rule and key
# Entries are counted, since subjects whose names an export makes up share one key.
Known: TypeAlias = Counter[Entry]


@dataclass(frozen=True)
class Baseline:
    file: Path
    known: Known = field(default_factory=Counter)
    is_new: bool = False  # Its file is missing or empty.
    annotations: Mapping[str, object] = field(default_factory=dict)  # The fields that a user added to the file.

    def apply(self, report: Report) -> Report:
        model, (left, _) = self._identity(report), self._match(report)

        def reason_for(subject: Subject) -> str | None:
            entry = (model, subject.rule, subject.key)
            left[entry] -= 1
            return "known when it was written" if left[entry] >= 0 else None

        return suppress_subjects(report, "baseline", reason_for)

    def updated(self, reports: Sequence[Report], rules: Collection[str]) -> Baseline:
        """Versions of a model share entries, so that a subject renamed between them gets one entry and not two."""
        kept = self._unchecked(reports, rules)
        for report in reports:
            accepted, _ = Baseline(self.file, kept)._match(report)
            kept += self._entries_for(report) - accepted
        return replace(self, known=kept)

    def stale(self, reports: Sequence[Report], rules: Collection[str]) -> Known:
        """The entries that were checked, and match no finding."""
        needed = self._unchecked(reports, rules)
        for report in reports:
            needed |= self._match(report)[1]
        return self.known - needed

    def _unchecked(self, reports: Sequence[Report], rules: Collection[str]) -> Known:
        """An entry is checked only if its rule ran on its model, and no version of that model was unreadable."""
        models = [(self._identity(report), report) for report in reports]
        unread = {model for model, report in models if report.error is not None}
        checked = {(model, rule) for model, report in models for rule in rules_checked(report, rules)}
        return Counter(entry for entry in self.known.elements() if entry[0] in unread or entry[:2] not in checked)

    def _match(self, report: Report) -> tuple[Known, Known]:
        """The report's subjects that are accepted, and the entries that accept them.

        Each entry accepts one subject. One of version 1 accepts one for each cause that had its name.
        """
        model = self._identity(report)
        known = Counter({entry: count for entry, count in self.known.items() if entry[0] == model})
        resources = {stable_name(each.resource) for each in report.resources}
        present = self._entries_for(report)
        accepted, used = _pair(present, known, resources)
        left = present - accepted
        by_cause: defaultdict[str, defaultdict[Entry, list[Entry]]] = defaultdict(lambda: defaultdict(list))
        for finding in report.findings:
            for rule, _, _, key, older_key in subjects_of(finding):
                if left[model, rule, key] > 0:
                    left[model, rule, key] -= 1
                    by_cause[finding.cause][model, rule, _OLDER + older_key].append((model, rule, key))
        for meanings in by_cause.values():
            matched, needed = _pair(Counter({older: len(each) for older, each in meanings.items()}), known, resources)
            accepted.update(entry for older, count in matched.items() for entry in meanings[older][:count])
            used |= needed
        return accepted, used

    def _entries_for(self, report: Report) -> Known:
        model = self._identity(report)
        return Counter((model, each.rule, each.key) for finding in report.findings for each in subjects_of(finding))

    def write(self) -> None:
        models: dict[str, dict[str, list[str]]] = {}
        for model, rule, key in sorted(self.known.elements()):
            models.setdefault(model, {}).setdefault(rule, []).append(key)
        document = {"format": FORMAT, "format_version": VERSION, **self.annotations, "models": models}
        write_text(self.file, json.dumps(document, indent=2) + "\n")

    def _identity(self, report: Report) -> str:
        return model_identity(report.model, self.file.parent)


def apply_baseline(
    baseline: Baseline, reports: Sequence[Report], rules: Collection[str], *, update: bool
) -> tuple[list[Report], list[Diagnostic]]:
    """The reports without the known findings, and a note on the baseline's state. `update` first rewrites the file."""
    notes = []
    if update:
        old, baseline = baseline.known, baseline.updated(reports, rules)
        baseline.write()
        added, gone = baseline.known - old, old - baseline.known
        upgrade = f", {older} of them of version 1" if (older := _count_older(gone)) else ""
        notes.append(f"wrote the baseline: {added.total()} added, {gone.total()} removed{upgrade}")
    else:
        if stale := baseline.stale(reports, rules).total():
            notes.append(f"{stale} of its entries no longer match a finding; --update-baseline removes them")
        if older := _count_older(baseline.known):
            notes.append(
                f"{older} of its entries are of version 1, where a known warning can also accept an error; "
                "--update-baseline upgrades those of the models that it checks"
            )
    return [baseline.apply(each) for each in reports], [Diagnostic(str(baseline.file), "note", each) for each in notes]


def _count_older(known: Known) -> int:
    return sum(key.startswith(_OLDER) for _, _, key in known.elements())


def _pair(present: Known, known: Known, resources: Collection[str]) -> tuple[Known, Known]:
    """Those of `present` that have a partner in `known`, and the partners.

    Equal names are paired first. An entry that is left over may then stand for a name with other counters,
    unless the model still has a resource of the entry's own name: that one was mended, not renamed.
    """
    accepted, used = present & known, present & known
    exact = diff_rules()  # A client writes the names in their findings, counters and all.
    renamed: defaultdict[Entry, list[Entry]] = defaultdict(list)
    for entry in (known - used).elements():
        if entry[2].partition(":")[2] not in resources and entry[1] not in exact:
            renamed[_without_counters(entry)].append(entry)
    for entry in (present - accepted).elements():
        if candidates := renamed[_without_counters(entry)]:
            accepted[entry] += 1
            used[candidates.pop()] += 1
    return accepted, used


def _without_counters(entry: Entry) -> Entry:
    model, rule, key = entry
    return model, rule, without_counters(key)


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
    known = _entries(file, document.get("models"))
    annotations = {
        name: value for name, value in document.items() if name not in ("format", "format_version", "models")
    }
    return Baseline(file, _from_version_1(known) if version == 1 else known, annotations=annotations)


def _from_version_1(known: Known) -> Known:
    return Counter((model, rule, _OLDER + key) for model, rule, key in known.elements())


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
