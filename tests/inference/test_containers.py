import pytest
from inference.programs import call, integers, loop, loop_functions, main, op, private, returned

INDEX, ANY = integers("%i", 0), integers("%any", -1)
STACK = op("%y", "TensorListStack", "%full#0, %any", "ln:t")
FILL = loop("%full:2", "%list, %a", "lt")
SETS = loop_functions("lt", INDEX + op("%s", "TensorListSetItem", "%a, %i, %b", "lnt:l"), "%s, %b")


def reserve(element_shape):
    return ANY + INDEX + integers("%n", 5) + element_shape + op("%list", "TensorListReserve", "%shape, %n", "nn:l")


@pytest.mark.parametrize(
    ("element_shape", "stacked"),
    [
        (integers("%shape", -1), "[5, arg0[0], 4]"),
        (integers("%shape", [-1, 4]), "[5, arg0[0], 4]"),
        (integers("%shape", [2, 4]), "[5, 2, 4]"),
        # If the loop does not run, the list gives zeros of whatever shape this is.
        (op("%shape", "Opaque", "", ":n"), "unknown"),
    ],
)
def test_a_list_that_a_loop_fills_is_stacked(element_shape, stacked):
    assert returned(main(["?x4"], reserve(element_shape) + FILL + STACK, "%y") + SETS) == [stacked]


def test_a_place_that_may_be_unset_has_the_shape_that_the_read_asks_for():
    body = reserve(integers("%shape", -1)) + FILL + integers("%asked", [7, 4])
    body += op("%y", "TensorListGetItem", "%full#0, %i, %asked", "lnn:t")
    assert returned(main(["3x4"], body, "%y") + SETS) == ["[?, 4]"]


def test_pushes_and_pops_change_the_length():
    body = (
        ANY
        + op("%rows", "TensorListFromTensor", "%a, %any", "tn:l")
        + op("%more", "TensorListPushBack", "%rows, %b", "lt:l")
    )
    body += op("%all", "TensorListStack", "%more, %any", "ln:t") + op(
        "%less:2", "TensorListPopBack", "%rows, %any", "ln:lt"
    )
    body += op("%rest", "TensorListStack", "%less#0, %any", "ln:t")
    assert returned(main(["?x4", "4"], body, "%all, %rest, %less#1")) == ["[arg0[0] + 1, 4]", "[arg0[0] - 1, 4]", "[4]"]


def test_a_pop_has_the_shapes_of_all_pushes_wherever_they_stand():
    push = private("push", "rt:t", op("%p", "StackPushV2", "%a, %b", "rt:t"), "%p")
    body = ANY + op("%s", "StackV2", "%any", "n:r", "elem_type = f32") + op("%y", "StackPopV2", "%s", "r:t")
    body += call("%p", "push", "%s, %a", "rt:t") + call("%q", "push", "%s, %b", "rt:t")
    assert returned(main(["2x4", "3x4"], body, "%y") + push) == ["[?, 4]"]


def test_an_array_gives_back_what_was_scattered_into_it():
    body = integers("%n", 3) + integers("%at", [0, 1, 2]) + op("%h:2", "TensorArrayV3", "%n", "n:rt", "dtype = f32")
    body += op("%flow", "TensorArrayScatterV3", "%h#0, %at, %a, %h#1", "rntt:t")
    body += op("%row", "TensorArrayReadV3", "%h#0, %n, %flow", "rnt:t")
    body += op("%all", "TensorArrayGatherV3", "%h#0, %at, %flow", "rnt:t")
    assert returned(main(["3x?"], body, "%row, %all")) == ["[arg0[1]]", "[3, arg0[1]]"]


@pytest.mark.parametrize(("second", "shape"), [([2, 3], "[2, 3]"), ([2, 5], "[2, ?]")])
@pytest.mark.parametrize("kind", ["list", "stack"])
def test_a_shape_that_is_always_pushed_is_popped(kind, second, shape):
    body = ANY + integers("%first", [2, 3]) + integers("%second", second)
    if kind == "list":
        body += op("%l", "EmptyTensorList", "%any, %any", "nn:l") + op("%m", "TensorListPushBack", "%l, %first", "ln:l")
        body += op("%n", "TensorListPushBack", "%m, %second", "ln:l")
        body += op("%rest, %top", "TensorListPopBack", "%n, %any", "ln:ln")
    else:
        body += op("%s", "StackV2", "%any", "n:r", "elem_type = i32") + op("%p", "StackPushV2", "%s, %first", "rn:n")
        body += op("%top", "StackPopV2", "%s", "r:n") + op("%q", "StackPushV2", "%s, %second", "rn:n")
    assert returned(main(["*"], body + op("%y", "Fill", "%top, %a", "nt:t"), "%y")) == [shape]


def test_zeros_and_sums_of_lists_keep_their_length_and_shape():
    body = ANY + op("%rows", "TensorListFromTensor", "%a, %any", "tn:l") + op("%zeros", "ZerosLike", "%rows", "l:l")
    body += op("%sum", "AddN", "%zeros, %rows", "ll:l") + op("%y", "TensorListStack", "%sum, %any", "ln:t")
    assert returned(main(["?x4"], body, "%y")) == ["[arg0[0], 4]"]


def test_a_split_list_is_concatenated_with_the_same_lengths():
    body = ANY + integers("%lengths", [2, 2, 2]) + op("%list", "TensorListSplit", "%a, %any, %lengths", "tnn:l")
    body += op("%j:2", "TensorListConcatV2", "%list, %any, %lengths", "lnn:tn")
    body += op("%again", "TensorListSplit", "%j#0, %any, %j#1", "tnn:l")
    body += op("%y", "TensorListStack", "%again, %any", "ln:t")
    assert returned(main(["6x4"], body, "%j#0, %y")) == ["[6, 4]", "[3, 2, 4]"]


@pytest.mark.parametrize(("indices", "stacked"), [([0, 4], "[5, 4]"), ([6, 1], "[7, 4]")])
def test_a_scatter_makes_a_list_just_long_enough(indices, stacked):
    body = reserve(integers("%shape", [4])) + integers("%at", indices)
    body += op("%m", "TensorListScatterIntoExistingList", "%list, %a, %at", "ltn:l")
    assert returned(main(["2x4"], body + op("%y", "TensorListStack", "%m, %any", "ln:t"), "%y")) == [stacked]


def test_a_list_that_is_popped_from_a_list_has_what_all_those_pushed_have():
    body = ANY + op("%outer", "EmptyTensorList", "%any, %any", "nn:l")
    for name, onto in (("a", "%outer"), ("b", "%with_a")):
        body += op(f"%rows_{name}", "TensorListFromTensor", f"%{name}, %any", "tn:l")
        body += op(f"%with_{name}", "TensorListPushBack", f"{onto}, %rows_{name}", "ll:l")
    body += op("%top:2", "TensorListPopBack", "%with_b, %any", "ln:ll")
    body += op("%y", "TensorListStack", "%top#1, %any", "ln:t")
    assert returned(main(["2x4", "3x4"], body, "%y")) == ["[?, 4]"]
