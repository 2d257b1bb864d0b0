"""The frames of TF1's loops."""

import pytest
from faulty_nodes import BOOL, answer, cast, verdicts
from graphs import FLOAT, floats, node


def loop(name, start, body):
    """A loop whose body is given `NAME/switch:1`, and computes `NAME/step`."""
    return (
        floats(f"{name}/enter", "Enter", start, frame_name=f's: "{name}"')
        + floats(f"{name}/merge", "Merge", f"{name}/next", f"{name}/enter", N="i: 2")
        + cast(f"{name}/flag", f"{name}/merge", FLOAT, BOOL)
        + node(f"{name}/cond", "LoopCond", f"{name}/flag")
        + floats(f"{name}/switch", "Switch", f"{name}/merge", f"{name}/cond")
        + body
        + floats(f"{name}/next", "NextIteration", f"{name}/step")
        + floats(f"{name}/exit", "Exit", f"{name}/switch")
    )


def subtracting(operand, frame="a"):
    entered = floats("entered", "Enter", "x", frame_name=f's: "{frame}"', is_constant="b: true")
    return loop("a", "x", entered + floats("a/step", "Sub", "a/switch:1", operand))


@pytest.mark.parametrize(("operand", "frame"), [("x", "a"), ("entered", "b"), ("entered", "")])
def test_an_input_from_another_frame(tmp_path, operand, frame):
    assert verdicts(tmp_path, subtracting(operand, frame) + answer("a/exit")) == [("mixed-frames", "error")]
    assert verdicts(tmp_path, subtracting(operand, frame) + answer("x")) == []


def test_sound_loops(tmp_path):
    assert verdicts(tmp_path, subtracting("entered") + floats("y", "Sub", "a/exit", "x")) == []
    inner = loop("b", "a/switch:1", floats("b/step", "Neg", "b/switch:1"))
    nested = loop("a", "x", inner + floats("a/step", "Sub", "a/switch:1", "b/exit"))
    assert verdicts(tmp_path, nested + answer("a/exit")) == []
