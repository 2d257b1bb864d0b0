import pytest
from support import HOIST, functions, model, rows

PASS = "tfrt-convert-ref-variables"
REF = "tensor<!tf_type.f32ref>"
HANDLE, READ, WRITE = "tf.VarHandleOp", "tf.ReadVariableOp", "tf.AssignVariableOp"


def reference(result, name, device="", op="tf.VariableV2"):
    key = f'container = "", shared_name = "{name}", device = "{device}", shape = #tf_type.shape<>'
    return f'{result} = "{op}"() {{{key}}} : () -> {REF}'


def update(op, target="%v", value="%x", type="!f"):
    return f'%updated = "{op}"({target}, {value}) : ({REF}, {type}) -> {REF}'


def identity(result="%read", source="%v", type="!f"):
    return f'{result} = "tf.Identity"({source}) : ({REF}) -> {type}'


def function(name, *lines):
    return "\n".join([f"func.func @{name}(%x: !f, %i: !i) {{", *lines, "return }", ""])


def blocked(name, variable="w", device=""):
    return function(name, reference("%v", variable, device), update("tf.Assign"), identity(source="%updated"))


def reader(name, variable="w", device=""):
    return function(name, reference("%v", variable, device), identity())


def convert(text):
    return model(text).rewrite(PASS)


@pytest.mark.parametrize(
    ("use", "converted"),
    [
        (identity(), [READ]),
        (update("tf.Assign"), [WRITE]),
        (update("tf.AssignAdd"), ["tf.AssignAddVariableOp"]),
        (update("tf.AssignSub"), ["tf.AssignSubVariableOp"]),
        (f'%u = "tf.ScatterAdd"(%v, %i, %x) : ({REF}, !i, !f) -> {REF}', ["tf.ResourceScatterAdd"]),
        (f'%b = "tf.IsVariableInitialized"(%v) : ({REF}) -> !b', ["tf.VarIsInitializedOp"]),
        (f'%n = "tf.Neg"(%v) : ({REF}) -> !f', [READ, "tf.Neg"]),
        (update("tf.Assign", value="%v", type=REF), [READ, WRITE]),
        (f"{identity('%alias', type=REF)}\n{identity(source='%alias')}", [READ, "tf.Identity"]),
    ],
)
def test_what_each_use_becomes(use, converted):
    result = convert(function("f", reference("%v", "w"), use))
    assert functions(result) == {"f": [HANDLE, *converted]}
    assert result.diagnostics == ()


def test_the_handle_holds_the_type_without_its_reference():
    text = function("f", reference("%v", "w")).replace(REF, "tensor<2x?x!tf_type.int64ref>")
    assert "-> tensor<!tf_type.resource<tensor<2x?xi64>>>" in convert(text).to_mlir()


def test_each_operand_gets_its_own_read_from_right_to_left():
    text = function("f", reference("%v", "w"), f'%d = "tf.Sub"(%v, %v) : ({REF}, {REF}) -> !f')
    assert '"tf.Sub"(%2, %1)' in convert(text).to_mlir()


def test_a_variable_that_is_assigned_to_another_is_read():
    text = function("f", reference("%a", "from"), reference("%v", "to"), update("tf.Assign", value="%a", type=REF))
    printed = convert(text).to_mlir()
    assert f'%2 = "{READ}"(%0)' in printed
    assert f'"{WRITE}"(%1, %2)' in printed


def test_only_a_device_that_is_not_empty_is_kept():
    printed = convert(reader("f", "a", "/device:GPU:3") + reader("g", "b")).to_mlir()
    assert printed.count("device = ") == printed.count('{device = "/device:GPU:3"}') == 1


@pytest.mark.parametrize(
    ("use", "user", "reason"),
    [
        (f"{update('tf.AssignAdd')}\n{identity(source='%updated')}", "tf.AssignAdd", "its result is used"),
        (f'%u = "tf.ApplyGradientDescent"(%v, %x, %x) : ({REF}, !f, !f) -> {REF}', "tf.ApplyGradient", "by reference"),
        (f'"tf.Mystery"(%v) : ({REF}) -> ()', "tf.Mystery", "it has effects"),
        (f"{identity('%alias', type=REF)}\n{update('tf.Assign', '%alias')}", "tf.Identity", "an op that needs it"),
        (f'"tf.LegacyCall"(%v, %x) {{f = @writes}} : ({REF}, !f) -> ()', "tf.LegacyCall", "a function that needs it"),
        (f'"tf.LegacyCall"(%v) {{f = @external}} : ({REF}) -> ()', "tf.LegacyCall", "passes the reference on"),
    ],
)
def test_a_user_that_needs_the_reference_blocks_it(use, user, reason):
    text = f"""{function("f", reference("%v", "w"), use)}
        func.func private @writes(%v: {REF}, %x: !f) {{ {update("tf.Assign")}
          return }}
        func.func private @external({REF})"""
    result = convert(text)
    error, note = result.diagnostics
    assert result.to_mlir() == model(text).to_mlir()
    assert error.message.startswith("'tf.VariableV2' op failed to convert reference variables with unexpected users. ")
    assert user in error.message
    assert reason in note.message


