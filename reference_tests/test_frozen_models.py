"""A model must answer as before once its variables are frozen, whatever they hold and however they are used."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("tensorflow")


def test_frozen_models_answer_as_before(tmp_path):
    command = [sys.executable, "-m", "reference_tests.frozen", tmp_path]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    assert json.loads(done.stdout) == {
        "batch_function": [1, 0],
        "batched_gather": [0, 1],
        "compiled": [2, 0],
        "control_flow": [5, 2],
        "dtypes": [32, 2],
        "readers": [1, 0],
        "references": [4, 1],
        "regrouped": [2, 4],
        "resources": [4, 1],
        "shared_function": [2, 1],
        "zero_factors": [2, 8],
    }
