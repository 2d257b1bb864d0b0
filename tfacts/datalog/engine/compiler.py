"""Compiles a rule to a Python function of nested loops.

The generated text holds only names that are made here. Constants, relations and functors reach it as values, so no
text of a program is ever run as Python.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import Any

from tfacts.datalog.engine.budget import STRIDE, Budget
from tfacts.datalog.engine.functors import FUNCTORS, Undefined, matches, numbers, wrap
from tfacts.datalog.engine.grounding import assignment
from tfacts.datalog.engine.planner import RowsOf, bound_columns, plan
from tfacts.datalog.engine.relation import Columns, Relation
from tfacts.datalog.engine.syntax import (
    Aggregation,
    Atom,
    Cast,
    Comparison,
    Constant,
    Functor,
    Literal,
    Range,
    Rule,
    Term,
    Variable,
    names,
    variables,
)
from tfacts.diagnostics import InputError, Place

_MOST_LOOPS = 16  # Python refuses more than 20 nested blocks in a function
_FOLDS: dict[str, Callable[[set[Any]], int | None]] = {
    "count": len,
    "sum": lambda rows: wrap(sum(row[0] for row in rows)),
    "min": lambda values: min(values, default=None),
    "max": lambda values: max(values, default=None),
}


def generate(
    rule: Rule, driver: Atom | None, rows_of: RowsOf, budget: Budget, proofs: bool
) -> tuple[str, dict[str, Any]]:
    """The text that defines the function `f0`, and its globals.

    The function takes the members of the head's relation. With a `driver`, it also takes the rows that this atom
    ranges over, and a callback for each row that it adds: one variant of semi-naive evaluation.
    """
    compiler = _Compiler(rule, rows_of, budget, proofs)
    function = compiler.new_function(["found"] if driver is None else ["found", "delta", "added"])
    if driver is not None:
        compiler.scan_delta(function, driver)
    body = [literal for literal in rule.body if literal is not driver]
    compiler.add_head(compiler.join(function, body, names(variables([rule.head]))), driver is not None)
    return "\n".join(line for each in compiler.functions for line in each.lines), compiler.values


def _tuple(items: Iterable[str]) -> str:
    return f"({''.join(f'{item},' for item in items)})"


def _bare(items: Sequence[str]) -> str:
    return items[0] if len(items) == 1 else _tuple(items)


def _apply_partial(function: Callable[..., int | str], at: Place, *arguments: int | str) -> int | str:
    try:
        return function(*arguments)
    except Undefined as error:
        raise InputError(at, str(error)) from None


class _Deferred:
    """Stands in for an index until a rule first looks into it. Many rules never get that far."""

    def __init__(self, values: dict[str, Any], name: str, make: Callable[[], Any]) -> None:
        self._values, self._name, self._make = values, name, make

    def _real(self) -> Any:
        real = self._values[self._name] = self._make()
        return real

    def get(self, key: object) -> Any:
        return self._real().get(key)

    def __contains__(self, key: object) -> bool:
        return key in self._real()

    def __bool__(self) -> bool:
        return bool(self._real())


class _Function:
    """A function under construction. Each line is added at the deepest level so far."""

    def __init__(self, name: str, parameters: list[str], bound: set[str]) -> None:
        self.name = name
        self.lines = [f"def {name}({', '.join(parameters)}):", " global left"]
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

    def charge(self, rows: str, keyword: str = "if") -> None:
        self.add(f"{keyword} (left := left - len({rows})) < 0: left = spend(left, found)")


class _Compiler:
    def __init__(self, rule: Rule, rows_of: RowsOf, budget: Budget, proofs: bool) -> None:
        self.rule = rule
        self.rows_of = rows_of
        self.budget = budget
        self.proofs = proofs
        self.values: dict[str, Any] = {"left": STRIDE, "spend": partial(budget.spend_tries, rule.head.at)}
        self.functions: list[_Function] = []
        self.identifiers: dict[str, str] = {}
        premises = (literal for literal in rule.body if isinstance(literal, Atom) and not literal.negated)
        self.premises = {id(atom): f"p{index}" for index, atom in enumerate(premises)} if proofs else {}

    def value(self, value: object) -> str:
        name = f"k{len(self.values)}"
        self.values[name] = value
        return name

    def deferred(self, make: Callable[[], object]) -> str:
        return self.value(_Deferred(self.values, f"k{len(self.values)}", make))

    def identifier(self, variable: str) -> str:
        return self.identifiers.setdefault(variable, f"v{len(self.identifiers)}")

    def temporary(self) -> str:
        return self.identifier(str(len(self.identifiers)))

    def bind(self, function: _Function, variable: Variable) -> str:
        function.bound.add(variable.name)
        function.locals.append(self.identifier(variable.name))
        return function.locals[-1]

    def new_function(self, parameters: list[str], bound: Iterable[str] = ()) -> _Function:
        self.functions.append(_Function(f"f{len(self.functions)}", parameters, set(bound)))
        return self.functions[-1]

    def expressions(self, function: _Function, terms: Iterable[Term]) -> list[str]:
        return [self.expression(function, term) for term in terms]

    def expression(self, function: _Function, term: Term) -> str:
        """A name. Each call has a line of its own, since Python limits how deeply an expression nests."""
        if isinstance(term, Variable):
            return self.identifier(term.name)
        if isinstance(term, Constant):
            return self.value(term.value)
        if isinstance(term, Cast):
            return self.expression(function, term.term)
        assert isinstance(term, Functor)
        builtin, arguments, result = FUNCTORS[term.name], self.expressions(function, term.arguments), self.temporary()
        apply = partial(_apply_partial, builtin.function, term.at) if builtin.partial else builtin.function
        if term.name == "cat":
            self.charge_text(function, arguments)
        function.add(f"{result} = {self.value(apply)}{_tuple(arguments)}")
        if term.name == "substr":
            self.charge_text(function, [result])
        return result

    def charge_text(self, function: _Function, texts: Sequence[str]) -> None:
        spend = self.value(partial(self.budget.spend_characters, self.rule.head.at))
        function.add(f"{spend}(sum({_tuple(f'len({text})' for text in texts)}))")

    def join(self, function: _Function, body: Sequence[Literal], results: set[str]) -> _Function:
        """Add the loops and tests of a body. Returns the function in which they end."""
        for literal, binds_for_later in plan(body, function.bound, results, self.rows_of):
            if function.loops == _MOST_LOOPS:
                deeper = self.new_function(function.locals, function.bound)
                function.add(deeper.name + _tuple(function.locals))
                function = deeper
            if isinstance(literal, Atom):
                self.atom(function, literal, binds_for_later)
            elif isinstance(literal, Comparison):
                self.comparison(function, literal)
            elif isinstance(literal, Aggregation):
                self.aggregation(function, literal)
            else:
                self.range(function, literal)
        return function

    def atom(self, function: _Function, atom: Atom, binds_for_later: bool) -> None:
        rows_of = self.rows_of
        columns = bound_columns(atom, function.bound, with_constants=not (atom.negated or rows_of(atom).is_complete))
        key = _bare(self.expressions(function, (atom.arguments[column] for column in columns)))
        is_premise = id(atom) in self.premises
        if len(columns) == len(atom.arguments) or not (binds_for_later or is_premise):
            keys = self.deferred(lambda: rows_of(atom).keys(columns) if columns else rows_of(atom).rows)
            function.require(f"{'not ' * atom.negated}{f'{key} in {keys}' if columns else keys}")
            if is_premise:
                self.record_premise(function, atom, self.expressions(function, atom.arguments))
            return
        rows = self.look_up(function, rows_of(atom), columns, key, binds_for_later)
        self.scan(function, atom, rows if binds_for_later else f"{rows}[:1]")

    def look_up(self, function: _Function, relation: Relation, columns: Columns, key: str, is_charged: bool) -> str:
        if not columns:
            rows = self.value(relation.rows)
            if is_charged and (function.loops or function is not self.functions[0]):
                function.charge(rows)
            return rows
        function.require(f"rows := {self.deferred(partial(relation.index, columns))}.get({key})")
        function.add("if type(rows) is tuple: rows = (rows,)")
        if is_charged:
            function.charge("rows", "elif")
        return "rows"

    def scan(self, function: _Function, atom: Atom, rows: str) -> list[str]:
        """Gives the names of the cells."""
        cells = [
            self.bind(function, term)
            if isinstance(term, Variable) and term.name not in function.bound
            else self.temporary()
            for term in atom.arguments
        ]
        function.loop(_bare(cells), rows)
        if id(atom) in self.premises:
            self.record_premise(function, atom, cells)
        return cells

    def record_premise(self, function: _Function, atom: Atom, cells: Sequence[str]) -> None:
        function.add(f"{self.premises[id(atom)]} = {_tuple(cells)}")
        function.locals.append(self.premises[id(atom)])

    def scan_delta(self, function: _Function, atom: Atom) -> None:
        cells = self.scan(function, atom, "delta")
        for cell, term in zip(cells, atom.arguments, strict=True):
            if isinstance(term, Constant):
                function.require(f"{cell} == {self.value(term.value)}")

    def comparison(self, function: _Function, comparison: Comparison) -> None:
        if assigned := assignment(comparison, function.bound):
            value = self.expression(function, assigned[1])
            function.add(f"{self.bind(function, assigned[0])} = {value}")
            return
        left, right = self.expressions(function, (comparison.left, comparison.right))
        if comparison.operator in ("match", "!match"):
            function.require(f"{self.value(matches)}({left}, {right}) is {comparison.operator == 'match'}")
        else:
            operator = {"=": "==", "contains": "in", "!contains": "not in"}.get(comparison.operator)
            function.require(f"{left} {operator or comparison.operator} {right}")

    def range(self, function: _Function, literal: Range) -> None:
        arguments = self.expressions(function, literal.arguments)
        function.add(f"rows = {self.value(numbers)}{_tuple(arguments)}")
        if literal.result.name in function.bound:
            function.require(f"{self.identifier(literal.result.name)} in rows")
        else:
            function.add(f"if len(rows) > {STRIDE}: spend({STRIDE}, rows)")
            function.charge("rows")
            function.loop(self.bind(function, literal.result), "rows")

    def aggregation(self, function: _Function, aggregation: Aggregation) -> None:
        injected = [self.identifier(name) for name in sorted(aggregation.injected)]
        counted = [aggregation.target] if aggregation.target else []
        if aggregation.operator in ("count", "sum"):
            counted += aggregation.counted
        collect = self.new_function(["found", *injected], aggregation.injected)
        innermost = self.join(collect, aggregation.body, names(counted))
        cells = self.expressions(innermost, counted)
        innermost.add(f"found.add({_tuple(cells) if aggregation.operator == 'sum' else _bare(cells)})")
        fold = self.new_function(injected)
        fold.lines.insert(0, f"@{self.value(cache)}")
        fold.add(f"found = set(); {collect.name}{_tuple(['found', *injected])}")
        fold.add(f"return {self.value(_FOLDS[aggregation.operator])}(found)")
        if aggregation.result.name in function.bound:
            function.require(f"{self.identifier(aggregation.result.name)} == {fold.name}{_tuple(injected)}")
        else:
            result = self.bind(function, aggregation.result)
            function.require(f"({result} := {fold.name}{_tuple(injected)}) is not None")

    def add_head(self, function: _Function, is_variant: bool) -> None:
        row = _bare(self.expressions(function, self.rule.head.arguments))
        if not (is_variant or self.proofs):
            function.add(f"found[{row}] = None")
            return
        derivation = _tuple([self.value(self.rule), *self.premises.values()]) if self.proofs else "None"
        function.add(f"if (row := {row}) not in found: found[row] = {derivation}{'; added(row)' * is_variant}")
