"""`check` gives an error for the models that XLA refuses, and for no others."""

import subprocess
import sys
from pathlib import Path

import pytest

CASES = """
    size_argument size_duration counter counter_in_slice captured_argument captured_batch_size
    loop_gradient parsed_constant parsed_behind_literal unused_result string_ignored
    loop_traced_outside misfit_in_untaken_branch v1_counter v1_assertion
"""


@pytest.mark.usefixtures("tensorflow")
def test_check_agrees_with_xla():
    command = [sys.executable, "-m", "reference_tests.xla", *CASES.split()]
    run = subprocess.run(command, capture_output=True, text=True, check=False, cwd=Path(__file__).parents[1])
    assert run.returncode == 0, run.stdout + run.stderr
    assert "missed" not in run.stdout
    assert "marked: 7 caught" in run.stdout
