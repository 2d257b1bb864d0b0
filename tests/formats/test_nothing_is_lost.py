"""The input is never touched, and the output appears whole or not at all."""

import signal
import subprocess
import sys

import pytest
from graphs import GRAPH, MODEL, save

import tfacts


@pytest.fixture
def folder(tmp_path):
    folder = save(tmp_path / "models" / "1", MODEL)
    (folder / "variables").mkdir()
    (folder / "variables" / "variables.index").write_bytes(bytes(100_000))
    return folder


def snapshot(root):
    return {str(each.relative_to(root)): each.is_file() and each.read_bytes() for each in root.rglob("*")}


def test_the_next_version_goes_beside_the_input(cli, folder):
    done = cli("rewrite", folder.parent, "--pass", "tfrt-convert-ref-variables", "-o", folder.parent / "2")
    assert (done.returncode, done.stdout) == (0, "") and "converted 1 of 1" in done.stderr
    assert not tfacts.load(folder.parent).query('op(op, "tf.VariableV2")').rows
    assert (folder.parent / "2").stat().st_mode == folder.stat().st_mode


@pytest.mark.parametrize("target", [".", "..", "inside", "variables", "../link"])
def test_the_input_is_never_replaced(folder, tmp_path, target):
    (folder.parent / "link").symlink_to(folder)
    before = snapshot(tmp_path)
    with pytest.raises(tfacts.InputError, match="would change the input"):
        tfacts.load(folder).save(folder / target, force=True)
    assert snapshot(tmp_path) == before


def test_an_existing_output_needs_force(cli, folder, tmp_path):
    old = save(tmp_path / "old", MODEL)
    (old / "stale").write_text("")
    refused = cli("rewrite", folder, "-o", old)
    assert refused.returncode == 2 and "--force" in refused.stderr and (old / "stale").exists()
    assert cli("rewrite", folder, "-o", old, "--force").returncode == 0
    assert snapshot(old).keys() == snapshot(folder).keys()
    assert sorted(each.name for each in tmp_path.iterdir()) == ["models", "old"]


def test_force_spares_a_folder_that_is_no_model(folder, tmp_path):
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / "thesis.txt").write_text("")
    with pytest.raises(tfacts.InputError, match="this is none"):
        tfacts.load(folder).save(tmp_path / "home", force=True)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--pipeline", "serving"], "tfg-complete-nodes: error: its result has no GraphDef form"),
        (["--pass", "tfe-legalize-tfg"], "tfe-legalize-tfg: error: its result has no GraphDef form"),
        (["--to", "graphdefs"], "did you mean 'graphdef'"),
        (["--to", "graphdef", "--diff"], "give text"),
    ],
)
def test_a_refusal_comes_before_any_writing(cli, folder, tmp_path, flags, cause):
    done = cli("rewrite", folder, *flags, "-o", tmp_path / "new" / "out")
    assert done.returncode == 2 and cause in done.stderr and not (tmp_path / "new").exists()


def test_mlir_is_still_written_where_it_is_asked_for(cli, folder, tmp_path):
    for flags in (["-o", tmp_path / "a.mlir"], ["--to", "mlir", "-o", tmp_path / "b"]):
        assert cli("rewrite", folder, "--pipeline", "serving", *flags).returncode == 0
        assert "func.func" in flags[-1].read_text()


def test_other_dialects_have_no_graph_form(tmp_path):
    with pytest.raises(tfacts.RewriteRefused, match=r"ranker.mlir:\d+:\d+: error: .* has no GraphDef form"):
        tfacts.load("examples/ranker.mlir").save(tmp_path / "out.pb", to="graphdef")


def test_a_checkpoint_that_is_not_at_hand_is_not_left_out_in_silence(folder, tmp_path):
    with pytest.raises(tfacts.RewriteRefused, match="without its checkpoint"):
        tfacts.parse(tfacts.load(folder).to_mlir()).save(tmp_path / "out", to="saved-model")


def test_a_link_out_of_the_folder_stays_a_link(folder, tmp_path):
    (tmp_path / "blob").write_text("weights")
    (folder / "variables" / "data").symlink_to("../../../blob")
    (folder / "alias").symlink_to(folder / "variables")
    tfacts.load(folder).save(tmp_path / "out")
    assert (tmp_path / "out/variables/data").readlink() == tmp_path / "blob"
    assert (tmp_path / "out/alias").resolve() == tmp_path / "out/variables"
    with pytest.raises(tfacts.InputError, match="would change the input"):
        tfacts.load(folder).save(tmp_path / "blob", to="graphdef", force=True)


def test_a_full_disk_leaves_the_old_output(folder, tmp_path):
    resource = pytest.importorskip("resource")
    old = save(tmp_path / "old", MODEL)
    before = snapshot(tmp_path)
    done = subprocess.run(
        [sys.executable, "-B", "-m", "tfacts", "rewrite", folder, "-o", old, "--force"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (2, f"{old}: error: cannot write: file too large\n")
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM", "SIGINT", "SIGHUP"])
def test_a_kill_leaves_no_output(tmp_path, name):
    """The signal comes when all is written, and nothing is yet in place."""
    (tmp_path / "in.pbtxt").write_text(GRAPH)
    script = f"""
import os, signal, tfacts.cli
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
os.fsync = lambda _: signal.raise_signal(signal.{name})
tfacts.cli.main()"""
    command = [sys.executable, "-c", script, "rewrite", tmp_path / "in.pbtxt", "-o", tmp_path / "out.pb"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode in (-getattr(signal, name), 128 + getattr(signal, name)) and done.stderr.strip() == ""
    left = [each.name for each in tmp_path.iterdir() if each.name != "in.pbtxt"]
    assert [each.rpartition(".")[2] for each in left] == (["partial"] if name == "SIGKILL" else [])


def test_text_replaces_neither_the_input_nor_a_file_of_a_model(cli, folder, tmp_path):
    (folder / "assets").mkdir()
    (folder / "assets" / "words.txt").write_text("a")
    (tmp_path / "a.mlir").write_text("func.func private @f()")
    before = snapshot(tmp_path)
    assert cli("rewrite", folder, "--to", "mlir", "-o", folder / "assets/words.txt").returncode == 2
    assert cli("rewrite", tmp_path / "a.mlir", "-o", tmp_path / "a.mlir").returncode == 2
    assert snapshot(tmp_path) == before
