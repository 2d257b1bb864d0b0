"""Compares the answers of generated programs before and after each rewrite. Exits with 1 on a difference."""

import sys
from collections import Counter

from .command import outcomes, show_counts


def show(outcome):
    for each in outcome.differences:
        recipe = ",".join(each.recipe) or "original"
        print(f"seed {outcome.seed} | {recipe} | {each.loader} | {each.request} | {each.kind}\n    {each.detail}")
    print(f"  features of seed {outcome.seed}: {' '.join(outcome.features)}\n", flush=True)


def main():
    counts = Counter(dict.fromkeys(["differences", "programs", "refusals", "requests set aside as unsteady"], 0))
    seeds = 0
    for outcome in outcomes(__package__, __doc__):
        seeds += 1
        counts.update(outcome.counts)
        counts["differences"] += len(outcome.differences)
        if outcome.differences:
            counts["programs that differ"] += 1
            show(outcome)
    show_counts(counts, seeds)
    return int(counts["differences"] > 0)


if __name__ == "__main__":
    sys.exit(main())
