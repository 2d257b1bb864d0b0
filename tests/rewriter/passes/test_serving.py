"""The passes `drop-training`, `drop-unused-variables` and `shrink-checkpoint`, and the frame of `optimize`."""

import pytest
from checkpoints import INDEX_FILE, Tensor, checkpoint, data_file, scalar, write
from graphs import FLOAT, INT, X, binary, const, floats, meta_graph, node, node_list, packed_list, save, signature
from objects import Keras, Table, Weight, export
from restored_models import (
    DATA,
    HALVES,
    MODELS,
    SAVER,
    TEXT,
    VARIANTS,
    Model,
    answer,
    flipped,
    reference,
    resource,
    restore,
    restore_all,
    rows,
)
from stored_models import tar

import tfacts
from tfacts.formats.checkpoint.index import read_index
from tfacts.formats.messages import new_message

PASSES = ("drop-training", "drop-unused-variables", "prune-unreachable", "shrink-checkpoint", "prune-unreachable")
PATH = const("path", 'string_val: "model"', "STRING")
SERVE = signature("serving_default", {}, {"y": ("y:0", "FLOAT")})
TRAINED = (
    restore("slot", "w")
    + resource("slot", 2)
    + resource("w", 2, source="restore:1")
    + restore_all("slot/set", "w/set")
    + floats("y", "Identity", "w/read")
)
WEIGHTS = checkpoint({"slot": Tensor([5, 6]), "w": Tensor([1, 2], shard=1)}, shards=2)
ASSET = 'asset_file_def { tensor_info { name: "file:0" } filename: "words.txt" }'
LOAD_FAULTS = ("index-", "size", "missing", "type", "short", "checksum", "byte-order", "uncov", "unjoin", "saved-twice")


def trained(folder, graph=TRAINED, rest="", others="", files=WEIGHTS):
    return write(save(folder, meta_graph(PATH + graph, SERVE + SAVER + rest) + others), files)


def shrunk(folder, *passes):
    target = folder.with_name(f"{folder.name}-out")
    model = tfacts.load(folder).rewrite(*passes or PASSES)
    model.save(target)
    return model, target


def contents(folder):
    return {each.relative_to(folder).as_posix(): each.read_bytes() for each in folder.rglob("*") if each.is_file()}


def read(folder):
    return new_message("SavedModel").FromString((folder / "saved_model.pb").read_bytes())


def nodes(folder):
    return {each.name: each for each in read(folder).meta_graphs[0].graph_def.node}


def keys(folder):
    return list(read_index(folder).names())


def findings(model):
    return {(each.rule, each.severity) for each in model.check().findings}


def test_only_what_is_used_stays_in_the_graph_and_the_checkpoint(tmp_path):
    training = node("step", "AssignAddVariableOp", "slot", "w/read", dtype=FLOAT) + floats("loss", "Neg", "slot/read")
    rest = signature("__saved_model_train_op", {}, {"__saved_model_train_op": "step"}) + node_list("mine", "loss:0")
    rest += 'collection_def { key: "version" value { int64_list { value: 7 } } }'
    model, out = shrunk(trained(tmp_path / "in", TRAINED + training, rest))
    written = read(out).meta_graphs[0]
    assert not {"slot", "step", "loss"} & set(nodes(out))
    assert (set(written.signature_def), set(written.collection_def)) == ({"serving_default"}, {"variables", "version"})
    assert (keys(out), contents(out)[DATA]) == (["w"], WEIGHTS[data_file(1, 2)])
    assert model.summary[-1].startswith("the result is for serving, and can no longer be trained: ")
    assert model.summary[-1].endswith(f" -> {sum(map(len, contents(out).values()))} B, 16 -> 11 ops")


@pytest.mark.parametrize("name", MODELS)
def test_a_checkpoint_is_refused_or_gives_no_new_finding(tmp_path, name):
    original = tfacts.load(MODELS[name].save(tmp_path / "in"))
    if MODELS[name].expected.startswith(LOAD_FAULTS):
        with pytest.raises(tfacts.RewriteRefused, match="needs the model's checkpoint"):
            original.rewrite(*PASSES)
    elif not MODELS[name].fails:
        assert findings(tfacts.load(shrunk(tmp_path / "in")[1])) <= findings(original)


