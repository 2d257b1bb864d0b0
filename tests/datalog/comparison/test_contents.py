"""What `diff` says of computations, weights and assets."""

import pytest
from checkpoints import Partitioned, Tensor, checkpoint, data_file, write
from graphs import FLOAT, call, const, floats, function, inner, meta_graph, node, save, signature
from packages import PATH, asset, package, used
from releases import computing, echo, parsing, placeholder
from restored_models import SAVER, reference, resource, restore, restore_all
from served import init

import tfacts


def changes(report):
    return {each.kind: each.subjects for each in report.changes}


@pytest.fixture
def layers(tmp_path_factory):
    """A model that subtracts its variables from `x`, in this order."""

    def export(weights, order=None, has_checkpoint=True, restored=None):
        graph, last = const("path", 'string_val: "model"', "STRING") + restore(*weights), "x"
        for at, (name, values) in enumerate(weights.items()):
            graph += resource(name, len(values), source=f"restore:{at}")
        for name in order or weights:
            graph += floats(f"{name}/sub", "Sub", last, f"{name}/read")
            last = f"{name}/sub"
        graph += floats("y", "Identity", last) + restore_all(*(f"{name}/set" for name in restored or weights))
        folder = save(tmp_path_factory.mktemp("model"), computing(graph, sizes=None, rest=SAVER))
        return write(
            folder, checkpoint({name: Tensor(each) for name, each in weights.items()}) if has_checkpoint else {}
        )

    return export


WEIGHTS = {"a": [1, 2], "b": [3, 4]}


def test_weights_are_compared_without_their_data(layers):
    old, new = layers(WEIGHTS), layers({"a": [1, 2], "b": [3, 5]})
    for each in (old, new):
        (each / data_file()).unlink()
    assert changes(tfacts.diff(old, new)) == {
        "computation-unchanged": ("serving_default",),
        "variables-changed": ("b",),
        "variables-unchanged": ("a",),
    }


def test_renamed_variables_are_no_change(layers):
    assert not tfacts.diff(layers(WEIGHTS), layers({"c": [1, 2], "d": [3, 4]})).changes


def test_variables_in_each_others_places_are_another_computation(layers):
    found = changes(tfacts.diff(layers(WEIGHTS), layers(WEIGHTS, order="ba")))
    assert found == {"computation-rewired": ("serving_default",), "variables-unchanged": ("a", "b")}


def test_a_layer_in_the_middle_does_not_shift_the_others(layers):
    old, new = layers({"w": [1], "w_1": [2]}), layers({"w": [1], "w_1": [9], "w_2": [2]})
    found = changes(tfacts.diff(old, new))
    assert found["variables-added"] == ("w_1",)
    assert found["variables-unchanged"] == ("w", "w_2")
    assert found["ops-added"] == ("ReadVariableOp", "Sub")
    assert "variables-changed" not in found


def test_a_copy_of_the_old_weights_does_not_hide_the_new_ones(layers):
    found = changes(tfacts.diff(layers({"w": [1]}), layers({"w": [2], "w_old": [1]})))
    assert (found["variables-changed"], found["variables-added"]) == (("w",), ("w_old",))


@pytest.mark.parametrize("name", ["save_counter", "rnn/StateVar", "seed_generator_state"])
def test_a_name_excuses_only_a_variable_that_no_request_computes_with(layers, name):
    weights = [{"w": [1], name: [value]} for value in (1, 2)]
    assert changes(tfacts.diff(*map(layers, weights)))["variables-changed"] == (name,)
    assert not tfacts.diff(*(layers(each, order="w") for each in weights)).changes


def test_a_reshaped_variable_has_its_shapes_named(layers):
    report = tfacts.diff(layers({"a": [1]}), layers({"a": [1, 2]}))
    assert "reshaped weights: 'a', from float32[1] to float32[2]" in [each.text for each in report.changes]
    assert "computation-resized" in changes(report)


def test_weights_without_a_checkpoint_are_not_called_the_same(layers):
    report = tfacts.diff(layers(WEIGHTS), layers(WEIGHTS, has_checkpoint=False))
    assert "variables-unchanged" not in changes(report)
    assert any("cannot be compared: 'a' and 'b'" in each.text for each in report.blind_spots)


def test_a_variable_that_is_no_longer_restored_is_a_change(layers):
    whole, partial = layers(WEIGHTS), layers(WEIGHTS, restored="a")
    assert changes(tfacts.diff(whole, partial))["weights-unrestored"] == ("b",)
    assert changes(tfacts.diff(partial, whole))["weights-restored"] == ("b",)


def test_each_slice_is_compared_by_itself(tmp_path):
    graph = const("path", 'string_val: "model"', "STRING") + restore("w", "w", slices=["2 0,1", "2 1,1"])
    graph += resource("w0", 1) + resource("w1", 1, source="restore:1") + restore_all("w0/set", "w1/set")
    text = computing(graph + floats("y", "Sub", "w0/read", "w1/read"), rest=SAVER)
    old, new = (
        write(
            save(tmp_path / str(last), text),
            checkpoint({"w": Partitioned((2,), {((0, 1),): Tensor([1]), ((1, 1),): Tensor([last])})}),
        )
        for last in (2, 3)
    )
    assert changes(tfacts.diff(old, new))["variables-changed"] == ("w1",)


