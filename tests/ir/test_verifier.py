import random

import pytest
from support import model

import tfacts
from tfacts.ir import verifier
from tfacts.ir.core import Block
from tfacts.ir.text import parse_module
from tfacts.support.diagnostics import Source

CALLEES = """
func.func private @float(!f) -> !f
func.func private @test(!f) -> !b
func.func private @two(!f) -> (!b, !b)
"""
YIELD = '{ "tf.Yield"(%x) : (!f) -> () }'


def function(body):
    return model(f"{CALLEES} func.func @f(%x: !f, %c: !b, %p: i1) {{\n{body}\nreturn\n}}")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('"a.use"(%y) : (!f) -> ()\n%y = "a.def"() : () -> !f', "does not dominate"),
        ('%y = "a.def"() ({ "a.use"(%y) : (!f) -> () }) : () -> !f', "does not dominate"),
        (
            'cf.cond_br %p, ^a, ^b\n^a:\n%y = "a.def"() : () -> !f\ncf.br ^b\n^b:\n"a.use"(%y) : (!f) -> ()',
            "not dominate",
        ),
        ("return", "must be the last op"),
        ('%y = "tf.Neg"(%x) : (!f) -> !f\n^next:', "is not a terminator"),
        ("return %x : !f\n^next:", "returns 1 value(s) for the 0 result(s)"),
        ("cf.br ^next\n^next(%y: !f):", "passes 0 value(s) for the 1 argument(s)"),
        ('%y = "tf.AddV2"(%x) : (!f) -> !f', "needs 2 operand(s)"),
        ("call @missing() : () -> ()", "@missing, which the module does not define"),
        ("%y = call @float(%c) : (!b) -> !f", "passes tensor<i1> where #0 of the arguments of @float is tensor<f32>"),
        ('%y = "tf.PartitionedCall"() {f = @float} : () -> !f', "passes 0 value(s) for the 1 argument(s) of @float"),
        ('"tf.PartitionedCall"() : () -> ()', "needs a function as its attribute 'f'"),
        ('%y = "tf.If"(%c, %x) {then_branch = @float, else_branch = @test} : (!b, !f) -> !f', "results of @test"),
        ('%y = "tf.Case"(%c) {branches = [@float]} : (!b) -> !f', "argument(s) of @float"),
        ('%y = "tf.While"(%x) {cond = @two, body = @float} : (!f) -> !f', "to have 1 result"),
        ('%y = "tf.While"(%x) {cond = @test, body = @test} : (!f) -> !b', "loops with tensor<i1>"),
        (f'%y = "tf.IfRegion"(%c) ({YIELD}, {YIELD}) : (!b) -> !b', "results of 'tf.IfRegion'"),
        (f'%y = "tf.IfRegion"(%c) ({YIELD}) : (!b) -> !f', "needs 2 region(s)"),
        (f'%y = "tf.WhileRegion"(%x) ({YIELD}, {YIELD}) : (!f) -> !f', "argument(s) of region #0"),
        ('"tf_device.cluster"() ({ tf_device.return %x : !f }) : () -> ()', "result(s) of 'tf_device.cluster'"),
        ('%y = "tf_executor.graph"() ({ tf_executor.fetch }) : () -> !f', "result(s) of 'tf_executor.graph'"),
        ('"tf_device.send"(%x) {key = "k"} : (!f) -> ()', "needs a string as its attribute 'dst_host'"),
        ('%y = tf_device.receive "k" "h" {key = 1} : !f', "needs a string as its attribute 'key'"),
        ('"tf_device.remote_run"() {host = "h"} : () -> ()', "needs a symbol as its attribute 'callee'"),
        ('tf_executor.graph { "tf.NoOp"() : () -> () }', "must be inside an island"),
        ('%k = tf_executor.island wraps "tf.NoOp"() : () -> ()', "directly inside 'tf_executor.graph'"),
    ],
)
def test_invalid_function(body, cause):
    with pytest.raises(tfacts.InputError, match=r"^<text>:\d+:\d+: error: ") as raised:
        function(body)
    assert cause in str(raised.value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("func.func private @f()\nfunc.func private @f()", "redefines the symbol @f"),
        ("func.func @f()", "must be private"),
        ('"func.func"() ({}) {sym_name = "f"} : () -> ()', "needs a function type"),
        ('"tf_saved_model.session_initializer"() {initializers = [@f]} : () -> ()', "names the initializer @f"),
        ("func.func @f(%h: !h {tf_saved_model.bound_input = @v}) { return }", "names the bound input @v"),
        (
            'func.func @f() attributes {tf_saved_model.exported_names = ["a", "a"]} { return }',
            'exports the name "a" again',
        ),
    ],
)
def test_invalid_module(text, cause):
    with pytest.raises(tfacts.InputError) as raised:
        model(text)
    assert cause in str(raised.value)


def test_a_block_may_use_a_value_of_a_later_block_that_dominates_it():
    body = 'cf.br ^first\n^second:\n"a.use"(%y) : (!f) -> ()\ncf.br ^last\n^first:\n%y = "a.def"() : () -> !f\ncf.br ^second\n^last:'
    assert '"a.use"(%0)' in function(body).to_mlir()


