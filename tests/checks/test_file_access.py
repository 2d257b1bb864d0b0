"""The checks of what a model does outside itself. No model here is ever run."""

import pytest
from graphs import FLOAT, STRING, binary, const, inner, node, node_list, signature
from packages import PATH, alarms, asset, findings, package, summary, text, used
from served import BOOL

import tfacts

RULES = ("writes-files", "saves-checkpoint", "unsafe-op", "file-access", "missing-asset")
WRITE = PATH + node("io", "WriteFile", "path", "path")
SAVE = PATH + node("io", "SaveV2", "path", "path", "path", "path", dtypes=f"list {{ {STRING} }}")
ASKED = node("asked", "Placeholder", dtype=STRING) + used("asked")
WRITES = {("error", "path:/exported/words.txt")}
WRITES_ANYWHERE = {("error", "writes:io")}
READS = {("warning", "files:read")}
READS_CONSTANT = {("warning", "constant-path:/exported/words.txt")}
WORDS = {"assets/words.txt": b"a\n"}
ELEMENTS = {"output_types": f"list {{ {STRING} }}", "output_shapes": "list { shape {} }"}
DATASET = node("data", "TensorDataset", "path", Toutput_types=f"list {{ {STRING} }}", output_shapes="list { shape {} }")


def function(name, body, attributes=""):
    """It takes the string `arg`, and returns it without waiting for the body."""
    arguments = f'input_arg {{ name: "arg" {STRING} }} output_arg {{ name: "out" {STRING} }}'
    returns = 'ret { key: "out" value: "arg" }'
    return f'library {{ function {{ signature {{ name: "{name}" {arguments} }} {body} {returns} {attributes} }} }}'


WRITER = function("f", inner("io", "WriteFile", "arg", "arg"))
MAPPED = DATASET + node("map", "MapDataset", "data", f='func { name: "f" }', Targuments="list {}", **ELEMENTS)


def printing(stream):
    return PATH + node("io", "PrintV2", "path", output_stream=f's: "{stream}"')


def caching(filename):
    return PATH + DATASET + text("file", filename) + node("io", "CacheDataset", "data", "file", **ELEMENTS)


def dumping(url):
    return PATH + node("io", "DebugIdentity", "path", T=STRING, debug_urls=f'list {{ s: "{url}" }}')


@pytest.mark.parametrize("when", ["load", "request"])
@pytest.mark.parametrize(
    ("graph", "expected"),
    [
        (WRITE, WRITES),
        (printing("file://log"), {("error", "path:file://log")}),
        (caching("cache"), {("error", "path:cache")}),
        (caching(""), set()),
        (dumping("FILE://dump"), {("error", "path:FILE://dump")}),
        (dumping("grpc://localhost:1"), {("error", "network:io")}),
        (node("io", "Abort"), {("error", "ends-process:io")}),
        (PATH + node("io", "DatasetFromGraph", "path"), {("error", "hidden-graph:io")}),
        (PATH + WRITER + MAPPED + node("io", "NoOp", "^map"), WRITES),
    ],
)
def test_what_an_entry_point_runs(tmp_path, when, graph, expected):
    assert alarms(package(tmp_path, graph, **{when: ["io"]}), *RULES) == expected
    assert not alarms(package(tmp_path, graph), *RULES)


def test_printing_to_the_log_is_a_note(tmp_path):
    assert summary(package(tmp_path, printing("log(info)"), (), ["io"]), *RULES) == {("note", "prints:io")}
    assert not summary(package(tmp_path, printing("stderr"), ["io"]), *RULES)


NEVER = (
    const("no", "bool_val: false", "BOOL")
    + node("switch", "Switch", "no", "no", T=BOOL)
    + node("taken", "Identity", "switch:1", T=BOOL)
)
SWAPPABLE = 'attr { key: "api_implements" value { s: "same" } }'


@pytest.mark.parametrize(
    ("graph", "options", "expected"),
    [
        (PATH + NEVER + node("io", "WriteFile", "path", "path", "^taken"), {"request": ["io"]}, WRITES),
        (WRITE, {"rest": 'saver_def { restore_op_name: "io" filename_tensor_name: "path:0" }'}, WRITES_ANYWHERE),
        (WRITE + node("cut", "Identity", "x", "^io", T=FLOAT) + node("z", "Neg", "cut", T=FLOAT),
         {"rest": signature("other", {"cut": "cut:0"}, {"z": "z:0"})}, WRITES),
        (WRITER, {"rest": 'object_graph_def { concrete_functions { key: "f" value {} } }'}, WRITES_ANYWHERE),
        (PATH + function("f", inner("io", "WriteFile", "arg", "arg"), SWAPPABLE) + function("g", "", SWAPPABLE)
         + node("call", "g", "path"), {"request": ["call"]}, WRITES_ANYWHERE),
        (PATH + function("f", inner("io", "PrintV2", "arg", output_stream='placeholder: "to"'))
         + node("call", "f", "path", to='s: "file://log"'), {"load": ["call"]}, WRITES_ANYWHERE),
    ],
    ids=["constant condition", "no checkpoint", "feed", "object graph", "swapped function", "caller's attribute"],
)  # fmt: skip
def test_a_write_cannot_hide(tmp_path, graph, options, expected):
    assert alarms(package(tmp_path, graph, **options), *RULES) == expected


