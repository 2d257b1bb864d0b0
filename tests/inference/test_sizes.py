import random

import pytest

from tfacts.inference.sizes import Polynomial, Symbol, add, divide_exactly, is_nonnegative, multiply, product, subtract
from tfacts.inference.tensors import ListContents, Tensor, join, narrowed, shape_text, vector, with_elements

A, B = (Polynomial.of(Symbol(0, name)) for name in ("a[0]", "b[0]"))
INNER, SIGNED = Polynomial.of(Symbol(1)), Polynomial.of(Symbol(2, is_dimension=False))


def evaluate(size, values):
    if isinstance(size, int):
        return size
    return sum(coefficient * product(values[each.name] for each in factors) for factors, coefficient in size.terms)


def test_arithmetic_agrees_with_that_of_numbers():
    chance, divided = random.Random(0), 0
    for _ in range(300):
        values = {"a[0]": chance.randint(1, 9), "b[0]": chance.randint(1, 9)}
        sizes = [A, B, chance.randint(-3, 3), chance.randint(1, 6)]
        for _ in range(8):
            left, right = chance.choices(sizes, k=2)
            x, y = evaluate(left, values), evaluate(right, values)
            for size, number in (
                (add(left, right), x + y),
                (subtract(left, right), x - y),
                (multiply(left, right), x * y),
            ):
                if size is not None and abs(number) < 10**6:
                    assert evaluate(size, values) == number
                    assert number >= 0 or not is_nonnegative(size)
                    sizes.append(size)
            if (quotient := divide_exactly(left, right)) is not None:
                assert evaluate(quotient, values) * y == x
                divided += 1
    assert divided > 300


def test_equal_polynomials_are_equal_however_they_were_made():
    assert multiply(add(A, 1), B) == add(B, multiply(B, A))
    assert subtract(add(A, 3), A) == 3
    assert divide_exactly(product([A, 12, B]), multiply(B, 4)) == multiply(3, A)
    assert divide_exactly(multiply(A, 3), 2) is None


def test_a_size_that_grows_without_end_becomes_unknown():
    assert product([A] * 9) is None
    assert product([2**40] * 2) is None


def test_only_the_symbols_of_inputs_are_spelled():
    assert (
        shape_text((subtract(multiply(2, A), 1), subtract(3, B), INNER, None, 4)) == "[2*a[0] - 1, -b[0] + 3, ?, ?, 4]"
    )
    assert not is_nonnegative(SIGNED)


@pytest.mark.parametrize(
    ("left", "right", "both"),
    [
        (Tensor((A, 3)), Tensor((A, 4)), Tensor((A, None))),
        (Tensor((3,)), Tensor((3, 1)), Tensor()),
        (vector([A, 2]), vector([A, 3]), vector([A, None])),
        (vector([2, 2]), vector([2, 3]), vector([2, None])),
        (with_elements((2,), [0]), with_elements((5, 5), [0]), with_elements(None, [0])),
        (vector([1, 2]), with_elements((1, 2), [1, 2]), Tensor()),
    ],
)
def test_a_join_keeps_what_holds_of_both(left, right, both):
    assert join(left, right) == join(right, left) == both


def test_a_list_that_a_loop_fills_forgets_the_sizes_of_one_iteration():
    blank, filled = Tensor(contents=ListContents(is_blank=True)), Tensor(contents=ListContents(items=(A, INNER, 2)))
    assert join(blank, filled).contents.items == (A, None, 2)


def test_a_stated_shape_adds_numbers_and_removes_nothing():
    assert narrowed((A, None, 3), (2, 5, None)) == (2, 5, 3)
    assert narrowed((3,), (4,)) == narrowed((3,), (3, 1)) == narrowed(None, (3,)) == (3,)
