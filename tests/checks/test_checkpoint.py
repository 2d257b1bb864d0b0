"""The checks of the checkpoint."""

import pytest
from checkpoints import Tensor, checkpoint
from graphs import const, node
from restored_models import (
    DATA,
    MODELS,
    PLAIN,
    POINTER,
    SOUND,
    Model,
    answer,
    flipped,
    reference,
    resource,
    restore,
    restore_all,
)

import tfacts


def keys(report):
    return sorted(key for finding in report.findings for key in finding.keys)


@pytest.mark.parametrize("name", MODELS)
def test_finding(name, tmp_path):
    model = MODELS[name]
    report = tfacts.load(model.save(tmp_path)).check()
    assert keys(report) == model.expected.split()
    assert not report.blind_spots
    is_error = any(finding.severity == "error" for finding in report.findings)
    assert is_error == (bool(model.fails) or name == "tables-collide")


def test_many_wrong_shapes_are_one_finding(tmp_path):
    second = reference("b", 1).replace('"restore"', '"restore:1"')
    graph = restore("w", "b") + reference("w", 2) + second + restore_all("w/set", "b/set") + const("y")
    files = checkpoint({"w": Tensor([1] * 3), "b": Tensor([1] * 4)})
    (finding,) = tfacts.load(Model(graph, files).save(tmp_path)).check().findings
    assert set(finding.subjects) == {"w", "b"}
    assert finding.message.endswith("the variable 'w' gets [3] and not [2]")


@pytest.mark.parametrize(
    ("stored", "expected", "words"),
    [
        ({"a": Tensor([1, 2], dtype="HALF"), "b": Tensor([1, 2], dtype="INT64"), "c": Tensor([1] * 3)},
         ["type:a", "type:b"], "'a' is float16 and not float32"),
        ({"b": Tensor([1, 2], dtype="INT64"), "c": Tensor([1] * 3)}, ["missing-key:a"], "lacks"),
    ],
)  # fmt: skip
def test_the_checkpoint_of_another_model_is_one_finding(stored, expected, words, tmp_path):
    variables = "".join(reference(name, 2).replace('"restore"', f'"restore:{at}"') for at, name in enumerate("abc"))
    graph = restore(*"abc") + variables + restore_all("a/set", "b/set", "c/set") + const("y")
    (finding,) = tfacts.load(Model(graph, checkpoint(stored)).save(tmp_path)).check().findings
    assert sorted(finding.keys) == expected and words in finding.message


@pytest.mark.parametrize("count", [2, 1000], ids=["the pointer is longer", "it is shorter"])
def test_a_pointer_as_the_data_file_is_named_as_one(count, tmp_path):
    files = checkpoint({"w": Tensor([1] * count)}) | {DATA: POINTER}
    (finding,) = tfacts.load(Model(restore("w") + answer(resource("w", count)), files).save(tmp_path)).check().findings
    assert finding.keys == (f"missing:{DATA}",) and "LFS pointer" in finding.message and "DATA_LOSS" in finding.predicts


@pytest.mark.parametrize(
    ("name", "expected"), [("data-flipped", []), ("shard-cut", [f"short:{DATA}"]), ("strings-cut", [f"short:{DATA}"])]
)
def test_without_verifying_lengths_are_still_checked(name, expected, tmp_path):
    report = tfacts.load(MODELS[name].save(tmp_path), verify_weights=False).check()
    assert keys(report) == expected
    assert expected or "data was not read" in report.blind_spots[0].text


def test_keys_that_are_no_constants_are_a_blind_spot(tmp_path):
    computed = node("upper", "StringUpper", "restore/keys")
    graph = PLAIN.replace('input: "restore/keys"', 'input: "upper"') + computed
    report = tfacts.load(Model(graph, checkpoint({"W": Tensor([1, 2])})).save(tmp_path)).check()
    assert not report.findings
    assert "could not be compared" in report.blind_spots[0].text


def test_an_op_that_reads_another_checkpoint_is_not_held_against_this_one(tmp_path):
    other = node("other", "StringJoin", "path", "path", N="i: 2")
    graph = restore("u").replace('input: "path"', 'input: "other"') + other + answer(resource("w", 2))
    report = tfacts.load(Model(graph, SOUND).save(tmp_path)).check()
    assert "checkpoint-mismatch" not in {finding.rule for finding in report.findings}
    assert "could not be compared" in report.blind_spots[0].text


def test_only_a_check_reads_the_data(tmp_path, monkeypatch):
    monkeypatch.setattr("tfacts.formats.checkpoint.data.verify", lambda *_: 1 / 0)
    model = tfacts.load(MODELS["sound"].save(tmp_path))
    model.rewrite("hoist-invariants")
    assert len(model.query("read_only")) == len(model.query("stored_tensor")) == 1
    with pytest.raises(ZeroDivisionError):
        model.check()


def test_the_search_among_slices_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr("tfacts.formats.checkpoint.index._MOST_COMPARISONS", 1)
    report = tfacts.load(MODELS["slice-across"].save(tmp_path)).check()
    assert not report.findings
    assert "too many slices" in report.blind_spots[0].text


def test_a_linked_checkpoint_is_verified_and_never_quoted(tmp_path):
    files = flipped(checkpoint({"w": Tensor([1, 2]), "zz-secret": Tensor([1])}), DATA, 0)
    folder = Model(PLAIN, files).save(tmp_path / "model")
    for number, name in enumerate(files):
        (folder / name).symlink_to((folder / name).rename(tmp_path / str(number)))
    model = tfacts.load(folder)
    assert keys(model.check()) == ["checksum:w"]
    assert "secret" not in f"{model.check()}{model.query('stored_tensor').rows}"
