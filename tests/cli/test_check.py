import json
import os
import pty
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from graphs import FLOAT, const, handle, meta_graph, node, save, signature

from tfacts.checks.catalog import rules

UNSET = "uninitialized-variable"


def export(folder, *variables):
    """A model that reads these variables, which nothing assigns. With none, it is sound."""
    graph = const("one") + "".join(
        handle(name) + node(f"read_{name}", "ReadVariableOp", name, dtype=FLOAT) for name in variables
    )
    outputs = {"one": "one:0"} | {name: f"read_{name}:0" for name in variables}
    return save(Path(folder), meta_graph(graph, signature("serving_default", {}, outputs)))


@pytest.fixture(autouse=True)
def project(in_project_root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    export("models/broken/1", "bias")
    export("models/sound")


def subjects(done):
    return [subject for finding in json.loads(done.stdout)["findings"] for subject in finding["subjects"]]


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("models/sound", 0),
        ("models", 1),
        ("models/broken --fail-on never", 0),
        (f"models/broken --ignore {UNSET}", 0),
        ("models/broken --select file-access", 0),
        (f"models/broken --select {UNSET}", 1),
        ("models/broken --output one", 0),
    ],
)
def test_exit_status(cli, arguments, status):
    assert cli("check", *arguments.split()).returncode == status


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("empty --fail-on never", "holds no saved_model.pb"),
        ("models --target tfrtt", "--target: error: unknown target 'tfrtt'; did you mean 'tfrt'?"),
        ("models --report out.sarif", "expected FORMAT=PATH"),
        (f"models --select {UNSET} --ignore {UNSET}", "nothing would be checked"),
        ("models --baseline none.json", "write it with --update-baseline"),
        ("models --update-baseline", "name the file"),
        ("models --config none.toml", "none.toml: error: cannot read"),
        ("models -o a --report json=./a", "which is another report"),
        ("models/sound/saved_model.pb -o models/sound/saved_model.pb", "would change the input"),
        ("models/sound --report json=empty", "empty: error: cannot write"),
    ],
)
def test_a_call_that_is_not_understood(cli, arguments, message):
    Path("empty").mkdir()
    done = cli("check", *arguments.split())
    assert done.returncode == 2
    assert message in done.stderr


def test_an_unreadable_model_does_not_stop_the_rest_or_change_the_order(cli):
    export("models/cut").joinpath("saved_model.pb").write_bytes(b"\x08\x01\x12\x7f")
    one, many = (cli("check", "models", "--format", "json", "--jobs", jobs) for jobs in (1, 3))
    assert (one.returncode, one.stdout, subjects(one)) == (2, many.stdout, ["bias"])
    models = [(each["model"], each["error"] is None) for each in json.loads(one.stdout)["models"]]
    assert models == [("models/broken", True), ("models/cut", False), ("models/sound", True)]
    assert one.stderr.startswith("models/cut/saved_model.pb: error:")


def test_standard_input_among_other_inputs(cli):
    done = cli("check", "models/sound", "-", "--format", "json", stdin="func.func private @f()")
    assert [each["error"] for each in json.loads(done.stdout)["models"]] == [None, None]


def test_a_baseline_across_a_new_version_and_another_directory(cli, monkeypatch):
    Path("pyproject.toml").write_text('[tool.tfacts]\nbaseline = "ci/known.json"\nformat = "json"')
    assert cli("check", "models/broken/1", "--update-baseline").returncode == 0
    monkeypatch.chdir("models")
    assert cli("check", "broken").returncode == 0
    export("broken/2", "bias", "scale")
    done = cli("check", "broken/2")
    assert (done.returncode, subjects(done)) == (1, ["scale"])
    export("broken/3")
    assert "no longer match" in cli("check", "broken").stderr


def test_suppressions_and_several_reports(cli):
    entry = '[[suppress]]\nrule = "{}"\nreason = "known"\n'
    Path("tfacts.toml").write_text(entry.format(UNSET) + entry.format("file-access"))
    done = cli("check", "models/broken", "-o", "out.txt", "--report", "json=new/out.json")
    assert (done.returncode, done.stdout) == (0, "")
    assert done.stderr.endswith(
        "tfacts.toml:suppress[1]: warning: unused suppression of file-access: it matches no finding\n"
    )
    assert json.loads(Path("new/out.json").read_text())["suppressed"][0]["reason"] == "known"
    assert Path("out.txt").read_text()


def on_a_terminal(*arguments, **variables):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **variables}
    shown = b""
    with subprocess.Popen([sys.executable, "-m", "tfacts", *arguments], stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        with suppress(OSError):  # how Linux ends a terminal's output
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    return shown.decode()


def test_colour_and_progress_are_only_for_a_terminal(cli):
    piped = cli("check", "models")
    assert ("\x1b" in piped.stdout, piped.stderr) == (False, "")
    assert "\x1b[" in on_a_terminal("check", "models/broken")
    assert "\x1b[" not in on_a_terminal("check", "models/broken", NO_COLOR="1")


def test_rules(cli):
    assert [line.split()[0] for line in cli("rules").stdout.splitlines()[1:]] == list(rules())
    assert rules()[UNSET].explanation in re.sub(r"\s+", " ", cli("rules", UNSET).stdout)
    done = cli("rules", "unknown-ops")
    assert (done.returncode, done.stderr) == (
        2,
        "rules: error: unknown rule 'unknown-ops'; did you mean 'unknown-op'?\n",
    )


def test_other_commands_do_not_import_what_check_needs():
    listing = [sys.executable, "-c", "import sys, tfacts.cli; print(*sys.modules)"]
    imported = subprocess.run(listing, capture_output=True, text=True, check=True).stdout.split()
    assert not {"multiprocessing", "tomllib", "rich", "tfacts.checks.settings"}.intersection(imported)
