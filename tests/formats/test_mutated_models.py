"""Whatever is done to a model, the outcome is a result or an error with a place."""

import random

import pytest
from graphs import ENTRIES, FLOAT, GRAPH, binary, inner, meta_graph, packed_list, save

import tfacts
from tfacts.formats.messages import new_message
from tfacts.ir.verifier import verify

PASSES = [
    "tfrt-convert-ref-variables",
    "initialize-tables",
    "hoist-invariants{cheap-work}",
    "prune-unreachable",
    "clear-devices",
]
WORK = GRAPH.replace(
    inner("add", "AddV2", "x", "read:value:0", T=FLOAT),
    inner("root", "Sqrt", "read:value:0", T=FLOAT) + inner("add", "AddV2", "x", "root:y:0", T=FLOAT),
)
SEED = binary(meta_graph(WORK, ENTRIES + packed_list("variables", "VariableDef", 'variable_name: "count:0"')))
WORDS = ["", "x", "^x", "x:1", "bias", "count", "bump", "h", "add_bias", "read:value", "RefSwitch", "Merge", "Identity"]
WORDS += ["Assign", "VariableV2", "ApplyAdam", "NoOp", "PartitionedCall", "If", "Const", "Sqrt", "T", "dtype", "f", "é"]


def slots(message):
    for field, content in message.ListFields():
        yield message, field
        if field.message_type:
            inner = [content] if hasattr(content, "ListFields") else content
            for each in [inner[key] for key in sorted(inner, key=str)] if hasattr(inner, "keys") else inner:
                yield from slots(each) if hasattr(each, "ListFields") else ()


def mutate(message, chance):
    holder, field = chance.choice(list(slots(message)))
    content = getattr(holder, field.name)
    if isinstance(content, str):
        setattr(holder, field.name, chance.choice(WORDS))
    elif isinstance(content, int) and not isinstance(content, bool):
        setattr(holder, field.name, chance.choice([0, 1, 3, 20, 101, 120]))
    elif hasattr(content, "keys"):
        del content[chance.choice(sorted(content, key=str))]
    elif hasattr(content, "append") and chance.random() < 0.7:
        index = chance.randrange(len(content))
        if isinstance(content[index], str):
            content[index] = chance.choice(WORDS)
        else:
            del content[index]
    else:
        holder.ClearField(field.name)


def assert_well_formed(model):
    try:
        verify(model._module)
    except tfacts.TfactsError as error:
        pytest.fail(f"the importer made a malformed module: {error}")


def outcome(seed, folder):
    chance, message = random.Random(seed), new_message("SavedModel").FromString(SEED)
    for _ in range(chance.randint(1, 3)):
        if message.ListFields():
            mutate(message, chance)
    (folder / "in").mkdir(exist_ok=True)
    (folder / "in" / "saved_model.pb").write_bytes(message.SerializeToString())
    (folder / "in" / "variables").mkdir(exist_ok=True)
    (folder / "in" / "variables" / "variables.index").write_text("")
    try:
        model = tfacts.load(folder / "in")
        assert_well_formed(model)
        model.check(["serving", "tfrt"] if seed % 4 == 0 else [])
        model.save(folder / "same", force=True)
        assert new_message("SavedModel").FromString((folder / "same" / "saved_model.pb").read_bytes()) == message
        model.rewrite(*PASSES).save(folder / "out", force=True)
    except tfacts.TfactsError as error:
        assert str(error).startswith(str(folder))
        return "refused"
    tfacts.load(folder / "out")
    return "rewritten"


@pytest.mark.parametrize("first", [0, 40])
def test_a_mutated_model_is_rewritten_or_refused(tmp_path, first):
    assert {outcome(seed, tmp_path) for seed in range(first, first + 40)} == {"refused", "rewritten"}


@pytest.mark.parametrize("missing", ["Tin", "dtype"])
def test_a_node_may_lack_a_required_attribute(tmp_path, missing):
    folder = save(tmp_path / "in", meta_graph(WORK.replace(f'key: "{missing}"', 'key: "other"'), ENTRIES))
    (folder / "variables").mkdir()
    (folder / "variables" / "variables.index").write_text("")
    text = tfacts.load(folder).rewrite(*PASSES).to_mlir()
    assert ("add_bias_on_request" if missing == "Tin" else "VariableV2") in text


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (WORK.replace('"h"', '"h:1"').replace('name: "h:1"', 'name: "h"'), "'h:1' names a part of an argument"),
        (WORK.replace('"h"', '"read:value"'), "the argument 'read:value' is taken, or has a colon"),
    ],
    ids=["part", "colon"],
)
def test_an_argument_is_not_mistaken_for_an_output(tmp_path, graph, message):
    findings = tfacts.load(save(tmp_path, meta_graph(graph, ENTRIES))).check().findings
    assert any(message in finding.message for finding in findings)
