"""Hypothesis strategies for whole programs: statements, nested in calls, branches, loops and clusters.

Every program ends: loops and recursion count down from a small constant.
"""

from typing import NamedTuple

from hypothesis import strategies
from meaning.blocks import (
    ARRAY,
    ARRAY_KINDS,
    COUNT,
    FLAG,
    GROWING_LIST,
    LIST,
    LIST_KINDS,
    NUMBER,
    PAIR_ARRAY,
    PAIR_LIST,
    PAIR_STACK,
    STACK,
    TABLE,
    VARIABLE,
    Block,
    declarations,
    kinds_of,
    types,
)
from meaning.interpreter import CALLS
from meaning.statements import REFERENCES, VARIABLES, Statements

DEEPEST = 3
MOST_NESTING_STATEMENTS = 6
STATEFUL = "is_stateless = false"
CONTROL_FLOW = ("call", "call", "branch", "region_branch", "loop", "region_loop")
ALL_CONTROL_FLOW = (*CONTROL_FLOW, *CONTROL_FLOW, "recursion", "recursion", "cluster", "cluster", "exchanging_loop")
ALL_FEATURES = frozenset(
    {
        "all calls",
        "all list ops",
        "busy conditions",
        "disguised handles",
        "handles through regions",
        "late gradients",
        "public callees",
        "second request",
        "several capacities",
        "shared branches and loops",
        "tf.Case",
        "untied handles",
    }
)


class Style(NamedTuple):
    """What a program is made of. A statement that is named twice is twice as likely."""

    statements: tuple[str, ...]
    handles: tuple  # the kinds that are passed around
    nesting: tuple[str, ...] = ALL_CONTROL_FLOW
    features: frozenset[str] = ALL_FEATURES
    layout: str = "functions"  # or "saved model", or "clusters": one around the body of each request


HOISTING = Style(
    ("read", "read", "read", "read", "arithmetic", "write", "alias", "local_variable", "read_table", "write_table"),
    (VARIABLE, VARIABLE, TABLE),
    (*ALL_CONTROL_FLOW, "guarded_read", "guarded_read"),
)
SAVED_MODELS = HOISTING._replace(layout="saved model", features=ALL_FEATURES - {"public callees"})
REFERENCE_VARIABLES = Style(("read_reference", "read_reference", "write_reference", "arithmetic"), (VARIABLE,))
CLUSTERS = Style(
    ("read", "write", "alias", "local_variable", "local_variable", "arithmetic"),
    (VARIABLE,),
    (*ALL_CONTROL_FLOW, *["branch"] * 4),  # the cleanup does most to those
    layout="clusters",
)
STACKS = Style(
    ("push", "push", "replace_top", "replace_top", "alias", "read", "write"),
    (STACK, STACK, PAIR_STACK, VARIABLE),
    features=ALL_FEATURES - {"handles through regions"},  # the pass refuses those
)
LISTS = Style(
    ("write_list", "write_list", "grow_list", "grow_list", "read_list", "alias"),
    (LIST, GROWING_LIST, PAIR_LIST),
    (*CONTROL_FLOW, *CONTROL_FLOW, "recursion", "cluster"),
)
ARRAYS = Style(
    ("write_array", "write_array", "write_array", "read_array", "alias"),
    (ARRAY, ARRAY, PAIR_ARRAY, VARIABLE),
    LISTS.nesting,
    ALL_FEATURES - {"handles through regions", "untied handles"},  # the pass refuses those
)


class Program(NamedTuple):
    text: str
    initializers: list[str]
    requests: dict[str, list]  # the kinds of each one's arguments

    def __str__(self):
        return self.text


class Signature(NamedTuple):
    """A function returns some numbers, and then the handles that it was given at the positions in `returned`."""

    parameters: tuple
    numbers: int
    returned: tuple[int, ...]

    @property
    def results(self):
        return [NUMBER] * self.numbers + [self.parameters[position] for position in self.returned]


def programs(style):
    return strategies.randoms(use_true_random=False).map(lambda random: Writer(random, style).program())


CHECKPOINT = {name: 1000 + 111 * index for index, name in enumerate((*VARIABLES, *REFERENCES, "supplied"))}


