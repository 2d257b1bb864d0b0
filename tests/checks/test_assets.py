"""The checks of files that a model needs."""

import pytest
from graphs import STRING, node
from packages import PATH, alarms, asset, findings, from_file, hash_table, package, summary, used

import tfacts

RULES = ("missing-asset", "invalid-vocabulary", "file-access")
FILLED = PATH + node("same", "Identity", "path", T=STRING) + hash_table() + from_file(path="same")
WORDS = {"assets/words.txt": b"a\n"}
POINTER = {"assets/words.txt": b"version https://git-lfs.github.com/spec/v1\n\n"}
KEPT = (
    PATH
    + node("v", "VarHandleOp", dtype=STRING, shape="shape {}", shared_name='s: "v"')
    + node("keep", "AssignVariableOp", "v", "path", dtype=STRING)
    + node("kept", "ReadVariableOp", "v", dtype=STRING)
)


@pytest.mark.parametrize("name", ["words.txt", "./words.txt", "/words.txt", "none/../words.txt", "words.txt/"])
def test_the_spellings_of_an_asset(tmp_path, name):
    assert not findings(package(tmp_path, FILLED, ["fill"], (), asset(name), WORDS), *RULES)


@pytest.mark.parametrize(
    ("files", "words"), [({}, "is not in"), ({"assets/words.txt/a": b""}, "a folder"), (POINTER, "Git LFS")]
)
def test_an_asset_that_is_opened_must_be_there(tmp_path, files, words):
    (finding,) = findings(package(tmp_path, FILLED, ["fill"], (), asset("words.txt"), files), *RULES)
    assert (finding.severity, finding.keys, words in finding.message) == ("error", ("not-shipped:words.txt",), True)


@pytest.mark.parametrize(
    ("more", "request_nodes", "severity"),
    [("", [], "note"), (node("use", "MyLoader", "kept"), ["use"], "warning"), (used("kept"), ["use"], "error")],
)
def test_a_missing_asset_matters_as_much_as_it_is_opened(tmp_path, more, request_nodes, severity):
    model = package(tmp_path, KEPT + more, ["keep"], request_nodes, asset("words.txt"))
    assert summary(model, *RULES) == {(severity, "not-shipped:words.txt")}


def test_a_request_is_not_fed_an_asset(tmp_path):
    direct = package(tmp_path / "direct", PATH + used("path"), (), ["use"], asset("words.txt"), WORDS)
    assert alarms(direct, *RULES) == {("error", "not-declared:/exported/words.txt")}
    assert not findings(
        package(tmp_path / "kept", KEPT + used("kept"), ["keep"], ["use"], asset("words.txt"), WORDS), *RULES
    )


def test_a_path_that_is_no_asset(tmp_path):
    assert summary(package(tmp_path, FILLED, ["fill"]), *RULES) == {("error", "not-declared:/exported/words.txt")}


def test_without_its_folder_a_model_lacks_nothing(tmp_path):
    model = tfacts.load(package(tmp_path, FILLED, ["fill"], (), asset("words.txt")))
    assert not [each for each in tfacts.parse(model.to_mlir()).check("serving").findings if each.rule in RULES]
