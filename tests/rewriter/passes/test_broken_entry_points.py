"""What passes make of a model whose signatures, init op or assets are wrong, and the passes that mend those."""

import pytest
from graphs import FLOAT, INT, X, const, fetching, floats, meta_graph, node, node_list, reference, save, signature

import tfacts
from tfacts.formats.messages import new_message
from tfacts.rewriter import known_passes

INIT = "__saved_model_init_op"
TABLE = (
    node("table", "HashTableV2", key_dtype=INT, value_dtype=FLOAT, shared_name='s: "words"')
    + const("keys", "int_val: 1", "INT32", [1])
    + const("values", shape=[1])
    + node("fill", "LookupTableImportV2", "table", "keys", "values", Tin=INT, Tout=FLOAT)
    + node("found", "LookupTableFindV2", "table", "keys", "x", Tin=INT, Tout=FLOAT)
)
GRAPH = X + floats("y", "Neg", "x") + node("nothing", "NoOp") + const("path", 'string_val: "a"', "STRING")
SERVE, RUNS_NOTHING = fetching("y:0"), node_list("legacy_init_op", "nothing")
MISNAMED = node("_unreached", "NoOp")
MENDING = {"copy-fed-outputs", "correct-signature-dtypes", "drop-repeated-assets", "redeclare-init-op"}
DESCRIBING = {"tf-shape-inference"}  # It declares the shapes of outputs, in a broken signature too.


def asset(tensor, filename="a"):
    return f'asset_file_def {{ tensor_info {{ name: "{tensor}" }} filename: "{filename}" }}'


def read(folder):
    return new_message("SavedModel").FromString((folder / "saved_model.pb").read_bytes()).meta_graphs[0]


def errors(folder):
    return {finding.rule for finding in tfacts.load(folder).check().findings if finding.severity == "error"}


BROKEN = {
    "input": signature("broken", {"x": "gone:0"}, {"y": "y:0"}),
    "output": signature("broken", {"x": "x:0"}, {"y": "gone:0", "z": "y:3", "empty": ""}),
    "no outputs": signature("broken", {"x": "x:0"}, {}),
    "dtype": signature("broken", {"x": ("x:0", "INT32", [-1, 2])}, {"y": "y:0"}, 'method_name: "mine"'),
    "twice": signature("broken", {"a": "x:0", "b": "x:0"}, {"y": "x:0"}),
    "sparse": signature("broken", {}, {}, 'outputs { key: "s" value { coo_sparse { values_tensor_name: "y:0" } } }'),
    "init key": signature(INIT, {}, {"op": "nothing"}),
    "init op": node_list("legacy_init_op", "init_op"),
    "two init ops": node_list("legacy_init_op", "nothing", "fill"),
    "assets": asset("path:0") + asset("path:0", "b") + asset("gone:0") + RUNS_NOTHING,
    "stale saver": 'saver_def { filename_tensor_name: "gone:0" restore_op_name: "restore" }',
}


@pytest.mark.parametrize("fault", BROKEN)
def test_a_pass_refuses_or_keeps_what_is_broken(tmp_path, fault):
    graph = GRAPH + TABLE + reference("w") + floats("z", "Mul", "w", "found")
    folder = save(tmp_path / "in", meta_graph(graph, fetching("y:0", "z:0") + BROKEN[fault]))
    model, before = tfacts.load(folder), read(folder)
    assert tfacts.parse(model.to_mlir()).to_mlir() == model.to_mlir()
    model.save(tmp_path / "same")
    assert read(tmp_path / "same") == before
    for name in (
        name for name, each in known_passes().items() if each.has_graph_form and name not in MENDING | DESCRIBING
    ):
        try:
            model.rewrite(name).save(tmp_path / name)
        except tfacts.RewriteRefused as error:
            assert "cannot tell what this model runs" in str(error) and fault != "stale saver"
            continue
        after = read(tmp_path / name)
        if name == "drop-training" and fault == "stale saver":
            after.saver_def.ClearField("save_tensor_name")
        assert (after.saver_def, list(after.asset_file_def)) == (before.saver_def, list(before.asset_file_def))
        for held in ("signature_def", "collection_def"):
            for key in {"broken", INIT, "legacy_init_op"} & set(getattr(before, held)):
                assert getattr(after, held)[key] == getattr(before, held)[key], name


def test_a_pipeline_refuses_a_missing_tensor_but_not_a_stale_saver(tmp_path):
    stale = tfacts.load(save(tmp_path / "a", meta_graph(GRAPH, SERVE + BROKEN["stale saver"])))
    assert "tf.Neg" in stale.rewrite(pipeline="serving").to_mlir()
    with pytest.raises(tfacts.RewriteRefused, match="no node or tensor 'gone:0'"):
        tfacts.load(save(tmp_path / "b", meta_graph(GRAPH, SERVE + BROKEN["input"]))).rewrite(pipeline="serving")


