import pytest
from graphs import FLOAT, INT, STRING, X, const, floats, meta_graph, node, reference, save, signature

import tfacts

GRAPH = X + floats("y", "Neg", "x") + node("nothing", "NoOp") + node("text", "Placeholder", dtype=STRING)
IN, OUT = {"x": "x:0"}, {"y": "y:0"}
SPARSE = 'key: "s" value { coo_sparse { values_tensor_name: "y:0" indices_tensor_name: "y:0" dense_shape_tensor_name: "y:0" } }'
RAGGED = 'key: "r" value { composite_tensor { type_spec { type_spec_class: RAGGED_TENSOR_SPEC } components { name: "text:0" } } }'


@pytest.fixture
def judge(tmp_path):
    """The severity, rule and key of each finding about a model whose one signature is given."""

    def run(inputs=IN, outputs=OUT, rest="", graph=GRAPH, name="serving_default", tag="serve"):
        folder = save(tmp_path, meta_graph(graph, signature(name, inputs, outputs, rest), tag))
        model = tfacts.load(folder, tags=[tag])
        assert tfacts.parse(model.to_mlir()).to_mlir() == model.to_mlir()
        return [f"{each.severity} {each.rule} {key}" for each in model.check().findings for key in each.keys]

    return run


def test_sound_signatures(judge):
    assert judge() == judge({"x": "x"}, {"a": "y", "b": "y"}) == judge({"x": ("x:0", "FLOAT_REF")}) == []


def test_the_default_signature(judge, tmp_path):
    assert judge(name="score") == ["warning missing-signature no-default:score"]
    assert judge(name="train", tag="train") == judge(name="eval", tag="eval") == []
    folder = save(tmp_path, meta_graph(GRAPH))
    assert [each.keys for each in tfacts.load(folder).check().findings] == [("none:serving_default",)]
    assert not tfacts.load(folder, inputs=["x"], outputs=["y"]).check().findings


@pytest.mark.parametrize(
    ("inputs", "outputs", "key"),
    [
        ({"x": "import/x:0"}, OUT, "node:import/x:0"),
        (IN, {"y": "z:0"}, "node:z:0"),
        (IN, {"y": "y:1"}, "output:y:1"),
        (IN, {"y": "^y"}, "output:^y"),
        (IN, {"y": "nothing"}, "output:nothing"),
        (IN, {"y": ""}, "unnamed:y"),
        (IN, {}, "no-outputs:serving_default"),
    ],
)
def test_a_missing_tensor_is_one_finding(judge, inputs, outputs, key):
    assert judge(inputs, outputs) == [f"error missing-signature-tensor {key}"]


def test_composite_tensors_matter_only_to_a_server(judge):
    rest = f"outputs {{ {SPARSE} }} inputs {{ {RAGGED} }}"
    assert judge(rest=rest) == [f"error composite-signature-tensor {key}" for key in ("input:r", "output:s")]
    assert judge(rest=rest, tag="eval") == []


def test_dtypes(judge):
    assert judge({"x": ("x:0", "DOUBLE")}) == ["error signature-dtype-mismatch input:x"]
    assert judge(IN | {"unused": ("text:0", "FLOAT")}) == ["error signature-dtype-mismatch input:unused"]
    assert judge(IN, {"y": ("y:0", "INT32")}) == ["warning signature-dtype-mismatch output:y"]
    assert judge({"x": ("x:0", "INVALID")}) == ["warning signature-dtype-mismatch unstated:x"]


@pytest.mark.parametrize(
    ("tensor", "is_bad"),
    [("dtype: DT_FLOAT", False), ("dtype: DT_INT32", True), ('dtype: DT_FLOAT tensor_content: "a"', True)],
)
def test_defaults(judge, tensor, is_bad):
    expected = ["warning bad-signature-default unusable:x"] * is_bad
    assert judge(rest=f'defaults {{ key: "x" value {{ {tensor} }} }}') == expected


