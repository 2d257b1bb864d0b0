"""Twice the input gives about twice the rows, where many ops share one thing or form one chain."""

import pytest
from graphs import X, floats, reference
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
