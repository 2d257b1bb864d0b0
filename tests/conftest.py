import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(autouse=True)
def in_project_root(monkeypatch):
    monkeypatch.chdir(ROOT)


@pytest.fixture
def cli():
    """Runs the command line in a process of its own."""

    def run(*arguments, stdin=""):
        command = [sys.executable, "-m", "tfacts", *map(str, arguments)]
        done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", check=False)
        assert "Traceback" not in done.stderr
        return done

    return run
