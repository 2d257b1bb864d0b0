"""Reads and writes a SavedModel's checkpoint, which TensorFlow calls a tensor bundle.

`index.read_index` says which tensors there are and where their bytes lie. `data.verify` checks those bytes.
`writer.Excerpt` copies some of them into a new checkpoint. All three import protobuf.
"""

INDEX_FILE = "variables/variables.index"
DATA_FILE = "variables/variables.data-00000-of-00001"  # of a checkpoint that has only one
