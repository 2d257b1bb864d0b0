"""Facts of the tensors that are computed from constants alone."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator

import numpy as np

from tfacts.facts.numbering import Numbering, Row, clamped, shared
from tfacts.inference.evaluation import Array
from tfacts.inference.terms import Term, Terms
from tfacts.inference.transfers.constants import as_element
from tfacts.ir.core import Operation
from tfacts.ir.structure import data_operands
from tfacts.ops.registry import op_def
from tfacts.ops.table import traits

_PARTS = {"Add": "shift", "AddV2": "shift", "BiasAdd": "shift", "Sub": "shift", "Mul": "scale", "RealDiv": "scale"}
_NORMALIZATIONS = [kind.removeprefix("tf.") for kind, its in traits().items() if "normalizes-batch" in its]


def graph_nodes(ids: Numbering) -> list[Operation]:
    bodies = (op for op, _ in ids.named(("tfg.graph", "tfg.func").__contains__) if op.regions[0])
    return [op for owner in bodies for op in owner.body if op.name.startswith("tfg.")]


@shared
def terms_of(ids: Numbering) -> Terms:
    return Terms(ids.module, graph_nodes(ids))


def _terms(ids: Numbering) -> Iterable[Term]:
    return dict.fromkeys(terms_of(ids).of.values())


def value_term(ids: Numbering) -> Iterable[Row]:
    return [(ids.values[value], term.number) for value, term in terms_of(ids).of.items()]


def term_kilobytes(ids: Numbering) -> Iterable[Row]:
    return [(term.number, clamped(term.size // 1000)) for term in _terms(ids)]


def rounded_term(ids: Numbering) -> Iterable[Row]:
    return [(term.number,) for term in _terms(ids) if term.is_rounded]


def term_rank(ids: Numbering) -> Iterable[Row]:
    return [(term.number, len(term.shape)) for term in _terms(ids)]


def term_size(ids: Numbering) -> Iterable[Row]:
    sizes = ((term.number, *each) for term in _terms(ids) for each in enumerate(reversed(term.shape)))
    return [(term, axis, clamped(size)) for term, axis, size in sizes if size != 1]


def affine_magnitude(ids: Numbering) -> Iterable[Row]:
    terms = terms_of(ids)
    for type in (*_PARTS, *_NORMALIZATIONS):
        for op, number in ids.by_name.get(f"tfg.{type}", {}).items():
            given = [terms.of[value] for value in data_operands(op) if value in terms.of]
            if len(given) == len(data_operands(op)) - 1 and all(map(_is_vector, given)):
                arrays = [each for each in map(terms.array, given) if each is not None and each.dtype.kind == "f"]
                with np.errstate(all="ignore"):
                    largest = [(part, float(abs(each).max())) for part, each in _affine_parts(op, type, arrays)]
                yield from ((number, part, math.frexp(each)[1]) for part, each in largest if math.isfinite(each))


def _is_vector(term: Term) -> bool:
    return 0 < math.prod(term.shape) == max(term.shape, default=1) <= 1 << 24


def _affine_parts(op: Operation, type: str, arrays: list[Array]) -> Iterator[tuple[str, Array]]:
    if type in _PARTS and len(arrays) == 1:
        yield _PARTS[type], 1 / arrays[0] if type == "RealDiv" else arrays[0]
    elif type in _NORMALIZATIONS and len(arrays) == 4 and len({each.shape for each in arrays}) == 1:
        scale, offset, mean, variance = arrays
        definition = op_def(type)
        stated = op.attributes.get("epsilon") or (definition.defaults["epsilon"] if definition else "")
        if isinstance(epsilon := as_element(stated.partition(" : ")[0], "f32"), float):
            spread = variance + np.float32(epsilon)
            yield "scale", scale / np.sqrt(spread * (spread >= np.finfo(np.float32).tiny))
            yield "shift", np.maximum(abs(offset), abs(mean))


TABLES = (value_term, term_kilobytes, rounded_term, term_rank, term_size, affine_magnitude)
