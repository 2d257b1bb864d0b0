"""Random concrete operands for the ops of layers, images, random numbers and signals."""

from __future__ import annotations

from math import prod

import numpy as np
from inference.array_cases import Draw, ints, makes

F32, I32, I64, TEXT = map(np.dtype, ("float32", "int32", "int64", "object"))


class Sizes(dict):
    """Makes arrays from words such as `*mn`. A letter is a size, `*` is some sizes, and a digit is itself.

    A capital letter is the side of an image, and the word `.` is a scalar.
    """

    def __init__(self, draw: Draw):
        self.draw = draw

    def __missing__(self, letter: str) -> list[int]:
        if letter.isdigit() or letter == ".":
            return [int(letter)] if letter.isdigit() else []
        size = self.draw.randint(1, 9) if letter.isupper() else self.draw.size()
        return self.setdefault(letter, self.draw.shape(0, 2) if letter == "*" else [size])

    def shape(self, word: str) -> list[int]:
        return [size for letter in word for size in self[letter]]

    def array(self, word: str) -> np.ndarray:
        """Floats, or after `0:` zeros of 32 bits, `0L:` zeros of 64, `=:` the sizes themselves, and `s:` strings."""
        kind, _, word = word.rpartition(":")
        shape = self.shape(word)
        if kind in ("=", "=L", "#", "#L"):  # `#:` is one size as a scalar.
            return np.array(shape if "=" in kind else shape[0], I64 if "L" in kind else I32)
        if kind == "s":
            return np.array(self.draw.choices(("", "12", "a b c", "ab"), k=prod(shape)), TEXT).reshape(shape)
        if kind in ("0", "0L"):
            return np.zeros(shape, I64 if "L" in kind else I32)
        return np.array([self.draw.uniform(0.1, 1) for _ in range(prod(shape))], kind or F32).reshape(shape)

    def arrays(self, words: str) -> list[np.ndarray]:
        return list(map(self.array, words.split()))


def worded(op_types: str, words: str, results: int = 1, **choices) -> None:
    """A tuple among the attributes lists the values to choose from."""

    @makes(op_types)
    def maker(draw, op_type):
        attributes = {name: draw.choice(each) if isinstance(each, tuple) else each for name, each in choices.items()}
        return Sizes(draw).arrays(draw.choice(words.split("|"))), attributes, results


EITHER = (False, True)

