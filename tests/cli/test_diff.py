import json

import pytest
from graphs import floats, save
from releases import computing, echo, placeholder

import tfacts
from tfacts.checks.findings import REPORT_FORMATS

SUPPRESSION = '[[suppress]]\nrule = "signature-removed"\nsubject = "explain"\nreason = "nobody calls it"\n'


@pytest.fixture(autouse=True)
def versions(in_project_root, tmp_path, monkeypatch):
    """Version 10 loses a signature, and gains two."""
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "m" / "2", echo(["long_gone"]))
    save(tmp_path / "m" / "9", echo(names=["serving_default", "explain"]))
    save(tmp_path / "m" / "10", echo(names=["serving_default", "<b>@you</b>", "z"]))


def test_the_exit_status_is_that_of_check(cli):
    assert cli("diff", "m/9", "m/9").returncode == 0
    assert cli("diff", "m/9", "m/10").returncode == 1
    assert cli("diff", "m/9", "m/10", "--fail-on", "never").returncode == 0
    assert cli("diff", "m/9", "m/10", "--ignore", "signature-removed").returncode == 0


def test_equal_models_have_no_change():
    assert str(tfacts.diff("m/9", "m/9")) == "m/9: no change\n  compared with 'm/9'\n"


def test_a_folder_of_versions_compares_its_two_highest(cli):
    document = json.loads(cli("diff", "m", "--format", "json").stdout)
    assert [(each["compared_with"], each["model"]) for each in document["models"]] == [("m/9", "m/10")]
    assert [(each["rule"], each["subjects"]) for each in document["findings"]] == [("signature-removed", ["explain"])]
    assert ["<b>@you</b>", "z"] in [each["subjects"] for each in document["changes"]]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(["m/9"], "two versions"), (["-", "-"], "standard input"), (["gone", "m/9"], "gone"), (["m/9", ""], "empty")],
)
def test_what_cannot_be_compared_exits_with_2(cli, arguments, words):
    done = cli("diff", *arguments)
    assert done.returncode == 2
    assert words in done.stderr


@pytest.mark.parametrize("form", REPORT_FORMATS)
def test_every_format_has_the_findings_and_the_changes(form):
    text = tfacts.render_reports(form, [tfacts.diff("m")])
    assert "explain" in text
    assert "new signatures" in text
    assert form not in ("html", "junit") or "<b>@you" not in text


def test_the_settings_suppress_for_diff_and_do_not_trouble_check(cli, tmp_path):
    (tmp_path / "tfacts.toml").write_text(SUPPRESSION)
    done = cli("diff", "m")
    assert (done.returncode, done.stderr) == (0, "")
    assert "nobody calls it" in done.stdout
    assert cli("check", "m").stderr == ""


def test_a_selection_of_checks_does_not_turn_diff_off(cli, tmp_path):
    (tmp_path / "tfacts.toml").write_text('select = ["unfed-placeholder"]')
    done = cli("diff", "m")
    assert (done.returncode, done.stderr) == (1, "")
    assert cli("diff", "m", "--select", "type-changed").returncode == 0


def test_the_reports_of_check_are_not_overwritten(cli, tmp_path):
    (tmp_path / "tfacts.toml").write_text('reports = { json = "check.json" }')
    cli("diff", "m")
    assert not (tmp_path / "check.json").exists()
    cli("diff", "m", "--report", "json=diff.json")
    assert json.loads((tmp_path / "diff.json").read_text())["findings"]
    assert cli("diff", "m", "-o", "m/9/saved_model.pb").returncode == 2


def test_one_baseline_serves_both_commands(cli):
    assert cli("diff", "m", "--baseline", "known.json", "--update-baseline").returncode == 0
    cli("check", "m", "--baseline", "known.json", "--update-baseline")
    assert cli("diff", "m", "--baseline", "known.json").returncode == 0


def test_each_folder_of_versions_says_which_one_was_read():
    assert "version 10, compared with 'm', at version 10" in str(tfacts.diff("m", "m"))


def test_a_baseline_accepts_one_break_of_an_input_and_not_the_next(tmp_path):
    def status(dtype, **update):
        save(tmp_path / "m" / "10", echo(dtype=dtype, names=["serving_default", "explain"]))
        return tfacts.DiffRun("m", None, tfacts.load_settings(baseline="known.json"), **update).diff().exit_status

    assert (status("DOUBLE", update_baseline=True), status("DOUBLE"), status("STRING")) == (0, 0, 1)


def test_a_flag_that_selects_only_the_other_commands_rules_is_refused():
    with pytest.raises(tfacts.InputError, match="nothing would be checked"):
        tfacts.DiffRun("m", None, tfacts.load_settings(select=["unfed-placeholder"]))
    with pytest.raises(tfacts.InputError, match="nothing would be checked"):
        tfacts.CheckRun(["m"], tfacts.load_settings(select=["type-changed"]))


def test_a_users_check_and_type_may_have_names_that_diff_uses(tmp_path):
    (tmp_path / "own.dl").write_text(
        """.type Part <: number
        .decl whole(part: Part)
        whole(0).
        check("signature-removed", "note", "mine", "").
        report("signature-removed", as(part, Op), "mine") :- whole(part)."""
    )
    settings = tfacts.load_settings(rules=["own.dl"])
    (report,) = tfacts.CheckRun(["m/9"], settings).check().reports
    assert [each.message for each in report.findings if each.rule == "signature-removed"] == ["mine"]
    assert tfacts.DiffRun("m", None, settings).diff().exit_status == 1


def test_a_file_with_a_models_name_is_never_followed_as_a_config(tmp_path):
    text = f'model_config_list {{ config {{ name: "m" base_path: "{tmp_path}/m" model_platform: "tensorflow" }} }}'
    for name, status in (("frozen.pb", 2), ("serving.conf", 0)):
        (tmp_path / name).write_text(text)
        assert tfacts.CheckRun([name], tfacts.load_settings(jobs=0)).check().exit_status == status


def test_a_half_uploaded_highest_version_is_not_passed_over(tmp_path):
    (tmp_path / "m" / "11" / "variables").mkdir(parents=True)
    with pytest.raises(tfacts.InputError, match="'11', holds no model"):
        tfacts.diff("m")


def test_a_new_error_of_check_is_an_error_unless_the_settings_tolerate_it(tmp_path):
    save(tmp_path / "old", computing(floats("y", "AddV2", "x", "x")))
    save(tmp_path / "new", computing(placeholder("unfed") + floats("y", "AddV2", "x", "unfed")))
    (finding,) = (each for each in tfacts.diff("old", "new").findings if each.severity == "error")
    assert (finding.rule, finding.severity, finding.subjects) == ("fails-check", "error", ("unfed-placeholder",))
    assert "'unfed'" in finding.message
    assert not tfacts.diff("new", "new").findings
    assert tfacts.DiffRun("old", "new", tfacts.load_settings(ignore=["unfed-placeholder"])).diff().exit_status == 0


def test_a_baseline_tells_keys_apart_by_their_counters(tmp_path):
    def status(version, **update):
        save(tmp_path / "n" / str(version), echo([f"input_{version}"]))
        return tfacts.DiffRun("n", None, tfacts.load_settings(baseline="known.json"), **update).diff().exit_status

    save(tmp_path / "n" / "1", echo(["input_1"]))
    assert (status(2, update_baseline=True), status(3)) == (0, 1)


def test_an_unreadable_old_model_is_not_blamed_on_the_new_one():
    (report,) = tfacts.DiffRun("gone", "m/9", tfacts.load_settings()).diff().reports
    assert str(report).startswith("m/9: not compared")
