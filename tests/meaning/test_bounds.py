"""No loop runs more often than its trip count says, and a container with a derived size gives the same answers."""

from collections import Counter

import numpy as np
import pytest
from meaning.containers import ContainerFault
from meaning.counted_loops import KINDS, program
from meaning.interpreter import Runtime

import tfacts

COMPARISONS = {
    "tf.GreaterEqual": np.greater_equal,
    "tf.LessEqual": np.less_equal,
    "tf.Maximum": np.maximum,
    "tf.Minimum": np.minimum,
    "tf.NotEqual": np.not_equal,
}


class CountingRuntime(Runtime):
    """Records how often each loop runs its body, by the loop's line. Variable 2 of each loop counts that."""

    def __init__(self, text):
        super().__init__(text, {})
        self.trips = set()

    def _execute(self, op, operands, values):
        if op.name in COMPARISONS:
            return [COMPARISONS[op.name](*operands)]
        results = super()._execute(op, operands, values)
        if op.name.startswith("tf.While"):
            self.trips.add((line_of(op.location), int(results[2])))
        return results


def line_of(location):
    return str(location).split(":")[-2]


def check(text):
    model = tfacts.parse(text)
    rewritten = model.rewrite("tf-bound-containers")
    before, after = CountingRuntime(text), CountingRuntime(rewritten.to_mlir())
    for number in np.int32([0, 1, 5]):
        try:
            expected = before.request("main", [number])
        except ContainerFault:
            return ["fails"]
        assert after.request("main", [number]) == expected
    ranges = {line_of(loop.location): range(least, most + 1) for loop, least, most in model.query("while_trips").rows}
    assert all(trips in ranges[line] for line, trips in before.trips)
    return [
        "refused" if rewritten.diagnostics else "sized",
        *["counted"] * any(len(each) == 1 and each.start for each in ranges.values()),
        *["stacked"] * ("num_elements" in rewritten.to_mlir()),
    ]


@pytest.mark.parametrize("kind", KINDS)
def test_derived_sizes_and_trip_counts_hold(kind):
    outcomes = Counter(label for seed in range(12) for label in check(program(kind, seed)))
    assert outcomes["sized"] >= 2
    assert outcomes["counted"] >= 2
    assert (outcomes["stacked"] >= 2) == (kind in ("pushed", "appended"))
