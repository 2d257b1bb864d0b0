"""Where TensorFlow has no known defect, tfacts prints exactly what TensorFlow's pass does."""

from meaning.programs import ARRAYS, CONTROL_FLOW, LISTS, STACKS, programs
from meaning.sampling import shares
from meaning.tfg_graphs import tfg_graphs
from meaning.tpu_graphs import tpu_graphs

import tfacts

# TensorFlow mishandles the rest: identities, recursion, clusters, and each of the optional features.
PLAIN_STACKS = STACKS._replace(
    statements=tuple(each for each in STACKS.statements if each != "alias"),
    nesting=CONTROL_FLOW,
    features=frozenset(),
)
PLAIN_LISTS = LISTS._replace(nesting=("call", "branch", "region_branch", "loop"), features=frozenset({"tf.Case"}))
# TensorFlow loses the results of a `tf.While` that is given an array.
PLAIN_ARRAYS = ARRAYS._replace(
    statements=tuple(each for each in ARRAYS.statements if each != "alias"),
    nesting=("call", "branch", "region_branch", "region_loop"),
    features=frozenset(),
)


def compare(tensorflow, text, name):
    model, expected = tfacts.parse(text), tensorflow.run(text, name)
    assert model.rewrite(name).to_mlir() == expected
    return ["changed"] if expected != model.to_mlir() else []


def test_legalization(tensorflow):
    share = shares(tfg_graphs(avoid_defects=True), 100, lambda text: compare(tensorflow, text, "tfe-legalize-tfg"))
    assert share["changed"] == 1


def test_coarsening(tensorflow):
    def check(text):
        try:
            return compare(tensorflow, text, "tf-executor-tpu-v1-island-coarsening")
        except tensorflow.Failed:
            return []  # some glue makes it refuse a sound graph, or give an invalid one

    assert shares(tpu_graphs(avoid_defects=True), 200, check)["changed"] > 0.6


def test_stack_decomposition(tensorflow):
    def check(program):
        return compare(tensorflow, program.text, "tf-stack-ops-decomposition")

    assert shares(programs(PLAIN_STACKS), 100, check)["changed"] > 0.8


def test_list_decomposition(tensorflow):
    def check(program):
        return compare(tensorflow, program.text, "tf-tensor-list-ops-decomposition")

    assert shares(programs(PLAIN_LISTS), 25, check)["changed"] > 0.8


def test_array_decomposition(tensorflow):
    def check(program):
        return compare(tensorflow, program.text, "tf-tensor-array-ops-decomposition")

    assert shares(programs(PLAIN_ARRAYS), 25, check)["changed"] > 0.8
