import pytest
from faulty_nodes import as_function, with_attribute
from graphs import FLOAT, INT, call, const, floats, handle, node, save
from releases import computing
from served import NOISE, init

import tfacts

PLAIN = computing(floats("y", "Neg", "x"))
COUNTS = computing(
    handle("calls")
    + const("one")
    + node("count", "AssignAddVariableOp", "calls", "one", dtype=FLOAT)
    + node("start", "AssignVariableOp", "calls", "one", dtype=FLOAT)
    + floats("y", "Neg", "x", "^count"),
    rest=init("start"),
)
RANDOM = computing(NOISE + floats("y", "AddV2", "x", "noise"))
MIXES = computing(const("axis", "int_val: 0", "INT32") + floats("y", "Cumsum", "x", "axis", Tidx=INT))
CUSTOM = computing(floats("y", "HomeMade", "x"), declared=[-1, 3])
COMPILED = computing(
    with_attribute(call("y", "f", {"x": FLOAT}), "_XlaMustCompile") + as_function("f", floats("n", "Neg", "x"))
)
RECENT = computing(
    node("y", "CheckNumericsV2", "x", T=FLOAT, message='s: "m"') + node("new", "ListSnapshotChunksDataset")
)


@pytest.mark.parametrize(
    ("text", "rule", "subject", "undone"),
    [
        (COUNTS, "became-stateful", "calls", "became-stateless"),
        (RANDOM, "became-random", "noise", "became-deterministic"),
        (MIXES, "became-unbatchable", "y", "became-batchable"),
        (CUSTOM, "needs-custom-op", "HomeMade", "custom-op-dropped"),
        (COMPILED, "became-compiled", "y", "xla-dropped"),
        (RECENT, "needs-other-server", "the op ListSnapshotChunksDataset", "older-server"),
    ],
)
def test_what_an_operator_must_know_is_a_warning_when_it_is_new(compare, found, text, rule, subject, undone):
    findings = found(PLAIN, text)
    assert ("warning", rule, subject) in findings
    assert {each[0] for each in findings} == {"warning"}
    assert found(text, text) == []
    back = compare(text, PLAIN)
    assert not back.findings
    assert undone in {change.kind for change in back.changes}


def test_an_op_that_is_not_understood_is_a_blind_spot(compare):
    assert any("no longer known" in spot.text for spot in compare(PLAIN, CUSTOM).blind_spots)


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [(0, 900_000, None), (4_000_000, 5_500_000, None), (2_000_000, 3_200_000, "from 2.0 MB to 3.2 MB")],
)
def test_a_model_is_much_larger_by_half_and_a_megabyte(tmp_path, before, after, words):
    for name, size in (("old", before), ("new", after)):
        (save(tmp_path / name, PLAIN) / "assets").mkdir()
        (tmp_path / name / "assets" / "blob").write_bytes(bytes(size))
    messages = [each.message for each in tfacts.diff(tmp_path / "old", tmp_path / "new").findings]
    assert messages == ([f"the model grew {words}"] if words else [])
