"""Copying functions, folding and removing dead code change no answer and no state."""

import pytest
from meaning.programs import CLUSTERS, SAVED_MODELS
from meaning.test_programs import outcomes

PASSES = ("tf-guarantee-all-funcs-one-use", "tf-fold-constants", "tf-remove-dead-code", "symbol-dce")


@pytest.mark.parametrize("style", [SAVED_MODELS, CLUSTERS], ids=["saved model", "clusters"])
def test_simplification(style):
    share = outcomes(style, 30, *PASSES)
    assert not share["refused"]
    assert share["fewer tf.Const"] > 0.2
    assert share["fewer tf.If"] > 0.05
