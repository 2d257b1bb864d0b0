import pytest
from support import functions, model

import tfacts

LOWER = "tfrt-lower-tf-savedmodel"


def lowered(text):
    return model(f"module attributes {{tf_saved_model.semantics}} {{ {text} }}").rewrite(LOWER)


def exported(name, names, body=""):
    return f"func.func @{name}() attributes {{tf_saved_model.exported_names = {names}}} {{ {body}\n return }}\n"


def test_each_exported_name_gets_a_function():
    text = exported("f", '["b", "a"]', '"tf.A"() : () -> ()') + exported("g", "[]")
    assert list(functions(lowered(text)).items()) == [("b", ["tf.A"]), ("a", ["tf.A"])]


def test_the_dialect_is_gone():
    text = lowered("""
        "tf_saved_model.session_initializer"() {initializers = [@f]} : () -> ()
        "tf_saved_model.global_tensor"() {sym_name = "v", type = !f} : () -> ()
        func.func @f(%x: !f {tf_saved_model.index_path = [0]}, %h: !h {tf_saved_model.bound_input = @v})
            -> (!f {tf_saved_model.index_path = [], tf.kept}) attributes {tf_saved_model.exported_names = ["init"]} {
          return %x : !f
        }""").to_mlir()
    assert "tf_saved_model" not in text
    assert '{tf.resource_name = "v"}) -> (tensor<f32> {tf.kept}) attributes {tfrt.cost_threshold = 1 : i64}' in text


def test_a_module_without_the_semantics_is_left_alone():
    plain = model(exported("f", '["g"]'))
    assert plain.rewrite(LOWER).to_mlir() == plain.to_mlir()


def test_a_private_function_makes_way_for_an_exported_name():
    text = exported("f", '["g"]', "call @g() : () -> ()") + "func.func private @g()\n func.func private @g_0()"
    rewritten = lowered(text)
    assert list(functions(rewritten)) == ["g", "g_1", "g_0"]
    assert "call @g_1()" in rewritten.to_mlir()


def test_exports_may_swap_names():
    rewritten = lowered(exported("a", '["b"]', '"tf.A"() : () -> ()') + exported("b", '["a"]', "call @a() : () -> ()"))
    assert functions(rewritten) == {"b": ["tf.A"], "a": []}
    assert "call @b()" in rewritten.to_mlir()


def test_a_public_function_is_never_renamed():
    with pytest.raises(tfacts.RewriteRefused, match="@g is not private"):
        lowered(exported("f", '["g"]') + "func.func @g() { return }")
