"""The kernels of the C++ library in each release, for a CPU and for XLA on a CPU."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from tfacts.ops.registry import op_def
from tfacts.ops.releases import read_release_entry, releases
from tfacts.ops.table import read_lines, read_rows

KERNEL_TABLES = {"CPU": "kernels.tsv", "XLA": "xla_kernels.tsv"}
CONSTANTS_TABLE = "xla_constants.tsv"
LABEL = "_kernel"  # the attribute by which a node asks for a labelled kernel
NO_LABEL = '""'

# The values that a kernel takes for each attribute that it restricts, as MLIR text.
Kernel: TypeAlias = Mapping[str, Sequence[str]]


def kernels(op_type: str, device: str, release: str) -> list[Kernel]:
    """The label counts as one more restriction."""
    return [{LABEL: [NO_LABEL], **each} for each in read_release_entry(KERNEL_TABLES[device], op_type, release) or ()]


def kernel_types(op_type: str) -> dict[str, list[str]]:
    """For each type attribute that is restricted, the types that both the op and one of its newest CPU kernels take."""
    plain = [each for each in kernels(op_type, "CPU", releases()[-1]) if NO_LABEL in each[LABEL]]
    definition, found = op_def(op_type), {}
    for name, attribute in definition.attributes.items() if definition and plain else ():
        limits = [set(attribute.allowed)] if attribute.allowed else []
        if all(name in each for each in plain):
            limits.append({type for each in plain for type in each[name]})
        if limits and attribute.kind == "type":
            found[name] = sorted(set.intersection(*limits))
    return found


def constant_operands(op_type: str) -> list[str]:
    """The names of the operands that the newest release's XLA registers as compile-time constants."""
    return [name for row in read_rows(CONSTANTS_TABLE, op_type) for name in row.split()]


def resource_ops() -> list[str]:
    """The ops on resource variables that have a CPU kernel."""
    names = dict.fromkeys(line.partition("\t")[0] for line in read_lines(KERNEL_TABLES["CPU"]))
    return [name for name in names if name.startswith("Resource") or name.endswith("VariableOp")]
