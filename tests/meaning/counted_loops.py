"""Writes programs in which nested loops, branches and calls fill one stack, list or array that has no size."""

from itertools import count
from random import Random

INT, LONG, BOOL, FLOW = "tensor<i32>", "tensor<i64>", "tensor<i1>", "tensor<f32>"
LIST, HANDLE, ROWS = "tensor<!tf_type.variant<tensor<i32>>>", "tensor<!tf_type.resource>", "tensor<*xi32>"
STATEFUL = "is_stateless = false"
KINDS = ("stack", "pushed", "appended", "written", "array")


class Body:
    """A function or region. Its `state` is the container or its flow, and a sum of all that was seen of it."""

    def __init__(self, writer, state, known):
        self.writer, self.state, self.lines = writer, list(state), []
        self.known = list(known)  # the integers and the array's handle, which inner blocks get too
        self.counter = None  # of the nearest loop, and one of those known

    def emit(self, name, operands, *types, attributes="", regions=""):
        results = [self.writer.value(type) for type in types]
        left = f"{names(results)} = " if results else ""
        signature = f"({types_of(operands)}) -> ({types_of(results)})"
        self.lines.append(f'{left}"tf.{name}"({names(operands)}) {regions} {{{attributes}}} : {signature}')
        return results[0] if len(results) == 1 else results

    def constant(self, number, type=INT):
        return self.emit("Const", [], type, attributes=f"value = dense<{number}> : {type}")

    def cast(self, value, type):
        return value if value[1] == type else self.emit("Cast", [value], type)

    def shifted(self, value, amount):
        form = self.writer.random.randrange(3)
        operands = [value, self.constant(-amount if form == 0 else amount, value[1])]
        return self.emit("Sub" if form == 0 else "AddV2", operands[:: -1 if form == 2 else 1], value[1])

    def integer(self, literal, chance=0.25):
        """The literal, or else a counter, the end of an earlier loop, or a number from the request."""
        random = self.writer.random
        if random.random() >= chance:
            return self.constant(literal)
        integers = [each for each in self.known if each[1] == INT]
        value = random.choice([*integers, *integers[-1:] * 3])
        if (name := random.choice(["Minimum", "Maximum", "", "", ""])) != "":
            return self.emit(name, [value, self.constant(literal)], INT)
        return value

    def fill(self, depth):
        random = self.writer.random
        for _ in range(random.randint(1, 2)):
            nested = [self.loop, self.loop, self.loop, self.branch, self.call] if depth < 2 else []
            random.choice([*[self.put] * (1 + 4 * depth), *nested])(depth + 1)
            if random.random() < 0.07:
                self.look()

    def put(self, _):
        (container, seen), kind, item = self.state, self.writer.kind, self.integer(7, 0.5)
        resizes = "resize_if_index_out_of_bounds = true"
        index = self.shifted(self.counter or self.integer(1, 0.1), self.writer.random.randint(0, 2))
        if kind == "stack":
            self.emit("StackPushV2", [container, item], INT)
        elif kind == "pushed":
            container = self.emit("TensorListPushBack", [container, item], LIST)
        elif kind == "array":
            container = self.emit("TensorArrayWriteV3", [self.known[0], index, item, container], FLOW)
        else:
            index = self.emit("TensorListLength", [container], INT) if kind == "appended" else index
            container = self.emit("TensorListSetItem", [container, index, item], LIST, attributes=resizes)
        self.state = [container, seen]

    def look(self):
        container, seen = self.state
        if self.writer.kind != "stack":
            asks = ("TensorArraySizeV3", self.known[:1]) if self.writer.kind == "array" else ("TensorListLength", [])
            self.state[1] = self.emit("AddV2", [seen, self.emit(asks[0], [*asks[1], container], INT)], INT)

    def inner(self, own_types=(), as_region=False):
        """A region captures what is known, and a function gets it as its last arguments."""
        values = [self.writer.value(type) for type in (*own_types, *(type for _, type in self.state))]
        known = self.known if as_region else [self.writer.value(type) for _, type in self.known]
        body = Body(self.writer, values[len(own_types) :], known)
        body.counter = self.counter and known[self.known.index(self.counter)]
        body.arguments = values + ([] if as_region else known)
        return body

    def region(self, results):
        label = f"^entry({parameters(self.arguments)}):" if self.arguments else ""
        return "\n".join(["{", label, *self.lines, f'"tf.Yield"({names(results)}) : ({types_of(results)}) -> ()', "}"])

    def function(self, results, is_main=False):
        name, visibility = ("@main", "") if is_main else (f"@f{next(self.writer.numbers)}", "private")
        head = f"func.func {visibility} {name}({parameters(self.arguments)}) -> ({types_of(results)}) {{"
        self.writer.functions.append("\n".join([head, *self.lines, f"return {names(results)} : {types_of(results)}}}"]))
        return name

    def call(self, depth):
        body = self.inner()
        body.fill(depth)
        callee = f"f = {body.function(body.state)}"
        for _ in range(self.writer.random.randint(1, 2)):
            self.state = self.emit("LegacyCall", self.state + self.known, *kinds(self.state), attributes=callee)

    def branch(self, depth):
        random, as_region = self.writer.random, self.writer.random.random() < 0.4
        test = self.emit("Greater", [self.integer(2, 0.9), self.constant(1)], BOOL)
        bodies = [self.inner((), as_region) for _ in range(2)]
        for body in bodies:
            if as_region:
                body.state, body.arguments = list(self.state), []
            if random.random() < 0.8:
                body.fill(depth)
        if as_region:
            regions = f"({', '.join(body.region(body.state) for body in bodies)})"
            self.state = self.emit("IfRegion", [test], *kinds(self.state), attributes=STATEFUL, regions=regions)
        else:
            then, otherwise = (body.function(body.state) for body in bodies)
            attributes = f"then_branch = {then}, else_branch = {otherwise}, {STATEFUL}"
            self.state = self.emit("If", [test, *self.state, *self.known], *kinds(self.state), attributes=attributes)

    def loop(self, depth):
        """Its variables are a counter, a limit, and the number of iterations, which stops it if nothing else would."""
        random, as_region = self.writer.random, self.writer.random.random() < 0.4
        step, type = random.choice([1, 1, 1, 2, 3, -1, -2]), random.choice([INT, INT, LONG])
        ends = [random.randint(0, 1), random.randint(0, 4)][:: 1 if step > 0 else -1]
        own = [*(self.cast(self.integer(each, 0.15), type) for each in ends), self.constant(0)]
        condition, body = (self.inner(kinds(own), as_region) for _ in range(2))
        test = condition.test(step)
        if self.writer.kind == "stack" and random.random() < 0.2:
            condition.put(depth)
        counter, limit, iterations = body.arguments[:3]
        passed = [] if as_region else list(body.known)
        body.counter = body.cast(counter, INT)
        body.known.append(body.counter)
        body.fill(depth)
        moved = [body.shifted(counter, step), body.emit("Identity", [limit], type), body.shifted(iterations, 1)]
        operands = own + self.state + ([] if as_region else self.known)
        if as_region:
            regions = f"({condition.region([test])}, {body.region(moved + body.state)})"
            results = self.emit("WhileRegion", operands, *kinds(operands), attributes=STATEFUL, regions=regions)
        else:
            attributes = f"cond = {condition.function([test])}, body = {body.function(moved + body.state + passed)}"
            results = self.emit("While", operands, *kinds(operands), attributes=f"{attributes}, {STATEFUL}")
        self.state = results[3:5]
        self.known.append(self.cast(random.choice([results[0], results[2]]), INT))

    def test(self, step):
        random, (counter, limit, iterations) = self.writer.random, self.arguments[:3]
        name = random.choice(["Less", "Less", "LessEqual", "NotEqual"])
        is_flipped, is_backwards = random.random() < 0.3, random.random() < 0.1
        if random.random() < 0.2:
            counter = self.shifted(counter, random.choice([-1, 1]))
        type = random.choice([INT, LONG])
        operands = [self.cast(counter, type), self.cast(limit, type)]
        compared = name.replace("Less", "Greater") if (step < 0) ^ is_flipped ^ is_backwards else name
        test = self.emit(compared, operands[:: -1 if is_flipped else 1], BOOL)
        if name == "NotEqual" or is_backwards or random.random() < 0.3:
            guard = self.emit("Less", [iterations, self.integer(random.randint(2, 6), 0.2)], BOOL)
            test = self.both(*random.sample([test, guard], 2))
        return test

    def both(self, one, other):
        if self.writer.random.random() < 0.6:
            return self.emit("LogicalAnd", [one, other], BOOL)
        regions = ", ".join(f'{{ "tf.Yield"({name}) : ({BOOL}) -> () }}' for name, _ in (other, one))
        return self.emit("IfRegion", [one], BOOL, attributes=STATEFUL, regions=f"({regions})")


