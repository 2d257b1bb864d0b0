"""Twice the input gives about twice the rows, where many ops share one thing or form one chain."""

import pytest
from graphs import (
    FLOAT,
    INT,
    RESOURCE,
    X,
    call,
    const,
    floats,
    function,
    handle,
    inner,
    meta_graph,
    node,
    reference,
    save,
    signature,
)
from support import HOIST, assign, constant, model, read, variable

import tfacts
from tfacts.datalog.engine.costs import profiled

IDENTITY = "func.func private @f{}(%x: !f) -> !f {{ return %x : !f }}"


def lines(count, line):
    return "\n".join(line(n) for n in range(count))


def pure_calls(count):
    def link(n):
        call = f'%y = "tf.PartitionedCall"(%c) {{f = @f{n + 1}}} : (!f) -> !f'
        return f"func.func @f{n}(%x: !f) -> !f {{ {constant('%c')}\n {call}\n return %y : !f }}"

    return lines(count, link) + IDENTITY.format(count)


def one_flag(count):
    def layer(n):
        return f"""%p{n + 1} = "tf.LogicalNot"(%p{n}) : (!b) -> !b
            %y{n} = "tf.SelectV2"(%p{n + 1}, %x, %x) : (!b, !f, !f) -> !f"""

    return f"func.func @main(%x: !f) {{ {constant('%p0', 'true', '!b')}\n {lines(count, layer)}\n return }}"


def assigned_then_read(count):
    assigned = lines(count, lambda n: f"{variable(f'%h{n}', f'v{n}')}\n {assign(f'%h{n}', '%x')}")
    reads = lines(count, lambda n: read(f"%y{n}", f"%h{n}"))
    return f"func.func @_tfrt_resource_init(%x: !f) {{ {assigned}\n {reads}\n return }}"


def one_backbone(count):
    layers = lines(count, lambda n: f'%x{n + 1} = "tf.Neg"(%x{n}) : (!f) -> !f')
    heads = lines(count, lambda n: f"func.func @head{n}(%x: !f) {{ func.call @backbone(%x) : (!f) -> ()\n return }}")
    return f"func.func private @backbone(%x0: !f) {{ {layers}\n return }}\n {heads}"


def hoist(loaded):
    loaded.rewrite(HOIST)


def check(loaded):
    assert not loaded.check("serving").findings


@pytest.mark.parametrize(
    ("text", "work"), [(pure_calls, hoist), (one_flag, check), (assigned_then_read, check), (one_backbone, check)]
)
def test_rows_grow_linearly(text, work):
    def rows(count):
        with profiled() as profile:
            work(model(text(count)))
        return profile.rows.total()

    first, second, third = map(rows, (50, 100, 150))
    assert 0 < third - second <= 1.02 * (second - first)


@pytest.mark.parametrize("chosen", ["tfrt-convert-ref-variables", "tfg-order-reference-reads"])
def test_rows_grow_linearly_where_each_layer_updates_a_variable(tmp_path, chosen):
    def layer(n):
        scaled = reference(f"v{n}") + floats(f"r{n}", "Identity", f"v{n}") + floats(f"m{n}", "Mul", f"y{n}", f"r{n}")
        return (
            scaled + floats(f"u{n}", "AssignSub", f"v{n}", f"m{n}") + floats(f"y{n + 1}", "Identity", f"m{n}", f"^u{n}")
        )

    def rows(count):
        (tmp_path / "graph.pbtxt").write_text(X + floats("y0", "Neg", "x") + lines(count, layer))
        with profiled() as profile:
            tfacts.load(tmp_path / "graph.pbtxt").rewrite(chosen)
        return profile.rows.total()

    first, second, third = map(rows, (50, 100, 150))
    assert 0 < third - second <= 1.02 * (second - first)


def heads_on_a_graph(count):
    """Each layer has a variable that nothing assigns, and dropout."""

    def layer(n):
        mask = node(f"u{n}", "RandomUniform", "size", dtype=FLOAT, T=INT) + floats(
            f"k{n}", "GreaterEqual", f"u{n}", "rate"
        )
        weighted = reference(f"v{n}") + floats(f"w{n}", "Mul", f"h{n}", f"v{n}")
        return mask + weighted + floats(f"h{n + 1}", "SelectV2", f"k{n}", f"w{n}", "half")

    graph = X + const("size", "int_val: 1", "INT32", [1]) + const("half", "float_val: 0.5") + floats("h0", "Neg", "x")
    graph += node("rate", "PlaceholderWithDefault", "half", dtype=FLOAT, shape="shape {}") + lines(count, layer)
    graph += lines(
        count, lambda n: node(f"b{n}", "Placeholder", dtype=FLOAT) + floats(f"y{n}", "Mul", f"h{count}", f"b{n}")
    )
    return graph, lines(count, lambda n: signature(f"s{n}", {"x": "x:0", "b": f"b{n}:0"}, {"y": f"y{n}:0"}))


def taps_on_a_graph(count):
    """Each signature fetches another layer, and one more feeds a layer."""
    graph, _ = heads_on_a_graph(count)
    taps = lines(count, lambda n: signature(f"s{n}", {"x": "x:0"}, {"y": f"h{n + 1}:0"}))
    return graph, taps + signature("rest", {"h": "h3:0"}, {"y": "h4:0"})


def callers_of_a_function(count):
    def layer(n):
        read = inner(f"r{n}", "ReadVariableOp", "v", dtype=FLOAT)
        return read + inner(f"h{n + 1}", "Mul", f"h{n}:z:0" if n else "x", f"r{n}:value:0", T=FLOAT)

    def caller(n):
        return node(f"x{n}", "Placeholder", dtype=FLOAT) + call(f"y{n}", "shared", {f"x{n}": FLOAT, "v": RESOURCE})

    shared = function("shared", {"x": FLOAT, "v": RESOURCE}, {"y": f"h{count}:z:0"}, lines(count, layer))
    signatures = lines(count, lambda n: signature(f"s{n}", {"x": f"x{n}:0"}, {"y": f"y{n}:0"}))
    return shared + handle("v") + lines(count, caller), signatures


@pytest.mark.parametrize("parts", [heads_on_a_graph, taps_on_a_graph, callers_of_a_function])
def test_rows_grow_linearly_where_many_signatures_share_a_model(tmp_path, parts):
    def rows(count):
        with profiled() as profile:
            report = tfacts.load(save(tmp_path, meta_graph(*parts(count)))).check()
        (unassigned,) = (finding for finding in report.findings if finding.rule == "uninitialized-variable")
        assert set(unassigned.entry_points) == set(report.requests)
        return profile.rows.total()

    first, second, third = map(rows, (50, 100, 150))
    assert 0 < third - second <= 1.02 * (second - first)
