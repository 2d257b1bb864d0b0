"""TensorFlow's verifier accepts the types that `tf-shape-inference` writes."""

import pytest
from unshaped_modules import ALIASES, CASES

import tfacts


@pytest.mark.parametrize("case", [case for case in CASES if "another dialect" not in case])
def test_tensorflow_accepts_the_types(tensorflow, case):
    text = tfacts.parse(ALIASES + CASES[case][0]).rewrite("tf-shape-inference").to_mlir()
    assert tensorflow.run(text).strip() == text.strip()
