"""Moves the islands of a graph into their scopes, and builds the branches and loops between them."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import count

from tfacts.ir.attributes import UNIT, format_array, format_symbol
from tfacts.ir.core import Attributes, Operation, Value, build, types_of
from tfacts.ir.functions import symbol_name
from tfacts.ir.structure import data_operands
from tfacts.ir.symbols import Symbols
from tfacts.ir.types import are_compatible, as_tensor, format_shape, is_reference, static_shape
from tfacts.rewriter.edits import insert_after, insert_before
from tfacts.rewriter.passes.functionalize_control_flow.graphs import FunctionBuilder, GraphBuilder
from tfacts.rewriter.passes.functionalize_control_flow.layout import Construct, Layout, Scope

# A new op takes these attributes from the node that it stands for.
_INHERITED = (
    "_mlir_name",
    "_replication_info",
    "_tpu_replicate",
    "_xla_compile_device_type",
    "_xla_outside_compilation",
)
_NO_CALL_OPTIONS = dict.fromkeys(("config", "config_proto", "executor_type"), '""')
# A node that only steers is replaced by the controls that it waits for. If there are more, a `tf.NoOp` gathers them.
_MOST_CONTROLS = 3


class Rebuilder:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._symbols = Symbols()
        self._controls: dict[Operation | Construct, list[Value]] = {}  # these say that a step is done
        self._pending: deque[Callable[[], None]] = deque()  # fills the new functions, without recursion
        self._functions: list[FunctionBuilder] = []
        self._numbers = count()
        self._stem = ""
        self._taken: dict[str, Operation] = {}

    def rebuild(self) -> None:
        for graph, scope in self._layout.graphs.items():
            function = graph.parent
            assert function is not None
            assert function.parent is not None
            self._stem, self._taken = symbol_name(function), self._symbols.table(function.parent)
            self._rebuild_graph(graph, scope)
            while self._functions:
                insert_after(function, self._functions.pop().function)

    def _rebuild_graph(self, graph: Operation, scope: Scope) -> None:
        *nodes, fetch = graph.body
        for node in (*nodes, fetch):
            node.detach()
        builder = GraphBuilder(graph.body, fetch.location)
        self._fill(builder, scope)
        results = []
        for old in data_operands(fetch):
            new = self._value(builder, old)
            results.append(new if new.type == old.type else builder.copy(new, old.type))
        producers = {value.owner for value in results}
        controls = self._awaited(scope, self._layout.inputs.get(fetch, ()))
        fetch.set_operands([*results, *(each for each in controls if each.owner not in producers)])
        graph.body.append(fetch)
        while self._pending:
            self._pending.popleft()()
        for node in nodes:
            if node.block is None:
                node.erase()

    def _fill(self, builder: GraphBuilder, scope: Scope) -> None:
        for value in scope.remade:
            assert isinstance(value.owner, Operation)
            builder.values[value] = builder.append(value.owner.clone({}), []).results[0]
        stages: dict[Operation, list[Value]] = {}  # the control of the latest stage of each test
        for step in scope.steps:
            if isinstance(step, Operation):
                self._controls[step] = self._place_node(builder, scope, step)
                continue
            controls = [*self._awaited(scope, step.waits_for), *stages.get(step.model, ())]
            island = (self._build_loop if step.is_loop else self._build_branch)(builder, step, controls)
            self._controls[step] = stages[step.model] = [island.results[-1]]

    def _value(self, builder: GraphBuilder, old: Value) -> Value:
        source = self._layout.sources[old]
        return builder.values.get(source, source)

    def _awaited(self, scope: Scope, nodes: Iterable[Operation]) -> list[Value]:
        """The controls in a scope that say that the nodes are done. Those of outer scopes are done when it starts."""
        controls: list[Value] = []
        for node in nodes:
            step: Operation | Construct = node
            home = self._layout.scope_of.get(node)
            while home and home.owner and home.depth > scope.depth:
                step, home = home.owner, home.owner.scope
            if home is scope:
                controls += self._controls[step]
        return list(dict.fromkeys(controls))

    def _place_node(self, builder: GraphBuilder, scope: Scope, node: Operation) -> list[Value]:
        if node in self._layout.ended:
            controls = self._controls[self._layout.ended[node]]
        else:
            controls = self._awaited(scope, self._layout.inputs.get(node, ()))
        if node.name == "tf_executor.island":
            self._connect(builder, node, controls)
            return [builder.append(node, controls).results[-1]]
        if node in self._layout.readers:
            read, operands = node.results[0], [self._value(builder, node.operands[0])]
            island = builder.add("tf.Identity", node.location, operands, [read.type], _inherited(node), controls)
            builder.values[read] = island.results[0]
            return [island.results[-1]]
        if len(controls) > _MOST_CONTROLS and node.results:
            return [builder.add("tf.NoOp", node.location, [], [], _inherited(node), controls).results[-1]]
        return controls

    def _connect(self, builder: GraphBuilder, island: Operation, controls: Sequence[Value]) -> None:
        """Give the ops of an island the values of their new scope."""
        reads = {
            old: builder.copy(self._value(builder, variable), old.type, controls)
            for old, variable in self._layout.reads_again.get(island, {}).items()
        }
        for op in list(island.walk())[1:]:
            for index, old in enumerate(op.operands):
                new = reads.get(old) or (self._value(builder, old) if old in self._layout.sources else old)
                if new.type != old.type and (op.name in self._layout.exact_users or not _fits(new, old.type)):
                    insert_before(op, copy := build("tf.Identity", op.location, [new], [old.type]))
                    new = copy.results[0]
                if new is not old:
                    op.set_operand(index, new)

    def _new_functions(self, construct: Construct, kind: str, roles: Iterable[str]) -> list[str]:
        """Names for the functions of a construct."""
        roles = list(roles)
        while True:
            number = next(self._numbers)
            names = [f"{self._stem}_{kind}_{number}_{role}" for role in roles]
            if not any(name in self._taken for name in names):
                self._taken.update(dict.fromkeys(names, construct.model))
                return names

    def _function(
        self, name: str, construct: Construct, olds: Sequence[Value], types: Sequence[str]
    ) -> FunctionBuilder:
        """A function whose first arguments stand for `olds`."""
        function = FunctionBuilder(name, construct.model.location, types)
        function.values.update(zip(olds, function.arguments, strict=False))
        self._functions.append(function)
        return function

    def _merged(
        self, builder: GraphBuilder, construct: Construct, scope: Scope, controls: Callable[[], Iterable[Value]]
    ) -> list[Value]:
        """What a scope gives for each result of the construct's Merges. A reference is read after the `controls`."""
        values, awaited = [], None
        for result, operands in construct.merged.items():
            old, index = operands[scope]
            if result.index == 1:
                number = {"value": f"dense<{index}> : tensor<i32>"}
                values.append(builder.add("tf.Const", builder.location, [], ["tensor<i32>"], number).results[0])
            elif _fits(value := self._value(builder, old), result.type):
                values.append(value)
            else:
                awaited = list(controls()) if awaited is None else awaited
                values.append(builder.copy(value, result.type, awaited))
        return values

    def _build_branch(self, builder: GraphBuilder, branch: Construct, controls: Sequence[Value]) -> Operation:
        operands = [builder.values.get(source, source) for source in branch.taken]
        results = [*branch.merged, *(value for side in branch.sides for value in side.given)]
        if branch.model.name == "tf_executor.Switch":
            name, names = "tf.If", self._new_functions(branch, "if", ("else", "then"))
            attributes = {"else_branch": format_symbol(names[0]), "then_branch": format_symbol(names[1])}
        else:
            name, names = "tf.Case", self._new_functions(branch, "case", map(str, range(len(branch.sides))))
            attributes = {"branches": format_array(map(format_symbol, names))}
        for side, each in zip(branch.sides, names, strict=True):
            function = self._function(each, branch, branch.taken, types_of(operands))
            self._pending.append(partial(self._fill_side, function, branch, side))
        attributes |= {**_inherited(branch.model), "is_stateless": str(branch.is_stateless).lower()}
        operands.insert(0, self._value(builder, branch.predicate))
        island = builder.add(name, branch.model.location, operands, types_of(results), attributes, controls)
        builder.values.update(zip(results, island.results, strict=False))
        return island

    def _fill_side(self, function: FunctionBuilder, branch: Construct, side: Scope) -> None:
        self._fill(function, side)
        results = self._merged(function, branch, side, function.loose_ends)
        for each in branch.sides:
            for value in each.given:
                results.append(function.values.get(value, value) if each is side else _stand_in(function, value.type))
        function.finish(results)

    def _build_loop(self, builder: GraphBuilder, loop: Construct, controls: Sequence[Value]) -> Operation:
        """The state of a loop is its variables, the values that it only takes, and those that it carries."""
        taken = [builder.values.get(source, source) for source in loop.taken]
        operands = [*self._merged(builder, loop, loop.scope, lambda: controls), *taken]
        state, types = [*loop.merged, *loop.taken], types_of([*loop.merged, *taken])
        cond, body, test = self._new_functions(loop, "while", ("cond", "body", "test"))
        self._pending.append(
            partial(self._fill_condition, self._function(test if loop.carried else cond, loop, state, types), loop)
        )
        if loop.carried:
            operands += self._call_test(builder, loop, test, operands, controls)
            state, types = [*state, *loop.carried], [*types, *types_of(operands[len(types) :])]
            function = self._function(cond, loop, [], types)
            function.finish(function.arguments[-1:])
        self._pending.append(partial(self._fill_body, self._function(body, loop, state, types), loop, test))
        attributes = {
            **_inherited(loop.model),
            "body": format_symbol(body),
            "cond": format_symbol(cond),
            "is_stateless": str(loop.is_stateless).lower(),
            "parallel_iterations": loop.waits_for[0].attributes.get("parallel_iterations", "10 : i64"),
        }
        if None in map(static_shape, types[: len(loop.merged)] + types[len(loop.merged) + len(taken) :]):
            attributes["shape_invariant"] = UNIT
        island = builder.add("tf.While", loop.model.location, operands, types, attributes, controls)
        last_values = dict(zip(state, island.results, strict=False))
        builder.values.update((result, last_values[source]) for result, source in loop.exits)
        return island

    def _call_test(
        self, builder: GraphBuilder, loop: Construct, name: str, operands: Sequence[Value], controls: Iterable[Value]
    ) -> Sequence[Value]:
        """Compute the loop's condition: the carried values, and then the predicate."""
        types = types_of([*loop.carried, self._layout.sources[loop.predicate]])
        attributes = {**_inherited(loop.model), **_NO_CALL_OPTIONS, "f": format_symbol(name)}
        call = builder.add("tf.StatefulPartitionedCall", loop.model.location, operands, types, attributes, controls)
        return call.results[:-1]

    def _fill_condition(self, function: FunctionBuilder, loop: Construct) -> None:
        self._fill(function, loop.sides[0])
        carried = [function.values.get(value, value) for value in loop.carried]
        function.finish([*carried, self._value(function, loop.predicate)])

    def _fill_body(self, function: FunctionBuilder, loop: Construct, test: str) -> None:
        body = loop.sides[1]
        self._fill(function, body)
        results = self._merged(function, loop, body, function.loose_ends)
        results += function.arguments[len(results) : len(results) + len(loop.taken)]
        if loop.carried:
            results += self._call_test(function, loop, test, results, function.loose_ends())
        function.finish(results)


def _inherited(node: Operation) -> Attributes:
    return {name: node.attributes[name] for name in _INHERITED if name in node.attributes}


def _fits(value: Value, type: str) -> bool:
    """Whether a value can stand where TensorFlow's own ops had one of this type."""
    return are_compatible(value.type, type) and is_reference(value.type) == is_reference(type)


def _stand_in(builder: GraphBuilder, type: str) -> Value:
    """A value that nothing reads."""
    tensor = as_tensor(type)
    shape = format_shape(tensor.shape if tensor else None).removesuffix("x")
    return builder.add("tf.FakeParam", builder.location, [], [type], {"shape": f"#tf_type.shape<{shape}>"}).results[0]
