"""What the engine leaves undone, and the plans that only larger relations get."""

import random
import weakref
from itertools import count

import pytest

from tfacts.datalog.engine import Database, database, index, load_library, load_program, relation
from tfacts.support.diagnostics import InputError, Source
from tfacts.support.memory import collector_paused

INPUTS = ".decl a, b, r(x: number) .decl t(x: number, y: number, z: number) .input a, b, t\n"


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("r(x) :- a(x), b(x).", ["a", "b"]),
        ("r(x) :- a(2), b(x).", ["a"]),
        ("r(x) :- a(x), !b(x).", ["a", "b"]),
        ("r(x) :- a(x), x > 1, !b(x).", ["a"]),
        ("r(x) :- r(y), a(y), b(x).", []),
    ],
)
def test_a_rule_reads_only_as_far_as_it_has_rows(rule, expected):
    loaded = []
    Database(load_program(Source("p.dl", INPUTS + rule)), lambda name: loaded.append(name) or [(1,)])["r"]
    assert loaded == expected


@pytest.mark.parametrize("proofs", [False, True])
def test_joins_of_large_relations_with_repeated_rows(proofs):
    chance = random.Random(1)
    given = [(chance.randrange(2000), chance.randrange(3), chance.randrange(2000)) for _ in range(2500)] * 2
    rules = """.decl back(x: number, w: number) .decl kinds(y: number) .decl reach(x: number, y: number)
        back(x, w) :- t(x, y, z), t(z, y, w), !t(w, 0, _).
        kinds(y + 1) :- t(_, y, _).
        reach(x, y) :- t(x, y, _), x < 50.
        reach(z, y) :- reach(x, y), t(x, y, z).
        reach(x, 9) :- reach(x, 0), reach(x, 1).
        r(n) :- n = count : t(_, _, _)."""
    found = Database(load_program(Source("p.dl", INPUTS + rules)), lambda name: given, proofs=proofs)
    steps = {}
    for x, y, z in given:
        steps.setdefault((x, y), set()).add(z)
    reach = {(x, y) for x, y in steps if x < 50}
    while new := {(z, y) for x, y in reach for z in steps.get((x, y), ())} - reach:
        reach |= new
    assert set(found["back"]) == {(x, w) for x, y, z in given for w in steps.get((z, y), ()) if (w, 0) not in steps}
    assert sorted(found["kinds"]) == [(1,), (2,), (3,)]
    assert set(found["reach"]) == reach | {(x, 9) for x, y in reach if y == 0 and (x, 1) in reach}
    assert list(found["r"]) == [(len(set(given)),)] == [(len(found["t"]),)]


def test_the_plan_avoids_a_key_that_has_most_of_the_rows(monkeypatch):
    monkeypatch.setenv("TFACTS_MAX_ROWS", "5000")
    rules = ".decl start, group, link(x: number, y: number) .input start, group, link\n"
    rules += "r(y) :- start(x, g), group(y, g), link(x, y)."
    given = {
        "start": [(x, 0) for x in range(1000)],
        "group": [(y, 0 if y < 2000 else y) for y in range(4000)],
        "link": [(x, x + step) for x in range(1000) for step in range(3)],
    }
    assert len(Database(load_program(Source("p.dl", INPUTS + rules)), given.get)["r"]) == 1002


def test_relations_are_freed_without_the_collector():
    rules = "r(x) :- a(x), !b(x + 1), 1 = count : a(_). r(y) :- r(x), a(y), y != x."
    with collector_paused():
        found = Database(load_program(Source("p.dl", INPUTS + rules)), lambda name: [(1,)])
        relations = [weakref.ref(found[name]) for name in "rab"]
        del found
        assert [each() for each in relations] == [None] * 3


def test_a_program_builds_on_a_library_and_leaves_it_as_it_was():
    library = load_library(Source("library.dl", ".decl a, r(x: number) a(1). r(x) :- x = range(0, 3), !a(x)."))
    extended = load_program(Source("p.dl", "a(2)."), library=library)
    assert [sorted(Database(each, None)["r"]) for each in (extended, library)] == [[(0,)], [(0,), (2,)]]
    with pytest.raises(InputError, match="'r' depends on itself through negation"):
        load_program(Source("p.dl", "a(x) :- r(x)."), library=library)