def test_text_may_not_lose_or_invent_a_missing_name(tmp_path):
    text = tfacts.load(save(tmp_path, meta_graph(GRAPH, fetching("gone:0")))).to_mlir()
    with pytest.raises(tfacts.InputError, match="no node or tensor 'gone:0'"):
        tfacts.parse(text.replace('missing = ["gone:0"], ', ""))
    with pytest.raises(tfacts.InputError, match="lists 'y:0' as missing"):
        tfacts.parse(text.replace("gone:0", "y:0"))


def test_pruning_keeps_an_output_of_the_init_signature_that_is_not_run(rewrite):
    written = rewrite(
        GRAPH + TABLE, SERVE + signature(INIT, {}, {INIT: "nothing", "more": "fill"}), "prune-unreachable"
    )
    assert "fill" in written.nodes and "found" not in written.nodes


@pytest.fixture
def fix(tmp_path):
    """Returns the passes that `--fix` applied, the MetaGraph that it wrote, and the rules of its errors."""

    def run(graph, rest):
        folder = save(tmp_path / "in", meta_graph(graph, rest))
        (folder / "assets").mkdir(exist_ok=True)
        for name in "ab":
            (folder / "assets" / name).write_text("")
        lines = tfacts.CheckRun([folder]).fix(tmp_path / "out", force=True)
        passes = [name for line in lines if (name := line.partition(":")[0]) in known_passes()]
        return passes, read(tmp_path / "out"), errors(tmp_path / "out")

    return run


def test_a_passed_through_input_gets_an_identity(fix):
    passes, written, left = fix(GRAPH + floats("x/Identity", "Neg", "x"), fetching("y:0", "x:0"))
    copy, outputs = written.graph_def.node[-1], written.signature_def["serving_default"].outputs
    assert (passes, left, copy.op, copy.input) == (["copy-fed-outputs"], set(), "Identity", ["x"])
    assert (outputs["y0"].name, outputs["y1"].name) == ("y:0", "x/Identity_1:0")


def test_a_signature_gets_the_dtypes_of_its_tensors(fix):
    def declared(input, output):
        return signature("serving_default", {"x": ("x:0", input, [-1, 2])}, {"y": ("y:0", output)}, 'method_name: "m"')

    passes, written, left = fix(GRAPH, declared("DOUBLE", "RESOURCE"))
    assert (passes, left) == (["correct-signature-dtypes"], set())
    assert written == fix(GRAPH, declared("FLOAT", "FLOAT"))[1]


def test_a_repeated_asset_is_dropped_and_the_object_graph_follows(fix):
    objects = "".join(f"nodes {{ asset {{ asset_file_def_index: {index} }} }}" for index in range(3))
    rest = SERVE + RUNS_NOTHING + asset("path:0") * 2 + asset("other:0", "b") + f"object_graph_def {{ {objects} }}"
    passes, written, left = fix(GRAPH + const("other", 'string_val: "b"', "STRING"), rest)
    assert (passes, left) == (["drop-repeated-assets"], set())
    files = [
        written.asset_file_def[each.asset.asset_file_def_index].filename for each in written.object_graph_def.nodes
    ]
    assert (len(written.asset_file_def), files) == (2, ["a", "a", "b"])


@pytest.mark.parametrize("init", [BROKEN["init key"], node_list("legacy_init_op", "nothing", "^nothing")], ids=len)
def test_the_init_op_is_redeclared_before_it_is_extended(fix, init):
    passes, _, left = fix(GRAPH + TABLE, fetching("found:0") + init)
    assert (passes, left) == (["redeclare-init-op", "initialize-tables"], set())


@pytest.mark.parametrize(
    "rest",
    [
        BROKEN["two init ops"],
        BROKEN["output"],
        signature(INIT, {}, {"a": "nothing", "b": "fill"}),
        asset("path:0") + asset("path:0", "b") + RUNS_NOTHING,
    ],
    ids=len,
)
def test_a_fix_never_guesses(fix, rest):
    passes, _, left = fix(GRAPH + TABLE + MISNAMED, fetching("found:0") + rest)
    assert passes == [] and "malformed-graph" in left


def test_pruning_is_tried_only_for_a_finding_that_it_removes(fix):
    assert fix(GRAPH + MISNAMED, SERVE)[::2] == (["prune-unreachable"], set())
    assert fix(GRAPH + MISNAMED + const("_z"), fetching("_z:0"))[::2] == ([], {"malformed-graph"})
    assert fix(GRAPH + MISNAMED, RUNS_NOTHING)[0] == []
    pinned = node("unreached", "NoOp").replace("{", '{ device: "/GPU:0"', 1)
    assert fix(GRAPH + pinned, SERVE)[::2] == (["clear-devices"], set())
