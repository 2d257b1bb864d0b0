from inference.programs import call, inferred, integers, loop, loop_functions, main, op, private, returned

ZERO = integers("%zero", 0)
SAME = private("same", "t:t", "", "%a")
DOUBLE = private("double", "t:t", ZERO + op("%d", "ConcatV2", "%a, %a, %zero", "ttn:t"), "%d")
# The number of rows that it gives is not known, and may differ from call to call.
SOME_ROWS = private("some", "t:t", op("%n", "Opaque", "", ":t", "_output_shapes = [#tf_type.shape<?x2>]"), "%n")


def branch(condition, then, otherwise):
    attributes = f"then_branch = @{then}, else_branch = @{otherwise}, is_stateless = true"
    return op("%y", "If", f"{condition}, %a", "ct:t", attributes)


def test_two_calls_of_a_function_are_not_confused():
    body = call("%x", "double", "%a", "t:t") + call("%y", "double", "%b", "t:t")
    assert returned(main(["?x4", "3"], body, "%x, %y") + DOUBLE) == ["[2*arg0[0], 4]", "[6]"]


def test_an_unknown_size_of_one_call_is_not_that_of_another():
    body = call("%x", "some", "%a", "t:t") + call("%y", "some", "%a", "t:t") + call("%z", "same", "%y", "t:t")
    (context,) = inferred(main(["3"], body, "%x, %y, %z") + SOME_ROWS + SAME).roots.values()
    x, y, z = context.returned
    assert x.shape[1] == y.shape[1] == 2
    assert x.shape[0] != y.shape[0] == z.shape[0]


def test_first_dimensions_are_equal_only_if_requests_are_merged():
    text = main(["?x4", "?x4"], op("%y", "AddV2", "%a, %b", "tt:t"), "%y")
    assert returned(text) == ["[?, 4]"]
    assert returned(text, merged=True) == ["[batch, 4]"]


def test_a_branch_gives_what_holds_of_both_sides_unless_its_condition_is_constant():
    false = op("%no", "Const", "", ":c", "value = dense<false> : tensor<i1>")
    assert returned(main(["3x4", "i1"], branch("%b", "same", "double"), "%y") + SAME + DOUBLE) == ["[?, 4]"]
    assert returned(main(["3x4"], false + branch("%no", "same", "double"), "%y") + SAME + DOUBLE) == ["[6, 4]"]


def test_a_case_out_of_range_takes_its_last_branch():
    body = integers("%i", -1) + op("%y", "Case", "%i, %a", "nt:t", "branches = [@same, @double], is_stateless = true")
    assert returned(main(["3"], body, "%y") + SAME + DOUBLE) == ["[6]"]


def test_a_loop_keeps_the_dimensions_that_its_body_keeps():
    functions = loop_functions("tt", call("%d", "double", "%a", "t:t"), "%d, %b")
    text = main(["3x4", "?x2"], loop("%y:2", "%a, %b", "tt"), "%y#0, %y#1") + functions + DOUBLE
    assert returned(text) == ["[?, 4]", "[arg1[0], 2]"]


def test_a_change_that_takes_many_iterations_to_arrive_is_not_missed():
    names = [f"%{chr(ord('a') + index)}" for index in range(20)]
    functions = loop_functions("t" * 20, "", ", ".join([names[0], *names[:-1]]))
    assert returned(main(["5", "3"], loop("%y:20", "%a" + ", %b" * 19, "t" * 20), "%y#19") + functions) == ["unknown"]


def test_a_conflict_in_the_first_iteration_is_kept():
    functions = loop_functions("tt", op("%s", "AddV2", "%a, %b", "tt:t"), "%s, %b")
    inference = inferred(main(["3", "4"], loop("%y:2", "%a, %b", "tt"), "%y#0") + functions)
    assert [op.name for context in inference.contexts for op in context.conflicts] == ["tf.AddV2"]


def test_regions_are_followed_like_functions():
    body = """
    %y = "tf.WhileRegion"(%a) ({
    ^bb0(%p: !t):
      "tf.Yield"(%b_) : (tensor<i1>) -> ()
    }, {
    ^bb0(%p: !t):
      %q = "tf.IfRegion"(%b_) ({ "tf.Yield"(%p) : (!t) -> () }, {
        %d = func.call @double(%p) : (!t) -> !t
        "tf.Yield"(%d) : (!t) -> ()
      }) {is_stateless = true} : (tensor<i1>) -> !t
      "tf.Yield"(%q) : (!t) -> ()
    }) {is_stateless = true} : (!t) -> !t
    """
    assert returned(main(["3x4", "i1"], body, "%y") + DOUBLE) == ["[?, 4]"]


def test_a_loop_of_the_executor_dialect_settles():
    body = """
    %y = tf_executor.graph {
      %next, %token, %c0 = tf_executor.NextIteration.Source : !t
      %in, %c1 = tf_executor.Enter %a frame "f" : !t
      %m, %index, %c2 = tf_executor.Merge %in, %next : !t
      %out, %on, %c3 = tf_executor.Switch %m, %b_ : !t
      %d, %c4 = tf_executor.island wraps "func.call"(%on) {callee = @double} : (!t) -> !t
      tf_executor.NextIteration.Sink[%token] %d : !t
      %exit, %c5 = tf_executor.Exit %out : !t
      tf_executor.fetch %exit : !t
    }
    """
    assert returned(main(["3x4", "i1"], body, "%y") + DOUBLE) == ["[?, 4]"]


def test_a_recursive_function_is_also_examined_with_any_arguments():
    recursive = private("f", "t:t", call("%d", "double", "%a", "t:t") + call("%r", "f", "%d", "t:t"), "%d")
    inference = inferred(main(["3"], call("%y", "f", "%a", "t:t"), "%y") + recursive + DOUBLE)
    (root,) = inference.roots.values()
    assert root.returned[0].shape == (6,)
    assert {tensor.shape for value, tensor in inference.tensors.items() if "Concat" in repr(value.owner)} == {None}


def test_a_batch_function_sees_other_rows_and_gives_each_caller_its_own():
    attributes = "f = @same, num_batch_threads = 1, max_batch_size = 8, batch_timeout_micros = 0, operandSegmentSizes = array<i32: 1, 0>"
    inference = inferred(main(["2x4"], op("%y", "BatchFunction", "%a", "t:t", attributes), "%y") + SAME)
    outer, inner = inference.contexts
    assert outer.returned[0].shape == (2, 4)
    assert inner.returned[0].shape[0] != 2


def test_a_deep_chain_of_calls_needs_no_deep_stack():
    chain = "".join(private(f"f{n}", "t:t", call("%y", f"f{n + 1}", "%a", "t:t"), "%y") for n in range(1500))
    assert returned(main(["3"], call("%y", "f0", "%a", "t:t"), "%y") + chain + private("f1500", "t:t", "", "%a")) == [
        "[3]"
    ]


def test_a_tree_of_calls_with_ever_new_shapes_has_few_contexts():
    def level(n):
        grown = ZERO + op("%g", "ConcatV2", "%x, %a, %zero", "ttn:t")
        return private(
            f"f{n}", "t:t", call("%x", f"f{n + 1}", "%a", "t:t") + grown + call("%y", f"f{n + 1}", "%g", "t:t"), "%y"
        )

    text = (
        main(["?"], call("%y", "f0", "%a", "t:t"), "%y")
        + "".join(map(level, range(40)))
        + SOME_ROWS.replace("some", "f40")
    )
    assert len(inferred(text).contexts) < 10_000
