"""What each elementwise op computes of single elements, before the result is fitted to its type."""

from __future__ import annotations

import math
from collections.abc import Callable

from tfacts.inference import arithmetic
from tfacts.inference.arithmetic import is_equal, is_less, maximum, minimum, negation, negative
from tfacts.inference.tensors import Element


def _rounding(function: Callable[[float], int]) -> Callable[[Element], Element]:
    def apply(element: Element) -> Element:
        if isinstance(element, float) and math.isfinite(element):
            return math.copysign(function(element), element)
        return element

    return apply


def _testing(function: Callable[[float], bool]) -> Callable[[Element], Element]:
    return lambda element: function(element) if isinstance(element, float) else None


def _on_integers(function: Callable[[int, int], int | None]) -> Callable[[Element, Element], Element]:
    return lambda left, right: function(left, right) if isinstance(left, int) and isinstance(right, int) else None


def _or_zero(function: Callable[[Element, Element], Element]) -> Callable[[Element, Element], Element]:
    return lambda left, right: 0 if right == 0 else function(left, right)


FOLDS: dict[str, Callable[..., Element]] = {
    "Abs": lambda element: maximum(element, negative(element)),
    "Ceil": _rounding(math.ceil),
    "Floor": _rounding(math.floor),
    "IsFinite": _testing(math.isfinite),
    "IsInf": _testing(math.isinf),
    "IsNan": _testing(math.isnan),
    "LogicalNot": negation,
    "Neg": negative,
    "Relu": lambda element: maximum(element, 0),
    "Rint": _rounding(round),
    "Round": _rounding(round),
    "Sign": lambda element: arithmetic.subtract(is_less(0, element), is_less(element, 0)),
    "Square": lambda element: arithmetic.multiply(element, element),
    "Add": arithmetic.add,
    "AddV2": arithmetic.add,
    "BitwiseAnd": _on_integers(int.__and__),
    "BitwiseOr": _on_integers(int.__or__),
    "BitwiseXor": _on_integers(int.__xor__),
    "Div": arithmetic.divide,
    "DivNoNan": _or_zero(arithmetic.divide),
    "Equal": is_equal,
    "FloorDiv": arithmetic.floor_divide,
    "FloorMod": arithmetic.floor_remainder,
    "Greater": lambda left, right: is_less(right, left),
    "GreaterEqual": lambda left, right: negation(is_less(left, right)),
    "Less": is_less,
    "LessEqual": lambda left, right: negation(is_less(right, left)),
    "LogicalAnd": arithmetic.conjunction,
    "LogicalOr": arithmetic.disjunction,
    "Maximum": maximum,
    "Minimum": minimum,
    "Mod": arithmetic.truncate_remainder,
    "Mul": arithmetic.multiply,
    "MulNoNan": _or_zero(arithmetic.multiply),
    "NotEqual": lambda left, right: negation(is_equal(left, right)),
    "Pow": _on_integers(lambda base, power: base**power if 0 <= power < 64 else None),
    "RealDiv": arithmetic.divide,
    "Sub": arithmetic.subtract,
    "TruncateDiv": arithmetic.truncate_divide,
    "TruncateMod": arithmetic.truncate_remainder,
}
