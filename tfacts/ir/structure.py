"""What kind of op an op is, whichever dialect spells it, and the plain facts of its shape."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache

from tfacts.ir.core import Block, Operation, Value
from tfacts.ir.types import CONTROLS

FUNCTIONS = ("func.func", "tfg.func")
ISOLATED = (*FUNCTIONS, "builtin.module", "tfg.graph")  # no value crosses into their regions
TERMINATORS = frozenset(
    {
        "cf.br",
        "cf.cond_br",
        "func.return",
        "tf.Yield",
        "tf_device.return",
        "tf_executor.fetch",
        "tf_executor.yield",
        "tfg.condition",
        "tfg.return",
        "tfg.yield",
    }
)

_NODE = re.compile(
    r"(?:tfg|tf_executor)\.(?!NextIteration\.)(?!(?:graph|func|return|yield|condition|get_result|island|fetch)$)"
)
_STATEFULNESS = re.compile(r"(?<=^tf\.)State(?:less|ful)(?=(?:If|Case|While)(?:Region)?$)")


@cache
def node_name(name: str) -> str:
    """`tf.Switch` for a node of a graph, be it `tfg.Switch` or `tf_executor.Switch`. Other names stay."""
    prefix = _NODE.match(name)
    return f"tf.{name[prefix.end() :]}" if prefix else name


@cache
def kind_of(name: str) -> str:
    """As `node_name`, and `tf.StatelessIf` and its like are `tf.If`."""
    return _STATEFULNESS.sub("", node_name(name))


def short_kind(name: str) -> str:
    """The kind as TensorFlow spells it, such as `MatMul`."""
    return kind_of(name).removeprefix("tf.")


def is_terminator(op: Operation) -> bool:
    return op.name in TERMINATORS


def is_graph(block: Block) -> bool:
    """Whether only edges, and not the order of the text, say what runs and when."""
    return block.owner is not None and (block.owner.name == "tf_executor.graph" or block.owner.name.startswith("tfg."))


def without_controls(values: Sequence[Value]) -> list[Value]:
    return [value for value in values if value.type not in CONTROLS]


def data_operands(op: Operation) -> list[Value]:
    return [value for value in op.operands if value.type not in CONTROLS]


def data_results(op: Operation) -> list[Value]:
    return [value for value in op.results if value.type not in CONTROLS]


def control_operands(op: Operation) -> list[Value]:
    return [value for value in op.operands if value.type in CONTROLS]


def fill_island(island: Operation, inner: Operation) -> None:
    """Give an island a body that holds one op and yields its results."""
    body, ending = Block(), Operation("tf_executor.yield", inner.location)
    ending.set_operands(inner.results)
    body.append(inner)
    body.append(ending)
    island.add_region([body])


def wrapped_op(island: Operation) -> Operation | None:
    """The one op of an island that yields exactly that op's results."""
    first, last = island.body.first, island.body.last
    return first if first and last and first.next is last and list(first.results) == list(last.operands) else None
