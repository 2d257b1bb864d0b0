"""Binds the code of a rule to the relations of one database."""

from __future__ import annotations

import builtins
import marshal
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache, partial
from types import CodeType
from typing import Any, NamedTuple, TypeAlias

from tfacts.datalog.engine.budget import STRIDE, Budget
from tfacts.datalog.engine.choices import RowsOf, Selection
from tfacts.datalog.engine.functors import FUNCTORS, Undefined, checked, matches, numbers
from tfacts.datalog.engine.growing import Growing
from tfacts.datalog.engine.relation import Columns
from tfacts.support.diagnostics import InputError, Place

Namespace: TypeAlias = dict[str, Any]
# The names of the size and the columns; the rows; and the columns to project them on first, if any.
Scan: TypeAlias = tuple[tuple[str, ...], Selection, Columns | None]
# The names of the lookup, the slots, their number, the chains and the columns; the rows; the key; and its lead.
Lookup: TypeAlias = tuple[tuple[str, ...], Selection, Columns, int | None]
# The name of the keys that a growing relation has in some columns.
Recursion: TypeAlias = tuple[str, str, Columns]


class Code(NamedTuple):
    """`module` defines the function `f0`, whose globals the other fields give. It is kept marshalled."""

    module: CodeType
    constants: dict[str, Any]
    scans: list[Scan]
    lookups: list[Lookup]
    recursions: list[Recursion]


def _apply(function: Callable[..., object], at: Place, *arguments: object) -> object:
    try:
        return function(*arguments)
    except Undefined as error:
        raise InputError(at, str(error)) from None


FUNCTOR_NAMES = {name: f"functor{number}" for number, name in enumerate(FUNCTORS)}
_BUILTINS = {
    **{name: getattr(builtins, name) for name in ("len", "set", "sum", "tuple", "type", "zip")},
    **{FUNCTOR_NAMES[name]: functor.function for name, functor in FUNCTORS.items()},
    "apply": _apply,
    "cache": cache,
    "checked": checked,
    "matches": matches,
    "numbers": numbers,
    "fold_count": len,
    "fold_sum": lambda rows: checked(sum(row[0] for row in rows)),
    "fold_min": partial(min, default=None),
    "fold_max": partial(max, default=None),
}


def link(
    marshalled: bytes, places: Sequence[Place], rows_of: RowsOf, growing: Mapping[str, Growing], budget: Budget
) -> Namespace:
    """The rule's head is at the first of the `places`. The namespace refers to itself, so clear it after use."""
    code = _unmarshalled(marshalled)
    space = dict(code.constants, __builtins__=_BUILTINS, left=STRIDE, room=STRIDE, budget=budget, places=places)
    for names, selection, projection in code.scans:
        relation = rows_of(selection) if projection is None else rows_of(selection).projected(projection)
        space.update(zip(names, (relation.size, *relation.columns), strict=True))
    for lookup in code.lookups:
        names = lookup[0]
        space[names[0]], space[names[2]] = partial(_first_lookup, space, rows_of, *lookup), 0
    for name, source, columns in code.recursions:
        space[name] = _Deferred(space, name, partial(growing[source].keys, columns))
    exec(code.module, space)
    return space


@lru_cache(maxsize=8192)
def _unmarshalled(data: bytes) -> Code:
    return Code(*marshal.loads(data))


def _first_lookup(
    space: Namespace,
    rows_of: RowsOf,
    names: tuple[str, ...],
    selection: Selection,
    columns: Columns,
    lead: int | None,
    key: Any,
    missing: int,
) -> int:
    """Many rules never get as far as a lookup, so its index, and a negated relation itself, are made only then."""
    relation = rows_of(selection)
    if not columns or not relation.size:
        space[names[0]] = {(): 0}.get if relation.size else {}.get
        space.update(zip(names[4:], relation.columns, strict=True))
        return 0 if relation.size else missing
    slots, hashed, following = index = relation.index(columns, lead)
    space.update(zip(names, (hashed.get, slots, len(slots), following, *relation.columns), strict=True))
    return index.first(key, key if lead is None or len(columns) == 1 else key[columns.index(lead)])


class _Deferred:
    """Stands in for a global of the generated code until its first use."""

    def __init__(self, space: Namespace, name: str, make: Callable[[], Any]) -> None:
        self._space, self._name, self._make = space, name, make

    def _real(self) -> Any:
        real = self._space[self._name] = self._make()
        return real

    def get(self, key: object) -> Any:
        return self._real().get(key)

    def __getitem__(self, part: slice) -> Any:
        return self._real()[part]

    def __contains__(self, key: object) -> bool:
        return key in self._real()

    def __len__(self) -> int:
        return len(self._real())