def test_a_returned_reference_stays():
    text = f"func.func @f() -> {REF} {{ {reference('%v', 'w')}\n return %v : {REF} }}"
    assert functions(convert(text)) == {"f": ["tf.VariableV2"]}


def test_the_last_blocking_user_in_the_text_is_reported():
    users = (f'"tf.{name}"(%v) : ({REF}) -> ()' for name in ("Early", "Late"))
    assert '"tf.Late"' in convert(function("f", reference("%v", "w"), *users)).diagnostics[0].message


def test_all_the_ops_of_a_variable_convert_or_none():
    result = convert(blocked("set") + reader("get") + reader("other", "u"))
    assert functions(result)["get"] == ["tf.VariableV2", "tf.Identity"]
    assert functions(result)["other"] == [HANDLE, READ]
    assert [each.severity for each in result.diagnostics] == ["error", "note", "note"]


def test_a_variable_that_stays_is_not_hoisted():
    result = model(blocked("set") + reader("get")).rewrite(PASS, HOIST)
    assert functions(result)["get"] == ["tf.VariableV2", "tf.Identity"]


@pytest.mark.parametrize(("device", "first"), [("/task:1", HANDLE), ("", "tf.VariableV2"), ("/cpu:0", "tf.VariableV2")])
def test_ops_are_one_variable_unless_their_devices_differ(device, first):
    assert functions(convert(blocked("set", device="/task:0") + reader("get", device=device)))["get"][0] == first


@pytest.mark.parametrize(
    "other", [reference("%o", "w", op="tf.Variable"), '%o = "tf.VarHandleOp"() {shared_name = "w"} : () -> !h']
)
def test_another_kind_of_op_with_the_name_holds_the_variable(other):
    assert functions(convert(function("f", other) + reader("get")))["get"] == ["tf.VariableV2", "tf.Identity"]


def test_conversion_stops_at_an_empty_name_and_splits_no_variable():
    result = convert(reader("a", "early") + reader("b", "both") + reader("c", "") + reader("d", "both"))
    assert [name for name, ops in functions(result).items() if HANDLE in ops] == ["a"]
    (error,) = (each for each in result.diagnostics if each.severity == "error")
    assert error.message.endswith("unable to convert reference variables with empty shared_names.")


def test_the_decisions_can_be_queried():
    text = blocked("set") + function("f", reference("%v", "u"), update("tf.Assign", value="%v", type=REF))
    assert len(model(text).query("convertible_variable").rows) == 1
    assert {row[1] for row in rows(text, "blocking_user")} == {"tf.Assign"}
    assert {row[1:] for row in rows(text, "unconverted_variable")} == {
        ("tf.Assign", "it has a user that needs a reference")
    }
    assert {row[2:] for row in rows(text, "variable_use_becomes")} == {(0, WRITE, "instead"), (1, READ, "before")}


VIEW = '%view = "tf.Reshape"(%read, %none) : (!f, tensor<0xi32>) -> !f'
NO_DIMENSIONS = '%none = "tf.Const"() {value = dense<> : tensor<0xi32>} : () -> tensor<0xi32>'
USE_VIEW = '%used = "tf.Neg"(%view) : (!f) -> !f'
CALLED_UPDATE = "func.call @write(%x, %i) : (!f, !i) -> ()"


@pytest.mark.parametrize(
    ("order", "stays"),
    [
        ((identity(), VIEW, update("tf.AssignAdd"), USE_VIEW), True),
        ((identity(), update("tf.AssignAdd"), VIEW, USE_VIEW), True),
        ((identity(), VIEW, CALLED_UPDATE, USE_VIEW), True),
        ((identity(), VIEW, USE_VIEW, update("tf.AssignAdd")), False),
        ((update("tf.AssignAdd"), identity(), VIEW, USE_VIEW), False),
    ],
)
def test_a_view_that_shows_an_update_holds_the_variable(order, stays):
    write = function("write", reference("%v", "w"), update("tf.Assign"))
    converted = convert(function("main", reference("%v", "w"), NO_DIMENSIONS, *order) + write)
    assert ("tf.VariableV2" in converted.to_mlir()) == stays
    assert any("through an earlier reshape" in each.message for each in converted.diagnostics) == stays


def test_a_read_of_an_executor_graph_shows_the_update_that_its_user_waits_for():
    def island(result, op, after=""):
        return f"{result}, {result}_done = tf_executor.island{after} wraps {op.partition(' = ')[2]}"

    text = f"""func.func @main(%x: !f) -> !f {{
      %out = tf_executor.graph {{
        {island("%v", reference("%v", "w"))}
        {island("%read", identity())}
        {island("%new", update("tf.AssignAdd"), "(%read_done)")}
        {island("%y", '%y = "tf.Neg"(%read) : (!f) -> !f', "(%new_done)")}
        tf_executor.fetch %y : !f
      }}
      return %out : !f
    }}"""
    assert functions(model(text).rewrite(pipeline="serving"))["main"][-3:] == ["tf.AssignAddVariableOp", READ, "tf.Neg"]
