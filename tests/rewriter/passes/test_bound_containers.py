"""tests/meaning/test_bounds.py shows that the sizes are right. These show which are found, and why others are not."""

import pytest
from support import constant, model

BOUND = "tf-bound-containers"
TYPES = "!s = tensor<!tf_type.resource>\n!l = tensor<!tf_type.variant>\n!rows = tensor<?xf32>\n"
STACK = '%c = "tf.StackV2"(%none) {elem_type = f32} : (!i) -> !s'
EMPTY = '%c = "tf.EmptyTensorList"(%none, %none) : (!i, !i) -> !l'
RESERVED = '%c = "tf.TensorListReserve"(%none, %zero) : (!i, !i) -> !l'
ARRAY = '%array, %c = "tf.TensorArrayV3"(%zero) {dtype = f32, dynamic_size = true} : (!i) -> (!s, !f)'
PUSH = '"tf.StackPushV2"(%c, %x) : (!s, !f) -> !f'
PUSH_BACK = '%next = "tf.TensorListPushBack"(%v, %x) : (!l, !f) -> !l'
SET = '%next = "tf.TensorListSetItem"(%v, %i, %x) {resize_if_index_out_of_bounds = true} : (!l, !i, !f) -> !l'
LENGTH = '%length = "tf.TensorListLength"(%v) : (!l) -> !i'
WRITE = '%next = "tf.TensorArrayWriteV3"(%array, %i, %x, %v) : (!s, !i, !f, !f) -> !f'
STACKED = '%all = "tf.TensorListStack"(%end#1, %none) : (!l, !i) -> !rows'


def loop(limit, *lines, carries=None, name=""):
    """It counts with `%i` from 0. One that carries a type has `%c` as `%v`, and gives `%next` back."""
    start, type, following = ("%c", carries, "%next") if carries else ("%x", "!f", f"%v{name}")
    label = f"^entry(%i{name}: !i, %v{name}: {type}):"
    is_literal = isinstance(limit, int)
    return f"""%end{name}:2 = "tf.WhileRegion"(%zero, {start}) ({{ {label}
      {constant(f"%limit{name}", limit, "!i") if is_literal else ""}
      %test{name} = "tf.Less"(%i{name}, {f"%limit{name}" if is_literal else limit}) : (!i, !i) -> !b
      "tf.Yield"(%test{name}) : (!b) -> ()
    }}, {{ {label}
      {" ".join(lines)}
      %j{name} = "tf.AddV2"(%i{name}, %one) : (!i, !i) -> !i
      "tf.Yield"(%j{name}, {following}) : (!i, {type}) -> ()
    }}) {{is_stateless = false}} : (!i, {type}) -> (!i, {type})"""


def program(*lines, rest=""):
    constants = [constant(name, value, "!i") for name, value in (("%none", -1), ("%zero", 0), ("%one", 1))]
    return model("\n".join([TYPES, "func.func @main(%x: !f, %n: !i) {", *constants, *lines, "return }", rest]))


def column(given, relation):
    return [row[-1] for row in given.query(relation).rows]


def helper(*lines):
    return f"func.func private @helper(%c: !s, %x: !f) {{ {' '.join(lines)} return }}"


CALL = '"tf.LegacyCall"(%c, %x) {f = @helper} : (!s, !f) -> ()'
SMALLER = constant("%most", 9, "!i") + ' %m = "tf.Minimum"(%n, %most) : (!i, !i) -> !i'


@pytest.mark.parametrize(
    ("lines", "size"),
    [
        ([STACK], 1),
        ([STACK, PUSH, loop(4, PUSH, PUSH)], 9),
        ([STACK, loop(3, loop(5, PUSH, name="2"))], 15),
        ([loop("%n", STACK, loop(5, PUSH, name="2"))], 5),
        ([STACK, loop(6), loop("%end#0", CALL, name="2")], 6),
        ([STACK, SMALLER, loop("%m", PUSH)], 9),
        ([EMPTY, loop(4, PUSH_BACK, carries="!l")], 4),
        ([RESERVED, loop(4, SET, carries="!l"), STACKED], 4),
        ([RESERVED, loop(4, LENGTH, SET.replace("%i,", "%length,"), carries="!l"), STACKED], 4),
        ([ARRAY, loop(4, WRITE, carries="!f"), '"tf.TensorArraySizeV3"(%array, %x) : (!s, !f) -> !i'], 4),
    ],
)
def test_sizes(lines, size):
    given = program(*lines, rest=helper(PUSH) * any(CALL in line for line in lines))
    rewritten = given.rewrite(BOUND)
    assert column(given, "derived_size") == column(rewritten, "given_size") == [size]
    assert "= true" not in rewritten.to_mlir()
    assert rewritten.rewrite(BOUND).to_mlir() == rewritten.to_mlir()


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        ([STACK, loop("%n", PUSH)], "no known bound"),
        ([STACK, CALL], "recursion"),
        ([STACK, '"tf.Custom"(%c) : (!s) -> ()'], "cannot be followed"),
        ([STACK, loop(100_000, loop(100_000, PUSH, name="2"))], "more than 1,000,000"),
        ([STACK, '%big = "tf.Big"() : () -> tensor<9000x9000xf32>', loop(99, "BIG")], "2,000,000,000 numbers"),
        ([EMPTY, loop(4, SET, carries="!l")], "also resized"),
        ([RESERVED, loop("%n", SET, carries="!l")], "index that has no known bound"),
        ([RESERVED, loop(4, LENGTH, SET, carries="!l")], "may not be its last"),
        ([RESERVED, SMALLER, loop("%m", SET, carries="!l"), STACKED], "may not be its last"),
        ([ARRAY, '"tf.TensorArraySizeV3"(%array, %c) : (!s, !f) -> !i', loop(4, WRITE, carries="!f")], "its last"),
    ],
)
def test_a_container_that_gets_no_size_has_a_note(lines, reason):
    lines = [
        line.replace("BIG", '"tf.StackPushV2"(%c, %big) : (!s, tensor<9000x9000xf32>) -> tensor<*xf32>')
        for line in lines
    ]
    given = program(*lines, rest=helper(PUSH, CALL))
    rewritten = given.rewrite(BOUND)
    assert rewritten.to_mlir() == given.to_mlir()
    (note,) = rewritten.diagnostics
    assert reason in note.message


