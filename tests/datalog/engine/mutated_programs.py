"""Programs that use the whole subset, changes to them, and what must hold of any outcome. The fuzzer shares these."""

import re

from tfacts.datalog.engine import Database, load_program
from tfacts.datalog.engine.fact_files import file_format
from tfacts.datalog.engine.proofs import Goal, Prover
from tfacts.datalog.outline import Outline
from tfacts.support.diagnostics import InputError
from tfacts.support.files import as_source

_START = """.decl e, p(a: number, b: number) .decl r, q(a: number) .decl s(t: symbol) .decl z()
e(1, 2). e(2, 3). e(3, 1). e(2, 4). q(2). s("ab"). s("é").
"""
PROGRAMS = [
    _START + rules
    for rules in (
        "p(x, y) :- e(x, y). p(x, w) :- p(x, y), p(y, w). r(x) :- p(x, x), !q(x). z() :- p(_, 4), !e(4, _).",
        "r(0). r(x + 1), p(x, x * 2) :- r(x), x < 9, (q(x); !(x = 5; e(x, 3))). r(y) :- p(1, y), z(). z().",
        "r(n) :- n = count : e(_, _). p(x, n) :- q(x), n = sum y : { e(x, y), y > 0 }. r(x) :- _ = min y : e(x, y).",
        "p(x, m) :- m = max (c) : { e(x, _), c = count : { e(y, _), y <= x } }. r(min(x, y)) :- e(x, y), true.",
        "r(-x ^ 2 / y % 3) :- e(x, y). r(bnot x band 0xF bshl 0b1 lor 0) :- x = range(5, 0, -2), x != 3.",
        's(cat(t, to_string(x))) :- s(t), q(x), strlen(t) < 4, match("[[:alpha:]].*", t), !contains("\\n", t).',
        'r(to_number(substr("a12", x, 1))) :- q(x). /* a */ // b\n/// c\n.decl i(a: number) btree r(x) :- i(x).',
        ".type A <: number .type B <: A .type C = A | B .decl t(c: C) t(as(x, B)) :- q(x). r(x) :- t(x). .plan 0:(1)",
        '#pragma once\n.input p(IO=file, delimiter=",") .output r, s .printsize z r(x) :- p(x, _), p(_, x).',
    )
]
_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*"|[.#]?[a-z]{3,}|\w+|:-|[<>!]=|<:|\S')
_WORDS = sorted({*_TOKEN.findall(" ".join(PROGRAMS)), "2147483647", '""', '"("', "#include", "1.5", "\\", "\0"})


def mutated(text, random):
    for _ in range(random.choice([1, 1, 2, 3])):
        tokens = list(_TOKEN.finditer(text))
        if not tokens:
            return random.choice(PROGRAMS)
        token = max(random.choices(tokens, k=3), key=re.Match.start)  # the rules are at the end
        donor = random.choice(PROGRAMS)[len(_START) :]
        alike = [word for word in _WORDS if _kind(word) == _kind(token[0])] or _WORDS
        opening = random.choice([":-", "{"])
        atom = random.choice(re.findall(r"!?\w+\([^()]*\)", donor))
        text = random.choice(
            [
                *(text[: token.start()] + new + text[token.end() :] for new in random.choices(alike, k=4)),
                text[: token.start()] + text[token.end() :],
                f"{text[: token.start()]} {random.choice(_WORDS)} {text[token.start() :]}",
                text[: token.start()] + text[token.start() :].replace(opening, f"{opening} {atom},", 1),
                f"{text}\n{donor}",
            ]
        )
    return text


def _kind(word):
    return "value" if word in "xywmnct_" or word[0].isdigit() else "word" if word[0].isalpha() else word[0] == '"'


def check_outcome(content):
    """Whether the program ran. With proofs and without it gives the same rows, and each row has its premises."""
    source = as_source("p.dl", content)
    try:
        Outline([source])
        program = load_program(source)
        for directive in program.directives:
            file_format(directive)
        plain, proved = (Database(program, lambda name: (), proofs=proofs) for proofs in (False, True))
        results = {name: (set(plain[name]), set(proved[name])) for name in program.declarations}
    except InputError as error:
        assert re.match(r".+:\d+:\d+: error: ", str(error)), str(error)
        return False
    prover = Prover(proved)
    for name, (rows, proved_rows) in results.items():
        assert rows == proved_rows
        for fact in (Goal(name, row) for row in sorted(rows)[:3]):
            assert all(premise.cells in results[premise.relation][0] for premise in prover.premises(fact))
            assert not any(map(prover.matches, prover.absences(fact)))
    return True
