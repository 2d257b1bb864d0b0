import pytest
from container_modules import STATEFUL, answers, countdown, function, integers, main, op, refusal, region
from support import model, rows

PASS = "tf-tensor-list-ops-decomposition"
SEARCH = f"{PASS}{{search-elements=true}}"


def empty(name="%l", limit="%i3", shape="%none"):
    return op(name, "EmptyTensorList", f"{shape}, {limit}", "si:l")


def reserve(name="%l", shape="%none", length="%i3"):
    return op(name, "TensorListReserve", f"{shape}, {length}", "si:l")


def push(name, items, element="%x", kind="f"):
    return op(name, "TensorListPushBack", f"{items}, {element}", f"l{kind}:l")


def pop(name, items, kind="f"):
    return op(f"{name}:2", "TensorListPopBack", f"{items}, %open", f"ls:l{kind}")


def put(name, items, index="%i1", element="%x", kind="f", attributes=""):
    return op(name, "TensorListSetItem", f"{items}, {index}, {element}", f"li{kind}:l", attributes)


def length(items, name="%k"):
    return op(name, "TensorListLength", items, "l:i")


def stack(items, attributes=""):
    return op("%y", "TensorListStack", f"{items}, %open", "ls:u", attributes)


def scatter_into(indices):
    return op("%m", "TensorListScatterIntoExistingList", f"%l, %pair, {indices}", "lv tensor<2xi32>:l")


def either(first, second):
    bodies = (f"{make('%t')}{op('', 'Yield', '%t', 'l:')}" for make in (first, second))
    return region("%l", "IfRegion", "%c", "b:l", *bodies)


COUNTER = function("counter", "%l: !l", length("%l"), "%k : !i")
PUSHING, PUSHES = countdown(["%l"], "l", push("%p", "%l", "%seven"), "%p")
RESIZES = "resize_if_index_out_of_bounds = true"


@pytest.mark.parametrize(("first", "second", "lengths"), [(reserve, empty, [3, 0]), (empty, reserve, [0, 3])])
def test_branches_may_give_a_fixed_and_a_growing_list(first, second, lengths):
    assert answers(main(either(first, second) + length("%l"), "%k : !i"), PASS) == [[each] for each in lengths]


@pytest.mark.parametrize("call", ["PartitionedCall", "LegacyCall"])
def test_a_callee_has_one_version_for_a_fixed_list_and_one_for_a_growing_list(call):
    body = (
        reserve()
        + empty("%e")
        + op("%j", call, "%l", "l:i", "f = @counter")
        + op("%k", call, "%e", "l:i", "f = @counter")
    )
    text = main(body, "%j, %k : !i, !i") + COUNTER
    assert answers(text, PASS)[0] == [3, 0]
    versions = {signature for _, signature in rows(text, "buffer_widened", [PASS])}
    assert versions == {"(0: fixed tensor<3xf32>)", "(0: tensor<3xf32>)"}


@pytest.mark.parametrize("visibility", ["", "private"])
def test_a_callee_may_make_a_list_for_its_caller(visibility):
    maker = function("maker", "%x: !f", empty() + push("%p", "%l"), "%p : !l", visibility)
    text = main(op("%l", "LegacyCall", "%x", "f:l", "f = @maker") + pop("%r", "%l"), "%r#1 : !f") + maker
    assert answers(text, PASS)[0] == [3]
    assert bool(rows(text, "buffer_copied", [PASS])) == (visibility == "")


@pytest.mark.parametrize(
    "text",
    [
        main(op("%y", "Identity", "%x", "f:u"), "%y : !u"),
        main(op("%y", "PartitionedCall", "%x", "f:f", "f = @open"), "%y : !f")
        + function("open", "%x: !f", "", "%x : !f", ""),
    ],
    ids=["a type that is returned", "a public callee"],
)
def test_what_has_no_list_keeps_its_interface(text):
    assert model(text).rewrite(PASS).to_mlir() == model(text).to_mlir()


def test_two_loops_may_share_their_functions():
    body = empty() + op("%a:2", "While", "%i2, %l", "il:il", PUSHES) + op("%b:2", "While", "%i1, %a#1", "il:il", PUSHES)
    assert answers(main(body + length("%b#1"), "%k : !i") + PUSHING, PASS)[0] == [3]


def test_a_callee_may_loop_over_a_list_in_a_region():
    condition = "^test(%go: !b, %m: !l):" + op("", "Yield", "%go, %go, %m", "bbl:")
    body = "^step(%go: !b, %m: !l):" + op("%stop", "LogicalNot", "%go", "b:b") + push("%p", "%m", "%seven")
    loop = region("%w:2", "WhileRegion", "%c, %l", "bl:bl", condition, body + op("", "Yield", "%stop, %p", "bl:"))
    text = main(empty() + op("%k", "PartitionedCall", "%x, %l, %c", "flb:i", "f = @once"), "%k : !i")
    assert answers(text + function("once", "%x: !f, %l: !l, %c: !b", loop + length("%w#1"), "%k : !i"), PASS) == [
        [1],
        [0],
    ]


