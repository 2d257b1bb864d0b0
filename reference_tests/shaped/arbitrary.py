"""Signatures of arbitrary ops with arbitrary attributes. They care nothing for rows, and may fail when they run."""

import tensorflow as tf

from .draft import MOST_RANK, Unsuitable, require
from .families import FAMILIES

MOST_ELEMENTS = 600


class Pool:
    """The values so far, from which each op takes its operands."""

    def __init__(self, draft, inputs):
        self.draft = draft
        self.values = list(inputs)

    def tensor(self):
        """Mostly the latest value, or else a small constant, a shape, or an earlier value."""
        draft = self.draft
        kind = draft.pick(*["latest"] * 5, "any", "any", "constant", "shape")
        if kind == "constant":
            shape = [draft.between(1, 3) for _ in range(draft.between(0, 3))]
            return tf.constant(draft.numbers.integers(-4, 6, shape), draft.pick(tf.int32, tf.int64, tf.float32))
        if kind == "shape":
            return tf.stack([self.number() for _ in range(draft.between(1, 4))])
        return self.values[-1] if kind == "latest" else draft.pick(*self.values)

    def size(self):
        """A small number that is rarely negative."""
        draft, source = self.draft, self.draft.pick(*self.values)
        if not source.shape.rank or draft.chance(0.45):
            return draft.pick(0, 1, 1, 1, 2, 2, 2, 3, 3, 4)
        size = tf.shape(source)[draft.between(0, source.shape.rank - 1)]
        return (
            size
            if draft.chance(0.6)
            else draft.pick(lambda: size + 1, lambda: size - 1, lambda: size * 2, lambda: size // 2)()
        )

    def number(self):
        """An integer of either sign, which may come from the data."""
        draft = self.draft
        if draft.chance(0.08):
            return tf.cast(tf.reduce_sum(tf.cast(self.values[0], tf.float32)) * 5, tf.int32) % 5 - 2
        return draft.pick(self.size, self.size, lambda: -self.size(), lambda: self.size() - self.size())()

    def like(self, x):
        """A tensor that is likely to broadcast with `x`."""
        draft = self.draft
        if draft.chance(0.4):
            return tf.cast(self.tensor(), x.dtype)
        shape = [draft.pick(1, size, size) for size in draft.sizes(x)][draft.between(0, x.shape.rank) :]
        return self.filled(shape, x.dtype)

    def filled(self, shape, dtype=tf.float32, values=(-2, 0, 1, 2, 3)):
        return tf.fill(self.vector(shape), tf.constant(self.draft.pick(*values), dtype))

    def vector(self, sizes):
        return tf.convert_to_tensor(list(sizes), tf.int32)

    def near(self, size):
        """Usually the size itself."""
        return size if self.draft.chance(0.85) else self.size()

    def axis(self, x, spare=0):
        require(x.shape.rank + spare)
        return self.draft.between(-x.shape.rank - spare, x.shape.rank + spare - 1)

    def hidden(self, x):
        """Sometimes TensorFlow is kept from seeing a shape, so that it exports what it cannot run."""
        if self.draft.chance(0.85):
            return x
        return tf.compat.v1.placeholder_with_default(x, [None] * x.shape.rank)

    def grow(self):
        draft = self.draft
        while True:
            family, noted = draft.pick(*FAMILIES), len(draft.features)
            draft.features.append(f"{family.__name__}:")
            try:
                made = [
                    each for each in tf.nest.flatten(family(self, self.hidden(self.tensor())), True) if _is_small(each)
                ]
                require(made)
            except (Unsuitable, ValueError, TypeError, IndexError, tf.errors.InvalidArgumentError):
                del draft.features[noted:]
                continue
            for each in draft.shuffled(made):
                if each.shape.rank is not None and each.dtype != tf.string:
                    self.values.append(
                        each if each.dtype in (tf.float32, tf.int32, tf.int64) else tf.cast(each, tf.int32)
                    )
            return made


def _is_small(tensor):
    if tensor.shape.rank is None:
        return True
    return (
        tensor.shape.rank <= MOST_RANK
        and tf.TensorShape([size or 2 for size in tensor.shape]).num_elements() < MOST_ELEMENTS
    )


def build_arbitrary(draft, inputs):
    pool = Pool(draft, [each for each in inputs.values() if each.dtype != tf.string][::-1])
    made = [each for _ in range(draft.between(1, 5)) for each in pool.grow()]
    return {f"value_{number}": tf.identity(each) for number, each in enumerate(made)}
