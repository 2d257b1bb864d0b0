"""Each value is defined before it is used, on every path."""

from __future__ import annotations

from collections.abc import Sequence

from tfacts.ir.core import Block, Operation, Region, Value
from tfacts.ir.structure import ISOLATED
from tfacts.ir.verifier.faults import fault
from tfacts.support.graphs import post_order
from tfacts.support.limits import check_depth


def check_dominance(root: Operation) -> None:
    """Check dominance, and also the depth of regions, which a pass may have taken past its limit."""
    _Checker().check_regions(root, set(), 0)


class _Checker:
    _deepest = 0

    def check_regions(self, owner: Operation, available: set[Value], depth: int) -> None:
        if depth > self._deepest:
            check_depth(depth, owner.location, "this region")
            self._deepest = depth
        is_isolated = owner.name in ISOLATED
        for region in owner.regions:
            if is_isolated:
                available = set()
            if len(region) == 1:
                if owner.name == "builtin.module" or owner.name.startswith("tfg."):  # order does not matter in these
                    available.update(_defined_in(region[0]))
                self._check_block(region[0], available, depth)
                if not is_isolated:
                    available.difference_update(_defined_in(region[0]))
            elif region:
                self._check_blocks(region, available, depth)

    def _check_block(self, block: Block, available: set[Value], depth: int) -> None:
        """Leaves the block's values in `available`."""
        available.update(block.arguments)
        for op in block:
            if not available.issuperset(op.operands):
                index, value = next(pair for pair in enumerate(op.operands) if pair[1] not in available)
                note = (value.owner, "it is defined here") if isinstance(value.owner, Operation) else None
                raise fault(op, f"uses operand #{index} where its definition does not dominate", note)
            if op.regions:
                self.check_regions(op, available, depth + 1)
            available.update(op.results)

    def _check_blocks(self, region: Region, available: set[Value], depth: int) -> None:
        children = _dominator_tree(region)
        stack = [(region[0], False)]
        while stack:
            block, is_done = stack.pop()
            if is_done:
                available.difference_update(_defined_in(block))
            else:
                self._check_block(block, available, depth)
                stack += [(block, True), *((child, False) for child in children[block])]
        if len(children) < len(region):
            # As in MLIR, a block that is never reached may use any value of its region.
            everything = [value for block in region for value in _defined_in(block)]
            available.update(everything)
            for block in region:
                if block not in children:
                    self._check_block(block, available, depth)
            available.difference_update(everything)


def _defined_in(block: Block) -> list[Value]:
    values = [*block.arguments]
    for op in block:
        values += op.results
    return values


def _dominator_tree(region: Region) -> dict[Block, list[Block]]:
    """The children of each block that can be reached, by the algorithm of Cooper, Harvey and Kennedy."""
    blocks = list(post_order({block: _successors(block) for block in region}, region[0], set()))
    numbers = {block: number for number, block in enumerate(blocks)}
    predecessors: list[list[int]] = [[] for _ in blocks]
    for block in blocks:
        for successor in _successors(block):
            if successor is region[0] and block.last:
                raise fault(block.last, "branches to the entry block of its region")
            predecessors[numbers[successor]].append(numbers[block])
    entry = len(blocks) - 1
    parents, changed = {entry: entry}, True
    while changed:
        changed = False
        for number in reversed(range(entry)):
            common = _common_ancestor([each for each in predecessors[number] if each in parents], parents)
            changed |= parents.get(number) != common
            parents[number] = common
    children: dict[Block, list[Block]] = {block: [] for block in blocks}
    for number in range(entry):
        children[blocks[parents[number]]].append(blocks[number])
    return children


def _common_ancestor(numbers: list[int], parents: dict[int, int]) -> int:
    """A parent has a higher number than its children."""
    common, passed = numbers[0], set()
    for other in numbers:
        while other != common and other not in passed:
            lower, common = min(other, common), max(other, common)
            passed.add(lower)
            other = parents[lower]
    return common


def _successors(block: Block) -> Sequence[Block]:
    return block.last.successors if block.last else ()
