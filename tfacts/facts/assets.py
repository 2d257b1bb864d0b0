"""Facts of a model's assets, and of how they read as vocabularies."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import BinaryIO, TypeVar

from tfacts.facts.numbering import LARGEST_NUMBER, Numbering, Row
from tfacts.facts.objects import captures, meta_graph_of, objects_of
from tfacts.formats.folder import may_quote, open_file, path_of_asset
from tfacts.formats.vocabulary import FIELD_TYPES, LINE_NUMBER, WHOLE_LINE, Layout, read_vocabulary
from tfacts.ir.attributes import as_integer, as_string
from tfacts.ir.entry_points import ASSET, Asset
from tfacts.ir.structure import kind_of
from tfacts.support.escaping import excerpt
from tfacts.support.paths import AnyPath, real_path

T = TypeVar("T")

_INITIALIZERS = ("tf.InitializeTableFromTextFile", "tf.InitializeTableFromTextFileV2")
_MOST_LAYOUTS = 32


def asset_names(ids: Numbering) -> Iterable[str]:
    return dict.fromkeys(Asset.of(op).filename for op in ids.by_name.get(ASSET, ()))


def asset_path(ids: Numbering) -> Iterable[Row]:
    return [(filename, path_of_asset(filename)) for filename in asset_names(ids)]


def captured_asset(ids: Numbering) -> Iterable[Row]:
    meta_graph = meta_graph_of(ids)
    declared = dict(enumerate(each.filename for each in meta_graph.asset_file_def)) if meta_graph else {}
    indices = {number: each.asset.asset_file_def_index for number, each in objects_of(ids, "asset").items()}
    filenames = {number: declared[index] for number, index in indices.items() if index in declared}
    return [(function, position, filenames[number]) for function, position, number in captures(ids, filenames)]


def _layouts(ids: Numbering) -> Iterator[tuple[int, Layout, int]]:
    """Each initializer with the types of each table, since only the rules know which table it fills."""
    held = dict.fromkeys((each.get("key_dtype", ""), each.get("value_dtype", "")) for _, each, _ in ids.alike)
    types = [pair for pair in held if all(type in FIELD_TYPES for type in pair)]
    for op, number in ids.named(lambda name: kind_of(name) in _INITIALIZERS):
        key, value, size = (as_integer(op.attributes.get(name)) for name in ("key_index", "value_index", "vocab_size"))
        delimiter = (as_string(op.attributes.get("delimiter", '"\\09"')) or "").encode("utf-8", "surrogateescape")
        if key is None or value is None or min(key, value) < WHOLE_LINE or len(delimiter) != 1:
            continue
        lines = LARGEST_NUMBER if size is None or size < 0 else min(size, LARGEST_NUMBER)
        for key_type, value_type in types:
            if (key != LINE_NUMBER or key_type == "i64") and (value != LINE_NUMBER or value_type == "i64"):
                yield number, Layout(key, value, delimiter, key_type, value_type), lines


def _name(layout: Layout) -> str:
    return "{} {} 0x{} {} {}".format(*layout[:2], layout.delimiter.hex(), *layout[3:])


def layout_named(name: str) -> Layout:
    key, value, delimiter, key_type, value_type = name.split()
    return Layout(int(key), int(value), bytes.fromhex(delimiter.removeprefix("0x")), key_type, value_type)


def vocabulary_layout(ids: Numbering) -> Iterable[Row]:
    return [(op, layout.key_type, layout.value_type, _name(layout), lines) for op, layout, lines in _layouts(ids)]


def read_assets(ids: Numbering, reader: Callable[[BinaryIO, Layout], T]) -> Iterator[tuple[str, str, T]]:
    """What the reader makes of each asset, in each layout that some initializer has."""
    folder = ids.module.surroundings.folder
    layouts = list(dict.fromkeys(layout for _, layout, _ in _layouts(ids)))[:_MOST_LAYOUTS]
    if folder is None or not layouts:
        return
    read: dict[AnyPath, list[T]] = {}  # Many names may lead to one file.
    for filename in asset_names(ids):
        path = path_of_asset(filename)
        real = real_path(folder / path)
        if real not in read:
            with suppress(OSError), open_file(folder, path) as file:
                read[real] = [reader(file, layout) for layout in layouts]
        yield from ((filename, _name(layout), each) for layout, each in zip(layouts, read.get(real, ()), strict=False))


def may_quote_asset(ids: Numbering, filename: str) -> bool:
    folder = ids.module.surroundings.folder
    return folder is not None and may_quote(folder, path_of_asset(filename))


def vocabulary_stop(ids: Numbering) -> Iterable[Row]:
    for filename, layout, (line, reason, word, earlier) in read_assets(ids, read_vocabulary):
        text = word.decode("utf-8", "surrogateescape") if may_quote_asset(ids, filename) else ""
        yield filename, layout, line, reason, excerpt(text), earlier


TABLES = (asset_path, captured_asset, vocabulary_layout, vocabulary_stop)
