"""Loads each model of a folder, and has TensorFlow write a checkpoint. Prints the error of each model, as JSON."""

import json
import sys
from pathlib import Path

import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel


def error_of(folder):
    """Like the C++ loader, this runs the restore op whatever the index holds."""
    (model,) = SavedModel.FromString((folder / "saved_model.pb").read_bytes()).meta_graphs
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        try:
            tf.import_graph_def(model.graph_def, name="")
            session.run("restore_all", {"path:0": str(folder / "variables/variables")})
            session.run("y:0")
        except (tf.errors.OpError, ValueError) as error:
            return str(error)
    return ""


def write_checkpoint(folder):
    tensors = [tf.constant([1.0, 2.0]), tf.constant([b"ab", b"", b"c" * 300]), tf.ones([100, 2]), tf.ones([100, 2])]
    slices = ["", "", "200 2 0,100:-", "200 2 100,100:-"]
    prefix = str(folder / "variables/variables")
    tf.raw_ops.SaveV2(prefix=prefix, tensor_names=["w", "text", "p", "p"], shape_and_slices=slices, tensors=tensors)


if __name__ == "__main__":
    write_checkpoint(Path(sys.argv[2]))
    print(json.dumps({folder.name: error_of(folder) for folder in Path(sys.argv[1]).iterdir()}))
