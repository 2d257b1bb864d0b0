"""The edits and the types that lifting and promotion share."""

from __future__ import annotations

from collections.abc import Container, Iterable

from tfacts.ir.core import Operation, Value, build
from tfacts.ir.types import are_compatible, as_tensor, contents_of, format_shape, with_shape
from tfacts.rewriter.edits import insert_before

READ = "tf.ReadVariableOp"
ASSIGN = "tf.AssignVariableOp"


def accessed_value(access: Operation) -> Value:
    """What a read gives, or what an assign takes."""
    return access.results[0] if access.name == READ else access.operands[1]


def subtype(handle: Value) -> str | None:
    held = contents_of(handle.type)
    return None if held is None else f"tensor<{format_shape(held.shape)}{held.element}>"


def open_type(handle: Value, type: str) -> str:
    """The type that fits every value of the variable, of which one has `type`."""
    return subtype(handle) or with_shape(type, None)


def most_specific(types: Iterable[str]) -> str:
    """A type that does not fit those before it is left out."""
    known, *others = types
    for other in others:
        left, right = as_tensor(known), as_tensor(other)
        if left and right and right.shape is not None and are_compatible(known, other):
            sizes = zip(right.shape if left.shape is None else left.shape, right.shape, strict=True)
            known = with_shape(known, tuple(second if first is None else first for first, second in sizes))
    return known


def retype(value: Value, type: str, exact_users: Container[str]) -> None:
    """Ops whose names are among `exact_users` get a cast to the old type."""
    if type != value.type:
        for user, index in value.uses:
            if user.name in exact_users:
                cast = build("tf.Cast", user.location, [value], [value.type])
                insert_before(user, cast)
                user.set_operand(index, cast.results[0])
        value.type = type


def substitute(result: Value, value: Value, exact_users: Container[str]) -> None:
    """Erase the op that gives `result`, whose users take `value` instead."""
    assert isinstance(result.owner, Operation)
    retype(result, value.type, exact_users)
    result.forward_to(value)
    result.owner.erase()


def add_result(op: Operation, type: str) -> Value:
    if not isinstance(op.results, list):
        op.results = list(op.results)
    op.results.append(Value(type, op, len(op.results)))
    return op.results[-1]


def add_operands(op: Operation, values: Iterable[Value]) -> None:
    op.set_operands([*op.operands, *values])


def terminator(owner: Operation, region: int = 0) -> Operation:
    last = owner.regions[region][0].last
    assert last is not None
    return last
