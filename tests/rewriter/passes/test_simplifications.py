"""The passes that prepare a function for XLA: one use of each function, folding, and the removal of dead code."""

import pytest
from support import assign, constant, functions, model, read, variable

import tfacts

ONE_USE, FOLD, SWEEP = "tf-guarantee-all-funcs-one-use", "tf-fold-constants", "tf-remove-dead-code"


def private(name, body, arguments="%x: !f", results="!f"):
    return f"func.func private @{name}({arguments}) -> ({results}) {{\n{body}\n}}\n"


def unary(name, kind):
    return private(name, f'%y = "tf.{kind}"(%x) : (!f) -> !f\nreturn %y : !f')


def branch(result, condition, then, otherwise, operand="%x"):
    attributes = f"then_branch = @{then}, else_branch = @{otherwise}, is_stateless = false"
    return f'{result} = "tf.If"({condition}, {operand}) {{{attributes}}} : (!b, !f) -> !f\n'


def main(body, arguments="%c: !b, %x: !f", returned="%y : !f"):
    return f"func.func @main({arguments}) -> {returned.partition(' : ')[2]} {{\n{body}\nreturn {returned}\n}}\n"


def counting_loop(limit, step="%sum"):
    """The loop carries a counter, a sum that is returned, and a product that is not."""
    state, types = "%i: !i, %s: !f, %p: !f", "!i, !f, !f"
    condition = f'{constant("%n", limit, "!i")}\n%go = "tf.Less"(%i, %n) : (!i, !i) -> !b\nreturn %go : !b'
    body = f"""{constant("%one", 1, "!i")}
      %next = "tf.AddV2"(%i, %one) : (!i, !i) -> !i
      %sum = "tf.AddV2"(%s, %s) : (!f, !f) -> !f
      %product = "tf.Mul"(%p, %s) : (!f, !f) -> !f
      return %next, {step}, %product : {types}"""
    attributes = "cond = @cond, body = @body, is_stateless = true, T = [i32, f32, f32]"
    loop = f'{constant("%zero", 0, "!i")}\n%r:3 = "tf.While"(%zero, %x, %x) {{{attributes}}} : ({types}) -> ({types})'
    return (
        main(loop, returned="%r#1 : !f") + private("cond", condition, state, "!b") + private("body", body, state, types)
    )


def test_each_branch_gets_its_own_function_at_every_depth():
    outer = private("outer", f"{constant('%c', 'true', '!b')}\n{branch('%y', '%c', 'neg', 'abs')}return %y : !f")
    text = main(branch("%y", "%c", "outer", "outer")) + outer + unary("neg", "Neg") + unary("abs", "Abs")
    rewritten = model(text).rewrite(ONE_USE, "symbol-dce")
    assert sorted(ops[-1] for ops in functions(rewritten).values()) == ["tf.Abs"] * 2 + ["tf.If"] * 3 + ["tf.Neg"] * 2
    assert not rewritten.query("shared_function").rows


def test_a_recursive_function_stays_shared():
    again = private("again", f"{constant('%c', 'true', '!b')}\n{branch('%y', '%c', 'again', 'again')}return %y : !f")
    before = model(main(branch("%y", "%c", "again", "again")) + again)
    assert before.rewrite(ONE_USE).to_mlir() == before.to_mlir()


def test_a_tree_of_shared_branches_is_refused_at_the_limit(monkeypatch):
    monkeypatch.setattr("tfacts.rewriter.passes.one_use.MOST_COPIED_OPS", 10)
    levels = [
        private(
            f"f{n}", f"{constant('%c', 'true', '!b')}\n{branch('%y', '%c', f'f{n + 1}', f'f{n + 1}')}return %y : !f"
        )
        for n in range(4)
    ]
    with pytest.raises(tfacts.RewriteRefused, match="would copy more than 10 ops"):
        model(main(branch("%y", "%c", "f0", "f0")) + "".join(levels) + unary("f4", "Neg")).rewrite(ONE_USE)


def test_a_branch_on_a_known_shape_is_replaced_by_its_side():
    body = f"""%n = "tf.Size"(%v) : (tensor<3xf32>) -> !i
      {constant("%two", 2, "!i")}
      %c = "tf.Less"(%n, %two) : (!i, !i) -> !b
      {branch("%y", "%c", "neg", "abs")}"""
    text = main(body, "%v: tensor<3xf32>, %x: !f") + unary("neg", "Neg") + unary("abs", "Abs")
    assert functions(model(text).rewrite(FOLD, SWEEP, "symbol-dce")) == {"main": ["tf.Abs"]}


