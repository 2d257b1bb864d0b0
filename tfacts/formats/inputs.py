"""Turns the content of an input, whatever its format, into well-formed modules."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tfacts.formats.detection import (
    BINARY_MODEL,
    MODEL_FILES,
    TEXT_MODEL,
    explain_server_config,
    is_binary,
    is_server_config,
    model_parts,
    refuse_other_formats,
    text_message_type,
)
from tfacts.formats.folder import may_quote, open_file
from tfacts.formats.locating import locate_model
from tfacts.formats.source import Selection
from tfacts.formats.storage import as_path, local_archive
from tfacts.ir.core import Module
from tfacts.ir.surroundings import Objection, Version
from tfacts.ir.text import is_blank, parse_module, split_source
from tfacts.ir.verifier import verify
from tfacts.support.diagnostics import InputError, Place, Source
from tfacts.support.files import as_source, read_bounded, read_input, trying_to
from tfacts.support.memory import collector_paused
from tfacts.support.paths import AnyPath
from tfacts.support.progress import step
from tfacts.support.urls import is_url

if TYPE_CHECKING:
    from tfacts.formats.messages import Message

__all__ = [
    "Content",
    "Selection",
    "input_paths",
    "module_readers",
    "read_model_file",
    "text_readers",
]

_NOT_QUOTED = "this is a link out of its folder, and what it leads to is not a valid model; name that file to see why"


class Content(NamedTuple):
    name: str
    data: bytes
    versions: Sequence[Version] = ()  # those among which it was chosen
    may_quote: bool = True  # False for a link out of its folder, which could lead to any secret.
    file: AnyPath | None = None  # None for standard input


def read_model_file(path: str | Path) -> Content:
    if path == "-":
        return Content(*read_input(path))
    file, versions = locate_model(as_path(path))
    if isinstance(file, Path):
        is_descriptor = file.parent in (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))
        if is_descriptor or (file.name not in MODEL_FILES and may_quote(file.parent, file.name)):
            return Content(*read_input(file), file=file)  # The user named this very file, so it may be a pipe.
    with trying_to("read", file), open_file(file.parent, file.name) as opened:
        return Content(str(file), read_bounded(opened, file), versions, may_quote(file.parent, file.name), file)


def input_paths(path: str) -> list[Path]:
    """The local files and folders of an input that has not been read, and may be unreadable."""
    if path == "-" or is_url(path):
        return []
    if archive := local_archive(Path(path)):
        return [archive]
    try:
        return model_parts(locate_model(Path(path)).file)
    except InputError:
        return [Path(path)]


def module_readers(content: Content, selection: Selection, split: bool) -> list[Callable[[], Module]]:
    """One reader for the input; with `split`, one for each part of an MLIR text, which may be empty."""
    file, readers = content.file, _readers(content, selection, split)
    return readers if file is None else [partial(_read_from, file, read) for read in readers]


def _read_from(file: AnyPath, read: Callable[[], Module]) -> Module:
    module = read()
    return module._replace(read_from=model_parts(file, module.surroundings.is_saved_model))


def _readers(content: Content, selection: Selection, split: bool) -> list[Callable[[], Module]]:
    name, data = content.name, content.data
    if is_server_config(name, data):
        raise explain_server_config(name)
    if Path(name).name in MODEL_FILES or is_binary(data) or text_message_type(data):
        return [partial(_read_protobuf, content, selection)]
    refuse_other_formats(name, data)
    if selection.tags is not None or any(selection):
        raise InputError(name, "this is read as MLIR, to which --tags, --input, --output and --init do not apply")
    readers = text_readers(as_source(name, data), split)
    return readers if content.may_quote else [partial(_without_quotes, name, read) for read in readers]


def _without_quotes(name: str, read: Callable[[], Module]) -> Module:
    try:
        return read()
    except InputError:
        raise InputError(name, _NOT_QUOTED) from None


def text_readers(source: Source, split: bool) -> list[Callable[[], Module]]:
    if is_blank(source):
        raise InputError(Place(source, 0), "the input is empty: it holds no operation")
    return [partial(_read_mlir, source, stretch) for stretch in (split_source(source) if split else [None])]


@collector_paused()
@step("Reading")
def _read_mlir(source: Source, stretch: range | None) -> Module:
    module = parse_module(source, stretch)
    verify(module)
    return module


@collector_paused()
@step("Reading")
def _read_protobuf(content: Content, selection: Selection) -> Module:
    from tfacts.formats.models import import_message

    name, file = content.name, content.file
    message, is_text, objection = _parse_protobuf(content)
    module = import_message(name, file or Path(name), message, selection, None if is_text else content.data)
    folder = file.absolute().parent if file and module.surroundings.is_saved_model else None
    found = module.surroundings._replace(
        folder=folder, versions=content.versions, objection=objection, file_bytes=len(content.data)
    )
    return module._replace(surroundings=found)


def _parse_protobuf(content: Content) -> tuple[Message, bool, Objection | None]:
    """The message, and whether it is text. The loader's reading comes first, so that no guess refuses what it takes."""
    from tfacts.formats.reader import parse_binary, parse_tagged_model

    name, data = content.name, content.data
    if Path(name).name == BINARY_MODEL and (model := parse_tagged_model(data)) is not None:
        return model, False, None
    kind = text_message_type(data)
    if kind is None and Path(name).name == TEXT_MODEL:
        with suppress(InputError):
            return _parse_text(content, "SavedModel")
    if kind is None:
        refuse_other_formats(name, data)
        if is_binary(data) or Path(name).name != TEXT_MODEL:
            return parse_binary(name, data), False, None
    return _parse_text(content, kind or "SavedModel")


def _parse_text(content: Content, kind: str) -> tuple[Message, bool, Objection | None]:
    from tfacts.formats.text_proto import parse_text

    message, objection = parse_text(content.name, content.data, kind, content.may_quote)
    if kind == "SavedModel" and not message.meta_graphs:
        raise InputError(content.name, "this file holds no TensorFlow graph, and may be truncated; export it again")
    return message, True, objection
