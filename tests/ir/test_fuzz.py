"""The fuzzer's properties, on seeded mutations and on what it has found."""

import random
import runpy
from pathlib import Path

import pytest

import tfacts

FUZZER = runpy.run_path(str(Path(__file__).parents[2] / "tools" / "fuzz_mlir.py"))
check_text, mutate = FUZZER["check_text"], FUZZER["mutate"]
MODULES = runpy.run_path(str(Path(__file__).with_name("test_text.py")))["PRINTED"]


@pytest.mark.parametrize("name", MODULES)
def test_mutated_text_is_a_located_error_or_prints_as_text_that_reads_back(name):
    chance, donors = random.Random(name), list(MODULES.values())
    accepted = [check_text(mutate(MODULES[name], donors, chance)) for _ in range(120)]
    assert 10 < sum(accepted) < 110


def in_graph(*lines):
    body = "\n".join(lines)
    return f"func.func @f(%a: tensor<i32>, %p: tensor<f32>) {{\n tf_executor.graph {{\n{body}\n }}\n return\n}}"


def in_tfg(line):
    return f'tfg.func @f(%a: !tf_type.tensor, %b: i1 {{tfg.name = "b"}}, %c: i1 {{tfg.name = "b"}}) {{\n{line}\n return\n}}'


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("tfg.graph #tf_type.version<//> {}", "version<//>"),
        ("tfg.graph #tf_type.version<>=> {}", "version<>=>"),
        ('"tfg.graph"() ({^b:}) {version = 1} : () -> ()', "version = 1 : i64"),
        (in_tfg('%0 = "tfg.two words"(%a.ctl) : (!tf_type.control) -> !tf_type.control'), '"tfg.two words"(%arg1)'),
        (in_tfg("%0 = NoOp [%c.ctl]"), "[%b_0.ctl]"),
        (in_tfg('%0 = NoOp {_mlir_name = "n" : i32, _mlir_device = 7}'), '7 : i64, _mlir_name = "n" : i32'),
        (in_tfg('%0 = "tfg.1"() : () -> !tf_type.control'), "tfg.1"),
        (in_tfg("%0:2 = A : () -> (() -> ())\n%1 = B(%0) : (() -> ()) -> ()"), ": (() -> ()) -> ()"),
        (in_tfg('%0 = "tfg.get_result"(%b) {name = "y", number = 0 : i32} : (i1) -> i1'), "(i1) -> i1"),
        ('%0 = "arith.constant"() {value} : () -> i32', "() -> i32"),
        ('%0 = "arith.constant"() {value = 0} : () -> f32', "() -> f32"),
        ('%0 = "arith.constant"() {value = [1 : i32]} : () -> i32', "() -> i32"),
        ('"builtin.unrealized_conversion_cast"() : () -> ()', "cast"),
        (
            'module @m { func.func private @g() }\nfunc.func @f() {\n "func.call"() {callee = @m::@g} : () -> ()\n return\n}',
            "@m::@g",
        ),
        (
            in_graph(
                '%0:2 = "tf_executor.island"() ({ tf_executor.yield %a : tensor<i32> }) : () -> (tensor<*xi32>, !tf_executor.control)'
            ),
            "tensor<*xi32>",
        ),
        (
            in_graph(
                "%0:3 = tf_executor.Merge %a, %a : (tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<*xi32>, !tf_executor.control)",
                "%1:2 = tf_executor.Exit %0#1 : tensor<*xi32>",
            ),
            "-> (tensor<i32>, tensor<*xi32>,",
        ),
        (in_tfg('%0 = "tfg.IfRegion"(%b, %c) ({tfg.yield}, {tfg.yield}) : (i1, i1) -> !tf_type.control'), "(i1, i1)"),
        ('%0 = "tf_executor.graph"() ({ tf_executor.fetch }) : () -> !tf_type.control', "!tf_type.control"),
        (
            in_graph(
                "%0:3 = tf_executor.Switch %a, %p : (tensor<i32>, tensor<f32>) -> (tensor<i32>, tensor<i32>, !tf_executor.control)"
            ),
            "(tensor<i32>, tensor<f32>) ->",
        ),
    ],
)
def test_what_a_custom_form_would_misstate_is_printed_in_full(text, kept):
    assert check_text(text)
    assert kept in tfacts.parse(text).to_mlir()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("func.func private @f(i32 {a = dense<[[1, 2]> : tensor<200xi32>})", "do not pair up"),
        ('"a.b"() {a = #a.b<1 // <\n >>} : () -> ()', "a comment in here holds a bracket"),
        ("%0 = arith.constant [1 : i32]", "needs a value with a type"),
        (in_tfg('%0 = "tfg.get_result"(%b) {name = "y", number = -1 : i32} : (i1) -> i1'), "needs an index"),
    ],
)
def test_what_could_not_be_printed_is_refused(text, cause):
    with pytest.raises(tfacts.InputError, match=cause):
        tfacts.parse(text)
