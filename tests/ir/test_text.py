import textwrap

import pytest

import tfacts

PRINTED = {
    "functions": """
        module @m attributes {note = "a\\0Ab"} {
          func.func private @declared(tensor<?xf32> {tf.a}) -> (tensor<*xi32> {tf.b = 1 : i64})
          func.func @"two words"(%arg0: tensor<?xf32>, %arg1: i1) -> tensor<?xf32> attributes {tf.c} {
            %c7_i32 = arith.constant 7 : i32
            %cst = arith.constant dense<[1, 2]> : tensor<2xi32>
            %0 = call @declared(%arg0) : (tensor<?xf32>) -> tensor<*xi32>
            cf.cond_br %arg1, ^bb1(%arg0 : tensor<?xf32>), ^bb2
          ^bb1(%1: tensor<?xf32>):  // 2 preds: ^bb0, ^bb2
            return %1 : tensor<?xf32>
          ^bb2:  // pred: ^bb0
            cf.br ^bb1(%arg0 : tensor<?xf32>)
          }
        }""",
    "result names": """
        module {
          func.func @f(%arg0: tensor<4xf32>) {
            %cst = "tf.Const"() <{value = dense<2> : tensor<i32>}> {device = ""} : () -> tensor<i32>
            %cst_0 = "tf.Const"() <{value = dense<3> : tensor<i32>}> : () -> tensor<i32>
            %values, %indices = "tf.TopKV2"(%arg0, %cst) : (tensor<4xf32>, tensor<i32>) -> (tensor<2xf32>, tensor<2xi32>)
            %0:2 = "other.op"(%values) <{kept = #other.thing<1, [2]>}> {plain} : (tensor<2xf32>) -> (!other.type<"x">, i8)
            "other.use"(%0#1) : (i8) -> ()
            return
          }
        }""",
    "executor": """
        module {
          func.func @f(%arg0: tensor<i32>, %arg1: tensor<i1>) -> tensor<i32> {
            %0 = tf_executor.graph {
              %output, %token, %control = tf_executor.NextIteration.Source : tensor<i32>
              %output_0, %control_1 = tf_executor.Enter %arg0 frame "loop" parallel_iterations 3 constant  : tensor<i32>
              %output_2, %value_index, %control_3 = tf_executor.Merge %output, %output_0 : tensor<i32>
              %output_4, %control_5 = tf_executor.LoopCond %arg1 : tensor<i1>
              %falseOutput, %trueOutput, %control_6 = tf_executor.Switch %output_2, %output_4 : tensor<i32> {T = i32}
              %outputs, %control_7 = tf_executor.island(%control_6) wraps "tf.Neg"(%trueOutput) : (tensor<i32>) -> tensor<i32>
              tf_executor.NextIteration.Sink[%token] %outputs : tensor<i32>
              %output_8, %control_9 = tf_executor.Exit %falseOutput : tensor<i32>
              %outputs_10:2, %control_11 = tf_executor._SwitchN %arg0, %arg0 of 2 : tensor<i32>
              %1 = tf_executor.ControlTrigger %control_11
              %control_12 = tf_executor.island {
                "tf.NoOp"() : () -> ()
                tf_executor.yield
              }
              tf_executor.fetch %output_8, %1 : tensor<i32>, !tf_executor.control
            }
            return %0 : tensor<i32>
          }
        }""",
    "hosts": """
        module {
          func.func @f(%arg0: tensor<f32>) {
            tf_device.send %arg0 "k\\0A" "h" {a = 1 : i64} : tensor<f32>
            %0 = tf_device.receive "k" "h" {a = 1 : i64} : tensor<f32>
            %1:2 = tf_device.remote_run "h" @"no one"(%arg0, %0) {a} : (tensor<f32>, tensor<f32>) -> (tensor<f32>, i32)
            tf_device.remote_run "" @g() : () -> ()
            "tf_device.remote_run"() <{callee = @m::@g, host = "h"}> : () -> ()
            return
          }
        }""",
    "replicate": """
        module {
          func.func @f(%arg0: tensor<f32>, %arg1: tensor<f32>) {
            %0:2 = tf_device.replicate([%arg0, %arg1] as %arg2: tensor<f32>, %arg0 as %arg3: tensor<f32>) {n = 2 : i32} {
              tf_device.return %arg2 : tensor<f32>
            }
            return
          }
        }""",
    "tfg": """
        module {
          tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {
            %Neg, %ctl = Neg(%Input) [%ctl_0] device("/cpu:0") name("neg") {T = i1} : (tensor<i1>) -> (tensor<i1>)
            %Input, %ctl_0 = Input : () -> (tensor<i1>)
            %IfRegion, %ctl_1 = IfRegion %Input then {
              yield(%Neg) : tensor<i1>
            } else {
              yield(%Input) [%ctl] : tensor<i1>
            } : (tensor<i1>) -> tensor<i1>
          }
          tfg.func @f(%x: tensor<i1> {tfg.name = "x"},\x20
                      %arg0: tensor<i1>)
               -> (tensor<i1>)
           {
            %ctl = NoOp [%x.ctl, %arg1]
            return(%x) [%ctl {tfg.name = "done"}] : tensor<i1>
          }
        }""",
}


@pytest.mark.parametrize("name", PRINTED)
def test_printed_text_comes_back_unchanged(name):
    text = textwrap.dedent(PRINTED[name]).lstrip() + "\n"
    assert tfacts.parse(text).to_mlir() == text


