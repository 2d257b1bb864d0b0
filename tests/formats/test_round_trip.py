"""With no pass, what is written equals what was read."""

import pytest
from graphs import ENTRIES, FLOAT, GRAPH, MODEL, X, binary, const, function, inner, meta_graph, node, save, signature

import tfacts
from tfacts.formats.messages import new_message
from tfacts.formats.source import origin_of
from tfacts.formats.writer import export_message

UNKNOWN_FIELD = b"\xf8\x07\x2a"  # number 127
EVERY_ATTRIBUTE = node(
    "odd",
    "MyOp",
    "c:0",
    "^c",
    text='s: "a\\000\\377"',
    number="i: -3",
    real="f: 0.1",
    infinite="f: inf",
    flag="b: false",
    type="type: DT_HALF_REF",
    shape="shape { dim { size: -1 } dim { size: 0 } }",
    rank="shape { unknown_rank: true }",
    scalar="shape {}",
    callee='func { name: "g" attr { key: "n" value { i: 1 } } }',
    hole='placeholder: "T"',
    nothing="",
    empty="list {}",
    reals="list { f: 1.5 f: 2 }",
    shapes="list { shape {} shape { dim { size: 2 } } }",
    tensors='list { tensor { dtype: DT_STRING tensor_shape {} string_val: "x" } }',
)


def read(path, kind="SavedModel"):
    return new_message(kind).FromString(path.read_bytes())


def test_a_saved_model_carries_over_whole(tmp_path):
    extras = 'collection_def { key: "notes" value { bytes_list { value: "\\377" } } } object_graph_def { nodes {} }'
    folder = save(tmp_path / "my model", meta_graph(const("c"), tag="other") + meta_graph(GRAPH, ENTRIES + extras))
    model = read(folder / "saved_model.pb")
    graph = model.meta_graphs[1].graph_def
    for part in (model, model.meta_graphs[1], graph, graph.node[0], graph.library, graph.library.function[0]):
        part.MergeFromString(UNKNOWN_FIELD)
    (folder / "saved_model.pb").write_bytes(model.SerializeToString())
    files = ["variables/variables.index", "assets/wörter.txt", "assets.extra/warmup", "fingerprint.pb"]
    for name in files:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(name)

    tfacts.load(folder).save(tmp_path / "same")
    assert read(tmp_path / "same/saved_model.pb") == model
    assert [(tmp_path / "same" / name).read_text() for name in files] == files

    tfacts.load(folder).rewrite("tfrt-convert-ref-variables").save(tmp_path / "changed")
    changed = read(tmp_path / "changed/saved_model.pb")
    assert changed != model and changed.meta_graphs[0] == model.meta_graphs[0]
    assert changed.SerializeToString().count(UNKNOWN_FIELD) == 6
    assert [name for name in files if not (tmp_path / "changed" / name).exists()] == ["fingerprint.pb"]


@pytest.mark.parametrize("kind", ["SavedModel", "GraphDef"])
def test_a_graph_that_is_kept_as_bytes_is_the_same_graph(tmp_path, monkeypatch, kind):
    graph = const("c", " ".join(f"float_val: {n}" for n in range(200)), shape=[200]) + GRAPH
    text = meta_graph(const("c"), tag="other") + meta_graph(graph, ENTRIES) if kind == "SavedModel" else graph
    file = tmp_path / "in" / ("saved_model.pb" if kind == "SavedModel" else "graph.pb")
    file.parent.mkdir()
    file.write_bytes(binary(text, kind))
    parsed = tfacts.load(file)
    monkeypatch.setattr("tfacts.formats.models._LEAST_SAVED_BYTES", -(10**6))
    model = tfacts.load(file)
    origin = origin_of(model._module)
    assert model.check() == parsed.check() and model.to_mlir() == parsed.to_mlir()
    assert not origin.graph_in(origin.outline).node and "message" not in vars(origin)
    assert export_message(model._module, kind) == read(file, kind)


def test_a_graph_keeps_its_own_spelling(tmp_path):
    body = inner("both", "IdentityN", "x", "x", T=f"list {{ {FLOAT} {FLOAT} }}")
    body += inner("sum", "AddN", "both:output", "^x", T=FLOAT, N="i: 2") + inner(
        "both:output", "Neg", "both:1", T=FLOAT
    )
    text = const("c", shape=[500]) + EVERY_ATTRIBUTE + function("g", {"x": FLOAT}, {"y": "sum:sum"}, body)
    text = text.replace("ret {", 'ret { key: "stray" value: "x" } ret {')
    (tmp_path / "in.pb").write_bytes(binary(text, "GraphDef"))
    tfacts.load(tmp_path / "in.pb").rewrite("clear-devices").save(tmp_path / "out.pb")
    assert read(tmp_path / "out.pb", "GraphDef") == read(tmp_path / "in.pb", "GraphDef")


