"""The conditions of a batching server and of `BatchFunction`, and what the target includes."""

import pytest
from checks.batching.row_programs import batching_findings, build
from graphs import FLOAT, STRING, const, floats, meta_graph, node, save, shape, signature
from warmups import WARMUP, predict, records, tensor

import tfacts
from tfacts.datalog.engine.costs import profiled


def causes(model):
    return [(each.severity, each.cause) for each in batching_findings(model)]


@pytest.mark.parametrize(
    ("inputs", "body", "expected"),
    [
        ([], lambda tf: tf.weights(1), ("error", "no-input")),
        (["?", ""], lambda tf, x, scale: tf.Softmax(x * scale), ("error", "scalar-input")),
        (["1x4"], lambda tf, x: tf.Reshape(x, [1, 4]), ("error", "fixed-input")),
        (["?x4"], lambda tf, x: tf.Reshape(x, [1, 4]), ("error", "one-size")),
        (["?x4"], lambda tf, x: tf.Sum(x, [0, 1]), ("error", "scalar-output")),
        (["?x4"], lambda tf, x: tf.Reshape(x, [-1]), ("error", "output-rows")),
        (["?x4"], lambda tf, x: tf.Transpose(x, [1, 0]), ("error", "output-rows")),
        (["?x4"], lambda tf, x: (x, tf.weights(3)), ("error", "output-rows")),
        (["?x?"], lambda tf, x: tf.Softmax(x), ("note", "shapes")),
    ],
)
def test_a_condition_of_the_server(inputs, body, expected):
    assert causes(build(body, *inputs)) == [expected]


def test_a_graph_for_one_batch_size_gets_one_finding():
    model = build(lambda tf, x: tf.Reshape(x, [1, 4]), "?x4")
    assert [each.rule for each in model.check(["serving"]).findings] == ["fixed-input-size"]
    assert [each.rule for each in model.check(["batching"]).findings] == ["unbatchable-signature"]


def test_batching_is_checked_only_on_request_and_then_with_serving():
    model = build(lambda tf, x: tf.Opaque(x) + tf.Mean(x, 0), "?x4")
    with profiled() as profile:
        usual = model.check()
    assert "batching" not in usual.targets
    assert not any("batch" in each.rule for each in usual.findings)
    assert not any("step_op" in str(rule) for rule in profile.rows)
    assert model.check(["batching"]).targets == ("serving", "batching")
    assert {each.rule for each in model.check(["batching"]).findings} > {
        each.rule for each in model.check(["serving"]).findings
    }


def test_why_names_the_op():
    model = build(lambda tf, x: x - tf.Mean(x, 0), "?x4")
    assert "Mean" in str(model.explain("safe_to_batch(_)"))


@pytest.fixture
def served(tmp_path):
    def load(files, width=2):
        graph = (
            node("x", "Placeholder", dtype=FLOAT) + node("k", "Placeholder", dtype=FLOAT) + floats("y", "Mul", "x", "k")
        )
        inputs = {key: (f"{key}:0", "FLOAT", [-1, width]) for key in "xk"}
        save(tmp_path, meta_graph(graph, signature("serving_default", inputs, {"y": "y:0"})))
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(content)
        return tfacts.load(tmp_path)

    return load


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (b"max_batch_size { value: 8 } allowed_batch_sizes: [4, 8] num_batch_threads { value: 2 }", None),
        (b"allowed_batch_sizes: 1000", None),
        (b"max_batch_size { value: 8 } allowed_batch_sizes: 4", "last-size"),
        (b"allowed_batch_sizes: 99999999999999", "last-size"),
        (b"max_batch_size: 8", "malformed"),
        (b"\xff\0", "malformed"),
        (b"batch_size { value: 8 } }", "malformed"),
    ],
)
def test_the_models_own_parameters(served, text, expected):
    assert causes(served({"batching_params.pbtxt": text})) == ([("error", expected)] if expected else [])


def test_an_unknown_field_is_a_warning_and_the_others_still_count(served):
    files = {"batching_params.pbtxt": b"novelty { value: 8 } pad_variable_length_inputs: true"}
    assert sorted(causes(served(files, width=-1))) == [("warning", "padding"), ("warning", "unknown-field")]


def test_parameters_in_the_wrong_folder(served):
    assert causes(served({"assets.extra/batching_params.pbtxt": b""})) == [("warning", "misplaced")]
    assert causes(served({"batching_params.pbtxt": b""})) == []


@pytest.mark.parametrize(
    ("declared", "most", "allowed", "expected"),
    [
        (-1, 8, [8], []),
        (8, 8, [8], []),
        (-1, 8, [4, 8], ["one-size"]),
        (-1, 4, [4], ["one-size"]),
        (8, 8, [], ["fixed-input"]),
    ],
)
def test_a_graph_may_count_on_the_one_size_that_batches_are_padded_to(tmp_path, declared, most, allowed, expected):
    graph = node("x", "Placeholder", dtype=FLOAT) + const("sizes", "int_val: 8 int_val: 2", "INT32", [2])
    graph += floats("y", "Reshape", "x", "sizes")
    inputs = {"x": ("x:0", "FLOAT", [declared, 2])}
    save(tmp_path, meta_graph(graph, signature("serving_default", inputs, {"y": "y:0"})))
    (tmp_path / "batching_params.pbtxt").write_text(
        f"max_batch_size {{ value: {most} }} allowed_batch_sizes: {allowed}"
    )
    assert [each.cause for each in tfacts.load(tmp_path).check(["batching"]).findings] == expected


