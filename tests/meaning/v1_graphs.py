"""Generates executor graphs with V1 control flow: nested branches and loops, in more spellings than TensorFlow's own.

Updates of the variable `log` do not commute, and control edges put them all in one order. Those of `total` commute, and have none.
"""

import random
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

NUMBER, INDEX, TRUTH = "tensor<i64>", "tensor<i32>", "tensor<i1>"
HANDLE, REFERENCE = "tensor<!tf_type.resource<tensor<i64>>>", "tensor<!tf_type.int64ref>"
CONTROL = "!tf_executor.control"


class Value(NamedTuple):
    name: str
    type: str
    place: "Place"
    control: str | None = None  # of the node that gives it


@dataclass(eq=False)
class Place:
    """The graph, a side of a branch, or the condition or body of a loop."""

    outer: "Place | None" = None
    switch: tuple[Value, int, int] | None = None  # of a side: the predicate, the number of sides, and which this is
    frame: str | None = None  # of a condition
    pivot: str | None = None
    numbers: list[Value] = field(default_factory=list)
    tests: list[list["Place"]] = field(default_factory=list)  # the sides of each earlier branch
    brought: dict[str, Value] = field(default_factory=dict)

    def visible(self):
        return [self, *(self.outer.visible() if self.outer else ())]


@dataclass
class Node:
    template: str  # with a {} for each input
    inputs: list[str]
    name: str


def v1_graph(seed, rewired=False):
    """If it is `rewired`, one input is changed at random, so it may have no meaning. Then only `total` is updated."""
    return _Builder(random.Random(seed), rewired).text()


