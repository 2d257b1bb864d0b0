"""Parses tokens into statements. A rule with several heads or with disjunction becomes several rules."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from math import prod
from typing import TypeAlias, TypeVar

from tfacts.datalog.engine.functors import BITS, FUNCTORS, read_number
from tfacts.datalog.engine.lexer import Token
from tfacts.datalog.engine.syntax import (
    Aggregate,
    Atom,
    Cast,
    Column,
    Comparison,
    Constant,
    Declaration,
    Directive,
    Functor,
    Literal,
    Rule,
    Statement,
    Term,
    TypeDeclaration,
    Variable,
    Wildcard,
    check_nesting,
    unsupported,
)
from tfacts.support.diagnostics import InputError, Place

T = TypeVar("T")
Alternatives: TypeAlias = list[tuple[Literal, ...]]  # a disjunction of conjunctions

_LEVELS = ["lor", "lxor", "land", "bor", "bxor", "band", "bshl bshr bshru", "+ -", "* / %"]
_PRECEDENCE = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators.split()}
_PREFIXES = {"-": "unary -", "bnot": "bnot", "lnot": "lnot"}
_OPPOSITE = {"=": "!=", "<": ">=", ">": "<=", "match": "!match", "contains": "!contains"}
_OPPOSITE |= {opposite: operator for operator, opposite in _OPPOSITE.items()}
_BRACKETS = {"(": 1, "{": 1, ")": -1, "}": -1}
_AGGREGATES = {"count", "sum", "min", "max"}
_UNSUPPORTED_TERMS = {
    "[": "a record",
    "nil": "a record",
    "$": "an algebraic data type or a counter",
    "@": "a user-defined functor",
    "mean": "the aggregate 'mean'",
    **{name: f"the functor '{name}'" for name in ("ord", "autoinc", "to_float", "to_unsigned")},
}
_TERM_KEYWORDS = {*FUNCTORS, *_AGGREGATES, *_UNSUPPORTED_TERMS, "as", "range"}
_HINTS = {"btree", "brie", "inline", "no_inline", "magic", "no_magic", "overridable"}  # none changes a result
_RESERVED = {*_TERM_KEYWORDS, *_HINTS, *_PRECEDENCE, "true", "false", "match", "contains", "eqrel", "btree_delete"}
_RESERVED |= {"input", "output", "printsize", "stateful", "debug_delta", "recursive_iteration_cnt"}
_ESCAPES = dict(zip("\"'\\abfnrtv", "\"'\\\a\b\f\n\r\t\v", strict=True))
_MOST_ALTERNATIVES = 4096


def parse(tokens: list[Token]) -> list[Statement]:
    return list(_Parser(tokens).statements())


class _Parser:
    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens
        self.position = 0
        self.level = 0
        self.deepest = 0  # the level of the deepest part of the current term

    def nested(self, part: Callable[[], T]) -> T:
        self.level += 1
        check_nesting(self.level, self.tokens[self.position - 1].at)
        self.deepest = max(self.deepest, self.level)
        found = part()
        self.level -= 1
        return found

    @property
    def token(self) -> Token:
        return self.tokens[self.position]

    def following(self) -> str:
        return self.tokens[min(self.position + 1, len(self.tokens) - 1)].text

    def take(self) -> Token:
        self.position += 1
        return self.tokens[self.position - 1]

    def accept(self, text: str) -> bool:
        found = self.tokens[self.position].text == text
        self.position += found
        return found

    def expected(self, what: str) -> InputError:
        found = f"'{self.token.text}'" if self.token.text else "the end of the file"
        return InputError(self.token.at, f"expected {what}, found {found}")

    def expect(self, text: str) -> None:
        if not self.accept(text):
            raise self.expected(f"'{text}'")

    def name(self) -> Token:
        if self.token.kind != "name":
            raise self.expected("a name")
        return self.take()

    def new_name(self) -> Token:
        return _unreserved(self.name())

    def separated(self, item: Callable[[], T], separator: str = ",") -> tuple[T, ...]:
        items = [item()]
        while self.accept(separator):
            items.append(item())
        return tuple(items)

    def parenthesized(self, item: Callable[[], T]) -> tuple[T, ...]:
        self.expect("(")
        items = () if self.token.text == ")" else self.separated(item)
        if not self.accept(")"):
            raise self.expected("',' or ')'")
        return items

    def statements(self) -> Iterator[Statement]:
        while self.token.kind != "end":
            if self.token.kind != "directive":
                yield from self.rules()
                continue
            keyword = self.take()
            if keyword.text == ".decl":
                yield from self.declarations(keyword.doc)
            elif keyword.text == ".type":
                yield self.type_declaration()
            elif keyword.text in (".input", ".output", ".printsize"):
                relations = self.separated(self.name)
                parameters = dict(self.parenthesized(self.parameter)) if self.token.text == "(" else {}
                yield from (Directive(keyword.text[1:], name.text, parameters, name.at) for name in relations)
            elif keyword.text == ".plan":
                self.separated(self.skip_plan)
            else:
                raise unsupported(keyword.at, f"the directive '{keyword.text}'")

    def declarations(self, doc: str) -> Iterator[Declaration]:
        relations = self.separated(self.new_name)
        columns = self.parenthesized(self.column)
        while self.token.kind == "name" and self.following() != "(":
            if self.token.text not in _HINTS:
                raise unsupported(self.token.at, f"the qualifier '{self.token.text}'")
            self.take()
        return (Declaration(name.text, columns, doc, name.at) for name in relations)

    def column(self) -> Column:
        name = self.new_name()
        self.expect(":")
        return Column(name.text, self.name().text)

    def type_declaration(self) -> TypeDeclaration:
        name = self.name()
        if self.accept("<:"):
            return TypeDeclaration(name.text, True, (self.name().text,), name.at)
        if not self.accept("="):
            raise self.expected("'<:' or '='")
        if self.token.text == "[" or self.following() == "{":
            raise unsupported(self.token.at, "a record or algebraic data type")
        return TypeDeclaration(name.text, False, tuple(t.text for t in self.separated(self.name, "|")), name.at)

    def parameter(self) -> tuple[str, str]:
        key = self.name().text
        self.expect("=")
        if self.token.kind not in ("string", "name", "number"):
            raise self.expected("a value")
        return key, _unquote(self.take()) if self.token.kind == "string" else self.take().text

    def skip_plan(self) -> None:
        """The planner chooses the order of joins itself."""
        self.term()
        self.expect(":")
        self.parenthesized(self.term)

    def rules(self) -> list[Rule]:
        heads = self.separated(self.atom)
        if self.token.text == "<=":
            raise unsupported(self.token.at, "subsumption")
        has_body = self.accept(":-")
        bodies = self.disjunction() if has_body else [()]
        if not self.accept("."):
            raise self.expected("',', ';' or '.'" if has_body else "':-' or '.'")
        return [Rule(head, body) for head in heads for body in bodies]

    def atom(self) -> Atom:
        name = self.name()
        return Atom(name.text, self.parenthesized(self.term), False, name.at)

    def disjunction(self) -> Alternatives:
        return [body for part in self.separated(self.conjunction, ";") for body in part]

    def conjunction(self) -> Alternatives:
        at = self.token.at
        return _conjoin(list(self.separated(self.condition)), at)

    def condition(self) -> Alternatives:
        token = self.token
        if self.accept("!"):
            negated = self.nested(self.condition)
            return _conjoin([[(_negate(literal),) for literal in body] for body in negated], token.at)
        if token.text == "(" and not self.opens_term():
            self.take()
            alternatives = self.nested(self.disjunction)
            self.expect(")")
            return alternatives
        if token.text in ("true", "false"):
            zero = Constant(0, self.take().at)
            return [(Comparison("=" if token.text == "true" else "!=", zero, zero, token.at),)]
        if token.text in ("match", "contains"):
            self.take()
            arguments = self.parenthesized(self.term)
            if len(arguments) != 2:
                raise InputError(token.at, f"'{token.text}' takes 2 arguments, not {len(arguments)}")
            return [(Comparison(token.text, arguments[0], arguments[1], token.at),)]
        if token.kind == "name" and token.text not in _TERM_KEYWORDS and self.following() == "(":
            return [(self.atom(),)]
        left = self.term()
        if self.token.kind != "punctuation" or self.token.text not in _OPPOSITE:
            raise self.expected("a comparison")
        operator = self.take()
        return [(Comparison(operator.text, left, self.term(), operator.at),)]

    def group(self) -> Iterator[tuple[int, str]]:
        """From this `(` to its `)`, the position and text of each token that is in no further brackets."""
        depth = 0
        for index in range(self.position, len(self.tokens) - 1):
            text = self.tokens[index].text
            depth += _BRACKETS.get(text, 0)
            if depth <= 1:
                yield index, text
            if depth == 0:
                return

    def opens_term(self) -> bool:
        """Whether this `(` opens arithmetic, not a group of conditions: an operator follows its `)`."""
        *_, (end, _) = self.group()
        after = self.tokens[end + 1].text
        return after in _PRECEDENCE or after in _OPPOSITE or after == "^"

    def opens_list(self) -> bool:
        """Tells the functor `min(a, b)` from the aggregate `min (a) : ...`."""
        return any(text == "," for _, text in self.group())

    def term(self, lowest: int = 0) -> Term:
        outer, self.deepest = self.deepest, self.level
        left = self.prefixed()
        while (precedence := _PRECEDENCE.get(self.token.text, -1)) >= lowest:
            operator = self.take()
            self.deepest += 1  # The left operand becomes one level deeper.
            check_nesting(self.deepest, operator.at)
            left = Functor(operator.text, (left, self.nested(partial(self.term, precedence + 1))), operator.at)
        self.deepest = max(outer, self.deepest)
        return left

    def prefixed(self) -> Term:
        token = self.token
        if token.text in _PREFIXES:
            self.take()
            if token.text == "-" and self.token.kind == "number" and self.following() != "^":
                return _number(self.take(), -1)
            return Functor(_PREFIXES[token.text], (self.nested(self.prefixed),), token.at)
        base = self.primary()
        return Functor("^", (base, self.nested(self.prefixed)), token.at) if self.accept("^") else base

    def primary(self) -> Term:
        token = self.token
        if token.text in _UNSUPPORTED_TERMS:
            raise unsupported(token.at, _UNSUPPORTED_TERMS[token.text])
        if token.kind == "number":
            return _number(self.take(), 1)
        if token.kind == "string":
            return Constant(_unquote(self.take()), token.at)
        if self.accept("("):
            inner = self.nested(self.term)
            self.expect(")")
            return inner
        if token.kind != "name":
            raise self.expected("a variable, a constant or an expression")
        self.take()
        if token.text == "as":
            self.expect("(")
            inner = self.nested(self.term)
            self.expect(",")
            type_name = self.name().text
            self.expect(")")
            return Cast(inner, type_name, token.at)
        if self.token.text == "(" and (token.text not in _AGGREGATES or self.opens_list()):
            return Functor(token.text, self.parenthesized(partial(self.nested, self.term)), token.at)
        if token.text in _AGGREGATES:
            return self.nested(partial(self.aggregate, token))
        return Wildcard(token.at) if token.text == "_" else Variable(_unreserved(token).text, token.at)

    def aggregate(self, operator: Token) -> Aggregate:
        target = None if operator.text == "count" else self.term()
        self.expect(":")
        if not self.accept("{"):
            return Aggregate(operator.text, target, (self.atom(),), operator.at)
        bodies = self.disjunction()
        self.expect("}")
        if len(bodies) > 1:
            raise InputError(operator.at, "an aggregate cannot hold a disjunction; give it a relation of its own")
        return Aggregate(operator.text, target, bodies[0], operator.at)


def _unreserved(name: Token) -> Token:
    if name.text in _RESERVED:
        raise InputError(name.at, f"'{name.text}' is a reserved word of Soufflé; choose another name")
    return name


def _conjoin(parts: list[Alternatives], at: Place) -> Alternatives:
    if prod(map(len, parts)) > _MOST_ALTERNATIVES:
        raise InputError(at, f"this expands to more than {_MOST_ALTERNATIVES} rules; name some of its disjunctions")
    return [tuple(literal for body in choice for literal in body) for choice in product(*parts)]


def _negate(literal: Literal) -> Literal:
    if isinstance(literal, Comparison):
        return literal._replace(operator=_OPPOSITE[literal.operator])
    assert isinstance(literal, Atom)
    return literal._replace(negated=not literal.negated)


def _number(token: Token, sign: int) -> Constant:
    if (value := read_number(token.text, sign)) is None:
        raise InputError(token.at, f"{token.text} does not fit in a {BITS}-bit number")
    return Constant(value, token.at)


def _unquote(token: Token) -> str:
    def unescape(match: re.Match[str]) -> str:
        if match[1] not in _ESCAPES:
            raise InputError(token.at, f"unknown escape '{match[0]}'; write a backslash as '\\\\'")
        return _ESCAPES[match[1]]

    return re.sub(r"\\(.)", unescape, token.text[1:-1], flags=re.DOTALL)
