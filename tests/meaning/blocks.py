"""Writes the text of a block, and keeps track of the values that are in scope."""

from itertools import count
from typing import NamedTuple


class Kind(NamedTuple):
    """What a value is for. Tables and stacks have one type, but cannot stand in for each other."""

    name: str
    type: str


# Numbers are integers that wrap around, so that no difference is lost to rounding.
NUMBER = Kind("number", "tensor<i64>")
PAIR = Kind("pair", "tensor<2xi64>")
COUNT = Kind("count", "tensor<i32>")
FLAG = Kind("flag", "tensor<i1>")
VARIABLE = Kind("variable", "tensor<!tf_type.resource<tensor<i64>>>")
ANY_VARIABLE = Kind("any_variable", "tensor<*x!tf_type.resource>")
REFERENCE = Kind("reference", "tensor<!tf_type.int64ref>")
TABLE = Kind("table", "tensor<!tf_type.resource>")
STACK = Kind("stack", "tensor<!tf_type.resource>")
PAIR_STACK = Kind("pair_stack", "tensor<!tf_type.resource>")
ARRAY = Kind("array", "tensor<2x!tf_type.resource>")
PAIR_ARRAY = Kind("pair_array", "tensor<2x!tf_type.resource>")
FLOW = Kind("flow", "tensor<f32>")
LIST = Kind("list", "tensor<!tf_type.variant<tensor<i64>>>")
PAIR_LIST = Kind("pair_list", "tensor<!tf_type.variant<tensor<2xi64>>>")
GROWING_LIST = Kind("growing_list", "tensor<!tf_type.variant<tensor<i64>>>")
ARRAY_KINDS = (ARRAY, PAIR_ARRAY)
LIST_KINDS = (LIST, PAIR_LIST, GROWING_LIST)


class Value(NamedTuple):
    name: str
    kind: Kind


def names(values):
    return ", ".join(value.name for value in values)


def types(values):
    return ", ".join(value.kind.type for value in values)


def kinds_of(values):
    return [value.kind for value in values]


def declarations(values):
    return ", ".join(f"{value.name}: {value.kind.type}" for value in values)


class Block:
    """The body of a function or, with `outer`, a region that also sees the values around it."""

    def __init__(self, depth, parameters=(), outer=None):
        self.depth = depth
        self._outer = outer
        self._numbers = outer._numbers if outer else count()
        self.arguments = self._new_values(parameters)
        self.offered = list(self.arguments)  # what later statements may use
        self.last_steps = []  # each is called before the block ends
        self.lines = []

    def visible(self, kind):
        around = self._outer.visible(kind) if self._outer else []
        return around + [value for value in self.offered if value.kind == kind]

    def emit(self, op, operands=(), kinds=(), attributes="", regions=()):
        results = self._new_values(kinds)
        text = f'{names(results)}{" = " if results else ""}"{op}"({names(operands)})'
        if regions:
            text += f" ({', '.join(region.as_region() for region in regions)})"
        self.lines.append(f"{text} {{{attributes}}} : ({types(operands)}) -> ({types(results)})")
        return results

    def value(self, op, operands, kind, attributes=""):
        return self.emit(op, operands, [kind], attributes)[0]

    def constant(self, number, kind=NUMBER):
        return self.value("tf.Const", [], kind, f"value = dense<{number}> : {kind.type}")

    def offer(self, value):
        self.offered.append(value)
        return value

    def as_region(self):
        label = [f"^bb0({declarations(self.arguments)}):"] if self.arguments else []
        return "\n".join(["{", *label, *self.lines, "}"])

    def _new_values(self, kinds):
        return [Value(f"%{kind.name}{next(self._numbers)}", kind) for kind in kinds]
