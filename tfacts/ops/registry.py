"""TensorFlow's op registry in each release: the arguments and the attributes of each op."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from tfacts.ops.releases import PYTHON, read_release_entry, releases


class Argument(NamedTuple):
    name: str
    type: str  # an element type, or `$` and the attribute that holds one or a list of them
    repeats: str = ""  # the attribute that says how often it repeats
    is_reference: bool = False


class Attribute(NamedTuple):
    """Values are MLIR text."""

    kind: str  # such as `type`, `int` or `list(string)`
    default: str | None = None
    allowed: Sequence[str] = ()  # empty if any value is
    minimum: int | None = None  # of a number, or of the length of a list


class OpDef(NamedTuple):
    inputs: Sequence[Argument]
    outputs: Sequence[Argument]
    defaults: Mapping[str, str]  # as MLIR text
    attributes: Mapping[str, Attribute] = {}
    removed_at: int | None = None  # the first graph version that may not use it

    def typing_attributes(self) -> list[str]:
        """Those that give the type or the number of some inputs or outputs."""
        arguments = (*self.inputs, *self.outputs)
        names = [each.type[1:] for each in arguments if each.type.startswith("$")]
        return list(dict.fromkeys(names + [each.repeats for each in arguments if each.repeats]))


@cache
def op_def(op_type: str) -> OpDef | None:
    """The newest definition of an op type such as `AddV2`, even of one that only the Python package has."""
    return release_op_def(op_type, releases()[-1]) or release_op_def(op_type, PYTHON)


@cache
def release_op_def(op_type: str, release: str) -> OpDef | None:
    """The definition in the C++ library of that release."""
    if (entry := read_release_entry("registry.tsv", op_type, release)) is None:
        return None
    inputs, outputs = ([Argument(*each) for each in side] for side in entry[:2])
    attributes = {name: Attribute(*each) for name, each in entry[2].items()}
    defaults = {name: each.default for name, each in attributes.items() if each.default is not None}
    return OpDef(inputs, outputs, defaults, attributes, *entry[3:])


def is_linked(op_type: str, release: str) -> bool:
    """Whether TF Serving has the op from TensorFlow Text or Decision Forests."""
    return read_release_entry("linked_ops.tsv", op_type, release) is not None