worded("MatMul SparseMatMul", "mk kn|km nk|mm mm", transpose_a=EITHER, transpose_b=EITHER)
worded("BatchMatMul BatchMatMulV2", "*mk *kn|*mm mm|1mm b1mm|amm bmm", adj_x=EITHER, adj_y=EITHER)
worded("Cholesky MatrixInverse MatrixSquareRoot MatrixDeterminant LogMatrixDeterminant Lu", "*nn")
worded("MatrixSolve MatrixTriangularSolve", "*nn *nk|nn bnk", adjoint=EITHER)
worded("BandedTriangularSolve", "*1n *nk|1n bnk")
worded("MatrixSolveLs", "*mn *mk float64:.", fast=EITHER)
worded("TridiagonalSolve", "*3n *nk")
worded("TridiagonalMatMul", "*1n *1n *1n *nk")
worded("Cross", "*3 *3")
worded("Qr", "*mn", full_matrices=EITHER)
worded("Svd", "*mn", full_matrices=EITHER, compute_uv=EITHER)
worded("SelfAdjointEigV2", "*nn", compute_v=EITHER)
worded("L2Loss Softmax LogSoftmax", "*n")
worded("BiasAdd", "*bc c|bc* c", data_format=("NHWC", "NCHW"))
worded("BiasAddV1", "*bc c")
worded("BiasAddGrad", "*bc", data_format=("NHWC", "NCHW"))
worded("LRN RGBToHSV HSVToRGB", "bHW3")
worded("SoftmaxCrossEntropyWithLogits", "bc bc|bc c|1c bc")
worded("SparseSoftmaxCrossEntropyWithLogits", "bc 0:b")
worded("InTopKV2", "bc 0:b #:k")
worded("TopKV2 NthElement", "*N #:k")
worded("IsotonicRegression", "*n")
worded(
    "FusedBatchNorm FusedBatchNormV3",
    "bHWc c c c c|bcHW c c c c|bHWc c c 0 0|bHWdc c c c c",
    is_training=EITHER,
    data_format=("NHWC", "NHWC", "NCHW"),
)
worded("FusedBatchNormGrad", "bHWc bHWc c c c", is_training=EITHER)
worded("FractionalMaxPool FractionalAvgPool", "bHWc", pooling_ratio=([1.0, 1.5, 1.0, 1.0], [1.0, 1.2, 1.4, 1.0]))
worded("ResizeArea ResizeBicubic ResizeBilinear ResizeNearestNeighbor ResizeNearestNeighborGrad", "bHWc =:hw")
worded("ResizeBilinearGrad ResizeBicubicGrad", "bHWc bhwc|bHWc ahwd")
worded("ScaleAndTranslate", "bHWc =:hw 2 2")
worded("ImageProjectiveTransformV3", "bHWc 18 =:hw .", interpolation="NEAREST")
worded("ExtractGlimpseV2", "bHWc =:hw b2")
worded("CropAndResize", "bHWc n4 0:n =:hw")
worded("CropAndResizeGradBoxes", "nhwc bHWc n4 0:n")
worded("CropAndResizeGradImage", "nhwc n4 0:n =:bHWc", T=F32)
worded("AdjustHue AdjustSaturation AdjustContrastv2", "*HW3 .")
worded("DrawBoundingBoxes", "bHW3 bn4")
worded("SampleDistortedBoundingBox", "=:HWc 104", use_image_if_no_bounding_boxes=True)
worded("EncodePng EncodeJpeg", "uint8:HW3|uint8:bHW1")
worded("NonMaxSuppressionV3", "n4 n #:k . .")
worded("NonMaxSuppressionV4", "n4 n #:k . .", pad_to_max_output_size=EITHER)
worded("NonMaxSuppressionV5", "n4 n #:k . . .", pad_to_max_output_size=EITHER)
worded("CombinedNonMaxSuppression", "bn14 bnc #:k #:T . .|bnc4 bnc #:k #:T . .", pad_per_class=EITHER)
worded("RandomUniform RandomStandardNormal TruncatedNormal", "=:*n", dtype=F32)
worded("RandomUniformInt", "=:* #:0 #:9")
worded("StatelessRandomUniform StatelessRandomNormal StatelessTruncatedNormal", "=:* 0:2", dtype=F32)
worded("StatelessRandomUniformV2 StatelessRandomNormalV2", "=:* uint64:1 uint64:2 #:1", dtype=F32)
worded("StatelessRandomGammaV2", "=:*n 0:2 n")
worded("ParameterizedTruncatedNormal", "=:*n . . . .")
worded("StatelessRandomGetKeyCounter", "0:2")
worded("RandomGamma RandomPoissonV2", "=:* ab|=:ab *")
worded("RandomShuffle", "*")
worded("Multinomial", "bc #:n")
worded("SobolSample", "#:d #:n #:1")
worded("UniformCandidateSampler", "0L:b2", num_true=2, num_sampled=(1, 3), unique=False, range_max=9)
worded("FFT IFFT FFT2D IFFT3D", "complex64:*HWc")
worded("RFFT", "*N =:M")
worded("RFFT2D", "*HW =:MN")
worded("IRFFT", "complex64:*N =:M")
worded("IRFFT2D", "complex64:*HW =:MN")
worded("AudioSpectrogram", "Nc", window_size=(2, 3, 4, 5), stride=(1, 2, 3))
worded("Mfcc", "ct9 #:9", dct_coefficient_count=(2, 5), lower_frequency_limit=1.0, upper_frequency_limit=4.0)
worded("LSTMBlockCell", "b1 b2 b2 38 2 2 2 8")
worded("BlockLSTM BlockLSTMV2", "#L:t tb1 b2 b2 38 2 2 2 8")
worded("GRUBlockCell", "b1 b2 34 32 4 2")
worded("CTCGreedyDecoder", "tb3 0:b")
worded("CTCBeamSearchDecoder", "tb3 0:b", 4, beam_width=2, top_paths=1)
worded("CTCLoss", "T13 0L:12 0:1 =:T")
worded("FakeQuantWithMinMaxArgs", "*")
worded("FakeQuantWithMinMaxVars QuantizeAndDequantizeV2 QuantizeAndDequantizeV4", "* . .")
worded("FakeQuantWithMinMaxVarsGradient", "* * . .")
worded("FakeQuantWithMinMaxVarsPerChannel", "*c c c")
worded("FakeQuantWithMinMaxVarsPerChannelGradient", "*c *c c c")


