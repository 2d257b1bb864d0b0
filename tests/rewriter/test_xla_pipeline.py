import re

import pytest
from graphs import FLOAT, MODEL, meta_graph, node, save, shape, signature
from support import assign, constant, functions, model, read, variable

import tfacts

VECTOR = "tensor<3xf32>"
OPEN_HANDLE = "tensor<!tf_type.resource<tensor<?xf32>>>"


def lowered(body, arguments="%x: !f", result="!f", rest=""):
    text = f"func.func @main({arguments}) -> {result} {{\n{body}\nreturn %y : {result}\n}}\n{rest}"
    return model(text).rewrite(pipeline="xla")


def header(text):
    return re.search(r"func\.func @main.*", text)[0]


def test_a_signature_takes_its_inputs_and_then_its_variables(cli, tmp_path):
    text = cli("rewrite", save(tmp_path, MODEL), "--pipeline", "xla", "--signature", "predict", "--shape", "x=2").stdout
    assert re.findall(r'index_path = \["(\w+)|resource_name = "(\w+)', header(text)) == [
        ("x", ""),
        ("", "bias"),
        ("y", ""),
    ]
    assert text.count("func.func") == 1
    assert not re.search(r"resource<|tf_executor|[*?]x", text)


def test_a_written_variable_is_given_back():
    body = f"""{variable("%h", "n")}
      "tf.AssignAddVariableOp"(%h, %x) : (!h, !f) -> ()
      {read("%y", "%h")}"""
    rewritten = lowered(body)
    assert functions(rewritten) == {"main": ["tf.AddV2"]}
    assert 'tf.aliasing_output = 1 : i64, tf.resource_name = "n"' in header(rewritten.to_mlir())


def test_a_call_that_is_marked_for_compilation_is_inlined():
    callee = f"func.func private @f(%h: !h, %x: !f) -> !f {{\n{assign('%h', '%x')}\nreturn %x : !f\n}}"
    call = '%y = "tf.StatefulPartitionedCall"(%h, %x) {f = @f, _XlaMustCompile = true} : (!h, !f) -> !f'
    assert functions(lowered(f"{variable('%h', 'n')}\n{call}", rest=callee)) == {"main": []}


def test_the_reserve_space_of_a_batch_norm_gets_a_shape():
    image, open = "tensor<1x2x2x3xf32>", "tensor<*xf32>"
    body = f"""%y, %rest:5 = "tf.FusedBatchNormV3"(%x, %v, %v, %v, %v) {{is_training = false}}
      : ({image}, {", ".join([VECTOR] * 4)}) -> ({image}, {", ".join([open] * 5)})"""
    assert f"{VECTOR}, tensor<0xf32>)" in lowered(body, f"%x: {image}, %v: {VECTOR}", image).to_mlir()


def test_a_stand_in_becomes_zeros_of_the_other_branch_s_shape():
    rest = f"""func.func private @real(%v: {VECTOR}) -> {VECTOR} {{ return %v : {VECTOR} }}
      func.func private @fake(%v: {VECTOR}) -> tensor<*xf32> {{
        %none = "tf.FakeParam"() {{dtype = f32, shape = #tf_type.shape<*>}} : () -> tensor<*xf32>
        return %none : tensor<*xf32>
      }}"""
    attributes = "then_branch = @real, else_branch = @fake, is_stateless = true"
    body = f'%y = "tf.If"(%c, %v) {{{attributes}}} : (!b, {VECTOR}) -> tensor<*xf32>'
    text = lowered(body, f"%c: !b, %v: {VECTOR}", "tensor<*xf32>", rest).to_mlir()
    assert f"dense<0.000000e+00> : {VECTOR}" in text


REFUSALS = {
    "open input": (
        ('%y = "tf.Neg"(%x) : (tensor<?xf32>) -> tensor<?xf32>', "%x: tensor<?xf32>", "tensor<?xf32>"),
        "the input 'arg0' has the type 'tensor<?xf32>'; give its shape with --shape",
    ),
    "string input": (
        ('%y = "tf.StringLength"(%s) : (tensor<!tf_type.string>) -> !i', "%s: tensor<!tf_type.string>", "!i"),
        "the input 'arg0' is a string",
    ),
    "no kernel": (('%y = "tf.Timestamp"() : () -> tensor<f64>', "", "tensor<f64>"), "Timestamp has no XLA kernel"),
    "custom op": (('%y = "tf.Mystery"(%x) : (!f) -> !f',), "'tf.Mystery' is not an op of TensorFlow's"),
    "size from data": (
        (
            """%at = "tf.Where"(%m) : (tensor<3xi1>) -> tensor<*xi64>
               %y = "tf.Neg"(%at) : (tensor<*xi64>) -> tensor<*xi64>""",
            "%m: tensor<3xi1>",
            "tensor<*xi64>",
        ),
        "the shape of result #0 of 'tf.Where' is not known before it runs: 'tensor<?x1xi64>'",
    ),
    "false assertion": (
        (f'{constant("%no", "false", "!b")}\n"tf.Assert"(%no, %x) : (!b, !f) -> ()\n{constant("%y")}',),
        "this assertion fails for these inputs",
    ),
    "shapes that do not fit": (
        (
            f"""{constant("%two", "[2]", "tensor<1xi32>")}
                %open = "tf.Identity"(%v) : ({VECTOR}) -> tensor<*xf32>
                %y = "tf.Reshape"(%open, %two) : (tensor<*xf32>, tensor<1xi32>) -> tensor<*xf32>""",
            f"%v: {VECTOR}",
            "tensor<*xf32>",
        ),
        "'tf.Reshape' fails for these inputs",
    ),
    "axis from data": (
        (f'%y = "tf.Cumsum"(%v, %k) : ({VECTOR}, !i) -> {VECTOR}', f"%v: {VECTOR}, %k: !i", VECTOR),
        "XLA must know the axis of 'tf.Cumsum'",
    ),
    "placeholder": (('%y = "tf.Placeholder"() : () -> !f',), "no input of the signature feeds this placeholder"),
    "open variable": (
        (
            f"""%h = "tf.VarHandleOp"() {{container = "", shared_name = "rows"}} : () -> {OPEN_HANDLE}
                %y = "tf.ReadVariableOp"(%h) : ({OPEN_HANDLE}) -> tensor<?xf32>""",
            "",
            "tensor<?xf32>",
        ),
        "the variable 'rows' has the type 'tensor<?xf32>'",
    ),
    "recursion": (("%y = func.call @main(%x) : (!f) -> !f",), "@main is recursive"),
    "no body": (
        ("%y = func.call @far(%x) : (!f) -> !f", "%x: !f", "!f", "func.func private @far(!f) -> !f"),
        "@far has no body",
    ),
}