@pytest.mark.parametrize(
    ("rules", "expected", "reads"),
    [
        ('r(x) :- named(x, "a", _), !named(x, "b", 0). r(x) :- named(x, "a", 1).', {1, 3}, ["a", "b"]),
        ('r(x) :- named(x, "a", _), named(x, name, _), name != "a".', {2}, ["a", "named"]),
        ('named(4, "a", 0). r(x) :- named(x, "a", 0).', {1, 2, 4}, ["named"]),
    ],
)
def test_a_selector_spares_the_rest_of_an_input(rules, expected, reads):
    rows, read = [(1, "a", 0), (2, "a", 0), (2, "b", 0), (3, "a", 1)], []
    program = load_program(
        Source("p.dl", ".decl r(x: number) .decl named(x: number, n: symbol, y: number) .input named\n" + rules)
    )
    selectors = {("named", 1): lambda name: read.append(name) or [row for row in rows if row[1] == name]}
    found = Database(program, lambda name: read.append(name) or rows, selectors=selectors)["r"]
    assert ({x for (x,) in found}, read) == (expected, reads)


NUMBERS = count()
KEYS = {
    "dense": lambda chance: chance.randrange(600),
    "crowded": lambda chance: chance.choice([7, 8, chance.randrange(600)]),
    "unique": lambda chance: next(NUMBERS) % 1000,
    "negative": lambda chance: chance.randrange(-300, 300),
    "sparse": lambda chance: chance.randrange(600) << 40,
}


@pytest.mark.parametrize("key", KEYS.values(), ids=KEYS)
@pytest.mark.parametrize("load", [load_program, load_library])
def test_lookups_find_the_same_rows_however_they_are_stored(monkeypatch, key, load):
    for module in (index, relation):
        monkeypatch.setattr(module, "FEWEST_PACKED", 500)
    rules = """.decl probe, by_one, by_two, absent(x: number, y: number) .input probe
        by_one(x, z) :- probe(x, _), t(x, _, z).
        by_two(x, z) :- probe(x, y), t(x, y, z).
        absent(x, y) :- probe(x, y), !t(x, y, _)."""
    program, chance = load(Source("p.dl", INPUTS + rules)), random.Random(2)
    for size in (10, 1000, 30, 400):  # The later databases find code that the earlier ones left.
        t = [(key(chance), chance.randrange(5), chance.randrange(50)) for _ in range(size)]
        probe = [(x, chance.randrange(6)) for x in (-2, -1, 7, 600, 2**62, *(row[0] for row in t[:40]))]
        found = Database(program, {"t": t, "probe": probe}.get)
        assert set(found["by_one"]) == {(x, z) for x, _ in probe for first, _, z in t if first == x}
        assert set(found["by_two"]) == {(x, z) for x, y in probe for *start, z in t if start == [x, y]}
        assert set(found["absent"]) == set(probe) - {row[:2] for row in t}


def test_large_relations_lose_their_indexes_and_still_give_their_rows(monkeypatch):
    monkeypatch.setattr(database, "FEWEST_PACKED", 300)
    monkeypatch.setattr(database, "_MOST_INDEXED", 1)
    rules = ".decl far(x: number) r(0). r(y) :- r(x), t(x, y, _), !b(y). far(x) :- r(x), t(_, x, 0), a(x)."
    rows = {"t": [(n, n + 1, n % 2) for n in range(500)], "a": [(n,) for n in range(400)]}
    rows["b"] = [(n,) for n in range(450, 900)]
    found = Database(load_program(Source("p.dl", INPUTS + rules)), rows.get)
    assert set(found["far"]) == {(n,) for n in range(1, 400, 2)}
    assert sum(bool(found[name]._indexes) for name in ("a", "b", "r", "t")) <= 1


def test_code_serves_again_only_where_its_plan_suits_the_rows(monkeypatch):
    monkeypatch.setenv("TFACTS_MAX_ROWS", "3000")
    rules = ".decl start, left, right(x: number, y: number) .input start, left, right\n"
    program = load_library(Source("p.dl", INPUTS + rules + "r(y) :- start(x, z), left(y, x), right(y, z)."))
    apart, alike = [(n, n) for n in range(1000)], [(n, 0) for n in range(1000)]
    for start, left, right in [(alike, apart, alike), ([(0, n) for n in range(1000)], alike, apart)] * 2:
        assert len(Database(program, {"start": start, "left": left, "right": right}.get)["r"]) == 1000
