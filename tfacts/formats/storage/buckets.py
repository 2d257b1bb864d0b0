"""A bucket of S3 or Google Cloud Storage as a tree of files, through fsspec."""

from __future__ import annotations

import stat
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import Any

from tfacts.formats.storage.connections import connect
from tfacts.formats.storage.failures import explain_failure
from tfacts.formats.storage.ranges import SMALL_FILE, open_ranges
from tfacts.support.diagnostics import InputError
from tfacts.support.limits import DEPTH, FILES, STORE_WAIT
from tfacts.support.trees import FOLDER, Node, Parts, Tree, TreePath

_HADOOP_MARKER = "_$folder$"


class Bucket(Tree):
    """It learns of its keys as it is asked. Only a key that the store has named is ever fetched."""

    def __init__(self, scheme: str, bucket: str) -> None:
        super().__init__(f"{scheme}://{bucket}")
        self._scheme, self._bucket = scheme, bucket
        self._system = connect(scheme, self.name)
        self._listed: set[Parts] = set()  # All that lies below these is known.
        self._asked: set[Parts] = set()
        self._failures: dict[Parts, InputError] = {}
        self._fetch_small = lru_cache(maxsize=256)(self._fetch)

    def node(self, parts: Parts) -> Node | None:
        if super().node(parts) is None and parts not in self._asked and not self._is_listed(parts):
            if found := self._ask(parts, self._system.info, missing={}):
                self.add(parts, self._as_node(parts, found))
            self._asked.add(parts)
        return super().node(parts)

    def children(self, parts: Parts) -> list[str]:
        self.list_below(parts)
        return [name for name in super().children(parts) if name]

    def list_below(self, top: Parts) -> None:
        if self._is_listed(top):
            return
        found = self._ask(top, partial(self._system.find, detail=True))
        if len(found) > FILES.value():
            raise FILES.exceeded(TreePath(self, top), "this folder has")
        prefix, deepest = f"{self._key(top)}/", DEPTH.value()
        for key, details in found.items():
            if f"{key}/" == prefix:
                self.add(top, self._as_node(top, details))
            elif key.startswith(prefix):
                name = key[len(prefix) :]
                is_marker = not name or name.endswith(("/", _HADOOP_MARKER))
                below = tuple(name.removesuffix(_HADOOP_MARKER).removesuffix("/").split("/")) if name else ()
                # The loader cleans its paths, so it cannot reach such a key either.
                if {"", ".", ".."}.isdisjoint(below) and len(below) <= deepest:
                    self.add((*top, *below), FOLDER if is_marker else self._as_node((*top, *below), details))
        self._listed.add(top)

    def fetch(self, parts: Parts, offset: int, size: int) -> bytes:
        return (self._fetch_small if size <= SMALL_FILE else self._fetch)(parts, offset, size)

    def _fetch(self, parts: Parts, offset: int, size: int) -> bytes:
        if "?versionId=" in self._key(parts):  # s3fs would fetch the key that ends before it.
            raise InputError(TreePath(self, parts), "cannot read: this name looks like a query; rename the object")
        data: bytes = self._ask(parts, partial(self._system.cat_file, start=offset, end=offset + size), missing=b"")
        if len(data) != size:
            cause = "the object has changed since it was listed, or the store compresses it"
            raise InputError(TreePath(self, parts), f"cannot read: {cause}")
        return data

    def _ask(self, parts: Parts, request: Callable[..., Any], missing: object = None) -> Any:
        """The store's answer, which is `missing` for a key that is not there. A request that failed is not repeated."""
        if parts not in self._failures:
            timeout = STORE_WAIT.value()
            try:
                return request(self._key(parts), timeout=timeout)
            except MemoryError:
                raise
            except Exception as error:  # Each library has a family of its own.
                if isinstance(error, FileNotFoundError) and missing is not None:
                    return missing
                self._failures[parts] = explain_failure(TreePath(self, parts), self._scheme, error)
        raise InputError.of(self._failures[parts].diagnostics)

    def _as_node(self, parts: Parts, details: Mapping[str, Any]) -> Node:
        if details["type"] == "directory":
            return FOLDER
        return Node(stat.S_IFREG, details["size"], partial(open_ranges, details["size"], partial(self.fetch, parts)))

    def _is_listed(self, parts: Parts) -> bool:
        return any(parts[:depth] in self._listed for depth in range(len(parts) + 1))

    def _key(self, parts: Parts) -> str:
        return "/".join((self._bucket, *parts))