def test_stacking_a_growing_list_gives_only_its_elements():
    assert answers(main(empty() + push("%p", "%l") + stack("%p"), "%y : !u"), PASS)[0] == [[3]]
    body = empty() + op("%w:2", "While", "%i2, %l", "il:il", PUSHES) + stack("%w#1", "num_elements = 2")
    assert answers(main(body, "%y : !u") + PUSHING, PASS)[0] == [[7, 7]]


def test_a_write_that_may_resize_is_decomposed_if_its_index_is_inside():
    assert answers(main(reserve() + put("%m", "%l", "%i2", attributes=RESIZES) + stack("%m"), "%y : !u"), PASS)[0] == [
        [0, 0, 3]
    ]


def test_a_later_write_tells_the_element_shape_only_if_that_is_asked_for():
    body = reserve(shape="%open") + put("%m", "%l", element="%pair", kind="v") + stack("%m")
    text = main(body + op("%e", "TensorListElementShape", "%m", "l:s"), "%y, %e : !u, !s")
    assert answers(text, SEARCH)[0] == [[[0, 0], [4, 5], [0, 0]], -1]
    assert refusal(text, PASS) == "'tf.TensorListReserve' op unknown tensor list element shape"


def test_a_scatter_makes_a_list_that_ends_at_its_highest_index():
    body = integers("%at", [3, 1]) + op("%l", "TensorListScatter", "%pair, %at, %none", "v tensor<2xi32> s:l")
    assert answers(main(body + stack("%l"), "%y : !u"), PASS)[0] == [[0, 5, 0, 4]]


def test_a_list_of_lists_keeps_the_length_of_each():
    body = empty("%outer") + empty() + push("%one", "%l") + push("%two", "%one", "%seven")
    body += push("%a", "%outer", "%two", "l") + push("%b", "%a", "%one", "l") + length("%b", "%n")
    body += pop("%top", "%b", "l") + pop("%next", "%top#0", "l") + length("%top#1") + pop("%r", "%next#1")
    assert answers(main(body, "%n, %k, %r#1 : !i, !i, !f"), PASS)[0] == [2, 1, 7]


def test_what_the_exporter_recorded_of_a_changed_loop_is_dropped():
    records = f'{PUSHES}, T = [i32, !tf_type.variant], _mlir_name = "loop", output_shapes = [#tf_type.shape<>, #tf_type.shape<>]'
    written = model(main(empty() + op("%w:2", "While", "%i2, %l", "il:il", records)) + PUSHING).rewrite(PASS).to_mlir()
    assert '{_mlir_name = "loop"} : (tensor<i32>, tensor<3xf32>, tensor<1xi32>)' in written


