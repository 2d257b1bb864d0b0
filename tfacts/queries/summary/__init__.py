"""Gathers what the rules of the layer `summary` say of a model."""

from __future__ import annotations

from dataclasses import dataclass

from tfacts.queries.summary.parts import Asset, LookupTable, OpCount, Signature, Sizes, Variable


@dataclass(frozen=True)
class Summary:
    """What a model is. `tfacts show` prints this."""

    model: str  # the input, as the user named it
    kind: str  # SavedModel, MetaGraphDef, GraphDef or MLIR
    version: str | None  # The one that was read, if the input is a folder of versions.
    tags: tuple[str, ...]  # of the MetaGraph that was read
    tag_sets: tuple[tuple[str, ...], ...]  # of every MetaGraph in the file
    written_by: str | None  # a version of TensorFlow, such as `2.15.1`
    oldest_release: str | None  # The oldest known release that loads it; None if none does.
    oldest_release_reason: str  # What the release before that lacks.
    custom_ops: tuple[str, ...]
    signatures: dict[str, Signature]
    variables: tuple[Variable, ...]  # the largest first
    tables: tuple[LookupTable, ...]
    assets: tuple[Asset, ...]
    ops: tuple[OpCount, ...]  # the most frequent first
    sizes: Sizes
