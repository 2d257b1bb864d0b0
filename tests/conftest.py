import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest
from graphs import meta_graph, save

import tfacts
from tfacts.formats.messages import new_message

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


class Written:
    """A rewritten SavedModel, as it is on disk."""

    def __init__(self, folder, diagnostics, summary):
        self.model = tfacts.load(folder)
        self.diagnostics = "\n".join(map(str, diagnostics))
        self.summary = "\n".join(summary)
        (self.meta_graph,) = new_message("SavedModel").FromString((folder / "saved_model.pb").read_bytes()).meta_graphs
        self.nodes = {node.name: node for node in self.meta_graph.graph_def.node}
        self.functions = {each.signature.name: each for each in self.meta_graph.graph_def.library.function}

    def upstream(self, name):
        """The names of a node and of all that it waits for."""
        found = [name]
        for each in found:
            found += {input.lstrip("^").partition(":")[0] for input in self.nodes[each].input} - set(found)
        return set(found)

    def kinds(self, entry):
        """What an entry point runs, through calls."""
        rows = self.model.query(f'entry_point(entry, "{entry}", _), runs(entry, op), op(op, kind)').rows
        return sorted(row[-1].removeprefix("tf.") for row in rows)


@pytest.fixture
def rewrite(tmp_path):
    numbers = count()

    def run(graph, rest, *passes, index=""):
        number = next(numbers)
        folder = save(tmp_path / f"in{number}", meta_graph(graph, rest))
        (folder / "variables").mkdir()
        (folder / "variables" / "variables.index").write_text(index)
        rewritten = tfacts.load(folder).rewrite(*passes)
        rewritten.save(tmp_path / f"out{number}")
        return Written(tmp_path / f"out{number}", rewritten.diagnostics, rewritten.summary)

    return run
