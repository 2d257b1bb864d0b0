"""A copy of a healthy model, and the ways to damage it."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from random import Random
from typing import TypeAlias, TypeVar

from tfacts.formats.messages import Message, new_message

T = TypeVar("T")


class NotApplicable(Exception):
    """The model has nothing to which this kind of damage applies."""


class Victim:
    def __init__(self, source: Path, folder: Path, random: Random) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(source, folder, copy_function=shutil.copyfile)
        for path in (folder, *folder.rglob("*")):
            path.chmod(0o755)
        self.folder, self.random = folder, random
        self._model = new_message("SavedModel").FromString((folder / "saved_model.pb").read_bytes())
        self.meta_graph = next(each for each in self._model.meta_graphs if set(each.meta_info_def.tags) == {"serve"})
        self.graph = self.meta_graph.graph_def

    def save(self) -> None:
        (self.folder / "saved_model.pb").write_bytes(self._model.SerializeToString(deterministic=True))

    def pick(self, choices: Iterable[T]) -> T:
        if not (listed := list(choices)):
            raise NotApplicable
        return self.random.choice(listed)

    def body(self) -> Message:
        """The nodes of the graph, or as often those of some function."""
        bodies = [each.node_def for each in self.graph.library.function if each.node_def]
        return self.pick(bodies) if bodies and self.random.random() < 0.5 else self.graph.node

    def node(self, is_wanted: Callable[[Message], object] = lambda node: True) -> Message:
        return self.pick(filter(is_wanted, self.body()))

    def all_nodes(self) -> Sequence[Message]:
        return [*self.graph.node, *(node for each in self.graph.library.function for node in each.node_def)]

    def file(self, pattern: str) -> Path:
        return self.pick(path for path in sorted(self.folder.glob(pattern)) if path.is_file())


Damage: TypeAlias = Callable[[Victim], str]  # It edits the victim, and says what it did.
DAMAGES: dict[str, Damage] = {}


def damage(function: Damage) -> Damage:
    DAMAGES[f"{function.__module__.rpartition('.')[2]}.{function.__name__}"] = function
    return function
