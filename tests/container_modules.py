"""Shorthands for modules with lists and arrays, and a check that a decomposition keeps their answers.

In a test's text, `!l` is a list of floats, `!a` an array's handle, `!v` a vector of two floats, `!u` floats of any shape and `!s` a shape.
"""

import re

import numpy as np
import pytest
from meaning.interpreter import Runtime
from support import ALIASES, model

import tfacts

_ALIASES = """
!l = tensor<!tf_type.variant<tensor<*xf32>>>
!a = tensor<2x!tf_type.resource>
!v = tensor<2xf32>
!u = tensor<*xf32>
!s = tensor<*xi32>
"""
# Every function starts with these.
_CONSTANTS = """
%scalar = "tf.Const"() {value = dense<> : tensor<0xi32>} : () -> tensor<0xi32>
%none = "tf.Cast"(%scalar) : (tensor<0xi32>) -> !s
%minus = "tf.Const"() {value = dense<-1> : !i} : () -> !i
%open = "tf.Cast"(%minus) : (!i) -> !s
%i0 = "tf.Const"() {value = dense<0> : !i} : () -> !i
%i1 = "tf.Const"() {value = dense<1> : !i} : () -> !i
%i2 = "tf.Const"() {value = dense<2> : !i} : () -> !i
%i3 = "tf.Const"() {value = dense<3> : !i} : () -> !i
%seven = "tf.Const"() {value = dense<7.0> : !f} : () -> !f
%pair = "tf.Const"() {value = dense<[4.0, 5.0]> : !v} : () -> !v
"""
STATEFUL = "is_stateless = false"


def op(results, name, operands, signature, attributes=""):
    """In `signature`, each letter is an alias, and a colon ends the operands. Other types are written out."""
    given, _, made = (
        ", ".join(f"!{each}" if len(each) == 1 else each for each in re.findall(r"tensor<\S+>|\w", side))
        for side in signature.partition(":")
    )
    return f'{results}{results and " = "}"tf.{name}"({operands}) {{{attributes}}} : ({given}) -> ({made})\n'


def integers(result, numbers, dtype="i32"):
    type = f"tensor<{len(numbers)}x{dtype}>"
    return op(result, "Const", "", f":{type}", f"value = dense<{numbers or ''}> : {type}")


def function(name, parameters, body, returns, visibility="private"):
    values, _, types = returns.partition(":")
    header = f"func.func {visibility} @{name}({parameters}) -> ({types})"
    return f"{header} {{{_CONSTANTS}{body}return {values}{types and ':'}{types}\n}}\n"


def main(body, returns="", parameters=""):
    return _ALIASES + function("main", f"%c: !b, %x: !f{parameters}", body, returns, "")


def region(results, name, operands, signature, *bodies):
    head, _, tail = op(results, name, operands, signature, STATEFUL).partition(") {")
    return f"{head}) ({', '.join(f'{{ {body} }}' for body in bodies)}) {{{tail}"


def countdown(state, kinds, body, returns):
    """Functions for a loop that counts down from its first operand, and the attributes that name them."""
    parameters = ", ".join(f"{name}: !{kind}" for name, kind in zip(["%n", *state], f"i{kinds}", strict=True))
    types = ", ".join(f"!{kind}" for kind in f"i{kinds}")
    text = function("cond", parameters, op("%go", "Greater", "%n, %i0", "ii:b"), "%go : !b")
    text += function("body", parameters, op("%m", "Sub", "%n, %i1", "ii:i") + body, f"%m, {returns} : {types}")
    return text, f"cond = @cond, body = @body, {STATEFUL}"


def answers(text, name):
    """What `@main` gives for true and for false, after the pass. That must be what it gave before."""
    rewritten = model(text).rewrite(name).to_mlir()
    assert not re.search(
        "tf.TensorList|tf.EmptyTensorList|tf.TensorArray", rewritten.partition("func.func")[2].partition("func.func")[0]
    )
    before, after = (
        [Runtime(each, {}).request("main", [np.bool_(flag), np.float32(3)]) for flag in (True, False)]
        for each in (ALIASES + text, rewritten)
    )
    assert after == before
    return after


def refusal(text, name):
    with pytest.raises(tfacts.RewriteRefused) as caught:
        model(text).rewrite(name)
    error, note = caught.value.diagnostics
    assert note.message
    return error.message
