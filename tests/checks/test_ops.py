"""The checks of ops, kernels and devices."""

import pytest
from graphs import FLOAT, const, function, node
from served import (
    found,
)


@pytest.mark.parametrize(("source", "severity"), [("py", "error"), ("x", "note")])
def test_python_callback(check, source, severity):
    graph = node("py", "PyFunc", "x", Tout=f"list {{ {FLOAT} }}") + node("y", "Identity", source, T=FLOAT)
    assert [(each.rule, each.severity) for each in check(graph).findings] == [("python-callback", severity)]


def test_ref_input_not_ref(check):
    graph = node("update", "AssignSub", "mean", "x", T=FLOAT) + node("y", "Identity", "x", T=FLOAT)
    assert found(check(graph + const("mean"))) == {("ref-input-not-ref", "update")}
    assert found(check(graph + node("mean", "VariableV2", dtype=FLOAT))) == set()


@pytest.mark.parametrize(
    ("device", "is_pinned"),
    [("/gpu:0", True), ("/job:ps/task:1", True), ("/job:localhost/device:CPU:0", False), ("/cpu:0", False)],
)
def test_pinned_device(check, device, is_pinned):
    report = check(node("y", "Neg", "x", T=FLOAT).replace("input:", f'device: "{device}" input:'))
    assert found(report) == ({("pinned-device", device)} if is_pinned else set())


def test_unknown_op(check):
    assert "likely comes from tensorflow-addons" in check(node("y", "Addons>Gelu", "x")).findings[0].message
    assert found(check(node("y", "Homemade", "x"))) == {("unknown-op", "Homemade")}
    assert found(check(node("y", "Homemade", "x") + function("Homemade", {"x": FLOAT}, {"y": "x"}, ""))) == set()
