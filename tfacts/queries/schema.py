"""The relations and types that a question can name, whichever engine runs the rules."""

from __future__ import annotations

from tfacts.datalog.engine import Declaration
from tfacts.datalog.engine.syntax import TypeDeclaration
from tfacts.datalog.engine.types import Type, Types
from tfacts.datalog.ruleset import Ruleset
from tfacts.support.diagnostics import InputError, Place, Source, suggestion

# A column's kind says how to read it: it is one of these, or `Op`, `Value` or `Block`.
PLAIN_KINDS: dict[str, type[int | float | str]] = {"number": int, "Float": float, "symbol": str}

_NOWHERE = Place(Source("<built in>", ""), 0)


class Schema:
    def __init__(self, ruleset: Ruleset) -> None:
        self._ruleset = ruleset
        declared = list(ruleset.program.types.declared.values())
        self._kinds = ["Op", "Value", "Block"]
        if ruleset.engine == "souffle":  # The embedded engine has no floats, so a goal carries them as text.
            declared.append(TypeDeclaration("Float", True, ("symbol",), _NOWHERE))
            self._kinds.append("Float")
        self.types = Types(declared)

    def public(self) -> dict[str, Declaration]:
        """The user's relations, then the documented ones that are derived, then the facts."""
        ruleset = self._ruleset
        own, hidden = ruleset.user_declarations, ruleset.hidden.values()
        names = [
            name for name, each in ruleset.declarations.items() if name in own or (each.doc and name not in hidden)
        ]
        names.sort(key=lambda name: (name not in own, name in ruleset.program.inputs, name))
        return {name: ruleset.declarations[name] for name in names}

    def declaration(self, relation: str, at: Place) -> Declaration:
        """The relation's declaration, with each column's type replaced by one that `self.types` knows."""
        found = self._ruleset.declarations.get(relation)
        if found is None:
            hint = suggestion(relation, self.public()) or "; 'tfacts query --list' shows the relations"
            raise InputError(at, f"unknown relation '{relation}'{hint}")
        return found._replace(columns=tuple(each._replace(type=self._known_type(each.type)) for each in found.columns))

    def kind(self, of: Type) -> str:
        named = (kind for kind in self._kinds if of.lineages and of.is_subtype_of(self.types.named(kind, _NOWHERE)))
        return next(named, of.base)

    def is_resource(self, of: Type) -> bool:
        return bool(of.lineages) and of.is_subtype_of(self.types.named("Resource", _NOWHERE))

    def _known_type(self, name: str) -> str:
        """Files for Soufflé are not parsed, so a type that they declare is replaced by its base type."""
        parents = dict(self._ruleset.outline.type_parents) if self._ruleset.engine == "souffle" else {}
        while name in parents:
            name = parents.pop(name)
        if name in self.types.declared:
            return name
        return {"number": "number", "unsigned": "number", "float": "Float"}.get(name, "symbol")


def column_list(declaration: Declaration) -> str:
    return ", ".join(f"{column.name}: {column.type}" for column in declaration.columns)
