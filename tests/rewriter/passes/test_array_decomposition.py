import pytest
from container_modules import STATEFUL, answers, countdown, function, integers, main, op, refusal, region
from support import model

PASS = "tf-tensor-array-ops-decomposition"


def array(name="%h", shape="", size="%i3", attributes=""):
    attributes = f"dtype = f32, element_shape = #tf_type.shape<{shape}>{attributes}"
    return op(f"{name}, {name}_flow", "TensorArrayV3", size, "i:af", attributes)


def write(handle="%h", element="%seven", kind="f"):
    return op("", "TensorArrayWriteV3", f"{handle}, %i1, {element}, %seven", f"ai{kind}f:f")


def read(handle="%h", name="%y", kind="f"):
    return op(name, "TensorArrayReadV3", f"{handle}, %i1, %seven", f"aif:{kind}")


def gradient(name="%g", handle="%h", source="s"):
    return op(f"{name}, {name}_flow", "TensorArrayGradV3", f"{handle}, %seven", "af:af", f'source = "{source}"')


def split(lengths, whole="%pair", kind="v"):
    types = f"a{kind} tensor<{len(lengths)}xi64> f:f"
    return integers("%lengths", lengths, "i64") + op("", "TensorArraySplitV3", f"%h, {whole}, %lengths, %seven", types)


def call(callee, name="StatefulPartitionedCall"):
    return op("%y", name, "%h", "a:f", f"f = @{callee}")


def branch(then, otherwise, results="%y", kind="f"):
    return op(results, "If", "%c, %h", f"ba:{kind}", f"then_branch = @{then}, else_branch = @{otherwise}, {STATEFUL}")


def adder(name, source):
    return function(name, "%h: !a", gradient(source=source) + write("%g"), "%seven : !f")


READER = function("reader", "%h: !a", read(), "%y : !f")
ADD, TOTAL = gradient() + write("%g"), gradient("%total") + read("%total", "%z")
ADDING, ADDS = countdown(["%h", "%x"], "af", ADD + op("%y", "Neg", "%x", "f:f"), "%h, %y")
CONCAT = op("%y:2", "TensorArrayConcatV3", "%h, %seven", "af:u tensor<*xi64>")


@pytest.mark.parametrize(
    "use",
    [
        call("reader"),
        call("reader", "LegacyCall"),
        op("%y", "Case", "%i0, %h", "ia:f", f"branches = [@reader], {STATEFUL}"),
    ],
    ids=["call", "legacy call", "case"],
)
def test_an_array_without_gradients_is_followed_into_functions(use):
    assert answers(main(array() + write(element="%x") + use, "%y : !f") + READER, PASS)[0] == [3]


def test_a_gradient_that_a_callee_uses_first_is_known_afterwards():
    assert answers(main(array() + call("adder") + TOTAL, "%z : !f") + adder("adder", "s"), PASS)[0] == [7]


def test_a_gradient_that_a_region_uses_first_is_made_above_it():
    end = op("", "Yield", "", ":")
    assert answers(main(array() + region("", "IfRegion", "%c", "b:", ADD + end, end) + TOTAL, "%z : !f"), PASS) == [
        [7],
        [0],
    ]


def test_a_gradient_that_only_a_region_loop_uses_keeps_its_sum():
    condition = "^test(%n: !i, %v: !f):" + op("%go", "Greater", "%n, %i0", "ii:b") + op("", "Yield", "%go", "b:")
    body = (
        "^step(%n: !i, %v: !f):"
        + op("%m", "Sub", "%n, %i1", "ii:i")
        + ADD
        + read("%g")
        + op("", "Yield", "%m, %y", "if:")
    )
    loop = region("%w:2", "WhileRegion", "%i3, %x", "if:if", condition, body)
    assert answers(main(array() + loop, "%w#1 : !f"), PASS)[0] == [21]


def test_loops_keep_their_results_and_may_share_their_functions():
    body = (
        array()
        + op("%a:3", "While", "%i1, %h, %x", "iaf:iaf", ADDS)
        + op("%b:3", "While", "%i2, %a#1, %x", "iaf:iaf", ADDS)
    )
    assert answers(main(body + TOTAL, "%a#2, %b#2, %z : !f, !f, !f") + ADDING, PASS)[0] == [-3, 3, 21]


def test_a_shared_branch_gains_the_gradients_of_each_partner():
    body = array() + branch("first", "second", "%a") + branch("third", "first", "%b") + TOTAL
    text = main(body + gradient("%t", source="t") + read("%t"), "%y, %z : !f, !f")
    assert answers(text + adder("first", "s") + adder("second", "t") + adder("third", "u"), PASS) == [[0, 7], [7, 7]]


