import io
import zipfile

import pytest
from graphs import MODEL, binary

import tfacts


def keras_archive():
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("metadata.json", "{}")
    return data.getvalue()


def refusal(path):
    with pytest.raises(tfacts.InputError) as raised:
        tfacts.load(path)
    return str(raised.value)


@pytest.mark.parametrize(
    ("content", "what", "advice"),
    [
        (binary(f"saved_model_schema_version: 1 {MODEL}")[:-20], "truncated", "export it again"),
        (MODEL[:-20].encode(), "truncated", "SavedModel"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n", "Git LFS pointer", "git lfs pull"),
        (keras_archive(), ".keras archive", "model.export("),
        (b"\x89HDF\r\n\x1a\n\0\0", ".h5", "model.export("),
        (b"\x1c\0\0\0TFL3\0\0", ".tflite", "SavedModel"),
        (b"\x08\x07\x12\x04tool\x3a\x03\x12\x01g", "ONNX", "SavedModel"),
        (b"ML\xefR\x0d", "MLIR bytecode", "as text"),
        (b"\x83\xaf\x70\xd1\x0d\x88\x4a\x3f\0", "chunked SavedModel", "save it again"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_formats_are_named_whatever_the_file_is_called(tmp_path, content, what, advice):
    (tmp_path / "saved_model.pb").write_bytes(content)
    message = refusal(tmp_path)
    assert message.startswith(f"{tmp_path}/saved_model.pb:")
    assert what in message
    assert advice in message


def test_no_truncation_is_taken_for_a_model(tmp_path):
    data = binary(f"saved_model_schema_version: 1 {MODEL}")
    for length in range(0, len(data), 7):
        (tmp_path / "saved_model.pb").write_bytes(data[:length])
        assert "error" in refusal(tmp_path)


@pytest.mark.parametrize(
    ("name", "message"),
    [("notes.txt", "holds no saved_model.pb"), ("m.keras", "m.keras is a Keras model"), ("saved_model.cpb", "chunked")],
)
def test_a_folder_without_a_model(tmp_path, name, message):
    (tmp_path / name).write_text("x")
    assert message in refusal(tmp_path)


def test_a_damaged_first_node_does_not_hide_a_graph(tmp_path):
    (tmp_path / "graph.pb").write_bytes(
        binary('node { name: "a" op: "Größe" } node { name: "b" op: "NoOp" }', "GraphDef")
    )
    assert tfacts.load(tmp_path / "graph.pb").kind == "GraphDef"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_text_as_people_save_it(tmp_path, encoding, newline):
    text = '# größe {\nnode {\n  name: "größe"\n  op: "NoOp"\n}'
    (tmp_path / "clean.pbtxt").write_text(text + "\n", encoding="utf-8")
    (tmp_path / "my graph.pbtxt").write_text(text, encoding=encoding, newline=newline)
    assert tfacts.load(tmp_path / "my graph.pbtxt").to_mlir() == tfacts.load(tmp_path / "clean.pbtxt").to_mlir()


def test_text_that_is_nested_too_deeply(tmp_path, monkeypatch):
    nested = 'attr { key: "{{{" value { func { name: "g"\n' * 40 + "}}}" * 40
    (tmp_path / "deep.pbtxt").write_text(f'node {{ name: "a" op: "MyOp" {nested} }}')
    with pytest.raises(tfacts.InputError, match=r"deep.pbtxt:34:6: error: .* 100 levels.* TFACTS_MAX_DEPTH"):
        tfacts.load(tmp_path / "deep.pbtxt")
    monkeypatch.setenv("TFACTS_MAX_DEPTH", "200")
    assert tfacts.load(tmp_path / "deep.pbtxt").to_mlir().count("@g") == 40


def test_text_with_bytes_that_are_not_utf_8(tmp_path):
    (tmp_path / "a.pbtxt").write_bytes(b'node { name: "a" op: "MyOp" attr { key: "k" value { s: "\xe9" } } } # \xff')
    assert 'k = "\\E9"' in tfacts.load(tmp_path / "a.pbtxt").to_mlir()
    (tmp_path / "b.pbtxt").write_bytes(b"node {\n\xe9: 1 }")
    with pytest.raises(tfacts.InputError, match=r"b.pbtxt:2:1: error"):
        tfacts.load(tmp_path / "b.pbtxt")
