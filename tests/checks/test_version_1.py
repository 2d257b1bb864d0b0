"""Commit 0f8ff1f wrote the baseline and the report in `version_1`, from the models there. Never edit them."""

import json
import shutil
from pathlib import Path

import pytest

import tfacts


@pytest.fixture(autouse=True)
def project(in_project_root, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("version_1"), tmp_path / "project"))


def check(path="models", update=False):
    return tfacts.CheckRun([path], tfacts.load_settings(jobs=0), update_baseline=update).check()


def entries(model):
    return json.loads(Path("baseline.json").read_text())["models"][model]


def test_each_entry_of_the_baseline_still_matches():
    result = check()
    assert [len(report.suppressed) for report in result.reports] == [1] * 5
    (note,) = result.diagnostics
    assert note.message.startswith("5 of its entries are of version 1")


def test_an_update_stores_the_real_causes():
    (note,) = check(update=True).diagnostics
    assert note.message.endswith("5 removed, 5 of them of version 1")
    assert entries("models/pinned") == {"pinned-device": ["unit:/device:GPU:0"]}
    result = check()
    assert (result.exit_status, result.diagnostics) == (0, [])


def test_the_entries_that_an_update_did_not_check_still_match():
    check("models/callback", update=True)
    assert entries("models/pinned") == {"pinned-device": ["v1/pinned:/device:GPU:0"]}
    assert [len(report.suppressed) for report in check().reports] == [1] * 5


@pytest.mark.parametrize(("version", "status"), [(1, 0), (2, 1)])
def test_the_name_of_the_warning_accepts_the_error_only_in_version_1(version, status):
    file = Path("baseline.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | {"format_version": version}))
    assert check("models/pinned").exit_status == status


def test_only_the_findings_of_newer_rules_are_left():
    Path("models/unset/2").mkdir()
    result = check()
    left = [each.rule for report in result.reports for each in report.findings]
    assert (result.exit_status, left) == (1, ["unservable-version", "writes-files"])


def test_a_warning_that_became_an_error_is_still_accepted():
    result = tfacts.CheckRun(["models/pinned"]).check()
    assert (result.exit_status, result.reports[0].suppressed[0].finding.severity) == (0, "error")


def test_the_json_report_keeps_its_fields_and_fingerprints():
    old, new = json.loads(Path("report.json").read_text()), json.loads(tfacts.render_reports("json", check().reports))
    assert new["format_version"] == old["format_version"]
    for key, identity in ("suppressed", "fingerprint"), ("models", "model"):
        for before, after in zip(old[key], new[key], strict=True):
            assert before.keys() <= after.keys() and before[identity] == after[identity]
