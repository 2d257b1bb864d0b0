import re

import pytest
from graphs import FLOAT, MODEL, meta_graph, node, save, shape, signature
from support import assign, constant, functions, model, read, variable

import tfacts

VECTOR = "tensor<3xf32>"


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
