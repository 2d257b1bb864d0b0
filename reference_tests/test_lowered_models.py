"""Under XLA, the result of `--pipeline xla` gives the model's answers, and the same new values of its variables."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


@pytest.mark.usefixtures("tensorflow")
def test_lowered_models_agree(tmp_path):
    shared = [path for path in [ROOT.parent / "shared"] if path.is_dir()]
    command = [sys.executable, "-m", "reference_tests.export_and_lower", tmp_path, *shared]
    run = subprocess.run(command, capture_output=True, text=True, check=False, cwd=ROOT)
    assert run.returncode == 0, run.stdout + run.stderr
    assert run.stdout.count("agrees:") == (19 if shared else 7)
