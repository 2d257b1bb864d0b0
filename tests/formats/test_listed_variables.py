import pytest

from tfacts.formats.collections import patch_collections
from tfacts.formats.messages import new_message
from tfacts.ir.core import Operation
from tfacts.ir.graph_nodes import GLOBAL_VARIABLE


@pytest.mark.parametrize(("others", "entries"), [(["read", "set"], 1), (["read"], 0)])
def test_a_variable_is_listed_only_while_its_initializer_is_there(others, entries):
    nodes = {name: Operation("tfg.NoOp", None) for name in others}
    nodes["w"] = Operation("tfg.VarHandleOp", None, {GLOBAL_VARIABLE: '{initializer = "set", snapshot = "read:0"}'})
    meta_graph = new_message("MetaGraphDef")
    patch_collections(meta_graph, nodes, ())
    assert len(meta_graph.collection_def["variables"].bytes_list.value) == entries
