"""The names that a person knows resources by, and the keys that pair them across exports."""

import pytest
from graphs import STRING, const, meta_graph, node, save
from objects import Keras, Table, Weight, export
from served import FIND, SERVE, X, table

import tfacts

UUID = "hash_table_47a0aa13-e01d-406d-adc2-b0bd22cf35e7"


def labels(path, relation="resource_label"):
    model = tfacts.load(path)
    rows = model.query(relation).rows
    assert len(rows) == len(dict(rows)) == len(set(dict(rows).values())) == len(model.query("resource").rows)
    return dict(rows)


def test_made_up_names_give_way_to_attributes(tmp_path):
    root = {"encoder": {"lookup": Table("11", "scope"), "scale": Weight("Variable_1")}, "w": Weight("kernel")}
    expected = {"11": "encoder.lookup", "Variable_1": "encoder.scale", "kernel": "kernel"}
    assert labels(export(tmp_path, root)) == expected


def test_labels_need_no_checkpoint(tmp_path):
    assert labels(export(tmp_path, {"scale": Weight("Variable")}, weights=False)) == {"Variable": "scale"}


def test_a_repeated_name_gives_way_unless_the_path_says_less(tmp_path):
    root = {
        "a": {"w": Weight("w")},
        "b": {"w": Weight("w_1", "w")},
        "variables": {"0": Weight("dense/bias")},
        "weights": {"0": Weight("dense/bias_1", "dense/bias")},
    }
    expected = {"w": "a.w", "w_1": "b.w", "dense/bias": "dense/bias", "dense/bias_1": "dense/bias_1"}
    assert labels(export(tmp_path, root)) == expected


def test_a_keras_2_layer_lends_its_name(tmp_path):
    inner = Keras("string_lookup", {"lookup_table": Table("12"), "token_counts": Table("table_3")})
    root = {
        "layer-0": Keras("country", {"lookup_table": Table("11")}),
        "layer-1": Keras("text", {"_lookup_layer": inner}),
    }
    assert labels(export(tmp_path, root)) == {"11": "country", "12": "text", "table_3": "text.token_counts"}


@pytest.mark.parametrize("metadata", [b"\xff\xff", b"\x0a\x05\x10\x01\x2a\x01{", b"\x0a\x05\x10\x01\x2a\x017"])
def test_damaged_keras_metadata_is_passed_over(tmp_path, metadata):
    export(tmp_path, {"layer-0": Keras("country", {"lookup_table": Table("11", "model/scope")})})
    (tmp_path / "keras_metadata.pb").write_bytes(metadata)
    assert labels(tmp_path) == {"11": "scope"}


def test_keras_metadata_outside_the_folder_is_not_quoted(tmp_path):
    model = export(tmp_path / "model", {"layer-0": Keras("secret", {"lookup_table": Table("11")})})
    (model / "keras_metadata.pb").rename(tmp_path / "outside")
    (model / "keras_metadata.pb").symlink_to(tmp_path / "outside")
    assert labels(model) == {"11": "hash_table"}


def test_scopes_name_what_keras_3_only_lists(tmp_path):
    tables = [Table("1", "m/country"), Table("2", "m/a/lookup"), Table("3", "m/b/lookup"), Table("4"), Table("5")]
    found = labels(export(tmp_path, {"_misc_assets": dict(enumerate(tables))}))
    assert list(found.values()) == ["country", "m/a/lookup", "m/b/lookup", "hash_table #1", "hash_table #2"]


def test_a_label_never_takes_another_name(tmp_path):
    root = {"w": Weight("Variable"), "other": Weight("w"), "11": Table("12"), "x": Table("11")}
    assert labels(export(tmp_path, root)) == {"Variable": "Variable", "w": "w", "12": "12", "11": "x"}


@pytest.mark.parametrize(
    ("name", "shared", "label"),
    [
        ("t", "words", "words"),
        ("t", UUID, "t"),
        ("input_layer/colour_lookup/hash_table/hash_table", UUID, "colour_lookup"),
        ("hash_table_1", "hash_table_/tmp/x/words.txt_-2_-1", "words.txt"),
    ],
)
def test_a_tf1_table_is_named_by_its_node_or_its_asset(tmp_path, name, shared, label):
    graph = X + table(name, shared=shared) + FIND.replace('"t"', f'"{name}"').replace('"y"', '"hash_table_Lookup"')
    graph += const("file", 'string_val: "/tmp/x/words.txt"', "STRING") + node("y", "Identity", "x", T=STRING)
    graph += node("fill", "InitializeTableFromTextFileV2", name, "file", key_index="i: -2", value_index="i: -1")
    rest = (
        SERVE.replace("y:0", "hash_table_Lookup:0")
        + 'asset_file_def { tensor_info { name: "file:0" } filename: "words.txt" }'
    )
    assert labels(save(tmp_path, meta_graph(graph, rest))) == {shared: label}


def test_a_global_tensor_is_named_as_it_is_exported():
    model = tfacts.parse("""module attributes {tf_saved_model.semantics} {
      "tf_saved_model.global_tensor"() {sym_name = "__sm_node1__v", tf_saved_model.exported_names = ["v"],
        type = tensor<f32>, value = dense<0.0> : tensor<f32>} : () -> ()
    }""")
    assert list(model.query("resource_label").rows) == [("__sm_node1__v", "v")]


def keras_3(folder, weights, tables):
    return export(folder, {"variables": dict(enumerate(map(Weight, weights))), "_misc_assets": dict(enumerate(tables))})


def test_identities_survive_the_counters_of_keras_and_a_new_layer(tmp_path):
    old = keras_3(
        tmp_path / "a", ["dense/w", "dense_1/w", "head/w"], [Table("7", "m/lookup"), Table("9", "m/lookup_1")]
    )
    new = keras_3(
        tmp_path / "b",
        ["norm/w", "dense_9/w", "dense_10/w", "head/w"],
        [Table("30", "m_1/city"), Table("31", "m_1/lookup_2"), Table("32", "m_1/lookup_3")],
    )
    later = {identity: name for name, identity in labels(new, "resource_identity").items()}
    pairs = {name: later[identity] for name, identity in labels(old, "resource_identity").items()}
    assert pairs == {"dense/w": "dense_9/w", "dense_1/w": "dense_10/w", "head/w": "head/w", "7": "31", "9": "32"}
