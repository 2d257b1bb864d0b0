import json
import shutil
from pathlib import Path

import pytest
from handmade import WRITES, finding, report

import tfacts
from tfacts.checks.filtering import change_severities

OWN = "answer-from-state"


@pytest.fixture(autouse=True)
def project(in_project_root, tmp_path, monkeypatch):
    for example in ("ranker.mlir", "stateless.dl"):
        shutil.copy(Path("examples", example), tmp_path)
    monkeypatch.chdir(tmp_path)


def configure(severities):
    Path("tfacts.toml").write_text(f'rules = ["stateless.dl"]\ntargets = ["serving"]\n[severity]\n{severities}')


@pytest.mark.parametrize(
    ("severities", "status", "expected"),
    [
        ("", 1, [(OWN, "error"), (WRITES, "warning")]),
        (f'{OWN} = "note"', 0, [(WRITES, "warning"), (OWN, "note")]),
        (f'{OWN} = "warning"\n{WRITES} = "error"', 1, [(WRITES, "error"), (OWN, "warning")]),
    ],
)
def test_findings_their_order_and_the_exit_status_follow(severities, status, expected):
    configure(severities)
    result = tfacts.CheckRun(["ranker.mlir"]).check()
    assert [(each.rule, each.severity) for each in result.reports[0].findings] == expected
    assert result.exit_status == status
    rules = json.loads(tfacts.render_reports("sarif", result.reports))["runs"][0]["tool"]["driver"]["rules"]
    assert set(expected) <= {(rule["id"], rule["defaultConfiguration"]["level"]) for rule in rules}


@pytest.mark.parametrize(
    ("rule", "setting", "expected"),
    [
        ("python-callback", "error", "error warning note"),
        ("python-callback", "warning", "warning warning note"),
        ("python-callback", "note", "note note note"),
        ("unfetchable-tensor", "error", "error error note"),
        ("unfetchable-tensor", "warning", "warning warning note"),
    ],
)
def test_a_setting_replaces_the_usual_severity_and_caps_the_others(rule, setting, expected):
    found = report("m", *(finding(rule, "a", severity=each) for each in ("error", "warning", "note")))
    assert [each.severity for each in change_severities(found, ((rule, setting),)).findings] == expected.split()


def test_the_list_of_rules_keeps_the_milder_severities():
    configure('python-callback = "warning"')
    assert tfacts.load_settings().checks()["python-callback"].severities == ("warning", "note")


def test_the_list_of_rules_follows(cli):
    configure(f'{OWN} = "note"\nbroken-path = "note"')
    assert [OWN, "note"] in [line.split()[:2] for line in cli("rules").stdout.splitlines()]
    assert "Severity: note\n" in cli("rules", "broken-path").stdout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('answer-from-stat = "note"', f":severity.answer-from-stat: error: unknown rule .* did you mean '{OWN}'"),
        (f'{OWN} = "off"', f":severity.{OWN}: error: unknown severity 'off'; choose from error, warning, note"),
        (f"{OWN} = 1", f":severity.{OWN}: error: .* must be a string"),
    ],
)
def test_a_mistake_names_its_key(text, message):
    configure(text)
    with pytest.raises(tfacts.InputError, match=message):
        tfacts.load_settings()
