import pytest
from handmade import check_as_named, place_model

from tfacts.checks.batch import check_all
from tfacts.checks.discovery import find_models, model_identity


def test_a_folder_is_searched(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("m/z", "m/z/assets/inner", "m/a/1", "m/a/2", "m/a/tuned", "m/deep/er", "m/.venv/x", "elsewhere"):
        place_model(tmp_path / name)
    (tmp_path / "m/circle").symlink_to(tmp_path)
    (tmp_path / "m/link").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "empty").mkdir()
    assert find_models(["m"]) == ["m/a", "m/a/tuned", "m/deep/er", "m/link", "m/z"]
    assert find_models(["./m/z/", "empty", "missing", "-", "m/z"]) == ["./m/z/", "empty", "missing", "-"]


@pytest.mark.parametrize(
    ("files", "found"),
    [
        ("a/fingerprint.pb", "a"),
        ("a/keras_metadata.pb", "a"),
        ("a/1/variables/variables.data-00000-of-00001", "a/1"),
        ("a/variables/variables.index a/inner/saved_model.pb", "a a/inner"),
        ("a/1/fingerprint.pb a/2/saved_model.pb a/3.tmp/fingerprint.pb", "a"),
        ("a/checkpoint a/ckpt-1.index a/ckpt-1.data-00000-of-00001 a/graph.pbtxt", ""),
        ("a/variables/checkpoint a/variables/variables.index", ""),
        ("a/variables/variables-1.index a/variables/variables.tf a/assets/logo.png", ""),
        ("a/variables.index b/variables", ""),
    ],
)
def test_a_half_upload_is_found_and_a_training_checkpoint_is_not(tmp_path, monkeypatch, files, found):
    monkeypatch.chdir(tmp_path)
    for path in (tmp_path / name for name in (*files.split(), "good/saved_model.pb")):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    assert find_models(["."]) == [*found.split(), "good"]


def test_identity_sees_through_links_to_the_project_but_not_those_in_it(tmp_path):
    project = tmp_path / "project"
    place_model(project / "exports/monday")
    (project / "current").symlink_to(project / "exports/monday")
    (tmp_path / "alias").symlink_to(project)
    assert model_identity(tmp_path / "alias/current", project) == "current"
    assert model_identity(project / "current", tmp_path / "alias") == "current"
    assert model_identity(project / "current", project / "ci") == "../current"


@pytest.mark.parametrize("jobs", [1, 3])
def test_no_failure_stops_the_rest(jobs):
    models = ["a", "dies", "b", "unreadable", "bug", "c", "dies last"]
    errors = {report.model: report.error for report in check_all(models, check_as_named, jobs)}
    assert [model for model in models if errors[model] is None] == ["a", "b", "c"]
    assert errors["dies"].startswith("dies: error: the process that checked this model was ended by signal 9")
    assert errors["unreadable"] == "unreadable: error: cannot read"
    assert "KeyError" in errors["bug"]
