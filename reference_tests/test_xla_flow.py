"""`check` gives an error for lists, branches and loops just where XLA refuses them or changes the answer."""

import re
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.usefixtures("tensorflow")
def test_errors_are_where_xla_refuses_or_answers_otherwise():
    command = [sys.executable, "-m", "reference_tests.xla.flow"]
    run = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True, check=False)
    assert re.fullmatch(r"compared \d{2,} functions\n", run.stdout), run.stdout + run.stderr
