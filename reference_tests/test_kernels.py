"""What is inferred of an op covers what its kernel gives, and a conflict means that the kernel fails."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.usefixtures("tensorflow")
def test_transfer_functions_agree_with_the_kernels():
    command = [sys.executable, Path(__file__).with_name("kernels.py"), "40"]
    run = subprocess.run(
        command, capture_output=True, text=True, check=False, env={**os.environ, "TF_ENABLE_ONEDNN_OPTS": "0"}
    )
    assert run.returncode == 0, run.stdout + run.stderr


@pytest.mark.usefixtures("tensorflow")
def test_evaluators_agree_with_the_kernels():
    command = [sys.executable, Path(__file__).with_name("evaluators.py"), "60"]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout + run.stderr


@pytest.mark.usefixtures("tensorflow")
def test_decomposed_resource_ops_agree_with_the_kernels():
    command = [sys.executable, Path(__file__).with_name("decomposed_kernels.py")]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert re.fullmatch(r"compared \d{2,} values\n", run.stdout), run.stdout + run.stderr
