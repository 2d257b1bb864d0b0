"""The ops of arbitrary signatures. A family takes the pool and an operand, and gives one tensor or several."""

from . import arithmetic, arrays, containers, layers

FAMILIES = (*arithmetic.FAMILIES, *arrays.FAMILIES, *containers.FAMILIES, *layers.FAMILIES)
