"""Two exports of one model show no change, and TensorFlow agrees with what `diff` calls the same."""

import subprocess
import sys
from pathlib import Path

import pytest

import tfacts

pytestmark = pytest.mark.usefixtures("tensorflow")

HERE = Path(__file__).parent


def test_two_exports_of_a_keras_model_show_no_change(tmp_path):
    twice = [f"{name}/{number}" for number in (1, 2) for name in ("lookups", "sequence", "live_dropout")]
    for folders in (twice, ["lookups/3"]):
        command = [sys.executable, HERE / "export_keras.py", *folders]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    for folder in (*twice[3:], "lookups/3"):
        report = tfacts.diff((tmp_path / folder).with_name("1"), tmp_path / folder)
        assert (report.findings, report.changes, report.blind_spots) == ((), (), ())


def test_a_mutant_that_shows_no_change_answers_the_same():
    command = [sys.executable, "-m", "reference_tests.generated.diffing", "3", "1"]
    done = subprocess.run(command, cwd=HERE.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr[-3000:]
    assert "'changed'" in done.stdout
