"""`shapes=` and `--shape`."""

import json

import pytest
from graphs import FLOAT, binary, floats, meta_graph, node, save, shape, signature

import tfacts

X = node("x", "Placeholder", dtype=FLOAT, shape=shape(-1, -1))
GRAPH = X + floats("hidden", "Relu", "x") + floats("y", "Neg", "hidden")
SIGNATURES = signature("a", {"rows": ("x:0", "FLOAT", [-1, 3])}, {"y": "y:0"}) + signature(
    "b", {"rows": "x:0"}, {"y": "y:0"}
)
FUNCTION = """
func.func @f(%x: tensor<?x?xf32>, %n: tensor<*xi32>) -> (tensor<*xf32>, tensor<*xi32>) {
  %0 = "tf.Relu"(%x) : (tensor<?x?xf32>) -> tensor<*xf32>
  return %0, %n : tensor<*xf32>, tensor<*xi32>
}"""


@pytest.fixture
def folder(tmp_path):
    return save(tmp_path / "model", meta_graph(GRAPH, SIGNATURES))


@pytest.fixture
def graph_def(tmp_path):
    (tmp_path / "graph.pb").write_bytes(binary(GRAPH, "GraphDef"))
    return tmp_path / "graph.pb"


def declared(model):
    return dict(model.query('entry_point(_e, name, _), signature_tensor(_e, "input", _, _, _, shape)').rows)


def shape_of(model, name):
    ((found,),) = model.query(
        f'string_attribute(_op, "_mlir_name", "{name}"), result(_op, 0, _v), value_shape(_v, s)'
    ).rows
    return found


@pytest.mark.parametrize(
    ("shapes", "expected"),
    [
        ({"rows": [2, 3]}, {"a": "[2, 3]", "b": "[2, 3]"}),
        ({"x:0": (2, None)}, {"a": "[2, 3]", "b": "[2, ?]"}),
        (["x=2,-1"], {"a": "[2, 3]", "b": "[2, ?]"}),
        ("b:rows=[?, 5]", {"a": "[?, 3]", "b": "[?, 5]"}),
        (["rows=2,?", "b:rows=?,4"], {"a": "[2, 3]", "b": "[2, 4]"}),
    ],
)
def test_a_signature_declares_the_shape_and_is_saved_with_it(folder, tmp_path, shapes, expected):
    model = tfacts.load(folder, shapes=shapes)
    model.save(tmp_path / "out")
    assert declared(model) == declared(tfacts.load(tmp_path / "out")) == expected


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        ("row=2,3", "names no input: 'row'; the inputs are 'rows'; did you mean 'rows'?"),
        ("rows=2,4", "gives [2, 4] to the input 'rows' of 'a', which has the shape [?, 3]; to fix it in one signature"),
        ("b:rows=", "gives [] to the input 'rows' of 'b', which has the shape [?, ?]"),
        (["rows=2,3", "a:rows=1,3"], "which has the shape [2, 3]"),
        (["rows=2,3", "rows=1,3"], "two different shapes"),
        ("rows", "expected NAME=SIZES"),
        ("=2", "needs the name of an input"),
        ("rows=2x3", "'2x3' is not a size"),
        ("rows=2,,3", "'' is not a size"),
        ("rows=-2,3", "'-2' is not a size"),
        ({"rows": [2.5, 3]}, "'2.5' is not a size"),
        ({"rows": 2}, "must be a list of sizes"),
        ({"rows": [1] * 300}, "more than 254 dimensions"),
    ],
)
def test_a_wrong_shape_is_explained(folder, shapes, message):
    with pytest.raises(tfacts.InputError) as error:
        tfacts.load(folder, shapes=shapes)
    assert message in str(error.value)


@pytest.mark.parametrize("entry", [{}, {"inputs": ["x"], "outputs": ["y"]}])
def test_the_placeholder_of_a_graph_takes_the_shape(graph_def, tmp_path, entry):
    model = tfacts.load(graph_def, shapes={"x:0": [2, 5]}, **entry)
    model.save(tmp_path / "out.pb")
    assert shape_of(model, "y") == shape_of(tfacts.load(tmp_path / "out.pb"), "y") == "[2, 5]"


def test_a_fed_inner_tensor_takes_the_shape(graph_def, tmp_path):
    model = tfacts.load(graph_def, inputs=["hidden"], outputs=["y"], shapes={"hidden": [7]})
    model.save(tmp_path / "out", to="saved-model")
    assert shape_of(model, "y") == "[7]"
    assert tfacts.load(tmp_path / "out").query('signature_tensor(_, "input", _, t, _, s)').rows == [("hidden:0", "[7]")]


def test_the_arguments_of_a_function_take_the_shapes():
    model = tfacts.parse(FUNCTION, shapes={"arg0": [2, None], "f:arg1": []}).rewrite("tf-shape-inference")
    assert "(%arg0: tensor<2x?xf32>, %arg1: tensor<i32>) -> (tensor<2x?xf32>, tensor<i32>)" in model.to_mlir()


def test_a_function_that_the_module_calls_is_not_narrowed():
    caller = 'func.func private @g() {\n"tf.Use"() {f = @f} : () -> ()\nreturn\n}'
    with pytest.raises(tfacts.InputError, match="also calls its function"):
        tfacts.parse(FUNCTION + caller, shapes={"arg0": [2, 3]})


def test_every_command_takes_the_flag(cli, folder, tmp_path):
    flag = "--shape", "rows=2,3"
    assert "[2, 3]" in cli("query", folder, "signature_output(_, _, _v), value_shape(_v, shape)", *flag).stdout
    assert cli("why", folder, 'fixed_input(_, "rows")', *flag).returncode == 0
    assert "-> tensor<2x3xf32> " in cli("rewrite", folder, "--pipeline", "serving", *flag).stdout
    assert "%arg0: tensor<2x3xf32>" in cli("opt", "--shape=arg0=2,3", stdin=FUNCTION).stdout
    cli("facts", folder, "-o", tmp_path / "facts", *flag)
    assert "[2, 3]" in (tmp_path / "facts" / "value_shape.facts").read_text()


def test_workers_check_with_the_shapes(cli, folder, tmp_path):
    other = save(tmp_path / "other", meta_graph(GRAPH, SIGNATURES))
    rules = tmp_path / "rules.dl"
    rules.write_text(
        'check("two", "note", "Two rows", "").\nreport("two", op, "") :- result(op, _, v), value_dim(v, 0, 2).'
    )
    flags = "--jobs", "2", "--rules", rules, "--select", "two", "--format", "json", "--shape", "rows=2,3"
    assert len(json.loads(cli("check", folder, other, *flags).stdout)["findings"]) == 6


def test_a_mended_model_is_not_narrowed(folder, tmp_path):
    tfacts.CheckRun([folder], shapes={"rows": [2, 3]}).fix(tmp_path / "out")
    assert declared(tfacts.load(tmp_path / "out")) == declared(tfacts.load(folder))


@pytest.mark.parametrize(("declared_rows", "rules"), [(-1, []), (2, ["unbatchable-signature"])])
def test_only_the_model_can_fix_the_batch_size(tmp_path, declared_rows, rules):
    serving = signature("serving_default", {"x": ("x:0", "FLOAT", [declared_rows, -1])}, {"y": ("y:0", "FLOAT")})
    report = tfacts.load(save(tmp_path, meta_graph(GRAPH, serving)), shapes={"x": [2, 3]}).check(["batching"])
    assert [each.rule for each in report.findings] == rules
