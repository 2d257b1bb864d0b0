import pytest
from graphs import FLOAT, INT, binary, const, floats, meta_graph, node, shape, signature
from releases import computing, echo, parsing, placeholder

import tfacts
from tfacts.datalog.comparison import comparison_program
from tfacts.datalog.comparison.entries import ENTRY_RELATIONS
from tfacts.datalog.ruleset import built_in_program

DEFAULT = 'defaults { key: "boost" value { dtype: DT_FLOAT } }'


def kinds(report):
    return {(change.kind, *change.subjects) for change in report.changes}


def test_each_input_is_declared_as_the_built_in_relation_is():
    program = comparison_program()
    for name in set(program.inputs) - set(ENTRY_RELATIONS):
        first, *own = program.declarations[name].columns
        built_in = built_in_program().declarations[name].columns
        assert (first.type, [each.type for each in own]) == ("Model", [each.type for each in built_in]), name


@pytest.mark.parametrize("text", [echo(), echo(sizes=None), parsing(age=("INT64", [], False))])
def test_a_model_does_not_differ_from_itself(compare, text):
    report = compare(text, text)
    assert (report.findings, report.changes) == ((), ())


@pytest.mark.parametrize(
    ("old", "new", "rule", "words"),
    [
        (echo(names=["a", "b"]), echo(names=["a"]), "signature-removed", "'b' is gone"),
        (echo(names=["a"]), echo(names=["b"]), "signature-removed", "'a' is gone, and 'b' is new"),
        (echo(), echo(tag="gpu"), "tags-removed", "'serve'"),
        (echo(["x", "z"]), echo(["x"]), "input-removed", "no longer takes the input 'z'"),
        (echo(["x"]), echo(["features"]), "input-removed", "'features' in place of 'x'"),
        (echo(outputs="yz"), echo(), "output-removed", "no longer gives the output 'z'"),
        (echo(), echo(outputs=["scores"]), "output-removed", "'scores' in place of 'y'"),
        (echo(), echo(["x", "boost"]), "input-required", "new input 'boost'"),
        (echo(["x", "boost"], rest=DEFAULT), echo(["x", "boost"]), "input-required", "no longer has a default"),
        (echo(), echo(sizes=[1, 3]), "input-narrowed", "from [?, 3] to [1, 3]"),
        (echo(sizes=None), echo(), "input-narrowed", "from unknown to [?, 3]"),
    ],
)
def test_one_break_is_one_error(compare, old, new, rule, words):
    (finding,) = (each for each in compare(old, new).findings if each.severity == "error")
    assert finding.rule == rule
    assert words in finding.message


def test_a_renamed_input_is_still_compared(found):
    assert found(echo(), echo(["features"], dtype="DOUBLE", sizes=[-1, 4])) == [
        ("error", "input-narrowed", "features"),
        ("error", "input-removed", "x"),
        ("error", "output-reshaped", "y"),
        ("error", "type-changed", "features"),
        ("error", "type-changed", "y"),
    ]


@pytest.mark.parametrize(
    ("old", "new", "change"),
    [
        (echo(names=["a"]), echo(names=["a", "b"]), ("signature-added", "b")),
        (echo(), echo(["x", "boost"], rest=DEFAULT), ("optional-input-added", "boost")),
        (echo(["x", "boost"]), echo(["x", "boost"], rest=DEFAULT), ("input-became-optional", "boost")),
        (echo(outputs="yz"), echo(outputs="yzw"), ("output-added", "w")),
        (echo(sizes=[1, 3]), echo(sizes=[-1, -1]), ("input-widened", "x")),
        (echo(), echo() + echo(tag="train"), ("tags-added", "train")),
    ],
)
def test_what_harms_no_client_is_only_a_change(compare, old, new, change):
    report = compare(old, new)
    assert not report.findings
    assert change in kinds(report)


def test_a_second_output_changes_the_answers_over_rest(found):
    assert found(echo(), echo(outputs="yz")) == [("warning", "second-output", "z")]


def test_another_method_is_a_warning(found):
    old, new = (echo(rest=f'method_name: "tensorflow/serving/{name}"') for name in ("classify", "predict"))
    assert found(old, new) == [("warning", "method-changed", "serving_default")]


def product(rows, columns):
    return const("w", shape=[rows, columns]) + floats("y", "MatMul", "x", "w")


def test_an_output_that_declares_no_shape_is_compared_by_its_real_one(compare):
    (finding,) = compare(computing(product(3, 2)), computing(product(3, 5))).findings
    assert "from 2 to 5 in dimension 1" in finding.message


def test_declaring_what_the_graph_always_demanded_breaks_nothing(found):
    assert found(computing(product(3, 2), [-1, -1]), computing(product(3, 2), [-1, 3], [-1, 2])) == []


def test_a_graph_that_demands_another_size_is_narrower(found):
    old, new = (computing(product(rows, 2), [-1, -1]) for rows in (3, 4))
    assert found(old, new) == [("error", "input-narrowed", "x")]


