"""The proof through calls, branches, loops, lists and state."""

import pytest
from checks.batching.row_programs import batching_findings, build, verdict
from graphs import FLOAT, INT, const, floats, meta_graph, node, save, shape, signature

import tfacts
from tfacts.datalog.engine.costs import profiled


def centred(tf, x):
    return x - tf.Mean(x, 0)


def is_large(tf, x):
    return tf.Greater(tf.Max(x, [0, 1]), 1.0)


def recurrent(tf, x, cell):
    def step(counter, steps, state):
        return steps, cell(state + tf.TensorListGetItem(steps, counter, -1, made="t"))

    steps = tf.TensorListFromTensor(tf.ExpandDims(tf.Transpose(x, [1, 0]), 2), -1, made="l")
    return tf.repeat(4, step, steps, tf.Fill(tf.Pack(tf.batch(x), 1), 0.0, made="t"))[1]


def written_by_row(tf, x, read, written):
    def step(counter, x, results):
        return x, tf.TensorListSetItem(results, written(counter), x[read(counter)])

    results = tf.TensorListReserve(-1, tf.batch(x), made="l")
    return tf.TensorListStack(tf.repeat(tf.batch(x), step, x, results)[1], -1, made="t")


def variable(tf):
    return tf.VarHandleOp(made="r", shared_name='"memory"')


def remembered(tf, x, is_read):
    tf.AssignVariableOp(variable(tf), x, made="-")
    return tf.ReadVariableOp(variable(tf), made="t") if is_read else x


CASES = {
    "branch on a weight": ("safe", lambda tf, x: tf.cond(is_large(tf, tf.weights(2, 2)), tf.Tanh, tf.Neg, x)),
    "mixing in a branch": ("Mean combines", lambda tf, x: tf.cond(is_large(tf, tf.weights(2, 2)), tf.Tanh, lambda y: centred(tf, y), x)),
    "mixing in an untaken branch": ("safe", lambda tf, x: tf.cond(tf.Less(0, 1), tf.Tanh, lambda y: centred(tf, y), x)),
    "branch on the rows": ("Max combines", lambda tf, x: tf.cond(is_large(tf, x), tf.Tanh, tf.Neg, x)),
    "shortcut for all rows": ("Max?", lambda tf, x: tf.cond(is_large(tf, x), lambda y: tf.SelectV2(tf.Greater(y, 1.0), 1.0, y, made="t"), tf.Identity, x)),
    "branch on the batch size": ("Greater size", lambda tf, x: tf.cond(tf.Greater(tf.batch(x), 1), tf.Tanh, tf.Neg, x)),
    "branch on emptiness": ("safe", lambda tf, x: tf.cond(tf.Greater(tf.batch(x), 0), tf.Tanh, tf.Neg, x)),
    "recurrent": ("safe", lambda tf, x: recurrent(tf, x, tf.Tanh)),
    "mixing in a cell": ("Mean combines", lambda tf, x: recurrent(tf, x, lambda state: centred(tf, state))),
    "mixing that is seen an iteration later": ("Mean combines", lambda tf, x: tf.repeat(3, lambda _, a, b: (a + b, centred(tf, b)), x, x)[0]),
    "a step for each row": ("While?", lambda tf, x: tf.repeat(tf.batch(x), lambda _, y: [tf.Tanh(y)], x)[0]),
    "map": ("safe", lambda tf, x: tf.map(lambda row: centred(tf, row), x)),
    "map that sees all rows": ("Mean combines", lambda tf, x: tf.map(lambda row, whole: row - tf.Mean(whole, 0), x, x)),
    "sum by a loop": ("While loop", lambda tf, x: x + tf.repeat(tf.batch(x), lambda n, y, total: (y, total + y[n]), x, tf.weights(4))[1]),
    "own row": ("safe", lambda tf, x: written_by_row(tf, x, lambda n: n, lambda n: n)),
    "row before": ("StridedSlice?", lambda tf, x: written_by_row(tf, x, lambda n: n - 1, lambda n: n)),
    "written backwards": ("While?", lambda tf, x: written_by_row(tf, x, lambda n: n, lambda n: tf.Neg(n))),
    "state that is only read": ("safe", lambda tf, x: x * tf.EnsureShape(tf.ReadVariableOp(variable(tf), made="t"), shape="#tf_type.shape<4>")),
    "state that is written": ("AssignVariableOp?", lambda tf, x: remembered(tf, x, is_read=False)),
    "state that is read back": ("ReadVariableOp?", lambda tf, x: remembered(tf, x, is_read=True)),
}  # fmt: skip


