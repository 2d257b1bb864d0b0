"""V1 control flow that has become functions is valid for TensorFlow, and gives the same answers."""

import re
from functools import partial

import pytest
from meaning.v1_graphs import v1_graph

import tfacts

tf = pytest.importorskip("tensorflow")

from reference_tests.v1_flow import programs, running  # noqa: E402


@pytest.mark.parametrize("program", programs.WRITTEN, ids=lambda program: program.__name__)
def test_a_program_with_reference_variables_answers_as_before(tensorflow, tmp_path, program):
    assert tensorflow.run(running.compare(program, tmp_path / "model", resources=False))


@pytest.mark.parametrize("seed", [8, 12, 14])
def test_a_generated_program_with_resource_variables_answers_as_before(tmp_path, seed):
    assert '"tf.While"' in running.compare(programs.generated(seed), tmp_path / "model", resources=True)


def test_generated_graphs_stay_valid(tensorflow):
    for seed in range(10):
        assert tensorflow.run(tfacts.parse(v1_graph(seed)).rewrite("tf-executor-functionalize-control-flow").to_mlir())


def on_tpu(program, *inputs):
    return tf.compat.v1.tpu.rewrite(lambda *given: tf.nest.flatten(program(*given)), list(inputs))


def bounded_loop(x, n, flag):
    def loop():
        return programs.repeat(n, tf.tanh, x, maximum_iterations=3)

    return programs.with_gradients(programs.cond(flag, loop, lambda: tf.exp(x)), x)


@pytest.mark.parametrize(
    "program",
    [
        partial(on_tpu, programs.gradient_of_nested_branches),
        partial(on_tpu, bounded_loop),
        lambda x, n, _: programs.repeat(n, lambda y: on_tpu(lambda z: tf.tanh(z) * z, y)[0], x),
    ],
    ids=["branches-in-cluster", "loop-in-cluster", "cluster-in-loop"],
)
def test_a_tpu_cluster_with_v1_control_flow_is_merged(tmp_path, program):
    graph, inputs, outputs = running.build(program, resources=True)
    (tmp_path / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
    feeds, fetches = ([each.name for each in side] for side in (inputs, outputs))
    model = tfacts.load(tmp_path / "graph.pb", inputs=feeds, outputs=fetches)
    text = model.rewrite(*model.pipeline("tpu")).to_mlir()
    assert "tf_executor.Switch" not in text
    assert re.search(r"tf_executor.island(\([^)]*\))? {", text)
    assert "cluster-cycle" not in {finding.rule for finding in model.check(["tpu"]).findings}
