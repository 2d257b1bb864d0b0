"""Recursion without Python's stack, since calls may nest to any depth. A task yields a subtask to get its result."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any, TypeAlias, TypeVar, cast

T = TypeVar("T")
Task: TypeAlias = Generator[Any, Any, T]


def finish(task: Task[T]) -> T:
    stack: list[Task[Any]] = [task]
    result = None
    while stack:
        try:
            stack.append(stack[-1].send(result))
            result = None
        except StopIteration as done:
            stack.pop()
            result = done.value
    return cast(T, result)
