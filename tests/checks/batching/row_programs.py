"""Builds small MLIR programs from expressions, such as `x - tf.Mean(x, 0)`, and says what the proof makes of them."""

import json
from itertools import count

from inference.programs import ALIASES

import tfacts

_INTEGER_OPS = ("Shape", "Size", "Range", "ArgMax")
_BOOLEAN_OPS = ("Less", "Greater", "Equal")


class Value:
    """`type` is a letter of `ALIASES`. An op's `keyword=value` is an attribute, and `made` has its results' letters."""

    def __init__(self, program, name, type):
        self.program, self.name, self.type = program, name, type

    def __add__(self, other):
        return self.program.AddV2(self, other)

    def __sub__(self, other):
        return self.program.Sub(self, other)

    def __mul__(self, other):
        return self.program.Mul(self, other)

    def __getitem__(self, index):
        """Indexes or slices the first axis."""
        tf, masks = self.program, {}
        if isinstance(index, slice):
            bounds = index.start or 0, index.stop or 0, index.step or 1
            masks = {"begin_mask": int(index.start is None), "end_mask": int(index.stop is None)}
        else:
            bounds, masks = (index, index + 1, 1), {"shrink_axis_mask": 1}
        return tf.StridedSlice(self, *map(tf.Pack, bounds), **masks)


class Program:
    def __init__(self):
        self.lines, self.functions, self.numbers = [], [], count()

    def __getattr__(self, type):
        def op(*operands, made=None, **attributes):
            operands = [each if isinstance(each, Value) else self.constant(each) for each in operands]
            made = made or ("n" if type in _INTEGER_OPS else "c" if type in _BOOLEAN_OPS else operands[0].type)
            results = [self.value(letter) for letter in made.strip("-")]
            stated = ", ".join(f"{key} = {_attribute(value)}" for key, value in attributes.items())
            start = f"{_names(results)} = " if results else ""
            self.lines.append(
                f'{start}"tf.{type}"({_names(operands)}) {{{stated}}} : ({_types(operands)}) -> ({_types(results)})'
            )
            return results[0] if len(results) == 1 else results

        return op

    def value(self, type):
        return Value(self, f"%v{next(self.numbers)}", type)

    def constant(self, value):
        shape, first = [], value
        while isinstance(first, list):
            shape, first = [*shape, f"{len(first)}x"], first[0]
        letter, element = ("t", "f32") if isinstance(first, float) else ("n", "i32")
        return self.Const(made=letter, value=f"dense<{value}> : tensor<{''.join(shape)}{element}>")

    def weights(self, *shape):
        return self.Softmax(self.Fill(list(shape), 1.5, made="t"))

    def batch(self, x):
        return self.Shape(x)[0]

    def function(self, body, types):
        """The symbol of a new function, whose arguments have these letters."""
        outer, self.lines = self.lines, []
        arguments = [self.value(letter) for letter in types]
        results = body(*arguments)
        results = [results] if isinstance(results, Value) else results
        name = f"@f{next(self.numbers)}"
        header = ", ".join(f"{each.name}: !{each.type}" for each in arguments)
        self.functions.append(self._text(f"private {name}({header})", results))
        self.lines = outer
        return name

    def call(self, function, x):
        return self.PartitionedCall(x, f=function, config='""', config_proto='""', executor_type='""')

    def cond(self, condition, then, otherwise, x):
        branches = {"then_branch": self.function(then, "t"), "else_branch": self.function(otherwise, "t")}
        return self.If(condition, x, made="t", is_stateless=True, **branches)

    def repeat(self, times, body, *state):
        """`body` takes the counter and the state, and gives the next state."""
        types = "nn" + "".join(each.type for each in state)
        test = self.function(lambda counter, limit, *_: self.Less(counter, limit), types)
        step = self.function(lambda counter, limit, *rest: [counter + 1, limit, *body(counter, *rest)], types)
        return self.While(0, times, *state, made=types, cond=test, body=step, is_stateless=True)[2:]

    def map(self, body, x, *captured):
        """As `tf.map_fn`."""

        def step(counter, items, results, *rest):
            result = body(self.TensorListGetItem(items, counter, -1, made="t"), *rest)
            return items, self.TensorListSetItem(results, counter, result), *rest

        items, results = self.TensorListFromTensor(x, -1, made="l"), self.TensorListReserve(-1, self.batch(x), made="l")
        return self.TensorListStack(self.repeat(self.batch(x), step, items, results, *captured)[1], -1, made="t")

    def module(self, body, inputs):
        """The inputs are shapes, such as `?x4` for floats or `?xi32`."""
        types = [f"tensor<{each}>" if each.endswith("i32") else f"tensor<{each}{each and 'x'}f32>" for each in inputs]
        arguments = [self.value("n" if "i32" in type else "t") for type in types]
        for each, type in zip(arguments, types, strict=True):
            self.lines.append(f'{each.name} = "tf.Identity"({each.name}_) : ({type}) -> !{each.type}')
        results = body(self, *arguments)
        header = ", ".join(f"{each.name}_: {type}" for each, type in zip(arguments, types, strict=True))
        main = self._text(f"@main({header})", [results] if isinstance(results, Value) else results)
        return tfacts.parse("\n".join([ALIASES, main, *self.functions]))

    def _text(self, header, results):
        ending = f"return {_names(results)} : {_types(results)}"
        return "\n".join([f"func.func {header} -> ({_types(results)}) {{", *self.lines, ending, "}"])


def _names(values):
    return ", ".join(each.name for each in values)


def _types(values):
    return ", ".join(f"!{each.type}" for each in values)


def _attribute(value):
    return value if isinstance(value, str) else json.dumps(value)


def build(body, *inputs):
    return Program().module(body, inputs)


def batching_findings(model):
    return [each for each in model.check(["batching"]).findings if "batch" in each.rule]


def verdict(body, *inputs):
    """`safe`, or the one finding of a program that is not, as `Mean combines` for an error and `Mean?` for a warning."""
    model = build(body, *inputs)
    findings = [each for each in batching_findings(model) if each.severity != "note"]
    if not findings:
        return model.query("batching_verdict").rows[0][1]
    (finding,) = findings
    op = finding.path[-1].text
    return f"{op} {finding.cause}" if finding.severity == "error" else f"{op}?"
