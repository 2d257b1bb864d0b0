"""Refuses an output path that would change an input, or anything that an input reaches through symbolic links.

Call `protect_inputs` before writing to any path that the user chose.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from tfacts.support.diagnostics import InputError
from tfacts.support.files import is_stream
from tfacts.support.urls import refuse_url_as_output

_MOST_HOPS = 256  # More than any system follows, so only a cycle of links has as many.


def protect_inputs(inputs: Iterable[Path], *targets: Path, may_add: bool = False) -> None:
    """Raise if writing a target would replace or fill anything that the inputs lead to, or a step on the way there.

    With `may_add`, a target may be a new file in an input's own folder.
    """
    for each in targets:
        refuse_url_as_output(each)
    places = {target: Path(os.path.realpath(target)) for target in targets if not is_stream(target)}
    if not places:
        return
    replaced = {_identity(real): target for target, real in places.items()}
    around = {_identity(folder): target for target, real in places.items() for folder in real.parents}
    changed = {target: real for target, real in places.items() if not may_add or os.path.lexists(real)}
    around_changed = {_identity(folder): target for target, real in changed.items() for folder in real.parents}
    starts = [(path, False) for path in inputs]
    searched: set[object] = set()
    for start, is_link in starts:  # The list grows by the links that are found.
        end = Path(os.path.realpath(start))
        inside = (around if is_link else around_changed).get(_identity(end))
        on_the_way = (replaced.get(_identity(step)) for step in _steps(start))
        if target := inside or next(filter(None, on_the_way), None):
            notes = [(start, "the input reaches it through this link")] if is_link else []
            raise InputError(target, "this would change the input, which is never done; write somewhere else", notes)
        starts += ((link, True) for link in _links_below(end, searched))


def _identity(path: Path) -> object:
    """Identify a file by its inode, since a second mount or a different letter case gives it a second path."""
    try:
        status = path.lstat()
    except OSError:
        return path
    return status.st_dev, status.st_ino


def _steps(path: Path) -> Iterator[Path]:
    """Each folder, link and file that the system looks up to open `path`, whether or not it exists."""
    here, hops = Path(), 0
    waiting = list(reversed(path.absolute().parts))
    while waiting and hops < _MOST_HOPS:
        part = waiting.pop()
        step = here.parent if part == ".." else here / part
        yield step
        try:
            waiting += reversed(step.readlink().parts)
            hops += 1
        except OSError:  # The step is not a link.
            here = step


def _links_below(top: Path, searched: set[object]) -> Iterator[Path]:
    """The links in a folder and its subfolders. Skips the folders in `searched`, and adds the others to it."""
    folders = [top]
    for folder in folders:
        if (identity := _identity(folder)) in searched:
            continue
        searched.add(identity)
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_symlink():
                    yield Path(entry)
                elif entry.is_dir():
                    folders.append(Path(entry))
