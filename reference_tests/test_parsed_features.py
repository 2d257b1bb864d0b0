"""A feature is required just if TensorFlow fails without it."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import tfacts


@pytest.mark.usefixtures("tensorflow")
def test_the_required_features_are_those_that_a_request_fails_without(tmp_path):
    script = Path(__file__).with_name("export_parsers.py")
    done = subprocess.run([sys.executable, script, tmp_path], capture_output=True, text=True, check=True)
    required, signatures = json.loads(done.stdout), tfacts.load(tmp_path).signatures
    assert all(set(features.values()) == {True, False} for features in required.values())
    assert {name: {each.name: each.is_required for each in signatures[name].features} for name in required} == required
    assert {each.input for signature in signatures.values() for each in signature.features} == {"examples"}
    assert all(each.is_stateless and each.is_deterministic for each in signatures.values())
