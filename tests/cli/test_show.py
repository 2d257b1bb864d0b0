import json
import re

import pytest
from graphs import ENTRIES, GRAPH, MODEL, meta_graph, node, save

TRAINING = meta_graph(GRAPH, ENTRIES.replace('key: "bump"', 'key: "step"'), tag="train")


def test_all_adds_the_other_meta_graphs_unless_tags_are_given(cli, tmp_path):
    model = save(tmp_path / "model", TRAINING + MODEL)
    brief = cli("show", model).stdout
    assert ("Signature bump  stateful" in brief, "step" in brief, "\x1b" in brief) == (True, False, False)
    assert "Signature step" in cli("show", model, "--all").stdout
    assert "Signature bump" not in cli("show", model, "--all", "--tags", "train").stdout


def test_json_holds_each_meta_graph_of_standard_input_even_if_none_serves(cli):
    text = f"saved_model_schema_version: 1 {TRAINING}{TRAINING}{meta_graph(GRAPH, tag='eval')}"
    document = json.loads(cli("show", "-", "--format", "json", stdin=text).stdout)
    assert [each["tags"] for each in (document, *document["other_meta_graphs"])] == [["train"], ["eval"]]


def test_a_page_is_written_to_a_file_but_never_over_the_model(cli, tmp_path):
    model = save(tmp_path / "model", MODEL)
    assert cli("show", model, "--format", "html", "-o", tmp_path / "page.html").stdout == ""
    assert "Where the bytes are" in (tmp_path / "page.html").read_text()
    assert cli("show", model, "-o", model / "saved_model.pb").returncode == 2


@pytest.mark.parametrize(
    ("name", "flags", "start"),
    [
        ("a.HTML", (), "<!"),
        ("a.json", (), "{"),
        ("a.md", (), "#"),
        ("a.txt", (), "/"),
        ("a.html", ("--format", "json"), "{"),
    ],
)
def test_the_suffix_of_the_file_chooses_the_format_unless_one_is_given(cli, tmp_path, name, flags, start):
    cli("show", save(tmp_path / "model", MODEL), "-o", tmp_path / name, *flags)
    assert (tmp_path / name).read_text().startswith(start)


def test_a_meta_graph_that_cannot_be_read_fails_the_run_and_hides_no_other(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("TFACTS_MAX_ROWS", "5000")
    too_large = meta_graph("".join(node(f"n{n}", "NoOp") for n in range(6000)), tag="eval")
    model = save(tmp_path / "model", MODEL + too_large + TRAINING)
    assert cli("show", model).returncode == 0
    done = cli("show", model, "--format", "json")
    document = json.loads(done.stdout)
    assert [each["tags"] for each in (document, *document["other_meta_graphs"])] == [["serve"], ["train"]]
    assert (done.returncode, "TFACTS_MAX_ROWS" in done.stderr) == (2, True)


def test_the_warm_up_file_is_named(cli, tmp_path):
    model = save(tmp_path / "model", MODEL)
    assert "Warm-up" not in cli("show", model).stdout
    (model / "assets.extra").mkdir()
    (model / "assets.extra/tf_serving_warmup_requests").touch()
    assert re.search("Warm-up +assets.extra/tf_serving_warmup_requests", cli("show", model).stdout)
