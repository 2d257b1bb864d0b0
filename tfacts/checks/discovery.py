"""Finds the models that the inputs name, and says which model a path means."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path

from tfacts.formats.detection import MODEL_FILES
from tfacts.formats.locating import models_below
from tfacts.formats.storage import as_path
from tfacts.support.diagnostics import InputError
from tfacts.support.urls import is_url, require_readable, split_url

_URL_ENDING = re.compile(rf"(?<!/)(/[0-9]+)?(/({'|'.join(map(re.escape, MODEL_FILES))}))?$")


def find_models(inputs: Sequence[str]) -> list[str]:
    """The SavedModels below the inputs, each once. An input with none is kept, to be read as a file or refused."""
    models: dict[str, str] = {}
    for given in inputs:
        require_readable(given)
        for model in _search(given) or [given]:
            models.setdefault(_full_name(model), model)
    return list(models.values())


def _search(given: str) -> list[str]:
    if given in ("-", ""):
        return []
    try:
        root = as_path(given)
        return [given if path == root else str(path) for path in models_below(root)]
    except InputError:
        return []


def _full_name(model: str) -> str:
    if is_url(model):
        return "{}://{}/{}".format(*split_url(model)).rstrip("/")
    return os.path.normpath(Path(model).absolute())


def without_version(url: str) -> str:
    return _URL_ENDING.sub("", url)


def model_identity(model: str | Path, base: Path) -> str:
    """The model's path from the folder `base`, without the name of its file and without its version number.

    A URL stays a URL.
    """
    if model == "-":
        return "-"
    if is_url(str(model)):
        return without_version(_full_name(str(model)))
    path = Path(_full_name(str(model)))
    if path.name in MODEL_FILES:
        path = path.parent
    if path.name.isascii() and path.name.isdigit() and not os.path.isfile(path):  # noqa: PTH113 (it never raises)
        path = path.parent
    base = base.resolve()
    # Resolve links only down to `base`, since a link below it may point somewhere new after each export.
    for shared in (base, *base.parents):
        for start in (*reversed(path.parents), path):
            if Path(os.path.realpath(start)) == shared:
                return Path(os.path.relpath(shared / path.relative_to(start), base)).as_posix()
    return path.as_posix()  # The model is on another drive.