@pytest.mark.parametrize("order", "<>")
def test_every_kind_of_tensor_is_copied_from_its_shard(tmp_path, order):
    kept = rows(*HALVES) | TEXT | {"empty": Tensor([]), "none": Tensor([], dtype="STRING")}
    kept |= (VARIANTS if order == "<" else {}) | {f"n{index}": scalar(index, shard=index % 3) for index in range(1100)}
    types = [getattr(tensor, "dtype", "FLOAT") for tensor in kept.values()]
    graph = restore("dropped", *kept, types=["FLOAT", *types]) + restore_all("keep") + const("y")
    listed = " ".join(f"type: DT_{each}" for each in types)
    taken = (f"restore:{index + 1}" for index in range(len(kept)))
    graph += const("true", "bool_val: true", "BOOL") + node("keep", "Assert", "true", *taken, T=f"list {{ {listed} }}")
    folder = Model(graph, checkpoint({"dropped": Tensor([1] * 999)} | kept, 3, order)).save(tmp_path / "in")
    _, out = shrunk(folder)
    before, after = read_index(folder), read_index(out)
    assert (keys(out), after.shards, after.is_big_endian) == (sorted(kept), 1, order == ">")
    for key in kept:
        assert [each[2:] for each in after.parts(key)] == [each[2:] for each in before.parts(key)]
    assert {verdict for *_, verdict in tfacts.load(out).query("stored_data").rows} == {"sound"}


def test_without_variables_there_is_no_saver_and_no_checkpoint(tmp_path):
    listed = packed_list("variables", "VariableDef", 'variable_name: "w:0" initializer_name: "w/set" is_resource: true')
    graph = TRAINED.replace(floats("y", "Identity", "w/read"), const("y")) + node("idle", "NoOp")
    model, out = shrunk(trained(tmp_path / "in", graph, listed + node_list("legacy_init_op", "idle")))
    written = read(out).meta_graphs[0]
    assert (list(nodes(out)), written.HasField("saver_def"), list(written.collection_def)) == (["y"], False, [])
    assert list(contents(out)) == ["saved_model.pb"] and not model.query("model_file").rows


@pytest.mark.parametrize("used", [["a"], ["t"]])
def test_the_model_in_memory_is_the_one_that_is_written(tmp_path, used):
    folder = export(tmp_path / "in", Keras("net", {"a": Weight("a"), "b": Weight("b"), "t": Table("t")}), used)
    extras = {"assets.extra/note": b"x", "fingerprint.pb": b"", "debug/saved_model_debug_info.pb": b"\xff"}
    model, out = shrunk(write(folder, extras))
    assert {name.partition("/")[0] for name in contents(out)} - {"variables"} == {"saved_model.pb", "assets.extra"}
    assert not read(out).meta_graphs[0].HasField("object_graph_def")
    written = tfacts.load(out)
    for relation in ("model_file", "file_state", "checkpoint_shard", "indexed_tensor", "stored_data", "part_bytes"):
        assert model.query(relation).rows == written.query(relation).rows, relation
    assert findings(model) == findings(written)


def test_optimizing_twice_changes_nothing_more(tmp_path):
    graph = TRAINED.replace(floats("y", "Identity", "w/read"), floats("y", "Identity", "w/read", "^bump"))
    graph += const("one", shape=[2]) + node("bump", "AssignAddVariableOp", "w", "one", dtype=FLOAT)
    once = tfacts.load(trained(tmp_path / "in", graph)).rewrite(pipeline="optimize")
    once.save(tmp_path / "once")
    once.rewrite(pipeline="optimize").save(tmp_path / "in-memory")
    tfacts.load(tmp_path / "once").rewrite(pipeline="optimize").save(tmp_path / "twice")
    assert keys(tmp_path / "once") == ["w"]
    assert contents(tmp_path / "once") == contents(tmp_path / "in-memory") == contents(tmp_path / "twice")


