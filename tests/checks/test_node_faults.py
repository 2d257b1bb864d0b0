"""Where in a model each kind of faulty node counts. TensorFlow 2.22's loader gave these verdicts."""

import pytest
from faulty_nodes import HALF, NO_KERNEL, answer, as_function, cast, pinned, placed, verdicts
from graphs import FLOAT, call, const, floats, node

PLACES = [
    "reached",
    "awaited",
    "unreached",
    "needed",
    "unneeded",
    "uncalled",
    "branch",
    "unreached-lowered",
    "compiled",
]
NEG = floats("n", "Neg", "x")
# For each place: an error, a warning or nothing.
FAULTS = {
    "healthy": (NEG, "", "........."),
    "unknown op": (node("n", "Homemade", "x"), "unknown-op", "EEEEEWEEE"),
    "edge type": (cast("a", "x", FLOAT, HALF) + floats("n", "Neg", "a"), "wrong-inputs", "EEEEE.EEE"),
    "extra input": (floats("n", "Neg", "x", "x"), "wrong-inputs", "EEEEE.EEE"),
    "missing input": (floats("n", "AddV2", "x"), "wrong-inputs", "EE.EE.EEE"),
    "no type": (node("n", "Neg", "x"), "invalid-attribute", "EEEEE.EEE"),
    "wrong kind": (floats("n", "LeakyRelu", "x", alpha='s: "a"'), "invalid-attribute", "EW.E..W.E"),
    "no kernel": (NO_KERNEL, "missing-kernel", "EEEE..WE."),
    "gpu": (pinned(NEG, "/gpu:0"), "pinned-device", "EEEW..WEW"),
    "job": (pinned(NEG, "/job:worker"), "pinned-device", "EEEE..WEW"),
    "malformed device": (pinned(NEG, "CPU:0"), "pinned-device", "EEEEE.WEE"),
}


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("fault", FAULTS)
def test_where_a_fault_counts(tmp_path, fault, place):
    nodes, rule, letters = FAULTS[fault]
    warning = rule if rule in ("unknown-op", "pinned-device") else "latent-fault"
    expected = {"E": [(rule, "error")], "W": [(warning, "warning")], ".": []}[letters[PLACES.index(place)]]
    assert verdicts(tmp_path, placed(nodes, place)) == expected


def test_a_call_that_nothing_needs_is_still_built(tmp_path):
    outer = as_function("outer", call("inner", "f", {"x": FLOAT}), "x") + call("c", "outer", {"x": FLOAT}) + answer("c")
    assert verdicts(tmp_path, outer + as_function("f", node("n", "Neg", "x"))) == [("invalid-attribute", "error")]
    assert verdicts(tmp_path, outer + as_function("f", NO_KERNEL)) == []


def test_a_function_for_a_gpu_is_replaced_by_its_twin(tmp_path):
    def implementation(name, nodes, device):
        marks = {"api_implements": "job", "api_preferred_device": device}
        attributes = " ".join(f'attr {{ key: "{key}" value {{ s: "{value}" }} }}' for key, value in marks.items())
        return as_function(name, nodes).replace("ret {", f"{attributes} ret {{")

    graph = implementation("f", NO_KERNEL, "GPU") + call("c", "f", {"x": FLOAT}) + answer("c")
    assert verdicts(tmp_path, graph) == [("missing-kernel", "error")]
    assert verdicts(tmp_path, graph + implementation("g", NEG, "CPU")) == []


@pytest.mark.parametrize(
    ("nodes", "severity"),
    [
        (const("k", "float_val: 2") + pinned(floats("n", "Mul", "x", "k"), "/job:worker"), "error"),
        (const("k", "float_val: 1") + pinned(floats("n", "Mul", "x", "k"), "/job:worker"), "warning"),
        (pinned(floats("n", "ZerosLike", "x"), "/job:worker"), "warning"),
    ],
    ids=["times-two", "times-one", "zeros-like"],
)
def test_a_node_that_grappler_may_remove_is_only_a_warning(tmp_path, nodes, severity):
    graph = placed(nodes, "needed").replace("n:output:0", "n:z:0" if "Mul" in nodes else "n:y:0")
    assert verdicts(tmp_path, graph) == [("pinned-device", severity)]
