from tfacts.ir.text import parse_module
from tfacts.support.diagnostics import Source

TEXT = """
%a = "x.a"() : () -> i1
%b = "x.b"() : () -> i1
"x.first"(%a, %a) : (i1, i1) -> ()
"x.outer"(%a) ({
  "x.inner"(%a) : (i1) -> ()
}) : (i1) -> ()
"""


def ops_of(root):
    return {op.name.removeprefix("x."): op for op in root.walk()}


def uses(op):
    return [(user.name.removeprefix("x."), index) for user, index in op.results[0].uses]


def test_a_copy_has_its_uses_in_the_order_of_the_original():
    root = parse_module(Source("m", TEXT)).root
    expected = [("outer", 0), ("inner", 0), ("first", 1), ("first", 0)]
    assert uses(ops_of(root)["a"]) == uses(ops_of(root.clone({}))["a"]) == expected


def test_uses_follow_edits_newest_first():
    ops = ops_of(parse_module(Source("m", TEXT)).root)
    a, b = ops["a"].results[0], ops["b"].results[0]
    ops["first"].set_operand(0, b)
    ops["first"].set_operand(0, a)
    assert uses(ops["a"]) == [("first", 0), ("outer", 0), ("inner", 0), ("first", 1)]
    ops["outer"].erase()
    ops["first"].set_operands([a])
    a.forward_to(b)
    assert (uses(ops["a"]), uses(ops["b"])) == ([], [("first", 0)])
