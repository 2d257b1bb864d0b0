import pytest

from tfacts.datalog.engine import Database, budget, functors, load_library, load_program
from tfacts.support.diagnostics import InputError, Source

PRELUDE = ".decl big, n, m(x: number) .decl s(x: symbol) .decl triple(x: number, y: number, z: number) .input big\n"


def rows(rules, relation="n", size=500, load=load_program, **options):
    program = load(Source("p.dl", PRELUDE + rules))
    return Database(program, lambda name: [(x,) for x in range(size)], **options)[relation]


@pytest.mark.parametrize("proofs", [False, True])
@pytest.mark.parametrize(
    ("rules", "relation", "cause"),
    [
        ("n(0).\nn(x + 1) :- n(x).", "n", "derives more than 1,000 rows"),
        ("n(0).\nn(x + 1) :- m(x).\nm(x) :- n(x), x < 0. m(0). n(x + 1) :- n(x), m(_).", "n", "derives"),
        ("n(0).\nn(y + 1) :- n(x), n(y), x <= y.", "n", "more than"),
        ('s("a").\ns(cat(x, x)) :- s(x).', "s", "builds more than 100,000 characters"),
        ('s("a").\ns(cat(x, "a")) :- s(x).', "s", "builds more than 100,000 characters"),
        ("\nn(x) :- x = range(0, 2000000000).", "n", "derives"),
        ("\ntriple(x, y, z) :- big(x), big(y), big(z).", "triple", "derives"),
        ("\nn(x) :- big(x), big(y), big(z), x + y + z < 0.", "n", "tries more than 10,000 combinations"),
        ("\nn(c) :- c = count : { big(x), big(y), big(z) }.", "n", "derives"),
        ("\nn(c) :- big(x), c = max y : { big(y), y < x }.", "n", "tries"),
    ],
)
def test_a_rule_that_runs_away_is_refused(monkeypatch, rules, relation, cause, proofs):
    monkeypatch.setenv("TFACTS_MAX_ROWS", "1000")
    with pytest.raises(InputError, match=rf"^p.dl:[34]:\d+: error: this rule .*{cause}.*set TFACTS_MAX_ROWS"):
        rows(rules, relation, proofs=proofs)


@pytest.mark.parametrize("rules", ["n(0). n(x + 1) :- n(x), x < 99.", "n(x) :- big(x), x < 100."])
def test_the_limit_on_rows_is_exact(monkeypatch, rules):
    monkeypatch.setenv("TFACTS_MAX_ROWS", "100")
    assert len(rows(rules)) == 100
    monkeypatch.setenv("TFACTS_MAX_ROWS", "99")
    with pytest.raises(InputError, match="more than 99 rows"):
        rows(rules)


def test_the_default_grows_with_what_a_rule_reads_and_spares_a_library(monkeypatch):
    monkeypatch.setattr(budget, "_OWN_ROWS", 100)
    assert len(rows("n(x * 4 + y) :- big(x), y = range(0, 4).")) == 2000
    wide = "n(x * 8 + y) :- big(x), y = range(0, 8)."
    with pytest.raises(InputError, match="more than 2,500 rows"):
        rows(wide)
    assert len(rows(wide, load=load_library)) == 4000


NESTED = {
    "parentheses": lambda depth: f"n({'(' * depth}1{')' * depth}).",
    "prefixes": lambda depth: f"n({'bnot ' * depth}1).",
    "sum": lambda depth: f"n(1{' + 0' * depth}).",
    "powers": lambda depth: f"n(1{' ^ 1' * depth}).",
    "functors": lambda depth: f"n({'min(1, ' * depth}1{')' * depth}).",
    "casts": lambda depth: f"n({'as(' * depth}1{', number)' * depth}).",
    "groups": lambda depth: f"n(1) :- {'(' * depth}true{')' * depth}.",
    "negations": lambda depth: f"n(1) :- {'!' * depth}true.",
    "aggregates": lambda depth: f"n(1) :- {'1 = count : { ' * depth}true{' }' * depth}.",
    "types": lambda depth: (
        "".join(f".type T{i} = T{i + 1} " for i in range(depth - 1)) + f".type T{depth - 1} = number n(1)."
    ),
}


@pytest.mark.parametrize("nested", NESTED.values(), ids=NESTED)
def test_nesting_is_limited_and_the_limit_can_be_raised(monkeypatch, nested):
    assert list(rows(nested(100))) == [(1,)]
    with pytest.raises(InputError, match=r"^p.dl:2:\d+: error: .* more than 100 levels; .* TFACTS_MAX_DEPTH"):
        rows(nested(101))
    monkeypatch.setenv("TFACTS_MAX_DEPTH", "1M")
    assert list(rows(nested(300))) == [(1,)]
    with pytest.raises(InputError, match="more than 1,000 levels"):
        rows(nested(1001))


def test_includes_count_as_nesting(tmp_path, monkeypatch):
    monkeypatch.setenv("TFACTS_MAX_DEPTH", "3")
    for number in range(5):
        (tmp_path / f"{number}.dl").write_text(f'#include "{number + 1}.dl"')
    with pytest.raises(InputError, match=r"2.dl:1:1: error: this is nested more than 3 levels"):
        rows(f'#include "{tmp_path}/0.dl"')


def test_a_long_chain_of_relations_is_no_nesting():
    chain = "".join(f".decl r{i + 1}(x: number) r{i + 1}(x) :- big(x), !r{i}(x).\n" for i in range(1000))
    assert list(rows(f".decl r0(x: number) r0(1).\n{chain}", "r1000", size=3)) == [(1,)]


def test_a_match_that_would_never_end_is_refused(monkeypatch):
    monkeypatch.setattr(functors, "_MATCH_SECONDS", 0.05)
    assert list(rows('s("a/b"). s("a//b"). n(strlen(x)) :- s(x), match("([a-z]+/?)*", x).')) == [(3,)]
    with pytest.raises(InputError, match=r"p.dl:3:1: error: one match of .* takes over"):
        rows(f's("{"a" * 200}!").\nn(1) :- s(x), match("(a|aa)+", x).')
