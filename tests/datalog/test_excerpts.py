import pytest

from tfacts.datalog.engine import load_library
from tfacts.datalog.excerpts import excerpts, needed_for, neighbours
from tfacts.datalog.ruleset import built_in_program, rule_sources


@pytest.mark.parametrize(("asked", "left_out"), [("derived_size", "finding"), ("finding", "derived_size")])
def test_an_excerpt_is_a_program_with_every_rule_that_is_needed(asked, left_out):
    whole = built_in_program()
    relations = neighbours(whole, asked)
    part = load_library(*excerpts(rule_sources(), whole, relations))
    assert asked in relations
    assert left_out not in part.declarations
    assert all(len(part.rules[name]) == len(whole.rules[name]) for name in needed_for(whole, relations))
