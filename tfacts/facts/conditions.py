"""Facts of what constants decide in each context of inference."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from tfacts.facts.inferred import inference_of
from tfacts.facts.numbering import Numbering, Row

_BITS: dict[object, int] = {(0,): 0, (1,): 1}


def constant_bit(ids: Numbering) -> Iterable[Row]:
    return [
        (number, ids.values[value], _BITS[tensor.elements])
        for context, number in inference_of(ids).contexts.items()
        for value, tensor in context.tensors.items()
        if len(tensor.elements) == 1 and tensor.elements in _BITS
    ]


def _dead(ids: Numbering, numbers: Mapping[Any, int]) -> Iterable[Row]:
    contexts = inference_of(ids).contexts.items()
    return sorted((number, numbers[each]) for context, number in contexts for each in context.dead if each in numbers)


def dead_in(ids: Numbering) -> Iterable[Row]:
    return _dead(ids, ids.ops)


def dead_value_in(ids: Numbering) -> Iterable[Row]:
    return _dead(ids, ids.values)


def untaken_in(ids: Numbering) -> Iterable[Row]:
    for context, number in inference_of(ids).contexts.items():
        for op, callees in context.callees.items():
            taken = {each.context.function for each in callees if each.is_taken}
            named = dict.fromkeys(each.context.function for each in callees)
            yield from ((number, ids.ops[op], ids.ops[function]) for function in named if function not in taken)


TABLES = (constant_bit, dead_in, dead_value_in, untaken_in)