def test_a_branch_may_refine_a_shape():
    body = '%y = "tf.If"(%c, %x) {then_branch = @float, else_branch = @float} : (!b, !f) -> tensor<*xf32>'
    assert "tensor<*xf32>" in function(body).to_mlir()


@pytest.mark.parametrize("seed", range(20))
def test_a_block_dominates_those_that_cannot_be_reached_without_it(seed):
    chance, blocks = random.Random(seed), range(1, 8)
    successors = {block: chance.choices(blocks, k=2) for block in (0, *blocks)}

    def reached(without):
        found = [0]
        for block in found:
            found += {each for each in successors[block] if each not in (without, *found)}
        return found

    def is_valid(definer, user):
        lines = ["func.func @f(%c: i1) {"]
        for block, (left, right) in successors.items():
            lines += [f"^b{block}:"] * (block > 0) + ['%v = "x.define"() : () -> i1'] * (block == definer)
            lines += ['"x.use"(%v) : (i1) -> ()'] * (block == user) + [f"cf.cond_br %c, ^b{left}, ^b{right}"]
        try:
            tfacts.parse("\n".join([*lines, "}"]))
        except tfacts.InputError as error:
            assert "does not dominate" in str(error)
            return False
        return True

    for definer in blocks:
        assert [user for user in blocks if not is_valid(definer, user)] == sorted(reached(definer)[1:])


ISLAND_FAULTS = {
    "none": lambda island, ending: None,
    "a second region": lambda island, ending: island.add_region([Block()]),
    "a second block": lambda island, ending: island.regions[0].append(Block()),
    "an argument": lambda island, ending: island.body.add_argument("tensor<f32>"),
    "a successor": lambda island, ending: setattr(island, "successors", [island.block]),
    "a data operand": lambda island, ending: island.set_operands(island.previous.results[:1]),
    "no control result": lambda island, ending: island.create_results(["tensor<f32>"] * 2),
    "a further result": lambda island, ending: island.create_results(["tensor<f32>"] * 2 + ["!tf_executor.control"]),
    "another type": lambda island, ending: island.create_results(["tensor<i32>", "!tf_executor.control"]),
    "no yield": lambda island, ending: ending.detach(),
    "a yield with a result": lambda island, ending: ending.create_results(["tensor<f32>"]),
    "a yield with a region": lambda island, ending: ending.add_region([Block()]),
    "a yield with a successor": lambda island, ending: setattr(ending, "successors", [island.body]),
    "a yield of a control": lambda island, ending: (
        ending.set_operands(island.previous.results[1:]),
        island.create_results(["!tf_executor.control"] * 2),
    ),
    "no graph": lambda island, ending: setattr(island.parent, "name", "other.op"),
}


@pytest.mark.parametrize("name", ISLAND_FAULTS)
def test_the_shortcut_for_islands_gives_the_full_verdict(monkeypatch, name):
    island = 'tf_executor.island wraps "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>'
    text = f"func.func @f(%x: tensor<f32>) {{ tf_executor.graph {{\n%a:2 = {island}\n%b:2 = {island}\n}}\nreturn }}"
    module = parse_module(Source("m.mlir", text))
    *_, second = (op for op in module.root.walk() if op.name == "tf_executor.island")
    ISLAND_FAULTS[name](second, second.body.last)

    def verdict():
        try:
            return verifier.verify(module)
        except tfacts.InputError as error:
            return str(error)

    quick = verdict()
    monkeypatch.setattr(verifier, "yield_if_valid", lambda island: None)
    assert quick == verdict()
    assert (quick is None) == (name == "none")


GROWING_LOOPS = {
    "tf.While": '"tf.While"(%x) {cond = @test, body = @grow, shape_invariant}',
    "tf.WhileRegion": """"tf.WhileRegion"(%x) (
        { ^bb0(%a: !any): "tf.Yield"(%c) : (!b) -> () },
        { ^bb0(%a: !any): "tf.Yield"(%a) : (!any) -> () }) {shape_invariant}""",
}


def growing_loop(loop, result):
    return model(f"""!any = tensor<?xf32>
        func.func private @test(!any) -> !b
        func.func private @grow(!any) -> !any
        func.func @f(%x: tensor<1xf32>, %c: !b) {{ %y = {loop} : (tensor<1xf32>) -> {result}\n return }}""")


@pytest.mark.parametrize("name", GROWING_LOOPS)
def test_a_shape_invariant_loop_may_change_a_shape_but_no_element_type(name):
    assert "-> tensor<8xf32>" in growing_loop(GROWING_LOOPS[name], "tensor<8xf32>").to_mlir()
    with pytest.raises(tfacts.InputError, match="tensor<8xi32>"):
        growing_loop(GROWING_LOOPS[name], "tensor<8xi32>")


def test_another_loop_may_not_change_a_shape():
    with pytest.raises(tfacts.InputError, match="passes tensor<1xf32> where #0 of the results"):
        growing_loop(GROWING_LOOPS["tf.WhileRegion"].replace("{shape_invariant}", ""), "tensor<8xf32>")
