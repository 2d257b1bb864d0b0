"""Modules whose types say less than they could. Each comes with its functions' types after `tf-shape-inference`."""

import re

ALIASES = """
!u = tensor<*xf32>
!i = tensor<i32>
!b = tensor<i1>
!h = tensor<*x!tf_type.resource>
!l = tensor<*x!tf_type.variant>
!two = tensor<2x3xf32>
!four = tensor<4x3xf32>
"""
RELU = 'func.func private @f(%x: !u) -> !u {\n %0 = "tf.Relu"(%x) : (!u) -> !u\n return %0 : !u\n}\n'
FLAT = """func.func private @flat(%x: !u) -> !u {
  %n = "tf.Const"() {value = dense<-1> : tensor<1xi32>} : () -> tensor<1xi32>
  %0 = "tf.Reshape"(%x, %n) : (!u, tensor<1xi32>) -> !u
  return %0 : !u
}
"""
TRUE = '%true = "tf.Const"() {value = dense<true> : !b} : () -> !b'
ZERO = '%zero = "tf.Const"() {value = dense<0> : !i} : () -> !i'
CALL = '"tf.StatefulPartitionedCall"'
CALLS_F = '{f = @f, config = "", config_proto = "", executor_type = ""}'


def without_shapes(program):
    """A generated program in which, of its numbers, only constants and what handles hold still state their shapes."""
    return re.sub(r"(?<!> : )(?<!resource<)tensor<(?:2x)?i64>", "tensor<*xi64>", program.text)


def main(body, results="!u", returned="%r"):
    return f"""func.func @main(%a: !two, %b: !four, %p: !b) -> ({results}) {{
  %x = "tf.Identity"(%a) : (!two) -> !u
  %y = "tf.Identity"(%b) : (!four) -> !u
  {body}
  return {returned} : {results}
}}
"""


def graph(nodes):
    return main(f"%r = tf_executor.graph {{\n{nodes}\n}}")


GROW = f'{ZERO}\n%more = "tf.ConcatV2"(%v, %v, %zero) : (!u, !u, !i) -> !u'
HANDLE = '"tf.VarHandleOp"() {{shared_name = "{}", container = ""}} : () -> tensor<!tf_type.resource<{}>>'
READ = 'func.func private @f(%h: !h) -> !u {\n %0 = "tf.ReadVariableOp"(%h) : (!h) -> !u\n return %0 : !u\n}\n'


def reading(*types):
    calls = (
        f"%h{n} = {HANDLE.format(n, type)}\n%r{n} = {CALL}(%h{n}) {CALLS_F} : (tensor<!tf_type.resource<{type}>>) -> !u"
        for n, type in enumerate(types)
    )
    return main("\n".join(calls), returned="%r0") + READ