def test_an_empty_cache_name_may_be_changed_in_place(tmp_path):
    graph = caching("") + node("change", "InplaceUpdate", "file", "path", "path", T=STRING)
    assert alarms(package(tmp_path, graph, ["change", "io"]), *RULES) == WRITES_ANYWHERE


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (WRITE, "the path '/exported/words.txt' can be written at load time, by the op 'io' (op type WriteFile)"),
        (PATH + node("WriteFile", "WriteFile", "path", "path") + node("io", "WriteFile", "path", "path", "^WriteFile"),
         "the path '/exported/words.txt' can be written at load time, by the op 'WriteFile' and 1 more"),
        (PATH + node("upper", "StringUpper", "path") + node("io", "WriteFile", "upper", "path"),
         "the op 'io' can write files at load time (op type WriteFile)"),
    ],
)  # fmt: skip
def test_a_message_names_the_op_and_its_type_once(tmp_path, graph, message):
    assert [each.message for each in findings(package(tmp_path, graph, ["io"]), *RULES)] == [message]


def test_a_known_path_does_not_stand_for_an_unknown_one(tmp_path):
    calls = node("upper", "StringUpper", "path") + node("one", "f", "path") + node("two", "f", "upper")
    assert alarms(package(tmp_path, PATH + WRITER + calls, ["one", "two"]), *RULES) == WRITES | WRITES_ANYWHERE
    objects = 'object_graph_def { concrete_functions { key: "f" value {} } }'
    assert alarms(package(tmp_path, PATH + WRITER + calls, ["one"], rest=objects), *RULES) == WRITES | WRITES_ANYWHERE


def test_the_read_of_a_signature_keeps_its_op_as_the_subject(tmp_path):
    (finding,) = findings(package(tmp_path, PATH + used("path"), (), ["use"]), *RULES)
    assert finding.keys == ("files:read",) and "'/exported/words.txt'" in finding.message


def test_an_op_of_a_meta_graph_without_signatures_is_reported_once(tmp_path):
    graph = PATH + function("f", inner("read", "ReadFile", "arg")) + node("call", "f", "path")
    model = f'graph_def {{ {graph} }} object_graph_def {{ concrete_functions {{ key: "f" value {{}} }} }}'
    (tmp_path / "model.meta").write_bytes(binary(model, "MetaGraphDef"))
    assert len(findings(tmp_path / "model.meta", *RULES)) == 1


def test_a_request_that_writes_keeps_its_note(tmp_path):
    assert summary(package(tmp_path, WRITE, (), ["io"]), *RULES) == {("note", "files:io"), *WRITES}


def test_python_runs_the_default_initializers(check):
    graph = WRITE + node("y", "Identity", "x", T=FLOAT)
    assert "writes-files" in {each.rule for each in check(graph, node_list("table_initializer", "io")).findings}


def test_each_signature_that_saves_is_a_subject_of_its_own(tmp_path):
    graph = (
        SAVE
        + text("log", "log")
        + node("other", "WriteFile", "log", "path")
        + node("saved", "Identity", "x", "^io", "^other", T=FLOAT)
    )
    saving = signature("save", {"x": "x:0"}, {"y": "saved:0"})
    other = ("error", "path:log")
    assert alarms(package(tmp_path, graph, rest=saving), *RULES) == {("error", "signature:save"), other}
    (both,) = findings(package(tmp_path, graph, (), ["io"], saving), "saves-checkpoint")
    assert set(both.subjects) == {"save", "serving_default"}
    assert alarms(package(tmp_path, graph, ["io"], (), saving), *RULES) == {
        ("error", "signature:save"),
        other,
        *WRITES,
    }


@pytest.mark.parametrize(("graph", "expected"), [(SAVE, []), (WRITE, ["warning"]), (ASKED, ["warning"])])
def test_a_graph_without_signatures_has_no_error(tmp_path, graph, expected):
    (tmp_path / "graph.pb").write_bytes(binary(graph, "GraphDef"))
    assert [each.severity for each in findings(tmp_path / "graph.pb", *RULES)] == expected


