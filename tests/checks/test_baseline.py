import json
from dataclasses import replace

import pytest
from handmade import UNSET, WRITES, finding, place_model, remaining, report

from tfacts.checks.baseline import Baseline, read_baseline
from tfacts.checks.findings import Report, ResourceUse
from tfacts.support.diagnostics import InputError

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
VERSION_2 = VERSION_1.replace(": 1", ": 2")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "baseline.json"


def test_version_2_is_written(file, tmp_path):
    Baseline(file).updated([report(tmp_path / "models/ranker/1", finding(UNSET, "b", "a"))], RULES).write()
    assert file.read_text() == VERSION_2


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
        (VERSION_1.replace(": 1", ": 3"), "has version 3, and this tfacts reads up to 2"),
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


@pytest.mark.parametrize(
    ("known", "present", "new"),
    [
        ("seed_generator_1/state", "seed_generator_4/state", ""),
        ("seed_generator/state", "seed_generator_4/state", ""),
        ("net_1/drop_1_2/Mul_3@cond_1_true_#", "net/drop_7/Mul@cond_true_#", ""),
        ("g_1 g_2", "g_2 g_3", ""),
        ("g_1", "g_4 g_5", "g_5"),
        ("g_2", "g_1 g_2", "g_1"),
        ("dense_1/bias", "dense_2/kernel", "dense_2/kernel"),
        (
            "conv_1d w1 /device:GPU:0 words_1.txt",
            "conv_2d w2 /device:GPU:1 words_2.txt",
            "conv_2d w2 /device:GPU:1 words_2.txt",
        ),
    ],
)
@pytest.mark.parametrize("text", [VERSION_1, VERSION_2], ids=["1", "2"])
def test_an_entry_accepts_one_name_with_other_counters(file, tmp_path, text, known, present, new):
    keys = ", ".join(f'"cause:{name}"' for name in known.split())
    file.write_text(text.replace('"cause:a",\n        "cause:b"', keys))
    baseline = read_baseline(file, may_be_new=False)
    exported = report(tmp_path / "models/ranker/2", finding(UNSET, *present.split()))
    assert remaining(baseline.apply(exported)) == new.split()
    assert baseline.stale([exported], RULES).total() == len(known.split()) - len(present.split()) + len(new.split())


def test_a_variable_that_was_mended_excuses_no_other(file):
    baseline = Baseline(file).updated([report("m", finding(UNSET, "dense_1/bias"))], RULES)
    resources = (ResourceUse("dense_1/bias", "dense_1/bias", "variable", ()),)
    later = replace(report("m", finding(UNSET, "dense_2/bias")), resources=resources)
    assert remaining(baseline.apply(later)) == ["dense_2/bias"]


def test_two_versions_with_other_counters_leave_no_entry_to_spare(file):
    baseline = Baseline(file).updated([report(f"m/{n}", finding(UNSET, f"g_{n}")) for n in (1, 4)], RULES)
    assert remaining(baseline.apply(report("m/5", finding(UNSET, "g_7", "g_8")))) == ["g_8"]


def split_off(*subjects):
    """A finding whose cause had the name `cause` in version 1."""
    return replace(finding(UNSET, *subjects), cause="graver")


def test_an_entry_accepts_only_its_own_cause(file):
    baseline = Baseline(file).updated([report("m", finding(UNSET, "a"), split_off("b"))], RULES)
    assert remaining(baseline.apply(report("m", split_off("a", "b")))) == ["a"]
    assert remaining(baseline.apply(report("m", finding(UNSET, "a", "b")))) == ["b"]


def test_an_entry_of_version_1_accepts_each_cause_that_had_its_name(file, tmp_path):
    file.write_text(VERSION_1)
    baseline = read_baseline(file, may_be_new=False)
    both = report(tmp_path / "models/ranker", finding(UNSET, "a"), split_off("a", "b", "new"))
    assert (remaining(baseline.apply(both)), baseline.stale([both], RULES).total()) == (["new"], 0)


def test_an_upgrade_keeps_what_a_user_wrote_in_the_file(file):
    reasons = {"models/ranker": "The host feeds a and b"}
    file.write_text(json.dumps(json.loads(VERSION_1) | {"reasons": reasons}))
    read_baseline(file, may_be_new=False).updated([], RULES).write()
    written = json.loads(file.read_text())
    assert (written["format_version"], written["reasons"]) == (2, reasons)
