"""A loop loses its `shape_invariant` only if every iteration keeps the shapes that it starts with."""

from itertools import product

import numpy as np
from meaning.interpreter import Runtime
from support import constant, model

ANY = "tensor<*xf32>"
STEPS = (
    f'"tf.Neg"(%a) : ({ANY}) -> {ANY}',
    f'"tf.Neg"(%b) : ({ANY}) -> {ANY}',
    f'"tf.AddV2"(%a, %b) : ({ANY}, {ANY}) -> {ANY}',
    f'"tf.Pack"(%b, %b) : ({ANY}, {ANY}) -> {ANY}',
)
STARTS = {"tensor<f32>": (), "tensor<2xf32>": (2,), "tensor<?xf32>": (1,)}


def program(first, second, steps):
    carried = f"!i, {ANY}, {ANY}"
    return f"""func.func @main(%n: !i, %x: {first}, %y: {second}) -> ({ANY}, {ANY}) {{
      %r:3 = "tf.While"(%n, %x, %y) {{cond = @test, body = @step, is_stateless = true, shape_invariant}}
        : (!i, {first}, {second}) -> ({carried})
      return %r#1, %r#2 : {ANY}, {ANY}
    }}
    func.func private @test(%n: !i, %a: {ANY}, %b: {ANY}) -> !b {{
      {constant("%zero", 0, "!i")} %go = "tf.Greater"(%n, %zero) : (!i, !i) -> !b
      return %go : !b
    }}
    func.func private @step(%n: !i, %a: {ANY}, %b: {ANY}) -> ({carried}) {{
      {constant("%one", 1, "!i")} %m = "tf.Sub"(%n, %one) : (!i, !i) -> !i
      %c = {steps[0]}
      %d = {steps[1]}
      return %m, %c, %d : {carried}
    }}"""


def test_a_loop_without_the_attribute_keeps_its_shapes():
    dropped = []
    for first, second, *steps in product(STARTS, STARTS, STEPS[:3], STEPS[1:]):
        text = model(program(first, second, steps)).rewrite("tf-drop-while-shape-invariant").to_mlir()
        dropped.append("shape_invariant" not in text)
        given = [np.ones(STARTS[type], np.float32) for type in (first, second)]
        for trips in np.int32([1, 2]) if dropped[-1] else ():
            answer = Runtime(text, {}).request("main", [trips, *given])
            assert list(map(np.shape, answer)) == list(map(np.shape, given))
    assert 10 < sum(dropped) < len(dropped) - 10