def test_a_listed_variable_loses_its_initial_value(tmp_path):
    graph = (
        restore("w")
        + answer(reference("w", 2))
        + const("initial", shape=[2])
        + floats("init", "Assign", "w", "initial")
    )
    entry = 'variable_name: "w:0" initializer_name: "init" snapshot_name: "w/read:0" initial_value_name: "initial:0"'
    _, out = shrunk(trained(tmp_path / "in", graph, packed_list("variables", "VariableDef", entry)))
    (listed,) = read(out).meta_graphs[0].collection_def["variables"].bytes_list.value
    assert listed == binary('variable_name: "w:0" initializer_name: "w/set" snapshot_name: "w/read:0"', "VariableDef")
    assert "initial" not in nodes(out)


def test_the_saver_names_a_no_op_that_waits_for_the_restoring(tmp_path):
    graph = TRAINED.replace('"restore_all" op: "NoOp"', '"both" op: "NoOp"')
    graph += node("restore_all", "Identity", "path", "^both", T="type: DT_STRING")
    _, out = shrunk(trained(tmp_path / "in", graph))
    target = nodes(out)[read(out).meta_graphs[0].saver_def.restore_op_name]
    assert (target.op, target.input) == ("NoOp", ["^restore_all"])


def test_what_a_dropped_restore_waited_for_still_runs(tmp_path):
    graph = TRAINED.replace('input: "^w/set"', "").replace('input: "restore" ', 'input: "restore" input: "^w/set" ')
    _, out = shrunk(trained(tmp_path / "in", graph))
    assert (keys(out), nodes(out)["slot/set"].op, nodes(out)["slot/set"].input) == (["w"], "NoOp", ["^w/set"])


@pytest.mark.parametrize(
    ("graph", "rest"),
    [
        (node("use", "AssignAddVariableOp", "w", "slot/read", dtype=FLOAT), node_list("legacy_init_op", "use")),
        (node("use", "AssignAddVariableOp", "w", "slot/read", dtype=FLOAT), node_list("table_initializer", "use")),
        (node("use", "VarIsInitializedOp", "slot"), signature("other", {}, {"y": "use:0"})),
        (node("use", "Mine") + floats("z", "Identity", "w/read", "^use"), signature("other", {}, {"y": "z:0"})),
        ("", signature("other", {}, {"y": "slot:0"})),
    ],
)
def test_a_variable_stays_for_any_use(tmp_path, graph, rest):
    assert keys(shrunk(trained(tmp_path / "in", TRAINED + graph, rest))[1]) == ["slot", "w"]


def test_a_meta_graph_for_training_goes_and_any_other_keeps_the_checkpoint(tmp_path):
    train, gpu = (meta_graph(PATH + TRAINED, SERVE + SAVER, tag) for tag in ("train", 'serve" tags: "gpu'))
    folder = write(save(tmp_path / "a", train + meta_graph(PATH + TRAINED, SERVE + SAVER)), WEIGHTS)
    _, out = shrunk(folder)
    assert ([each.meta_info_def.tags for each in read(out).meta_graphs], keys(out)) == ([["serve"]], ["w"])
    report = tfacts.diff(folder, out)
    assert not report.findings and "the MetaGraph 'train', for training, is gone" in str(report)

    model, out = shrunk(folder := trained(tmp_path / "b", others=train + gpu))
    assert read(out).meta_graphs[1:] == read(folder).meta_graphs[2:]
    assert contents(out / "variables") == contents(folder / "variables")
    assert [each.message for each in model.diagnostics] == ["the checkpoint stays whole: another MetaGraph shares it"]


