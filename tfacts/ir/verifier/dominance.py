"""Each value is defined before it is used, on every path."""

from __future__ import annotations

from tfacts.ir.core import Block, Operation, Region, Value
from tfacts.ir.structure import ISOLATED
from tfacts.ir.verifier.faults import fault


def check_dominance(root: Operation) -> None:
    _check_regions(root, set())


def _check_regions(owner: Operation, available: set[Value]) -> None:
    if owner.name in ISOLATED:
        available = set()
    is_unordered = owner.name == "builtin.module" or owner.name.startswith("tfg.")
    for region in owner.regions:
        if len(region) == 1:
            _check_block(region[0], available, is_unordered)
            available.difference_update(_defined_in(region[0]))
        elif region:
            _check_blocks(region, available)


def _defined_in(block: Block) -> list[Value]:
    return [*block.arguments, *(result for op in block for result in op.results)]


def _check_block(block: Block, available: set[Value], is_unordered: bool = False) -> None:
    """Leaves the block's values in `available`."""
    available.update(_defined_in(block) if is_unordered else block.arguments)
    for op in block:
        if not available.issuperset(op.operands):
            index, value = next(pair for pair in enumerate(op.operands) if pair[1] not in available)
            note = (value.owner, "it is defined here") if isinstance(value.owner, Operation) else None
            raise fault(op, f"uses operand #{index} where its definition does not dominate", note)
        if op.regions:
            _check_regions(op, available)
        available.update(op.results)


def _check_blocks(region: Region, available: set[Value]) -> None:
    children = _dominator_tree(region)
    stack = [(region[0], False)]
    while stack:
        block, is_done = stack.pop()
        if is_done:
            available.difference_update(_defined_in(block))
        else:
            _check_block(block, available)
            stack += [(block, True), *((child, False) for child in children[block])]
    # As in MLIR, a block that is never reached may use any value of its region.
    everything = available.union(*map(_defined_in, region))
    for block in region:
        if block not in children:
            _check_block(block, everything)


def _dominator_tree(region: Region) -> dict[Block, list[Block]]:
    """The children of each block that can be reached."""
    entry = region[0]
    predecessors: dict[Block, list[Block]] = {entry: []}
    reached = [entry]
    for block in reached:
        for successor in block.last.successors if block.last else ():
            if successor is entry and block.last:
                raise fault(block.last, "branches to the entry block of its region")
            if successor not in predecessors:
                reached.append(successor)
            predecessors.setdefault(successor, []).append(block)
    # Sets of blocks are bits. The search was breadth-first, so a block's nearest dominator has the highest bit.
    dominators = {block: 1 if block is entry else -1 for block in reached}
    changed = True
    while changed:
        changed = False
        for number, block in enumerate(reached[1:], 1):
            common = -1
            for predecessor in predecessors[block]:
                common &= dominators[predecessor]
            changed |= dominators[block] != common | 1 << number
            dominators[block] = common | 1 << number
    children: dict[Block, list[Block]] = {block: [] for block in reached}
    for number, block in enumerate(reached[1:], 1):
        children[reached[(dominators[block] ^ 1 << number).bit_length() - 1]].append(block)
    return children