def attribute(typed):
    return tfacts.parse(f'"x.y"() {{a = {typed}}} : () -> ()').to_mlir().split("{a = ", 1)[1].rpartition("} : ()")[0]


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("1", "1 : i64"),
        ("255 : i8", "-1 : i8"),
        ("1 : i1", "true"),
        ("0.5", "5.000000e-01 : f64"),
        ("1.0e-4 : f32", "9.99999974E-5 : f32"),
        ("123456789.0 : f32", "0x4CEB79A3 : f32"),
        ("[1 : i64,2.0,  3 : i32]", "[1, 2.000000e+00, 3 : i32]"),
        ('{b, "a" = "\\n\\"é"}', '{a = "\\0A\\22\\C3\\A9", b}'),
        ("dense<[[1.0, 1.0]]> : tensor<1 x 2 x f16>", "dense<1.000000e+00> : tensor<1x2xf16>"),
        ("dense<[1,\n // why\n 0]> : tensor<2xi1>", "dense<[true, false]> : tensor<2xi1>"),
        ("dense<[]> : tensor<0xi32>", "dense<> : tensor<0xi32>"),
        ('dense<"0x0102"> : tensor<2xi8>', 'dense<"0x0102"> : tensor<2xi8>'),
        ("#tf.shape< 1 x ? >", "#tf_type.shape<1x?>"),
        ('@"a"::@"b c"', '@a::@"b c"'),
        ("(i32) -> (() -> ())", "(i32) -> (() -> ())"),
    ],
)
def test_attributes_are_spelled_as_tensorflow_prints_them(typed, printed):
    assert attribute(typed) == printed


def test_old_generic_and_typed_forms_are_one_module():
    modern = """
        func.func @f() -> tensor<!tf_type.resource> {
          %0 = "tf.VarHandleOp"() <{container = "", shared_name = "v"}> : () -> tensor<!tf_type.resource>
          return %0 : tensor<!tf_type.resource>
        }"""
    old = """
        !handle = type tensor<!tf.resource>
        #name = "v"
        func @f() -> !handle {  // a comment
          %handle = "tf.VarHandleOp"()
              {shared_name = #name} : () -> !handle loc(#late)
          return %handle : !handle loc("f.py":1:2)
        }
        #late = loc(fused["VarHandleOp:", "v"])"""
    generic = """
        "builtin.module"() ({
          "func.func"() <{function_type = () -> tensor<!tf_type.resource>, sym_name = "f"}> ({
            %9 = "tf.VarHandleOp"() {shared_name = "v"} : () -> tensor<!tf_type.resource>
            "func.return"(%9) : (tensor<!tf_type.resource>) -> ()
          }) : () -> ()
        }) : () -> ()"""
    assert tfacts.parse(old).to_mlir() == tfacts.parse(generic).to_mlir() == tfacts.parse(modern).to_mlir()


def test_the_data_of_resource_constants_is_kept():
    data = '{-#\n  dialect_resources: {builtin: {blob: "0x0400000001000000"}}\n#-}'
    assert data in tfacts.parse(f'"x.y"() {{a = dense_resource<blob> : tensor<1xi32>}} : () -> ()\n{data}').to_mlir()


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        ("", "1:1", "empty"),
        ("// only a comment\n", "1:1", "empty"),
        ("func.func @f() {\n  return", "1:16", "never closed"),
        ("func.func @f() {\n  tf.NoOp\n}", "2:3", "generic form"),
        ('"a.b"(%x) : (i32) -> ()', "1:7", "undefined value %x"),
        ('%x = "a.b"() : () -> i32\n"a.c"(%x) : (f32) -> ()', "2:7", "has type i32, but is used as f32"),
        ('%x = "a.b"() : () -> i32\n%x = "a.b"() : () -> i32', "2:1", "already defined"),
        ('%x:2 = "a.b"() : () -> i32', "1:1", "1 result(s), but 2 are named"),
        ('"a.b"() {a = "open} : () -> ()', "1:14", "not closed"),
        ('"a.b"() {a = "\\q"} : () -> ()', "1:15", "unknown escape"),
        ('"a.b"() {a, a} : () -> ()', "1:13", "given twice"),
        ('"a.b"() {a = 300 : i8} : () -> ()', "1:14", "does not fit"),
        ('"a.b"() {a = dense<[1, 2]> : tensor<3xi32>} : () -> ()', "1:19", "do not make a tensor<3xi32>"),
        ('"a.b"() : () -> !nothing', "1:17", "undefined type alias"),
        ("func.func @f() {\n  cf.br ^gone\n}", "2:9", "undefined block"),
        ('"a.b"() {a = ' + "[" * 5000, "1:", "nested more than 100 levels"),
    ],
)
def test_malformed_text_is_refused_with_place_and_cause(text, place, cause):
    with pytest.raises(tfacts.InputError) as raised:
        tfacts.parse(text, "m.mlir")
    assert str(raised.value).startswith(f"m.mlir:{place}")
    assert cause in str(raised.value)


@pytest.mark.parametrize("name", PRINTED)
def test_text_with_a_piece_missing_never_raises_anything_but_an_input_error(name):
    text, refused = PRINTED[name], 0
    for start in range(0, len(text), 3):
        try:
            tfacts.parse(text[:start] + text[start + 7 :]).to_mlir()
        except tfacts.InputError:
            refused += 1
    assert refused > len(text) // 6
