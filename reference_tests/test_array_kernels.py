"""What is inferred of a dense op covers what its kernel gives, and a conflict means that the kernel fails."""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.usefixtures("tensorflow")
def test_transfer_functions_agree_with_the_kernels():
    command = [sys.executable, Path(__file__).with_name("array_kernels.py"), "40"]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout + run.stderr
