"""Knows the names of a model's files, and tells formats apart by their content."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path

from tfacts.formats.folder import LFS_POINTER
from tfacts.support.diagnostics import InputError
from tfacts.support.escaping import printable
from tfacts.support.files import decode
from tfacts.support.paths import AnyPath, exists, is_folder, lexists
from tfacts.support.trees import TreePath

BINARY_MODEL, TEXT_MODEL, _CHUNKED_MODEL = MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt", "saved_model.cpb")
MODEL_FOLDERS = ("assets", "assets.extra", "variables")
_SIDE_FILES = ("fingerprint.pb", "keras_metadata.pb")
_EXPORT = "load it in Keras and call model.export(FOLDER) to get a SavedModel"
_ORIGINAL = "give tfacts the SavedModel that it was converted from"
_UNPACK = "unpack it, or give tfacts a file whose name ends in"
_KERAS = f"this is a .keras archive; {_EXPORT}"
_ONNX = f"this is an ONNX model; {_ORIGINAL}"
_CHUNKED = "this is a chunked SavedModel; save it again without the option experimental_image_format"
_CHECKPOINT = "this belongs to a checkpoint, which holds no graph; give tfacts the SavedModel's folder, or a .meta file"
_COMPRESSED = "this is compressed with {}, which tfacts does not read; unpack it, or pack the model as .tar.gz or .zip"
_COMPRESSIONS = {
    "xz": rb"\xfd7zXZ\x00",
    "bzip2": rb"BZh[1-9]1AY&SY",
    "Zstandard": rb"\x28\xb5\x2f\xfd",
    "LZ4": rb"\x04\x22\x4d\x18",
    "7-Zip": rb"7z\xbc\xaf\x27\x1c",
}
_OTHER_FORMATS = [
    (LFS_POINTER, "this is a Git LFS pointer, not the model; run 'git lfs pull'"),
    (rb"PK\x03\x04.{26}(?:metadata\.json|config\.json|model\.weights)", _KERAS),
    (rb"PK\x03\x04", f"this is a zip archive. If it is a .keras model, {_EXPORT}; otherwise {_UNPACK} .zip"),
    (rb"\x89HDF\r\n", f"this is an HDF5 (.h5) file of Keras; {_EXPORT}"),
    (rb"....TFL3", f"this is a TensorFlow Lite (.tflite) model; {_ORIGINAL}"),
    (rb"ML\xefR", "this is MLIR bytecode; print it as text first, with mlir-opt or tf-opt"),
    (rb"\x1f\x8b|.{257}ustar", f"this is a tar or gzip archive; {_UNPACK} .tar.gz"),
    *((pattern, _COMPRESSED.format(name)) for name, pattern in _COMPRESSIONS.items()),
    (rb"\x83\xaf\x70\xd1\x0d\x88\x4a\x3f", _CHUNKED),
    (rb"model_checkpoint_path: ", _CHECKPOINT),
    (rb"\s*<(?i:!doctype|html|\?xml)", "this is a web page, perhaps from a failed download; fetch the model again"),
    (rb'\s*\{\s*"', f"this is JSON, such as a TensorFlow.js model or a Keras configuration; {_ORIGINAL}"),
]
_FIRST_FIELD = re.compile(r"(?:\s|#[^\r\n]*+)*+(\w+)\s*[:{<]")
_TEXT_MESSAGES = {
    **dict.fromkeys(("saved_model_schema_version", "meta_graphs"), "SavedModel"),
    **dict.fromkeys(("meta_info_def", "graph_def", "saver_def", "collection_def", "signature_def"), "MetaGraphDef"),
    **dict.fromkeys(("node", "library", "versions", "version"), "GraphDef"),
}
MODEL_SUFFIXES = (".pb", ".pbtxt", ".meta", ".mlir")
_ARCHIVE_SUFFIXES = (".tar.gz", ".tgz", ".tar", ".zip")
HEAD = 1 << 16  # So many bytes at the start of a file tell its format.


def model_file_in(folder: AnyPath) -> AnyPath | None:
    """The file that the loader would open. Failing that, a dangling link of such a name, so that the error names it."""
    files = [folder / name for name in MODEL_FILES]
    return next((file for is_there in (exists, lexists) for file in files if is_there(file)), None)


def is_archive_name(name: str) -> bool:
    return name.lower().endswith(_ARCHIVE_SUFFIXES)


def is_archive(path: AnyPath) -> bool:
    """Whether the path is the top of an archive."""
    return lies_in_archive(path) and not path.parts


def lies_in_archive(path: AnyPath) -> bool:
    return isinstance(path, TreePath) and path.tree.is_archive


def model_parts(file: AnyPath, is_saved_model: bool = False) -> list[Path]:
    """The local files that make up a model. The paths are absolute, and keep the links by which it was named."""
    if not isinstance(file, Path):
        return [file.tree.local_file] if file.tree.local_file else []
    file = file.absolute()
    if file.name in MODEL_FILES:
        return [file, file.parent]
    has_folders = is_saved_model or lexists(file.parent / "variables")
    return [file, *(file.parent / name for name in MODEL_FOLDERS if has_folders)]


def explain_no_model(folder: AnyPath) -> InputError:
    children, what = _children(folder), "archive" if is_archive(folder) else "folder"
    if is_archive(folder) and {"config.json", "model.weights.h5"} <= {child.name for child in children}:
        return InputError(folder, _KERAS)
    while lies_in_archive(folder) and len(children) == 1 and children[0].is_dir() and not children[0].is_symlink():
        children = _children(children[0])
    hint = printable(_hint(children))
    return InputError(folder, f"this {what} holds no saved_model.pb, and no numbered version that does{hint}")


def _children(folder: AnyPath) -> list[AnyPath]:
    with suppress(OSError):
        return sorted(folder.iterdir(), key=str)
    return []


def _hint(children: list[AnyPath]) -> str:
    for child in children:
        if child.suffix in (".keras", ".h5"):
            return f". {child.name} is a Keras model; {_EXPORT}"
        if child.suffix in MODEL_SUFFIXES and child.name not in _SIDE_FILES:
            return f"; did you mean {child}?"
        if is_archive_name(child.name) and not lies_in_archive(child):
            return f"; did you mean {child}?"
        if child.suffix in (".tflite", ".onnx"):
            return f". {child.name} is a converted model; {_ORIGINAL}"
    folders = (each for child in children if is_folder(child) for each in (child, *_children(child)))
    if below := next((each for each in folders if exists(each / BINARY_MODEL)), None):
        return f"; did you mean {below}?"
    return "; give the folder that model.export() or tf.saved_model.save() wrote"


def holds_protobuf_model(path: Path) -> bool:
    """Whether a file is a model or a part of one, or is named as one."""
    if path.suffix in (".pb", ".pbtxt", ".meta"):
        return True
    with suppress(OSError):
        if path.is_file():
            parts = (each for each in path.resolve().parents if each.name in MODEL_FOLDERS)
            if any(part.with_name(name).exists() for part in parts for name in MODEL_FILES):
                return True
            with path.open("rb") as file:
                head = file.read(HEAD)
            return is_binary(head) or text_message_type(head) is not None
    return False


def explain_unreadable(place: str, is_protobuf: bool, looks_like_onnx: bool) -> InputError:
    """The error for binary content that holds no graph. The file's name is used to guess what it is."""
    name = Path(place).name
    if name in _SIDE_FILES:
        return InputError(place, "this file only goes with a SavedModel; give tfacts the folder that holds it")
    if re.search(r"\.(?:index|data-\d+-of-\d+)$", name):
        return InputError(place, _CHECKPOINT)
    if looks_like_onnx:
        return InputError(place, _ONNX)
    what = (
        "holds no TensorFlow graph, and may be truncated"
        if is_protobuf
        else "is truncated or corrupt, or is no TensorFlow model"
    )
    return InputError(place, f"this file {what}; copy or export it again")


