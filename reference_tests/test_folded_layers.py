"""Layers answer as before once their scales and shifts are folded. oneDNN is off, since it accepts more."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.usefixtures("tensorflow")
def test_folded_layers_answer_as_before(tmp_path):
    command = [sys.executable, Path(__file__).with_name("folded_layers.py"), "50", tmp_path]
    run = subprocess.run(
        command, capture_output=True, text=True, check=False, env={**os.environ, "TF_ENABLE_ONEDNN_OPTS": "0"}
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert int(re.search(r"bias of (\d+) layer", run.stdout)[1]) >= 20