@pytest.mark.parametrize(
    "constant",
    [
        const("c", "float_val: 1e-8 float_val: nan", shape=[2]),
        const("c", "float_val: 1 float_val: 2", shape=[300]),
        const("c", "half_val: 15360 half_val: 64512", "HALF", [2]),
        const("c", "half_val: 16329", "BFLOAT16", [4]),
        const("c", "bool_val: true bool_val: false", "BOOL", [2]),
        const("c", "scomplex_val: 1 scomplex_val: -2", "COMPLEX64"),
        const("c", "int64_val: -9007199254740993", "INT64"),
        const("c", "int_val: 255", "UINT8"),
        const("c", 'string_val: "0x" string_val: "\\""', "STRING", [2]),
        const("c", "int_val: 3", "QINT8"),
        const("c", "", shape=[0, 2]),
    ],
)
def test_mlir_of_a_graph_can_be_written_as_a_graph(tmp_path, constant):
    typed = "node { name: 't' op: 'NoOp' experimental_type { type_id: TFT_PRODUCT args { type_id: TFT_VAR s: 'x' } } }"
    (tmp_path / "in.pbtxt").write_text(constant + EVERY_ATTRIBUTE + typed + GRAPH + "versions { producer: 9 }")
    text = tfacts.load(tmp_path / "in.pbtxt").to_mlir()
    tfacts.parse(text).save(tmp_path / "out.pb", to="graphdef")
    assert tfacts.load(tmp_path / "out.pb").to_mlir() == text


def test_text_stays_text_unless_the_name_says_otherwise(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/saved_model.pbtxt").write_text(MODEL)
    tfacts.load(tmp_path / "model").save(tmp_path / "copy")
    assert [each.name for each in (tmp_path / "copy").iterdir()] == ["saved_model.pbtxt"]
    assert binary((tmp_path / "copy/saved_model.pbtxt").read_text()) and tfacts.load(tmp_path / "copy").to_mlir()
    tfacts.load(tmp_path / "model").save(tmp_path / "graph.pb", to="graphdef")
    assert read(tmp_path / "graph.pb", "GraphDef") == new_message("GraphDef").FromString(binary(GRAPH, "GraphDef"))


def test_text_would_lose_unknown_fields(tmp_path):
    (tmp_path / "in.pb").write_bytes(binary(const("c"), "GraphDef") + UNKNOWN_FIELD)
    with pytest.raises(tfacts.RewriteRefused, match="text would lose them"):
        tfacts.load(tmp_path / "in.pb").save(tmp_path / "out.pbtxt")
    assert [each.name for each in tmp_path.iterdir()] == ["in.pb"]


def test_a_graph_becomes_a_saved_model_with_the_named_signature(tmp_path):
    (tmp_path / "in.pbtxt").write_text(GRAPH)
    with pytest.raises(tfacts.RewriteRefused, match="needs a signature"):
        tfacts.load(tmp_path / "in.pbtxt").save(tmp_path / "out", to="saved-model")
    model = tfacts.load(tmp_path / "in.pbtxt", inputs=["x"], outputs=["predict:0"], init=["assign", "NoOp"])
    model.save(tmp_path / "out", to="saved-model")
    (written,) = read(tmp_path / "out/saved_model.pb").meta_graphs
    served = written.signature_def["serving_default"]
    assert written.meta_info_def.tags == ["serve"]
    assert (served.inputs["x"].name, served.outputs["predict"].name, served.inputs["x"].dtype) == (
        "x:0",
        "predict:0",
        1,
    )
    assert written.collection_def["saved_model_main_op"].node_list.value == [written.graph_def.node[-1].name]
    assert written.graph_def.node[-1].input == ["^assign", "^NoOp"]


def test_a_meta_graph_stays_one(tmp_path):
    data = binary(f"graph_def {{ {const('c')} }} {signature('s', {}, {'y': 'c:0'})}", "MetaGraphDef")
    (tmp_path / "in.meta").write_bytes(data)
    tfacts.load(tmp_path / "in.meta").save(tmp_path / "out.meta")
    assert read(tmp_path / "out.meta", "MetaGraphDef") == read(tmp_path / "in.meta", "MetaGraphDef")


def test_a_gradient_stays_unless_its_function_goes(tmp_path):
    text = X + function("g", {"x": FLOAT}, {"y": "x"}, "")
    text += 'library { gradient { function_name: "g" gradient_func: "g" } gradient { function_name: "Op" gradient_func: "h" } }'
    (tmp_path / "in.pb").write_bytes(binary(text, "GraphDef"))
    model = tfacts.load(tmp_path / "in.pb", outputs=["x"])
    for name, passes, kept in (("same.pb", [], ["g", "Op"]), ("pruned.pb", ["prune-unreachable"], ["Op"])):
        model.rewrite(*passes).save(tmp_path / name)
        assert [each.function_name for each in read(tmp_path / name, "GraphDef").library.gradient] == kept
