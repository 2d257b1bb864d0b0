import json

from graphs import ENTRIES, GRAPH, MODEL, meta_graph, save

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
