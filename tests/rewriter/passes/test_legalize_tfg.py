import re

import pytest
from support import model, rows

import tfacts

PASS = "tfe-legalize-tfg"
UNARY = ": (!f) -> (!f)"
TWICE = "tfg.func @twice(%x: !f) -> (!f) { %y, %c = Add(%x, %x) : (!f, !f) -> (!f)\n return(%y) : !f }\n"


def graph(*nodes):
    inputs = ["%a, %ca = A : () -> (!f)", "%p, %cp = P : () -> (!b)", "%i, %ci = I : () -> (!i)"]
    return "\n".join(["tfg.graph #tf_type.version<producer = 7, min_consumer = 2> {", *inputs, *nodes, "}\n"])


def loop(prefix=""):
    return graph(
        f"%n, %cn = {prefix}NextIteration(%s#1) [%cp] {UNARY}",
        f"%x, %cx = {prefix}Exit(%s#0) {UNARY}",
        f"%s:2, %cs = {prefix}Switch(%m#0, %p) : (!f, !b) -> (!f, !f)",
        f"%m:2, %cm = {prefix}Merge(%e, %n) : (!f, !f) -> (!f, !i)",
        f'%e, %ce = {prefix}Enter(%a) {{frame_name = "loop"}} {UNARY}',
    )


def legalize(text):
    """The printed result, which must read back."""
    return tfacts.parse(model(text).rewrite(PASS).to_mlir()).to_mlir()


def line(printed, word):
    (found,) = (each for each in printed.splitlines() if word in each)
    return found


def refusal(text):
    with pytest.raises(tfacts.RewriteRefused) as raised:
        model(text).rewrite(PASS)
    return [each.message for each in raised.value.diagnostics]


def test_a_graph_becomes_main_and_gives_the_module_its_versions():
    printed = legalize("tfg.graph #tf_type.version<producer = 7, min_consumer = 2, bad_consumers = [3]> {}")
    assert "tf.versions = {bad_consumers = [3 : i32], min_consumer = 2 : i32, producer = 7 : i32}" in printed
    assert "func.func @main() {" in printed


def test_a_graph_yields_the_name_main():
    printed = legalize(graph() + TWICE.replace("twice", "main") + graph())
    assert re.findall(r"func\.func @(\w+)", printed) == ["main_0", "main", "main_1"]


def test_nodes_are_sorted_depth_first():
    text = graph(f"%z, %cz = Z(%y) {UNARY}", f"%y, %cy = Y(%a) {UNARY}", f"%w, %cw = W(%a) [%ci] {UNARY}")
    assert re.findall(r'"tf\.(\w)"', legalize(text)) == list("AYZPIW")


def test_users_above_a_definition_are_tried_first_from_the_bottom():
    users = [f"%{name}, %c{name} = {name}(%d) {UNARY}" for name in "WXYZ"]
    text = graph(*users[:2], "%d, %cd = D : () -> (!f)", *users[2:])
    assert re.findall(r'"tf\.(\w)"', legalize(text)) == list("APIDXWYZ")


def test_a_long_chain_in_reverse_is_sorted():
    chain = [f"%v{n + 1}, %c{n + 1} = Neg(%v{n}) {UNARY}" for n in reversed(range(3000))]
    assert legalize(graph(*chain, f"%v0, %c0 = Neg(%a) {UNARY}")).count('"tf.Neg"') == 3001


def test_control_inputs_go_on_the_island_in_order_and_with_repeats():
    assert "island(%control_3, %control, %control_3) wraps" in legalize(graph("%c = NoOp [%ci, %ca, %ci]"))


@pytest.mark.parametrize("prefix", ["", "Ref"])
def test_a_loop_is_cut_at_its_back_edge(prefix):
    printed = legalize(loop(prefix))
    assert '"tf.Ref' not in printed
    source = line(printed, "NextIteration.Source").split(",")[0].strip()
    assert f", {source} : " in line(printed, "tf_executor.Merge")
    assert re.search(r"Sink\[%token\] %trueOutput, %control_\d+ :", printed)


