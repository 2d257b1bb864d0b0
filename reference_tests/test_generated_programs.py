"""A sample of generated programs must answer the same after each rewrite, and do what tfacts says of them."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("tensorflow")

SEEDS, SHAPED_SEEDS = 12, 8


def counts_of(generator, seeds):
    command = [sys.executable, "-m", generator, "--seeds", str(seeds)]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr[-3000:]
    return {name: int(count.replace(",", "")) for count, name in re.findall(r"(?m)^ *([\d,]+) (.+)$", done.stdout)}


def test_no_rewrite_changes_an_answer():
    counts = counts_of("reference_tests.generated", SEEDS)
    assert counts["programs"] == SEEDS
    for loader in ("c++", "python", "one-session"):
        assert counts[f"requests compared: {loader}"] > 0
    for recipe in ("hoist-invariants", "tfrt-convert-ref-variables", "prune-unreachable", "optimize", "together"):
        assert counts[f"results changed: {recipe}"] > 0


def test_no_run_contradicts_a_shape_or_a_proof():
    counts = counts_of("reference_tests.shaped", SHAPED_SEEDS)
    assert counts["programs"] == SHAPED_SEEDS
    assert counts["values seen that have inferred elements"] > 1000
    assert counts["values seen that have an inferred rank"] > 0.8 * counts["values seen"]
    assert counts["row-wise signatures: safe"] > 0
    assert counts["signatures that batching changes: unsafe"] > 0
