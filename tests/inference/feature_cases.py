"""Random concrete operands for the ops on strings, examples, segments, and sparse and ragged tensors."""

from __future__ import annotations

from math import prod

import numpy as np
from inference.array_cases import ints, makes
from inference.layer_cases import EITHER, F32, I64, TEXT, Sizes, worded
from inference.nodes import shaped

worded("StringLength StringLower StringStrip EncodeBase64", "s:*")
worded("StringToHashBucketFast", "s:*", num_buckets=5)
worded("RegexReplace", "s:* s:. s:.")
worded("AsString SerializeTensor", "*")
worded("StringSplit StringSplitV2", "s:b s:.")
worded("StringJoin", "s:* s:.|s:* s:* s:.|s:. s:.")
worded("Substr", "s:* 0:. 0:.|s:ab 0:b 0:b|s:b 0:a1 0:a1|s:. 0:b 0:b")
worded("ReduceJoin", "s:*n 0:.|s:ab =:10|s:ab 0:0|s:abc =:1", keep_dims=EITHER)
worded("UnicodeDecode UnicodeDecodeWithOffsets", "s:*", input_encoding="UTF-8")
worded("DecodeRaw", "s:*", out_type=np.dtype("uint8"))
worded("DecodePaddedRaw", "s:* #:N", out_type=(np.dtype("uint8"), np.dtype("int16")))
worded("SegmentSum SegmentMean SegmentMax", "n* 0:n")
worded("UnsortedSegmentSum UnsortedSegmentMax", "ab* 0:ab #:k|n* 0:n #:k|* 0:. #:k")
worded("UnsortedSegmentJoin", "s:n* 0:n #:k")
worded("SparseSegmentSum SparseSegmentMean SparseSegmentSqrtN", "r* 0:n 0:n")
worded("SparseSegmentSumWithNumSegments SparseSegmentMeanGrad SparseSegmentSumGradV2", "r* 0:n 0:n #:k")
worded("Unique UniqueWithCounts", "n")
worded("UniqueV2 UniqueWithCountsV2", "ab =:1|ab* =:0|n 0:0")
worded("Bincount DenseBincount", "0:* #:k 0")
worded("HistogramFixedWidth", "0:* =:09 #:k")
worded("Bucketize", "*", boundaries=[0.5])
worded("LowerBound UpperBound", "bm bn")
worded("DenseCountSparseOutput", "0:* 0", binary_output=EITHER)
worded("DenseToDenseSetOperation", "0:a*m 0:a*n", set_operation="union")
worded("RaggedRange", "0:n #:k #:1|0:. #:k #:1|0:n =:ab #:1")
worded("SparseFillEmptyRowsGrad RaggedFillEmptyRowsGrad", "0L:n m")


def _sparse(draw, shape: list[int], dtype=F32) -> list[np.ndarray]:
    indices = np.argwhere(np.reshape([draw.flag() for _ in range(prod(shape))], shape))
    return [indices.astype(I64), np.ones(len(indices), dtype), np.array(shape, I64)]


def _splits(draw, rows: int) -> np.ndarray:
    return np.cumsum([0, *(draw.randint(0, 2) for _ in range(rows))], dtype=I64)


def _ragged(draw, levels: int) -> list[np.ndarray]:
    """The splits of each level, and then the values."""
    splits = [_splits(draw, draw.size())]
    splits += (_splits(draw, splits[-1][-1]) for _ in range(levels - 1))
    return [*splits, np.ones([splits[-1][-1], *draw.shape(0, 1)], F32)]


def on_sparse(op_types: str, words: str, results: int = 1, **choices) -> None:
    """As `worded`. A word in brackets gives the three operands of a sparse tensor of integers."""

    @makes(op_types)
    def maker(draw, op_type):
        sizes, operands = Sizes(draw), []
        for word in draw.choice(words.split("|")).split():
            operands += _sparse(draw, sizes.shape(word[1:-1]), I64) if word[0] == "[" else [sizes.array(word)]
        attributes = {name: draw.choice(each) if isinstance(each, tuple) else each for name, each in choices.items()}
        return operands, attributes, results