JOINED = PATH + node("joined", "StringJoin", "path", "path", N="i: 2") + used("joined")


@pytest.mark.parametrize(
    ("graph", "options", "expected"),
    [
        (PATH + used("path"), {"request": ["use"]}, READS),
        (JOINED, {"load": ["use"], "rest": asset("words.txt")}, READS),
        (ASKED, {"rest": signature("read", {"path": "asked:0"}, {"y": "use:0"})}, READS),
        (PATH + used("path"), {"load": ["use"], "rest": asset("../saved_model.pb")}, {("warning", "outside-asset:../saved_model.pb")}),
        (PATH + used("path"), {"load": ["use"], "rest": asset("words.txt")}, set()),
        (PATH + MAPPED + function("f", inner("read", "ReadFile", "arg")), {"load": ["map"], "rest": asset("words.txt")}, set()),
        (PATH + MAPPED + function("f", inner("read", "ReadFile", "arg")), {"load": ["map"]}, READS_CONSTANT),
    ],
)  # fmt: skip
def test_reading(tmp_path, graph, options, expected):
    assert alarms(package(tmp_path, graph, files=WORDS, **options), *RULES) == expected


@pytest.mark.parametrize(("waits", "expected"), [(["^keep"], set()), ([], READS)])
def test_a_restored_path_counts_until_the_init_op_replaces_it(tmp_path, waits, expected):
    graph = PATH + text("prefix", "") + node("v", "VarHandleOp", dtype=STRING, shape="shape {}", shared_name='s: "v"')
    graph += node("stored", "RestoreV2", "prefix", "prefix", "prefix", dtypes=f"list {{ {STRING} }}")
    graph += "".join(
        node(name, "AssignVariableOp", "v", value, dtype=STRING)
        for name, value in (("restore", "stored"), ("keep", "path"))
    )
    graph += node("kept", "ReadVariableOp", "v", *waits, dtype=STRING) + used("kept")
    rest = asset("words.txt") + 'saver_def { restore_op_name: "restore" filename_tensor_name: "prefix:0" }'
    assert alarms(package(tmp_path, graph, ["keep", "use"], (), rest, WORDS), *RULES) == expected


def test_only_the_restore_op_is_given_the_checkpoint(tmp_path):
    graph = PATH + node("read", "RestoreV2", "path", "path", "path", dtypes=f"list {{ {FLOAT} }}")
    saver = 'saver_def { restore_op_name: "read" filename_tensor_name: "path:0" }'
    assert not alarms(package(tmp_path, graph, rest=saver), *RULES)
    assert alarms(package(tmp_path, graph, ["read"], rest=saver), *RULES) == READS_CONSTANT


@pytest.mark.parametrize(("captured", "expected"), [(0, set()), (1, READS)])
def test_python_gives_a_function_what_the_object_graph_binds(tmp_path, captured, expected):
    objects = f"""object_graph_def {{ nodes {{ asset {{}} }} nodes {{ constant {{ operation: "path" }} }}
        concrete_functions {{ key: "f" value {{ bound_inputs: {captured} }} }} }}"""
    graph = PATH + function("f", inner("read", "ReadFile", "arg")) + node("call", "f", "path")
    assert alarms(package(tmp_path, graph, ["call"], (), asset("words.txt") + objects, WORDS), *RULES) == expected


@pytest.mark.parametrize(
    ("linked", "expected"),
    [(["assets/words.txt"], {("warning", "outside-asset:words.txt")}), (["assets/words.txt", "saved_model.pb"], set())],
)
def test_a_link_leaves_the_model_unless_the_graph_lies_there_too(tmp_path, linked, expected):
    model = package(tmp_path / "model", PATH + used("path"), ["use"], (), asset("words.txt"), WORDS)
    (tmp_path / "blobs").mkdir()
    for number, name in enumerate(linked):
        (model / name).symlink_to((model / name).rename(tmp_path / "blobs" / str(number)))
    assert alarms(model, *RULES) == expected


def test_a_link_beside_the_graph_does_not_widen_the_model(tmp_path):
    model = package(tmp_path / "model", PATH + used("path"), ["use"], (), asset("words.txt"), WORDS)
    (model / "assets/words.txt").symlink_to((model / "assets/words.txt").rename(tmp_path / "words"))
    (model / "saved_model.pbtxt").symlink_to(tmp_path / "words")
    assert alarms(model, *RULES) == {("warning", "outside-asset:words.txt")}


def test_a_function_of_mlir_is_a_request():
    module = '!s = tensor<!tf_type.string>\nfunc.func @f(%p: !s) { "tf.WriteFile"(%p, %p) : (!s, !s) -> ()\n return }'
    assert tfacts.parse(module).check("serving").findings[0].rule == "writes-files"
