"""Random stratified programs, written once for each engine, must give the same rows."""

import random

import clingo
import pytest

from tfacts.datalog.engine import Database, load_program
from tfacts.support.diagnostics import Source

DOMAIN = 5
LEVELS = {"a": 0, "b": 0, "c": 0, "p": 1, "q": 1, "r": 2, "s": 2, "t": 3}


class RandomProgram:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.arity = {name: self.random.randint(1, 3) for name in LEVELS}
        self.souffle = [
            f".decl {name}({', '.join(f'c{i}: number' for i in range(n))})" for name, n in self.arity.items()
        ]
        self.clingo = []
        for name, level in LEVELS.items():
            for _ in range(self.random.randint(1, 3) if level else self.random.randint(2, 12)):
                self.add_rule(name) if level else self.add_fact(name)

    def number(self):
        return str(self.random.randrange(DOMAIN))

    def relation(self, highest):
        return self.random.choice([name for name, level in LEVELS.items() if level <= highest])

    def terms(self, name, variables):
        return [
            self.number() if self.random.random() < 0.1 else self.random.choice(variables)
            for _ in range(self.arity[name])
        ]

    def add_fact(self, name):
        fact = f"{name}({', '.join(self.number() for _ in range(self.arity[name]))})."
        self.souffle.append(fact)
        self.clingo.append(fact)

    def add_rule(self, head):
        atoms, bound = [], set()
        while not bound or self.random.random() < 0.5:
            name = self.relation(LEVELS[head])
            terms = self.terms(name, "WXYZ_")
            atoms.append(f"{name}({', '.join(terms)})")
            bound |= set(terms) & set("WXYZ")
        bound = sorted(bound)
        body = [[(atom, atom)] for atom in atoms]
        if self.random.random() < 0.4:
            body.append([self.aggregate(head, bound)])
            body.append([(f"N < {DOMAIN}", f"N < {DOMAIN}")])
            bound = [*bound, "N"]
        if self.random.random() < 0.3:
            sum_ = f"M = ({self.random.choice(bound)} * 2 + {self.random.choice(bound)} / 2)"
            body.append([(f"{sum_} % {DOMAIN}", f"{sum_} \\ {DOMAIN}")])
            bound = [*bound, "M"]
        choices = [self.condition(head, bound) for _ in range(self.random.randint(0, 2))]
        head = f"{head}({', '.join(self.terms(head, bound))})"
        ours = [part[0][0] for part in body] + ([f"({'; '.join(choice[0] for choice in choices)})"] if choices else [])
        self.random.shuffle(ours)
        self.souffle.append(f"{head} :- {', '.join(ours)}.")
        for _, choice in choices or [("", "#true")]:
            self.clingo.append(f"{head} :- {', '.join(part[0][1] for part in body)}, {choice}.")

    def condition(self, head, bound):
        if self.random.random() < 0.5:
            text = (
                f"{self.random.choice(bound)} {self.random.choice(['<', '<=', '!=', '='])} {self.random.choice(bound)}"
            )
            return text, text
        name = self.relation(LEVELS[head] - 1)
        atom = f"{name}({', '.join(self.terms(name, [*bound, '_']))})"
        return f"!{atom}", f"not {atom}"

    def aggregate(self, head, bound):
        name = self.relation(LEVELS[head] - 1)
        terms = ["L0", *(self.random.choice([f"L{i}", *bound]) for i in range(1, self.arity[name]))]
        atom, operator = f"{name}({', '.join(terms)})", self.random.choice(["count", "sum", "min", "max"])
        ours = f"N = {operator} {'' if operator == 'count' else 'L0'} : {{ {atom} }}"
        return ours, f"N = #{operator} {{ {', '.join(terms)} : {atom} }}, N >= 0"  # an empty #max is below every number


def clingo_rows(text):
    control = clingo.Control(["--warn=none"])
    control.add(text)
    control.ground()
    with control.solve(yield_=True) as models:
        (symbols,) = [each.symbols(atoms=True) for each in models]
    return {(symbol.name, tuple(argument.number for argument in symbol.arguments)) for symbol in symbols}


@pytest.mark.parametrize("first_seed", range(0, 300, 50))
def test_same_rows_as_clingo(first_seed):
    derived = 0
    for seed in range(first_seed, first_seed + 50):
        program = RandomProgram(seed)
        text = "\n".join(program.souffle)
        database = Database(load_program(Source("random.dl", text)), lambda name: (), proofs=seed % 2 == 1)
        found = {(name, row) for name in LEVELS for row in database[name]}
        assert found == clingo_rows("\n".join(program.clingo)), f"seed {seed}:\n{text}"
        if seed % 2 == 1:
            assert all(set(database.derivation(*fact).premises) <= found - {fact} for fact in found)
        derived += sum(LEVELS[name] > 0 for name, _ in found)
    assert derived > 200
