"""TensorFlow's op registry: the types of each op's arguments, and the defaults of its attributes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from tfacts.ops.table import read_entry


class Argument(NamedTuple):
    name: str
    type: str  # an element type, or `$` and the attribute that holds one or a list of them
    repeats: str = ""  # the attribute that says how often it repeats
    is_reference: bool = False


class OpDef(NamedTuple):
    inputs: Sequence[Argument]
    outputs: Sequence[Argument]
    defaults: Mapping[str, str]  # as MLIR text


@cache
def op_def(op_type: str) -> OpDef | None:
    """The definition of an op type such as `AddV2`."""
    if (entry := read_entry("registry.tsv", op_type)) is None:
        return None
    inputs, outputs, defaults = entry
    return OpDef([Argument(*each) for each in inputs], [Argument(*each) for each in outputs], defaults)
