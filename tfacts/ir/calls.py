"""The ops that run functions: which function, and with which of their operands."""

from __future__ import annotations

from collections.abc import Container, Iterator
from typing import NamedTuple

from tfacts.ir.attributes import symbol_paths
from tfacts.ir.core import Operation
from tfacts.ir.structure import FUNCTIONS, data_operands, kind_of
from tfacts.ir.symbols import Symbols


class _Form(NamedTuple):
    attribute: str
    role: str = "call"
    leading: int = 0  # operands at the front that are not passed on
    trailing: int = 0
    first_argument: int = 0
    is_verified: bool = True  # whether TensorFlow checks the op against its callee's signature


_FORMS = {
    "func.call": [_Form("callee")],
    "tf.BatchFunction": [_Form("f", is_verified=False)],
    "tf.Case": [_Form("branches", "branch", leading=1)],
    "tf.For": [_Form("body", "body", leading=3, first_argument=1, is_verified=False)],
    "tf.If": [_Form("then_branch", "branch", leading=1), _Form("else_branch", "branch", leading=1)],
    "tf.LegacyCall": [_Form("f")],
    "tf.PartitionedCall": [_Form("f")],
    "tf.RemoteCall": [_Form("f", leading=1, is_verified=False)],
    "tf.StatefulPartitionedCall": [_Form("f")],
    "tf.TPUPartitionedCall": [_Form("f", trailing=1)],
    "tf.While": [_Form("cond", "condition"), _Form("body", "body")],
    "tf.XlaLaunch": [_Form("function", is_verified=False)],
    "tf_device.cluster_func": [_Form("func")],
    "tf_device.launch_func": [_Form("func", is_verified=False)],
}


class Call(NamedTuple):
    attribute: str
    path: tuple[str, ...]  # empty if the attribute names no function
    callee: Operation | None  # None if the module does not define it
    role: str  # call, branch, condition or body
    operands: range  # those that become arguments
    first_argument: int
    is_verified: bool


def names_callee(name: str) -> bool:
    """Whether ops of this name have an attribute that says what they call."""
    return kind_of(name) in _FORMS


def may_call(name: str, symbol_names: Container[str]) -> bool:
    """A quick test by an op's name alone. A node of `tfg` may be named after a function of the library."""
    return names_callee(name) or (name.startswith("tfg.") and name.removeprefix("tfg.") in symbol_names)


def calls(op: Operation, symbols: Symbols) -> Iterator[Call]:
    if op.name.startswith("tfg.") and op.name not in ("tfg.func", "tfg.graph", "tfg.return"):
        path = (op.name.removeprefix("tfg."),)
        if callee := _function(op, path, symbols):
            yield Call("", path, callee, "call", range(len(data_operands(op))), 0, is_verified=False)
            return
    for form in _FORMS.get(kind_of(op.name), ()):
        attribute = op.shared_attributes.get(form.attribute, "")
        paths = symbol_paths(attribute)
        for named in (paths if attribute.startswith("[") else paths[:1]) or [()]:
            callee = _function(op, named, symbols)
            operands = range(form.leading, len(data_operands(op)) - form.trailing)
            yield Call(form.attribute, named, callee, form.role, operands, form.first_argument, form.is_verified)


def _function(user: Operation, path: tuple[str, ...], symbols: Symbols) -> Operation | None:
    found = symbols.resolve(user, path)
    return found if found and found.name in FUNCTIONS else None