on_sparse("SparseReorder SerializeSparse SerializeManySparse SetSize", "[ab*]")
on_sparse("SparseFillEmptyRows", "[a*] 0L:.")
on_sparse("SparseDenseCwiseMul SparseDenseCwiseAdd SparseTensorDenseAdd", "[a*] 0L:a*")
on_sparse("SparseAdd", "[a*] [a*] 0L:.")
on_sparse("SparseSparseMaximum", "[a*] [a*]")
on_sparse("SparseSlice", "[ab] 0L:2 =L:mn")
on_sparse("SparseReduceSum SparseReduceMaxSparse", "[ab*] =:1|[ab] =:01|[a*] 0:.|[ab] 0:0", keep_dims=EITHER)
on_sparse("EditDistance", "[bm] [bn]|[abm] [cbn]")
on_sparse("SparseToSparseSetOperation", "[a*m] [a*n]", set_operation="union")
on_sparse("DenseToSparseSetOperation", "0L:a*m [a*n]", set_operation="union")
on_sparse("SparseBincount", "[a] #L:k 0|[ab] #L:k 0")
on_sparse("SparseCountSparseOutput", "[a] 0|[ab] 0", binary_output=EITHER)


@makes("SparseToDense")
def to_dense(draw, op_type):
    indices, values, shape = _sparse(draw, draw.shape(1))
    return [indices, shape, values, np.zeros((), F32)], {}


@makes("SparseReshape")
def sparse_reshape(draw, op_type):
    indices, _, shape = _sparse(draw, draw.shape(1))
    wanted = draw.choice(([-1], [shape[0], -1], [-1, shape[-1]], shape[::-1], [prod(shape), 1]))
    return [indices, shape, np.array(wanted, I64)], {}


@makes("SparseTensorDenseMatMul")
def sparse_matmul(draw, op_type):
    sizes = Sizes(draw)
    operands = [*_sparse(draw, sizes.shape(draw.choice(("mk", "km")))), sizes.array(draw.choice(("kn", "nk")))]
    return operands, {"adjoint_a": draw.flag(), "adjoint_b": draw.flag()}


@makes("SparseConcat")
def sparse_concat(draw, op_type):
    sizes = Sizes(draw)
    parts = [_sparse(draw, sizes.shape(word)) for word in ("ab", draw.choice(("ab", "ac", "cb")))]
    return [each for group in zip(*parts, strict=True) for each in group], {"concat_dim": draw.axis(2)}, 3


@makes("SparseSplit")
def sparse_split(draw, op_type):
    return [np.array(draw.axis(2), I64), *_sparse(draw, draw.shape(2))], {"num_split": 2}, 6


@makes("SparseCross")
def sparse_cross(draw, op_type):
    sizes, count = Sizes(draw), draw.randint(0, 1)
    attributes = {
        "N": count,
        "sparse_types": [I64] * count,
        "dense_types": [I64],
        "out_type": I64,
        "internal_type": I64,
    }
    operands = [*_sparse(draw, sizes.shape("bm"), I64) * count, sizes.array("0L:bn")]
    return operands, attributes | {"hashed_output": True, "num_buckets": 5, "hash_key": 1}


@makes("StringNGrams UnicodeEncode RaggedBincount")
def on_rows(draw, op_type):
    splits = _splits(draw, draw.size())
    if op_type == "RaggedBincount":
        return [splits, ints([1] * splits[-1]), ints(draw.size()), np.zeros(0, F32)], {}
    if op_type == "UnicodeEncode":
        return [ints([65] * splits[-1]), splits], {"output_encoding": "UTF-8"}
    attributes = {"separator": " ", "ngram_widths": [2], "left_pad": "", "right_pad": "", "pad_width": 0}
    return [np.array(["a"] * splits[-1], TEXT), splits], attributes | {"preserve_short_sequences": False}


