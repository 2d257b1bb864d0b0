"""The files of an object store or an archive, and paths to them that have the read-only methods of a `Path`.

A file that is not there is an `OSError`. A failing store or a corrupt archive is an `InputError`, so that nothing
mistakes it for a fault of the model.
"""

from __future__ import annotations

import errno
import os
import posixpath
import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple, TypeAlias

_MOST_STEPS = 256  # in the targets of the links on the way to one file
_LEADS_OUT = "This leads out of the archive"

Parts: TypeAlias = tuple[str, ...]


class Node(NamedTuple):
    """What a tree holds under one name. The first two fields are those of `os.stat_result`."""

    st_mode: int
    st_size: int = 0
    open: Callable[[], BinaryIO] | None = None  # of a file
    target: str = ""  # of a link


FOLDER = Node(stat.S_IFDIR)


class Tree:
    """The files of a bucket or an archive. No name leads out of it."""

    is_archive = False

    def __init__(self, name: str, local_file: Path | None = None) -> None:
        self.name = name  # as the user wrote it
        self.local_file = local_file  # the archive's absolute path, if it is on this machine
        self._nodes: dict[Parts, Node] = {(): FOLDER}
        self._children: dict[Parts, dict[str, None]] = {}

    def __len__(self) -> int:
        return len(self._nodes) - 1

    def add(self, parts: Parts, node: Node) -> None:
        """Add the folders above it too. A later node replaces an earlier one, unless that folder holds something."""
        if parts in self._children:
            return
        for depth in range(len(parts), 0, -1):
            self._nodes[parts[:depth]] = node if depth == len(parts) else FOLDER
            siblings = self._children.setdefault(parts[: depth - 1], {})
            siblings[parts[depth - 1]] = None
            if len(siblings) > 1:  # The folder was there before.
                return

    def node(self, parts: Parts) -> Node | None:
        return self._nodes.get(parts)

    def children(self, parts: Parts) -> list[str]:
        return list(self._children.get(parts, ()))

    def resolve(self, parts: Parts) -> Parts:
        """The same place, without links."""
        here: Parts = ()
        waiting, steps = list(reversed(parts)), 0
        while waiting:
            part = waiting.pop()
            if part == "..":
                if not here:
                    raise OSError(errno.ENOENT, _LEADS_OUT)
                here = here[:-1]
            elif (node := self._nodes.get((*here, part))) and stat.S_ISLNK(node.st_mode):
                if (steps := steps + 1 + node.target.count("/")) > _MOST_STEPS:
                    raise _error(errno.ELOOP)
                if node.target.startswith("/"):
                    raise OSError(errno.ENOENT, _LEADS_OUT)
                waiting += reversed(split(node.target))
            else:
                here = (*here, part)
        return here


@dataclass(frozen=True)
class TreePath:
    """The root of a tree has no name, and is its own parent. A path with `..` in it names nothing."""

    tree: Tree
    parts: Parts = ()

    def __str__(self) -> str:
        return "/".join((self.tree.name, *self.parts))

    def __truediv__(self, name: str) -> TreePath:
        return TreePath(self.tree, (*self.parts, *split(name)))

    @property
    def name(self) -> str:
        return self.parts[-1] if self.parts else ""

    @property
    def suffix(self) -> str:
        return posixpath.splitext(self.name)[1]

    @property
    def parent(self) -> TreePath:
        return TreePath(self.tree, self.parts[:-1])

    def absolute(self) -> TreePath:
        return self

    def stat(self, *, follow_symlinks: bool = True) -> Node:
        if ".." in self.parts:
            raise _error(errno.ENOENT)
        linked = len(self.parts) if follow_symlinks else -1
        if node := self.tree.node(self.tree.resolve(self.parts[:linked]) + self.parts[linked:]):
            return node
        raise _error(errno.ENOENT)

    def is_dir(self) -> bool:
        return stat.S_ISDIR(self._mode())

    def is_file(self) -> bool:
        return stat.S_ISREG(self._mode())

    def is_symlink(self) -> bool:
        return stat.S_ISLNK(self._mode(follow_symlinks=False))

    def iterdir(self) -> Iterator[TreePath]:
        if not stat.S_ISDIR(self.stat().st_mode):
            raise _error(errno.ENOTDIR)
        return (self / name for name in self.tree.children(self.tree.resolve(self.parts)))

    def open(self, mode: Literal["rb"]) -> BinaryIO:
        if opener := self.stat().open:
            return opener()
        raise OSError(errno.EINVAL, "Not a regular file")

    def _mode(self, follow_symlinks: bool = True) -> int:
        try:
            return self.stat(follow_symlinks=follow_symlinks).st_mode
        except OSError:
            return 0


def split(name: str) -> Parts:
    return tuple(part for part in name.split("/") if part not in ("", "."))


def _error(number: int) -> OSError:
    return OSError(number, os.strerror(number))
