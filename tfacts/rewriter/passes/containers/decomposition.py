"""Replaces containers by buffers, in a module where each function has one version.

A buffer has companions, which go wherever it goes: the count of a stack or a list, and the gradients of an array.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from tfacts.datalog.analysis import Analysis
from tfacts.ir.calls import calls
from tfacts.ir.core import Block, Operation, Value, build, types_of
from tfacts.ir.functions import argument_attributes, format_attribute_list
from tfacts.ir.symbols import Symbols
from tfacts.ir.types import as_tensor
from tfacts.rewriter.edits import WITHOUT_POSITIONAL, insert_after
from tfacts.rewriter.passes.containers.buffers import BufferBuilder
from tfacts.rewriter.specialization import change_signature, returns

COUNT_NAME = "count"
_COPIES = ("tf.Identity", "tf.IdentityN", "tf.StopGradient")


class Decomposition(ABC):
    """Reads the relations when it is constructed, and edits in `apply`."""

    kind: ClassVar[str]
    copy_suffix: ClassVar[str]
    copies_callees_first: ClassVar[bool] = True  # the order in which TensorFlow adds the copies of functions

    def __init__(self, analysis: Analysis, functions: Sequence[Operation]) -> None:
        """Among the `functions`, a callee comes before its callers."""
        self._functions = functions
        types = analysis["buffer_type"]
        self._buffers: dict[Value, str] = {value: buffer for value, buffer, _ in types}
        self._flavours: dict[Value, str] = {value: flavour.strip() for value, _, flavour in types}
        self._holders: dict[Value, Value] = dict(analysis["buffer_holder"])
        self._containers: dict[Operation, Value] = dict(analysis["buffer_user"] + analysis["buffer_creator"])
        self._replaced: set[Operation] = set(analysis.members("buffer_replaced"))
        self._passed = analysis.grouped("buffer_passes")
        self._receivers: list[Value] = analysis.members("buffer_receives")
        self._rebuilt: set[Operation] = set(analysis.members("buffer_rebuilt"))
        self._retyped: set[Operation] = set(analysis.members("buffer_retyped"))
        self._tied: dict[Value, int] = {value: position for value, position, _ in analysis["buffer_output_is_input"]}
        self._exact_users: set[Operation] = set(analysis.members("buffer_exact_user"))
        self._index_counts: dict[Operation, int] = dict(analysis["buffer_index_count"])
        self._runs: dict[Operation, int] = dict(analysis["buffer_run"])
        self._companions: dict[tuple[Value, str], Value] = {}  # by holder and name
        self._stand_ins: dict[tuple[Value, str], Value] = {}
        self._symbols = Symbols()

    # What is particular to a kind

    @abstractmethod
    def _container_type(self, buffer: str) -> str:
        """The type of what takes the place of a container."""

    @abstractmethod
    def _companion_type(self, container: Value) -> str: ...

    @abstractmethod
    def _lower(self, op: Operation, container: Value, builder: BufferBuilder) -> Sequence[Value]:
        """Build what replaces an op that makes or uses `container`, and give a value for each of its results."""

    def _companion_names(self, op: Operation, position: int) -> Sequence[str]:
        """Of the container that an op or a function takes or gives at a position."""
        return (COUNT_NAME,)

    # The edits

    def apply(self) -> None:
        for value in self._receivers:
            self._widen(value)
        for function in self._functions:
            for op in list(function.walk()):
                self._edit(op)
            if function in self._retyped:
                change_signature(function, infer_results=True)
        for key, stand_in in self._stand_ins.items():
            stand_in.forward_to(self._companions[key])

    def _widen(self, value: Value) -> None:
        owner = value.owner
        value.type = self._container_type(self._buffers[value])
        op = owner.owner if isinstance(owner, Block) else owner
        assert op is not None
        for name in self._companion_names(op, value.index):
            if isinstance(owner, Block):
                companion = owner.add_argument(self._companion_type(value))
            else:
                assert isinstance(owner.results, list)
                owner.results.append(companion := Value(self._companion_type(value), owner, len(owner.results)))
            self._companions[value, name] = companion

    def _edit(self, op: Operation) -> None:
        if op in self._retyped:
            self._forget_argument_shapes(op)
        if op in self._passed:
            self._pass_companions(op)
        if op in self._replaced:
            self._replace(op)
        elif op in self._rebuilt and not op.regions:
            self._rebuild(op)
        elif (owner := op.parent) in self._rebuilt and owner and op is owner.regions[-1][-1].last:
            self._rebuild(owner)

    def _companion(self, op: Operation, container: Value, name: str = COUNT_NAME) -> Value:
        """For use by `op`. Blocks need not be written in the order that they run, so it may be a stand-in for now."""
        key = self._holders[container], name
        if key in self._companions:
            return self._companions[key]
        return self._stand_ins.setdefault(key, Value(self._companion_type(container), op, 0))

    def _pass_companions(self, op: Operation) -> None:
        companions = [
            self._companion(op, holder, name)
            for position, holder in self._passed[op]
            for name in self._companion_names(op, position)
        ]
        call = next(calls(op, self._symbols), None)
        end = call.operands.stop if call else len(op.operands)
        op.set_operands([*op.operands[:end], *companions, *op.operands[end:]])

    def _rebuild(self, op: Operation) -> None:
        forget_records(op)
        call = next(calls(op, self._symbols), None)
        for result, (first, *others) in zip(op.results, zip(*self._inner_types(op), strict=False), strict=False):
            if call and result in self._tied:
                self._forward(op, result, op.operands[call.operands[self._tied[result]]])
            if result in self._buffers:
                result.type = self._container_type(self._buffers[result])
            elif all(_covers(first, other) for other in others):
                self._keep_type(op, result, first)
                result.type = first

    def _inner_types(self, op: Operation) -> list[list[str]]:
        """The types of each list of values that may become the op's results."""
        if not op.regions:
            found = [call for call in calls(op, self._symbols) if call.role != "condition"]
            return [
                types_of(values)
                for call in found
                if (callee := call.callee)
                for values in (
                    [callee.body.arguments] if call.role == "body" else [e.operands for e in returns(callee)]
                )
            ]
        yielded = [types_of(region[-1].last.operands) for region in op.regions if region[-1].last]
        return [yielded[-1], types_of(op.operands)] if op.name == "tf.WhileRegion" else yielded

    def _replace(self, op: Operation) -> None:
        replacements: Sequence[Value] = list(op.operands) if op.name in _COPIES else ()
        if container := self._containers.get(op):
            replacements = self._lower(op, container, BufferBuilder(op, self._buffers[container]))
        for result, replacement in zip(op.results, replacements, strict=False):
            self._forward(op, result, replacement)
        op.erase()

    def _forward(self, op: Operation, result: Value, replacement: Value) -> None:
        if result not in self._buffers:
            self._keep_type(op, result, replacement.type)
        result.forward_to(replacement)

    def _keep_type(self, op: Operation, result: Value, new_type: str) -> None:
        """Before a result changes its type, give the users that need the old one a `tf.Identity` of that type."""
        uses = [use for use in result.uses if use[0] in self._exact_users] if new_type != result.type else []
        if uses:
            identity = build("tf.Identity", op.location, [result], [result.type])
            insert_after(op, identity)
            for user, index in uses:
                user.set_operand(index, identity.results[0])

    def _forget_argument_shapes(self, function: Operation) -> None:
        """The exporter recorded a container as a scalar."""
        attributes = argument_attributes(function)
        changed = [
            each for value, each in zip(function.body.arguments, attributes, strict=False) if value in self._buffers
        ]
        for each in changed:
            each.pop("tf._output_shapes", None)
        if changed:
            function.set_attributes({"arg_attrs": format_attribute_list(attributes), "tf._input_shapes": None})


def forget_records(op: Operation) -> None:
    """Drop what the exporter recorded of an op that has changed. An op written by hand keeps its attributes."""
    if "_mlir_name" in op.attributes or "_output_shapes" in op.attributes:
        op.set_attributes(WITHOUT_POSITIONAL)


def _covers(type: str, other: str) -> bool:
    """Whether every value of the other type has the shape that the first states."""
    stated, found = as_tensor(type), as_tensor(other)
    if type == other or stated is None or stated.shape is None:
        return True
    if found is None or found.shape is None or len(found.shape) != len(stated.shape):
        return False
    return all(size in (None, each) for size, each in zip(stated.shape, found.shape, strict=True))
