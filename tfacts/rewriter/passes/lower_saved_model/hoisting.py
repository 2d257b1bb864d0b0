"""Moves the ops that the rules find `hoistable` into a function that runs once."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator

from tfacts.datalog.analysis import Analysis
from tfacts.ir.attributes import as_string, format_array, quote
from tfacts.ir.core import Block, Operation, Value, build, types_of
from tfacts.rewriter.edits import insert_after
from tfacts.support.diagnostics import RewriteRefused

INITIALIZER = "_tfrt_resource_init"
_DEFAULT_DEVICE = quote("/job:localhost/replica:0/task:0/device:CPU:0")


class Hoisting:
    """Reads the relations when it is constructed, and edits in `apply`."""

    def __init__(self, analysis: Analysis) -> None:
        for op in analysis.members("takes_initializer_name"):
            raise RewriteRefused(op.location, f"the name @{INITIALIZER} is taken; was this module hoisted already?")
        self._root = analysis.module.root
        self._hoisted: set[Operation] = set(analysis.members("hoistable"))
        self._fetched_in: dict[Value, Block] = dict(analysis["published"])
        self._slots = {value: slot for slot, value in enumerate(self._fetched_in)}
        self._awaiting: set[Operation] = set(analysis.members("awaits_values"))
        self._callees = analysis.grouped("fetching_call")

    def apply(self, fuse_fetches: bool) -> None:
        self._root.body.insert(self._build_initializer(), before=self._root.body.first)
        groups: dict[object, list[Value]] = {}
        for value, block in self._fetched_in.items():
            groups.setdefault((block, _device(value)) if fuse_fetches else value, []).append(value)
        for values in reversed(groups.values()):
            self._fetch(values)
        for op in self._hoisted:
            op.erase()

    def _build_initializer(self) -> Operation:
        location, body = self._root.location, Block()
        copies: dict[Value, Value] = {}
        for function in self._in_storing_order():
            for op in _in_dependency_order(function, self._hoisted):
                body.append(op.clone(copies))
        for value, slot in self._slots.items():
            copy = _defining_op(copies[value])
            attributes = {"index": f"{slot} : i64", "device": _device(value)}
            insert_after(copy, build("tf._TfrtSetResource", copy.location, [copies[value]], [], attributes))
        body.append(build("func.return", location))
        function = build(
            "func.func", location, attributes={"sym_name": quote(INITIALIZER), "function_type": "() -> ()"}
        )
        function.add_region([body])
        return function

    def _in_storing_order(self) -> Iterator[Operation]:
        """Functions in source order, except that those whose callees fetch hoisted values come last, callees first."""
        yield from (function for function in self._root.body if function not in self._awaiting)
        seen: set[Operation] = set()
        stack = [(function, False) for function in self._root.body if function in self._awaiting][::-1]
        while stack:
            function, is_leaving = stack.pop()
            if is_leaving and function in self._awaiting:
                yield function
            elif function not in seen:
                seen.add(function)
                stack.append((function, True))
                stack += ((callee, False) for (callee,) in reversed(self._callees.get(function, ())))

    def _fetch(self, values: list[Value]) -> None:
        sources = [_defining_op(value) for value in values]
        attributes = {
            "device": _device(values[0]),
            "indices": format_array(str(self._slots[value]) for value in values),
            "container": format_array(_string(op, "container") for op in sources),
            "shared_name": format_array(_string(op, "shared_name") for op in sources),
        }
        fetch = build("tf._TfrtGetResource", sources[0].location, [], types_of(values), attributes)
        block = self._fetched_in[values[0]]
        block.insert(fetch, before=block.first)
        for value, result in zip(values, fetch.results, strict=True):
            value.forward_to(result)


def _in_dependency_order(function: Operation, hoisted: set[Operation]) -> Iterator[Operation]:
    """TensorFlow's order: breadth first from the handles and constants."""
    queue = deque(op for op in function.walk() if op in hoisted and not op.operands)
    unmet = dict.fromkeys(queue, 0)  # how many of an op's operands are yet to be placed
    while queue:
        op = queue.popleft()
        if unmet.get(op) == 0:
            del unmet[op]
            yield op
            for result in op.results:
                for user, _ in result.uses:
                    if user in hoisted:
                        unmet[user] = unmet.get(user, len(user.operands)) - 1
                        queue.append(user)


def _defining_op(value: Value) -> Operation:
    assert isinstance(value.owner, Operation)
    return value.owner


def _string(op: Operation, attribute: str) -> str:
    return quote(as_string(op.attributes.get(attribute)) or "")


def _device(value: Value) -> str:
    device = _string(_defining_op(value), "device")
    return _DEFAULT_DEVICE if device == '""' else device
