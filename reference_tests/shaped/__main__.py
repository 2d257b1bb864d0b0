"""Compares inferred shapes and proofs of batching with runs of generated programs. Exits with 1 on a difference."""

import sys
from collections import Counter

from ..generated.command import outcomes, show_counts
from . import SUSPECTED


def main():
    counts = Counter(dict.fromkeys(["differences", "programs", "suspected false alarms"], 0))
    seeds = 0
    for outcome in outcomes(__package__, __doc__):
        seeds += 1
        counts.update(outcome.counts)
        for each in outcome.differences:
            if (each.loader, each.kind) == ("TensorFlow", "crash"):
                counts["programs that crash TensorFlow"] += 1
                continue
            counts["suspected false alarms" if each.kind == SUSPECTED else "differences"] += 1
            print(
                f"seed {outcome.seed} | {','.join(each.recipe)} | {each.request} | {each.kind}\n    {each.detail}",
                flush=True,
            )
    show_counts(counts, seeds)
    return int(counts["differences"] > 0)


if __name__ == "__main__":
    sys.exit(main())