def test_tensors_that_are_named_twice(judge):
    assert judge(IN | {"z": "x:0"}) == [f"error tensor-fed-twice same-name:{key}" for key in "xz"]
    assert judge(IN | {"z": "x"}) == [f"warning tensor-fed-twice two-spellings:{key}" for key in "xz"]
    assert judge(IN, {"key": "x:0"}) == ["error tensor-fed-and-fetched passed-through:x:0"]
    assert judge(IN, {"key": "x"}) == ["error tensor-fed-and-fetched passed-through:x"]
    assert judge(IN | {"z": "x:0"}, {"key": "x:0"}, tag="eval") == []
    assert judge(IN | {"z": "y"}, OUT) == []  # Under another spelling, the node is run.


LOOP = (
    X
    + floats("enter", "Enter", "x", frame_name='s: "loop"')
    + floats("merge", "Merge", "enter", "next", N="i: 2")
    + floats("less", "Less", "merge", "merge")
    + node("go", "LoopCond", "less")
    + floats("switch", "Switch", "merge", "go")
    + floats("body", "Neg", "switch:1")
    + floats("next", "NextIteration", "body")
    + floats("exit", "Exit", "switch")
    + floats("y", "Neg", "exit")
)


def test_a_v1_loop(judge):
    assert judge(graph=LOOP) == judge({"x": "exit:0"}, graph=LOOP) == judge(IN, {"y": "enter:0"}, graph=LOOP) == []
    assert judge(IN | {"z": "body:0"}, graph=LOOP) == ["error unfeedable-tensor in-loop:body"]
    assert judge(IN, {"y": "body:0"}, graph=LOOP) == ["warning unfetchable-tensor in-loop:y"]


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        (floats("p", "IsNan", "x"), ["warning unfetchable-tensor in-branch:y"]),
        (const("p", "bool_val: false", "BOOL"), ["error unfetchable-tensor untaken:y"]),
        (const("p", "bool_val: true", "BOOL"), []),
    ],
)
def test_a_v1_branch(judge, condition, expected):
    graph = X + condition + floats("switch", "Switch", "x", "p") + floats("then", "Neg", "switch:1")
    graph += floats("y", "Merge", "switch", "then", N="i: 2")
    assert judge(graph=graph) == [] and judge(IN, {"y": "then:0"}, graph=graph) == expected


def test_a_fed_reference_variable(judge):
    graph = reference("x") + const("one") + floats("y", "Neg", "x") + floats("set", "Assign", "x", "one")
    assert judge(graph=graph) == []
    assert "error unfeedable-tensor reference:x" in judge(IN, {"y": "set:0"}, graph=graph)


def test_a_reference_variable_has_a_value_only_for_the_signature_that_feeds_it(tmp_path):
    graph = reference("x") + floats("y", "Neg", "x")
    folder = save(tmp_path, meta_graph(graph, signature("serving_default", IN, OUT) + signature("unfed", {}, OUT)))
    (finding,) = tfacts.load(folder).check().findings
    assert (finding.rule, finding.entry_points) == ("uninitialized-variable", ("unfed",))


@pytest.mark.parametrize(
    ("type", "dtype"),
    [("f32", "float32"), ("i1", "bool"), ("ui16", "uint16"), ("!tf_type.halfref", "float16"), ("tensor<2xi64>", "int64"),
     ("!tf_type.number77", "number77")],
)  # fmt: skip
def test_types_have_tensorflows_names(type, dtype):
    module = tfacts.parse('%a = "tf.Other"() {T = !tf_type.number77} : () -> tensor<2xi64>')
    assert dict(module.query("type_dtype").rows)[type] == dtype


EXAMPLES = node("text", "Placeholder", dtype=STRING) + node("number", "StringToNumber", "text") + X
EXAMPLES += node("minus", "Neg", "x", T=FLOAT)
EXAMPLES += node("id", "StringToNumber", "text", out_type=INT) + node("label", "Identity", "text", T=STRING)
INPUTS = {"inputs": "text:0"}


