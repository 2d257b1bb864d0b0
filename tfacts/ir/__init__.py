"""Operations, blocks and values; MLIR text in and out; the verifier."""
