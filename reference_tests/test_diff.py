"""Two exports of one model show no change, and TensorFlow agrees with what `diff` calls the same."""

import subprocess
import sys
from pathlib import Path

import pytest

import tfacts

pytestmark = pytest.mark.usefixtures("tensorflow")

HERE = Path(__file__).parent


def test_two_exports_of_a_keras_model_show_no_change(tmp_path):
    for process, times in (("first", "2"), ("second", "1")):
        subprocess.run(
            [sys.executable, HERE / "export_twice.py", tmp_path / process, times], check=True, capture_output=True
        )
    names = sorted(each.name for each in (tmp_path / "first").iterdir())
    assert len(names) == 3
    for name in names:
        for other in ("first/{}/1", "second/{}/0"):
            report = tfacts.diff(tmp_path / "first" / name / "0", tmp_path / other.format(name))
            assert (report.findings, report.changes, report.blind_spots) == ((), (), ())


def test_a_mutant_that_shows_no_change_answers_the_same():
    command = [sys.executable, "-m", "reference_tests.generated.diffing", "3", "1"]
    done = subprocess.run(command, cwd=HERE.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr[-3000:]
    assert "'changed'" in done.stdout