@makes("RaggedGather")
def ragged_gather(draw, op_type):
    levels, shape = draw.randint(1, 2), draw.shape(0, 2)
    made = levels + len(shape) - 1
    return [*_ragged(draw, levels), np.zeros(shape, I64)], {"OUTPUT_RAGGED_RANK": made}, made + 1


@makes("RaggedTensorToSparse RaggedTensorToVariant")
def from_ragged(draw, op_type):
    return _ragged(draw, draw.randint(1, 2)), {"batched_input": draw.flag()} if "Variant" in op_type else {}


@makes("RaggedTensorToTensor")
def ragged_to_dense(draw, op_type):
    *splits, values = _ragged(draw, draw.randint(1, 2))
    kinds = ["ROW_SPLITS"] * len(splits)
    wanted = [*(draw.choice((-1, draw.size())) for _ in range(len(splits) + 1)), *[-1] * (values.ndim - 1)]
    if draw.flag():
        rows = [np.repeat(np.arange(len(each) - 1), np.diff(each)) for each in splits]
        splits, kinds = [np.array(len(splits[0]) - 1), *rows], ["FIRST_DIM_SIZE", *["VALUE_ROWIDS"] * len(rows)]
    return [np.array(draw.choice((-1, wanted, wanted))), values, np.zeros((), F32), *splits], {
        "row_partition_types": kinds
    }


def _texts(*words: str) -> np.ndarray:
    return np.array(words, TEXT)


def _examples(draw, ranks=(0, 1)) -> np.ndarray:
    """An empty string is an example without features."""
    return np.full([draw.size()] * draw.choice(ranks), "", TEXT)


def _dense_feature(draw):
    """A declared shape, and a default."""
    shape = draw.shape(0, 2)
    return (shaped(None, *shape), np.zeros((), F32)) if draw.flag() else (shaped(*shape), np.zeros(shape, F32))


@makes("ParseExample ParseSingleExample")
def parse_with_keys_apart(draw, op_type):
    shape, default = _dense_feature(draw)
    attributes = {"sparse_types": [I64], "Tdense": [F32], "dense_shapes": [shape]}
    if op_type == "ParseSingleExample":
        return (
            [_examples(draw, [0]), default],
            attributes | {"num_sparse": 1, "sparse_keys": ["s"], "dense_keys": ["d"]},
            4,
        )
    keys = [np.array(each, TEXT) for each in "sd"]
    return [_examples(draw, [1]), _texts(), *keys, default], attributes | {"Nsparse": 1, "Ndense": 1}, 4


@makes("ParseExampleV2")
def parse_example(draw, op_type):
    shape, default = _dense_feature(draw)
    attributes = {"num_sparse": 2, "sparse_types": [I64, F32], "Tdense": [F32], "dense_shapes": [shape]}
    attributes |= {"ragged_value_types": [F32], "ragged_split_types": [I64]}
    return [_examples(draw), _texts(), _texts("s", "t"), _texts("d"), _texts("r"), default], attributes, 9


@makes("ParseSequenceExampleV2")
def parse_sequence_example(draw, op_type):
    shape = draw.shape(0, 2)
    attributes = {"Ncontext_sparse": 1, "Nfeature_list_sparse": 1, "Nfeature_list_dense": 1}
    attributes |= {"Tcontext_dense": [F32], "feature_list_dense_types": [F32]}
    for prefix in ("context", "feature_list"):
        attributes |= {f"{prefix}_{each}_types": [I64] for each in ("sparse", "ragged_value", "ragged_split")}
        attributes[f"{prefix}_dense_shapes"] = [shaped(*shape)]
    keys = map(_texts, "abcdef")
    return [_examples(draw), _texts(), *keys, np.array([True]), np.zeros(shape, F32)], attributes, 14
