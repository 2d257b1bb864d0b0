"""Compiles a rule to a Python function of nested loops.

The generated text holds only names that are made here. Constants, relations and functors reach it as values, so no
text of a program is ever run as Python.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import Any

from tfacts.datalog.engine.budget import STRIDE, Budget
from tfacts.datalog.engine.functors import FUNCTORS, INLINED, Undefined, checked, matches, numbers
from tfacts.datalog.engine.grounding import assignment
from tfacts.datalog.engine.planner import RowsOf, bound_columns, is_worth_projecting, narrowest_key, plan
from tfacts.datalog.engine.relation import Columns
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
    positive_atoms,
    variables,
)
from tfacts.support.diagnostics import InputError, Place

_MOST_LOOPS = 16  # Python refuses more than 20 nested blocks in a function
_FOLDS: dict[str, Callable[[set[Any]], int | None]] = {
    "count": len,
    "sum": lambda rows: checked(sum(row[0] for row in rows)),
    "min": lambda values: min(values, default=None),
    "max": lambda values: max(values, default=None),
}


def generate(
    rule: Rule, driver: Atom | None, rows_of: RowsOf, budget: Budget, proofs: bool
) -> tuple[str, dict[str, Any]]:
    """The text that defines the function `f0`, and its globals.

    The function takes the members of the head's relation. With a `driver` it is one variant of semi-naive evaluation:
    it also takes a callback for each row that it adds, and the list, start and stop that this atom ranges over, and
    returns how far it came.
    """
    compiler = _Compiler(rule, rows_of, budget, proofs)
    function = compiler.new_function(["found"] if driver is None else ["found", "added", "source", "seen", "stop"])
    if driver is not None:
        compiler.scan_new_rows(function, driver)
    body = [literal for literal in rule.body if literal is not driver]
    compiler.add_head(compiler.join(function, body, names(variables([rule.head]))), driver is not None)
    if driver is not None:
        function.lines.append(" return seen")
    return "\n".join(line for each in compiler.functions for line in each.lines), compiler.values


def _tuple(items: Iterable[str]) -> str:
    return f"({''.join(f'{item},' for item in items)})"


def _bare(items: Sequence[str]) -> str:
    return items[0] if len(items) == 1 else _tuple(items)


def _apply_partial(function: Callable[..., object], at: Place, *arguments: object) -> object:
    try:
        return function(*arguments)
    except Undefined as error:
        raise InputError(at, str(error)) from None


class _Deferred:
    """Stands in for a global of the generated code until its first use. Many rules never get that far."""

    def __init__(self, values: dict[str, Any], make: Callable[[], Any], scan: Callable[[Any], Any] | None) -> None:
        self.name = f"k{len(values)}"
        self._values, self._make, self._scan = values, make, scan
        values[self.name] = self

    def _real(self) -> Any:
        real = self._values[self.name] = self._make()
        return real

    def get(self, key: object) -> Any:
        rows = self._scan(key) if self._scan else None
        return self._real().get(key) if rows is None else rows

    def __contains__(self, key: object) -> bool:
        return key in self._real()

    def __bool__(self) -> bool:
        return bool(self._real())


class _Function:
    """A function under construction. Each line is added at the deepest level so far."""

    def __init__(self, name: str, parameters: list[str], bound: set[str]) -> None:
        self.name = name
        self.lines = [f"def {name}({', '.join(parameters)}):", " global left, room"]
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
        self.proofs = proofs
        self.values: dict[str, Any] = {
            "left": STRIDE,
            "spend": partial(budget.spend_tries, rule.head.at),
            "room": STRIDE,
            "spend_room": partial(budget.spend_characters, rule.head.at),
        }
        self.functions: list[_Function] = []
        self.identifiers: dict[str, str] = {}
        self.premises = {id(atom): f"p{index}" for index, atom in enumerate(positive_atoms(rule))} if proofs else {}

    def value(self, value: object) -> str:
        name = f"k{len(self.values)}"
        self.values[name] = value
        return name

    def deferred(self, make: Callable[[], object], scan: Callable[[Any], Any] | None = None) -> str:
        return _Deferred(self.values, make, scan).name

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
        """Return a name for the term's value. Each call gets its own line, since Python limits nesting."""
        if isinstance(term, Variable):
            return self.identifier(term.name)
        if isinstance(term, Constant):
            return self.value(term.value)
        if isinstance(term, Cast):
            return self.expression(function, term.term)
        assert isinstance(term, Functor)
        builtin, arguments, result = FUNCTORS[term.name], self.expressions(function, term.arguments), self.temporary()
        if term.name in INLINED:
            check = self.value(partial(_apply_partial, checked, term.at))
            function.add(f"{result} = {INLINED[term.name].format(*arguments)}")
            function.add(f"if not -0x3FFFFFFF < {result} < 0x3FFFFFFF: {check}({result})")  # Small ones compare faster.
            return result
        apply = partial(_apply_partial, builtin.function, term.at) if builtin.partial else builtin.function
        if term.name == "cat":
            self.charge_text(function, arguments)
        function.add(f"{result} = {self.value(apply)}{_tuple(arguments)}")
        if term.name == "substr":
            self.charge_text(function, [result])
        return result

    def charge_text(self, function: _Function, texts: Sequence[str]) -> None:
        size = f"len({texts[0]})" if len(texts) == 1 else f"sum({_tuple(f'len({text})' for text in texts)})"
        function.add(f"if (room := room - {size}) < 0: room = spend_room(room)")

    def join(self, function: _Function, body: Sequence[Literal], results: set[str]) -> _Function:
        """Add the loops and tests of a body. Returns the function in which they end."""
        for literal, needed in plan(body, function.bound, results, self.rows_of):
            if function.loops == _MOST_LOOPS:
                deeper = self.new_function(function.locals, function.bound)
                function.add(deeper.name + _tuple(function.locals))
                function = deeper
            if isinstance(literal, Atom):
                self.atom(function, literal, needed)
            elif isinstance(literal, Comparison):
                self.comparison(function, literal)
            elif isinstance(literal, Aggregation):
                self.aggregation(function, literal)
            else:
                self.range(function, literal)
        return function

    def atom(self, function: _Function, atom: Atom, needed: set[str]) -> None:
        is_complete = atom.negated or self.rows_of(atom).is_complete
        columns = bound_columns(atom, function.bound, with_constants=not is_complete)
        if len(columns) == len(atom.arguments) or not (needed or id(atom) in self.premises):
            self.test(function, atom, columns)
        elif columns:
            self.look_up(function, atom, columns, needed)
        else:
            self.scan(function, atom, needed)

    def key(self, function: _Function, atom: Atom, columns: Columns) -> str:
        return _bare(self.expressions(function, (atom.arguments[column] for column in columns)))

    def test(self, function: _Function, atom: Atom, columns: Columns) -> None:
        rows_of = self.rows_of  # a negated relation is evaluated only if the rule comes to it
        if columns:
            condition = f"{self.key(function, atom, columns)} in {self.deferred(lambda: rows_of(atom).keys(columns))}"
        else:
            condition = self.deferred(lambda: rows_of(atom).rows)
        function.require(f"not {condition}" if atom.negated else condition)
        if id(atom) in self.premises:
            self.record_premise(function, atom, self.expressions(function, atom.arguments))

    def look_up(self, function: _Function, atom: Atom, columns: Columns, needed: set[str]) -> None:
        relation = self.rows_of(atom)
        indexed = narrowest_key(relation, columns) if needed else columns
        index = self.deferred(partial(relation.index, indexed), partial(relation.scanned, indexed))
        function.require(f"rows := {index}.get({self.key(function, atom, indexed)})")
        function.add("if type(rows) is tuple: rows = (rows,)")
        if needed:
            function.charge("rows", "elif")
        cells = self.cells(function, atom.arguments)
        function.loop(_bare(cells), "rows" if needed else "rows[:1]")
        self.match(function, atom, cells, [column for column in columns if column not in indexed])

    def scan(self, function: _Function, atom: Atom, needed: set[str]) -> None:
        relation, terms = self.rows_of(atom), atom.arguments
        wanted = bound_columns(atom, needed)
        if id(atom) not in self.premises and is_worth_projecting(relation, wanted):
            rows, terms = self.value(relation.keys(wanted)), tuple(terms[column] for column in wanted)
        else:
            rows = self.value(relation.rows) + ("[:1]" if not needed else "" if relation.is_complete else "[:]")
        if function.loops or function is not self.functions[0]:
            function.charge(rows)
        cells = self.cells(function, terms)
        function.loop(_bare(cells), rows)
        self.match(function, atom, cells, ())

    def scan_new_rows(self, function: _Function, atom: Atom) -> None:
        # The list may grow meanwhile, so a rule that feeds itself follows a long chain in one call.
        function.add("while seen < stop and seen < len(source):")
        function.loops += 1
        constants, cells = bound_columns(atom, set(), with_constants=True), self.cells(function, atom.arguments)
        function.add(f"{_bare(cells)} = source[seen]; seen += 1")
        self.match(function, atom, cells, constants)

    def cells(self, function: _Function, terms: Iterable[Term]) -> list[str]:
        """Names for the cells of a row. They bind the variables that are new."""
        return [
            self.bind(function, term)
            if isinstance(term, Variable) and term.name not in function.bound
            else self.temporary()
            for term in terms
        ]

    def match(self, function: _Function, atom: Atom, cells: Sequence[str], unchecked: Iterable[int]) -> None:
        for column in unchecked:
            function.require(f"{cells[column]} == {self.expression(function, atom.arguments[column])}")
        if id(atom) in self.premises:
            self.record_premise(function, atom, cells)

    def record_premise(self, function: _Function, atom: Atom, cells: Sequence[str]) -> None:
        function.add(f"{self.premises[id(atom)]} = {_tuple(cells)}")
        function.locals.append(self.premises[id(atom)])

    def comparison(self, function: _Function, comparison: Comparison) -> None:
        if assigned := assignment(comparison, function.bound):
            value = self.expression(function, assigned[1])
            function.add(f"{self.bind(function, assigned[0])} = {value}")
            return
        left, right = self.expressions(function, (comparison.left, comparison.right))
        if comparison.operator in ("match", "!match"):
            test = self.value(partial(_apply_partial, matches, self.rule.head.at))
            function.require(f"{test}({left}, {right}) is {comparison.operator == 'match'}")
        else:
            operator = {"=": "==", "contains": "in", "!contains": "not in"}.get(comparison.operator)
            function.require(f"{left} {operator or comparison.operator} {right}")

    def range(self, function: _Function, literal: Range) -> None:
        arguments = self.expressions(function, literal.arguments)
        function.add(f"rows = {self.value(numbers)}{_tuple(arguments)}")
        if literal.result.name in function.bound:
            function.require(f"{self.identifier(literal.result.name)} in rows")
        else:
            function.add(f"rows = rows[:{sys.maxsize}]")  # A longer range has no `len`, and is past the budget too.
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
        fold.add(f"return {self.value(partial(_apply_partial, _FOLDS[aggregation.operator], aggregation.at))}(found)")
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