def test_an_output_that_no_longer_follows_the_batch_is_reshaped(found):
    total = const("axis", "int_val: 0", "INT32") + floats("y", "Sum", "x", "axis", keep_dims="b: true", Tidx=INT)
    assert ("error", "output-reshaped", "y") in found(computing(floats("y", "Neg", "x")), computing(total))


TWICE = const("axis", "int_val: 1", "INT32") + floats("y", "ConcatV2", "x", "x", "axis", N="i: 2", Tidx=INT)


def test_an_output_with_another_formula_is_reshaped(compare):
    (finding,) = compare(computing(floats("y", "Neg", "x"), [-1, -1]), computing(TWICE, [-1, -1])).findings
    assert "from x[1] to 2*x[1]" in finding.message


def test_the_shape_that_old_clients_send_settles_a_doubt(tmp_path, found):
    old, new = computing(TWICE), computing(TWICE, [-1, -1])
    assert found(old, new) == [("warning", "output-reshaped", "y")]
    for name, text in (("old", old), ("new", new)):
        (tmp_path / name).write_bytes(binary(text))
    models = (tfacts.load(tmp_path / name, shapes=["x=?,3"]) for name in ("old", "new"))
    assert not tfacts.diff(*models).findings


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        (("INT64", [], True), ("INT64", [], False), "feature-required"),
        (("INT64", [], True), ("FLOAT", [], True), "feature-changed"),
        (("INT64", [2], True), ("INT64", [3], True), "feature-changed"),
        (("INT64", None, True), ("INT64", [1], True), "feature-changed"),
        (("INT64", [], False), ("INT64", [], True), None),
        (("INT64", [], True), ("INT64", [1], True), None),
        (("INT64", [2, 3], True), ("INT64", [6], True), None),
        (("INT64", [2], False), ("INT64", None, True), None),
    ],
)
def test_a_feature_may_change_only_so_that_old_examples_parse(found, old, new, rule):
    assert found(parsing(age=old), parsing(age=new)) == ([("error", rule, "age")] if rule else [])


def test_a_new_feature_needs_a_default(compare, found):
    age = {"age": ("INT64", [], False)}
    assert found(parsing(**age), parsing(**age, height=("FLOAT", [], False))) == [
        ("error", "feature-required", "height")
    ]
    optional = parsing(**age, height=("FLOAT", [], True))
    assert found(parsing(**age), optional) == found(optional, parsing(**age)) == []
    assert ("optional-feature-added", "height") in kinds(compare(parsing(**age), optional))
    assert ("feature-dropped", "height") in kinds(compare(optional, parsing(**age)))


def test_a_renamed_optional_feature_is_a_warning(found):
    old, new = parsing(age=("INT64", [], True)), parsing(Age=("INT64", [], True))
    assert found(old, new) == [("warning", "feature-changed", "age")]


def test_losing_a_placeholder_with_default_is_a_warning(found):
    new = computing(floats("y", "Neg", "x"))
    fallback = const("zero", shape=[1, 3]) + node(
        "x", "PlaceholderWithDefault", "zero", dtype=FLOAT, shape=shape(-1, 3)
    )
    assert found(new.replace(placeholder("x"), fallback), new) == [("warning", "input-required", "x")]


def test_graphs_without_signatures_are_compared_by_their_likely_ports(tmp_path):
    def diff(old, new):
        for name, text in (("old.pb", old), ("new.pb", new)):
            (tmp_path / name).write_bytes(binary(text, "GraphDef"))
        report = tfacts.diff(tmp_path / "old.pb", tmp_path / "new.pb")
        assert any("guessed" in spot.text for spot in report.blind_spots)
        return [(each.severity, each.rule) for each in report.findings]

    old = placeholder("x") + product(3, 2)
    assert diff(old, placeholder("x") + product(3, 5)) == [("error", "output-reshaped")]
    assert diff(old, old + node("z", "Neg", "y", T=FLOAT)) == []
    assert diff(old, old + placeholder("labels")) == [("warning", "input-required")]


def test_public_functions_of_mlir_are_signatures():
    old, new = (
        tfacts.parse(f"func.func @f(%x: tensor<?x{type}>) -> tensor<?x{type}> {{ return %x : tensor<?x{type}> }}")
        for type in ("f32", "i32")
    )
    assert [each.rule for each in tfacts.diff(old, new).findings] == ["type-changed", "type-changed"]


def test_plain_strings_and_examples_do_not_replace_each_other(found):
    plain, parsed = echo(["in"], dtype="STRING", sizes=[-1]), parsing(age=("INT64", [], False))
    assert found(plain, parsed) == found(parsed, plain) == [("error", "feature-changed", "in")]


def test_a_transposed_output_is_reshaped_beside_another_input(found):
    def release(graph):
        inputs = {"x": ("x:0", "FLOAT", [-1, -1]), "z": ("z:0", "FLOAT", [-1, 3])}
        return meta_graph(
            placeholder("x", sizes=[-1, -1]) + placeholder("z") + graph, signature("s", inputs, {"y": "y:0"})
        )

    swapped = const("order", "int_val: [1, 0]", "INT32", [2]) + floats("y", "Transpose", "x", "order", Tperm=INT)
    assert ("error", "output-reshaped", "y") in found(release(floats("y", "Neg", "x")), release(swapped))
