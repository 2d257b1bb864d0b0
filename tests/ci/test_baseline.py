import pytest
from handmade import UNSET, WRITES, finding, place_model, remaining, report

from tfacts.checks.findings import Report
from tfacts.diagnostics import InputError
from tfacts.reports.baseline import Baseline, read_baseline

RULES = (UNSET, WRITES)
# Every later release must read this text.
VERSION_1 = """{
  "format": "tfacts-baseline",
  "format_version": 1,
  "models": {
    "models/ranker": {
      "uninitialized-variable": [
        "cause:a",
        "cause:b"
      ]
    }
  }
}
"""


@pytest.fixture
def file(tmp_path):
    return tmp_path / "baseline.json"


def test_version_1_is_written(file, tmp_path):
    Baseline(file).updated([report(tmp_path / "models/ranker/1", finding(UNSET, "b", "a"))], RULES).write()
    assert file.read_text() == VERSION_1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("model", ["ranker", "ranker/12", "./ranker/12/saved_model.pb", "../models/ranker/"])
def test_only_what_is_new_remains(file, tmp_path, monkeypatch, encoding, model):
    place_model(tmp_path / "models/ranker/12")
    monkeypatch.chdir(tmp_path / "models")
    file.write_text(VERSION_1, encoding, newline="\r\n")
    baseline = read_baseline(file, may_be_new=False)
    narrowed = baseline.apply(report(model, finding(UNSET, "a", "new", "b"), finding(WRITES, "a")))
    assert remaining(narrowed) == ["new", "a"]
    assert [(each.finding.subjects, each.by) for each in narrowed.suppressed] == [(("a", "b"), "baseline")]
    assert remaining(baseline.apply(report("other", finding(UNSET, "a")))) == ["a"]


def test_one_more_subject_with_the_same_key_is_new(file):
    twice = report("m/1", finding(UNSET, "#", "#"))
    Baseline(file).updated([twice, report("m/2", *twice.findings)], RULES).write()
    baseline = read_baseline(file, may_be_new=False)
    assert remaining(baseline.apply(twice)) == []
    assert remaining(baseline.apply(report("m", finding(UNSET, "#", "#", "#")))) == ["#"]


def test_an_update_drops_only_what_it_saw_to_be_fixed(file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    both = finding(UNSET, "w"), finding(WRITES, "w")
    old = Baseline(file).updated([report(name, *both) for name in ("fixed", "absent", "unread", "half")], RULES)
    reports = [report("fixed"), Report("unread", error="no"), report("half/1"), Report("half/2", error="no")]
    assert list(old.known - old.updated(reports, [UNSET]).known) == [("fixed", UNSET, "cause:w")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (VERSION_1.replace(": 1", ": 2"), "has version 2, and this tfacts reads up to 1"),
        (VERSION_1.replace(": 1", ': "1"'), "must be a whole number"),
        (VERSION_1.replace('"cause:a"', "1"), "must be a list of strings"),
        (VERSION_1.replace('"cause:a",', "\n<<<<<<< HEAD"), "8:1: error: this baseline has an unresolved merge"),
        (VERSION_1[:-5], "not valid JSON"),
        ('{"format_version": 1, "findings": []}', "this is not a baseline"),
    ],
)
def test_what_is_not_understood_is_refused_even_for_an_update(file, text, message):
    file.write_text(text)
    with pytest.raises(InputError, match=message):
        read_baseline(file, may_be_new=True)
