import json

import pytest
from graphs import FLOAT, INT, X, binary, const, fetching, floats, meta_graph, node, save

TABLE = (
    node("table", "HashTableV2", key_dtype=INT, value_dtype=FLOAT, shared_name='s: "words"')
    + const("keys", "int_val: 1", "INT32", [1])
    + const("values", shape=[1])
    + node("y", "LookupTableFindV2", "table", "keys", "x", Tin=INT, Tout=FLOAT)
    + X
)


@pytest.fixture
def broken(tmp_path):
    fill = node("fill", "LookupTableImportV2", "table", "keys", "values", Tin=INT, Tout=FLOAT)
    pinned = floats("z", "Neg", "y").replace("{", '{ device: "/GPU:0"', 1)
    graph = TABLE + fill + pinned + node("unused", "MyOp")
    return save(tmp_path / "broken", meta_graph(graph, fetching("z:0")))


def test_fix_mends_and_checks_again(cli, broken, tmp_path):
    done = cli("check", broken, "--fix", "-o", tmp_path / "out", "--format", "json", "--fail-on", "note")
    assert (done.returncode, json.loads(done.stdout)["findings"]) == (0, [])
    assert [line.partition(":")[0] for line in done.stderr.splitlines()[:3]] == [
        "initialize-tables",
        "clear-devices",
        "prune-unreachable",
    ]
    assert cli("check", broken).returncode == 1


def test_fix_leaves_what_is_ignored_and_reports_what_remains(cli, broken, tmp_path):
    assert (
        "clear-devices" not in cli("check", broken, "--fix", "-o", tmp_path / "a", "--ignore", "pinned-device").stderr
    )
    hopeless = save(tmp_path / "hopeless", meta_graph(TABLE, fetching("y:0")))
    done = cli("check", hopeless, "--fix", "-o", tmp_path / "b")
    assert done.returncode == 1 and "uninitialized-table" in done.stdout and "unchanged" in done.stderr


def test_fix_needs_one_model_and_a_place_for_it(cli, broken, tmp_path):
    calls = {
        "with -o": [broken],
        "one model": [broken, "examples/sentiment", "-o", tmp_path / "a"],
        "is MLIR": ["examples/ranker.mlir", "-o", tmp_path / "a"],
    }
    for cause, arguments in calls.items():
        done = cli("check", "--fix", *arguments)
        assert done.returncode == 2 and cause in done.stderr


def test_a_bare_graph_named_as_a_saved_model_passes_only_once_it_is_wrapped(cli, tmp_path):
    frozen, out = tmp_path / "frozen", tmp_path / "out"
    frozen.mkdir()
    (frozen / "saved_model.pb").write_bytes(binary(X + floats("y", "Neg", "x"), "GraphDef"))
    done = cli("check", frozen, "--fix", "-o", out)
    assert (done.returncode, "--input and --output" in done.stderr, out.exists()) == (1, True, False)
    assert cli("check", frozen, "--fix", "-o", out, "--input", "x", "--output", "y").returncode == 0
    assert (out / "saved_model.pb").is_file()

    (finding,) = json.loads(cli("check", frozen, "--format", "json").stdout)["findings"]
    advice = finding["fix"].partition("tfacts ")[2].partition(";")[0].replace("TENSOR", "x", 1)
    words = {"MODEL": frozen, "TENSOR": "y", "OUT": tmp_path / "advised"}
    assert cli(*(words.get(word, word) for word in advice.split())).returncode == 0
    assert cli("check", tmp_path / "advised" / "saved_model.pb").returncode == 0
