"""Dropout, seeds and updates: which are worth a warning, and the advice that each gets."""

import pytest
from graphs import FLOAT, INT, const, floats, function, handle, inner, meta_graph, node, save, signature
from served import ASSIGN_V, BOOL, INT64, NOISE, SERVE, X, found, init

import tfacts

NUMBERS = const("zero", "float_val: 0") + const("unit") + const("half", "float_val: 0.5")
RATE = floats("rate", "Sub", "unit", "keep")
SCALED = floats("width", "Sub", "unit", "zero") + floats("wide", "Mul", "noise", "width")
SCALED += floats("scaled", "Add", "wide", "zero")


def default(name, value, dtype=FLOAT):
    return node(name, "PlaceholderWithDefault", value, dtype=dtype, shape="shape {}")


def floored(*terms):
    return floats("sum", "AddV2", *terms) + floats("y", "Floor", "sum")


def is_random(report):
    return any(finding.rule == "random-output" for finding in report.findings)


@pytest.mark.parametrize(
    "mask",
    [
        floored("keep", "noise"),
        floored("noise", "keep"),
        SCALED + floored("keep", "scaled"),
        RATE + floats("again", "Sub", "unit", "rate") + floored("again", "noise"),
        RATE + floats("y", "GreaterEqual", "noise", "rate"),
        RATE + SCALED + floats("y", "GreaterEqual", "scaled", "rate"),
        floats("y", "Less", "noise", "keep"),
        floats("y", "Greater", "keep", "noise"),
    ],
    ids=["floor", "swapped", "scaled", "twice-subtracted", "rate", "scaled-rate", "less", "greater"],
)
def test_dropout_that_keeps_everything_is_not_random(check, mask):
    graph = NOISE + NUMBERS + mask
    assert not is_random(check(graph + default("keep", "unit")))
    assert is_random(check(graph + default("keep", "half")))
    fed = signature("tuned", {"keep": "keep:0"}, {"y": "y:0"})
    assert [each.entry_points for each in check(graph + default("keep", "unit"), fed).findings] == [("tuned",)]


def test_wider_noise_is_random_even_if_one_is_added(check):
    graph = NOISE + NUMBERS + const("two", "float_val: 2") + floats("wide", "Mul", "noise", "two")
    assert is_random(check(graph + floored("unit", "wide")))


def constant_function(name, value):
    tensor = f"tensor {{ dtype: DT_FLOAT tensor_shape {{}} float_val: {value} }}"
    return function(name, {}, {"y": "c:output:0"}, inner("c", "Const", dtype=FLOAT, value=tensor))


def in_branch(name, value, port):
    pivot = node(f"{name}_pivot", "Identity", f"switch:{port}", T=BOOL)
    return pivot + const(name, f"float_val: {value}").replace(" attr", f' input: "^{name}_pivot" attr', 1)


BRANCHES = {"then_branch": 'func { name: "some" }', "else_branch": 'func { name: "all" }'}


@pytest.mark.parametrize(
    "choice",
    [
        floats("keep", "SelectV2", "training", "half", "unit"),
        node("cast", "Cast", "training", SrcT=BOOL, DstT=FLOAT)
        + floats("rate", "Mul", "half", "cast")
        + floats("keep", "Sub", "unit", "rate"),
        node("switch", "Switch", "training", "training", T=BOOL)
        + in_branch("some", 0.5, 1)
        + in_branch("all", 1, 0)
        + floats("keep", "Merge", "some", "all", N="i: 2"),
        constant_function("some", 0.5)
        + constant_function("all", 1)
        + node("keep", "If", "training", Tcond=BOOL, Tin="list {}", Tout=f"list {{ {FLOAT} }}", **BRANCHES),
    ],
    ids=["select", "arithmetic", "switch", "if"],
)
@pytest.mark.parametrize("flag", [False, True])
def test_a_flag_may_choose_the_keep_prob(check, choice, flag):
    graph = (
        NOISE + NUMBERS + const("flag", f"bool_val: {str(flag).lower()}", "BOOL") + default("training", "flag", BOOL)
    )
    assert is_random(check(graph + choice + floored("keep", "noise"))) == flag


ADVANCE = node("add", "AssignAddVariableOp", "v", "x", dtype=FLOAT)
STATE = handle("v") + ASSIGN_V + ADVANCE + node("state", "ReadVariableOp", "v", "^add", dtype=FLOAT)
MASK = const("size", "int_val: 1", "INT32", [1]) + node("seed", "Cast", "state", SrcT=FLOAT, DstT=INT64)
MASK += node("mask", "StatelessRandomUniform", "size", "seed", T=INT, Tseed=INT64)
UNMASKED = floats("y", "Identity", "x", "^add")


def test_a_seed_that_no_answer_depends_on_may_change(check):
    assert found(check(STATE + MASK + UNMASKED, init("set"))) == set()
    assert found(check(STATE + UNMASKED, init("set"))) == {("signature-writes-state", "v")}
    masked = check(STATE + MASK + floats("y", "Mul", "x", "mask"), init("set"))
    assert found(masked) == {("signature-writes-state", "v"), ("random-output", "mask")}
    assert all("training=False" in finding.fix for finding in masked.findings)


def test_a_seed_counts_if_another_signature_shows_it(check):
    peek = signature("peek", {}, {"state": "shown:0"})
    graph = STATE + MASK + UNMASKED + node("shown", "ReadVariableOp", "v", dtype=FLOAT)
    assert found(check(graph, init("set") + peek)) == {("signature-writes-state", "v")}


@pytest.mark.parametrize(
    ("name", "variable", "advice"),
    [
        ("predict", "norm/moving_mean", "training=False"),
        ("pretrained", "norm/moving_mean", "training=False"),
        ("predict", "calls", "Leave the update out"),
        ("train", "norm/moving_mean", "without the signature"),
        ("train_step", "calls", "without the signature"),
    ],
)
def test_the_advice_on_a_write_fits_the_case(check, name, variable, advice):
    graph = handle(variable) + const("one") + node("set", "AssignVariableOp", variable, "one", dtype=FLOAT)
    graph += floats("y", "Neg", "x") + floats("z", "Identity", "x", "^set")
    (finding,) = check(graph, signature(name, {"x": "x:0"}, {"z": "z:0"})).findings
    assert advice in finding.fix
    assert finding.keys == (f"writes:{variable}",)


def test_a_signature_that_runs_an_optimizer_trains(check):
    step = floats("step", "ResourceApplyGradientDescent", "v", "x", "x")
    (finding,) = check(handle("v") + ASSIGN_V + step + floats("y", "Identity", "x", "^step"), init("set")).findings
    assert "trains the model" in finding.message


@pytest.mark.parametrize(
    ("name", "source", "is_left_over"),
    [("predict", "noise", True), ("train", "noise", False), ("draw", "order", False)],
)
def test_the_advice_on_randomness_fits_the_case(check, name, source, is_left_over):
    graph = NOISE + floats("order", "RandomShuffle", "x") + floats("y", "Neg", "x")
    (finding,) = check(graph, signature(name, {"x": "x:0"}, {"z": f"{source}:0"})).findings
    assert ("training=False" in finding.fix) == is_left_over
    assert finding.keys == (f"random-op:{source}",)


def test_a_model_that_is_tagged_for_training_gets_no_advice_to_stop(tmp_path):
    graph = X + NOISE + floats("y", "Mul", "x", "noise")
    report = tfacts.load(save(tmp_path, meta_graph(graph, SERVE, tag="train")), tags=["train"]).check()
    (finding,) = (each for each in report.findings if each.rule == "random-output")
    assert "training=False" not in finding.fix
