"""The time and rows that each rule and each input cost, over all the databases of a run."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from time import perf_counter
from typing import ParamSpec, TypeAlias, TypeVar

from tfacts.datalog.engine.relation import Relation
from tfacts.datalog.engine.syntax import Declaration
from tfacts.support.diagnostics import Place

P = ParamSpec("P")
T = TypeVar("T")
Step: TypeAlias = tuple[Place, str]  # a rule's head and its relation, or an input's declaration and `input NAME`


class Profile:
    def __init__(self) -> None:
        self.seconds: defaultdict[str, float] = defaultdict(float)
        self.rows: Counter[str] = Counter()
        self._total = 0.0

    def measured(self, step: Step, rows: Sized, work: Callable[P, T]) -> Callable[P, T]:
        """Wrap `work` to charge its time and the growth of `rows` to `step`. The time of nested steps is excluded."""
        label = _label(step)

        def run(*arguments: P.args, **keywords: P.kwargs) -> T:
            size, inner, start = len(rows), self._total, perf_counter()
            try:
                return work(*arguments, **keywords)
            finally:
                own = perf_counter() - start - (self._total - inner)
                self._total += own
                self.seconds[label] += own
                self.rows[label] += len(rows) - size

        return run

    def table(self) -> str:
        """The most costly first. Steps that took under half a millisecond and gave no row are only in the total."""
        lines = [f"{'seconds':>8} {'rows':>11}  rule"]
        for label, seconds in sorted(self.seconds.items(), key=lambda item: -item[1]):
            if seconds >= 0.0005 or self.rows[label]:
                lines.append(f"{seconds:8.3f} {self.rows[label]:11,}  {label}")
        lines.append(f"{self._total:8.3f} {self.rows.total():11,}  total")
        return "".join(f"{line}\n" for line in lines)


_current: ContextVar[Profile | None] = ContextVar("profile", default=None)


@contextmanager
def profiled() -> Iterator[Profile]:
    """Collects the costs of everything that the embedded engine does inside the block."""
    token = _current.set(profile := Profile())
    try:
        yield profile
    finally:
        _current.reset(token)


def measured(step: Step, rows: Sized, work: Callable[P, T]) -> Callable[P, T]:
    """`work` itself, unless a profile is being collected."""
    profile = _current.get()
    return work if profile is None else profile.measured(step, rows, work)


def measured_input(declaration: Declaration, read: Callable[[], Relation]) -> Relation:
    if (profile := _current.get()) is None:
        return read()
    step = declaration.at, f"input {declaration.name}"
    relation = profile.measured(step, (), read)()
    profile.rows[_label(step)] += relation.size
    return relation


def _label(step: Step) -> str:
    (source, offset), name = step
    return f"{Path(source.name).name}:{source.line_and_column(offset)[0]} {name}"