UNKNOWN = ", %n: !i, %at: tensor<2xi32>, %any: !s, %u: !u, %given: !l"
RECURSIVE = function(
    "again",
    "%c: !b, %l: !l",
    op("%m", "If", "%c, %c, %l", "bbl:l", f"then_branch = @again, else_branch = @same, {STATEFUL}"),
    "%m : !l",
) + function("same", "%c: !b, %l: !l", "", "%l : !l")
REFUSALS = {
    "no limit": (empty(limit="%minus"), "'tf.EmptyTensorList' op unknown max element count"),
    "length not constant": (reserve(length="%n"), "'tf.TensorListReserve' op unknown max element count"),
    "shapeless tensor": (op("%l", "TensorListFromTensor", "%u, %open", "us:l"), "input has unknown shape."),
    "argument": (length("%given"), "found tf.TensorListLength on unknown TensorList."),
    "stacked argument": (stack("%given"), "'tf.TensorListStack' op unknown tensor list"),
    "push on fixed": (reserve() + push("%p", "%l"), "cannot push on a fixed-size tensor list"),
    "pop on fixed": (reserve() + pop("%p", "%l"), "cannot pop on a fixed-size tensor list"),
    "push on either": (either(empty, reserve) + push("%p", "%l"), "cannot push on a fixed-size tensor list"),
    "two capacities": (either(empty, lambda name: empty(name, "%i2")), "does not pass on lists of one type"),
    "resize": (reserve() + op("%m", "TensorListResize", "%l, %n", "li:l"), "'tf.TensorListResize' op uses a list in a way"),
    "write beyond": (reserve() + put("%m", "%l", "%i3", attributes=RESIZES), "the list may grow"),
    "write anywhere": (reserve() + put("%m", "%l", "%n", attributes=RESIZES), "the list may grow"),
    "scatter beyond": (reserve() + integers("%far", [0, 3]) + scatter_into("%far"), "the list may grow"),
    "scatter into growing": (empty() + scatter_into("%at"), "the list may grow"),
    "length after scatter": (reserve() + scatter_into("%at") + length("%m"), "a scatter may have made the list grow"),
    "read after scatter": (reserve() + scatter_into("%at") + op("%y", "TensorListGetItem", "%m, %n, %none", "lis:f"), "made the list grow"),
    "unranked indices": (reserve() + op("%y", "TensorListGather", "%l, %any, %none", "lss:u"), "number of indices is not known"),
    "unknown length": (empty() + op("%w:2", "While", "%n, %l", "il:il", PUSHES) + stack("%w#1"), "length of the list is not known"),
    "beyond the limit": (empty() + stack("%l", "num_elements = 4"), "joins 4 elements of a list that has room for 3"),
    "no room": (empty(limit="%i0") + push("%p", "%l"), "has room for none"),
    "two shapes": (empty(shape="%open") + push("%p", "%l") + push("%q", "%p", "%pair", "v"), "does not fit the list"),
    "any shape": (empty(shape="%open") + push("%p", "%l") + push("%q", "%p", "%u", "u"), "not known to be a 'tensor<f32>'"),
    "push on zeros": (empty() + op("%z", "ZerosLike", "%l", "l:l") + push("%p", "%z"), "which has no limit"),
    "sum with an argument": (reserve() + op("%z", "AddN", "%l, %given", "ll:l"), "adds lists that do not have one type"),
    "sum of two sizes": (reserve() + reserve("%m", length="%i2") + op("%z", "AddN", "%l, %m", "ll:l"), "adds lists"),
    "strings": (reserve().replace("!l", "tensor<!tf_type.variant<tensor<!tf_type.string>>>"), "no buffer can be made"),
    "inside itself": (empty() + push("%p", "%l", "%l", "l"), "'tf.EmptyTensorList' op cannot be decomposed"),
    "lists and numbers": (empty() + empty("%e") + push("%p", "%l", "%e", "l") + push("%q", "%p"), "'tf.TensorListPushBack' op"),
    "recursion": (empty() + op("%m", "PartitionedCall", "%c, %l", "bl:l", "f = @again"), "does not give lists of one type"),
}  # fmt: skip


@pytest.mark.parametrize(("body", "message"), REFUSALS.values(), ids=REFUSALS)
def test_refusals(body, message):
    functions = PUSHING * ("@body" in body) + RECURSIVE * ("@again" in body)
    assert message in refusal(main(body, parameters=UNKNOWN) + functions, SEARCH)


def test_main_may_not_return_a_list():
    assert refusal(main(reserve(), "%l : !l"), PASS).startswith("'func.return' op returns a list")


def test_an_inferred_length_is_not_trusted_in_a_function_with_other_callers():
    sized = function("sized", "%n: !i", reserve(length="%n") + length("%l"), "%k : !i")
    text = main(op("%k", "PartitionedCall", "%i2", "i:i", "f = @sized"), "%k : !i") + sized
    assert answers(text, PASS)[0] == [2]
    other = function("other", "", op("%k", "PartitionedCall", "%i3", "i:i", "f = @sized"), "%k : !i")
    assert "holds for some callers only" in refusal(text + other, PASS)


def test_a_size_is_not_taken_from_a_variable_that_another_caller_may_reshape():
    handle = "tensor<!tf_type.resource<tensor<?xf32>>>"
    made = f'%v = "tf.VarHandleOp"() {{container = "", shared_name = "v"}} : () -> {handle}\n'

    def filled(size):
        return f"""{made} %e = "tf.Const"() {{value = dense<1.0> : tensor<{size}xf32>}} : () -> tensor<{size}xf32>
        "tf.AssignVariableOp"(%v, %e) : ({handle}, tensor<{size}xf32>) -> ()\n"""

    text = f"""!l = tensor<!tf_type.variant<tensor<f32>>>
    module attributes {{tf_saved_model.semantics}} {{
      "tf_saved_model.session_initializer"() {{initializers = [@init]}} : () -> ()
      func.func @init() attributes {{tf_saved_model.exported_names = ["init"], tf_saved_model.initializer_type = "init_op"}} {{ {filled(3)} return }}
      func.func nested @other() {{ {filled(5)} return }}
      func.func @main() attributes {{tf_saved_model.exported_names = ["main"]}} {{
        {made} %r = "tf.ReadVariableOp"(%v) : ({handle}) -> tensor<?xf32>
        %size = "tf.Size"(%r) : (tensor<?xf32>) -> !i
        {integers("%none", [])} %l = "tf.TensorListReserve"(%none, %size) : (tensor<0xi32>, !i) -> !l
        return
      }}
    }}"""
    assert "only inferred" in refusal(text, PASS)
