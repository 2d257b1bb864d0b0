import numpy as np
import pytest
from graphs import const, fetching, meta_graph, save

import tfacts
from tfacts.formats.arrays import NUMPY_TYPES, add_array, read_array
from tfacts.formats.constants import HeldTensor
from tfacts.formats.writer import export_message


def module_of(tmp_path, graph):
    module = tfacts.load(save(tmp_path, meta_graph(graph + const("x"), fetching("c:0"))))._module
    return module, next(op for op in module.root.walk() if op.name == "tfg.Const")


@pytest.mark.parametrize("shape", [(), (0, 2), (3, 2), (50, 3)])
def test_an_array_of_each_type_comes_back(tmp_path, shape):
    module, _ = module_of(tmp_path, const("c"))
    for dtype in NUMPY_TYPES.values():
        array = np.asarray(np.random.default_rng(0).uniform(0, 100, shape)).astype(dtype)
        np.testing.assert_array_equal(read_array(module, add_array(module, array)), array, strict=True)


def test_a_list_that_stops_early_is_filled(tmp_path):
    for values, last in (("float_val: 1 float_val: 2", 2), ("float_val: 1", 1), ("", 0)):
        module, op = module_of(tmp_path, const("c", values, shape=[200]))
        assert read_array(module, op.attributes["value"])[[1, 199]].tolist() == [last, last]


def test_strings_are_no_array(tmp_path):
    module, op = module_of(tmp_path, const("c", 'string_val: "a"', "STRING"))
    assert read_array(module, op.attributes["value"]) is None


def test_a_large_constant_is_written_without_being_spelled(tmp_path, monkeypatch):
    module, op = module_of(tmp_path, const("c"))
    monkeypatch.delattr(HeldTensor, "__call__")
    array = np.arange(1000, dtype="<f4")
    op.set_attributes({"value": add_array(module, array)})
    assert export_message(module, "GraphDef").node[0].attr["value"].tensor.tensor_content == array.tobytes()