@pytest.mark.parametrize("name", CASES)
def test_control_flow_keeps_or_mixes_rows(name):
    expected, body = CASES[name]
    assert verdict(body, "?x4") == expected


def test_two_calls_of_one_function_are_not_confused():
    def program(tf, x):
        layer = tf.function(tf.Tanh, "t")
        return tf.call(layer, x), tf.call(layer, centred(tf, x)), tf.call(layer, tf.Neg(x))

    (finding,) = batching_findings(build(program, "?x4"))
    assert finding.subjects == ("result1",)


def test_calls_that_share_an_activation_give_a_doubt_and_no_false_error(monkeypatch):
    monkeypatch.setattr("tfacts.facts.unfolding._SPARE_OPS", -1000)

    def program(tf, x):
        layer = tf.function(tf.Tanh, "t")
        tf.call(layer, centred(tf, x))
        return tf.call(layer, x)

    assert verdict(program, "?x4") == "Mean?"


def test_the_path_leads_to_the_op_that_mixes_and_one_finding_has_all_its_outputs():
    def program(tf, x):
        y = tf.call(tf.function(lambda y: centred(tf, y), "t"), x)
        return y, centred(tf, y)

    (finding,) = batching_findings(build(program, "?x4"))
    assert finding.subjects == ("result0", "result1")
    assert [step.text.split()[0] for step in finding.path] == ["a", "PartitionedCall", "Mean"]


@pytest.mark.parametrize(
    ("condition", "expected"),
    [(is_large, ("note", "assert")), (lambda tf, x: tf.Equal(tf.batch(x), 1), ("warning", "side-size"))],
)
def test_an_assertion_changes_no_answer(condition, expected):
    def program(tf, x):
        tf.Assert(condition(tf, x), x, made="-")
        return tf.Tanh(x)

    assert [(each.severity, each.cause) for each in batching_findings(build(program, "?x4"))] == [expected]


def graph_findings(folder, graph):
    x = node("x", "Placeholder", dtype=FLOAT, shape=shape(-1))
    x += const("zero", "int_val: 0", "INT32") + const("one", "int_val: 1", "INT32") + const("half", "float_val: 0.5")
    rest = signature("serving_default", {"x": ("x:0", "FLOAT", [-1])}, {"y": "y:0"})
    model = tfacts.load(save(folder, meta_graph(x + graph, rest)))
    findings = batching_findings(model)
    in_islands = model.rewrite("tfg-complete-nodes", "tfg-lift-graph-to-func", "tfe-legalize-tfg")
    assert [each.cause for each in batching_findings(in_islands)] == [each.cause for each in findings]
    return [(each.cause, each.site.node) for each in findings]


@pytest.mark.parametrize(("tested", "expected"), [("x", [("combines", "most")]), ("weights", [])])
def test_a_v1_branch_chooses_between_constants(tmp_path, tested, expected):
    def constant(name, pivot):
        return const(name, f"float_val: {len(name)}").replace("attr", f'input: "^{pivot}" attr', 1)

    graph = [
        const("weights", "float_val: 1", shape=[100]) + floats("sines", "Softmax", tested),
        floats("most", "Max", "x" if tested == "x" else "sines", "zero") + floats("test", "Greater", "most", "half"),
        node("switch", "Switch", "test", "test", T="type: DT_BOOL"),
        node("no", "Identity", "switch:0", T="type: DT_BOOL") + node("yes", "Identity", "switch:1", T="type: DT_BOOL"),
        constant("a", "no") + constant("bb", "yes") + floats("scale", "Merge", "a", "bb", N="i: 2"),
        floats("y", "Mul", "x", "scale"),
    ]
    assert graph_findings(tmp_path, "".join(graph)) == expected