def test_a_public_callee_without_arrays_stays_public():
    text = main(op("%y", "PartitionedCall", "%x", "f:f", "f = @open"), "%y : !f") + function(
        "open", "%x: !f", "", "%x : !f", ""
    )
    assert model(text).rewrite(PASS).to_mlir() == model(text).to_mlir()


def test_a_concat_of_a_partly_written_array_has_zeros_and_can_be_split_again():
    again = (
        gradient()
        + op("", "TensorArraySplitV3", "%g, %y#0, %y#1, %seven", "au tensor<*xi64> f:f")
        + read("%g", "%z", "u")
    )
    text = main(array(shape="2") + write(element="%pair", kind="v") + CONCAT + again, "%y#0, %z : !u, !u")
    assert answers(text, PASS)[0] == [[0, 0, 4, 5, 0, 0], [4, 5]]


@pytest.mark.parametrize("start", [0, 1])
def test_a_long_range_is_scattered_at_once(start):
    def number(name, value):
        return op(name, "Const", "", ":i", f"value = dense<{value}> : !i")

    body = number("%from", start) + number("%size", 400) + op("%at", "Range", "%from, %size, %i1", "iii:tensor<?xi32>")
    rows = f"tensor<{400 - start}xf32>"
    body += op("%rows", "Cast", "%at", f"tensor<?xi32>:{rows}") + array(shape="*", size="%size") + gradient()
    for handle in ("%h", "%g", "%g"):
        body += op("", "TensorArrayScatterV3", f"{handle}, %at, %rows, %seven", f"a tensor<?xi32> {rows} f:f")
    text = main(body + read() + read("%g", "%z"), "%y, %z : !f, !f")
    assert answers(text, PASS)[0] == [1, 2]
    assert len(model(text).rewrite(PASS).to_mlir().splitlines()) < 80


KEEPER = function("keeper", "%h: !a", ADD, "%h : !a")
MAKER = function("maker", "%h: !a", array("%new"), "%new : !a")
SWAPPING, SWAPS = countdown(["%h", "%k"], "aa", ADD, "%k, %h")
RENEWING, RENEWS = countdown(["%h"], "a", array("%new"), "%new")
REFUSALS = {
    "no shape": (array(shape="?") + read(kind="u"), "", "'tf.TensorArrayV3' op unknown element shape"),
    "dynamic": (array(size="%n", attributes=", dynamic_size = true"), "", "dynamic tensor array size is unsupported"),
    "size not constant": (array(size="%n"), "", "unknown max element count"),
    "argument": (read("%given"), "", "'tf.TensorArrayReadV3' op unknown tensor array"),
    "concat of scalars": (array() + CONCAT, "", "cannot concat on scalar-element tensor array"),
    "unequal pieces": (array(shape="*") + split([2, 0, 0]), "", "different split lengths are not supported"),
    "no pieces": (array(shape="1") + split([]), "", "non-positive split count"),
    "shapeless split": (array(shape="1") + split([1, 1, 1], "%u", "u"), "", "unknown or invalid split tensor shape"),
    "too few pieces": (array(shape="1") + split([1, 1]), "", "splits into 2 pieces for an array of 3"),
    "two shapes": (array(shape="*") + write() + write(element="%pair", kind="v"), "", "does not fit the array"),
    "any shape": (array(shape="*") + write() + write(element="%u", kind="u"), "", "not known to be a 'tensor<f32>'"),
    "either array": (array() + branch("keeper", "maker", kind="a"), KEEPER + MAKER, "branches do not forward the same input resource"),
    "made by a callee": (array() + op("%y", "PartitionedCall", "%h", "a:a", "f = @maker") + write("%y"), MAKER, "unknown tensor array"),
    "renewed": (array() + op("%w:2", "While", "%n, %h", "ia:ia", RENEWS), RENEWING, "does not alias input in a while loop"),
    "exchanged": (array() + array("%k") + op("%w:3", "While", "%n, %h, %k", "iaa:iaa", SWAPS), SWAPPING, "exchanges arrays"),
    "no source": (array() + gradient().replace("source", "other"), "", "needs a string as its attribute 'source'"),
    "second gradients": (array() + gradient() + gradient("%same") + gradient("%next", "%same"), "", "gradient of a gradient"),
}  # fmt: skip


@pytest.mark.parametrize(("body", "functions", "message"), REFUSALS.values(), ids=REFUSALS)
def test_refusals(body, functions, message):
    assert message in refusal(main(body, parameters=", %n: !i, %u: !u, %given: !a") + functions, PASS)
