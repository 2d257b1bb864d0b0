"""Ops that draw random numbers."""

from __future__ import annotations

from tfacts.inference.transfers.patterns import follow

follow(
    """ParameterizedTruncatedNormal RandomStandardNormal RandomUniform RandomUniformInt TruncatedNormal
    StatelessParameterizedTruncatedNormal StatelessRandomBinomial StatelessRandomGammaV2 StatelessRandomGammaV3
    StatelessRandomNormal StatelessRandomNormalV2 StatelessRandomPoisson StatelessRandomUniform
    StatelessRandomUniformFullInt StatelessRandomUniformFullIntV2 StatelessRandomUniformInt
    StatelessRandomUniformIntV2 StatelessRandomUniformV2 StatelessTruncatedNormal StatelessTruncatedNormalV2""",
    "<...> -> [...]",
)
follow("StatefulStandardNormal", "* <...> -> [...]")
follow(
    """StatefulRandomBinomial StatefulStandardNormalV2 StatefulTruncatedNormal StatefulUniform StatefulUniformFullInt
    StatefulUniformInt""",
    "* * <...> -> [...]",
)
follow("RandomGamma RandomPoisson RandomPoissonV2", "<samples...> [...] -> [samples..., ...]")
follow("RandomShuffle StatelessShuffle", "[...] -> [...]")
follow("Multinomial StatelessMultinomial", "[batch, ?] <samples> -> [batch, samples]")
follow("SobolSample", "<size> <samples> -> [samples, size]")
follow("StatelessRandomGetKeyCounter StatelessRandomGetKeyCounterAlg", "-> [1] [2] []")
follow("StatelessRandomGetAlg", "-> []")
follow("RngReadAndSkip", "-> [3]")
follow(
    """AllCandidateSampler FixedUnigramCandidateSampler LearnedUnigramCandidateSampler LogUniformCandidateSampler
    ThreadUnsafeUnigramCandidateSampler UniformCandidateSampler""",
    "[batch, true] -> [@num_sampled] [batch, true] [@num_sampled]",
)
follow("ComputeAccidentalHits", "-> [n] [n] [n]")
