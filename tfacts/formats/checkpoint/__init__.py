"""Reads a SavedModel's checkpoint, which TensorFlow calls a tensor bundle.

`index.read_index` says which tensors there are and where their bytes lie. `data.verify` checks those bytes.
Both import protobuf.
"""

INDEX_FILE = "variables/variables.index"