def test_control_flow_keeps_data_arguments_and_drops_their_controls():
    printed = legalize("""tfg.func @f(%x: !f, %p: !b) -> (!f) {
        %s:2, %cs = Switch(%x, %p) [%x.ctl] device("/gpu:2") : (!f, !b) -> (!f, !f)
        %m:2, %cm = Merge(%x, %s#1) : (!f, !f) -> (!f, !i)
        return(%m#0) [%p.ctl] : !f }""")
    assert 'tf_executor.Switch %arg0, %arg1 : tensor<f32> {device = "/device:GPU:2"}' in printed
    assert "tf_executor.Merge %arg0, %trueOutput :" in printed
    assert "tf_executor.fetch %output : tensor<f32>" in printed


@pytest.mark.parametrize("name", ["SwitchN", "_SwitchN"])
def test_both_spellings_of_switch_n(name):
    text = graph(f"%s:3, %cs = {name}(%a, %i) {{num_outs = 3}} : (!f, !i) -> (!f, !f, !f)")
    assert " of 3 " in line(legalize(text), "tf_executor._SwitchN")


def test_a_function_without_results_fetches_its_controls():
    printed = legalize("tfg.func @f() { %c = NoOp\n return [%c] }")
    assert "tf_executor.fetch %control : !tf_executor.control" in printed


def test_a_header_loses_only_the_tfg_attributes_of_its_values():
    printed = legalize("""tfg.func private @f(%x: !f {tfg.name = "x"}, %y: !f {tf.kept}) -> (!f {tfg.name = "r"})
        attributes {is_stateful} { return(%y) : !f }""")
    assert "private @f(%arg0: tensor<f32>, %arg1: tensor<f32> {tf.kept}) -> tensor<f32> attributes {is_st" in printed


def test_a_function_without_a_body_becomes_a_private_declaration():
    assert "func.func private @f(tensor<f32>) -> tensor<f32>\n" in legalize("tfg.func @f(%x: !f) -> (!f)")


def test_a_returned_value_gets_the_type_of_the_result():
    printed = legalize("tfg.func @f(%x: !f) -> (tensor<*xf32>) { return(%x) : !f }")
    assert '"tf.Identity"(%arg0) : (tensor<f32>) -> tensor<*xf32>' in printed


def test_a_call_keeps_its_attributes():
    call = line(legalize(graph(f'%b, %cb = twice(%a) device("/cpu:1") name("b") {{_x}} {UNARY}') + TWICE), "LegacyCall")
    assert 'inference = false, f = @twice}> {_mlir_name = "b", _x, device = "/device:CPU:1"}' in call


def test_a_function_of_another_module_is_not_called():
    assert '"tf.twice"' in legalize(graph(f"%b, %cb = twice(%a) {UNARY}") + f"module {{ {TWICE} }}")


@pytest.mark.parametrize(
    ("node", "expected"),
    [
        (f"PartitionedCall(%a) {{f = #tf_type.func<@twice, {{k = 1}}>}} {UNARY}", "<{f = @twice}> {f.k = 1 : i64}"),
        ("If(%p, %a) {then_branch = F, else_branch = F} : (!b, !f) -> (!f)", "false, then_branch = @twice}>"),
        ("Case(%i, %a) {branches = [F, F]} : (!i, !f) -> (!f)", "<{branches = [@twice, @twice], is_stateless = false"),
        (f"BatchFunction(%a) {{f = F, Tin = [f32], Tcaptured = []}} {UNARY}", "SegmentSizes = array<i32: 1, 0>"),
        (f"Custom(%a) {{f = F}} {UNARY}", "{f = #tf_type.func<@twice, {}>}"),
    ],
)
def test_an_op_that_mlir_defines_gets_the_properties_it_needs(node, expected):
    node = re.sub(r"\bF\b", "#tf_type.func<@twice, {}>", node)
    assert expected in legalize(graph(f"%b, %cb = {node}") + TWICE)


