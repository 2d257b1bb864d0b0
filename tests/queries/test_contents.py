"""A model's variables, tables, assets and sizes."""

import pytest
from checkpoints import INDEX_FILE, Partitioned, Tensor, checkpoint, data_file, entry, header, scalar, write
from checkpoints import table as index_table
from graphs import FLOAT, STRING, binary, const, floats, handle, meta_graph, node, node_list, reference, save, signature
from objects import Keras, Weight, export
from restored_models import Model, answer, resource, restore, restore_all, strings
from served import FIND, INT64, init, table

import tfacts


def uses(model):
    return {each.name: each.use for each in model.variables}


def test_variables_come_from_the_index_alone(tmp_path):
    files = checkpoint({"w": Tensor([1, 2, 3]), "names": Tensor([b"ab", b"c"], dtype="STRING"), "w/Adam": scalar()})
    del files[data_file()]
    model = tfacts.load(Model(restore("w") + answer(resource("w", -1)), files).save(tmp_path))
    assert list(model.variables) == [
        ("w", "float32", (3,), 12, "reads"),
        ("names", "string", (2,), 9, "unused"),
        ("w/Adam", "float32", (), 4, "training"),
    ]


def test_a_variable_may_have_more_bytes_than_32_bits_can_count(tmp_path):
    files = {INDEX_FILE: index_table({b"": header(), b"w": entry("FLOAT", [3_000_000_000, 2])})}
    model = tfacts.load(Model(restore("w") + answer(resource("w", -1, 2)), files).save(tmp_path))
    assert model.variables[0].bytes == 24_000_000_000
    assert list(model.query("variable_kilobytes").rows) == [("w", 24_000_000)]


@pytest.mark.parametrize("has_weights", [True, False])
def test_the_parts_of_a_variable_are_one(tmp_path, has_weights):
    graph = restore("p", "p", slices=["4 0,2", "4 2,2"]) + resource("w", 2) + resource("v", 2, source="restore:1")
    graph += restore_all("w/set", "v/set") + floats("y", "Identity", "v/read")
    parts = Partitioned((4,), {((0, 2),): Tensor([1, 2]), ((2, 2),): Tensor([3, 4])})
    files = checkpoint({"p": parts}) if has_weights else {"variables/other": b""}
    assert list(tfacts.load(Model(graph, files).save(tmp_path)).variables) == [("p", "float32", (4,), 16, "reads")]


@pytest.mark.parametrize("index", [None, b"not an index"])
def test_without_an_index_the_graph_says_what_a_variable_holds(tmp_path, index):
    export(tmp_path, {"scale": Weight("Variable")}, weights=False)
    write(tmp_path, {INDEX_FILE: index} if index else {})
    assert list(tfacts.load(tmp_path).variables) == [("scale", "float32", (2,), 8, "reads")]


def test_objects_show_what_training_needs(tmp_path):
    root = {
        "w": Weight("w"),
        "spare": Weight("spare"),
        "opt": {"_iterations": Weight("iteration"), "_variables": {"0": Weight("m")}},
        "sgd": {"_iterations": Weight("rate"), "_trainable_variables": {"0": Weight("head")}},
        "mean": Keras("mean", {"total": Weight("total")}, "_tf_keras_metric"),
        "variables": {"0": Weight("dropout/seed_generator_state")},
    }
    model = tfacts.load(export(tmp_path, root, used=["w", "rate"]))
    evidence = {"iteration": "optimizer", "m": "optimizer", "total": "metric", "dropout/seed_generator_state": "seed"}
    assert dict(model.query("training_evidence").rows) == evidence
    others = {"w": "reads", "rate": "reads", "spare": "unused", "head": "unused"}
    assert uses(model) == dict.fromkeys(evidence, "training") | others


TRAINING = (
    "".join(map(reference, ["w", "head", "velocity", "rate", "calls", "spare"]))
    + const("one")
    + floats("step", "ApplyMomentum", "head", "velocity", "rate", "one", "one")
    + node("train", "NoOp", "^step")
    + floats("count", "AssignAdd", "calls", "one")
    + floats("w/Assign", "Assign", "w", "one")
    + floats("spare/Assign", "Assign", "spare", "one")
    + node("init", "NoOp", "^w/Assign", "^spare/Assign")
    + floats("y", "AddV2", "w", "count")
)


