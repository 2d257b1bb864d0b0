"""What a model is, as plain data. A dtype is named as in TensorFlow's Python API."""

from __future__ import annotations

from functools import cached_property
from typing import Any, Literal, NamedTuple, SupportsIndex, TypeAlias, TypeVar, overload

from tfacts.support.display import Displayable

# None stands for an open dimension, and in place of the tuple for an unknown rank.
Shape: TypeAlias = tuple[int | None, ...] | None


class Tensor(NamedTuple):
    """An input or an output of a signature."""

    dtype: str
    shape: Shape
    tensor: str  # Its name in the graph. It is empty unless the encoding is dense.
    encoding: str = "dense"  # or `sparse`, `ragged` or `composite`
    has_default: bool = False
    components: tuple[Tensor, ...] = ()  # The dense tensors that it is made of, unless it is one.


class Feature(NamedTuple):
    """A feature that a signature parses from a `tf.Example` or a `tf.SequenceExample`."""

    name: str
    input: str  # The key of the input that holds the examples, if that is known.
    kind: str  # `dense`, `sparse` or `ragged`. A feature list has `sequence-` before that.
    dtype: str
    shape: Shape  # for one example
    is_required: bool | None  # None if its default is no constant.


class _Signature(NamedTuple):
    name: str
    method: str
    inputs: dict[str, Tensor]
    outputs: dict[str, Tensor]
    features: tuple[Feature, ...]
    # Each of these two is None if the signature runs an op that is not understood.
    is_stateless: bool | None
    is_deterministic: bool | None
    batching: Literal["safe", "unsafe", "unproven"]
    reasons: dict[str, str]  # Why it is not `stateless`, not `deterministic` or not safe for `batching`.
    has_unknown_features: bool = False  # It parses a feature whose name or default is no constant.
    is_guess: bool = False  # The graph has no signatures, and these are its likely inputs and outputs.


class Signature(Displayable, _Signature):
    """What a client can call."""

    __slots__ = ()


class Function(NamedTuple):
    """A function of the object that `tf.saved_model.load` gives."""

    name: str
    traces: tuple[str, ...]  # The arguments of each, such as `x=float32[?, 3], training=False`.


class Variable(NamedTuple):
    name: str
    dtype: str
    shape: Shape
    bytes: int | None
    # A request only `reads` it, or `writes` it. Or only `training` needs it, or it is `unused`.
    use: Literal["reads", "writes", "training", "unused"]


class LookupTable(NamedTuple):
    name: str
    key_dtype: str
    value_dtype: str
    size: int | None
    source: str  # The asset that fills it, or else `constants`, `checkpoint` or nothing.
    is_mutable: bool
    is_unused: bool = False  # No request uses it.


class Asset(NamedTuple):
    name: str
    bytes: int | None  # None if the file is missing.


class OpCount(NamedTuple):
    op: str
    nodes: int  # in the whole model
    served: int  # Those of them that a request runs.


class Sizes(NamedTuple):
    """Where the bytes of the model's files are."""

    graph: int = 0  # The model's own file, which holds the `constants`.
    constants: int = 0
    checkpoint: int = 0
    assets: int = 0
    other: int = 0  # Warm-up requests, debug information and the like.


class Signatures(Displayable, dict[str, Signature]):
    """By name. It differs from a plain dict only in how it prints."""


_Part = TypeVar("_Part", Variable, LookupTable, Asset)


class _Named(Displayable, tuple[_Part, ...]):
    """A tuple whose members can also be looked up by name."""

    @cached_property
    def _by_name(self) -> dict[str, _Part]:
        return {each.name: each for each in self}

    def __contains__(self, key: object) -> bool:
        return key in self._by_name if isinstance(key, str) else super().__contains__(key)

    @overload
    def __getitem__(self, key: SupportsIndex | str) -> _Part: ...
    @overload
    def __getitem__(self, key: slice) -> tuple[_Part, ...]: ...
    def __getitem__(self, key: Any) -> Any:
        return self._by_name[key] if isinstance(key, str) else super().__getitem__(key)


class Variables(_Named[Variable]):
    pass


class LookupTables(_Named[LookupTable]):
    pass


class Assets(_Named[Asset]):
    pass
