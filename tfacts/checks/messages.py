"""Builds a finding from the rows that the rules derive: its message, its site and its baseline keys."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from tfacts.checks.catalog import rules
from tfacts.checks.findings import Finding, Site, Step
from tfacts.formats.source import GraphSource
from tfacts.ir.core import Module, Operation
from tfacts.ir.functions import enclosing_function, symbol_name
from tfacts.ir.labels import node_label
from tfacts.ir.structure import FUNCTIONS, short_kind

_MOST_NAMED = 5
_RETURNS = ("func.return", "tfg.return")
# Counters and ids that an export makes up: `@__inference_call_1213`, `hash_table_<uuid>`, `table_5` and `121057`.
# Baselines store keys made with this pattern and the names of the causes, so neither may change.
_VOLATILE = re.compile(
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|0x[0-9a-f]{6,}|(@.*_)[0-9]+$|(?:^|(?<=^table_))[0-9]+(?=_|$)"
)


class Evidence(NamedTuple):
    subject: str
    entry: str | None
    op: Operation


def site_of(op: Operation, module: Module) -> Site:
    source, offset, _ = op.location
    node = source.label(offset) if isinstance(source, GraphSource) else node_label(op, module) or ""
    return Site(source.name, *source.line_and_column(offset), node)


def evidence_of(subject: str, entry: str | None, op: Operation, module: Module) -> Evidence:
    """An empty subject means the op."""
    if subject:
        return Evidence(subject, entry, op)
    function = enclosing_function(op)
    name = node_label(op, module) or short_kind(op.name) + (f" in @{symbol_name(function)}" if function else "")
    return Evidence(name, entry, op)


def describe(op: Operation, module: Module) -> str:
    if op.name in FUNCTIONS:
        return f"@{symbol_name(op)}"
    if op.name in _RETURNS and (function := enclosing_function(op)):
        return f"the end of @{symbol_name(function)}"
    label = node_label(op, module)
    return f"{short_kind(op.name)} '{label}'" if label and label != short_kind(op.name) else short_kind(op.name)


def listing(names: Sequence[str], load_steps: Collection[str] = ()) -> str:
    """A load step has no name that the user gave, so it is not quoted."""
    shown = [f"the {name}" if name in load_steps else f"'{name}'" for name in names[:_MOST_NAMED]]
    if len(names) > _MOST_NAMED:
        shown.append(f"{len(names) - _MOST_NAMED:,} more")
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


def agree(template: str, subjects: int) -> str:
    """Choose a side of each `[one|many]`."""
    return re.sub(r"\[(\w*)\|(\w*)\]", lambda choice: choice[1 if subjects == 1 else 2], template)


def make_finding(
    rule: str,
    cause: str,
    detail: str,
    evidence: Sequence[Evidence],
    site: Site,
    path: Iterable[Step],
    load_steps: Collection[str] = (),
    labels: Mapping[str, str] = {},
) -> Finding:
    subjects = tuple(dict.fromkeys(each.subject for each in evidence))
    entries = tuple(dict.fromkeys(each.entry for each in evidence if each.entry is not None))
    return worded_finding(rule, cause, detail, subjects, site, path, entries, load_steps, labels)


def worded_finding(
    rule: str,
    cause: str,
    detail: str,
    names: tuple[str, ...],
    site: Site,
    path: Iterable[Step] = (),
    entries: tuple[str, ...] = (),
    load_steps: Collection[str] = (),
    labels: Mapping[str, str] = {},
) -> Finding:
    """The texts call a resource by its label. The keys, which baselines store, are made from its name."""
    templates = rules()[rule].causes[cause]
    subjects = tuple(labels.get(name, name) for name in names) if templates.about_resources else names

    def fill(template: str) -> str:
        template = agree(template, len(subjects))
        template = re.sub(r"<(\w*)\|(\w*)>", lambda choice: choice[1 if len(entries) == 1 else 2], template)
        return template.format(subjects=listing(subjects), entries=listing(entries, load_steps), detail=detail)

    keys = tuple(stable_key(templates.key, name) for name in names)
    message, predicts, fix = map(fill, (templates.message, templates.predicts, templates.fix))
    relabelled = tuple((label, name) for label, name in zip(subjects, names, strict=True) if label != name)
    return Finding(
        rule,
        templates.severity,
        message,
        predicts,
        fix,
        site,
        tuple(path),
        subjects,
        entries,
        keys,
        cause,
        detail,
        relabelled,
    )


def stable_key(cause: str, subject: str) -> str:
    return f"{cause}:{stable_name(subject)}"


def stable_name(subject: str) -> str:
    return _VOLATILE.sub(lambda match: f"{match[1] or ''}#", subject)
