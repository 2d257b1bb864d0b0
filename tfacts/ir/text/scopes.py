"""Resolves the names of values and blocks while parsing. Either may be used above its definition."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from tfacts.ir.core import Block, Value
from tfacts.ir.types import TFG_CONTROL
from tfacts.support.diagnostics import InputError, Place, Source

VALUE_NAME = r"(?:[0-9]++|[A-Za-z_$.-][A-Za-z0-9_$.-]*+)"  # after the `%`, or a label's `^`
USE = f"%{VALUE_NAME}(?:#[0-9]++)?"
_NOWHERE = Block()


class Reference(NamedTuple):
    """A value's name as it was written: `%x` or `%x#1`."""

    name: str
    offset: int


def control_named(name: str) -> str:
    """TensorFlow prints the control of an unnamed `%arg0` of `tfg` as `%arg1`, though it declares it as `%arg0.ctl`."""
    numbered = re.fullmatch("%arg([0-9]{1,9})", name)
    return f"%arg{int(numbered[1]) - 1}.ctl" if numbered else name


class ValueScope:
    """The values of one function, graph or module."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.values: dict[str, Value] = {}
        self.placeholders: dict[str, tuple[Value, int]] = {}

    def forget(self, keep: int) -> None:
        """Drop all but the oldest names, at the end of the region that defines them."""
        for _ in range(len(self.values) - keep):
            self.values.popitem()

    def use(self, written: str, offset: int, type: str) -> Value:
        value = self.values.get(written) or self._use_ahead(written.removesuffix("#0"), offset, type)
        if value.type != type:
            raise self._error(offset, f"{written} has type {value.type}, but is used as {type}")
        return value

    def _use_ahead(self, name: str, offset: int, type: str) -> Value:
        if name in self.values:
            return self.values[name]
        if type == TFG_CONTROL and name.startswith("%arg") and control_named(name) in self.values:
            return self.values[control_named(name)]
        if name not in self.placeholders:
            self.placeholders[name] = Value(type, _NOWHERE, 0), offset
        return self.placeholders[name][0]

    def define(self, name: str, values: Sequence[Value], offset: int) -> None:
        if name in self.values:
            raise self._error(offset, f"{name} is already defined")
        self.values[name] = values[0]
        if name in self.placeholders:
            self._fill_in(name)
        if len(values) > 1:
            for index, value in enumerate(values):
                self.values[key := f"{name}#{index}"] = value
                if key in self.placeholders:
                    self._fill_in(key)

    def _fill_in(self, name: str) -> None:
        value, (placeholder, used_at) = self.values[name], self.placeholders.pop(name)
        if placeholder.type != value.type:
            raise self._error(used_at, f"{name} has type {value.type}, but is used as {placeholder.type}")
        placeholder.forward_to(value)

    def check_resolved(self) -> None:
        for name, (_, offset) in self.placeholders.items():
            raise self._error(offset, f"use of undefined value {name}")

    def _error(self, offset: int, message: str) -> InputError:
        return InputError(Place(self._source, offset), message)


class BlockScope:
    """The labels of one region."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._blocks: dict[str, Block] = {}
        self._undefined: dict[str, int] = {}

    def use(self, label: str, offset: int) -> Block:
        if label not in self._blocks:
            self._blocks[label], self._undefined[label] = Block(), offset
        return self._blocks[label]

    def define(self, label: str, offset: int) -> Block:
        block = self.use(label, offset)
        if self._undefined.pop(label, None) is None:
            raise InputError(Place(self._source, offset), f"the block {label} is already defined")
        return block

    def check_resolved(self) -> None:
        for label, offset in self._undefined.items():
            raise InputError(Place(self._source, offset), f"use of undefined block {label}")
