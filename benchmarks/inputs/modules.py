"""Writes functions of layers as MLIR: as plain ops, as islands, or as nodes of `tfg`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from inputs.layers import FLOAT, UNARY
from inputs.shapes import Function

Layer = Callable[[int, int | None], str]
Spelling = Callable[[str, str, str, str], str]  # an op, from its result, kind, operands, and attributes and type


def plain(functions: Iterable[Function], layer: Layer) -> Iterator[str]:
    """A saved model, whose signatures are the exported functions."""
    yield "module attributes {tf_saved_model.semantics} {\n"
    for function in functions:
        if function.exported:
            path = '{tf_saved_model.index_path = ["x"]}'
            names = f'{{tf_saved_model.exported_names = ["{function.name}"]}}'
            yield f"func.func @{function.name}(%x: {FLOAT} {path}) -> ({FLOAT} {path}) attributes {names} {{\n"
        else:
            yield f"func.func private @{function.name}(%x: {FLOAT}) -> {FLOAT} {{\n"
        yield from _body(function, layer, _plain_op, "@{}")
        yield f"  return {_result(function)} : {FLOAT}\n}}\n"
    yield "}\n"


def executor(functions: Iterable[Function], layer: Layer) -> Iterator[str]:
    for function in functions:
        yield f"func.func {'' if function.exported else 'private '}@{function.name}(%x: {FLOAT}) -> {FLOAT} {{\n"
        yield "  %fetched = tf_executor.graph {\n"
        yield from _body(function, layer, _island, "@{}")
        yield f"  tf_executor.fetch {_result(function)} : {FLOAT}\n  }}\n  return %fetched : {FLOAT}\n}}\n"


def tfg(functions: Iterable[Function], layer: Layer) -> Iterator[str]:
    for function in functions:
        visibility = "" if function.exported else "private "
        yield f'tfg.func {visibility}@{function.name}(%x: {FLOAT} {{tfg.name = "x"}}) -> ({FLOAT}) {{\n'
        yield from _body(function, layer, _node, "#tf_type.func<@{}, {{}}>")
        yield f"  return({_result(function)}) : {FLOAT}\n}}\n"


def _body(function: Function, layer: Layer, op: Spelling, symbol: str) -> Iterator[str]:
    for n in function.layers:
        yield layer(n, function.previous(n))
    if function.wide:
        operands, types = ", ".join(f"%y{n}" for n in function.layers), ", ".join([FLOAT] * len(function.layers))
        yield op("%sum", "AddN", operands, f": ({types}) -> {FLOAT}")
    value = _before_calls(function)
    for number, callee in enumerate(function.callees):
        attributes = f'{{config = "", config_proto = "", executor_type = "", f = {symbol.format(callee)}}}'
        yield op(f"%call{number}", "StatefulPartitionedCall", value, f"{attributes} : {UNARY}")
        value = f"%call{number}"


def _before_calls(function: Function) -> str:
    return "%sum" if function.wide else f"%y{function.layers[-1]}"


def _result(function: Function) -> str:
    return f"%call{len(function.callees) - 1}" if function.callees else _before_calls(function)


def _plain_op(result: str, kind: str, operands: str, rest: str) -> str:
    return f'  {result} = "tf.{kind}"({operands}) {rest}\n'


def _island(result: str, kind: str, operands: str, rest: str) -> str:
    return f'  {result}, {result}_done = tf_executor.island wraps "tf.{kind}"({operands}) {rest}\n'


def _node(result: str, kind: str, operands: str, rest: str) -> str:
    return f'  {result}, {result}_done = {kind}({operands}) name("{result[1:]}") {rest}\n'
