import pytest
from support import functions, model

import tfacts


def exported(name, exported_name=None, body="return %x : !f", bound=""):
    path = '{tf_saved_model.index_path = ["x"]}'
    names = f'tf_saved_model.exported_names = ["{exported_name or name}"]'
    return f"func.func @{name}(%x: !f {path}{bound}) -> (!f {path}) attributes {{{names}}} {{\n{body}\n}}\n"


def selected(text, option=""):
    saved = f"module attributes {{tf_saved_model.semantics}} {{\n{text}}}"
    return model(saved).rewrite(f"tf-select-signature{option}", "symbol-dce")


NEGATES = '%y = "tf.Neg"(%x) : (!f) -> !f\nreturn %y : !f'


def test_serving_default_becomes_the_only_function():
    rewritten = selected(exported("other") + exported("f", "serving_default", NEGATES))
    assert functions(rewritten) == {"main": ["tf.Neg"]}
    assert "semantics" not in rewritten.to_mlir()
    assert "exported_names" not in rewritten.to_mlir()


def test_an_only_signature_needs_no_name():
    assert functions(selected(exported("predict", body=NEGATES))) == {"main": ["tf.Neg"]}


def test_a_name_may_hold_any_text():
    text = exported("a") + exported("b", "my {odd}, name", NEGATES)
    assert functions(selected(text, '{signature="my {odd}, name"}')) == {"main": ["tf.Neg"]}


def test_another_function_called_main_gives_way():
    helper = f"func.func private @main(%x: !f) -> !f {{\n{NEGATES}\n}}\n"
    calls = "%y = func.call @main(%x) : (!f) -> !f\nreturn %y : !f"
    rewritten = selected(helper + exported("predict", body=calls))
    assert functions(rewritten) == {"main_0": ["tf.Neg"], "main": []}
    assert "call @main_0" in rewritten.to_mlir()


def test_a_global_tensor_becomes_a_named_argument():
    tensor = (
        '"tf_saved_model.global_tensor"() {sym_name = "w", is_mutable, type = !f, value = dense<1.0> : !f} : () -> ()\n'
    )
    text = selected(tensor + exported("f", bound=", %w: !h {tf_saved_model.bound_input = @w}")).to_mlir()
    assert 'tf.resource_name = "w"' in text
    assert "global_tensor" not in text


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("", "there is no 'serving_default'; choose one of 'predict', 'reset' with --signature"),
        ("{signature=predikt}", "there is no signature 'predikt', only 'predict', 'reset'; did you mean 'predict'?"),
    ],
)
def test_a_missing_signature_is_an_error_that_lists_the_others(option, message):
    with pytest.raises(tfacts.InputError) as error:
        selected(exported("predict") + exported("reset"), option)
    assert message in str(error.value)