def number(*sizes):
    return "number:0", "FLOAT", sizes


@pytest.mark.parametrize(
    ("method", "inputs", "outputs", "fault"),
    [
        ("classify", INPUTS, {"scores": number(-1, 3), "classes": ("label:0", "STRING", [-1, 3])}, None),
        ("classify", INPUTS, {"scores": "number:0", "other": "id:0"}, None),
        ("regress", INPUTS, {"outputs": number(-1, 1)}, None),
        ("regress", INPUTS, {"outputs": number(-1)}, None),
        ("predict", {"text": "text:0"}, {"id": "id:0"}, None),
        ("classify", {"text": "text:0"}, {"scores": "number:0"}, "just one input"),
        ("classify", INPUTS | IN, {"scores": "number:0"}, "just one input"),
        ("regress", {"inputs": "x:0"}, {"outputs": "minus:0"}, "is fed strings"),
        ("classify", INPUTS, {"id": "id:0"}, "at most two outputs"),
        ("classify", INPUTS, dict.fromkeys(("scores", "a", "b"), "number:0"), "at most two outputs"),
        ("regress", INPUTS, {"outputs": "number:0", "id": "id:0"}, "just one output"),
        ("classify", INPUTS, {"classes": "id:0"}, "int32, not string"),
        ("classify", INPUTS, {"scores": number(-1)}, "shape [?]"),
        ("regress", INPUTS, {"outputs": number(-1, 2)}, "shape [?, 2]"),
        ("classify", INPUTS, {"scores": number(-1, 3), "classes": ("label:0", "STRING", [-1, 2])}, "2 classes and 3"),
    ],
)
def test_classify_and_regress(tmp_path, method, inputs, outputs, fault):
    declared = signature("serving_default", inputs, outputs, f'method_name: "tensorflow/serving/{method}"')
    findings = tfacts.load(save(tmp_path, meta_graph(EXAMPLES, declared))).check().findings
    assert [(each.severity, fault in each.message) for each in findings] == [("warning", True)] * bool(fault)


def test_what_rest_cannot_carry_is_a_note(judge):
    graph = GRAPH + node("half", "Cast", "y", SrcT=FLOAT, DstT="type: DT_HALF")
    assert judge(IN, {"h": "half:0"}, graph=graph) == ["note rest-unsupported dtype:h"]
    batch = {"x": ("x:0", "FLOAT", [-1])}
    assert judge(batch, {"y": "c:0"}, graph=GRAPH + const("c")) == ["note rest-unsupported scalar:y"]
    assert judge(batch, {"y": ("y:0", "FLOAT", [])}) == ["warning output-shape-mismatch differs:y"]
    assert judge({"x": ("x:0", "FLOAT", [])}, {"y": ("y:0", "FLOAT", [])}) == []


def test_the_facts_of_a_signature(tmp_path):
    rest = f'method_name: "mine" outputs {{ {SPARSE} }}'
    declared = signature("s", {"x": ("x:0", "FLOAT", [-1, 3, 2**40, 2**63 - 1])}, {"y": ("y", "BFLOAT16")}, rest)
    read = tfacts.load(save(tmp_path, meta_graph(GRAPH, declared)))
    for model in (read, tfacts.parse(read.to_mlir())):
        rows = {name: {row[1:] for row in model.query(f"signature_{name}").rows} for name in EXPECTED_FACTS}
        assert rows == EXPECTED_FACTS


EXPECTED_FACTS = {
    "method": {("mine",)},
    "tensor": {
        ("input", "x", "x:0", "float32", f"[?, 3, {2**40}, ?]"),
        ("output", "y", "y", "bfloat16", "unknown"),
        ("output", "s", "", "", "unknown"),
    },
    "encoding": {("output", "s", "sparse")},
    "rank": {("input", "x", 4)},
    "dimension": {("input", "x", 1, 3)},
}
