"""Facts of the contexts in which inference examined each function."""

from __future__ import annotations

from collections.abc import Iterable

from tfacts.facts.inferred import inference_of
from tfacts.facts.numbering import Numbering, Row


def entry_context(ids: Numbering) -> Iterable[Row]:
    inference = inference_of(ids)
    return [(ids.ops[entry], inference.contexts[context]) for entry, context in inference.roots.items()]


def callee_context(ids: Numbering) -> Iterable[Row]:
    inference = inference_of(ids)
    return [
        (number, ids.ops[op], inference.contexts[callee])
        for context, number in inference.contexts.items()
        for op, callee in context.calls()
    ]


def context_function(ids: Numbering) -> Iterable[Row]:
    return [(number, ids.ops[context.function]) for context, number in inference_of(ids).contexts.items()]


def vague_context(ids: Numbering) -> Iterable[Row]:
    return [(number,) for context, number in inference_of(ids).contexts.items() if context.is_vague]


TABLES = (entry_context, callee_context, context_function, vague_context)
