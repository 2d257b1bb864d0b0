"""The checks that a user's rules declare with `check`, and the findings that they derive in `report`."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache

from tfacts.checks.catalog import Check, diff_rules, rules, rules_with
from tfacts.checks.findings import BLIND_SPOT, SEVERITIES, UNREADABLE, Finding, UserCheck
from tfacts.checks.messages import evidence_of, site_of, stable_key
from tfacts.checks.serving import ServingView
from tfacts.datalog.engine import Database, Row
from tfacts.datalog.engine.syntax import Constant
from tfacts.datalog.ruleset import Ruleset
from tfacts.ir.core import Operation
from tfacts.support.diagnostics import Diagnostic, InputError, Place, suggestion

_CAUSE = "reported"
_RULE_ID = re.compile(r"[a-z][a-z0-9]*(?:-[a-z0-9]+)*")


@lru_cache(maxsize=1)  # A run asks for these once for its settings, and again for each model.
def declared_checks(ruleset: Ruleset) -> tuple[UserCheck, ...]:
    """They are derived without a model, since the settings and `tfacts rules` name them before any is read."""
    if not ruleset.sources:
        return ()
    checks: dict[str, UserCheck] = {}
    for check in map(UserCheck._make, sorted(_without_a_model(ruleset, ruleset.built_in("check")))):
        _validate(check, checks, ruleset)
        checks[check.name] = check
    # Report a misspelt id now, even if no model makes its rule fire.
    for rule in ruleset.program.rules[ruleset.built_in("report")]:
        match rule.head.arguments[0]:
            case Constant(str(name), at) if name not in checks:
                raise _undeclared(at, name, checks)
    return tuple(checks.values())


def all_checks(ruleset: Ruleset) -> dict[str, Check]:
    return rules_with(declared_checks(ruleset))


def shadowing_warnings(ruleset: Ruleset) -> Iterator[Diagnostic]:
    for name in ("check", "report"):
        if declaration := ruleset.user_declarations.get(name):
            message = f"this hides the built-in '{name}', so its rows are not reported; to add checks, remove the .decl"
            yield Diagnostic(str(declaration.at), "warning", message)


class UserView(ServingView):
    def user_findings(self, checks: Sequence[UserCheck]) -> Iterator[Finding]:
        """A finding for each row of `report`."""
        by_name = {check.name: check for check in checks}
        runners: dict[tuple[str, Operation, str], list[Operation]] = {}
        for name, op, message, entry in self._analysis["user_finding"]:
            if name not in by_name:
                raise _undeclared(_place_of(name, self._analysis.ruleset), name, by_name)
            runners.setdefault((name, op, message), []).extend([entry] if entry in self._entries else [])
        for (name, op, message), entries in runners.items():
            check, evidence = by_name[name], evidence_of("", None, op, self._module)
            names = tuple(dict.fromkeys(self._entries[entry][0] for entry in entries))
            yield Finding(
                name,
                check.severity,
                message or check.summary,
                predicts="",
                fix=check.fix,
                site=site_of(op, self._module),
                path=tuple(self._path(entries[0], evidence)) if entries else (),
                subjects=(evidence.subject,),
                entry_points=names,
                keys=(stable_key(_CAUSE, evidence.subject),),
                cause=_CAUSE,
                detail=message,
            )


def _without_a_model(ruleset: Ruleset, relation: str) -> Collection[Row]:
    if ruleset.engine == "souffle":
        from tfacts.datalog.souffle import SouffleDatabase

        return SouffleDatabase(ruleset, lambda _: ())[relation]
    return Database(ruleset.program, lambda _: ())[relation]


def _validate(check: UserCheck, earlier: Collection[str], ruleset: Ruleset) -> None:
    if not _RULE_ID.fullmatch(check.name):
        problem = f"{check.name!r} cannot be a rule's id; join lower-case words with hyphens, as in 'no-debug-ops'"
    elif check.name in (*(rules().keys() - diff_rules()), UNREADABLE, BLIND_SPOT):
        problem = f"'{check.name}' is a built-in rule; give your check another id"
    elif check.name in earlier:
        problem = f"the check '{check.name}' is declared twice, in different ways"
    elif check.severity not in SEVERITIES:
        problem = f"the check '{check.name}' has the severity {check.severity!r}; choose from {', '.join(SEVERITIES)}"
    elif not check.summary.strip():
        problem = f"the check '{check.name}' has an empty summary; say in a line when it fires"
    else:
        return
    raise InputError(_place_of(check.name, ruleset), problem)


def _undeclared(place: object, name: str, known: Collection[str]) -> InputError:
    hint = suggestion(name, known) or f'; add the fact check("{name}", "warning", "when it fires", "what to do").'
    return InputError(place, f"'report' names the rule {name!r}, which no 'check' fact declares{hint}")


def _place_of(name: str, ruleset: Ruleset) -> object:
    """The first place where the rule files spell this id, since a derived row has no place."""
    places = (Place(source, source.text.find(f'"{name}"')) for source in ruleset.sources)
    return next((place for place in places if place.offset >= 0), ", ".join(each.name for each in ruleset.sources))
