"""Layers answer as before once their scales and shifts are folded."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.usefixtures("tensorflow")
@pytest.mark.parametrize("onednn", ["0", "1"])
def test_folded_layers_answer_as_before(tmp_path, onednn):
    command = [sys.executable, Path(__file__).with_name("folded_layers.py"), "50", tmp_path]
    run = subprocess.run(
        command, capture_output=True, text=True, check=False, env={**os.environ, "TF_ENABLE_ONEDNN_OPTS": onednn}
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert int(re.search(r"bias of (\d+) layer", run.stdout)[1]) >= 20
