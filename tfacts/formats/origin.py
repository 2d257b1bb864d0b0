"""The message that a module was read from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tfacts.support.paths import AnyPath


@dataclass(eq=False)
class Origin:
    """Its messages must not be edited."""

    file: AnyPath  # absolute, since the working directory may change
    outline: Any  # the message, which may lack the nodes and functions of the chosen graph
    meta_graph_index: int
    is_text: bool
    init: list[str]  # the nodes that run at load time
    is_guess: bool  # No MetaGraph has the tags that a server asks for, and the user named none.
    _encoded: bytes | None = None

    @property
    def kind(self) -> str:
        return str(self.outline.DESCRIPTOR.name)

    @cached_property
    def message(self) -> Any:
        """The whole of it."""
        return self.outline if self._encoded is None else self.outline.FromString(self._encoded)

    @cached_property
    def graph(self) -> Any:
        """The whole of the chosen one."""
        return self.graph_in(self.message)

    def graph_in(self, message: Any) -> Any:
        return message if self.kind == "GraphDef" else self._meta_graphs_in(message)[self.meta_graph_index].graph_def

    @property
    def meta_graph(self) -> Any:
        """Of the outline. None for a GraphDef."""
        return None if self.kind == "GraphDef" else self.meta_graphs[self.meta_graph_index]

    @property
    def meta_graphs(self) -> Sequence[Any]:
        """All that the outline has."""
        return self._meta_graphs_in(self.outline)

    def _meta_graphs_in(self, message: Any) -> Sequence[Any]:
        return message.meta_graphs if self.kind == "SavedModel" else [] if self.kind == "GraphDef" else [message]

    def keep_as(self, encoded: bytes) -> None:
        """Free the nodes. They are parsed again from these bytes of the whole message, if anything asks for them."""
        from tfacts.formats.messages import copy_of  # loads protobuf

        graph = self.graph
        graph.ClearField("node")
        graph.library.ClearField("function")
        self.outline, self._encoded = copy_of(self.outline), encoded  # Protobuf frees only a whole message.
        del self.message, self.graph
