"""Progress, interruption, `--profile` and the limit on file size."""

import os
import re
import select
import signal
import subprocess
import sys

import pytest

import tfacts

EXAMPLE = "examples/ranker.mlir"
# The run is held up inside a step, until its standard input ends.
HELD_UP = """
import signal, sys, tfacts.cli, tfacts.formats.inputs
signal.signal(signal.SIGINT, signal.default_int_handler)
tfacts.formats.inputs.verify = lambda module: sys.stdin.read()
tfacts.cli.main()"""
SECOND_REPORT_WAITS = """
import sys, tfacts.cli, tfacts.checks.workers
from tfacts.checks.findings import Report
def check_in_workers(models, *_):
    yield Report(models[0])
    sys.stdin.read()
    yield Report(models[1])
tfacts.checks.workers.check_in_workers = check_in_workers
tfacts.cli.main()"""


def read_until(terminal, wanted, seen=b""):
    while wanted not in seen:
        assert select.select([terminal], [], [], 60)[0], seen
        seen += os.read(terminal, 4096)
    return seen


@pytest.mark.parametrize("is_interrupted", [False, True])
def test_a_terminal_sees_progress_and_then_no_trace_of_it(is_interrupted):
    ours, theirs = pytest.importorskip("pty").openpty()
    command = [sys.executable, "-c", HELD_UP, "query", EXAMPLE, "read_only"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": theirs}
    with subprocess.Popen(command, **pipes, env={**os.environ, "TERM": "xterm"}) as process:
        seen = read_until(ours, b" s  Reading")
        process.send_signal(signal.SIGINT) if is_interrupted else process.stdin.close()
        assert (process.wait(), b"bias" in process.stdout.read()) == ((130, False) if is_interrupted else (0, True))
    os.write(theirs, b"$")
    assert re.fullmatch(rb"(\r\x1b\[K(\d+ s  \w+)?)+\r\x1b\[K\s*\$", read_until(ours, b"$", seen))


def test_a_terminal_sees_how_many_models_are_checked():
    ours, theirs = pytest.importorskip("pty").openpty()
    command = [sys.executable, "-c", SECOND_REPORT_WAITS, "check", EXAMPLE, "examples/sentiment"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=theirs, env={**os.environ, "TERM": "xterm"}):
        read_until(ours, b" s  Checking: 1 of 2")


@pytest.mark.parametrize(
    "command",
    [
        ["rewrite", EXAMPLE],
        ["query", EXAMPLE, "op"],
        ["check", EXAMPLE],
        ["rules"],
        ["rewrite", EXAMPLE, "-o", "/dev/stdout"],
    ],
)
def test_a_closed_pipe_is_no_failure(command):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([sys.executable, "-m", "tfacts", *command], stdout=writer, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (0, b"")


def test_losing_standard_error_costs_neither_the_result_nor_the_status(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command, output = [sys.executable, "-m", "tfacts", "rewrite", "--pipeline", "serving"], tmp_path / "new" / "a.mlir"
    assert subprocess.run([*command, "examples/sentiment", "-o", output], stderr=writer).returncode == 0
    assert "func.func" in output.read_text()
    assert subprocess.run([*command, "absent"], stderr=writer).returncode == 2


@pytest.mark.parametrize(("closed", "source", "status"), [(0, "-", 2), (1, EXAMPLE, 0), (2, EXAMPLE, 0)])
def test_a_stream_may_be_closed_from_the_start(closed, source, status):
    command = [sys.executable, "-m", "tfacts", "check", source]
    done = subprocess.run(command, capture_output=True, preexec_fn=lambda: os.close(closed))
    assert done.returncode == status and not re.search(b"Traceback|a bug in", done.stderr)


def test_an_interrupted_export_of_facts_leaves_the_old_one(tmp_path, monkeypatch):
    tfacts.load(EXAMPLE).write_facts(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}

    def interrupt(sources):
        raise KeyboardInterrupt

    monkeypatch.setattr("tfacts.datalog.outline.Outline.inlined", interrupt)
    with pytest.raises(KeyboardInterrupt):
        tfacts.load("examples/sentiment").write_facts(tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_profile_goes_to_standard_error(cli):
    done = cli("query", EXAMPLE, "read_only", "--profile")
    assert done.stdout == cli("query", EXAMPLE, "read_only").stdout
    assert re.search(r"\d\.\d+ +2  read_only\.dl:\d+ read_only\n", done.stderr)
    assert " entry_point\n" in cli("check", EXAMPLE, "examples/sentiment", "--profile").stderr


def test_a_file_past_the_limit_is_refused(cli, monkeypatch, tmp_path):
    text = "func.func private @f()\n" + "// padding\n" * 10_000
    (tmp_path / "large.mlir").write_text(text)
    monkeypatch.setenv("TFACTS_MAX_FILE_SIZE", "100k")
    with pytest.raises(tfacts.InputError, match=r"large.mlir: error: .* 100,000 bytes.* TFACTS_MAX_FILE_SIZE"):
        tfacts.load(tmp_path / "large.mlir")
    assert cli("rewrite", "-", stdin=text).stderr.startswith("<stdin>: error: this input has more than")
    monkeypatch.setenv("TFACTS_MAX_FILE_SIZE", "1M")
    assert "@f" in tfacts.load(tmp_path / "large.mlir").to_mlir()
    monkeypatch.setenv("TFACTS_MAX_FILE_SIZE", "lots")
    assert cli("check", EXAMPLE, "examples/sentiment").stderr.count("expected a number of bytes") == 1
