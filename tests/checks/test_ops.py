"""The checks of references, devices, libraries and Python callbacks."""

import pytest
from faulty_nodes import FLOATS, answer, load, pinned, placed, verdicts
from graphs import FLOAT, RESOURCE, call, const, floats, function, handle, inner, node, reference

CALLBACK = node("n", "PyFunc", "x", Tin=FLOATS, Tout=FLOATS, token='s: "pyfunc_0"')
NEG = floats("n", "Neg", "x")


@pytest.mark.parametrize(
    ("place", "severity", "key"),
    [
        ("reached", "error", "runs:n"),
        ("unreached", "error", "unused:n"),
        ("unneeded", "error", "unused:n"),
        ("uncalled", "note", "unused:n"),
    ],
)
def test_python_callback(tmp_path, place, severity, key):
    (finding,) = load(tmp_path, placed(CALLBACK, place)).check().findings
    assert (finding.rule, finding.severity, finding.keys) == ("python-callback", severity, (key,))


def test_ref_input_not_ref(tmp_path):
    update = floats("n", "AssignSub", "mean", "x")
    assert verdicts(tmp_path, placed(const("mean") + update, "unreached")) == [("ref-input-not-ref", "error")]
    assert verdicts(tmp_path, placed(reference("mean") + update, "unreached")) == []


@pytest.mark.parametrize(
    "device", ["/gpu:0", "/cpu:1", "/device:cpu:0", "/device:XLA_CPU:0", "/job:ps", "/task:1", "/replica:1", "CPU:0"]
)
def test_a_pin_stops_the_load_until_it_is_cleared(tmp_path, device):
    model = load(tmp_path, placed(pinned(NEG, device), "unreached"))
    assert [(each.severity, each.subjects) for each in model.check().findings] == [("error", (device,))]
    assert not model.rewrite("clear-devices").check().findings


@pytest.mark.parametrize("device", ["/job:localhost/replica:0/task:0/device:CPU:0", "/cpu:0", "/job:*/device:*:*"])
def test_the_local_cpu(tmp_path, device):
    assert verdicts(tmp_path, placed(pinned(NEG, device), "reached")) == []


def test_a_node_follows_its_variable(tmp_path):
    read = pinned(node("n", "ReadVariableOp", "v", dtype=FLOAT), "/gpu:0") + answer("x")
    assert verdicts(tmp_path, pinned(handle("v"), "/cpu:0") + read) == [("pinned-device", "warning")]
    assert verdicts(tmp_path, handle("v") + read) == [("pinned-device", "error")]


def test_a_node_follows_a_variable_that_is_passed_in(tmp_path):
    read = pinned(inner("n", "ReadVariableOp", "h", dtype=FLOAT), "/task:1")
    graph = function("f", {"h": RESOURCE}, {"y": "n:value:0"}, read) + handle("v") + call("y", "f", {"v": RESOURCE})
    assert ("pinned-device", "warning") in verdicts(tmp_path, graph)


@pytest.mark.parametrize(
    ("op_type", "server", "text"),
    [
        ("Addons>Gelu", {}, "likely comes from tensorflow-addons"),
        ("Addons>Gelu", {"custom_ops": ["Addons>*"]}, None),
        ("Homemade", {"custom_ops": ["Addons>*"]}, "is not in stock TF Serving"),
        ("FloatOutput", {}, "is not in stock TF Serving"),  # only the Python package has it
        ("CaseFoldUTF8", {}, None),
        ("SimpleMLInferenceOp", {}, None),
        ("SimpleMLInferenceOp", {"tf_version": "2.10"}, "needs release 2.11"),
        ("DecodeWebP", {"tf_version": "2.12"}, "is newer than the server"),
    ],
)
def test_unknown_op(tmp_path, op_type, server, text):
    findings = load(tmp_path, placed(node("n", op_type), "unreached"), **server).check().findings
    assert [(each.rule, text in each.message) for each in findings] == ([("unknown-op", True)] if text else [])


def test_a_function_is_no_unknown_op(tmp_path):
    graph = node("y", "Homemade", "x") + function("Homemade", {"x": FLOAT}, {"y": "x"}, "")
    assert verdicts(tmp_path, graph) == []
    assert verdicts(tmp_path, graph, custom_ops=["*"]) == []
