"""Compiles a rule to a Python function of nested loops.

The generated text holds only names that are made here. Constants and relations reach it as values, so no
text of a program is ever run as Python.
"""

from __future__ import annotations

import marshal
import sys
from collections.abc import Container, Iterable, Sequence
from functools import lru_cache
from types import CodeType

from tfacts.datalog.engine.budget import STRIDE
from tfacts.datalog.engine.choices import Ask, best_lead, is_worth_projecting, selection_of
from tfacts.datalog.engine.functors import FUNCTORS, INLINED
from tfacts.datalog.engine.grounding import assignment
from tfacts.datalog.engine.linking import FUNCTOR_NAMES, Lookup, Recursion, Scan
from tfacts.datalog.engine.planner import bound_columns, plan
from tfacts.datalog.engine.program import Program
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
    places_of,
    positive_atoms,
    variables,
)
from tfacts.support.diagnostics import Place

_MOST_LOOPS = 16  # Python refuses more than 20 nested blocks in a function


def generate(
    rule: Rule, driver: int | None, growing: Container[str], program: Program, ask: Ask, proofs: bool
) -> bytes:
    """The marshalled `Code`. `driver` is a position in the body.

    The function takes the members of the head's relation. With a `driver` it is one variant of semi-naive evaluation:
    it also takes a callback for each row that it adds, and the list, start and stop that this atom ranges over, and
    returns how far it came.
    """
    compiler = _Compiler(rule, growing, program, ask, proofs)
    function = compiler.new_function(["found"] if driver is None else ["found", "added", "source", "seen", "stop"])
    if driver is not None:
        atom = rule.body[driver]
        assert isinstance(atom, Atom)
        compiler.scan_new_rows(function, atom)
    body = [literal for position, literal in enumerate(rule.body) if position != driver]
    compiler.add_head(compiler.join(function, body, names(variables([rule.head]))), driver is not None)
    if driver is not None:
        function.lines.append(" return seen")
    text = "\n".join(line for each in compiler.functions for line in each.lines)
    return marshal.dumps((_compiled(text), compiler.constants, compiler.scans, compiler.lookups, compiler.recursions))


@lru_cache(maxsize=2048)
def _compiled(text: str) -> CodeType:
    return compile(text, "<rule>", "exec")


def _tuple(items: Iterable[str]) -> str:
    return f"({''.join(f'{item},' for item in items)})"


def _bare(items: Sequence[str]) -> str:
    return items[0] if len(items) == 1 else _tuple(items)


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

    def loop(self, header: str) -> None:
        self.add(f"{header}:")
        self.loops += 1

    def require(self, condition: str) -> None:
        self.add(f"if not ({condition}): {'continue' if self.loops else 'return'}")

    def charge(self, tries: str, condition: str = "if") -> None:
        self.add(f"{condition} (left := left - {tries}) < 0: left = budget.spend_tries(places[0], left, found)")


