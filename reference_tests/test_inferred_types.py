"""TensorFlow's verifier accepts the types that `tf-shape-inference` writes."""

import pytest
from meaning.programs import CLUSTERS, STACKS, programs
from meaning.sampling import shares
from unshaped_modules import ALIASES, CASES, without_shapes

import tfacts


@pytest.mark.parametrize("case", [case for case in CASES if "another dialect" not in case])
def test_tensorflow_accepts_the_types(tensorflow, case):
    text = tfacts.parse(ALIASES + CASES[case][0]).rewrite("tf-shape-inference").to_mlir()
    assert tensorflow.run(text).strip() == text.strip()


@pytest.mark.parametrize("style", [CLUSTERS, STACKS], ids=["clusters", "stacks"])
def test_tensorflow_accepts_the_types_of_generated_programs(tensorflow, style):
    def check(program):
        model = tfacts.parse(without_shapes(program))
        text = model.rewrite("tf-shape-inference").to_mlir()
        assert tensorflow.run(text).strip() == text.strip()
        return ["narrowed"] * (text != model.to_mlir())

    assert shares(programs(style), 25, check)["narrowed"] > 0.6
