"""Graph traversal without recursion."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

T = TypeVar("T")


def post_order(edges: Mapping[T, Sequence[T]], start: T, seen: set[T]) -> Iterator[T]:
    """Yield the nodes reachable from `start` in depth-first postorder. Skips those in `seen`, and adds the rest."""
    if start in seen:
        return
    seen.add(start)
    stack = [(start, iter(edges[start]))]
    while stack:
        node, successors = stack[-1]
        following = next((successor for successor in successors if successor not in seen), None)
        if following is None:
            stack.pop()
            yield node
        else:
            seen.add(following)
            stack.append((following, iter(edges[following])))