@pytest.mark.parametrize(("arguments", "message"), REFUSALS.values(), ids=REFUSALS)
def test_a_refusal_names_the_one_place_where_the_fault_starts(arguments, message):
    with pytest.raises(tfacts.RewriteRefused) as refusal:
        lowered(*arguments)
    (diagnostic,) = refusal.value.diagnostics
    assert message in diagnostic.message


def test_a_loop_that_changes_a_shape_is_the_one_fault():
    open = "tensor<?xf32>"
    rest = f"""func.func private @more(%v: {open}, %go: !b) -> !b {{ return %go : !b }}
      func.func private @double(%v: {open}, %go: !b) -> ({open}, !b) {{
        {constant("%axis", "0", "!i")}
        %both = "tf.ConcatV2"(%v, %v, %axis) : ({open}, {open}, !i) -> {open}
        return %both, %go : {open}, !b
      }}"""
    attributes = "cond = @more, body = @double, is_stateless = true, shape_invariant"
    body = f'%y, %last = "tf.While"(%v, %go) {{{attributes}}} : ({VECTOR}, !b) -> ({open}, !b)'
    with pytest.raises(tfacts.RewriteRefused) as refusal:
        lowered(body, f"%v: {VECTOR}, %go: !b", open, rest)
    (error,) = [each.message for each in refusal.value.diagnostics if each.severity == "error"]
    assert error == f"variable #0 of this loop starts as a '{VECTOR}' and changes its shape: '{open}'"


def test_a_refusal_tells_why_an_earlier_pass_left_the_op():
    ref = "tensor<!tf_type.f32ref>"
    body = f"""%v = "tf.VariableV2"() {{container = "", shared_name = "w", shape = #tf_type.shape<>}} : () -> {ref}
      %new = "tf.AssignAdd"(%v, %x) : ({ref}, !f) -> {ref}
      %y = "tf.Neg"(%new) : ({ref}) -> !f"""
    with pytest.raises(tfacts.RewriteRefused) as refusal:
        lowered(body)
    error, note = (each.message for each in refusal.value.diagnostics)
    assert error == "the reference variable 'w' could not be made a resource variable"
    assert note.endswith("it updates the variable, and its result is used")


def test_why_tells_what_cannot_be_lowered(cli, tmp_path):
    path = tmp_path / "clock.mlir"
    path.write_text(
        'func.func @main() -> tensor<f64> { %y = "tf.Timestamp"() : () -> tensor<f64> return %y : tensor<f64> }'
    )
    told = cli("why", path, "not_lowered(_, _)", "--pipeline", "xla").stdout
    assert "cannot be lowered for XLA: Timestamp has no XLA kernel" in told


def test_a_dead_tensor_that_is_fetched_is_refused(tmp_path):
    graph = node("x", "Placeholder", dtype=FLOAT, shape=shape()) + node(
        "c", "Placeholder", dtype="type: DT_BOOL", shape=shape()
    )
    graph += node("gate", "Switch", "x", "c", T=FLOAT)
    folder = save(tmp_path, meta_graph(graph, signature("s", {"x": "x", "c": "c"}, {"y": "gate:1"})))
    with pytest.raises(tfacts.RewriteRefused, match=r"gate: error: .* V1 control flow that could not be converted"):
        tfacts.load(folder).rewrite(pipeline="xla")


@pytest.mark.parametrize("pipeline", [(), ("--pipeline", "serving")])
def test_only_the_pipeline_xla_takes_a_signature(cli, tmp_path, pipeline):
    result = cli("rewrite", save(tmp_path, MODEL), *pipeline, "--signature", "predict")
    assert result.returncode == 2
    assert "only --pipeline xla takes a signature" in result.stderr


def test_a_mode_that_xla_lacks_is_refused():
    image = "tensor<1x4x4x1xf32>"
    window = 'ksize = [1, 3, 3, 1], strides = [1, 1, 1, 1], padding = "EXPLICIT", explicit_paddings = [0, 0, 1, 1, 1, 1, 0, 0]'
    with pytest.raises(tfacts.RewriteRefused, match="no explicit padding"):
        lowered(f'%y = "tf.MaxPool"(%x) {{{window}}} : ({image}) -> {image}', f"%x: {image}", image)
