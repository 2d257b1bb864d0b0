"""TensorFlow accepts each generated module and what each pass makes of it, and prints both as tfacts does."""

from operator import attrgetter

import pytest
from meaning.programs import CLUSTERS, HOISTING, REFERENCE_VARIABLES, SAVED_MODELS, STACKS, programs
from meaning.sampling import shares
from meaning.tfg_graphs import tfg_graphs
from meaning.tpu_graphs import tpu_graphs
from support import HOIST

import tfacts


def texts(style):
    return programs(style).map(attrgetter("text"))


CASES = {
    "hoisting": (texts(HOISTING), "tfrt-lower-tf-savedmodel{hoist-invariant-ops=true interprocedural=true}"),
    "lowering": (texts(SAVED_MODELS), HOIST),
    "reference conversion": (texts(REFERENCE_VARIABLES), "tfrt-convert-ref-variables"),
    "legalization": (tfg_graphs(), "tfe-legalize-tfg"),
    "cleanup": (texts(CLUSTERS), "tf-resource-op-lifting-cleanup{scope=functions}"),
    "coarsening": (tpu_graphs(), "tf-executor-tpu-v1-island-coarsening"),
    "stacks": (texts(STACKS), "tf-stack-ops-decomposition"),
}


@pytest.mark.parametrize(("strategy", "chosen"), CASES.values(), ids=CASES)
def test_input_and_output_verify_and_print_alike(tensorflow, strategy, chosen):
    def check(text):
        model = tfacts.parse(text)
        assert model.to_mlir() == tensorflow.run(text)
        try:
            rewritten = model.rewrite(chosen).to_mlir()
        except tfacts.RewriteRefused:
            return []
        # Reading fills in default attributes, so both read the output again.
        assert tfacts.parse(rewritten).to_mlir() == tensorflow.run(rewritten)
        return ["changed"] if rewritten != model.to_mlir() else []

    assert shares(strategy, 50, check)["changed"] > 0.4


def test_an_invalid_module_is_noticed(tensorflow):
    with pytest.raises(tensorflow.Failed, match="doesn't match function result type"):
        tensorflow.run("func.func @f(%x: tensor<f32>) -> tensor<i32> { return %x : tensor<f32> }")
