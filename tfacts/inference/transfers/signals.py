"""Fourier transforms and audio."""

from __future__ import annotations

from tfacts.inference.node import Node, NotInferred, known
from tfacts.inference.tensors import Tensor
from tfacts.inference.transfers import transfer
from tfacts.inference.transfers.patterns import as_dimensions, at_least_rank, follow

follow("FFT FFT2D FFT3D IFFT IFFT2D IFFT3D", "[...] -> [...]")
follow("Mfcc", "[channels, frames, ?] -> [channels, frames, @dct_coefficient_count]")
follow("DecodeWav", "-> [@desired_samples, @desired_channels] []")
follow("EncodeWav", "-> []")


@transfer("RFFT RFFT2D RFFT3D IRFFT IRFFT2D IRFFT3D")
def real_transform(node: Node) -> Tensor:
    """The spectrum of a real signal is symmetric, so only half of its last axis is kept."""
    rank = int(node.type[-2]) if node.type.endswith("D") else 1
    batch, lengths = known(at_least_rank(node, 0, rank))[:-rank], as_dimensions(node[1]) or (None,) * rank
    *outer, last = known(lengths if len(lengths) == rank else None)
    if node.type.startswith("R") and last != 0:
        last = last // 2 + 1 if isinstance(last, int) else None
    return Tensor((*batch, *outer, last))


@transfer("AudioSpectrogram")
def spectrogram(node: Node) -> Tensor:
    """Each window is padded to a power of two."""
    (samples, channels), window, stride = node.ranked(0, 2), node.integer("window_size"), node.integer("stride")
    if window < 2 or stride < 1:
        raise NotInferred
    frames = max(0, (samples - window) // stride + 1) if isinstance(samples, int) else None
    return Tensor((channels, frames, 2 ** (window - 1).bit_length() // 2 + 1))
