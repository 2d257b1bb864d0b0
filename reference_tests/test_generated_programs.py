"""A sample of generated programs must answer the same before and after each rewrite."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("tensorflow")

SEEDS = 25


def test_no_rewrite_changes_an_answer():
    command = [sys.executable, "-m", "reference_tests.generated", "--seeds", str(SEEDS)]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr[-3000:]
    counts = {name: int(count.replace(",", "")) for count, name in re.findall(r"(?m)^ *([\d,]+) (.+)$", done.stdout)}
    assert counts["programs"] == SEEDS
    for loader in ("c++", "python", "one-session"):
        assert counts[f"requests compared: {loader}"] > 0
    for recipe in ("hoist-invariants", "tfrt-convert-ref-variables", "prune-unreachable", "together"):
        assert counts[f"results changed: {recipe}"] > 0
