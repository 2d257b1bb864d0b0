"""Reads the fact that a user asks about, and finds the ops that it names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from tfacts.datalog.engine.proofs import Goal
from tfacts.datalog.engine.syntax import Column
from tfacts.ir.core import Module, Operation
from tfacts.ir.entry_points import ENTRY_POINT, EntryPoint
from tfacts.ir.functions import symbol_name
from tfacts.ir.labels import node_label
from tfacts.queries.explanations.names import function_name
from tfacts.queries.explanations.narrator import Narrator
from tfacts.queries.labels import resource_called
from tfacts.support.diagnostics import InputError, suggestion
from tfacts.support.escaping import printable

_ARGUMENT = r'"(?:[^"\\]|\\.)*"|[^\s,()"]+'
_FACT = re.compile(rf"\s*([\w?]+)\s*\(\s*((?:{_ARGUMENT})(?:\s*,\s*(?:{_ARGUMENT}))*\s*)?\)\s*(?:\.\s*)?")
_NUMBER = re.compile(r"-?[0-9]{1,10}")
# These share a line and a name with the op that they wrap, which is the one that a user means.
_WRAPPERS = ("tf_executor.island", "tf_executor.yield")
_MOST_CANDIDATES = 10


def parse_fact(text: str, narrator: Narrator) -> Goal:
    match = _FACT.fullmatch(text)
    if match is None:
        raise _error(f"expected a fact such as read_only(\"bias\") or hoistable(17), found '{text}'")
    relation, arguments = match[1], re.findall(_ARGUMENT, match[2] or "")
    if relation not in narrator.declarations:
        public = [name for name, declaration in narrator.declarations.items() if declaration.doc]
        hint = suggestion(relation, public) or "; `tfacts query --list` shows the relations"
        raise _error(f"unknown relation '{relation}'{hint}")
    columns = narrator.declarations[relation].columns
    if len(arguments) != len(columns):
        expected = f"{relation}({', '.join(column.name for column in columns)})"
        raise _error(f"{expected} takes {len(columns)} argument(s), not {len(arguments)}; _ matches anything")
    bases = narrator.analysis.ruleset.program.column_bases(relation)
    return Goal(relation, tuple(_cell(*each, narrator) for each in zip(arguments, columns, bases, strict=True)))


def _cell(argument: str, column: Column, base: str, narrator: Narrator) -> int | str | None:
    if argument == "_":
        return None
    entities = narrator.analysis.entities.get(column.type)
    if base == "number" and _NUMBER.fullmatch(argument):
        if entities is not None and int(argument) not in range(len(entities)):
            raise _error(f"there is no {column.type.lower()} {argument}; the numbers go from 0 to {len(entities) - 1}")
        return int(argument)
    is_string = argument.startswith('"')
    name = re.sub(r"\\(.)", _unescaped, argument[1:-1]) if is_string else argument
    if column.name == "entry" and column.type == "Op" and is_string:
        entries = {entry for entry, each, _ in narrator.analysis.numbered("entry_point") if each == name}
        if len(entries) == 1:  # A node may have the name of its signature.
            return int(entries.pop())
    if column.type in ("Op", "Value") and (is_string or re.fullmatch(r"@.+|[0-9]+:[0-9]+", name)):
        return _find(name, column, narrator)
    if base == "number" and column.type not in ("Op", "Value"):
        raise _error(f"'{column.name}' is a number, not {argument}")
    if not is_string:
        raise _error(f"write \"{argument}\" in double quotes, or _ for any '{column.name}'")
    if column.type == "Resource":
        name = resource_called(name, narrator.analysis)
        resources = {resource for resource, _ in narrator.analysis.numbered("resource")}
        if name not in resources:
            known = set(map(narrator.names.label, resources))
            raise _error(f"the model has no resource '{name}'{_hint(name, known)}")
    return name


def _hint(name: str, known: set[str]) -> str:
    listed = f"; it has {', '.join(sorted(known)[:_MOST_CANDIDATES]) or 'none'}"
    return suggestion(name, known) or listed + ", ..." * (len(known) > _MOST_CANDIDATES)


def _unescaped(match: re.Match[str]) -> str:
    return {"n": "\n", "r": "\r", "t": "\t"}.get(match[1], match[1])


def _find(name: str, column: Column, narrator: Narrator) -> int:
    """The number of the op of that name, or of its result."""
    analysis, type = narrator.analysis, column.type
    ops: Any = analysis.entities["Op"]
    functions = {op: symbol_name(ops[function]) for op, function in analysis.numbered("in_function")}
    by_name: dict[str, list[int]] = {}
    for number, op in enumerate(ops):
        for each in _names(op, functions.get(number, ""), analysis.module):
            by_name.setdefault(each, []).append(number)
    # A function's whole name wins over the short name of another.
    found = [each for each in by_name.get(name, ()) if _is_symbol(ops[each], name)] or by_name.get(name)
    if not found and re.fullmatch(r"[0-9]+(:[0-9]+)?", name):
        positions = analysis.numbered("op_position")
        found = [op for op, line, start in positions if line and name in (f"{line}", f"{line}:{start}")]
        if not found:
            raise _error(f"no op starts at {name}")
    if not found and column.name == "entry" and not name.startswith("@"):
        entries = {each for _, each, _ in analysis.numbered("entry_point")}
        raise _error(f"the model has no signature or other entry point '{name}'{_hint(name, entries)}")
    if not found:
        raise _error(f"no op is named '{name}'{suggestion(name, by_name)}")
    found = sorted({number for number in found if ops[number].name not in _WRAPPERS} or set(found))
    if type == "Value":
        found = sorted(value for op, _, value in analysis.numbered("result") if op in found)
        if not found:
            raise _error(f"'{name}' has no result")
    if len(found) > 1:
        candidates = [narrator.entity(type, number) for number in found[:_MOST_CANDIDATES]]
        notes = [(printable(each.location), printable(f"{each.id} is {each.name}")) for each in candidates]
        message = f"'{name}' could be any of {len(found):,} {type.lower()}s; give the number of one"
        raise InputError("why", printable(message), notes)
    return found[0]


def _is_symbol(op: Operation, name: str) -> bool:
    return "sym_name" in op.attributes and name == f"@{symbol_name(op)}"


def _names(op: Operation, function: str, module: Module) -> Iterator[str]:
    if op.name == ENTRY_POINT:
        yield EntryPoint.of(op).name
    elif "sym_name" in op.attributes:
        yield from (f"@{symbol_name(op)}", function_name(op))
    elif label := node_label(op, module):
        yield from (label, f"{label}@{function}")


def _error(message: str) -> InputError:
    return InputError("why", printable(message))
