"""Names and builds the nodes of a `tfg` graph or function."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from tfacts.ir.attributes import as_string, format_array, quote
from tfacts.ir.core import Attributes, Block, Location, Operation, Value, build
from tfacts.ir.dense import split_type
from tfacts.ir.types import TFG_CONTROL, element_type, without_reference

ANONYMOUS = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"  # With this shared name, each run of the op makes a new variable.
# On a variable that a pass adds or restores: the names of its `initializer` and `snapshot`, for a collection.
LOCAL_VARIABLE, GLOBAL_VARIABLE = "_tfacts_local_variable", "_tfacts_global_variable"
VARIABLE_COLLECTIONS = {LOCAL_VARIABLE: "local_variables", GLOBAL_VARIABLE: "variables"}
# On the node that a pass has made responsible for local variables.
STORES_VALUES = "_tfacts_stores_values"
# The constant of a frozen variable has this behind the variable's name, by which `diff` pairs the two.
FROZEN_SUFFIX = "/frozen"


def name_of(op: Operation) -> str:
    return op.own_name or as_string(op.shared_attributes.get("_mlir_name")) or ""


def op_type(op: Operation) -> str:
    return op.name.removeprefix("tfg.")


def control_of(op: Operation) -> Value:
    return op.results[-1]


def colocation_with(op: Operation) -> str:
    """The entry of another node's `_class` that places it with this one."""
    return quote(f"loc:@{name_of(op)}")


class NodeNamer:
    """Gives out names that no node of a block has. `tf.saved_model.load` takes `Add` and `add` for one name."""

    def __init__(self, block: Block, taken: Iterable[str] = ()) -> None:
        self._taken = {name.lower() for name in (*taken, *map(name_of, block))}
        self._suffixes: dict[str, int] = {}

    def new_name(self, wish: str) -> str:
        name = wish
        while name.lower() in self._taken:
            self._suffixes[wish] = self._suffixes.get(wish, 0) + 1
            name = f"{wish}_{self._suffixes[wish]}"
        self._taken.add(name.lower())
        return name


def build_node(
    type: str,
    name: str,
    location: Location,
    operands: Iterable[Value] = (),
    result_types: Iterable[str] = (),
    attributes: Attributes | None = None,
) -> Operation:
    named = {**(attributes or {}), "_mlir_name": quote(name)}
    return build(f"tfg.{type}", location, operands, [*result_types, TFG_CONTROL], named)


def build_identity(
    name: str, location: Location, values: Sequence[Value], controls: Iterable[Value], attributes: Attributes
) -> Operation:
    """An Identity, or an IdentityN for several values."""
    types = [without_reference(value.type) for value in values]
    dtypes = [element_type(each).partition("<")[0] for each in types]
    type, dtype = ("Identity", dtypes[0]) if len(values) == 1 else ("IdentityN", format_array(dtypes))
    return build_node(type, name, location, [*values, *controls], types, {**attributes, "T": dtype})


def build_constant(name: str, location: Location, value: str) -> Operation:
    """A Const node that holds the attribute `value`."""
    type = split_type(value)[1]
    return build_node("Const", name, location, (), [type], {"dtype": element_type(type), "value": value})


def stated_versions(graph: Operation) -> Iterator[tuple[str, int]]:
    """The `producer`, the `min_consumer` and each of the `bad_consumers` of a `tfg.graph`."""
    for field, value in re.findall(r"(\w+) = (-?[0-9]+|\[[^]]*\])", graph.attributes["version"]):
        yield from ((field, int(number)) for number in re.findall(r"-?[0-9]{1,20}", value))
