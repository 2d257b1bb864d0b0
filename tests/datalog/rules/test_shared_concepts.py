"""A concept is derived once, so every analysis sees through the same ops."""

import runpy

import pytest
from support import constant, model, rows

from tfacts.datalog.engine import load_library
from tfacts.support.diagnostics import Source


def dropout(copy, flag):
    shape = "{shape = #tf_type.shape<>}" if copy == "EnsureShape" else ""
    return f"""func.func @main(%x: !f, %s: tensor<0xi32>) -> !f {{
        {constant("%c", flag, "!b")}
        %training = "tf.{copy}"(%c) {shape} : (!b) -> !b
        %noise = "tf.RandomUniform"(%s) : (tensor<0xi32>) -> !f
        %y = "tf.SelectV2"(%training, %noise, %x) : (!b, !f, !f) -> !f
        return %y : !f }}"""


@pytest.mark.parametrize("copy", ["Identity", "StopGradient", "Snapshot", "EnsureShape", "PreventGradient"])
@pytest.mark.parametrize(("flag", "expected"), [("false", []), ("true", ["random-output"])])
def test_a_constant_is_seen_through_every_copy(copy, flag, expected):
    assert [each.rule for each in model(dropout(copy, flag)).check("serving").findings] == expected


def test_recursion_is_found_whichever_function_comes_first():
    def calling(name, callee):
        return f"func.func @{name}() {{ func.call @{callee}() : () -> ()\n return }}\n"

    text = (
        calling("b", "a")
        + calling("user", "b")
        + calling("a", "b")
        + calling("plain", "leaf")
        + "func.func @leaf() { return }"
    )
    assert rows(text, "leads_to_recursion") == {"@a", "@b", "@user"}


@pytest.mark.parametrize(
    ("place", "rule", "complaint"),
    [
        ("checks/mine", "/// Mine.\n.decl mine()\nmine() :- shared(), chosen().", None),
        ("core/mine", "/// Mine.\n.decl mine()\nmine() :- shared().", "may not use 'shared'"),
        ("passes/other", "/// Mine.\n.decl mine()\nmine() :- chosen().", "may not use 'chosen'"),
        ("checks/mine", "/// Mine.\n.decl mine()\nmine() :- helper().", "may not use 'helper'"),
        ("checks/mine", "shared().", "gives rows to 'shared'"),
        ("passes/one/more", "/// Mine.\n.decl mine()\nmine() :- bare().", "a comment must say"),
        ("checks/mine", ".decl mine()", "nothing uses 'mine'"),
    ],
)
def test_the_layers_are_held(place, rule, complaint):
    files = {
        "state/shared": "// It holds.\n.decl shared()\nshared().",
        "passes/one/main": "// It helps.\n.decl helper()\n\n.decl bare()\n/// Chosen.\n.decl chosen()\nchosen() :- helper(), bare(), shared().",
        place: rule,
    }
    program = load_library(*(Source(f"rules/{name}.dl", f"\n{text}\n") for name, text in files.items()))
    found = list(runpy.run_path("tools/check_rule_layers.py")["violations"](program, set()))
    assert any(complaint in each for each in found) if complaint else not found
