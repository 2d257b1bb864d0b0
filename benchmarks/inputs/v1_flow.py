"""Inputs that show how `tf-executor-functionalize-control-flow` scales."""

from __future__ import annotations

from collections.abc import Iterable

from inputs.layers import BINARY, FLOAT, UNARY

_TEST = f"({FLOAT}) -> tensor<i1>"


def layer(n: int, previous: int | None) -> str:
    """A branch or a loop, by turns. With its op and yield, an island is 3 ops."""
    start, end = (_loop if n % 2 else _branch)(n, "%x" if previous is None else f"%y{previous}")
    return start + _island(f"%r{n}", f'"tf.Tanh"(%s{n}#1) : {UNARY}') + end


def nest(depth: int) -> str:
    """Branches and loops, each inside the one before. A level has about 10 ops."""
    levels = [(_loop if n % 3 == 2 else _branch)(n, f"%s{n - 1}#1" if n else "%x") for n in range(depth)]
    inward = (start for start, _ in levels)
    outward = (
        _island(f"%r{n}", f'"tf.Tanh"({f"%y{n + 1}" if n + 1 < depth else f"%s{n}#1"}) : {UNARY}') + levels[n][1]
        for n in reversed(range(depth))
    )
    return _main([*inward, *outward], "%y0")


def gradient(count: int) -> str:
    """Branches on one flag, and then in reverse those of their gradient, which use their values. A pair has 10 ops."""
    lines: list[str] = []
    value = "%x"
    for name, n in (*(("f", n) for n in range(count)), *(("b", n) for n in reversed(range(count)))):
        op = f'"tf.Tanh"(%sf{n}#1) : {UNARY}' if name == "f" else f'"tf.TanhGrad"(%rf{n}, %sb{n}#1) : {BINARY}'
        lines += f"%s{name}{n}:3 = tf_executor.Switch {value}, %flag : {FLOAT}\n", _island(f"%r{name}{n}", op)
        lines.append(f"%y{name}{n}:3 = tf_executor.Merge %s{name}{n}#0, %r{name}{n} : {FLOAT}\n")
        value = f"%y{name}{n}#0"
    return _main(lines, value)


def wide_loop(count: int) -> str:
    """One loop with many variables, of about 10 ops each."""
    lines = [_variable(n, "%x", 0) for n in range(count)]
    lines.append(_island("%p0", f'"tf.Test"(%m0#0) : {_TEST}') + "%c0:2 = tf_executor.LoopCond %p0 : tensor<i1>\n")
    for n in range(count):
        lines.append(f"%s{n}:3 = tf_executor.Switch %m{n}#0, %c0#0 : {FLOAT}\n")
        lines.append(_island(f"%r{n}", f'"tf.AddV2"(%s{n}#1, %s{max(n - 1, 0)}#1) : {BINARY}') + _loop_end(n))
    operands, types = ", ".join(f"%y{n}" for n in range(count)), ", ".join([FLOAT] * count)
    return _main([*lines, _island("%sum", f'"tf.AddN"({operands}) : ({types}) -> {FLOAT}')], "%sum")


def _main(lines: Iterable[str], result: str) -> str:
    return f"""func.func @main(%x: {FLOAT}, %flag: tensor<i1>) -> {FLOAT} {{
%fetched = tf_executor.graph {{
{"".join(lines)}tf_executor.fetch {result} : {FLOAT}
}}
return %fetched : {FLOAT}
}}
"""


def _island(result: str, op: str) -> str:
    return f"{result}, {result}_done = tf_executor.island wraps {op}\n"


def _branch(n: int, value: str) -> tuple[str, str]:
    """What comes before and after its inside, which takes `%s{n}#1` and gives `%r{n}`."""
    start = (
        _island(f"%p{n}", f'"tf.Test"({value}) : {_TEST}') + f"%s{n}:3 = tf_executor.Switch {value}, %p{n} : {FLOAT}\n"
    )
    return start, f"%y{n}, %i{n}, %y{n}_done = tf_executor.Merge %s{n}#0, %r{n} : {FLOAT}\n"


def _loop(n: int, value: str) -> tuple[str, str]:
    """As `_branch`."""
    start = _variable(n, value, n) + _island(f"%p{n}", f'"tf.Test"(%m{n}#0) : {_TEST}')
    start += (
        f"%c{n}:2 = tf_executor.LoopCond %p{n} : tensor<i1>\n%s{n}:3 = tf_executor.Switch %m{n}#0, %c{n}#0 : {FLOAT}\n"
    )
    return start, _loop_end(n)


def _variable(n: int, value: str, frame: int) -> str:
    return f"""%e{n}:2 = tf_executor.Enter {value} frame "loop{frame}" : {FLOAT}
%b{n}:3 = tf_executor.NextIteration.Source : {FLOAT}
%m{n}:3 = tf_executor.Merge %e{n}#0, %b{n}#0 : {FLOAT}
"""


def _loop_end(n: int) -> str:
    return f"""tf_executor.NextIteration.Sink[%b{n}#1] %r{n} : {FLOAT}
%y{n}, %y{n}_done = tf_executor.Exit %s{n}#0 : {FLOAT}
"""