@pytest.mark.parametrize(("index", "expected"), [("i", []), ("first", [("moves", "read")])])
def test_a_v1_map_over_arrays(tmp_path, index, expected):
    def enter(name, source, type, is_constant="true"):
        return node(name, "Enter", source, T=type, frame_name='s: "map"', is_constant=f"b: {is_constant}")

    def variable(name, start, next, type):
        merge = node(f"{name}_merge", "Merge", f"{name}_enter", f"{name}_next", T=type, N="i: 2")
        switch = node(f"{name}_switch", "Switch", f"{name}_merge", "goes_on", T=type)
        ends = node(name, "Identity", f"{name}_switch:1", T=type) + node(
            f"{name}_exit", "Exit", f"{name}_switch", T=type
        )
        return (
            enter(f"{name}_enter", start, type, "false")
            + merge
            + switch
            + ends
            + node(f"{name}_next", "NextIteration", next, T=type)
        )

    graph = [
        floats("rows", "Size", "x") + node("all", "Range", "zero", "rows", "one"),
        node("items", "TensorArrayV3", "rows", dtype=FLOAT) + node("results", "TensorArrayV3", "rows", dtype=FLOAT),
        floats("filled", "TensorArrayScatterV3", "items", "all", "x", "items:1"),
        enter("items_in", "items", "type: DT_RESOURCE") + enter("results_in", "results", "type: DT_RESOURCE"),
        enter("filled_in", "filled", FLOAT)
        + enter("limit", "rows", INT)
        + enter("step", "one", INT)
        + enter("first", "zero", INT),
        variable("i", "zero", "later", INT) + variable("flow", "results:1", "write", FLOAT),
        node("less", "Less", "i_merge", "limit", T=INT)
        + node("goes_on", "LoopCond", "less")
        + node("later", "AddV2", "i", "step", T=INT),
        node("read", "TensorArrayReadV3", "items_in", index, "filled_in", dtype=FLOAT),
        floats("write", "TensorArrayWriteV3", "results_in", "i", "read", "flow"),
        node("y", "TensorArrayGatherV3", "results", "all", "flow_exit", dtype=FLOAT),
    ]
    assert graph_findings(tmp_path, "".join(graph)) == expected


def many_faults(count):
    def program(tf, x):
        total = x
        for _ in range(count):
            total = tf.Tanh(total + centred(tf, x) + tf.Opaque(x))
        return [total, *(tf.Neg(total) for _ in range(count))]

    return program


def many_calls(count):
    def program(tf, x):
        function = tf.function(tf.Tanh, "t")
        for _ in range(count):
            function = tf.function(lambda y, inner=function: tf.call(inner, tf.call(inner, y)), "t")
        return tf.call(function, x)

    return program


@pytest.mark.parametrize("program", [many_faults, many_calls])
def test_rows_grow_linearly(program, monkeypatch):
    monkeypatch.setattr("tfacts.facts.unfolding._SPARE_OPS", 0)

    def rows(count):
        with profiled() as profile:
            build(program(count), "?x4").query("batching_verdict")
        return profile.rows.total()

    first, second, third = map(rows, (20, 40, 60))
    assert 0 < third - second <= 1.1 * (second - first)


def test_rows_grow_linearly_where_many_signatures_share_a_fault(tmp_path):
    def rows(count):
        graph = node("x", "Placeholder", dtype=FLOAT, shape=shape(-1)) + floats("h0", "Softmax", "x")
        graph += "".join(
            floats(f"h{n + 1}", "Tanh", f"h{n}") + floats(f"y{n}", "Neg", f"h{count}") for n in range(count)
        )
        signatures = "".join(signature(f"s{n}", {"x": ("x:0", "FLOAT", [-1])}, {"y": f"y{n}:0"}) for n in range(count))
        with profiled() as profile:
            (finding,) = batching_findings(tfacts.load(save(tmp_path, meta_graph(graph, signatures))))
        assert len(finding.entry_points) == count
        return profile.rows.total()

    first, second, third = map(rows, (20, 40, 60))
    assert 0 < third - second <= 1.02 * (second - first)


@pytest.mark.parametrize(("fetched", "expected"), [("x", []), ("noisy", [("state", "read")])])
def test_a_generator_that_no_answer_uses_may_be_advanced(tmp_path, fetched, expected):
    graph = [
        node("seed", "VarHandleOp", dtype=INT, shape=shape(2), shared_name='s: "dropout/seed_generator_state"'),
        node("read", "ReadVariableOp", "seed", dtype=INT) + node("later", "AddV2", "read", "one", T=INT),
        node("advance", "AssignVariableOp", "seed", "later", "^read", dtype=INT) + floats("size", "Shape", "x"),
        node("noise", "StatelessRandomUniform", "size", "read", dtype=FLOAT, T=INT, Tseed=INT),
        floats("noisy", "AddV2", "x", "noise") + floats("y", "Neg", fetched, "^advance", "^noise"),
    ]
    assert graph_findings(tmp_path, "".join(graph)) == expected