def test_a_known_shape_becomes_a_constant_and_keeps_the_declared_result_type():
    text = main('%y = "tf.Shape"(%v) : (tensor<2x3xf32>) -> tensor<?xi32>', "%v: tensor<2x3xf32>", "%y : tensor<?xi32>")
    rewritten = model(text).rewrite(FOLD, SWEEP)
    assert functions(rewritten) == {"main": ["tf.Const", "tf.Cast"]}
    assert "dense<[2, 3]> : tensor<2xi32>" in rewritten.to_mlir()


def test_a_loop_that_is_never_entered_gives_its_operands_back():
    rewritten = model(counting_loop(0)).rewrite(FOLD, SWEEP, "symbol-dce")
    assert functions(rewritten) == {"main": []}
    assert "return %arg1" in rewritten.to_mlir()


def test_nothing_is_folded_in_a_function_that_an_unseen_caller_may_run():
    double = private("double", '%y = "tf.AddV2"(%n, %n) : (!i, !i) -> !i\nreturn %y : !i', "%n: !i", "!i")
    body = f"""{constant("%one", 1, "!i")}
      "tf.Later"() {{f = @double}} : () -> ()
      %y = func.call @double(%one) : (!i) -> !i"""
    assert functions(model(main(body, "", "%y : !i") + double).rewrite(FOLD, SWEEP))["double"] == ["tf.AddV2"]


def test_a_loop_loses_the_value_that_only_feeds_itself():
    rewritten = model(counting_loop(3)).rewrite(SWEEP)
    assert functions(rewritten)["body"] == ["tf.Const", "tf.AddV2", "tf.AddV2"]
    assert ":2 = " in rewritten.to_mlir()
    assert "T = [" not in rewritten.to_mlir()


def test_a_loop_keeps_an_unused_value_that_feeds_a_used_one():
    assert "tf.Mul" in functions(model(counting_loop(3, step="%product")).rewrite(SWEEP))["body"]


def test_writes_and_unknown_ops_stay_and_unused_reads_go():
    writes = private("writes", f"{variable('%h', 'w')}\n{assign('%h', '%x')}\nreturn %x : !f")
    body = f"""{variable("%v", "v")}
      {read("%unused", "%v")}
      "tf.Mystery"() : () -> ()
      {branch("%a", "%c", "writes", "neg")}{branch("%b", "%c", "abs", "exp")}"""
    text = main(body, returned="%x : !f") + writes + unary("neg", "Neg") + unary("abs", "Abs") + unary("exp", "Exp")
    assert functions(model(text).rewrite(SWEEP)) == {
        "main": ["tf.Mystery", "tf.If"],
        "writes": ["tf.VarHandleOp", "tf.AssignVariableOp"],
        "neg": [],
    }


@pytest.mark.parametrize(
    ("condition", "option", "stays", "warns"),
    [
        ("%c", "keep", True, False),
        ("%c", "drop", False, True),
        ("%true", "keep", False, False),
        ("%false", "drop", True, False),
    ],
)
def test_an_assertion_goes_if_it_holds_or_with_a_warning(condition, option, stays, warns):
    body = f"""{constant("%true", "true", "!b")}\n{constant("%false", "false", "!b")}
      "tf.Assert"({condition}, %x) : (!b, !f) -> ()"""
    rewritten = model(main(body, returned="%x : !f")).rewrite(f"{SWEEP}{{assertions={option}}}")
    assert ("tf.Assert" in functions(rewritten)["main"]) == stays
    assert [each.severity for each in rewritten.diagnostics] == ["warning"] * warns


def test_annotations_go_and_other_attributes_stay():
    attributes = '_output_shapes = [#tf_type.shape<>], _mlir_name = "y", T = f32'
    text = main(f'%y = "tf.Neg"(%x) {{{attributes}}} : (!f) -> !f', "%x: !f {tf._output_shapes = [], tf.mine}")
    stripped = model(text).rewrite("tf-strip-annotations").to_mlir()
    assert "_output_shapes" not in stripped
    assert '{T = f32, _mlir_name = "y"}' in stripped
    assert "{tf.mine}" in stripped