def test_an_unknown_reader_keeps_the_files_of_the_checkpoint(tmp_path):
    graph = TRAINED.replace('input: "^w/set"', 'input: "^w/set" input: "^mine"') + node("mine", "RestoreMine", "path")
    folder = trained(tmp_path / "in", graph, files=WEIGHTS | {"variables/variables-mine": b"x"})
    assert contents(shrunk(folder)[1] / "variables") == contents(folder / "variables")


def test_the_object_graph_stays_where_the_graph_alone_would_not_answer(tmp_path):
    folder = export(tmp_path / "in", {"a": Weight("a"), "t": Table("t")}, initialized=False)
    model, out = shrunk(folder)
    assert read(out).meta_graphs[0].object_graph_def == read(folder).meta_graphs[0].object_graph_def
    assert contents(out / "variables") == contents(folder / "variables")
    assert model.diagnostics[0].message.endswith("stay: the graph does not give this resource its value")


@pytest.mark.parametrize("rest", ["object_graph_def { nodes { user_object {} } }", ASSET])
def test_the_init_op_that_hoisting_adds_is_no_signature_for_python(tmp_path, rest):
    graph = X + node("file", "Placeholder", dtype="type: DT_STRING") + const("w", "float_val: [1, 2]", shape=[200])
    graph += floats("work", "Tanh", "w") + floats("y", "Mul", "x", "work")
    folder = save(tmp_path / "in", meta_graph(graph, signature("serving_default", {"x": "x:0"}, {"y": "y:0"}) + rest))
    written = read(shrunk(folder, "drop-training", "hoist-invariants{cheap-work}")[1]).meta_graphs[0]
    assert list(written.signature_def) == ["serving_default"]
    assert written.collection_def["saved_model_main_op"].node_list.value == ["init_op"]


def test_an_idle_init_op_does_not_keep_the_result_from_being_a_graph_def(tmp_path):
    graph = X + floats("y", "Neg", "x") + node("start", "NoOp")
    entries = signature("serving_default", {"x": "x:0"}, {"y": "y:0"}) + node_list("saved_model_main_op", "start")
    (tmp_path / "in.pb").write_bytes(binary(graph, "GraphDef"))
    folder = tfacts.load(save(tmp_path / "in", meta_graph(graph, entries)))
    bare = tfacts.load(tmp_path / "in.pb", inputs=["x"], outputs=["y"], init=["start"])
    for model, kept in ((folder, ["x", "y"]), (bare, ["x", "y", "start"])):
        model.rewrite(pipeline="optimize").save(out := tmp_path / f"{len(kept)}.pb", to="graphdef")
        assert [each.name for each in new_message("GraphDef").FromString(out.read_bytes()).node] == kept


def test_diff_notes_the_attributes_that_are_gone(tmp_path):
    folder = export(tmp_path / "in", {"kernel": Weight("a"), "_private": Weight("b")})
    tfacts.load(folder).rewrite(pipeline="optimize").save(tmp_path / "out")
    report = tfacts.diff(folder, tmp_path / "out")
    assert not report.findings and "gives the signatures but no longer 'kernel'\n" in str(report)


def test_diff_follows_a_variable_into_its_constant(tmp_path):
    def embedding(name, *weights):
        graph = PATH + restore("w") + resource("w", len(weights)) + restore_all("w/set")
        graph += node("ids", "Placeholder", dtype=INT) + node(
            "y", "ResourceGather", "w", "ids", dtype=FLOAT, Tindices=INT
        )
        rest = signature("serving_default", {"ids": "ids:0"}, {"y": ("y:0", "FLOAT")}) + SAVER
        folder = write(save(tmp_path / name, meta_graph(graph, rest)), checkpoint({"w": Tensor(weights)}))
        tfacts.load(folder).rewrite(pipeline="optimize").save(tmp_path / f"{name}-out")
        return tfacts.diff(tmp_path / "old", tmp_path / f"{name}-out")

    assert "the same weights, frozen into 1 constant: 'w'" in str(embedding("old", 1, 2, 3))
    assert "other weights in 1 constant" in str(embedding("retrained", 1, 2, 4))
    assert [each.rule for each in embedding("shorter", 1, 2).findings] == ["vocabulary-changed"]


