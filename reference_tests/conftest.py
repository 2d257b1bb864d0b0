"""Compares tfacts with the tensorflow-cpu wheel: `uv run --group reference pytest reference_tests`."""

import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest


class TensorFlow:
    """TensorFlow in a process of its own, since a pass can abort. It is slow to start, so it is kept while it lives."""

    class Failed(Exception):
        """It reported an error, failed without one, or died."""

    def __init__(self):
        self._worker = None

    def run(self, text, pipeline=""):
        """The module after the passes. With none, it is only read, verified and printed."""
        if self._worker is None:
            command = [sys.executable, Path(__file__).with_name("worker.py")]
            self._worker = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        print(json.dumps([text, pipeline]), file=self._worker.stdin, flush=True)
        line = self._worker.stdout.readline()
        if not line:
            raise self.Failed(f"the process ended with status {self.stop()}")
        reply = json.loads(line)
        if "error" in reply or reply["text"].strip() == "// error":
            raise self.Failed(reply.get("error", "the pass failed without a diagnostic"))
        return reply["text"]

    def stop(self):
        worker, self._worker = self._worker, None
        if worker is None:
            return None
        worker.communicate()
        return worker.returncode


@pytest.fixture(scope="session")
def tensorflow():
    if find_spec("tensorflow") is None:
        pytest.skip("TensorFlow is not installed; it is in the dependency group 'reference'")
    reference = TensorFlow()
    yield reference
    reference.stop()