class _Builder:
    def __init__(self, draw, rewired):
        self.draw, self.rewired, self.nodes, self.types, self.counter = draw, rewired, [], {}, count()
        self.root = root = Place()
        root.numbers += [Value("%x", NUMBER, root), Value("%y", NUMBER, root)]
        self.total = self.op(root, "VarHandleOp", [], HANDLE, 'shared_name = "total"')
        if draw.random() < 0.5:
            self.log = self.op(root, "VarHandleOp", [], HANDLE, 'shared_name = "log"')
        else:
            self.log = self.op(root, "VariableV2", [], REFERENCE, 'shared_name = "log", shape = #tf_type.shape<>')

    def text(self):
        last = self.fill(self.root, self.log.control, 3, steps=3)
        results = [self.root.numbers[-1], self.number(self.root)]
        if self.rewired:
            self.rewire()
        lines = "\n".join(node.template.format(*node.inputs) for node in self.shuffled())
        types = ", ".join(each.type for each in results)
        return f"""func.func @main(%x: {NUMBER}, %y: {NUMBER}) -> ({types}) {{
%results:2 = tf_executor.graph {{
{lines}
tf_executor.fetch {results[0].name}, {results[1].name}, {last} : {types}, {CONTROL}
}}
return %results#0, %results#1 : {types}
}}"""

    def chance(self, share):
        return self.draw.random() < share

    def rewire(self):
        at = self.draw.choice([at for at, node in enumerate(self.nodes) if node.inputs])
        node, earlier = self.nodes[at], {each.name for each in self.nodes[:at]}
        index = self.draw.randrange(len(node.inputs))
        type = self.types.get(node.inputs[index], NUMBER)
        others = [name for name, each in self.types.items() if each == type and name.partition("#")[0] in earlier]
        node.inputs[index] = self.draw.choice(others[-8:] or [node.inputs[index]])

    def shuffled(self):
        """In any order in which definitions come before their uses."""
        ranks = {}
        for node in self.nodes:
            ranks[node.name] = (
                max([0, *(ranks.get(each.partition("#")[0], 0) for each in node.inputs)])
                + 1
                + self.draw.expovariate(0.3)
            )
        return sorted(self.nodes, key=lambda node: ranks[node.name])

    # Nodes

    def add(self, place, template, inputs, types):
        name = f"%n{next(self.counter)}"
        self.nodes.append(Node(f"{name}:{len(types) + 1} = {template}", inputs, name))
        self.types |= {f"{name}#{index}": type for index, type in enumerate([*types, CONTROL])}
        control = f"{name}#{len(types)}"
        return [Value(f"{name}#{index}", type, place, control) for index, type in enumerate(types)] or [
            Value("", "", place, control)
        ]

    def steer(self, place, kind, operands, types, controls=(), attributes=""):
        inputs = [*(each.name for each in operands), *controls]
        signature = f"({', '.join([*(each.type for each in operands), *[CONTROL] * len(controls)])}) -> ({', '.join([*types, CONTROL])})"
        return self.add(
            place, f'"tf_executor.{kind}"({_holes(inputs)}) {{{{{attributes}}}}} : {signature}', inputs, types
        )

    def op(self, place, kind, operands, type, attributes="", controls=()):
        """An operand from an outer branch of the same frame may be used as it is; the pivot then keeps the op in its place."""
        given = [self.bring(each, place, lazily=True) for each in operands]
        is_held = any(each.place is place and each.name not in place.brought for each in given)
        controls = [*controls, *([place.pivot] if place.pivot and not is_held else [])]
        signature = f"({', '.join(each.type for each in given)}) -> ({type or ''})"
        island = f"tf_executor.island{f'({_holes(controls)})' if controls else ''}"
        template = f'{island} wraps "tf.{kind}"({_holes(given)}) {{{{{attributes}}}}} : {signature}'
        return self.add(place, template, [*controls, *(each.name for each in given)], [type] if type else [])[0]

    def loose(self, type):
        return "tensor<*xi64>" if type == NUMBER and self.chance(0.2) else type

    def switch(self, place, value, predicate, sides, controls=()):
        kind, attributes = ("Switch", "") if predicate.type == TRUTH else ("_SwitchN", f"num_outs = {sides} : i64")
        type = self.loose(value.type) if kind == "Switch" else value.type
        return self.steer(place, kind, [value, predicate], [type] * sides, controls, attributes)

    def enter(self, condition, value, is_constant, controls=()):
        attributes = f'frame_name = "{condition.frame}", is_constant = {str(is_constant).lower()}, parallel_iterations = 10 : i64'
        return self.steer(condition, "Enter", [value], [self.loose(value.type)], controls, attributes)[0]

    def bring(self, value, place, lazily=False):
        if value.place is place:
            return value
        if value.name in place.brought and self.chance(0.8):
            return place.brought[value.name]
        outer = self.bring(value, place.outer, lazily and not place.frame)
        if place.frame:
            inner = self.enter(place, outer, is_constant=True)
        elif place.switch and not (lazily and self.chance(0.3)):
            predicate, sides, side = place.switch
            inner = self.switch(place, outer, predicate, sides)[side]
        else:
            return outer
        # What a Switch gives is listed under its own name too, since its guard may be that of an outer place.
        place.brought[value.name] = place.brought[inner.name] = inner
        return inner

    # Values

    def number(self, place):
        return self.draw.choice([value for each in place.visible() for value in each.numbers[-3:]])

    def constant(self, place, number, type=NUMBER):
        return self.op(place, "Const", [], type, f"value = dense<{number}> : {type}")

    def mixed(self, place, one, other):
        total = self.op(place, "AddV2", [self.op(place, "Mul", [one, self.constant(place, 3)], NUMBER), other], NUMBER)
        return self.op(place, "FloorMod", [total, self.constant(place, 101)], self.loose(NUMBER))

    def held(self, place, value, controls=()):
        """A copy that is alive exactly when the place runs."""
        return self.op(place, "Identity", [value], value.type, controls=controls)

    def trigger(self, place, controls):
        """A control that is alive exactly when the place runs, whichever of the controls are dead."""
        fired = self.steer(place, "ControlTrigger", [], [], list(dict.fromkeys(controls)))[0].control
        return self.op(place, "NoOp", [], None, controls=[fired]).control

    # Statements. Each takes and gives the control of the last update.

    def fill(self, place, last, depth, steps=2):
        for _ in range(self.draw.randint(1, steps)):
            choices = [self.compute, self.update] + [self.branch, self.branch, self.loop] * (depth > 0)
            last = self.draw.choice(choices + [self.reopen] * 3 * bool(place.tests))(place, last, depth - 1)
        return last

    def compute(self, place, last, _):
        place.numbers.append(self.mixed(place, self.number(place), self.number(place)))
        return last

    def update(self, place, last, _):
        if self.rewired or self.chance(0.3):
            added = self.op(place, "AssignAddVariableOp", [self.total, self.number(place)], None)
            return self.op(place, "NoOp", [], None, controls=[last, added.control]).control
        is_reference = self.log.type == REFERENCE
        old = self.op(place, "Identity" if is_reference else "ReadVariableOp", [self.log], NUMBER, controls=[last])
        place.numbers.append(new := self.mixed(place, old, self.number(place)))
        kind, type = ("Assign", REFERENCE) if is_reference else ("AssignVariableOp", None)
        return self.op(place, kind, [self.log, new], type).control

    def predicate(self, place):
        earlier = [sides[0].switch for each in place.visible() for sides in each.tests]
        earlier += [each.switch for each in place.visible() if each.switch]
        if earlier and self.chance(0.5):
            predicate, sides, _ = self.draw.choice(earlier)
            return self.held(place, predicate), sides
        if self.chance(0.25):
            index = self.op(place, "FloorMod", [self.number(place), self.constant(place, 4)], NUMBER)
            return self.op(place, "Cast", [index], INDEX), 3
        return self.op(place, "Greater", [self.number(place), self.constant(place, 50)], TRUTH), 2

    def branch(self, place, last, depth):
        predicate, width = self.predicate(place)
        sides = [Place(place, (predicate, width, side)) for side in range(width)]
        for side, output in zip(sides, self.switch(place, predicate, predicate, width), strict=True):
            side.pivot = self.op(side, "Identity", [output._replace(place=side)], output.type).control
        last = self.close(place, sides, [self.fill(side, last, depth) for side in sides])
        place.tests.append(sides)
        return last

    def reopen(self, place, last, depth):
        """Go on with the values of an earlier branch, as its gradient does."""
        sides = self.draw.choice(place.tests)
        for side in sides:
            own = self.draw.choice(side.numbers) if side.numbers else self.number(side)
            side.numbers.append(self.mixed(side, own, place.numbers[-1] if place.numbers else own))
        return self.close(place, sides, [self.fill(side, last, depth) for side in sides])

    def close(self, place, sides, ends):
        for _ in range(self.draw.randint(0, 2)):
            values = [self.given(side) for side in self.draw.sample(sides, len(sides))]
            value, index = self.steer(place, "Merge", values, [self.loose(NUMBER), INDEX])
            place.numbers.append(self.op(place, "Cast", [index], NUMBER) if self.chance(0.2) else value)
        if self.chance(0.5):
            return self.trigger(place, ends) if not place.frame or self.chance(0.5) else self.joined(place, sides, ends)
        return self.joined(place, sides, ends)

    def joined(self, place, sides, ends):
        values = [self.held(side, self.number(side), [end]) for side, end in zip(sides, ends, strict=True)]
        return self.steer(place, "Merge", values, [NUMBER, INDEX])[0].control

    def given(self, side):
        value = self.number(side)
        return self.held(side, value) if value.place is side else self.bring(self.held(side.outer, value), side)

    def loop(self, place, last, depth):
        condition = Place(place, frame=f"frame{next(self.counter)}")
        starts = [
            self.constant(place, 0),
            *(self.held(place, self.number(place)) for _ in range(self.draw.randint(1, 2))),
        ]
        enters = [self.enter(condition, each, False, [last] if each is starts[0] else []) for each in starts]
        sources = [self.steer(condition, "NextIteration.Source", [], [NUMBER, "!tf_executor.token"]) for _ in starts]
        merges = [
            self.steer(condition, "Merge", self.draw.sample([enter, source[0]], 2), [NUMBER, INDEX])
            for enter, source in zip(enters, sources, strict=True)
        ]
        counter, *variables = (value for value, _ in merges)
        condition.pivot = last = counter.control
        condition.numbers += variables if self.chance(0.3) else []
        if self.chance(0.15):
            condition.numbers.append(self.op(condition, "Cast", [merges[1][1]], NUMBER))
        if self.chance(0.3):
            last = self.fill(condition, last, depth - 1)
        limit = self.op(condition, "FloorMod", [self.number(place), self.constant(condition, 3)], NUMBER)
        goes_on = self.op(condition, "Less", [counter, limit], TRUTH, controls=[last])
        (predicate,) = self.steer(condition, "LoopCond", [goes_on], [TRUTH])
        ends, inside = zip(
            *(self.switch(condition, each, predicate, 2) for each in (counter, *variables, self.number_in(condition))),
            strict=True,
        )

        body = Place(condition)
        body.numbers += [
            self.op(body, "Identity", [each._replace(place=body)], NUMBER) for each in inside[: len(starts)]
        ]
        first, body.pivot = body.numbers[0], body.numbers[0].control
        last = self.fill(body, body.pivot, depth)
        nexts = [
            self.op(body, "AddV2", [first, self.constant(body, 1)], NUMBER),
            *(self.held(body, self.number(body)) for _ in variables),
        ]
        for source, value in zip(sources, nexts, strict=True):
            controls = [self.steer(body, "ControlTrigger", [], [], [last])[0].control if self.chance(0.5) else last] * (
                value is nexts[0]
            )
            inputs = [source[1].name, value.name, *controls]
            self.nodes.append(
                Node(
                    f"tf_executor.NextIteration.Sink[{{}}] {_holes(inputs[1:])} : {value.type}",
                    inputs,
                    f"sink{next(self.counter)}",
                )
            )

        exits = [
            self.steer(place, "Exit", [each], [self.loose(NUMBER)])[0]
            for each in ends
            if each is ends[0] or self.chance(0.7)
        ]
        place.numbers += exits
        return exits[0].control

    def number_in(self, condition):
        return self.bring(self.number(condition), condition)


def _holes(inputs):
    return ", ".join("{}" for _ in inputs)
