import random

import pytest
from datalog.engine.mutated_programs import PROGRAMS, check_outcome, mutated


@pytest.fixture(autouse=True)
def few_rows(monkeypatch):
    monkeypatch.setenv("TFACTS_MAX_ROWS", "300")


@pytest.mark.parametrize("seed", range(len(PROGRAMS)))
def test_a_changed_program_gives_rows_or_an_error_with_a_place(seed):
    assert check_outcome(PROGRAMS[seed])
    chance = random.Random(seed)
    outcomes = {check_outcome(mutated(PROGRAMS[seed], chance)) for _ in range(100)}
    assert outcomes == {True, False}
