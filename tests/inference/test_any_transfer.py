"""No transfer function may fail, or give a tensor that cannot be, whatever node it is given."""

import random
from math import prod

import pytest
from inference.nodes import B, E, N, T, Text, node, results_of, shaped

from tfacts.inference.node import Conflict
from tfacts.inference.sizes import Polynomial, add, multiply
from tfacts.inference.tensors import MOST_ELEMENTS, Cell, ListContents, Tensor, with_elements
from tfacts.inference.transfers import transfer_functions
from tfacts.ops.registry import OpDef, op_def

SEEDS = 40
SIZES = (0, 1, 1, 1, 2, 2, 2, 3, 4, None, B, T, N, add(T, -2), multiply(B, T), 2**40)
NUMBERS = (0, 0, 1, 1, 1, 2, 2, 3, -1, -1, -2, 7, 2**31 - 1, -(2**63), 2**62)
ELEMENTS = (
    NUMBERS,
    NUMBERS,
    (0, 1, 2),
    (*NUMBERS, None, B, E, N),
    (0.0, 0.5, -2.0, 1e300, float("inf"), None),
    ("", "a"),
)
TYPES = ("i32", "i32", "i64", "f32", "f64", "bf16", "i1", "ui8", "complex<f32>", "!tf_type.string", "!tf_type.variant")
STRINGS = ("", "NHWC", "NCHW", "NDHWC", "SAME", "VALID", "EXPLICIT", "ab,bc->ac", "...a->a...", "REFLECT")
CONSTANTS = (
    "dense<[1, 2]> : tensor<3xi32>",
    "dense<0x7FC00000> : tensor<f16>",
    "dense<1e999> : tensor<2xf64>",
    "dense<>",
)


def random_shape(rng):
    rank = rng.choice((None, 0, 0, 1, 1, 1, 2, 2, 3, 4, 4, 5))
    return None if rank is None else tuple(rng.choices(rng.choice((SIZES, SIZES[:9])), k=rank))


def random_tensor(rng):
    shape = random_shape(rng)
    count = prod(shape) if shape is not None and all(isinstance(size, int) for size in shape) else 1
    tensor = with_elements(shape, rng.choices(rng.choice(ELEMENTS), k=rng.choice((0, 1, *[min(count, 99)] * 3))))
    if rng.random() < 0.15:
        return tensor._replace(
            contents=ListContents(rng.choice(SIZES), random_shape(rng), random_shape(rng), rng.random() < 0.3)
        )
    return tensor._replace(cells=frozenset([Cell("v", random_shape(rng))])) if rng.random() < 0.15 else tensor


def random_attribute(rng, kind, allowed=()):
    if kind.startswith("list("):
        return [random_attribute(rng, kind[5:-1]) for _ in range(rng.choice((0, 1, 2, 4, 4, 5)))]
    if allowed and rng.random() < 0.9:
        return Text(rng.choice(allowed))
    if kind == "shape":
        return rng.choice((Tensor(), shaped(*rng.choices((None, 0, 1, 2), k=rng.randint(0, 3)))))
    choices = {"int": NUMBERS, "bool": (False, True), "float": (0.0, 0.5, -1.0, 2.0), "string": STRINGS}
    return rng.choice(choices[kind]) if kind in choices else Text(rng.choice(CONSTANTS if kind == "tensor" else TYPES))


def random_node(op_type, rng):
    definition = op_def(op_type) or OpDef((), (), {})
    attributes = {
        name: random_attribute(
            rng,
            *((each.kind, each.allowed) if rng.random() < 0.97 else (rng.choice(("int", "string", "list(float)")),)),
        )
        for name, each in definition.attributes.items()
        if rng.random() < (0.98 if each.default is None else 0.6) and name not in ("types", "results")
    }
    operands, results = (
        max(len(each) + rng.choice((*[0] * 8, -1, 1, 2, -9)), 0) for each in (definition.inputs, definition.outputs)
    )
    tensors = [random_tensor(rng) for _ in range(operands)]
    if tensors and rng.random() < 0.3:  # Many ops get further if their operands are alike.
        tensors = rng.choices(tensors[:2], k=operands)
    return node(
        op_type, *tensors, types=rng.choices(TYPES, k=operands), results=rng.choices(TYPES, k=results), **attributes
    )


def is_possible(tensor):
    sizes = tensor.shape or ()
    if not all(size is None or isinstance(size, Polynomial) or (type(size) is int and size >= 0) for size in sizes):
        return False
    is_listed = len(tensor.elements) <= MOST_ELEMENTS and len(tensor.elements) == tensor.element_count
    return isinstance(sizes, tuple) and (len(tensor.elements) < 2 or is_listed)


def check(op_type, seed):
    given = random_node(op_type, random.Random(f"{op_type} {seed}"))
    try:
        found = results_of(given)
    except Conflict as conflict:
        assert str(conflict)
    else:
        assert all(map(is_possible, found)), found


@pytest.mark.parametrize(
    "module", sorted({each.__module__.rpartition(".")[2] for each in transfer_functions().values()})
)
def test_random_nodes_give_a_result_or_a_conflict(module):
    for op_type, function in transfer_functions().items():
        for seed in range(SEEDS if function.__module__.endswith(f".{module}") else 0):
            check(op_type, seed)
