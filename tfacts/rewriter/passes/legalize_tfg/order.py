"""Puts the nodes of a graph in the order that TensorFlow gives them. That order depends on the order of uses."""

from __future__ import annotations

from tfacts.ir.core import Block, Operation, Use
from tfacts.ir.structure import is_terminator


def order_uses_as_parsed(block: Block) -> None:
    """In parsed text, the uses above a definition are the oldest, from the bottom up. Copying a module loses that."""
    defined: set[Operation | Block] = {block}
    early: list[Use] = []
    late: list[Use] = []
    for op in block:
        for index, value in enumerate(op.operands):
            (late if value.owner in defined else early).append((op, index))
        defined.add(op)
    for op, index in (*reversed(early), *late):
        op.set_operand(index, op.operands[index])


def sort_depth_first(block: Block) -> None:
    """Each op follows the ops that it uses, and a terminator stays last. The block must have no cycle."""
    terminator = block.last if block.last and is_terminator(block.last) else None
    missing = {op: sum(value.owner is not block for value in op.operands) for op in block if op is not terminator}
    stack = list(reversed(missing))
    while stack:
        op = stack.pop()
        if missing.get(op) == 0:
            del missing[op]
            op.detach()
            block.insert(op, before=terminator)
            for user in (user for result in op.results for user, _ in result.uses if user is not terminator):
                missing[user] -= 1
                stack.append(user)
