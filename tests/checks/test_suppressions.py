import pytest
from handmade import UNSET, WRITES, finding, place_model, remaining, report

from tfacts.checks.findings import Report, exit_status
from tfacts.checks.suppressions import Suppression, suppress


@pytest.fixture
def run(tmp_path):
    def run(reports, *, model=None, subject=None, rules=(UNSET, WRITES)):
        return suppress(reports, [Suppression(UNSET, "why", model, subject, tmp_path, "here")], rules)

    return run


def test_one_subject_does_not_hide_the_others(run):
    found = report("m", finding(UNSET, "adam/m", "bias", "adam/v"), finding(WRITES, "adam/m"))
    (narrowed,), warnings = run([found], subject="adam/*")
    assert (remaining(narrowed), warnings) == (["bias", "adam/m"], [])
    assert narrowed.findings[0].keys == ("cause:bias",)
    assert narrowed.findings[0].message.endswith("only about 'bias')")
    ((hidden, reason, by),) = narrowed.suppressed
    assert (hidden.subjects, reason, by) == (("adam/m", "adam/v"), "why", "settings")


def test_a_name_with_brackets_and_a_finding_without_subjects(run):
    assert remaining(run([report("m", finding(UNSET, "w[0]", "x"))], subject="w[0]")[0][0]) == ["x"]
    assert not run([report("m", finding(UNSET))])[0][0].findings
    assert run([report("m", finding(UNSET))], subject="x")[0][0].findings


@pytest.mark.parametrize("pattern", ["old/ranker", "./old/ranker/", "old/*", "old", "**/ranker", "old/ranker/7"])
def test_a_model_glob_starts_at_the_settings_and_ignores_versions(run, tmp_path, pattern):
    models = [place_model(tmp_path / name) for name in ("old/ranker/7", "old/ranker/8", "older/ranker2")]
    narrowed, warnings = run([report(model, finding(UNSET, "w")) for model in models], model=pattern)
    assert (list(map(remaining, narrowed)), warnings) == ([[], [], ["w"]], [])


def test_only_a_suppression_that_had_its_chance_is_unused(run, tmp_path):
    a, b = place_model(tmp_path / "a"), place_model(tmp_path / "b")
    (warning,) = run([report(a)], model="a")[1]
    assert str(warning) == f"here: warning: unused suppression of {UNSET}: it matches no finding"
    assert "matches no path" in run([report(a)], model="typo")[1][0].message
    assert not run([report(b)], model="a")[1]
    assert not run([report(a)], rules=[WRITES])[1]
    assert not run([Report(str(a), error="unreadable")])[1]


def test_exit_status():
    warned = report("m", finding(WRITES, "w", severity="warning"))
    assert [exit_status([warned], level) for level in ("error", "warning", "note", None)] == [0, 1, 1, 0]
    assert exit_status([warned, Report("n", error="unreadable")], None) == 2
