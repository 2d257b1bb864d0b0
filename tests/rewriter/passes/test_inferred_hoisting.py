import pytest
from graphs import FLOAT, INT, floats, meta_graph, node, save
from shaped_graphs import integers, serving, weights

import tfacts


@pytest.mark.parametrize(("shape", "stays"), [([1], False), ([1, 1], True)])
def test_written_types_do_not_vouch_for_the_operands_of_an_op(tmp_path, shape, stays):
    graph = node("x", "Placeholder", dtype=FLOAT) + weights("w", 4, 4) + floats("root", "Sqrt", "w")
    graph += integers("sizes", 16, shape=shape) + floats("flat", "Reshape", "root", "sizes", Tshape=INT)
    model = tfacts.load(save(tmp_path, meta_graph(graph + floats("y", "Mul", "x", "flat"), serving(x=(-1,)))))
    notes = model.rewrite("tf-shape-inference", "hoist-invariants{cheap-work}").diagnostics
    assert any("'flat' is not hoisted" in each.message for each in notes) == stays
