"""Before and after V1 control flow becomes functions, any order that the edges allow gives the same answers and state."""

from collections import Counter
from itertools import islice

import numpy as np
from meaning.dataflow import DataflowRuntime, NoAnswer
from meaning.v1_graphs import v1_graph

import tfacts

FUNCTIONALIZE = "tf-executor-functionalize-control-flow"
FLATTEN = ("tf-executor-to-functional-conversion", "inline", "tfrt-convert-ref-variables")
REQUESTS = ((4, 77), (92, 59), (61, 8))
MARKS = ("tf.If", "tf.Case", "tf.While", "tf.FakeParam", "tf.StatefulPartitionedCall", "tf.VariableV2")


def behaviour(text, seed):
    runtime = DataflowRuntime(text, {"log": np.int64(1), "total": np.int64(0)}, seed)
    try:
        return [runtime.request("main", list(map(np.int64, each))) for each in REQUESTS], runtime.state()
    except NoAnswer:
        return None


def check(seed):
    text = v1_graph(seed)
    expected, rewritten = behaviour(text, 0), tfacts.parse(text).rewrite(FUNCTIONALIZE)
    assert not rewritten.diagnostics, seed
    if expected is None:  # It takes too many steps.
        return ["endless"]
    flat = rewritten.rewrite(*FLATTEN).to_mlir()
    assert "tf_executor" not in flat, seed
    assert "tf.VariableV2" not in flat, seed
    assert behaviour(rewritten.to_mlir(), 1) == behaviour(flat, 2) == expected, seed
    return [mark for mark in MARKS if f'"{mark}"' in rewritten.to_mlir()]


def check_rewired(seed):
    text = v1_graph(seed, rewired=True)
    model = tfacts.parse(text)
    rewritten = model.rewrite(FUNCTIONALIZE)
    if rewritten.diagnostics:
        assert rewritten.to_mlir() == model.to_mlir(), seed
        return "refused"
    assert behaviour(rewritten.to_mlir(), 1) == behaviour(text, 0), seed
    return "rewritten"


def small_graphs(count, rewired):
    """The seeds of the first graphs that are quick to run."""
    return islice((seed for seed in range(1000) if v1_graph(seed, rewired).count("\n") < 220), count)


def test_structured_graphs_keep_their_meaning():
    marks = Counter(mark for seed in small_graphs(20, rewired=False) for mark in check(seed))
    assert set(MARKS) <= set(marks), marks


def test_a_rewired_graph_is_refused_or_keeps_its_meaning():
    outcomes = Counter(map(check_rewired, small_graphs(25, rewired=True)))
    assert min(outcomes["refused"], outcomes["rewritten"]) >= 3, outcomes