@pytest.mark.parametrize(
    ("written", "canonical"),
    [
        ("", "/device:CPU:0"),
        ("/task:007/job:w", "/job:w/task:7/device:CPU:0"),
        ("/gpu:4/device:tpu", "/device:tpu:0"),
        ("/replica:1/replica:*/GPU:*", "/device:GPU:0"),
    ],
)
def test_devices_are_written_in_one_way(written, canonical):
    assert f'{{device = "{canonical}"}}' in legalize(graph(f'%c = NoOp device("{written}")'))


def test_an_attribute_that_only_resembles_the_device_is_kept():
    assert '{_mlir_device_hint = "near"}' in legalize(graph('%c = NoOp {_mlir_device_hint = "near"}'))


def test_plain_functions_and_saved_model_ops_pass_through():
    text = """"tf_saved_model.asset"() {filename = "a.txt", sym_name = "asset"} : () -> ()
        func.func @f(%h: !h, %x: !f) -> !f {
          %y = "tf.Neg"(%x) : (!f) -> !f
          %old = "tf.ReadVariableOp"(%h) : (!h) -> !f
          "tf.AssignVariableOp"(%h, %y) : (!h, !f) -> ()
          return %old : !f }"""
    assert legalize(text) == model(text).to_mlir()


@pytest.mark.parametrize(
    ("text", "name", "cause"),
    [
        (graph('%c = NoOp device("GPU:0")', '%d = NoOp device("GPU:0")'), "tfg.NoOp", "'GPU:0' does not parse"),
        (graph("%c = NoOp {_mlir_device = 1}"), "tfg.NoOp", "not a string"),
        (graph("%c = NextIteration [%ca]"), "tfg.NextIteration", "one data operand"),
        (graph('"tf.NoOp"() : () -> ()'), "tf.NoOp", "is not a node"),
        ("func.func @f() { %c = tfg.NoOp\n return }", "tfg.NoOp", "is not in a graph"),
        ("func.func @f() { %c = arith.constant 1 : i32\n return }", "arith.constant", "only the dialects"),
        (
            'tfg.func generic @f(%x: !tf_type.tensor) { %y = get_result(%x) "y" : 0\n return }',
            "tfg.get_result",
            "by name",
        ),
    ],
)
def test_an_op_without_a_legal_form_is_refused(text, name, cause):
    error, note = refusal(text)
    assert error.startswith(f"failed to legalize operation '{name}': ")
    assert cause in note


def test_a_node_with_regions_is_refused():
    messages = refusal(graph("%c = IfRegion %p then { yield } else { yield } : (!b) -> ()"))
    assert "it holds regions" in messages[1]


def test_a_cycle_is_refused_with_its_path():
    text = graph(f"%z, %cz = Z(%x) {UNARY}", f"%x, %cx = X(%a) [%cy] {UNARY}", f"%y, %cy = Y(%x) {UNARY}")
    error, *notes = refusal(text)
    assert error == "operand #1 does not dominate this use"
    assert [re.findall(r"tfg\.(\w)", note) for note in notes] == [["X", "Y"], ["Y", "X"]]
    assert {row[0] for row in rows(text, "waits_on_cycle")} == {"tfg.X", "tfg.Y", "tfg.Z"}


def test_the_decisions_can_be_queried():
    assert rows(loop(), "back_edge") == {("tfg.Merge", 1, "tfg.NextIteration")}
    assert {("tfg.A", "tf.A"), ("tfg.Exit", "tf_executor.Exit")} < rows(loop(), "legalizes_to")
    assert {row[0] for row in rows(graph(f"%b, %cb = twice(%a) {UNARY}") + TWICE, "library_call")} == {"tfg.twice"}
    text = "tfg.func @f(%x: !f) { %c = NoOp\n %d = Use(%x) [%x.ctl, %c] : !f\n return }"
    assert {row[1:] for row in rows(text, "node_operand")} == {(0, "data"), (1, "dropped"), (2, "control")}
