"""`check` must give an error for a model that fails when served, a warning for one that varies, and else neither."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import tfacts


@pytest.mark.usefixtures("tensorflow")
def test_check_agrees_with_serving(tmp_path):
    def run(command):
        script = Path(__file__).with_name("export_and_serve.py")
        return subprocess.run(
            [sys.executable, script, command, tmp_path], capture_output=True, text=True, check=True
        ).stdout

    def predicted(name):
        severities = {finding.severity for finding in tfacts.load(tmp_path / name).check().findings}
        return "fails" if "error" in severities else "varies" if "warning" in severities else "sound"

    run("export")
    served = json.loads(run("serve"))
    assert set(served.values()) == {"fails", "varies", "sound"}
    assert {name: predicted(name) for name in served} == served


@pytest.mark.usefixtures("tensorflow")
def test_the_findings_of_shapes_and_ids_agree_with_serving(tmp_path):
    script = Path(__file__).with_name("export_misshapen.py")
    done = subprocess.run([sys.executable, script, tmp_path], capture_output=True, text=True, check=True)
    served = json.loads(done.stdout)
    severities = {"always": ["error"], "sometimes": ["warning"], "never": []}
    assert {failing for failing, _ in served.values()} == set(severities)
    expected = {name: severities[failing] for name, (failing, _) in served.items()}
    dropped = [name for name in served if name.startswith("dropped")]
    assert [name for name in dropped if expected[name]] == []
    expected |= {name: ["warning"] for name in dropped}

    def predicted(name):
        return [each.severity for each in tfacts.load(tmp_path / name).check().findings if each.severity != "note"]

    assert {name: predicted(name) for name in served} == expected
