import pytest

from tfacts.datalog.engine import Database, load_program
from tfacts.support.diagnostics import InputError, Source
from tfacts.support.files import read_source

EDGES = """
.decl edge(from: number, to: number)
edge(1, 2). edge(2, 3). edge(2, 4). edge(4, 2).
"""


def database(text, **options):
    return Database(load_program(Source("p.dl", text)), lambda name: (), **options)


def numbers(rules):
    return sorted(n for (n,) in database(f"{EDGES} .decl r(n: number)\n{rules}")["r"])


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("r(x) :- edge(x, 2); edge(2, x), x != 4.", [1, 3, 4]),
        ("r(x) :- edge(_, x), !edge(x, _).", [3]),
        ("r(x) :- edge(x, y), !(y = 2; y = 3).", [2]),
        ("r(x), r(y) :- edge(x, y), (x + 1) * 2 = 4.", [1, 2]),
        ("r(x) :- edge(x, x + 1).", [1, 2]),
        ("r(1). r(x * 2) :- r(x), x < 8.", [1, 2, 4, 8]),
        ("r(-7 / 2). r(-7 % 2). r(-2 ^ 2). r(2147483647 + 1). r(6 band 3 bor 8).", [-4, -3, -1, 10, 2147483648]),
        ("r(12 / (x - 2)) :- edge(x, _), x != 2.", [-12, 6]),
        ("r(x) :- x = range(5, 0, -2).", [1, 3, 5]),
        ('r(strlen(cat("é", substr("hello", 1, 3)))). r(to_number("-12")).', [-12, 5]),
        ('r(x) :- edge(x, _), match("[[:digit:]]x", cat(to_string(x), "x")), !contains("2", to_string(x)).', [1, 4]),
        ("r(n) :- n = count : edge(_, _).", [4]),
        ("r(n) :- n = sum x : edge(x, _).", [9]),
        ("r(n) :- n = sum x : { edge(x, _), edge(_, x) }.", [6]),
        ("r(n) :- n = count : edge(9, _). r(n) :- n = min x : edge(9, x).", [0]),
        ("r(x) :- edge(x, _), 2 = count : edge(x, _).", [2]),
        ("r(y) :- edge(x, y), y = max z : edge(x, z).", [2, 4]),
        ("r(x) :- _ = min y : edge(x, y).", [1, 4]),
        ("r(x0) :- " + ", ".join(f"edge(x{i}, x{i + 1})" for i in range(40)) + ", x40 = 3.", [1, 4]),
    ],
)
def test_rules(rules, expected):
    assert numbers(rules) == expected


def test_mutual_and_non_linear_recursion():
    found = database(f"""{EDGES}
        .decl odd, even(from: number, to: number)
        odd(x, y) :- edge(x, y).
        even(x, z) :- odd(x, y), odd(y, z).
        odd(x, z) :- even(x, y), odd(y, z).""")
    assert {to for start, to in found["even"] if start == 1} == {3, 4}
    assert {to for start, to in found["odd"] if start == 1} == {2}


def test_recursion_is_not_limited_by_depth():
    assert len(numbers("r(0). r(x + 1) :- r(x), x < 50000.")) == 50001


def test_a_derivation_leads_back_to_facts():
    found = database(f"{EDGES} .decl r(n: number)\nr(1).\nr(y) :- r(x), edge(x, y), edge(y, _).", proofs=True)
    derivation = found.derivation("r", (4,))
    assert derivation.premises == [("r", (2,)), ("edge", (2, 4)), ("edge", (4, 2))]
    assert str(derivation.rule.head.at) == "p.dl:6:1"
    assert found.derivation("r", (1,)).premises == []


def test_only_needed_inputs_are_loaded():
    program = load_program(Source("p.dl", ".decl a, b, r(n: number)\n.input a, b\nr(x) :- a(x)."))
    loaded = []
    assert list(Database(program, lambda name: loaded.append(name) or [(1,)])["r"]) == [(1,)]
    assert loaded == ["a"]


def test_strings_are_never_run_as_code():
    text = "'); raise SystemExit #\n"
    assert list(database('.decl r(s: symbol)\nr(s) :- s = "\'); raise SystemExit #\\n".')["r"]) == [(text,)]


def test_includes(tmp_path):
    (tmp_path / "edges.dl").write_text(f"#pragma once\n{EDGES}")
    (tmp_path / "main.dl").write_text(
        '#include "edges.dl"\n.include "edges.dl"\n.decl r(n: number)\nr(x) :- edge(x, 3).'
    )
    assert list(Database(load_program(read_source(tmp_path / "main.dl")), lambda name: ())["r"]) == [(2,)]


@pytest.mark.parametrize(
    ("line", "column", "cause"),
    [
        ('r("one").', 3, "type error: column 'n' of 'r' holds number, not symbol"),
        ("r(x) :- r(x), s(x).", 17, "'x' cannot be both number and Name"),
        (".decl t(s: symbol) s(x) :- t(x).", 22, "holds Name, not symbol"),
        ("r(strlen(1)).", 10, "'strlen' needs a symbol"),
        ("r(x) :- r(y).", 3, "ungrounded variable 'x'"),
        ("r(1) :- !s(x).", 12, "ungrounded variable 'x'"),
        (".decl q(n: number) q(x) :- r(x). r(1) :- !q(1).", 43, "through negation: r -> q -> r"),
        ("r(n) :- n = count : r(_).", 21, "through an aggregate"),
        ("r(x) :- rr(x).", 9, "not declared; did you mean 'r'?"),
        (".decl input(n: number)", 7, "reserved"),
        ("r(1, 2).", 1, "has 1 column(s), not 2"),
        ("r(1) r(2).", 6, "expected ':-' or '.'"),
        ("r(9223372036854775808).", 3, "does not fit"),
        ("r(1 / 0).", 5, "division by zero"),
        (".decl f(x: float)", 7, "the type 'float' is outside the subset"),
        (".comp C {}", 1, "'.comp' is outside the subset"),
        (".type P = [a: number]", 11, "outside the subset"),
        ("#define N 1", 1, "outside the subset"),
        ('#include "gone.dl"', 1, "cannot find"),
        pytest.param(f'#include "{"a" * 5000}"', 1, "cannot find", id="long name"),
    ],
)
def test_errors_name_place_and_cause(line, column, cause):
    with pytest.raises(InputError) as raised:
        database(f".type Name <: symbol .decl r(n: number) .decl s(n: Name)\n{line}")["r"]
    assert str(raised.value).startswith(f"p.dl:2:{column}: error: ")
    assert cause in str(raised.value)


@pytest.mark.parametrize("pattern", ["(?a)(?L)", "(" * 20000, "[" + "\\\\" * 80, "a{" + "9" * 5000 + "}"], ids=len)
def test_a_malformed_pattern_is_a_warning(pattern):
    program = load_program(Source("p.dl", f'.decl r()\nr() :- match("{pattern}", "a").'))
    assert [str(warning) for warning in program.warnings] == [
        "p.dl:2:14: warning: malformed pattern: this test never holds"
    ]
