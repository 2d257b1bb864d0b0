"""A program while it is generated, and the choices that its steps share."""

from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from tensorflow.python.ops.ref_variable import default_variable_creator
from tensorflow.python.ops.resource_variable_ops import default_variable_creator_v2

STEPS = []
MOST_RANK, MOST_ROW_ELEMENTS, MOST_DEPTH = 5, 200, 2


class Unsuitable(Exception):
    """The step does not apply to this value."""


def require(condition):
    if not condition:
        raise Unsuitable


def step(weight=1):
    """Registers a function from a draft and `Rows` to `Rows`. It keeps the rows apart unless the draft `slips`."""

    def register(function):
        STEPS.extend([function] * weight)
        return function

    return register


@contextmanager
def outside_functions():
    """A function would be traced again if it learnt that it had made a variable."""

    def create(_, **options):
        is_reference = options.get("use_resource") is False
        return (default_variable_creator if is_reference else default_variable_creator_v2)(**options)

    with tf.init_scope(), tf.variable_creator_scope(create):
        yield


class Rows(NamedTuple):
    """A tensor of floats with a known rank, and the axis that has one entry for each row of the request."""

    tensor: tf.Tensor
    axis: int = 0

    @property
    def rank(self):
        return self.tensor.shape.rank

    @property
    def other_axes(self):
        return [axis for axis in range(self.rank) if axis != self.axis]

    def holding(self, tensor):
        return Rows(tensor, self.axis)

    def without(self, axis, tensor):
        return Rows(tensor, self.axis - (axis < self.axis))

    def with_new(self, axis, tensor):
        return Rows(tensor, self.axis + (axis <= self.axis))

    def permuted(self, order):
        return self if order == sorted(order) else Rows(tf.transpose(self.tensor, order), order.index(self.axis))

    def at(self, axis):
        order = self.other_axes
        order.insert(axis, self.axis)
        return self.permuted(order)

    def per_row(self):
        """A vector with one number for each row."""
        return tf.reduce_sum(tf.sin(self.tensor), self.other_axes)

    def plus(self, vector):
        """Adds one number to each row."""
        return self.holding(
            self.tensor + vector[tuple(slice(None) if each == self.axis else None for each in self.axes)]
        )

    @property
    def axes(self):
        return list(range(self.rank))


class Draft:
    def __init__(self, random, is_tf1):
        self.random, self.is_tf1 = random, is_tf1
        self.numbers = np.random.default_rng(random.getrandbits(32))
        self.tracked = []  # the variables and tables
        self.shared = {}  # the functions and variables that several steps may use
        self.inputs, self.earlier = {}, []  # What a step may combine its value with. These have the same rows.
        self.features = []
        self.may_slip = False
        self.depth = 0

    def chance(self, probability=0.5):
        return self.random.random() < probability

    def pick(self, *options):
        require(options)
        return self.random.choice(options)

    def between(self, low, high):
        return self.random.randint(low, high)

    def one_of(self, **options):
        """Calls one of the functions, and notes its name."""
        name = self.pick(*options)
        self.features.append(name)
        return options[name]()

    def shuffled(self, items):
        return self.random.sample(list(items), len(items))

    def slips(self):
        """Whether to mix rows here. That happens at most once in a signature."""
        if not (self.may_slip and self.chance(0.7)):
            return False
        self.may_slip = False
        self.features.append("SLIP")
        return True

    def axis(self, rows):
        """An axis to work along."""
        return rows.axis if self.slips() else self.pick(*rows.other_axes)

    def spelled(self, axis, rank):
        return axis - rank if self.chance(0.4) else axis

    def size(self, tensor, axis):
        """A dimension, as a number or computed in one of several ways."""
        if tensor.shape[axis] is not None and self.chance(0.7):
            return tensor.shape[axis]
        if self.chance(0.8):
            return tf.shape(tensor)[self.spelled(axis % tensor.shape.rank, tensor.shape.rank)]
        return self.pick(
            lambda: tf.unstack(tf.shape(tensor))[axis],
            lambda: tf.gather(tf.shape(tensor), axis % tensor.shape.rank),
            lambda: tf.cast(tf.shape(tensor, tf.int64)[axis], tf.int32),
            lambda: tf.reduce_prod(tf.shape(tensor)[axis:][:1]),
        )()

    def sizes(self, tensor):
        return [self.size(tensor, axis) for axis in range(tensor.shape.rank)]

    def floats(self, *shape):
        require(None not in shape)
        return self.numbers.uniform(-1, 1, shape).astype(np.float32)

    def weights(self, *shape):
        value = self.floats(*shape)
        return tf.constant(value) if self.chance(0.85) else tf.convert_to_tensor(self.variable(value))

    def variable(self, value, **options):
        with outside_functions():
            is_reference = self.is_tf1 and not options and self.depth == 0 and self.chance()
            variable = tf.compat.v1.Variable(value, use_resource=not is_reference, **options)
        self.tracked.append(variable)
        return variable

    @contextmanager
    def nested(self, has_same_rows=True):
        """What is made in a function, a branch or a loop cannot be used outside it."""
        require(self.depth < MOST_DEPTH)
        outer = self.inputs, self.earlier
        self.inputs, self.earlier = (self.inputs, list(self.earlier)) if has_same_rows else ({}, [])
        self.depth += 1
        try:
            yield
        finally:
            self.inputs, self.earlier = outer
            self.depth -= 1

    def grow(self, rows):
        """Applies one step."""
        while True:
            chosen, noted, may_slip = self.pick(*STEPS), len(self.features), self.may_slip
            self.features.append(f"{chosen.__name__}:")
            try:
                grown = chosen(self, rows)
                require(grown.rank is not None and grown.rank <= MOST_RANK)
                require(np.prod([size or 2 for size in grown.tensor.shape]) <= 2 * MOST_ROW_ELEMENTS)
            except Unsuitable:
                self.features[noted:], self.may_slip = [], may_slip
                continue
            self.earlier.append(rows)
            return grown
