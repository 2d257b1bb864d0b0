"""The tables of ops and kernels by release, for build_op_table.py."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from tfacts.formats.attributes import AttributeFormatter
from tfacts.formats.importer import read_op_def
from tfacts.ir.attributes import as_array, quote
from tfacts.ops import traits
from tfacts.ops.kernels import KERNEL_TABLES, LABEL
from tfacts.ops.registry import Attribute
from tfacts.ops.releases import PYTHON, graph_versions, releases_in
from tfacts.ops.table import read_lines
from tools.wheel_registries import Registries, read_registries, unpacked

_DEVICE_TYPES = {"CPU": ("CPU", "DEFAULT"), "XLA": ("XLA_CPU_JIT",)}
# Decision Forests has no wheel for most releases, so its last one stands for all since TF Serving links it.
_FORESTS = ("tensorflow-decision-forests==1.12.*", "tensorflow-cpu==2.19.*")
_FIRST_WITH_FORESTS = (2, 11)
_TEXT_STAND_INS = {"2.19": "2.18"}  # That wheel of Text needs symbols that tensorflow-cpu lacks.
_Kernel = dict[str, tuple[str, ...]]


class Tables:
    """Starts as the tables that tfacts has."""

    def __init__(self) -> None:
        self._versions = dict(graph_versions())
        self._entries: dict[str, dict[str, dict[str, str]]] = {}  # JSON, by table, release and op
        self._forest_ops: set[str] = set()
        for table in ("registry.tsv", "linked_ops.tsv", *KERNEL_TABLES.values()):
            self._entries[table] = defaultdict(dict)
            for op, span, entry in (line.split("\t") for line in read_lines(table)):
                for release in releases_in(span):
                    self._entries[table][release][op] = entry

    def read_installed(self, release: str, package: Path, python_ops: Iterable[Any]) -> None:
        self._read(release, read_registries(package))
        known = self._entries["registry.tsv"][release]
        self._entries["registry.tsv"][PYTHON] = {op.name: _definition(op) for op in python_ops if op.name not in known}

    def download(self, release: str, installed: Path | None) -> None:
        wheels = [] if installed else [f"tensorflow-cpu=={release}.*"]
        wheels += [] if release in _TEXT_STAND_INS else [f"tensorflow-text=={release}.*"]
        found = _read_wheels(wheels, "tensorflow_text/python/*/_*.so", installed)
        self._read(release, found)
        linked = {op: compact("tensorflow-text") for op in _custom_ops(found)}
        if release in _TEXT_STAND_INS:
            linked |= self._entries["linked_ops.tsv"][_TEXT_STAND_INS[release]]
        if _numbers(release) >= _FIRST_WITH_FORESTS:
            if not self._forest_ops:
                forests = _read_wheels(_FORESTS, "tensorflow_decision_forests/tensorflow/ops/inference/*.so")
                self._forest_ops = _custom_ops(forests)
            linked |= dict.fromkeys(self._forest_ops, compact("tensorflow-decision-forests"))
        self._entries["linked_ops.tsv"][release] = linked

    def _read(self, release: str, found: Registries) -> None:
        from tensorflow.core.framework.kernel_def_pb2 import KernelList

        self._versions[release] = found.graph_version
        ops = {op.name: op for op in _ops(found.ops) if op.name not in found.test_ops}
        self._entries["registry.tsv"][release] = {name: _definition(op) for name, op in ops.items()}
        for device, table in KERNEL_TABLES.items():
            kernels = defaultdict(list)
            for kernel in KernelList.FromString(found.kernels).kernel:
                op = ops.get(kernel.op)
                if op and kernel.device_type in _DEVICE_TYPES[device] and _is_usable(kernel, op):
                    kernels[kernel.op].append(_restrictions(kernel))
            self._entries[table][release] = {op: compact(_merged(each)) for op, each in kernels.items()}

    def files(self) -> dict[str, list[str]]:
        order = sorted(self._versions, key=_numbers)
        files = {table: list(_lines(entries, order)) for table, entries in self._entries.items()}
        return files | {"releases.tsv": [f"{release}\t{self._versions[release]}" for release in order]}


def compact(entry: object) -> str:
    return json.dumps(entry, separators=(",", ":"))


def _numbers(release: str) -> tuple[int, ...]:
    return tuple(map(int, release.split(".")))


def _read_wheels(wheels: Sequence[str], custom_libraries: str, installed: Path | None = None) -> Registries:
    with unpacked(*wheels) as folder:
        return read_registries(installed or folder / "tensorflow", sorted(folder.glob(custom_libraries)))


def _ops(op_list: bytes) -> Any:
    from tensorflow.core.framework.op_def_pb2 import OpList

    return OpList.FromString(op_list).op


def _custom_ops(found: Registries) -> set[str]:
    return {op.name for op in _ops(found.all_ops)} - {op.name for op in _ops(found.ops)}


def _values(listed: Any) -> tuple[str, ...]:
    return tuple(sorted(set(as_array(AttributeFormatter().value(listed)))))


def _trimmed(row: Any) -> list[Any]:
    """A named tuple, without the fields at its end that have their defaults."""
    fields = list(zip(row._fields, row, strict=True))
    while fields[-1] in row._field_defaults.items():
        fields.pop()
    return [value for _, value in fields]


def _definition(op: Any) -> str:
    inputs, outputs, defaults, *_ = read_op_def(op)
    attributes = {}
    for each in op.attr:
        minimum = each.minimum if each.has_minimum else None
        attribute = Attribute(each.type, defaults.get(each.name), _values(each.allowed_values), minimum)
        attributes[each.name] = _trimmed(attribute)
    removal = [op.deprecation.version] if op.HasField("deprecation") else []
    return compact([list(map(_trimmed, inputs)), list(map(_trimmed, outputs)), attributes, *removal])


def _is_usable(kernel: Any, op: Any) -> bool:
    """A server has no Python, and no node can match a kernel that restricts an attribute which its op lacks."""
    attributes = {each.name for each in op.attr}
    needs_python = "python" in traits().get(f"tf.{op.name}", ())
    return not needs_python and all(each.name in attributes for each in kernel.constraint)


def _restrictions(kernel: Any) -> _Kernel:
    found: _Kernel = {LABEL: (quote(kernel.label),)} if kernel.label else {}
    for each in kernel.constraint:  # An attribute can be restricted twice.
        values = _values(each.allowed_values)
        found[each.name] = tuple(value for value in values if value in found.get(each.name, values))
    return dict(sorted(found.items()))


def _merged(kernels: list[_Kernel]) -> list[_Kernel]:
    """Kernels that differ in one attribute become one, which takes the values of them all."""
    for name in sorted({name for kernel in kernels for name in kernel}):
        groups: dict[str, _Kernel] = {}
        for kernel in kernels:
            group = groups.setdefault(compact(kernel | {name: name in kernel}), dict(kernel))
            if name in kernel:
                group[name] = tuple(sorted({*group[name], *kernel[name]}))
        kernels = list(groups.values())
    return [kernel for _, kernel in sorted({compact(each): each for each in kernels}.items())]


def _lines(entries: Mapping[str, Mapping[str, str]], order: Sequence[str]) -> Iterator[str]:
    """A line for each op and each run of releases in which its entry stays the same."""
    for op in sorted({op for each in entries.values() for op in each}):
        history = {release: entries[release].get(op) for release in order}
        for entry, run in groupby(history, history.get):
            if entry is not None:
                span = list(run)
                yield f"{op}\t{span[0]}-{'' if span[-1] == order[-1] else span[-1]}\t{entry}"
        if op in entries[PYTHON]:
            yield f"{op}\t{PYTHON}\t{entries[PYTHON][op]}"
