"""Saves a module as a SavedModel, MetaGraphDef or GraphDef, and never touches what it was read from."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from tfacts.formats.companions import copy_companions
from tfacts.formats.detection import MODEL_FILES
from tfacts.formats.malformed import refusing_at
from tfacts.formats.messages import Message
from tfacts.formats.serving_files import left_out, new_checkpoint
from tfacts.formats.source import origin_of
from tfacts.formats.writer import export_message, serialize
from tfacts.ir.core import Module
from tfacts.support.diagnostics import Diagnostic, InputError, suggestion
from tfacts.support.escaping import printable
from tfacts.support.files import atomic_write, is_stream, trying_to
from tfacts.support.input_protection import protect_inputs

_KINDS = {"saved-model": "SavedModel", "graphdef": "GraphDef", "metagraph": "MetaGraphDef"}
_EXISTS = "this exists already; use --force to replace it"
_KEPT_LINK = "this stays a link to {}, which was not copied; if you trust it, cp -rL makes a copy without links"
_IS_TEXT = {".pb": False, ".meta": False, ".pbtxt": True}


def save_module(
    module: Module, rule_files: Sequence[Path], target: Path, to: str | None, force: bool
) -> list[Diagnostic]:
    """Returns a warning for each link that leads out of the output."""
    kind = check_target(module, rule_files, target, to, force)
    origin, message = origin_of(module), export_message(module, kind)
    was_text = origin is not None and origin.is_text
    real, links = Path(os.path.realpath(target)), {}
    with trying_to("write", target), refusing_at(target), atomic_write(real, may_replace_folder=True) as partial:
        if kind == "SavedModel":
            partial.mkdir()
            if origin and module.surroundings.folder:
                stale = () if message == origin.message else ("fingerprint.pb",)  # It fits only the model as it was.
                links = copy_companions(origin.file, partial, [*stale, *left_out(module)])
            if checkpoint := new_checkpoint(module):
                checkpoint.write(partial)
            is_text = was_text and module.surroundings.is_saved_model
            _write(partial / ("saved_model.pbtxt" if is_text else "saved_model.pb"), message, is_text)
        else:
            _write(partial, message, _IS_TEXT.get(target.suffix, was_text))
        _sync(partial)
        if real.exists() and not force:  # Another process has made it in the meantime.
            raise InputError(target, _EXISTS)
    return [
        Diagnostic(printable(target / name), "warning", _KEPT_LINK.format(printable(end)))
        for name, end in links.items()
    ]


def _sync(path: Path) -> None:
    """Flush to disk before the rename, so that a power cut or a full disk cannot leave a model of empty files."""
    for each in (path, *path.rglob("*")):
        if each.is_file() and not each.is_symlink():
            with each.open("ab") as file:
                os.fsync(file.fileno())


def _write(path: Path, message: Message, as_text: bool) -> None:
    with path.open("xb") as file:
        file.writelines(serialize(message, as_text))


def check_target(module: Module, rule_files: Sequence[Path], target: Path, to: str | None, force: bool) -> str:
    """The kind of message to write. Raises if it must not go there."""
    kind = _kind(module, target, to)
    if is_stream(target):
        raise InputError(target, "a model is written to a file or a folder, not to a pipe or a device")
    protect_inputs([*module.read_from, *rule_files], target)
    real = Path(os.path.realpath(target))
    if os.path.exists(real):  # noqa: PTH110 (never raises)
        if not force:
            raise InputError(target, _EXISTS)
        if not _is_replaceable(real):
            raise InputError(target, "--force replaces a file, a SavedModel or an empty folder, and this is none")
    return kind


def _is_replaceable(path: Path) -> bool:
    try:
        names = {each.name for each in path.iterdir()} if path.is_dir() else None
    except OSError:
        return False
    return path.is_file() if names is None else not names or not names.isdisjoint(MODEL_FILES)


def _kind(module: Module, target: Path, to: str | None) -> str:
    if to is not None:
        spellings = {name.replace("-", ""): kind for name, kind in _KINDS.items()}
        if kind := spellings.get(to.lower().replace("-", "").replace("_", "")):
            return kind
        hint = suggestion(to, [*_KINDS, "mlir"]) or f"; choose {', '.join(_KINDS)} or mlir"
        raise InputError("--to", f"unknown form '{to}'{hint}")
    origin = origin_of(module)
    if origin is None:
        raise InputError(target, "the input is MLIR; say what to write, with --to graphdef or --to saved-model")
    if target.suffix == ".mlir":
        raise InputError(target, "this is a name for MLIR, and what is written here is a model")
    name: str = origin.kind
    if name == "SavedModel" and target.suffix in _IS_TEXT:
        raise InputError(target, "a SavedModel is a folder; name one, or use --to graphdef for its graph alone")
    return name
