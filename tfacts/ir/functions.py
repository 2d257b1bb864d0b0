"""Reads and edits the attributes that make up a function's header."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache

from tfacts.ir.attributes import as_array, as_dictionary, as_string, format_array, format_dictionary
from tfacts.ir.core import Operation
from tfacts.ir.structure import FUNCTIONS
from tfacts.ir.types import CONTROLS, FunctionType, as_function


def symbol_name(op: Operation) -> str:
    return as_string(op.attributes.get("sym_name")) or ""


def exported_names(function: Operation) -> list[str]:
    return [as_string(name) or "" for name in as_array(function.attributes.get("tf_saved_model.exported_names"))]


def visibility(op: Operation) -> str:
    return as_string(op.attributes.get("sym_visibility")) or "public"


def enclosing_function(op: Operation) -> Operation | None:
    """The function that holds an op, or None for an op in a `tfg.graph`."""
    parent = op.parent
    while parent is not None and parent.name not in FUNCTIONS:
        parent = parent.parent
    return parent


def function_type(function: Operation) -> FunctionType:
    type = as_function(function.attributes["function_type"])
    assert type is not None, "the verifier requires a function type"
    return type


def data_inputs(function: Operation) -> list[str]:
    """The argument types, without the control that `tfg` pairs with each."""
    return [type for type in function_type(function).inputs if type not in CONTROLS]


def argument_attributes(function: Operation) -> list[dict[str, str]]:
    return _attribute_list(function.attributes.get("arg_attrs"), len(function_type(function).inputs))


def result_attributes(function: Operation) -> list[dict[str, str]]:
    return _attribute_list(function.attributes.get("res_attrs"), len(function_type(function).results))


def format_attribute_list(dictionaries: Sequence[Mapping[str, str]]) -> str | None:
    """The value of `arg_attrs` or `res_attrs`; None if it would say nothing."""
    return format_array(map(format_dictionary, dictionaries)) if any(dictionaries) else None


def _attribute_list(attribute: str | None, length: int) -> list[dict[str, str]]:
    written = _decode_list(attribute) if attribute else ()
    return [dict(written[index]) if index < len(written) else {} for index in range(length)]


@lru_cache(maxsize=256)
def _decode_list(attribute: str) -> Sequence[Mapping[str, str]]:
    return [as_dictionary(each) for each in as_array(attribute)]
