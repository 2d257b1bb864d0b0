"""The pools of values from which a program's expressions are drawn."""

from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random

import tensorflow as tf

from .nesting import NESTED
from .operations import FAILING, SAFE
from .program import Program
from .state import WORDS, Variable, matrix, to_float


class Chooser:
    """Makes random choices, and records them as features of the program."""

    def chance(self, probability):
        return self.random.random() < probability

    def choose(self, topic, options):
        chosen = self.random.choice(options)
        self.note(f"{topic}:{chosen}")
        return chosen


@dataclass
class Draft(Chooser):
    """A program while it is built."""

    random: Random
    folder: Path
    program: Program = field(default_factory=Program)
    states: list = field(default_factory=list)
    written: list = field(default_factory=list)  # the states that signatures may update
    functions: list = field(default_factory=list)
    names: int = 0
    is_sparse: bool = False  # Variables are mostly read and updated by rows.

    def note(self, feature):
        self.program.features.add(feature)

    def add_state(self, state, chance_of_writes=0.5):
        self.states.append(state)
        if hasattr(state, "update") and self.chance(chance_of_writes):
            self.written.append(state)

    def new_name(self, stem):
        self.names += 1
        return f"{stem}_{self.names}"

    def device(self, random):
        if self.program.pins_devices and random.random() < 0.3:
            return tf.device(random.choice(["/cpu:0", "/gpu:0"]))
        return nullcontext()


@dataclass
class Scope(Chooser):
    """What an expression can use at one place in a program."""

    draft: Draft
    random: Random
    inputs: dict
    weights: list  # These depend on no input of a request.
    values: list  # These may.
    risk: float = 0.0  # This is the chance that an op is of a kind that can fail.
    depth: int = 0
    is_flat: bool = False  # The body of a Defun has only plain ops on its arguments.
    follows_effect: bool = False

    def note(self, feature):
        self.draft.note(feature)

    def inner(self, random, **changes):
        pools = {"weights": list(self.weights), "values": list(self.values)}
        return replace(self, random=random, depth=self.depth + 1, **pools | changes)

    def only_weights(self, **changes):
        return replace(self, inputs={}, values=[], **changes)

    def states(self):
        if self.is_flat:
            return []
        return [each for each in self.draft.states if not (each.is_reference and tf.inside_function())]

    def recent(self, pool):
        return pool[-1] if self.chance(0.6) else self.random.choice(pool)

    def read(self):
        """A variable or a table. Where none can be read, an argument or a constant stands in."""
        if states := self.states():
            return self.random.choice(states).read(self.only_weights())
        return self.weights[0] if self.weights else tf.constant(matrix(self.random))

    def exact(self):
        """A value without rounding errors, for an op that would magnify them."""
        variables = [each for each in self.states() if isinstance(each, Variable)]
        if variables:
            return to_float(self.random.choice(variables).whole(self))
        return tf.round(self.weight() + 0.137)

    def weight(self):
        if self.weights and self.chance(0.65):
            return self.recent(self.weights)
        return tf.constant(matrix(self.random)) if self.chance(0.1) else self.read()

    def value(self):
        if self.inputs and self.states() and self.chance(0.25):
            return self.random.choice(self.states()).read(self)
        return self.recent(self.values) if self.values else self.weight()

    def ids(self):
        if self.inputs:
            return self.inputs["ids"]
        return tf.constant([self.random.randrange(4 if self.chance(self.risk) else 3) for _ in range(3)])

    def words(self):
        return self.inputs["words"] if self.inputs else tf.constant(self.random.sample(WORDS, 3))

    def predicate(self):
        return self.value()[0, 0] > -0.137

    def grow(self, keep=True):
        """Applies one more operation, and adds its result to a pool."""
        scope = self.only_weights() if self.values and self.chance(0.55) else self
        if self.depth < 2 and not self.is_flat and self.chance(0.1 if self.depth else 0.22):
            # The result can depend on a request unless the scope holds nothing that does.
            scope = self if self.chance(0.7) else scope
            operation = self.random.choice(NESTED)
        else:
            operation = self.random.choice(FAILING if self.chance(self.risk) else SAFE)
        self.note(operation.__name__)
        with self.draft.device(self.random):
            result = operation(scope)
        if keep:
            (scope.values or scope.weights).append(result)
        return result

    def result(self, steps):
        """A value that needs the latest entry of both pools, after some more operations."""
        for _ in range(steps):
            self.grow()
        weight = self.weights[-1] if self.weights else self.weight()
        return self.random.choice([tf.add, tf.subtract, tf.matmul])((self.values or [weight])[-1], weight)
