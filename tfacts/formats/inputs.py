"""Turns the content of an input, whatever its format, into verified modules."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from tfacts.formats.detection import find_model, is_binary, model_parts, refuse_other_formats, text_message_type
from tfacts.formats.source import Selection
from tfacts.ir.core import Module
from tfacts.ir.text import is_blank, parse_module, split_source
from tfacts.ir.verifier import verify
from tfacts.support.diagnostics import InputError, Place, Source
from tfacts.support.files import STANDARD_INPUT, as_source, read_input
from tfacts.support.memory import collector_paused
from tfacts.support.progress import step

__all__ = ["Selection", "input_paths", "module_readers", "read_model_file", "text_readers"]


def read_model_file(path: str | Path) -> tuple[str, bytes]:
    return read_input(path if path == "-" else find_model(Path(path)))


def input_paths(path: str) -> list[Path]:
    """The files and folders of an input that has not been read, and may be unreadable."""
    try:
        return [] if path == "-" else model_parts(find_model(Path(path)))
    except InputError:
        return [Path(path)]


def module_readers(name: str, data: bytes, selection: Selection, split: bool) -> list[Callable[[], Module]]:
    """One reader for the input; with `split`, one for each part of an MLIR text, which may be empty."""
    readers = _readers(name, data, selection, split)
    return readers if name == STANDARD_INPUT else [partial(_read_from, Path(name), read) for read in readers]


def _read_from(file: Path, read: Callable[[], Module]) -> Module:
    module = read()
    return module._replace(read_from=model_parts(file, module.surroundings.is_saved_model))


def _readers(name: str, data: bytes, selection: Selection, split: bool) -> list[Callable[[], Module]]:
    refuse_other_formats(name, data)
    if is_binary(data):
        return [partial(_read_protobuf, name, data, selection, None)]
    if kind := text_message_type(data):
        return [partial(_read_protobuf, name, data, selection, kind)]
    if selection.tags is not None or any(selection):
        raise InputError(name, "this is read as MLIR, to which --tags, --input, --output and --init do not apply")
    return text_readers(as_source(name, data), split)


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
def _read_protobuf(name: str, data: bytes, selection: Selection, text_kind: str | None) -> Module:
    from tfacts.formats.models import import_message
    from tfacts.formats.reader import parse_binary, parse_text

    message = parse_text(as_source(name, data), text_kind) if text_kind else parse_binary(name, data)
    module = import_message(name, message, selection, is_text=text_kind is not None)
    verify(module)
    if not module.surroundings.is_saved_model or name == STANDARD_INPUT:
        return module
    return module._replace(surroundings=module.surroundings._replace(folder=Path(name).absolute().parent))