def test_padding_is_not_proven_harmless(served):
    files = {"batching_params.pbtxt": b"pad_variable_length_inputs: true"}
    assert causes(served(files)) == []
    assert causes(served(files, width=-1)) == [("warning", "padding")]


@pytest.mark.parametrize(
    ("x", "k", "params", "expected"),
    [
        ([3, 2], [3, 2], b"", []),
        ([3, 2], [1, 2], b"", [("error", "unequal")]),
        ([3, 2], [], b"", [("error", "scalar")]),
        ([3, 2], [3, 2], b"max_batch_size { value: 2 }", [("error", "too-large")]),
        ([1001, 2], [1001, 2], b"", [("warning", "over-default")]),
    ],
)
def test_warm_up_requests_are_batched_too(served, x, k, params, expected):
    warmup = records(predict({"x": tensor(sizes=x), "k": tensor(sizes=k)}))
    assert causes(served({WARMUP: warmup, "batching_params.pbtxt": params})) == expected


@pytest.mark.parametrize(("sizes", "expected"), [([2], []), ([-1], [("warning", "longest")])])
def test_a_parsed_feature_of_variable_length_is_padded_to_the_longest_of_the_batch(tmp_path, sizes, expected):
    graph = node("x", "Placeholder", dtype=STRING) + const("none", "", "STRING", [0]) + const("zero", "float_val: 0")
    graph += const("key", 'string_val: "a"', "STRING")
    types = {"sparse_types": "list {}", "Tdense": f"list {{ {FLOAT} }}", "dense_shapes": f"list {{ {shape(*sizes)} }}"}
    graph += node("y", "ParseExample", "x", "none", "key", "zero", Nsparse="i: 0", Ndense="i: 1", **types)
    rest = signature("serving_default", {"x": ("x:0", "STRING", [-1])}, {"y": "y:0"})
    assert causes(tfacts.load(save(tmp_path, meta_graph(graph, rest)))) == expected


def batch_function(body, captured=lambda tf, x: tf.weights(4), **attributes):
    def program(tf, x):
        settings = {"num_batch_threads": 1, "max_batch_size": 8, "batch_timeout_micros": 10} | attributes
        function = tf.function(lambda y, other: body(tf, y, other), "tt")
        return tf.BatchFunction(x, captured(tf, x), f=function, operandSegmentSizes="array<i32: 1, 1>", **settings)

    return build(program, "?x4")


def scaled(tf, x, scale):
    return x * scale


def eight_rows(tf, x, scale):
    return tf.Reshape(x, [8, 4]) * scale


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"body": scaled, "allowed_batch_sizes": [2, 8]}, None),
        ({"body": scaled, "allowed_batch_sizes": [4], "enable_large_batch_splitting": True}, None),
        ({"body": scaled, "allowed_batch_sizes": [4]}, "attribute"),
        ({"body": scaled, "allowed_batch_sizes": [4, 4, 8]}, "attribute"),
        ({"body": scaled, "max_batch_size": 0}, "attribute"),
        ({"body": lambda tf, x, _: tf.Sum(x, [0, 1])}, "output"),
        ({"body": eight_rows, "allowed_batch_sizes": [8]}, None),
        ({"body": eight_rows, "allowed_batch_sizes": [4], "max_batch_size": 4}, "output"),
    ],
)
def test_a_batch_function_is_checked_for_every_server(arguments, expected):
    model = batch_function(**arguments)
    for target in ("serving", "batching"):
        assert [each.cause for each in model.check([target]).findings] == ([expected] if expected else [])
    assert [row[1] for row in model.query("batching_verdict").rows] == ["unsafe" if expected else "safe"]


@pytest.mark.parametrize(
    ("arguments", "usual", "strict"),
    [
        ({"body": eight_rows, "allowed_batch_sizes": [4, 8]}, "fixed-output", "output"),
        ({"body": lambda tf, x, weights: weights}, "fixed-output", "output"),
        ({"body": lambda tf, x, _: x - tf.Mean(x, 0)}, "may-mix", "mixes"),
        (
            {"body": lambda tf, x, w: x - tf.Mean(eight_rows(tf, x, w), 0), "allowed_batch_sizes": [8]},
            "may-mix",
            "mixes",
        ),
        ({"body": scaled, "captured": lambda tf, x: tf.Max(x, [0, 1])}, "may-mix", "mixes"),
    ],
)
def test_a_batch_function_that_may_work_is_an_error_only_for_batching(arguments, usual, strict):
    model = batch_function(**arguments)
    assert [(each.severity, each.cause) for each in model.check(["serving"]).findings] == [("warning", usual)]
    assert causes(model) == [("error", strict)]
    assert [row[1] for row in model.query("batching_verdict").rows] == ["unsafe"]


@pytest.mark.parametrize(
    "body",
    [
        lambda tf, x, _: tf.weights(8, 4),
        lambda tf, x, _: x + tf.weights(8, 4),
        lambda tf, x, _: x * tf.Cast(tf.batch(x), made="t"),
    ],
)
def test_what_depends_on_a_padded_batch_is_neither_proven_nor_an_error(body):
    model = batch_function(body, allowed_batch_sizes=[8])
    assert not model.check(["serving"]).findings
    assert [row[1] for row in model.query("batching_verdict").rows] == ["unproven"]


def test_an_unproven_batch_function_is_reported_only_for_batching():
    model = batch_function(
        lambda tf, x, _: tf.EnsureShape(tf.Unique(tf.Sum(x, 1), made="tn")[0], shape="#tf_type.shape<?>")
    )
    assert not model.check(["serving"]).findings
    assert causes(model) == [("warning", "unique")]
    assert [row[1] for row in model.query("batching_verdict").rows] == ["unproven"]
