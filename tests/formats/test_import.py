import pytest
from graphs import ENTRIES, FLOAT, GRAPH, MODEL, binary, const, function, inner, meta_graph, node, save, signature

import tfacts


def graph(tmp_path, text, **selection):
    (tmp_path / "g").write_bytes(binary(text, "GraphDef"))
    return tfacts.load(tmp_path / "g", **selection)


def rows(model, relation):
    return {tuple(getattr(cell, "name", cell) for cell in row) for row in model.query(relation).rows}


def test_entry_points_decide_what_is_read_only(tmp_path):
    model = tfacts.load(save(tmp_path, MODEL))
    assert {row[1:] for row in rows(model, "entry_point")} == {
        ("predict", "request"),
        ("bump", "request"),
        ("assign", "load"),
        ("NoOp", "load"),
    }
    assert rows(model, "read_only") == {("bias",)}


def test_results_name_the_node_and_its_function(tmp_path):
    ops = [op for op, resource in tfacts.load(save(tmp_path, MODEL)).query("reads").rows if resource == "bias"]
    assert str(ops[-1]) == f'tfg.ReadVariableOp "read" at {tmp_path}/saved_model.pb:read@add_bias'


def test_the_printed_module_is_the_same_model(tmp_path):
    model = tfacts.load(save(tmp_path, MODEL))
    again = tfacts.parse(model.to_mlir())
    assert again.to_mlir() == model.to_mlir()
    assert rows(again, "runs") == rows(model, "runs")


def test_every_way_to_name_the_model(tmp_path):
    expected = tfacts.load(save(tmp_path / "versions" / "10", MODEL)).to_mlir()
    save(tmp_path / "versions" / "9", meta_graph(const("old")))
    (tmp_path / "versions" / "11").mkdir()
    (tmp_path / "text").mkdir()
    (tmp_path / "text" / "saved_model.pbtxt").write_text(f"# exported\n{MODEL}", encoding="utf-16", newline="\r\n")
    (tmp_path / "wrongly named.mlir").write_bytes(binary(MODEL))
    meta = f"graph_def {{ {GRAPH} }} {ENTRIES}"
    (tmp_path / "model.meta").write_bytes(binary(meta, "MetaGraphDef"))
    (tmp_path / "meta.txt").write_text(meta)
    for name in ("versions", "versions/10/saved_model.pb", "text", "wrongly named.mlir", "model.meta", "meta.txt"):
        assert tfacts.load(tmp_path / name).to_mlir() == expected, name


def test_tags_choose_a_meta_graph(tmp_path):
    save(tmp_path, meta_graph(const("for_training"), tag="train") + meta_graph(const("for_serving")))
    assert "for_serving" in tfacts.load(tmp_path).to_mlir()
    assert "for_training" in tfacts.load(tmp_path, tags=["train"]).to_mlir()
    with pytest.raises(tfacts.InputError, match="use --tags 'train' or --tags 'serve'"):
        tfacts.load(tmp_path, tags=["gpu"])


@pytest.mark.parametrize(
    "init",
    [
        signature("__saved_model_init_op", {}, {"__saved_model_init_op": "train"}),
        'collection_def { key: "saved_model_main_op" value { node_list { value: "train" } } }',
        'collection_def { key: "legacy_init_op" value { node_list { value: "train" } } }',
    ],
)
def test_spellings_of_the_init_op(tmp_path, init):
    assert rows(tfacts.load(save(tmp_path, meta_graph(GRAPH, init))), "entry_point") == {
        ("init train", "train", "load")
    }


@pytest.mark.parametrize(
    "spelling",
    [
        "asset_file_def { ASSET }",
        'collection_def { key: "saved_model_assets" value { any_list { value { [type.googleapis.com/tensorflow.AssetFileDef] { ASSET } } } } }',
    ],
)
def test_spellings_of_assets(tmp_path, spelling):
    declared = spelling.replace("ASSET", 'tensor_info { name: "path:0" } filename: "../words.txt"')
    assert rows(tfacts.load(save(tmp_path, meta_graph(GRAPH, declared))), "asset") == {
        ('tfg.Const "path"', "../words.txt")
    }


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        ({}, set()),
        ({"outputs": ["predict"], "init": ["assign"]}, {"bias", "count"}),
        ({"outputs": ["bumped:0"]}, {"bias"}),
        ({"outputs": ["bumped:0"], "inputs": ["bumped"]}, {"bias", "count"}),
        ({"outputs": ["train"]}, {"count"}),
    ],
)
def test_a_graph_is_entered_where_the_user_says(tmp_path, selection, expected):
    assert {name for (name,) in rows(graph(tmp_path, GRAPH, **selection), "read_only")} == expected


