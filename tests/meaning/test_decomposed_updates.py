"""Decomposed updates leave the same answers and state, in calls, branches, loops and clusters too."""

from meaning.programs import CLUSTERS
from meaning.test_programs import outcomes


def test_decomposition_of_updates():
    share = outcomes(CLUSTERS, 12, "tf-decompose-resource-ops")
    assert share["rewritten"] == 1
    assert share["fewer tf.AssignAddVariableOp"] > 0.1
