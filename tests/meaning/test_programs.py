"""Before and after a pass, several requests in a row give the same answers and leave the same state."""

import re
from collections import Counter

import pytest
from meaning.behaviour import HOISTED, behaviour
from meaning.containers import ContainerFault
from meaning.programs import ARRAYS, CLUSTERS, HOISTING, LISTS, REFERENCE_VARIABLES, SAVED_MODELS, STACKS, programs
from meaning.sampling import shares
from support import HOIST, functions
from unshaped_modules import without_shapes

import tfacts
from tfacts.ir.types import are_compatible

INTERPROCEDURAL = "tfrt-lower-tf-savedmodel{hoist-invariant-ops=true interprocedural=true fuse-get-resource-ops=false}"
CONVERT = "tfrt-convert-ref-variables"
CLEAN = "tf-resource-op-lifting-cleanup"
INFER = "tf-shape-inference"
DECOMPOSE = "tf-stack-ops-decomposition"


def outcomes(style, examples, *passes):
    """Checks the passes on programs of a style, and gives the share of each thing that they did."""
    return shares(programs(style), examples, lambda program: check(program, passes))


def check(program, passes):
    try:
        expected = behaviour(program, program.text)
    except ContainerFault:
        return ["undefined"]
    model = tfacts.parse(program.text)
    try:
        rewritten = model.rewrite(*passes)
    except tfacts.RewriteRefused as refusal:
        if "would give an invalid module" in str(refusal):
            raise
        return ["refused"]
    text = rewritten.to_mlir()
    assert behaviour(program, text) == expected, text

    before, after = count_ops(program.text), count_ops(text)
    return [
        "rewritten",
        *(f"fewer {op}" for op in before - after),
        *(f"more {op}" for op in after - before),
        *(f"hoisted {op}" for op in set(functions(rewritten).get(HOISTED, ()))),
    ]


def count_ops(text):
    return Counter(re.findall(r'tf\.\w+(?="\()|func\.func', text))


@pytest.mark.parametrize("style", [HOISTING, SAVED_MODELS], ids=["functions", "saved model"])
@pytest.mark.parametrize("chosen", [HOIST, INTERPROCEDURAL], ids=["local", "interprocedural"])
def test_hoisting(style, chosen):
    share = outcomes(style, 45, chosen)
    assert share["rewritten"] == 1
    assert share["hoisted tf.ReadVariableOp"] > 0.2


def test_reference_conversion():
    share = outcomes(REFERENCE_VARIABLES, 40, CONVERT)
    assert share["rewritten"] == 1
    assert share["fewer tf.VariableV2"] > 0.5
    assert share["more tf.AssignVariableOp"] > 0.2


def test_reference_conversion_and_then_hoisting():
    share = outcomes(REFERENCE_VARIABLES, 20, CONVERT, INTERPROCEDURAL)
    assert share["hoisted tf.ReadVariableOp"] > 0.2


def test_cleanup_keeps_the_reads_of_reference_variables_in_place():
    assert outcomes(REFERENCE_VARIABLES, 40, f"{CLEAN}{{scope=functions}}")["rewritten"] > 0.4


@pytest.mark.parametrize("scope", ["clusters", "functions"])
def test_cleanup(scope):
    share = outcomes(CLUSTERS, 80, f"{CLEAN}{{scope={scope}}}")
    assert share["rewritten"] > 0.5
    assert share["fewer tf.Identity"] > 0.2
    assert share["fewer tf.AssignVariableOp"] > 0.1
    assert share["more func.func"] > 0.05


def test_stack_decomposition():
    share = outcomes(STACKS, 50, DECOMPOSE)
    assert share["fewer tf.StackV2"] > 0.7
    assert share["more func.func"] > 0.05


def test_list_decomposition():
    share = outcomes(LISTS, 15, "tf-tensor-list-ops-decomposition")
    assert share["rewritten"] > 0.8
    assert min(share["fewer tf.EmptyTensorList"], share["fewer tf.TensorListSetItem"]) > 0.3


def test_array_decomposition():
    share = outcomes(ARRAYS, 15, "tf-tensor-array-ops-decomposition")
    assert share["fewer tf.TensorArrayGradV3"] > 0.8


@pytest.mark.parametrize("style", [SAVED_MODELS, CLUSTERS, STACKS], ids=["saved model", "clusters", "stacks"])
def test_shape_inference_gives_back_only_true_types(style):
    def check_types(program):
        model = tfacts.parse(without_shapes(program))
        inferred = model.rewrite(INFER)
        true, found = (each.query("value_type").rows for each in (tfacts.parse(program.text), inferred))
        assert all(are_compatible(one, other) for (_, one), (_, other) in zip(true, found, strict=True))
        assert inferred.rewrite(INFER).to_mlir() == inferred.to_mlir()
        outcome = check(program._replace(text=model.to_mlir()), [INFER])
        return outcome + ["narrowed"] * (inferred.to_mlir() != model.to_mlir())

    share = shares(programs(style), 15, check_types)
    assert not share["refused"]
    assert share["narrowed"] > 0.6
