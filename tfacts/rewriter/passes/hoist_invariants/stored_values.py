"""Gives each value that `hoist-invariants` stores a slot, in the graph and in each function that leads to it."""

from __future__ import annotations

from typing import NamedTuple

from tfacts.datalog.analysis import Analysis
from tfacts.ir.core import Operation, Value
from tfacts.ir.graph_nodes import name_of, op_type
from tfacts.ir.node_types import ANY_SHAPE
from tfacts.ir.types import element_type, without_reference


class Slot(NamedTuple):
    """Room for one stored value."""

    value: Value
    name: str
    dtype: str
    shape: str


class Layout(NamedTuple):
    """A scope needs its own stored values, and then those of each call. Needs that are alike share a slot."""

    slots: list[Slot]
    places: list[int]  # the slot of each need; they are numbered as they first occur


class StoredValues:
    def __init__(self, analysis: Analysis) -> None:
        self.values = analysis.grouped("stored_value")
        self.calls = analysis.grouped("split_in")
        self._stored_once = set(analysis.members("stored_once"))
        self._shapes: dict[Value, str] = dict(analysis["stored_shape"])
        self._layouts: dict[Operation, Layout] = {}

    def layout(self, scope: Operation) -> Layout:
        """The rules bound the depth of this recursion."""
        if scope not in self._layouts:
            needs = [("", _slot_for(value, self._shapes.get(value))) for (value,) in self.values.get(scope, ())]
            for call, callee in self.calls.get(scope, ()):
                needs += ((f"{name_of(call)}/", each) for each in self.layout(callee).slots)
            layout = self._layouts[scope] = Layout([], [])
            place_of: dict[object, int] = {}
            for index, (path, slot) in enumerate(needs):
                place = place_of.setdefault(slot.value if slot.value in self._stored_once else index, len(place_of))
                layout.places.append(place)
                if place == len(layout.slots):
                    layout.slots.append(slot._replace(name=path + slot.name))
        return self._layouts[scope]


def _slot_for(value: Value, fixed_shape: str | None) -> Slot:
    assert isinstance(value.owner, Operation)
    shape = ANY_SHAPE if fixed_shape is None else f"#tf_type.shape<{fixed_shape.strip('[]').replace(', ', 'x')}>"
    return Slot(value, name_of(value.owner) or op_type(value.owner), element_type(without_reference(value.type)), shape)
