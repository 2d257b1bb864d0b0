"""Compiles a rule to a Python function of nested loops.

The generated text holds only names that are made here. Constants, relations and functors reach it as values, so no
text of a program is ever run as Python.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, lru_cache, partial
from types import CodeType
from typing import Any, TypeAlias

from tfacts.datalog.engine.functors import FUNCTORS, Undefined, matches, numbers, wrap
from tfacts.datalog.engine.grounding import assignment
from tfacts.datalog.engine.planner import bound_columns, plan
from tfacts.datalog.engine.relation import Relation
from tfacts.datalog.engine.syntax import (
    Aggregation,
    Atom,
    Cast,
    Comparison,
    Constant,
    Functor,
    Literal,
    Range,
    Row,
    Rule,
    Term,
    Variable,
    names,
    variables,
)
from tfacts.diagnostics import InputError, Place

# Takes the new rows of the driving atom, and a callback for each row that it adds.
CompiledRule: TypeAlias = Callable[[Sequence[Row], Callable[[Row], None]], None]

_MOST_LOOPS = 16  # Python refuses more than 20 nested blocks in a function
_FOLDS: dict[str, Callable[[set[Row]], int | None]] = {
    "count": len,
    "sum": lambda rows: wrap(sum(row[0] for row in rows)),
    "min": lambda rows: min(rows)[0] if rows else None,
    "max": lambda rows: max(rows)[0] if rows else None,
}


def compile_rule(rule: Rule, driver: Atom | None, relations: Mapping[str, Relation], proofs: bool) -> CompiledRule:
    """With a `driver`, that atom ranges over the new rows only: one variant of semi-naive evaluation."""
    compiler = _Compiler(rule, relations, proofs)
    function = compiler.new_function(["delta", "added"])
    if driver is not None:
        compiler.scan_delta(function, driver)
    body = [literal for literal in rule.body if literal is not driver]
    compiler.add_head(compiler.join(function, body, [rule.head]))
    try:
        code = _compile("\n".join(line for each in compiler.functions for line in each.lines))
    except (SyntaxError, RecursionError, MemoryError):
        raise InputError(rule.head.at, "an expression of this rule is nested too deeply") from None
    exec(code, compiler.values)
    compiled: CompiledRule = compiler.values[function.name]
    return compiled


@lru_cache(maxsize=2048)
def _compile(text: str) -> CodeType:
    return compile(text, "<rule>", "exec")


def _tuple(items: Iterable[str]) -> str:
    return f"({''.join(f'{item},' for item in items)})"


def _apply_partial(function: Callable[..., int | str], at: Place, *arguments: int | str) -> int | str:
    try:
        return function(*arguments)
    except Undefined as error:
        raise InputError(at, str(error)) from None


class _Function:
    """A function under construction. Each line is added at the deepest level so far."""

    def __init__(self, name: str, parameters: list[str], bound: set[str]) -> None:
        self.name = name
        self.lines = [f"def {name}({', '.join(parameters)}):"]
        self.locals = list(parameters)
        self.bound = set(bound)
        self.loops = 0

    def add(self, line: str) -> None:
        self.lines.append(" " * (self.loops + 1) + line)

    def loop(self, target: str, rows: str) -> None:
        self.add(f"for {target} in {rows}:")
        self.loops += 1

    def require(self, condition: str) -> None:
        self.add(f"if not ({condition}): {'continue' if self.loops else 'return'}")


class _Compiler:
    def __init__(self, rule: Rule, relations: Mapping[str, Relation], proofs: bool) -> None:
        self.rule = rule
        self.relations = relations
        self.values: dict[str, Any] = {"cache": cache}
        self.functions: list[_Function] = []
        self.identifiers: dict[str, str] = {}
        self.proofs = proofs
        premises = (literal for literal in rule.body if isinstance(literal, Atom) and not literal.negated)
        self.premises = {id(atom): f"p{index}" for index, atom in enumerate(premises)} if proofs else {}

    def value(self, value: object) -> str:
        name = f"k{len(self.values)}"
        self.values[name] = value
        return name

    def identifier(self, variable: str) -> str:
        return self.identifiers.setdefault(variable, f"v{len(self.identifiers)}")

    def bind(self, function: _Function, variable: Variable) -> str:
        function.bound.add(variable.name)
        function.locals.append(self.identifier(variable.name))
        return function.locals[-1]

    def new_function(self, parameters: list[str], bound: Iterable[str] = ()) -> _Function:
        self.functions.append(_Function(f"f{len(self.functions)}", parameters, set(bound)))
        return self.functions[-1]

    def expression(self, term: Term) -> str:
        if isinstance(term, Variable):
            return self.identifier(term.name)
        if isinstance(term, Constant):
            return self.value(term.value)
        if isinstance(term, Cast):
            return self.expression(term.term)
        assert isinstance(term, Functor)
        builtin = FUNCTORS[term.name]
        function = partial(_apply_partial, builtin.function, term.at) if builtin.partial else builtin.function
        return self.value(function) + _tuple(map(self.expression, term.arguments))

    def join(self, function: _Function, body: Sequence[Literal], users: Sequence[Literal]) -> _Function:
        """Add the loops and tests of a body. Returns the function in which they end."""
        order = plan(body, function.bound, self.relations)
        for position, literal in enumerate(order):
            if function.loops == _MOST_LOOPS:
                deeper = self.new_function(function.locals, function.bound)
                function.add(deeper.name + _tuple(function.locals))
                function = deeper
            if isinstance(literal, Atom):
                self.atom(function, literal, [*order[position + 1 :], *users])
            elif isinstance(literal, Comparison):
                self.comparison(function, literal)
            elif isinstance(literal, Aggregation):
                self.aggregation(function, literal)
            else:
                self.range(function, literal)
        return function

    def atom(self, function: _Function, atom: Atom, later: Sequence[Literal]) -> None:
        relation, columns = self.relations[atom.relation], bound_columns(atom, function.bound)
        known = [self.expression(atom.arguments[column]) for column in columns]
        premise = self.premises.get(id(atom))
        if len(columns) == len(atom.arguments):
            function.require(f"{_tuple(known)} {'not in' if atom.negated else 'in'} {self.value(relation.rows)}")
            if premise:
                function.add(f"{premise} = {_tuple(known)}")
                function.locals.append(premise)
            return
        if not columns and relation.is_complete:
            rows = self.value(relation.rows)
        else:
            rows = f"{self.value(relation.index(columns).get)}({known[0] if len(known) == 1 else _tuple(known)}, ())"
        needed = names(variables(later)).union(*(part.injected for part in later if isinstance(part, Aggregation)))
        if atom.negated:
            function.require(f"not {rows}")
        elif (names(variables([atom])) - function.bound) & needed:
            self.scan(function, atom, rows)
        elif premise:
            self.scan(function, atom, f"{self.value(_first)}({rows})")
        else:
            function.require(rows)

    def scan(self, function: _Function, atom: Atom, rows: str) -> None:
        targets = _tuple(
            self.bind(function, term) if isinstance(term, Variable) and term.name not in function.bound else "_"
            for term in atom.arguments
        )
        premise = self.premises.get(id(atom))
        function.loop(premise or targets, rows)
        if premise:
            function.add(f"{targets} = {premise}")
            function.locals.append(premise)

    def scan_delta(self, function: _Function, atom: Atom) -> None:
        constants = {column: term for column, term in enumerate(atom.arguments) if isinstance(term, Constant)}
        tests = " and ".join(f"row[{column}] == {self.expression(term)}" for column, term in constants.items())
        self.scan(function, atom, f"[row for row in delta if {tests}]" if tests else "delta")

    def comparison(self, function: _Function, comparison: Comparison) -> None:
        if assigned := assignment(comparison, function.bound):
            function.add(f"{self.bind(function, assigned[0])} = {self.expression(assigned[1])}")
            return
        left, right = self.expression(comparison.left), self.expression(comparison.right)
        if comparison.operator in ("match", "!match"):
            function.require(f"{self.value(matches)}({left}, {right}) is {comparison.operator == 'match'}")
        else:
            operator = {"=": "==", "contains": "in", "!contains": "not in"}.get(comparison.operator)
            function.require(f"{left} {operator or comparison.operator} {right}")

    def range(self, function: _Function, literal: Range) -> None:
        values = self.value(numbers) + _tuple(map(self.expression, literal.arguments))
        if literal.result.name in function.bound:
            function.require(f"{self.expression(literal.result)} in {values}")
        else:
            function.loop(self.bind(function, literal.result), values)

    def aggregation(self, function: _Function, aggregation: Aggregation) -> None:
        injected = [self.identifier(name) for name in sorted(aggregation.injected)]
        counted = [aggregation.target] if aggregation.target else []
        if aggregation.operator in ("count", "sum"):
            counted += aggregation.counted
        collect = self.new_function(["found", *injected], aggregation.injected)
        innermost = self.join(collect, aggregation.body, [Atom("", tuple(counted), False, aggregation.at)])
        innermost.add(f"found.add({_tuple(map(self.expression, counted))})")
        fold = self.new_function(injected)
        fold.lines.insert(0, "@cache")
        fold.add(f"found = set(); {collect.name}{_tuple(['found', *injected])}")
        fold.add(f"return {self.value(_FOLDS[aggregation.operator])}(found)")
        if aggregation.result.name in function.bound:
            function.require(f"{self.expression(aggregation.result)} == {fold.name}{_tuple(injected)}")
        else:
            result = self.bind(function, aggregation.result)
            function.require(f"({result} := {fold.name}{_tuple(injected)}) is not None")

    def add_head(self, function: _Function) -> None:
        head = self.rule.head
        rows = self.value(self.relations[head.relation].rows)
        derivation = _tuple([self.value(self.rule), *self.premises.values()]) if self.proofs else "None"
        function.add(f"row = {_tuple(map(self.expression, head.arguments))}")
        function.add(f"if row not in {rows}: {rows}[row] = {derivation}; added(row)")


def _first(rows: Iterable[Row]) -> list[Row]:
    for row in rows:
        return [row]
    return []
