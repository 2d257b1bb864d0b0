"""TensorFlow's op registry: the types of each op's arguments, and the defaults of its attributes."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from tfacts.ops.table import read_table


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
def _lines() -> dict[str, str]:
    return dict(read_table("registry.tsv"))


@cache
def op_def(op_type: str) -> OpDef | None:
    """The definition of an op type such as `AddV2`."""
    if op_type not in _lines():
        return None
    inputs, outputs, defaults = json.loads(_lines()[op_type])
    return OpDef([Argument(*each) for each in inputs], [Argument(*each) for each in outputs], defaults)