# In the expected types, `tensor<2x3xf32>` is written `2x3`. For `main`, only the results are given.
CASES = {
    "each call has its own result": (
        main(f"%r = {CALL}(%x) {CALLS_F} : (!u) -> !u\n%s = {CALL}(%y) {CALLS_F} : (!u) -> !u", "!u, !u", "%r, %s")
        + RELU,
        {"main": "(2x3, 4x3)", "f": "(?x3) -> ?x3"},
    ),
    "func.call needs equal types": (
        main("%r = func.call @f(%x) : (!u) -> !u\n%s = func.call @f(%y) : (!u) -> !u") + RELU,
        {"main": "?x3", "f": "(?x3) -> ?x3"},
    ),
    "a function that nothing runs calls it too": (
        main(f"%r = {CALL}(%x) {CALLS_F} : (!u) -> !u")
        + RELU
        + "func.func private @idle(%x: !u) -> !u {\n%0 = func.call @f(%x) : (!u) -> !u\nreturn %0 : !u\n}",
        {"main": "2x3", "f": "(*) -> *", "idle": "(*) -> *"},
    ),
    "a public callee": (
        main("%r = func.call @f(%x) : (!u) -> !u") + RELU.replace("private ", ""),
        {"main": "*", "f": "(*) -> *"},
    ),
    "a function as a value": (
        main("%f = func.constant @f : (!u) -> !u\n%r = func.call @f(%x) : (!u) -> !u") + RELU,
        {"main": "*", "f": "(*) -> *"},
    ),
    "a callee without a body": (
        main("%r = func.call @f(%x) : (!u) -> !u") + "func.func private @f(!u) -> !u",
        {"main": "*", "f": "(*) -> *"},
    ),
    "an op of another dialect": (
        main('%s = "other.op"(%x) : (!u) -> !u', "!u, !u", "%x, %y"),
        {"main": "(*, 4x3)"},
    ),
    "branches of two ranks": (
        main('%r = "tf.If"(%p, %x) {then_branch = @f, else_branch = @flat, is_stateless = true} : (!b, !u) -> !u')
        + RELU
        + FLAT,
        {"main": "*", "f": "(2x3) -> 2x3", "flat": "(2x3) -> 6"},
    ),
    "a branch that is never taken": (
        main(
            f'{TRUE}\n%r = "tf.If"(%true, %x) {{then_branch = @f, else_branch = @flat, is_stateless = true}} : (!b, !u) -> !u'
        )
        + RELU
        + FLAT,
        {"main": "2x3", "f": "(2x3) -> 2x3", "flat": "(*) -> *"},
    ),
    "a region that is never taken": (
        main(f"""{TRUE}
  %r = "tf.IfRegion"(%true) ({{ "tf.Yield"(%x) : (!u) -> () }}, {{ "tf.Yield"(%b) : (!four) -> () }}) {{is_stateless = true}} : (!b) -> !u"""),
        {"main": "?x3"},
    ),
    "a loop that grows": (
        main('%r = "tf.While"(%x) {cond = @more, body = @grow, is_stateless = false} : (!u) -> !u')
        + f"func.func private @grow(%v: !u) -> !u {{\n{GROW}\nreturn %more : !u\n}}\n"
        + 'func.func private @more(%v: !u) -> !b {\n%0 = "tf.Toss"() : () -> !b\nreturn %0 : !b\n}',
        {"main": "?x3", "grow": "(?x3) -> ?x3"},
    ),
    "a loop of regions that replaces its value": (
        main("""%r = "tf.WhileRegion"(%x) ({
  ^bb0(%v: !u):
    "tf.Yield"(%p) : (!b) -> ()
  }, {
  ^bb0(%v: !u):
    "tf.Yield"(%y) : (!u) -> ()
  }) {is_stateless = true} : (!u) -> !u"""),
        {"main": "?x3"},
    ),
    "an op that would fail": (
        main('%r = "tf.AddV2"(%x, %y) : (!u, !u) -> !u'),
        {"main": "*"},
    ),
    "a type that is not true": (
        main('%s = "tf.Relu"(%x) : (!u) -> !four\n%r = "tf.Relu"(%s) : (!four) -> !u'),
        {"main": "*"},
    ),
    "a broadcast with an operand that keeps its type": (
        main(
            """%s = builtin.unrealized_conversion_cast %x : !u to !u
  %row = "tf.Const"() {value = dense<1.0> : tensor<1x3xf32>} : () -> tensor<1x3xf32>
  %r = "tf.AddV2"(%x, %row) : (!u, tensor<1x3xf32>) -> !u"""
        ),
        {"main": "?x3"},
    ),
    "two returns": (
        main("%q = arith.constant true\ncf.cond_br %q, ^one, ^two\n^one:\nreturn %x : !u\n^two:", returned="%y"),
        {"main": "?x3"},
    ),
    "islands": (
        graph('%0, %c = tf_executor.island wraps "tf.Relu"(%x) : (!u) -> !u\ntf_executor.fetch %0 : !u'),
        {"main": "2x3"},
    ),
    "a V1 loop": (
        graph(f"""%next, %token, %c0 = tf_executor.NextIteration.Source : !u
  %entered, %c1 = tf_executor.Enter %x frame "loop" : !u
  %merged, %index, %c2 = tf_executor.Merge %entered, %next : !u
  %done, %v, %c3 = tf_executor.Switch %merged, %p : !u
  %grown, %c4 = tf_executor.island {{
    {GROW}
    tf_executor.yield %more : !u
  }}
  tf_executor.NextIteration.Sink [%token] %grown : !u
  %left, %c5 = tf_executor.Exit %done : !u
  tf_executor.fetch %left : !u"""),
        {"main": "?x3"},
    ),
    "a merge with a dead operand": (
        graph(f"""%t, %c0 = tf_executor.island {{\n{TRUE}\ntf_executor.yield %true : !b\n}}
  %no, %yes, %c1 = tf_executor.Switch %x, %t : !u
  %dead, %live, %c2 = tf_executor.Switch %y, %t : !u
  %merged, %index, %c3 = tf_executor.Merge %yes, %dead : !u
  tf_executor.fetch %merged : !u"""),
        {"main": "?x3"},
    ),
    "a handle": (reading("!two"), {"main": "2x3", "f": "(tensor<!tf_type.resource<2x3>>) -> 2x3"}),
    "handles of two shapes": (reading("!two", "!four"), {"f": "(tensor<!tf_type.resource<?x3>>) -> ?x3"}),
    "handles of two dtypes": (reading("!two", "tensor<2x3xi32>"), {"f": "(tensor<!tf_type.resource>) -> 2x3"}),
    "a list that an op needs as it is": (
        main(
            """%any = "tf.Const"() {value = dense<-1> : !i} : () -> !i
  %r = "tf.TensorListFromTensor"(%x, %any) : (!u, !i) -> !l
  %zeros = "tf.ZerosLike"(%r) : (!l) -> !l""",
            "!l",
        ),
        {"main": "tensor<!tf_type.variant>"},
    ),
    "a list": (
        main(
            """%any = "tf.Const"() {value = dense<-1> : !i} : () -> !i
  %list = "tf.TensorListFromTensor"(%x, %any) : (!u, !i) -> tensor<*x!tf_type.variant<!u>>
  %r = "tf.Identity"(%list) : (tensor<*x!tf_type.variant<!u>>) -> !l""",
            "!l",
        ),
        {"main": "tensor<!tf_type.variant<3>>"},
    ),
}
