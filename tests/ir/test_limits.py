import pytest

import tfacts
from tfacts.ir.types import are_compatible

PASSES = (
    "inline",
    "symbol-dce",
    "tf-executor-tpu-v1-island-coarsening",
    "tf-resource-op-lifting-cleanup{scope=functions}",
    "tf-stack-ops-decomposition",
    "tfrt-convert-ref-variables",
    "tfrt-lower-tf-savedmodel",
)


def with_attribute(text):
    return f'"a.b"() {{a = {text}}} : () -> ()\n'


def regions(depth, innermost=""):
    """A function is the first level."""
    opening = '%0 = "tf_device.cluster"() ({\n' * (depth - 1)
    closing = "tf_device.return %0 : tensor<f32>\n}) : () -> tensor<f32>\n" * (depth - 1)
    last = '%0 = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>\n'
    return f"func.func @f(%x: tensor<f32>) -> tensor<f32> {{\n{opening}{innermost}{last}{closing}return %0 : tensor<f32>\n}}\n"


def aliases(depth):
    return "#a0 = 1\n" + "".join(f"#a{n + 1} = [#a{n}]\n" for n in range(depth)) + with_attribute(f"#a{depth}")


NESTED = {
    "regions": regions,
    "regions in a module": lambda depth: f"module {{\n{regions(depth)}}}",
    "modules": lambda depth: "module {" * (depth + 1) + "}" * (depth + 1),
    "arrays": lambda depth: with_attribute("[" * depth + "]" * depth),
    "dictionaries": lambda depth: with_attribute("{a = " * depth + "1" + "}" * depth),
    "tuples": lambda depth: with_attribute("tuple<" * depth + "i1" + ">" * depth),
    "function types": lambda depth: with_attribute("(" * depth + ") -> ()" * depth),
    "constants": lambda depth: with_attribute(f"dense<{'[' * depth}1{']' * depth}> : tensor<{'1x' * depth}i8>"),
    "aliases": aliases,
}


@pytest.mark.parametrize("kind", NESTED)
def test_nesting_is_read_up_to_the_limit_and_refused_past_it(kind):
    printed = tfacts.parse(NESTED[kind](100)).to_mlir()
    assert tfacts.parse(printed).to_mlir() == printed
    for depth in (101, 5000):
        with pytest.raises(tfacts.InputError, match=r"^m:\d+:\d+: error: .*more than 100 levels.*TFACTS_MAX_DEPTH"):
            tfacts.parse(NESTED[kind](depth), "m")


@pytest.mark.parametrize("depth", [100, 400])
def test_every_step_takes_the_deepest_module_that_the_limit_allows(depth, cli, monkeypatch):
    monkeypatch.setenv("TFACTS_MAX_DEPTH", str(depth))
    text = regions(depth, innermost=NESTED["dictionaries"](depth) + NESTED["function types"](depth))
    done = cli("rewrite", "-", *(f"--pass={name}" for name in PASSES), stdin=text)
    assert (done.returncode, done.stdout.count("tf_device.cluster")) == (0, depth - 1)


def test_deep_types_are_compared_without_recursion():
    def handle(held):
        return "tensor<!tf_type.resource<" * 400 + held + ">>" * 400

    assert are_compatible(handle("tensor<2xf32>"), handle("tensor<?xf32>"))
    assert not are_compatible(handle("tensor<2xf32>"), handle("tensor<3xf32>"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('%0:1000000000 = "a.b"() : () -> i1', "1 result.s., but 1000000000 are named"),
        ("#a0 = 1\n" + "".join(f"#a{n + 1} = [#a{n}, #a{n}]\n" for n in range(64)), "aliases make this text"),
        (
            "func.func @f(%a: i1) {\n tf_device.replicate {n = 1000000} {\n tf_device.return %a, %a : i1, i1 }\n return }",
            "2,000,000 more results are too many",
        ),
    ],
    ids=["results", "aliases", "replicas"],
)
def test_a_short_text_cannot_fill_the_memory(text, cause):
    with pytest.raises(tfacts.InputError, match=cause):
        tfacts.parse(text)


@pytest.mark.parametrize("shape", ["1000000000x", "1000000000x" * 1000], ids=["long", "of many dimensions"])
def test_a_splat_is_never_expanded(shape):
    model = tfacts.parse(f'%0 = "tf.Const"() {{value = dense<0> : tensor<{shape}f32>}} : () -> tensor<{shape}f32>')
    assert "dense<0.000000e+00>" in model.to_mlir()
    assert len(model.query("static_contents").rows) == 1


def test_an_error_does_not_quote_all_of_a_long_literal():
    with pytest.raises(tfacts.InputError, match="is not a value of type i64") as raised:
        tfacts.parse(with_attribute("7" * 100_000))
    assert len(str(raised.value)) < 500