def test_a_tf1_graph_shows_what_training_needs(tmp_path):
    rest = signature("serving_default", {}, {"y": "y:0"}) + node_list("train_op", "train") + init("init")
    model = tfacts.load(save(tmp_path, meta_graph(TRAINING, rest)))
    trained = dict.fromkeys(["head", "velocity", "rate"], "training")
    assert uses(model) == {"w": "reads", "calls": "writes", "spare": "unused"} | trained


def test_without_signatures_any_op_but_an_initializer_counts(tmp_path):
    (tmp_path / "graph.pbtxt").write_text(TRAINING)
    found = uses(tfacts.load(tmp_path / "graph.pbtxt"))
    assert [found[name] for name in ("w", "calls", "head", "velocity")] == ["reads", "writes", "writes", "training"]


def test_an_op_that_is_not_understood_may_write(tmp_path):
    graph = handle("v") + node("y", "Custom", "v")
    assert uses(tfacts.load(save(tmp_path, meta_graph(graph, signature("s", {}, {"y": "y:0"}))))) == {"v": "writes"}


def test_global_tensors_are_variables():
    model = tfacts.parse("""module attributes {tf_saved_model.semantics} {
      "tf_saved_model.global_tensor"() {is_mutable, sym_name = "v", type = tensor<?xf64>,
        value = dense<0.0> : tensor<3xf64>} : () -> ()
    }""")
    assert list(model.variables) == [("v", "float64", (3,), 24, "unused")]


def test_a_promoted_argument_is_no_variable():
    model = tfacts.parse("""func.func @main(%v: tensor<f32> {tf.resource_name = "v"}) -> tensor<f32> {
      return %v : tensor<f32>
    }""")
    assert not model.variables
    assert not model.query("resource_identity").rows


def with_table(folder, graph, files=None, rest=""):
    rest += signature("serving_default", {}, {"y": "y:0"}) + init("fill")
    return tfacts.load(write(save(folder, meta_graph(table() + FIND + graph, rest)), files or {}))


def from_constants(*keys, name="fill"):
    graph = strings(f"{name}/keys", *keys) + const(f"{name}/values", "", "INT64", [len(keys)])
    return graph + node(name, "LookupTableImportV2", "t", f"{name}/keys", f"{name}/values", Tin=STRING, Tout=INT64)


@pytest.mark.parametrize(
    ("graph", "size"),
    [
        (from_constants("a", "b", "c"), 3),
        (from_constants("a", "b", "a"), None),
        (from_constants("a", name="f") + from_constants("a", name="g") + node("fill", "NoOp", "^f", "^g"), 1),
        (from_constants("a", name="f") + from_constants("a", "b", name="g") + node("fill", "NoOp", "^f", "^g"), None),
    ],
)
def test_a_table_from_constants(tmp_path, graph, size):
    assert list(with_table(tmp_path, graph).tables) == [("words", "string", "int64", size, "constants", False, False)]


def test_a_table_that_the_loader_leaves_unfilled(tmp_path):
    nothing = node("fill", "NoOp")
    assert list(with_table(tmp_path / "a", nothing).tables) == [("words", "string", "int64", 0, "", False, False)]
    unrun = const("file", "", "STRING") + node("unrun", "InitializeTableFromTextFileV2", "t", "file")
    declared = 'asset_file_def { tensor_info { name: "file:0" } filename: "words.txt" }'
    (found,) = with_table(tmp_path / "b", nothing + unrun, {"assets/words.txt": b"a"}, declared).tables
    assert (found.size, found.source) == (None, "words.txt")


def test_a_graph_without_signatures_has_a_table_of_widened_keys(tmp_path):
    graph = node("t", "HashTableV2", key_dtype=INT64, value_dtype=INT64) + const("values", "", "INT64", [2])
    graph += const("narrow", "int_val: 4 int_val: 5", "INT32", [2])
    graph += node("keys", "Cast", "narrow", SrcT="type: DT_INT32", DstT=INT64)
    graph += node("fill", "LookupTableImportV2", "t", "keys", "values", Tin=INT64, Tout=INT64)
    (tmp_path / "graph.pbtxt").write_text(graph)
    assert list(tfacts.load(tmp_path / "graph.pbtxt").tables) == [("t", "int64", "int64", 2, "constants", False, False)]