def names(values):
    return ", ".join(name for name, _ in values)


def kinds(values):
    return [type for _, type in values]


def types_of(values):
    return ", ".join(kinds(values))


def parameters(values):
    return ", ".join(f"{name}: {type}" for name, type in values)


class Writer:
    def __init__(self, kind, seed):
        self.kind, self.random, self.numbers, self.functions = kind, Random(f"{kind} {seed}"), count(), []

    def value(self, type):
        return f"%v{next(self.numbers)}", type


def program(kind, seed):
    """`@main` takes one small integer."""
    writer = Writer(kind, seed)
    main = Body(writer, [], [writer.value(INT)])
    main.arguments = list(main.known)
    shape, size = main.constant("", "tensor<0xi32>"), writer.random.choice([0, 0, 0, 2])
    if kind == "stack":
        container = main.emit("StackV2", [main.constant(-1)], HANDLE, attributes="elem_type = i32")
    elif kind == "pushed":
        container = main.emit("EmptyTensorList", [shape, main.constant(-1)], LIST)
    elif kind == "array":
        attributes = "dtype = i32, dynamic_size = true, element_shape = #tf_type.shape<>"
        handle, container = main.emit("TensorArrayV3", [main.constant(size)], HANDLE, FLOW, attributes=attributes)
        main.known.insert(0, handle)
    else:
        container = main.emit("TensorListReserve", [shape, main.constant(size if kind == "written" else 0)], LIST)
    main.state = [container, main.constant(0)]
    main.fill(0)
    main.look()
    stacked = [main.emit("TensorListStack", [main.state[0], shape], ROWS)] if container[1] == LIST else []
    main.function([main.state[1], *stacked], is_main=True)
    return "\n".join(writer.functions)
