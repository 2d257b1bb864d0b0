"""The variables and tables of real exports are those that TensorFlow finds, under the names that their author gave."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import tfacts

USES = {
    "keras": {
        "embedding/embeddings": "reads",
        "embedding_1/embeddings": "reads",
        "scale/Variable": "reads",
        "seed_generator/seed_generator_state": "training",
    },
    "module": {"encoder.w": "reads"},
}


@pytest.mark.usefixtures("tensorflow")
def test_tensorflow_finds_the_same_contents(tmp_path):
    command = [sys.executable, Path(__file__).with_name("export_contents.py"), tmp_path]
    answers = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    for name, uses in USES.items():
        model = tfacts.load(tmp_path / name)
        assert {each.name: each.size for each in model.tables} == answers[name]["tables"]
        assert sorted(list(each.shape) for each in model.variables) == answers[name]["shapes"]
        assert {each.name: each.use for each in model.variables} == uses
