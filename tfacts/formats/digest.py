"""Tells one model from another by its contents."""

from __future__ import annotations

import hashlib
import os
from io import BufferedIOBase
from typing import cast

from tfacts.formats.folder import shipped_files
from tfacts.formats.source import origin_of
from tfacts.ir.core import Module
from tfacts.support.files import trying_to
from tfacts.support.paths import AnyPath, is_within, real_path


def private_container(module: Module) -> str:
    """A container for the variables that a pass makes.

    An import scope renames nodes, but no `shared_name`. So in one session, only this keeps two models' variables apart.
    """
    origin, source, folder = origin_of(module), module.root.location.source, module.surroundings.folder
    digest = hashlib.sha256(
        origin.message.SerializeToString(deterministic=True) if origin else os.fsencode(source.text)
    )
    if folder is None:
        # The weights are somewhere else, so two files with one graph may be two models.
        digest.update(os.fsencode(str(origin.file) if origin else source.name))
    else:
        # The checkpoint's index has a checksum of every tensor.
        for name in (each for each in shipped_files(folder) if not each.startswith("variables/variables.data-")):
            digest.update(_file_digest(real_path(folder), name))
    return f"tfacts-{digest.hexdigest()[:16]}"


def _file_digest(folder: AnyPath, name: str) -> bytes:
    """Hash a file of the model. Of one outside its folder only the path counts: a hash could betray a secret."""
    path = real_path(folder / name)
    if not is_within(path, folder) or not path.is_file():
        return os.fsencode(str(path))
    with trying_to("read", path), path.open("rb") as file:
        return hashlib.file_digest(cast(BufferedIOBase, file), "sha256").digest()