def test_a_list_in_a_list_gets_a_size_unless_it_is_pushed_on_again():
    outer = EMPTY.replace("%c", "%outer") + ' %holder = "tf.TensorListPushBack"(%outer, %end#1) : (!l, !l) -> !l'
    popped = '%rest, %v = "tf.TensorListPopBack"(%holder, %none) : (!l, !i) -> (!l, !l)'
    read = '%v = "tf.TensorListGetItem"(%holder, %zero, %none) : (!l, !i, !i) -> !l'
    start = EMPTY, loop(4, PUSH_BACK, carries="!l"), outer
    assert column(program(*start, popped), "derived_size") == [4, 1]
    assert column(program(*start, popped, PUSH_BACK), "derived_size") == [1]
    assert column(program(*start, read, PUSH_BACK), "derived_size") == [1]


def test_only_an_exact_length_is_written_on_the_op_that_stacks():
    assert column(program(EMPTY, loop(4, PUSH_BACK, carries="!l"), STACKED), "stacked_length") == [4]
    assert column(program(EMPTY, SMALLER, loop("%m", PUSH_BACK, carries="!l"), STACKED), "stacked_length") == []


@pytest.mark.parametrize(
    ("type", "start", "step", "test", "limit", "trips"),
    [
        ("i32", 0, 3, "Less", 10, [4]),
        ("i64", 9, -3, "GreaterEqual", 0, [4]),
        ("i32", 5, 1, "Less", 2, [0]),
        ("i32", 0, 2, "NotEqual", 8, [4]),
        ("i32", 0, 2, "NotEqual", 7, []),
        ("i32", 0, -1, "Less", 5, []),
        ("i32", 2**31 - 3, 1, "LessEqual", 2**31 - 1, []),
        ("i64", 0, 1, "Less", 2**32 + 3, []),
        ("i8", 0, 100, "Less", 127, []),
    ],
)
def test_trip_counts(type, start, step, test, limit, trips):
    scalar = f"tensor<{type}>"
    given = model(f"""!n = {scalar}
    func.func @main() {{
      {constant("%start", start, scalar)} {constant("%limit", limit, scalar)}
      %end:2 = "tf.While"(%start, %limit) {{cond = @test, body = @step, is_stateless = true}} : (!n, !n) -> (!n, !n)
      return
    }}
    func.func private @test(%i: !n, %limit: !n) -> !b {{ %t = "tf.{test}"(%i, %limit) : (!n, !n) -> !b return %t : !b }}
    func.func private @step(%i: !n, %limit: !n) -> (!n, !n) {{
      {constant("%step", step, scalar)} %j = "tf.AddV2"(%i, %step) : (!n, !n) -> !n
      return %j, %limit : !n, !n
    }}""")
    assert column(given, "trip_count") == column(given, "trip_bound") == trips


@pytest.mark.parametrize(("other", "sizes"), [("%up", [4]), ("%down", [])])
def test_two_branches_fill_a_list_only_if_they_do_so_in_the_same_iteration(other, sizes):
    def writing(index):
        return f'{{ {SET.replace("%i,", f"{index},")} "tf.Yield"(%next) : (!l) -> () }}'

    label = "^entry(%up: !i, %v: !l, %down: !i):"
    counted = f"""{constant("%three", 3, "!i")} {constant("%four", 4, "!i")}
    %end:3 = "tf.WhileRegion"(%zero, %c, %three) ({{ {label}
      %test = "tf.Less"(%up, %four) : (!i, !i) -> !b
      "tf.Yield"(%test) : (!b) -> ()
    }}, {{ {label}
      %early = "tf.Less"(%up, %n) : (!i, !i) -> !b
      %w = "tf.IfRegion"(%early) ({writing("%up")}, {writing(other)}) {{is_stateless = true}} : (!b) -> !l
      %higher = "tf.AddV2"(%up, %one) : (!i, !i) -> !i
      %lower = "tf.Sub"(%down, %one) : (!i, !i) -> !i
      "tf.Yield"(%higher, %w, %lower) : (!i, !l, !i) -> ()
    }}) {{is_stateless = true}} : (!i, !l, !i) -> (!i, !l, !i)"""
    assert column(program(RESERVED, counted, STACKED), "derived_size") == sizes