def test_the_summary_leaves_out_idle_passes_of_a_pipeline(cli, tmp_path):
    first = cli("rewrite", trained(tmp_path / "in"), "--pipeline", "optimize", "-o", tmp_path / "once").stderr
    before, after = first.splitlines()[-1].removesuffix(" ops").split(", ")[-1].split(" -> ")
    assert f"({before} -> " in first and f" -> {after} ops)" in first and "fold-batch-norm" not in first
    again = tfacts.load(tmp_path / "once").rewrite("inline", pipeline="optimize").summary
    assert [line.partition(":")[0] for line in again[:-1]] == ["drop-training", "inline"]


def test_the_pipeline_needs_a_place_for_its_model(cli, tmp_path):
    command = "rewrite", trained(tmp_path / "in"), "--pipeline", "optimize"
    done = cli(*command)
    assert done.returncode == 2 and "say where" in done.stderr and not done.stdout
    assert "tfg.graph" in cli(*command, "--to", "mlir").stdout


@pytest.mark.parametrize(
    ("files", "reason"),
    [({}, "there is no variables/variables.index"), (flipped(WEIGHTS, data_file(0, 2), 0), "'slot' in variables/")],
)
def test_an_absent_or_damaged_checkpoint_is_refused(cli, tmp_path, files, reason):
    done = cli("rewrite", trained(tmp_path / "in", files=files), "--pipeline", "optimize", "-o", tmp_path / "out")
    assert done.returncode == 1 and reason in done.stderr
    assert [each.name for each in tmp_path.iterdir()] == ["in"]


@pytest.mark.parametrize("name", [INDEX_FILE, data_file(1, 2)])
def test_damage_that_comes_after_the_rewrite_stops_the_writing(tmp_path, name):
    model = tfacts.load(trained(tmp_path / "in")).rewrite(*PASSES)
    write(tmp_path / "in", flipped(WEIGHTS, name, 0))
    with pytest.raises(tfacts.InputError, match=name):
        model.save(tmp_path / "out")
    assert [each.name for each in tmp_path.iterdir()] == ["in"]


def test_linked_and_archived_checkpoints_are_only_read(tmp_path):
    folder = trained(tmp_path / "in")
    (tmp_path / "packed.tar.gz").write_bytes(tar(contents(folder)))
    before = contents((folder / "variables").rename(tmp_path / "elsewhere"))
    (folder / "variables").symlink_to(tmp_path / "elsewhere")
    _, out = shrunk(folder)
    assert contents(out) == contents(shrunk(tmp_path / "packed.tar.gz")[1]) and DATA in contents(out)
    assert contents(tmp_path / "elsewhere") == before and not (out / "variables").is_symlink()


def test_inputs_that_are_no_saved_model(tmp_path):
    (tmp_path / "frozen.pb").write_bytes(binary(X + floats("y", "Neg", "x") + floats("z", "Neg", "y"), "GraphDef"))
    with pytest.raises(tfacts.RewriteRefused, match="--input and --output"):
        tfacts.load(tmp_path / "frozen.pb").rewrite(pipeline="optimize")
    frozen = tfacts.load(tmp_path / "frozen.pb", inputs=["x"], outputs=["y"])
    frozen.rewrite(pipeline="optimize").save(tmp_path / "out", to="saved-model")
    assert list(nodes(tmp_path / "out")) == ["x", "y"]

    text = tfacts.parse(tfacts.load(trained(tmp_path / "in")).to_mlir()).rewrite(pipeline="optimize").to_mlir()
    assert "RestoreV2(" in text and '"slot"' not in text
    assert tfacts.parse(text).to_mlir() == text


def test_a_model_without_signatures_is_refused(tmp_path):
    folder = write(save(tmp_path / "in", meta_graph(PATH + TRAINED, SAVER)), WEIGHTS)
    with pytest.raises(tfacts.RewriteRefused, match="has no signature"):
        tfacts.load(folder).rewrite(pipeline="optimize")