def test_a_frozen_constant_is_a_weight(compare):
    old, new = (
        computing(const("bias", each, shape=[3]) + floats("y", "Sub", "x", "bias"))
        for each in ("", "float_val: 1 float_val: 2")
    )
    assert changes(compare(old, new)) == {"computation-unchanged": ("serving_default",), "constants-changed": ("bias",)}


def test_a_global_tensor_is_a_variable():
    text = """module attributes {tf_saved_model.semantics} {
      "tf_saved_model.global_tensor"() {sym_name = "w", type = tensor<f32>, value = dense<1.0> : tensor<f32>} : () -> ()
      func.func @f(%h: tensor<!tf_type.resource<tensor<f32>>> {tf_saved_model.bound_input = @w})
          -> (tensor<f32> {tf_saved_model.index_path = ["y"]}) attributes {tf_saved_model.exported_names = ["f"]} {
        %y = "tf.ReadVariableOp"(%h) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
        return %y : tensor<f32> } }"""
    found = changes(tfacts.diff(tfacts.parse(text), tfacts.parse(text.replace("1.0", "2.0"))))
    assert found == {"computation-unchanged": ("f",), "variables-changed": ("w",)}


@pytest.mark.parametrize(
    ("inputs", "outputs", "kind"),
    [("ba", "yz", "computation-rewired"), ("ab", "zy", "computation-rewired"), ("ac", "xz", "computation-unchanged")],
)
def test_keys_in_other_places_are_a_change_and_new_names_are_not(compare, inputs, outputs, kind):
    def keyed(inputs, outputs):
        graph = placeholder("p") + placeholder("q") + floats("r", "Sub", "p", "q") + node("s", "Neg", "r", T=FLOAT)
        ports = (
            dict(zip(keys, nodes, strict=True)) for keys, nodes in ((inputs, ("p:0", "q:0")), (outputs, ("r:0", "s:0")))
        )
        return meta_graph(graph, signature("serve", *ports))

    assert list(changes(compare(keyed("ab", "yz"), keyed(inputs, outputs)))) == [kind]


def test_signatures_beyond_the_limit_are_a_blind_spot(compare, monkeypatch):
    monkeypatch.setattr("tfacts.facts.computations._LEAST_STEPS", 1)
    monkeypatch.setattr("tfacts.facts.computations._STEPS_PER_OP", 0)
    report = compare(*(computing(floats("y", op, "x")) for op in ("Sin", "Cos")))
    assert any("was not compared for 'serving_default'" in each.text for each in report.blind_spots)


def test_assets_change_come_and_go(tmp_path):
    old, new = (
        package(tmp_path / name, PATH + used("path"), ["use"], rest=asset("words.txt"), files=files)
        for name, files in (
            ("old", {"assets/words.txt": b"a", "assets/gone": b"b", "assets/same": b"c"}),
            ("new", {"assets/words.txt": b"z", "assets/new": b"d", "assets/same": b"c"}),
        )
    )
    found = changes(tfacts.diff(old, new))
    assert [found[f"assets-{how}"] for how in ("changed", "added", "removed")] == [("words.txt",), ("new",), ("gone",)]


def test_models_without_signatures_are_not_called_the_same(compare):
    old, new = (
        meta_graph(placeholder("x") + floats("y", op, "x") + node("idle", "NoOp"), init("idle"))
        for op in ("Sin", "Cos")
    )
    assert any("what they compute was not compared" in each.text for each in compare(old, new).blind_spots)


def test_a_new_reference_variable_does_not_shift_the_others(tmp_path):
    def export(**weights):
        graph = const("path", 'string_val: "model"', "STRING") + restore(*weights)
        for at, name in enumerate(weights):
            graph += reference(name, 1).replace('input: "restore"', f'input: "restore:{at}"')
        graph += floats("y", "AddN", *(f"{name}/read" for name in weights), N=f"i: {len(weights)}")
        text = computing(graph + restore_all(*(f"{name}/set" for name in weights)), rest=SAVER)
        files = checkpoint({name: Tensor([each]) for name, each in weights.items()})
        return write(save(tmp_path / str(len(weights)), text), files)

    assert changes(tfacts.diff(export(w=1, w_1=2), export(w=1, w_1=9, w_2=2)))["variables-added"] == ("w_1",)


def test_a_variable_has_the_shape_that_the_checkpoint_gives_it(layers):
    new = write(layers({"a": [1]}), checkpoint({"a": Tensor([1, 2])}))
    assert changes(tfacts.diff(layers({"a": [1]}), new))["weights-reshaped"] == ("a",)


def test_the_default_of_a_feature_goes_by_the_feature(compare):
    old = parsing(age=("FLOAT", [1], True))
    new = old.replace(const("age_default", "", shape=[1]), const("age_default", "float_val: 9", shape=[1]))
    assert changes(compare(old, new))["defaults-changed"] == ("age",)


def test_a_captured_constant_is_named_after_its_use(compare):
    body = inner("norm/Sub", "Sub", "a", "b", T=FLOAT)
    graph = function("f", {"a": FLOAT, "b": FLOAT}, {"r": "norm/Sub:z:0"}, body)
    graph += call("y", "f", {"x": FLOAT, "Const_6": FLOAT})
    old, new = (computing(const("Const_6", f"float_val: {mean}", shape=[3]) + graph) for mean in (1, 2))
    assert changes(compare(old, new))["constants-changed"] == ("Const_6 of norm/Sub",)


def test_any_change_says_what_is_the_same(compare):
    assert "computation-unchanged" in changes(compare(echo(), echo(names=("serving_default", "other"))))