@makes("Einsum")
def einsum(draw, op_type):
    terms = draw.choice(("ab,bc->ac", "*ab,*bc->*ac", "a*b,b*->*a", "aa->a", "*a,b->b*", "*a->", "ab,ab->", "a*,a->a"))
    sizes, words = Sizes(draw), terms.partition("->")[0].split(",")
    operands = [sizes.array(words[0])]
    sizes["*"] = draw.shrunk(sizes["*"])
    return operands + [sizes.array(each) for each in words[1:]], {"equation": terms.replace("*", "...")}


def _sliding(draw, rank: int, paddings=("SAME", "VALID"), has_format: bool = True):
    """Some attributes, and a function that puts a batch, some sides and a depth in the order of the data format."""
    is_first = has_format and draw.random() < 0.3

    def ordered(batch, sides, depth):
        return [batch, depth, *sides] if is_first else [batch, *sides, depth]

    attributes = {"strides": ordered(1, [draw.randint(1, 3)] * rank, 1), "padding": draw.choice(paddings)}
    if has_format:
        attributes["data_format"] = "".join(ordered("N", "DHW"[-rank:], "C"))
    if attributes["padding"] == "EXPLICIT":
        pairs = ordered([0, 0], [[draw.randint(0, 1), draw.randint(0, 1)] for _ in range(rank)], [0, 0])
        attributes["explicit_paddings"] = [each for pair in pairs for each in pair]
    return attributes, ordered


@makes("Conv2D Conv3D DepthwiseConv2dNative")
def convolution(draw, op_type):
    rank, sizes = 3 if op_type == "Conv3D" else 2, Sizes(draw)
    attributes, ordered = _sliding(draw, rank, ("SAME", "VALID", "EXPLICIT")[: 5 - rank])
    attributes["dilations"] = ordered(1, [draw.choice((1, 1, 2)) for _ in range(rank)], 1)
    image = "".join(ordered("b", "DHW"[-rank:], draw.choice("cccC")))
    return sizes.arrays(f"{image} {'dhw'[-rank:]}co"), attributes


@makes("Conv2DBackpropInput DepthwiseConv2dNativeBackpropInput Conv2DBackpropFilter")
def convolution_gradient(draw, op_type):
    words = {
        "Conv2DBackpropInput": draw.choice(("=:bHWc hwco bHWo", "=:HW hwco bHWo")),
        "Conv2DBackpropFilter": "bHWc =:hwco bHWo",
    }
    return Sizes(draw).arrays(words.get(op_type, "=:bHWc hwc1 bHWc")), {"strides": [1] * 4, "padding": "SAME"}


@makes("MaxPool AvgPool MaxPool3D AvgPool3D MaxPoolV2 MaxPoolWithArgmax")
def pool(draw, op_type):
    rank, paddings = 3 if "3D" in op_type else 2, ("SAME", "VALID", "EXPLICIT")[: 2 + (op_type == "MaxPool")]
    attributes, ordered = _sliding(draw, rank, paddings, op_type != "MaxPoolWithArgmax")
    attributes["ksize"] = ordered(1, [draw.randint(1, 4) for _ in range(rank)], 1)
    if draw.random() < 0.1:
        attributes["ksize"] = attributes["strides"] = ordered(1, [1] * rank, 2)
    operands = Sizes(draw).arrays("".join(ordered("b", "DHW"[-rank:], "c")))
    if op_type == "MaxPoolV2":
        operands += [ints(attributes.pop("ksize")), ints(attributes.pop("strides"))]
    return operands, attributes


worded("MaxPoolGrad", "bHWc bHWc bHWc", ksize=[1, 2, 2, 1], strides=[1] * 4, padding="SAME")
worded("AvgPoolGrad", "=:bHWc bHWc", ksize=[1, 2, 2, 1], strides=[1] * 4, padding="SAME")


@makes("Dilation2D ExtractImagePatches ExtractVolumePatches")
def patches(draw, op_type):
    rank = 3 if "Volume" in op_type else 2
    attributes, ordered = _sliding(draw, rank, has_format=False)
    if rank == 2:
        attributes["rates"] = ordered(1, [draw.randint(1, 2)] * 2, 1)
    if op_type == "Dilation2D":
        return Sizes(draw).arrays("bHWc hwc"), attributes
    attributes["ksizes"] = ordered(1, [draw.randint(1, 3) for _ in range(rank)], 1)
    return Sizes(draw).arrays(f"b{'DHW'[-rank:]}c"), attributes
