"""What users call an op."""

from __future__ import annotations

import re

from tfacts.ir.attributes import STRING, unquote
from tfacts.ir.core import Module, Operation
from tfacts.ir.graph_nodes import name_of


def node_label(op: Operation, module: Module) -> str | None:
    """The name of the graph node that the op is or was."""
    return name_of(op) or _name_in_location(op, module)


def _name_in_location(op: Operation, module: Module) -> str | None:
    """TensorFlow's importer leaves a node's name in its location, as `fused["Type:", "name@function"]`."""
    pending, seen = [op.location.annotation or ""], set()
    while pending:
        tokens = re.findall(rf"(#\w+)|({STRING})(:?)", pending.pop())
        for _, string, is_file in tokens:
            if string and not is_file and not string.endswith(':"'):
                return unquote(string).partition("@")[0]
        aliases = [alias for alias, _, _ in tokens if alias and alias not in seen]
        seen.update(aliases)
        pending += (module.location_aliases.get(alias, "") for alias in reversed(aliases))
    return None
