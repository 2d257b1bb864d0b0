"""Shorthands that keep the MLIR of a test short.

In a test's text, `!f`, `!i`, `!b` and `!h` are a float, an integer, a boolean and a variable's handle.
"""

import re

import tfacts

ALIASES = """
!f = tensor<f32>
!i = tensor<i32>
!b = tensor<i1>
!h = tensor<!tf_type.resource<tensor<f32>>>
"""
HOIST = "tfrt-lower-tf-savedmodel{hoist-invariant-ops=true}"


def model(text):
    return tfacts.parse(ALIASES + text)


def rows(text, relation, passes=()):
    """A relation as a set, with ops and values by name. Rows of one column are bare."""
    table = model(text).query(relation, passes=passes)
    found = {tuple(getattr(cell, "name", cell) for cell in row) for row in table.rows}
    return {row[0] for row in found} if len(table.columns) == 1 else found


def functions(rewritten):
    """The generic ops of each function, in order."""
    text = re.sub(r'"tf_saved_model\..*', "", rewritten.to_mlir())
    parts = re.split(r"func\.func (?:private )?@([\w.]+)", text)
    return {name: re.findall(r'"([\w.]+)"\(', body) for name, body in zip(parts[1::2], parts[2::2], strict=True)}


def variable(result, name, attributes=""):
    return f'{result} = "tf.VarHandleOp"() {{shared_name = "{name}"{attributes and ", "}{attributes}}} : () -> !h'


def read(result, handle):
    return f'{result} = "tf.ReadVariableOp"({handle}) : (!h) -> !f'


def assign(handle, value):
    return f'"tf.AssignVariableOp"({handle}, {value}) : (!h, !f) -> ()'


def constant(result, value=1.0, type="!f"):
    return f'{result} = "tf.Const"() {{value = dense<{value}> : {type}}} : () -> {type}'