def refuse_other_formats(place: str, data: bytes) -> None:
    if Path(place).name == _CHUNKED_MODEL:
        raise InputError(place, _CHUNKED)
    if not data and place.endswith(".pb"):
        raise InputError(place, "this file is empty, and may be truncated; copy or export it again")
    for pattern, message in _OTHER_FORMATS:
        if re.match(pattern, data, re.DOTALL):
            raise InputError(place, message)


def _start_of_text(data: bytes) -> str:
    return decode(data[:HEAD], "", errors="replace")  # The cut may fall inside a character.


def is_binary(data: bytes) -> bool:
    return re.search(r"[\0-\x08\x0e-\x1a]", _start_of_text(data)) is not None


def text_message_type(data: bytes) -> str | None:
    """The message that a text in protobuf's format holds; None for any other text."""
    first = _FIRST_FIELD.match(_start_of_text(data))
    return _TEXT_MESSAGES.get(first[1]) if first else None


def is_server_config(name: str, data: bytes) -> bool:
    """Whether this tells TF Serving what to serve. The usual name counts too, unless the content is a model."""
    first = _FIRST_FIELD.match(_start_of_text(data))
    if first and first[1] in ("model_config_list", "custom_model_config"):
        return True
    return Path(name).name == "models.config" and not is_binary(data) and not text_message_type(data)


def explain_server_config(place: str) -> InputError:
    remedy = "name one of its models, or give it to 'tfacts check' as a .config file, outside any model or archive"
    return InputError(place, f"this is a model server config of TF Serving, not a model; {remedy}")
