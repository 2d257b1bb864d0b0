import pytest
from support import model

DROP = "tf-drop-while-shape-invariant"
SAME = '"tf.Sqrt"(%x) : (tensor<*xf32>) -> tensor<*xf32>'
GROWN = '"tf.Pack"(%x, %x) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>'
UNKNOWN = '"tf.Custom"(%x) : (tensor<*xf32>) -> tensor<*xf32>'
KEPT = '"tf.Identity"(%x) : (tensor<*xf32>) -> tensor<*xf32>'
TEST = '%c = "tf.GoesOn"(%x) : (tensor<*xf32>) -> !b'


def functional(start, step):
    return f"""func.func @main(%a: {start}) -> tensor<*xf32> {{
      %r = "tf.While"(%a) {{cond = @test, body = @step, is_stateless = true, shape_invariant}} : ({start}) -> tensor<*xf32>
      return %r : tensor<*xf32>
    }}
    func.func private @test(%x: tensor<*xf32>) -> !b {{ {TEST}\n return %c : !b }}
    func.func private @step(%x: tensor<*xf32>) -> tensor<*xf32> {{ %y = {step}\n return %y : tensor<*xf32> }}"""


def with_regions(start, step):
    return f"""func.func @main(%a: {start}) -> tensor<*xf32> {{
      %r = "tf.WhileRegion"(%a) ({{
        ^test(%x: tensor<*xf32>): {TEST}\n "tf.Yield"(%c) : (!b) -> ()
      }}, {{
        ^step(%x: tensor<*xf32>): %y = {step}\n "tf.Yield"(%y) : (tensor<*xf32>) -> ()
      }}) {{is_stateless = true, shape_invariant}} : ({start}) -> tensor<*xf32>
      return %r : tensor<*xf32>
    }}"""


@pytest.mark.parametrize("form", [functional, with_regions])
@pytest.mark.parametrize(
    ("start", "step", "stays"),
    [
        ("tensor<4xf32>", SAME, False),
        ("tensor<?x4xf32>", SAME, False),
        ("tensor<*xf32>", KEPT, False),
        ("tensor<4xf32>", GROWN, True),
        ("tensor<*xf32>", GROWN, True),
        ("tensor<4xf32>", UNKNOWN, True),
    ],
)
def test_the_attribute_stays_where_a_shape_may_change(form, start, step, stays):
    rewritten = model(form(start, step)).rewrite(DROP)
    assert ("shape_invariant" in rewritten.to_mlir()) == stays
    assert ["operand #0 may change" in each.message for each in rewritten.diagnostics] == [True] * stays
