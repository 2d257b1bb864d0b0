import pytest
from graphs import FLOAT, GRAPH, INT, MODEL, STRING, const, function, inner, meta_graph, node, save, signature
from support import constant, functions, model

import tfacts

INITIALIZER = "__tf_saved_model_session_initializer_"


def served(tmp_path, graph, rest):
    return tfacts.load(save(tmp_path, meta_graph(graph, rest))).rewrite(pipeline="serving")


def test_serving_gives_a_hoisted_function_for_each_entry_point(tmp_path):
    assert functions(tfacts.load(save(tmp_path, MODEL)).rewrite(pipeline="serving")) == {
        "_tfrt_resource_init": [
            "tf.VarHandleOp",
            "tf._TfrtSetResource",
            "tf.VarHandleOp",
            "tf.ReadVariableOp",
            "tf._TfrtSetResource",
        ],
        "bump": ["tf._TfrtGetResource", "tf.AssignVariableOp", "tf.Identity"],
        "predict": ["tf._TfrtGetResource", "tf.AddV2"],
        f"{INITIALIZER}assign": ["tf.VarHandleOp", "tf.RestoreV2", "tf.AssignVariableOp"],
        f"{INITIALIZER}NoOp": ["tf.NoOp"],
    }


def test_the_summary_says_what_the_passes_did(cli, tmp_path):
    summary = cli("rewrite", save(tmp_path, MODEL), "--pipeline", "serving").stderr.splitlines()
    assert summary[0].startswith("tfg-complete-nodes: filled in ")
    assert summary[-1].startswith("tfrt-lower-tf-savedmodel: hoisted 3 op(s); exported 4 function(s)")


def test_a_private_table_stays_one_table_and_is_filled_from_its_asset(tmp_path):
    graph = (
        node("words", "HashTableV2", key_dtype=STRING, value_dtype="type: DT_INT64")
        + const("file", 'string_val: "/where/it/was/exported"', "STRING")
        + node("fill", "InitializeTableFromTextFileV2", "words", "file", key_index="i: -2", value_index="i: -1")
        + node("size", "LookupTableSizeV2", "words")
    )
    rest = signature("s", {}, {"n": "size"}) + signature("__saved_model_init_op", {}, {"__saved_model_init_op": "fill"})
    text = served(
        tmp_path, graph, rest + 'asset_file_def { tensor_info { name: "file:0" } filename: "w.txt" }'
    ).to_mlir()
    assert text.count('shared_name = "words"') == 2
    assert 'tf.resource_name = "__tf_saved_model_asset_w.txt"' in text
    assert "/where/it/was/exported" not in text


def test_a_fed_tensor_cuts_off_what_computes_it_and_a_fetched_reference_is_read(tmp_path):
    rest = signature("s", {"b": "bumped:0"}, {"b": "bumped:0", "c": "count:0"})
    assert functions(served(tmp_path, GRAPH, rest))["s"] == ["tf._TfrtGetResource", "tf.ReadVariableOp"]


def test_a_v1_loop_becomes_a_while(tmp_path):
    graph = "".join(
        [
            const("start", "int_val: 0", "INT32"),
            node("enter", "Enter", "start", T=INT, frame_name='s: "loop"'),
            node("merge", "Merge", "enter", "next", T=INT, N="i: 2"),
            node("less", "Less", "merge", "merge", T=INT),
            node("cond", "LoopCond", "less"),
            node("switch", "Switch", "merge", "cond", T=INT),
            node("next", "NextIteration", "switch:1", T=INT),
            node("exit", "Exit", "switch", T=INT),
        ]
    )
    rewritten = served(tmp_path, graph, signature("s", {}, {"n": "exit:0"}))
    assert functions(rewritten)["s"] == ["tf._TfrtGetResource", "tf.While"]
    assert not rewritten.diagnostics


def test_a_stateless_branch_gets_its_name_in_the_tf_dialect(tmp_path):
    branches = dict.fromkeys(("then_branch", "else_branch"), 'func { name: "neg" }')
    types = {"Tcond": FLOAT, "Tin": f"list {{ {FLOAT} }}", "Tout": f"list {{ {FLOAT} }}"}
    graph = node("x", "Placeholder", dtype=FLOAT) + node("y", "StatelessIf", "x", "x", **types, **branches)
    graph += function(
        "neg", {"x": FLOAT}, {"y": "n:y:0"}, inner("n", "Neg", "x", T=FLOAT) + inner("unused", "Abs", "x", T=FLOAT)
    )
    rewritten = served(tmp_path, graph, signature("s", {"x": "x"}, {"y": "y"}))
    assert functions(rewritten) == {"_tfrt_resource_init": [], "s": ["tf.If"], "neg": ["tf.Neg"]}
    assert "is_stateless = true" in rewritten.to_mlir()


def test_tpu_merges_the_nodes_of_a_cluster(tmp_path):
    cluster = {"T": FLOAT, "_tpu_replicate": 's: "c"'}
    (tmp_path / "g").write_text(const("x") + node("a", "Neg", "x", **cluster) + node("b", "Abs", "a", **cluster))
    text = tfacts.load(tmp_path / "g").rewrite(pipeline="tpu").to_mlir()
    assert (text.count("tf_executor.island"), text.count('_replication_info = "c"')) == (2, 2)


