import os
import socket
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


@pytest.fixture(autouse=True, scope="session")
def no_cloud(tmp_path_factory):
    """No test can reach a cloud or its metadata service: each address is a port of our own that nothing listens on."""
    empty = tmp_path_factory.mktemp("no_cloud")
    with pytest.MonkeyPatch.context() as patch, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        for name in [*os.environ]:
            if name.startswith(("AWS_", "GOOGLE_", "GCE_", "FSSPEC_")) or name.lower().endswith("_proxy"):
                patch.delenv(name)
        settings = {
            "AWS_ENDPOINT_URL": f"http://{address}",
            "AWS_ACCESS_KEY_ID": "dummy-key",
            "AWS_SECRET_ACCESS_KEY": "dummy-secret",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": empty / "none",
            "AWS_SHARED_CREDENTIALS_FILE": empty / "none",
            "BOTO_CONFIG": empty / "none",
            "FSSPEC_CONFIG_DIR": empty,
            "FSSPEC_GS": '{"token": "anon"}',
            "STORAGE_EMULATOR_HOST": f"http://{address}",
            "GCE_METADATA_HOST": address,
            "GCE_METADATA_IP": address,
            "NO_GCE_CHECK": "true",
            "GCSFS_NO_TELEMETRY": "true",  # Its telemetry asks the metadata service too.
        }
        for name, value in settings.items():
            patch.setenv(name, str(value))
        yield f"http://{address}"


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
