"""TensorFlow must accept the checkpoints of the tests' writer, and refuse just the models that `check` is to refuse."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from checkpoints import checkpoint, data_file
from restored_models import HALVES, MODELS, TEXT, W, rows


@pytest.mark.usefixtures("tensorflow")
def test_tensorflow_agrees(tmp_path):
    for name, model in MODELS.items():
        model.save(tmp_path / "models" / name)
    command = [sys.executable, Path(__file__).with_name("restore.py"), tmp_path / "models", tmp_path]
    errors = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert {name: error for name, error in errors.items() if not re.search(MODELS[name].fails or "^$", error)} == {}
    assert (tmp_path / data_file()).read_bytes() == checkpoint(W | TEXT | rows(*HALVES))[data_file()]
