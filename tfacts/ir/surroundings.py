"""What is known of a model beside its graph."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from tfacts.support.paths import AnyPath


class Mention(NamedTuple):
    """A place outside a graph that names one of its nodes or functions; see the fact `mention`."""

    holder: str
    role: str
    name: str
    variable: str = ""  # if this is a part of a variable


class Version(NamedTuple):
    """A child of the base folder whose name is a number."""

    name: str
    number: int | None  # None if it does not fit in 64 bits, so that TF Serving passes over it.
    content: Literal["model", "folder", "file"]


class Objection(NamedTuple):
    """What the C++ parser refuses in a text that can still be read. It holds nothing of the text."""

    line: int
    cause: str


class Surroundings(NamedTuple):
    """What a SavedModel has beside its graph."""

    is_saved_model: bool = False
    object_graph_variables: Sequence[str] = ()
    folder: AnyPath | None = None  # absolute; None if it was not read from a folder
    mentions: Callable[[], Iterable[Mention]] = tuple
    versions: Sequence[Version] = ()  # those among which the model was chosen
    objection: Objection | None = None
    file_bytes: int = 0  # of the protobuf that was read
    # By the signature and key of each input whose shape the user gave: the axes that the model leaves open.
    fixed_inputs: Mapping[tuple[str, str], Sequence[int]] = {}
