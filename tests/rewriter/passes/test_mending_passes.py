"""`prune-unreachable`, `clear-devices` and `initialize-tables`: the passes that mend findings."""

import pytest
from graphs import (
    FLOAT,
    X,
    call,
    const,
    fetching,
    floats,
    function,
    handle,
    node,
    node_list,
    packed_list,
    reference,
)

TABLE = (
    node("table", "HashTableV2", key_dtype=FLOAT, value_dtype=FLOAT, shared_name='s: "words"')
    + const("keys")
    + node("y", "LookupTableFindV2", "table", "x", "x", Tin=FLOAT, Tout=FLOAT)
    + X
)


def filler(name, keys="keys"):
    return node(name, "LookupTableImportV2", "table", keys, "keys", Tin=FLOAT, Tout=FLOAT)


def on(device, text):
    return text.replace("{", f'{{ device: "{device}"', 1)


def test_pruning_keeps_what_the_model_names_and_forgets_the_rest(rewrite):
    graph = (
        X + floats("y", "Mul", "x", "w", _class='list { s: "loc:@loss" }') + floats("loss", "Neg", "y") + const("asked")
    )
    graph += reference("w") + floats("w/Assign", "Assign", "w", "first") + const("first") + reference("slot")
    graph += const("captured") + call("train", "dead", {"loss": FLOAT})
    graph += "".join(function(name, {"x": FLOAT}, {"y": "x"}, "") for name in ("dead", "method"))
    rest = (
        fetching("y:0")
        + node_list("train_op", "train")
        + node_list("losses", "loss:0", "y:0")
        + node_list("mine", "asked:0")
    )
    rest += packed_list(
        "variables", "VariableDef", 'variable_name: "w:0" initializer_name: "w/Assign"', 'variable_name: "slot:0"'
    )
    rest += packed_list("cond_context", "CondContextDef", 'values_def { values: "loss:0" }')
    rest += 'object_graph_def { nodes { constant { operation: "captured" } } concrete_functions { key: "method" value {} } }'
    written = rewrite(graph, rest, "prune-unreachable")
    assert set(written.nodes) == {"x", "y", "asked", "w", "w/Assign", "first", "captured"}
    assert list(written.functions) == ["method"] and "_class" not in written.nodes["y"].attr
    collections = written.meta_graph.collection_def
    assert {key: len(each.node_list.value or each.bytes_list.value) for key, each in collections.items()} == {
        "losses": 1,
        "mine": 1,
        "variables": 1,
    }


def test_devices_go_unless_they_tell_resources_apart(rewrite):
    twins = [
        on(f"/GPU:{n}", handle(f"h{n}")).replace("}\n", 'attr { key: "shared_name" value { s: "h" } } }\n')
        for n in (0, 1)
    ]
    written = rewrite(X + on("/GPU:0", floats("y", "Neg", "x")) + "".join(twins), fetching("y:0"), "clear-devices")
    assert [each.device for each in written.nodes.values()] == ["", "", "/GPU:0", "/GPU:1"]
    assert written.diagnostics.count("keeps its device") == 2


@pytest.mark.parametrize(
    ("more", "rest", "runs"),
    [
        ("", "", {"fill"}),
        (node("init", "NoOp", "^old") + const("old"), node_list("legacy_init_op", "init"), {"fill", "old"}),
        (const("old"), node_list("saved_model_main_op", "old"), {"fill", "old"}),
        (filler("rival"), node_list("table_initializer", "rival"), {"rival"}),
    ],
)
def test_the_init_op_gains_the_initializer(rewrite, more, rest, runs):
    written = rewrite(TABLE + filler("fill") + more, fetching("y:0") + rest, "initialize-tables")
    ((_, init, _),) = written.model.query('entry_point(entry, name, phase), phase = "load"').rows
    assert written.upstream(init) & {"fill", "old", "rival"} == runs
    assert "uninitialized-table" not in {finding.rule for finding in written.model.check().findings}


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ("", "no node"),
        (filler("fill", "x"), "needs a placeholder"),
        (filler("a") + filler("b"), "several initializers"),
    ],
)
def test_a_table_that_cannot_be_mended_is_named(rewrite, more, cause):
    written = rewrite(TABLE + more, fetching("y:0"), "initialize-tables")
    assert "'words' stays uninitialized" in written.diagnostics and cause in written.diagnostics
    assert not written.meta_graph.collection_def


def test_a_new_init_op_runs_what_the_loader_ran_without_one(rewrite):
    graph = (
        TABLE
        + filler("fill")
        + reference("local")
        + floats("set", "Assign", "local", "keys")
        + floats("z", "Mul", "y", "local")
    )
    rest = packed_list("local_variables", "VariableDef", 'variable_name: "local:0" initializer_name: "set"')
    assert {"fill", "set"} < rewrite(graph, fetching("z:0") + rest, "initialize-tables").upstream("init_op")
