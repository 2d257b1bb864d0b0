"""Runs a check on generated examples, the same ones each time."""

from collections import Counter

from hypothesis import HealthCheck, Phase, given, note, settings


def shares(strategy, examples, check):
    """For each label that `check` returns, the share of the examples that got it.

    A test asserts on these, so that it cannot pass because nothing was rewritten.
    """
    labels = []

    @settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        phases=(Phase.generate, Phase.shrink),
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    @given(strategy)
    def holds(example):
        note(str(example))
        labels.append(check(example))

    holds()
    counts = Counter(label for each in labels for label in each)
    return Counter({label: count / len(labels) for label, count in counts.items()})
