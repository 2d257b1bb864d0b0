from pathlib import Path

import pytest
from graphs import node

import tfacts
from tfacts.ir.server import Server

SETTINGS = 'tf-version = "2.10.1"\ncustom-ops = ["Mine*"]\nverify-weights = false\n'


@pytest.fixture(autouse=True)
def in_empty_folder(in_project_root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_flags_replace_the_settings():
    assert tfacts.load_settings().server == Server(None, (), True)
    Path("tfacts.toml").write_text(SETTINGS)
    assert tfacts.load_settings().server == Server("2.10", ("Mine*",), False)
    assert tfacts.load_server() == {"tf_version": "2.10", "custom_ops": ("Mine*",), "verify_weights": False}
    flags = {"tf_version": "2.12.0rc1", "custom_ops": [], "verify_weights": True}
    assert tfacts.load_settings(**flags).server == Server("2.12", (), True)


@pytest.mark.parametrize(
    ("flags", "release", "op"),
    [([], "2.10", "MineA"), (["--tf-version", "2.12.1", "--custom-op", "Other,Yours"], "2.12", "Yours")],
)
def test_every_command_judges_by_the_same_server(cli, flags, release, op):
    Path("ci.toml").write_text(SETTINGS)
    Path("graph.pbtxt").write_text(node("a", "MineA") + node("b", "Yours"))

    def run(command, *arguments):
        return cli(command, "graph.pbtxt", *arguments, "--config", "ci.toml", *flags).stdout

    assert f"judged by TensorFlow {release}, weights not verified" in run("check")
    assert run("query", "server_release(release), declared_op(op)", "--format", "csv").split()[1:] == [
        f"{release},{op}"
    ]
    assert release in run("why", "server_release(_)")
    run("facts", "-o", "facts")
    assert Path("facts/declared_op.facts").read_text().split() == [op]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tf-version = 2.10", ':tf-version: error: write the version in quotes, such as "2.10"'),
        ('tf-version = "1.15"', ":tf-version: error: unknown TensorFlow version '1.15'; choose from 2.8 to"),
        ('tf-version = "2.120"', "unknown TensorFlow version"),
        ('custom-ops = "Mine"', 'write custom-ops = ["Mine"]'),
        ('custom-ops = [""]', ":custom-ops[0]: error: an item of 'custom-ops' is empty"),
        ('verify-weights = "no"', "'verify-weights' must be a boolean"),
    ],
)
def test_a_wrong_setting(text, message):
    Path("tfacts.toml").write_text(text)
    for read in (tfacts.load_settings, tfacts.load_server):
        with pytest.raises(tfacts.InputError) as raised:
            read()
        assert message in str(raised.value)