class _Compiler:
    def __init__(self, rule: Rule, growing: Container[str], program: Program, ask: Ask, proofs: bool) -> None:
        self.rule = rule
        self.growing = growing
        self.program = program
        self.ask = ask
        self.proofs = proofs
        self.places = places_of(rule)
        self.constants: dict[str, int | str] = {}
        self.scans: list[Scan] = []
        self.lookups: list[Lookup] = []
        self.recursions: list[Recursion] = []
        self.functions: list[_Function] = []
        self.identifiers: dict[str, str] = {}
        self.premises = {id(atom): f"p{index}" for index, atom in enumerate(positive_atoms(rule))} if proofs else {}

    def value(self, value: int | str) -> str:
        name = f"k{len(self.constants)}"
        self.constants[name] = value
        return name

    def place(self, at: Place) -> str:
        return f"places[{self.places.index(at)}]"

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
            check = f"apply(checked, {self.place(term.at)}, {result})"
            function.add(f"{result} = {INLINED[term.name].format(*arguments)}")
            function.add(f"if not -0x3FFFFFFF < {result} < 0x3FFFFFFF: {check}")  # Small ones compare faster.
            return result
        if term.name == "cat":
            self.charge_text(function, arguments)
        if builtin.partial:
            function.add(f"{result} = apply{_tuple([FUNCTOR_NAMES[term.name], self.place(term.at), *arguments])}")
        else:
            function.add(f"{result} = {FUNCTOR_NAMES[term.name]}{_tuple(arguments)}")
        if term.name == "substr":
            self.charge_text(function, [result])
        return result

    def charge_text(self, function: _Function, texts: Sequence[str]) -> None:
        size = f"len({texts[0]})" if len(texts) == 1 else f"sum({_tuple(f'len({text})' for text in texts)})"
        function.add(f"if (room := room - {size}) < 0: room = budget.spend_characters(places[0], room)")

    def join(self, function: _Function, body: Sequence[Literal], results: set[str]) -> _Function:
        """Add the loops and tests of a body. Returns the function in which they end."""
        for literal, needed in plan(body, function.bound, results, self.growing, self.ask):
            if function.loops == _MOST_LOOPS:
                deeper = self.new_function(function.locals, function.bound)
                function.add(deeper.name + _tuple(function.locals))
                function = deeper
            if isinstance(literal, Atom) and literal.relation in self.growing:
                self.growing_atom(function, literal, needed)
            elif isinstance(literal, Atom):
                self.complete_atom(function, literal, needed)
            elif isinstance(literal, Comparison):
                self.comparison(function, literal)
            elif isinstance(literal, Aggregation):
                self.aggregation(function, literal)
            else:
                self.range(function, literal)
        return function

    def complete_atom(self, function: _Function, atom: Atom, needed: set[str]) -> None:
        """Its selection has only the rows with the atom's constants."""
        columns = bound_columns(atom, function.bound)
        if needed and not columns:
            self.scan(function, atom, needed)
            return
        position, following, cells, conditions = self.look_up(function, atom, columns)
        if needed:
            function.loop(f"while (current := {position}) >= 0")
            function.charge("1", f"if ({position} := {following}[current]) >= 0 and")
            for column, value in conditions:
                function.require(f"{column}[current] == {value}")
            self.read(function, atom, [f"{column}[current]" for column in cells], needed)
            return
        if conditions:
            differs = " or ".join(f"{column}[{position}] != {value}" for column, value in conditions)
            function.add(f"while {position} >= 0 and ({differs}): {position} = {following}[{position}]")
        function.require(f"{position} < 0" if atom.negated else f"{position} >= 0")
        self.read(function, atom, [f"{column}[{position}]" for column in cells], needed)

    def look_up(
        self, function: _Function, atom: Atom, columns: Columns
    ) -> tuple[str, str, list[str], list[tuple[str, str]]]:
        """Find the start of a chain of rows; see `Index`.

        Returns the names of that position, of the chains and of the columns, and each column that is still to be
        compared, with its value.
        """
        selection, number = selection_of(atom), len(self.lookups)
        bases, declared = self.program.column_bases(atom.relation), self.program.declarations[atom.relation].columns
        numeric = tuple(column for column in columns if bases[column] == "number")
        # Without the rows to go by: a plain number is mostly a position, and later columns tend to be more specific.
        lead = max(numeric, key=lambda column: (declared[column].type != "number", column), default=None)
        if len(numeric) > 1 and not atom.negated:  # A negated relation is evaluated only if the rule comes to it.
            lead = self.ask(best_lead, selection, numeric, usually=lead)
        get, slots, size, following = (f"{name}{number}" for name in ("get", "slots", "size", "following"))
        cells = [f"c{number}_{column}" for column in range(len(bases))]
        self.lookups.append(((get, slots, size, following, *cells), selection, columns, lead))
        key = {column: self.expression(function, atom.arguments[column]) for column in columns}
        position, hashed = self.temporary(), f"{get}({_bare(list(key.values()))}, -1)"
        if lead is None:
            function.add(f"{position} = {hashed}")
            return position, following, cells, []
        slot, is_slotted = f"{slots}[{key[lead]}]", f"0 <= {key[lead]} < {size}"
        if len(columns) == 1:
            function.add(f"{position} = {slot} if {is_slotted} else {hashed}")
        else:
            function.add(f"if not {is_slotted} or ({position} := {slot}) < -1: {position} = {hashed}")
        return position, following, cells, [(cells[column], key[column]) for column in columns if column != lead]

    def read(self, function: _Function, atom: Atom, cells: Sequence[str], needed: set[str]) -> None:
        for term, cell in zip(atom.arguments, cells, strict=True):
            if isinstance(term, Variable) and term.name in needed:
                function.add(f"{self.bind(function, term)} = {cell}")
        self.record_premise(function, atom, cells)

    def scan(self, function: _Function, atom: Atom, needed: set[str]) -> None:
        selection, size, every = selection_of(atom), f"s{len(self.scans)}", range(len(atom.arguments))
        wanted = tuple(every) if id(atom) in self.premises else bound_columns(atom, needed)
        is_projected = len(wanted) < len(every) and self.ask(is_worth_projecting, selection, wanted, usually=False)
        columns = [f"{size}_{column}" for column in (wanted if is_projected else every)]
        self.scans.append(((size, *columns), selection, wanted if is_projected else None))
        if function.loops or function is not self.functions[0]:
            function.charge(size)
        cells = self.cells(function, (atom.arguments[column] for column in wanted))
        rows = _bare([f"{size}_{column}" for column in wanted])
        function.loop(f"for {_bare(cells)} in {'zip' * (len(wanted) > 1)}{rows}")
        self.record_premise(function, atom, cells)

    def growing_atom(self, function: _Function, atom: Atom, needed: set[str]) -> None:
        columns, keys = bound_columns(atom, function.bound, with_constants=True), f"r{len(self.recursions)}"
        self.recursions.append((keys, atom.relation, columns))
        values = self.expressions(function, (atom.arguments[column] for column in columns))
        if len(columns) == len(atom.arguments) or not (needed or id(atom) in self.premises):
            function.require(f"{_bare(values)} in {keys}" if columns else keys)
            self.record_premise(function, atom, values)
            return
        if columns:
            function.require(f"rows := {keys}.get({_bare(values)})")
            function.add("if type(rows) is tuple: rows = (rows,)")
            if needed:
                function.charge("len(rows)", "elif")
        else:
            function.add(f"rows = {keys}[:{'' if needed else 1}]")
            function.charge("len(rows)")
        cells = self.cells(function, atom.arguments)
        function.loop(f"for {_bare(cells)} in {'rows' if needed else 'rows[:1]'}")
        self.record_premise(function, atom, cells)

    def scan_new_rows(self, function: _Function, atom: Atom) -> None:
        # The list may grow meanwhile, so a rule that feeds itself follows a long chain in one call.
        function.loop("while seen < stop and seen < len(source)")
        constants, cells = bound_columns(atom, set(), with_constants=True), self.cells(function, atom.arguments)
        function.add(f"{_bare(cells)} = source[seen]; seen += 1")
        for column in constants:
            function.require(f"{cells[column]} == {self.expression(function, atom.arguments[column])}")
        self.record_premise(function, atom, cells)

    def cells(self, function: _Function, terms: Iterable[Term]) -> list[str]:
        """Names for the cells of a row. They bind the variables that are new."""
        return [
            self.bind(function, term)
            if isinstance(term, Variable) and term.name not in function.bound
            else self.temporary()
            for term in terms
        ]

    def record_premise(self, function: _Function, atom: Atom, cells: Sequence[str]) -> None:
        if id(atom) in self.premises:
            function.add(f"{self.premises[id(atom)]} = {_tuple(cells)}")
            function.locals.append(self.premises[id(atom)])

    def comparison(self, function: _Function, comparison: Comparison) -> None:
        if assigned := assignment(comparison, function.bound):
            value = self.expression(function, assigned[1])
            function.add(f"{self.bind(function, assigned[0])} = {value}")
            return
        left, right = self.expressions(function, (comparison.left, comparison.right))
        if comparison.operator in ("match", "!match"):
            function.require(f"apply(matches, places[0], {left}, {right}) is {comparison.operator == 'match'}")
        else:
            operator = {"=": "==", "contains": "in", "!contains": "not in"}.get(comparison.operator)
            function.require(f"{left} {operator or comparison.operator} {right}")

    def range(self, function: _Function, literal: Range) -> None:
        arguments = self.expressions(function, literal.arguments)
        function.add(f"rows = numbers{_tuple(arguments)}")
        if literal.result.name in function.bound:
            function.require(f"{self.identifier(literal.result.name)} in rows")
        else:
            function.add(f"rows = rows[:{sys.maxsize}]")  # A longer range has no `len`, and is past the budget too.
            function.add(f"if len(rows) > {STRIDE}: budget.spend_tries(places[0], {STRIDE}, rows)")
            function.charge("len(rows)")
            function.loop(f"for {self.bind(function, literal.result)} in rows")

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
        fold.lines.insert(0, "@cache")
        fold.add(f"found = set(); {collect.name}{_tuple(['found', *injected])}")
        fold.add(f"return apply(fold_{aggregation.operator}, {self.place(aggregation.at)}, found)")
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
        derivation = _tuple(["rule", *self.premises.values()]) if self.proofs else "None"
        function.add(f"if (row := {row}) not in found: found[row] = {derivation}{'; added(row)' * is_variant}")
