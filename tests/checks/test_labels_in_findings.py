"""Findings call resources by their labels, and what is stored about them goes by their names."""

import json

import pytest
from objects import Table, export

import tfacts


@pytest.fixture
def model(tmp_path):
    return export(tmp_path / "model", {"city": Table("11"), "country": Table("table_12")}, initialized=False)


def checked(model, settings="", **options):
    (model.parent / "tfacts.toml").write_text(settings)
    settings = tfacts.load_settings(model.parent / "tfacts.toml", select=["uninitialized-table"], **options)
    result = tfacts.CheckRun([str(model)], settings).check()
    assert not [each for each in result.diagnostics if each.severity == "warning"]
    return result.reports[0]


def test_the_texts_have_labels_and_the_keys_have_names(model):
    report = checked(model)
    (finding,) = report.findings
    assert (finding.subjects, finding.names) == (("city", "country"), ("11", "table_12"))
    assert "'city' and 'country'" in finding.message
    assert finding.keys == ("not-reached:#", "not-reached:table_#")
    (written,) = json.loads(tfacts.render_reports("json", [report]))["findings"]
    assert (written["subjects"], written["names"]) == (["city", "country"], ["11", "table_12"])
    assert '<code class="name">country</code> <small>table</small> <small class="flag">' in tfacts.render_reports(
        "html", [report]
    )


@pytest.mark.parametrize("subject", ["table_12", "table_*", "country", "co*"])
def test_a_suppression_gives_either(model, subject):
    report = checked(model, f'[[suppress]]\nrule = "uninitialized-table"\nsubject = "{subject}"\nreason = "known"')
    ((kept,), (suppressed,)) = report.findings, report.suppressed
    assert (kept.subjects, kept.names, suppressed.finding.subjects) == (("city",), ("11",), ("country",))
    assert kept.message.endswith("only about 'city')")


@pytest.mark.parametrize("version", [1, 2])
def test_a_baseline_holds_names(model, version):
    known = {"model": {"uninitialized-table": ["not-reached:#", "not-reached:table_#"]}}
    baseline = model.parent / "known.json"
    baseline.write_text(json.dumps({"format": "tfacts-baseline", "format_version": version, "models": known}))
    report = checked(model, baseline=baseline)
    assert (report.findings, len(report.suppressed)) == ((), 1)


def test_a_clean_report_lists_resources_only_if_asked(tmp_path):
    model = tfacts.load(export(tmp_path, {"city": Table("11")}))
    assert [each.label for each in model.check().resources] == ["city"]
    assert model.check(resources=False).resources == ()
