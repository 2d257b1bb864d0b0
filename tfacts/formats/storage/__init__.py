"""Turns what a user names into a path: on this machine, in an object store, or in an archive that lies in either."""

from __future__ import annotations

import os
from functools import partial
from pathlib import Path

from tfacts.formats.detection import MODEL_FILES, MODEL_SUFFIXES, is_archive_name
from tfacts.support.paths import AnyPath
from tfacts.support.snapshot import shared_tree
from tfacts.support.trees import TreePath
from tfacts.support.urls import is_url, split_url

_FILE_SUFFIXES = (*MODEL_SUFFIXES, ".config")


def as_path(text: str | Path) -> AnyPath:
    """A path may go on into an archive, as `model.tar.gz/export/1` does. An archive inside another is just a file."""
    if is_url(str(text)):
        return _in_store(str(text))
    path = Path(text)
    if (archive := local_archive(path)) is None:
        return path
    from tfacts.formats.storage.archives import open_local_archive

    tree = shared_tree(str(archive), partial(open_local_archive, archive))
    return TreePath(tree, path.parts[len(archive.parts) :])


def local_archive(path: Path) -> Path | None:
    """The archive that the path names, or leads into."""
    named = (each for each in (*reversed(path.parents), path) if is_archive_name(each.name))
    return next((each for each in named if os.path.isfile(each)), None)  # noqa: PTH113 (never raises)


def _in_store(url: str) -> TreePath:
    from tfacts.formats.storage.archives import open_archive
    from tfacts.formats.storage.buckets import Bucket

    scheme, name, key = split_url(url)
    bucket = shared_tree(f"{scheme}://{name}", partial(Bucket, scheme, name))
    assert isinstance(bucket, Bucket)
    parts = tuple(key.split("/")) if key else ()
    for depth in range(1, len(parts) + 1):
        file = TreePath(bucket, parts[:depth])
        if is_archive_name(file.name) and file.is_file():
            scan = partial(open_archive, str(file), file.stat().st_size, partial(bucket.fetch, file.parts))
            return TreePath(shared_tree(str(file), scan)) / "/".join(parts[depth:])
    # One listing answers all questions about a folder. A lone file needs none, nor the right to make one.
    path = TreePath(bucket, parts)
    if path.name in MODEL_FILES:
        bucket.list_below(parts[:-1])
    elif path.suffix not in _FILE_SUFFIXES:
        bucket.list_below(parts)
    return path