class Writer(Statements):
    def __init__(self, random, style):
        super().__init__(random, style)
        self._functions = {}  # the text of each, by name
        self._requests = {}
        self._callees = []  # names with signatures, to be used again
        self._loops = []
        self._budget = MOST_NESTING_STATEMENTS

    def program(self):
        names = ["main", "other"] if self.allows("second request", 2) else ["main"]
        if self.style.layout == "saved model":
            return self._saved_model(names)
        for name in names:
            block = Block(0, [NUMBER, NUMBER])
            if self.style.layout == "clusters":
                self.alias(block)
                self._cluster(block, "tf_device.cluster", depth=0)
            else:
                self._statements(block)
            self._define(name, block, [self._digest(block)], is_public=True)
        return Program(self._in_any_order(), [], self._requests)

    def _saved_model(self, names):
        block = Block(1)
        self._statements(block)
        self.write(block)
        block.emit("func.return")
        self._export("load", ["restore"], "", "", block)
        for name in names:
            block = Block(0, [NUMBER, VARIABLE] if self.one_in(3) else [NUMBER])
            self._statements(block)
            block.emit("func.return", [self._digest(block)])
            roles = ("tf_saved_model.index_path = [0]", "tf_saved_model.bound_input = @a")
            arguments = (
                f"{declarations([each])} {{{role}}}" for each, role in zip(block.arguments, roles, strict=False)
            )
            exported = [f"serve_{name}", name][: self.random.randrange(1, 3)]
            self._export(name, exported, ", ".join(arguments), f"{NUMBER.type} {{{roles[0]}}}", block)
            self._requests |= {each: [NUMBER] for each in exported}
        lines = [
            "module attributes {tf_saved_model.semantics} {",
            '"tf_saved_model.session_initializer"() {initializers = [@load]} : () -> ()',
            f'"tf_saved_model.global_tensor"() {{is_mutable, sym_name = "a", type = {NUMBER.type}, '
            f"value = dense<{CHECKPOINT['a']}> : {NUMBER.type}}} : () -> ()",
            self._in_any_order(),
            "}",
        ]
        return Program("\n".join(lines), ["restore"], self._requests)

    def _export(self, name, exported, arguments, results, block):
        names = ", ".join(f'"{each}"' for each in exported)
        header = (
            f"func.func @{name}({arguments}) -> ({results}) attributes {{tf_saved_model.exported_names = [{names}]}}"
        )
        self._functions[name] = "\n".join([f"{header} {{", *block.lines, "}"])

    def _in_any_order(self):
        texts = list(self._functions.values())
        return "\n".join(texts[::-1] if self.one_in(2) else texts)

    # Blocks and functions

    def _statements(self, block):
        for array in block.arguments if "late gradients" not in self.style.features else ():
            if array.kind in ARRAY_KINDS:
                self.ask_for_gradients(block, array)
        for _ in range(self.random.randrange(3, 7) if block.depth == 0 else self.random.randrange(4)):
            if self._budget and block.depth < DEEPEST and self.one_in(2 + block.depth):
                self._budget -= 1
                getattr(self, self.random.choice(self.style.nesting))(block)
            else:
                getattr(self, self.random.choice(self.style.statements))(block)

    def _digest(self, block):
        """Ends a block with a number that depends on each number that it made, and on their order."""
        digest = self.pick(block, NUMBER)
        for step in block.last_steps:
            step()
        for value in block.offered[len(block.arguments) :]:
            if value.kind in LIST_KINDS:
                self.observe_list(block, value)
        for value in block.offered[len(block.arguments) :]:
            if value.kind == NUMBER:
                digest = block.value("tf.AddN", [digest, digest, digest, value], NUMBER)
        return digest

    def _results(self, block, numbers, handles):
        """Fills a block. It gives the `handles` back, unless they are lists or the style lets it give others."""
        self._statements(block)
        given_back = []
        for handle in handles:
            if handle.kind in LIST_KINDS:
                handle = self.pick(block, handle.kind)
            elif self.allows("untied handles", 12):
                handle = self.random.choice([each for each in handles if each.kind == handle.kind][::-1])
            given_back.append(self.disguised(block, handle) if self.allows("disguised handles", 4) else handle)
        others = [self.pick(block, NUMBER) for _ in range(numbers - 1)]
        return [self._digest(block), *others, *given_back]

    def _keep(self, block, results):
        """Some results stay unused."""
        block.offered += [result for result in results if result.kind != COUNT and not self.one_in(5)]

    def _new_name(self, stem):
        name = f"{stem}{len(self._functions)}"
        self._functions[name] = ""
        return name

    def _define(self, name, block, results, is_public=False):
        block.emit("func.return", results)
        is_public = is_public or self.allows("public callees", 5)
        if is_public and set(kinds_of(block.arguments)) <= {NUMBER, COUNT, VARIABLE}:
            self._requests[name] = kinds_of(block.arguments)
        header = f"func.func {'' if is_public else 'private '}@{name}({declarations(block.arguments)})"
        self._functions[name] = "\n".join([f"{header} -> ({types(results)}) {{", *block.lines, "}"])
        return name

    def _handle_kinds(self):
        return [self.random.choice(self.style.handles) for _ in range(self.random.choice((1, 2, 0, 2)))]

    def _signature(self):
        numbers, handles = [NUMBER] * self.random.randrange(3), self._handle_kinds()
        parameters = (*handles, *numbers) if self.one_in(2) else (*numbers, *handles)
        returned = [position for position, kind in enumerate(parameters) if kind != NUMBER and self.one_in(2)]
        return Signature(parameters, self.random.randrange(1, 3), tuple(returned))

    def _function(self, signature, depth):
        name, block = self._new_name("function"), Block(depth + 1, signature.parameters)
        handles = [block.arguments[position] for position in signature.returned]
        return self._define(name, block, self._results(block, signature.numbers, handles))

    def _callee(self, depth):
        if not self._callees or self.one_in(2):
            signature = self._signature()
            self._callees.append((self._function(signature, depth), signature))
            return self._callees[-1]
        return self.random.choice(self._callees)

    def _arguments(self, block, kinds):
        return [self.pick(block, kind) for kind in kinds]

    # Calls

    def _emit_call(self, block, name, arguments, results):
        op = self.random.choice(CALLS if "all calls" in self.style.features else CALLS[:2])
        settings = ', config = "", config_proto = "", executor_type = ""' if "Partitioned" in op else ""
        return block.emit(op, arguments, results, f"{'callee' if op == 'func.call' else 'f'} = @{name}{settings}")

    def call(self, block):
        name, signature = self._callee(block.depth)
        self._keep(block, self._emit_call(block, name, self._arguments(block, signature.parameters), signature.results))

    def fill(self, block, stack):
        """Now and then only a callee shows what a stack holds."""
        if not self.one_in(4):
            super().fill(block, stack)
            return
        callee = Block(DEEPEST, [stack.kind, NUMBER])
        super().fill(callee, callee.arguments[0])
        name = self._define(self._new_name("fill"), callee, [])
        self._emit_call(block, name, [stack, self.pick(block, NUMBER)], [])

    def recursion(self, block):
        """A function that calls itself from a region, or through the branch of a `tf.If`."""
        signature = Signature((COUNT, NUMBER, *self._handle_kinds()), 1, ())
        name, body = self._new_name("recursive"), Block(block.depth + 1, signature.parameters)
        self._statements(body)
        goes_on, is_region = self._is_positive(body), self.one_in(2)
        again = Block(DEEPEST, outer=body) if is_region else Block(DEEPEST, signature.parameters)
        less = self._decrement(again, (body if is_region else again).arguments[0])
        arguments = [less, *self._arguments(again, signature.parameters[1:])]
        again.offered += self._emit_call(again, name, arguments, [NUMBER])
        if is_region:
            again.emit("tf.Yield", [self._digest(again)])
            regions = [again, self._region(body, 1, [])]
            body.offered += body.emit("tf.IfRegion", [goes_on], [NUMBER], STATEFUL, regions)
        else:
            first = self._define(self._new_name("again"), again, [self._digest(again)])
            attributes = f"then_branch = @{first}, else_branch = @{self._function(signature, DEEPEST)}, {STATEFUL}"
            body.offered += body.emit("tf.If", [goes_on, *body.arguments], [NUMBER], attributes)
        self._callees.append((self._define(name, body, [self._digest(body)]), signature))
        block.offered += self._emit_call(block, name, self._arguments(block, signature.parameters), [NUMBER])

    # Branches and clusters

    def _selector(self, block, is_case, branches):
        if not is_case:
            return block.value("tf.Greater", self._arguments(block, [NUMBER, NUMBER]), FLAG)
        remainder = block.value("tf.FloorMod", [self.pick(block, NUMBER), block.constant(branches)], NUMBER)
        return block.value("tf.Cast", [remainder], COUNT)

    def branch(self, block):
        is_case = self.allows("tf.Case", 3)
        if self.allows("shared branches and loops", 2):
            first, signature = self._callee(block.depth)
        else:
            signature = self._signature()
            first = self._function(signature, block.depth)
        names = [f"@{first}"]
        for _ in range(self.random.randrange(1, 3) if is_case else 1):
            is_same = self.allows("shared branches and loops", 5)
            names.append(f"@{first if is_same else self._function(signature, block.depth)}")
        attributes = (
            f"branches = [{', '.join(names)}]" if is_case else "then_branch = {}, else_branch = {}".format(*names)
        )
        operands = [self._selector(block, is_case, len(names)), *self._arguments(block, signature.parameters)]
        op = "tf.Case" if is_case else "tf.If"
        self._keep(block, block.emit(op, operands, signature.results, f"{attributes}, {STATEFUL}"))

    def _region_handles(self, block):
        return self._arguments(block, self._handle_kinds()) if self.allows("handles through regions", 3) else []

    def _region(self, block, numbers, handles, terminator="tf.Yield", depth=None):
        region = Block(block.depth + 1 if depth is None else depth, outer=block)
        region.emit(terminator, self._results(region, numbers, handles))
        return region

    def region_branch(self, block):
        is_case, numbers, handles = self.one_in(3), self.random.randrange(1, 3), self._region_handles(block)
        branches = self.random.randrange(2, 4) if is_case else 2
        selector = self._selector(block, is_case, branches)
        regions = [self._region(block, numbers, handles) for _ in range(branches)]
        op = "tf.CaseRegion" if is_case else "tf.IfRegion"
        self._keep(block, block.emit(op, [selector], [NUMBER] * numbers + kinds_of(handles), STATEFUL, regions))

    def guarded_read(self, block):
        """Reads a variable that is in no checkpoint, if it has a value by now."""
        variable = self._handle(block, "optional")
        is_ready = block.value("tf.VarIsInitializedOp", [variable], FLAG)
        ready, missing = Block(DEEPEST, outer=block), Block(DEEPEST, outer=block)
        ready.emit("tf.Yield", [ready.value("tf.ReadVariableOp", [variable], NUMBER)])
        if self.one_in(3):
            missing.emit("tf.AssignVariableOp", [variable, self.pick(missing, NUMBER)])
        missing.emit("tf.Yield", [self.pick(missing, NUMBER)])
        block.offered += block.emit("tf.IfRegion", [is_ready], [NUMBER], STATEFUL, [ready, missing])

    def cluster(self, block):
        self._cluster(block, "tf_device.launch" if self.one_in(3) else "tf_device.cluster", block.depth + 1)

    def _cluster(self, block, op, depth):
        numbers, handles = self.random.randrange(1, 3), self._region_handles(block)
        region = self._region(block, numbers, handles, "tf_device.return", depth)
        digest, *others = block.emit(op, [], [NUMBER] * numbers + kinds_of(handles), 'device = "/cpu:0"', [region])
        block.offer(digest)
        self._keep(block, others)

    # Loops

    def _is_positive(self, block):
        return block.value("tf.Greater", [block.arguments[0], block.constant(0, COUNT)], FLAG)

    def _decrement(self, block, count):
        return block.value("tf.Sub", [count, block.constant(1, COUNT)], COUNT)

    def _loop_condition(self, block):
        if self.allows("busy conditions", 5):
            getattr(self, self.random.choice(self.style.statements))(block)
        return self._is_positive(block)

    def _loop_body(self, block):
        """The arguments are a count, a number that changes, perhaps one that does not, and handles."""
        count, _, *rest = block.arguments
        return [self._decrement(block, count), *self._results(block, 1, rest)]

    def _loop_numbers(self):
        return [COUNT, NUMBER, *[NUMBER] * self.random.randrange(2)]

    def _define_loop(self, condition, goes_on, body, results):
        first = self._define(self._new_name("condition"), condition, [goes_on])
        return f"cond = @{first}, body = @{self._define(self._new_name('body'), body, results)}, {STATEFUL}"

    def loop(self, block):
        if self._loops and self.allows("shared branches and loops", 2):
            attributes, kinds = self.random.choice(self._loops)
        else:
            kinds = self._loop_numbers() + self._handle_kinds()
            condition, body = Block(DEEPEST, kinds), Block(block.depth + 1, kinds)
            attributes = self._define_loop(condition, self._loop_condition(condition), body, self._loop_body(body))
            self._loops.append((attributes, kinds))
        self._keep(block, block.emit("tf.While", self._arguments(block, kinds), kinds, attributes))

    def exchanging_loop(self, block):
        """A loop that changes one of two handles and then swaps them, and a look at each afterwards."""
        kind = self.style.handles[0]
        change, inspect = (self.push_on, self.replace_top_of) if kind == STACK else (self.write_to, self.read_from)
        kinds = [COUNT, NUMBER, kind, kind]
        condition, body = Block(DEEPEST, kinds), Block(DEEPEST, kinds)
        count, number, first, second = body.arguments
        change(body, first)
        results = [self._decrement(body, count), number, second, first]
        attributes = self._define_loop(condition, self._is_positive(condition), body, results)
        handles = [block.offer(self._make(block, kind)) for _ in range(2)]
        for handle in block.emit("tf.While", self._arguments(block, kinds[:2]) + handles, kinds, attributes)[2:]:
            inspect(block, handle)

    def region_loop(self, block):
        operands = self._arguments(block, self._loop_numbers()) + self._region_handles(block)
        kinds = kinds_of(operands)
        condition, body = Block(DEEPEST, kinds, outer=block), Block(block.depth + 1, kinds, outer=block)
        condition.emit("tf.Yield", [self._loop_condition(condition), *(condition.arguments if self.one_in(3) else [])])
        body.emit("tf.Yield", self._loop_body(body))
        self._keep(block, block.emit("tf.WhileRegion", operands, kinds, STATEFUL, [condition, body]))