def calls(name, callee, attributes="", visibility="private"):
    body = f'%y = "tf.PartitionedCall"(%x) {{f = @{callee}{attributes}}} : (!f) -> !f'
    return f"func.func {visibility} @{name}(%x: !f) -> !f {{ {body}\n return %y : !f }}\n"


LEAF = 'func.func private @leaf(%x: tensor<*xf32>) -> tensor<*xf32> { %y = "tf.Neg"(%x) : (tensor<*xf32>) -> tensor<*xf32>\n return %y : tensor<*xf32> }'


@pytest.mark.parametrize(
    ("callee", "expected"),
    [
        (calls("g", "leaf"), {"f": ["tf.Neg", "tf.Cast"]}),
        (calls("g", "leaf", ", _XlaMustCompile = true"), {"f": ["tf.PartitionedCall"], "leaf": ["tf.Neg"]}),
        (calls("g", "g"), {"f": ["tf.PartitionedCall"], "g": ["tf.PartitionedCall"]}),
    ],
    ids=["chain", "compiled", "recursive"],
)
def test_inlining_and_dead_symbols(callee, expected):
    assert functions(model(calls("f", "g", visibility="") + callee + LEAF).rewrite("inline", "symbol-dce")) == expected


def test_inlining_a_long_chain_and_passing_on_the_device():
    chain = "".join(calls(f"g{n}", f"g{n + 1}") for n in range(1500))
    end = f"func.func private @g1500(%x: !f) -> !f {{ {constant('%c')}\n return %c : !f }}"
    rewritten = model(calls("f", "g0", ', device = "/gpu:0"', "") + chain + end).rewrite("inline", "symbol-dce")
    assert functions(rewritten) == {"f": ["tf.Const"]}
    assert '{device = "/gpu:0"}' in rewritten.to_mlir()


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        ({"add": [], "y": ["^add"]}, ["tf.AssignAddVariableOp", "tf.ReadVariableOp", "tf.Neg"]),
        ({"add": ["^y"], "y": []}, ["tf.ReadVariableOp", "tf.Neg", "tf.AssignAddVariableOp"]),
    ],
)
def test_a_user_of_a_reference_variable_sees_the_updates_before_it(tmp_path, order, expected):
    graph = (
        node("c", "VariableV2", dtype=FLOAT, shape="shape {}") + node("c/read", "Identity", "c", T=FLOAT) + const("one")
    )
    graph += node("add", "AssignAdd", "c", "one", *order["add"], T=FLOAT) + node(
        "y", "Neg", "c/read", *order["y"], T=FLOAT
    )
    graph += node("out", "Identity", "y", "^add", T=FLOAT)
    assert functions(served(tmp_path, graph, signature("s", {}, {"y": "out"})))["s"][-4:-1] == expected


def test_a_graph_without_entry_points_or_with_an_unfed_placeholder_gets_a_warning(tmp_path):
    (tmp_path / "g").write_text(node("x", "Placeholder", dtype=FLOAT) + node("y", "Neg", "x", T=FLOAT))

    def warnings(**selection):
        return [
            each.message for each in tfacts.load(tmp_path / "g", **selection).rewrite(pipeline="serving").diagnostics
        ]

    assert "--output" in warnings()[0]
    assert warnings(outputs=["y"]) == ["'main' needs this placeholder, and does not feed it"]
    assert warnings(outputs=["y"], inputs=["x"]) == []


@pytest.mark.parametrize("output", ["saved_model.pb", "copy", "new.pbtxt"])
def test_text_is_never_written_over_a_model(cli, tmp_path, output):
    before = (save(tmp_path, MODEL) / "saved_model.pb").read_bytes()
    (tmp_path / "copy").write_bytes(before)
    assert cli("rewrite", tmp_path, "-o", tmp_path / output).returncode == 2
    assert {path.read_bytes() for path in tmp_path.iterdir()} == {before}


def test_a_saved_model_can_be_asked_what_the_pipeline_would_hoist(cli, tmp_path):
    assert "read@add_bias" in cli("query", save(tmp_path, MODEL), "hoistable", "--pipeline", "serving").stdout
    assert " holds" in cli("why", tmp_path, 'hoistable("read")', "--pipeline", "serving").stdout


@pytest.mark.parametrize("kind", ["Placeholder", "PlaceholderV2"])
def test_a_control_edge_from_a_fed_placeholder_does_not_run_it(tmp_path, kind):
    (tmp_path / "g").write_text(node("x", kind, dtype=FLOAT, shape="shape {}") + node("y", "Neg", "x", "^x", T=FLOAT))
    lowered = tfacts.load(tmp_path / "g", inputs=["x"], outputs=["y"]).rewrite(pipeline="serving")
    assert (functions(lowered)["main"], list(lowered.diagnostics)) == (["tf.Neg"], [])
