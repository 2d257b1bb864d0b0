"""Reads the op tables. A line is decoded only when its op is asked for."""

from __future__ import annotations

import json
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

# MLIR's own ops and the frame of a tfg graph, which the generated table leaves out.
_STANDARD: dict[str, dict[str, Any]] = {
    "arith.constant": {"results": ["result"], "properties": ["value"], "declares_effects": True},
    "builtin.module": {"properties": ["sym_name", "sym_visibility"]},
    "builtin.unrealized_conversion_cast": {"operands": ["inputs*"], "results": ["outputs*"], "declares_effects": True},
    "cf.br": {"operands": ["passed*"], "declares_effects": True},
    "cf.cond_br": {
        "operands": ["condition", "if_true*", "if_false*"],
        "properties": ["operandSegmentSizes"],
        "declares_effects": True,
    },
    "func.call": {
        "operands": ["operands*"],
        "results": ["results*"],
        "properties": ["arg_attrs", "callee", "no_inline", "res_attrs"],
    },
    "func.constant": {"results": ["result"], "properties": ["value"], "declares_effects": True},
    "func.func": {"properties": ["arg_attrs", "function_type", "no_inline", "res_attrs", "sym_name", "sym_visibility"]},
    "func.return": {"operands": ["operands*"], "declares_effects": True},
    **{
        f"tfg.{name}": {"modelled": False, "stateful": True, "properties": properties}
        for name, properties in (
            (
                "func",
                [
                    "arg_attrs",
                    "description",
                    "function_type",
                    "generic",
                    "gradient",
                    "is_stateful",
                    "res_attrs",
                    "resource_arg_unique_ids_keys",
                    "resource_arg_unique_ids_values",
                    "sym_name",
                ],
            ),
            ("get_result", ["name", "number"]),
            ("graph", ["name", "version"]),
            ("return", ["control_ret_attrs"]),
        )
    },
}
# The only defaults that TensorFlow writes into an op; it leaves all others out.
_DEFAULTS = {
    "tf.IfrtLoadVariable": {"used_by_host": "false"},
    "tf.StringFormat": {"placeholder": '"%s"', "strtemplate": '"%s"'},
    "tf.TPUCompileMlirAndExecute": {"mlir_module": '""'},
    "tf.VarHandleOp": {"container": '""', "shared_name": '""'},
    "tf.XlaHostCompute": {"recv_key": '""', "send_key": '""'},
    "tf.XlaSharding": {"sharding": '""'},
}


class Group(NamedTuple):
    """An operand or result of a signature. A variadic one stands for any number of values."""

    name: str
    is_variadic: bool
    is_reference: bool


class Effect(NamedTuple):
    access: str  # read, write, alloc or free
    state: str  # Variable, LookupTable, RandomGenerator, ...
    group: str | None  # the operand or result that names the state; None if it is global


class OpInfo(NamedTuple):
    operands: tuple[Group, ...]
    results: tuple[Group, ...]
    properties: frozenset[str]
    defaults: Mapping[str, str]
    is_modelled: bool  # MLIR has a definition of it, and not just TensorFlow's op registry
    is_stateful: bool  # by the op registry
    names_results: bool
    effects: tuple[Effect, ...] | None  # None if it may do anything


@cache
def read_lines(table: str) -> list[str]:
    """Without the comments."""
    lines = Path(__file__).with_name(table).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line[0] != "#"]


def read_rows(table: str, name: str) -> list[str]:
    """What follows an op's name on each of its lines, in a generated table, which is sorted by op."""
    lines = read_lines(table)
    first, end = (bisect_left(lines, name + after) for after in "\t\n")
    return [line.partition("\t")[2] for line in lines[first:end]] if "\t" not in name else []


@cache
def _effects() -> dict[str, list[Effect]]:
    effects: dict[str, list[Effect]] = {}
    for state, group, accesses, ops in (line.split("\t") for line in read_lines("effects.tsv")):
        declared = [Effect(access, state, None if group == "-" else group) for access in accesses.split("+")]
        for op in ops.split():
            effects.setdefault(f"tf.{op}", []).extend(declared)
    return effects


@cache
def traits() -> Mapping[str, Sequence[str]]:
    """The traits of each op that has any, such as `random` for `tf.RandomUniform`."""
    found: dict[str, list[str]] = {}
    for trait, *ops in (line.split() for line in read_lines("traits.tsv")):
        for op in ops:
            found.setdefault(op if "." in op else f"tf.{op}", []).append(trait)
    return found


def _groups(names: Sequence[str]) -> tuple[Group, ...]:
    return tuple(Group(name.strip("&*"), name.endswith("*"), name.startswith("&")) for name in names)


@cache
def lookup(name: str) -> OpInfo | None:
    """What is known of an op such as `tf.AddV2`."""
    if name in _STANDARD:
        entry = {"modelled": True, **_STANDARD[name]}
    elif rows := read_rows("signatures.tsv", name):
        entry = json.loads(rows[0])
    else:
        return None
    is_modelled = entry.get("modelled", False)
    # A definition in MLIR overrules the registry's flag.
    is_known = entry.get("declares_effects") if is_modelled else not entry.get("stateful")
    return OpInfo(
        operands=_groups(entry.get("operands", ())),
        results=_groups(entry.get("results", ())),
        properties=frozenset(entry.get("properties", ())),
        defaults=_DEFAULTS.get(name, {}),
        is_modelled=is_modelled,
        is_stateful=entry.get("stateful", False),
        names_results=entry.get("names_results", False),
        effects=tuple(_effects().get(name, ())) if is_known else None,
    )


def group_sizes(groups: Sequence[Group], total: int, stated: Sequence[int] | None) -> Sequence[int] | None:
    """How many of `total` values each group has, or None if they do not fit. By default, variadic ones are equal."""
    if stated is not None:
        fit = all(size >= 0 if group.is_variadic else size == 1 for group, size in zip(groups, stated, strict=False))
        return stated if fit and len(stated) == len(groups) and sum(stated) == total else None
    variadic = sum(group.is_variadic for group in groups)
    spare = total - (len(groups) - variadic)
    if spare < 0 or (spare % variadic if variadic else spare):
        return None
    return [spare // variadic if group.is_variadic else 1 for group in groups]
