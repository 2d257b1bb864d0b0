"""Ops that decode, resize, crop and adjust images, and those that choose among boxes."""

from __future__ import annotations

from tfacts.inference.arithmetic import minimum
from tfacts.inference.node import Node
from tfacts.inference.sizes import Polynomial, multiply
from tfacts.inference.tensors import UNKNOWN, Tensor
from tfacts.inference.transfers import transfer
from tfacts.inference.transfers.patterns import as_dimension, follow, match

follow(
    "ResizeArea ResizeBicubic ResizeBilinear ResizeNearestNeighbor ResizeNearestNeighborGrad ScaleAndTranslate",
    "[batch, ?, ?, depth] <height, width> -> [batch, height, width, depth]",
)
follow(
    "ResizeBicubicGrad ResizeBilinearGrad ScaleAndTranslateGrad",
    "[batch, ?, ?, depth] [?, height, width, ?] -> [batch, height, width, depth]",
)
follow(
    "ImageProjectiveTransformV2 ImageProjectiveTransformV3",
    "[batch, ?, ?, depth] * <height, width> -> [batch, height, width, depth]",
)
follow(
    "ExtractGlimpse ExtractGlimpseV2",
    "[batch, ?, ?, depth] <height, width> [batch, 2] -> [batch, height, width, depth]",
)
follow("CropAndResize", "[?, ?, ?, depth] [boxes, ...] * <height, width> -> [boxes, height, width, depth]")
follow("CropAndResizeGradBoxes", "* * [boxes, ...] -> [boxes, 4]")
follow("CropAndResizeGradImage", "* * * <batch, height, width, depth> -> [batch, height, width, depth]")
follow("RGBToHSV HSVToRGB", "[..., 3] -> [..., 3]")
follow("AdjustHue AdjustSaturation", "[..., height, width, 3] -> [..., height, width, 3]")
follow("AdjustContrast AdjustContrastv2", "[..., height, width, depth] -> [..., height, width, depth]")
follow("DrawBoundingBoxes DrawBoundingBoxesV2", "[batch, height, width, depth] -> [batch, height, width, depth]")
follow(
    "SampleDistortedBoundingBox SampleDistortedBoundingBoxV2 StatelessSampleDistortedBoundingBox",
    "-> [3] [3] [1, 1, 4]",
)
follow("EncodeJpeg EncodeJpegVariableQuality", "[?, ?, ?] -> []")
follow("EncodePng", "[..., ?, ?, ?] -> [...]")
follow("ExtractJpegShape", "-> [3]")
follow("DecodeGif", "[] -> [?, ?, ?, 3]")
follow("NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3", "[boxes, 4] [boxes] -> [?]")
follow("NonMaxSuppressionWithOverlaps", "-> [?]")


@transfer("DecodeBmp DecodeJpeg DecodePng DecodeImage DecodeAndCropJpeg")
def decode_image(node: Node) -> list[Tensor]:
    """With 0 channels, the image keeps those that it has. An animation that is expanded has one more dimension."""
    window = "<?, ?, height, width>" if node.type == "DecodeAndCropJpeg" else ""
    found = match(node, f"[] {window} -> [height, width, depth]", depth=max(node.integer("channels"), 0) or None)
    return [UNKNOWN] if node.type == "DecodeImage" and node.flag("expand_animations") else found


@transfer("NonMaxSuppressionV4 NonMaxSuppressionV5")
def padded_suppression(node: Node) -> list[Tensor]:
    most = "<n>" if node.flag("pad_to_max_output_size") else ""
    scores = "[n]" if node.type == "NonMaxSuppressionV5" else ""
    return match(node, f"[boxes, 4] [boxes] {most} -> [n] {scores} []")


@transfer("CombinedNonMaxSuppression")
def combined_suppression(node: Node) -> list[Tensor]:
    kept = as_dimension(node[3])
    if node.flag("pad_per_class"):
        fewer = minimum(kept, multiply(node.number(2), node.ranked(1, 3)[2]))
        kept = fewer if isinstance(fewer, int | Polynomial) else None
    return match(node, "[batch, boxes, ?, 4] [batch, boxes, ?] -> [batch, n, 4] [batch, n] [batch, n] [batch]", n=kept)
