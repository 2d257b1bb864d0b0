import json
import shutil
from pathlib import Path

import pytest

from tfacts import InputError, load_rules, load_settings

RULE = "answer-from-state"
SETTINGS = 'rules = ["mine.dl"]\n'
SUPPRESSION = f'[[suppress]]\nrule = "{RULE}"\nmodel = "a.mlir"\nreason = "It is meant"\n'


@pytest.fixture(autouse=True)
def project(in_project_root, tmp_path, monkeypatch):
    for name, example in ("a.mlir", "ranker.mlir"), ("b.mlir", "ranker.mlir"), ("mine.dl", "stateless.dl"):
        shutil.copy(Path("examples", example), tmp_path / name)
    monkeypatch.chdir(tmp_path)


def test_selection_suppression_and_baseline_in_workers(cli):
    Path("tfacts.toml").write_text(f'{SETTINGS}select = ["{RULE}"]\nbaseline = "known.json"\n{SUPPRESSION}')
    done = cli("check", "a.mlir", "b.mlir", "--jobs", 2, "--update-baseline", "--format", "json")
    found = [(each["model"], each["rule"], each["suppressed_by"]) for each in json.loads(done.stdout)["suppressed"]]
    assert (done.returncode, found) == (0, [("a.mlir", RULE, "settings"), ("b.mlir", RULE, "baseline")])
    assert "warning" not in done.stderr


def test_the_flags_know_the_check():
    assert load_settings(rules=["mine.dl"], select=[RULE]).rules == {RULE}
    assert load_settings(rules=["mine.dl"]).rules - load_settings(rules=["mine.dl"], ignore=[RULE]).rules == {RULE}


def test_settings_may_name_a_check_of_the_files_that_a_flag_replaces():
    Path("tfacts.toml").write_text(SETTINGS + SUPPRESSION)
    assert RULE not in load_settings(rules=[""]).rules


def test_other_commands_get_the_settings_unless_a_flag_is_given(monkeypatch):
    assert RULE not in load_rules().checks()
    Path("tfacts.toml").write_text(SETTINGS)
    Path("below").mkdir()
    monkeypatch.chdir("below")
    assert RULE in load_rules().checks()
    assert RULE not in load_rules([""]).checks()
    Path("../tfacts.toml").write_text(f'{SETTINGS}engine = "souffle"')
    assert RULE in load_rules(engine="embedded").checks()
    assert load_settings(rules=[""]).ruleset.engine == "souffle"


@pytest.mark.parametrize(
    ("text", "message"),
    [('rules = ["gone.dl"]', "no file 'gone.dl'"), ('engine = "sufle"', "did you mean 'souffle'")],
)
def test_a_wrong_setting(text, message):
    Path("tfacts.toml").write_text(text)
    with pytest.raises(InputError, match=f"tfacts.toml:{text.split()[0]}.*{message}"):
        load_settings(None)


def test_declaring_report_again_is_not_silent(cli):
    Path("own.dl").write_text('.decl report(op: Op)\nreport(op) :- op(op, "tf.Const").')
    assert "warning: this hides the built-in 'report'" in cli("check", "a.mlir", "--rules", "own.dl").stderr
