"""Where TensorFlow has no known defect, lifting and promotion print exactly what TensorFlow's passes do."""

import re

import pytest
from meaning.sampling import shares
from meaning.variables import PROMOTION, variable_programs

import tfacts

PLAIN = PROMOTION._replace(features=PROMOTION.features - {"several handles"})


@pytest.mark.parametrize(
    ("name", "layout"),
    [
        ("tf-resource-op-lifting", "clusters"),
        ("tf-resource-op-lifting-for-main-function", "functions"),
        ("tf-promote-resources-to-args", "functions"),
    ],
)
def test_same_text(tensorflow, name, layout):
    def check(program):
        model = tfacts.parse(program.text)
        # From the fourth argument on, TensorFlow's order is that of a hash table. It also overlooks aliases.
        if re.search(r"%variable[3-9]:", program.text) or model.query("merged_handle", passes=[name]).rows:
            return []
        try:
            expected = tensorflow.run(program.text, name)
        except tensorflow.Failed as failure:
            if "should yield a tensor<i1> and forward the arguments" in str(failure):
                return []
            raise
        assert model.rewrite(name).to_mlir() == expected
        return ["changed"] * (expected != model.to_mlir())

    assert shares(variable_programs(PLAIN._replace(layout=layout)), 25, check)["changed"] > 0.4