@pytest.mark.parametrize(
    ("text", "key", "value", "lines", "size"),
    [
        (b"a\nb\nc\n", -2, -1, -1, 3),
        (b"a\nb\nc\n", -2, -1, 2, 2),
        (b"a\t1\nb\t2\na\t1", 0, 1, -1, 2),
        (b"a\n\n", -2, -1, -1, None),
    ],
)
def test_a_table_from_a_file(tmp_path, text, key, value, lines, size):
    layout = {"key_index": f"i: {key}", "value_index": f"i: {value}", "vocab_size": f"i: {lines}"}
    graph = const("file", "", "STRING") + node("fill", "InitializeTableFromTextFileV2", "t", "file", **layout)
    declared = 'asset_file_def { tensor_info { name: "file:0" } filename: "words.txt" }'
    model = with_table(tmp_path, graph, {"assets/words.txt": text}, declared)
    assert list(model.tables) == [("words", "string", "int64", size, "words.txt", False, False)]


@pytest.mark.parametrize(("kind", "size"), [("MutableHashTableV2", 2), ("MutableDenseHashTableV2", None)])
def test_a_table_from_the_checkpoint(tmp_path, kind, size):
    maker = table(kind=kind).replace("attr", 'input: "word" input: "word" attr', "Dense" in kind)
    graph = maker + FIND.replace('"y"', '"ids"') + node("y", "Cast", "ids", SrcT=INT64, DstT=FLOAT)
    graph += restore("k", "v", types=["STRING", "INT64"]) + restore_all("fill")
    graph += node("fill", "LookupTableImportV2", "t", "restore", "restore:1", Tin=STRING, Tout=INT64)
    files = checkpoint({"k": Tensor([b"a", b"b"], dtype="STRING"), "v": Tensor([1, 2], dtype="INT64")})
    model = tfacts.load(Model(graph, files).save(tmp_path))
    assert (list(model.tables), list(model.variables)) == (
        [("words", "string", "int64", size, "checkpoint", True, False)],
        [],
    )


def test_every_file_is_counted_once(tmp_path):
    files = {
        "assets/a": b"1" * 1001,
        "assets/spare": b"22",
        "variables/variables.index": b"333",
        "assets.extra/x": b"4444",
    }
    declared = "".join(f'asset_file_def {{ tensor_info {{ name: "{each}:0" }} filename: "{each}" }}' for each in "ab")
    model = with_table(
        tmp_path, const("a", "", "STRING") + const("b", "", "STRING") + from_constants("k"), files, declared
    )
    assert list(model.assets) == [("a", 1001), ("b", None), ("spare", 2)]
    sizes = model.describe().sizes
    assert sizes._replace(constants=0) == ((tmp_path / "saved_model.pb").stat().st_size, 0, 3, 1003, 4)
    assert dict(model.query("file_kilobytes").rows) == {"graph": 1, "checkpoint": 1, "assets": 2, "other": 1}


def test_a_frozen_graph_counts_its_constants_as_they_are_stored(tmp_path):
    weights = const("w", f'tensor_content: "{"abcd" * 1000}"', shape=[1000]) + const("zeros", shape=[10**9])
    data = binary(weights + floats("y", "Identity", "w"), "GraphDef")
    write(tmp_path, {"frozen.pb": data, "assets/unrelated": b"123"})
    sizes = tfacts.load(tmp_path / "frozen.pb").describe().sizes
    assert sizes._replace(constants=0) == (len(data), 0, 0, 0, 0)
    assert 4000 < sizes.constants < 4050


def test_a_table_that_no_request_uses_says_so(tmp_path):
    spare = node("spare", "MutableHashTableV2", key_dtype=STRING, value_dtype=INT64, shared_name='s: "spare"')
    tables = with_table(
        tmp_path, spare + node("size", "LookupTableSizeV2", "spare") + node("fill", "NoOp", "^spare")
    ).tables
    assert {each.name: each.is_unused for each in tables} == {"spare": True, "words": False}
    assert str(tables).endswith("mutable, unused\n")


def test_parts_are_a_sequence_and_go_by_name(tmp_path):
    files = checkpoint({"w": Tensor([1, 2, 3]), "b": scalar()})
    found = tfacts.load(Model(restore("w") + answer(resource("w", -1)), files).save(tmp_path)).variables
    assert (found["w"], found["b"]) == (found[0], found[-1]) == found[:]
    assert ("w" in found, found[0] in found, "absent" in found) == (True, True, False)
    with pytest.raises(KeyError, match="absent"):
        found["absent"]