def test_flags_of_the_command_line(cli, tmp_path):
    (tmp_path / "g.pbtxt").write_text(GRAPH)
    done = cli(
        "query", tmp_path / "g.pbtxt", "read_only", "--input", "x", "--output", "predict,bumped", "--init", "assign"
    )
    assert done.stdout.split()[2:] == ["bias"]


@pytest.mark.parametrize(
    ("constant", "text"),
    [
        (const("c", "float_val: 0.1"), "dense<1.000000e-01> : tensor<f32>"),
        (const("c", "int_val: 1 int_val: -2", "INT8", [3]), "dense<[1, -2, -2]> : tensor<3xi8>"),
        (const("c", "", "INT64", [2, 2]), "dense<0> : tensor<2x2xi64>"),
        (const("c", r'tensor_content: "\001\000"', "BOOL", [2]), "dense<[true, false]> : tensor<2xi1>"),
        (const("c", "half_val: 15360", "HALF"), "dense<1.000000e+00> : tensor<f16>"),
        (const("c", "scomplex_val: 1 scomplex_val: 2", "COMPLEX64"), "dense<(1.000000e+00,2.000000e+00)>"),
        (const("c", r'string_val: "a\377" string_val: ""', "STRING", [2]), r'dense<["a\FF", ""]>'),
        (const("c", "int_val: 1 int_val: 2", "UINT8", [101]), f'dense<"0x01{"02" * 100}"> : tensor<101xui8>'),
        (const("c", "float_val: 0", shape=[10**6, 10**6]), "dense<0.000000e+00> : tensor<1000000x1000000xf32>"),
        (const("c", "int_val: 3", "QINT8"), '#tf_type<tensor_proto : "0x'),
    ],
)
def test_constants(tmp_path, constant, text):
    assert f"value = {text}" in graph(tmp_path, constant).to_mlir()


def test_a_large_constant_is_not_read_until_it_is_printed(tmp_path):
    model = graph(tmp_path, const("c", f'tensor_content: "{"abcd" * 999}efgh"', shape=[1000]))
    assert ('tfg.Const "c"', "value", "dense<...> : tensor<1000xf32>") in rows(model, "attribute")
    assert "6162636465666768" in model.to_mlir()


def test_custom_ops_devices_versions_and_unknown_attributes_are_kept(tmp_path):
    text = (
        'node { name: "mine" op: "MyOp" device: "/gpu:1" attr { key: "odd key" value { list { f: 0.5 } } } }'
        + node("user", "Neg", "mine:1", T=FLOAT)
        + function("f", {}, {"y": "mine:second:0"}, inner("mine", "MyOp"))
        + "versions { producer: 7 bad_consumers: 3 }"
    )
    printed = graph(tmp_path, text).to_mlir()
    assert (
        'MyOp device("/gpu:1") name("mine") {"odd key" = [5.000000e-01 : f32]} : () -> (!tf_type.tensor, tensor<*xf32>)'
        in printed
    )
    assert "producer = 7, min_consumer = 0, bad_consumers = [3]" in printed
    assert '_tfacts_results = ["second:0"]' in printed


@pytest.mark.parametrize("name", ["plain", "condition", "f<lambda>", "Addons>Mine"])
def test_a_node_may_be_named_after_any_function(tmp_path, name):
    model = graph(tmp_path, const("c") + node("y", name, "c") + function(name, {"x": FLOAT}, {"y": "x"}, ""))
    assert len(rows(tfacts.parse(model.to_mlir()), "call_operand")) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (const("one") + node("n", "Neg", "ones", T=FLOAT), "g:n: error: there is no node 'ones'; did you mean 'one'?"),
        (const("c") + node("n", "Neg", "c:1", T=FLOAT), "g:n: error: 'c:1' is not an output of that Const node"),
        (const("c") + const("c"), "g:c: error: two nodes have this name"),
    ],
)
def test_a_broken_graph_is_refused_at_its_node_when_it_is_written(tmp_path, text, message):
    with pytest.raises(tfacts.InputError) as raised:
        graph(tmp_path, text).save(tmp_path / "out.pb")
    assert message in str(raised.value)
