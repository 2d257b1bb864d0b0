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
