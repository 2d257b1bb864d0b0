"""Prints JSON with the text of `saved_model_cli show --all`, and the ops of each MetaGraph, for each folder."""

import io
import json
import sys
from contextlib import redirect_stdout

from tensorflow.python.tools import saved_model_cli, saved_model_utils

print_as_written = saved_model_cli._print_tensor_info


def print_tensor_info(info, indent=0):
    """The command prints a shape that is not stated as that of a scalar."""
    if not info.HasField("tensor_shape"):
        info.tensor_shape.unknown_rank = True
    print_as_written(info, indent)


def all_ops(graph):
    """The command leaves out those of branches, loops and functions that nothing calls."""
    functions = graph.library.function
    nodes = [*graph.node, *(node for function in functions for node in function.node_def)]
    return sorted({node.op for node in nodes} - {function.signature.name for function in functions})


def listing(folder):
    with redirect_stdout(io.StringIO()) as printed:
        saved_model_cli._show_all(folder)
    meta_graphs = saved_model_utils.read_saved_model(folder).meta_graphs
    return printed.getvalue(), [(list(each.meta_info_def.tags), all_ops(each.graph_def)) for each in meta_graphs]


if __name__ == "__main__":
    saved_model_cli._print_tensor_info = print_tensor_info
    saved_model_cli._show_defined_functions = lambda *_: None  # It loads the model, which takes seconds.
    print(json.dumps({folder: listing(folder) for folder in sys.argv[1:]}))
