"""Commit 0f8ff1f wrote the baseline and the report in `version_1`, from the models there. Never edit them."""

import json
import shutil
from pathlib import Path

import pytest

import tfacts


@pytest.fixture(autouse=True)
def project(in_project_root, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("version_1"), tmp_path / "project"))


def check():
    return tfacts.CheckRun(["models"], tfacts.load_settings(jobs=0)).check()


def test_each_entry_of_the_baseline_still_matches():
    result = check()
    assert ([len(report.suppressed) for report in result.reports], result.diagnostics) == ([1] * 5, [])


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
