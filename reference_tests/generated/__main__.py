"""Compares the answers of generated programs before and after each rewrite. Exits with 1 on a difference."""

import argparse
import os
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path


def positive(text):
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def show(outcome):
    for each in outcome.differences:
        recipe = ",".join(each.recipe) or "original"
        print(f"seed {outcome.seed} | {recipe} | {each.loader} | {each.request} | {each.kind}\n    {each.detail}")
    print(f"  features of seed {outcome.seed}: {' '.join(outcome.features)}\n", flush=True)


def main():
    parser = argparse.ArgumentParser(prog="python -m reference_tests.generated", description=__doc__)
    parser.add_argument("--seeds", type=positive, default=100, help="how many programs to try")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--jobs", type=positive, default=1, help="how many workers to run at once")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="copy the models of a seed that differs to DIR/SEED")
    options = parser.parse_args()

    import tensorflow as tf

    from .workers import run_seeds

    tf.get_logger().setLevel("FATAL")
    tf.debugging.disable_traceback_filtering()
    warnings.simplefilter("ignore")
    counts = Counter(dict.fromkeys(["differences", "programs", "refusals", "requests set aside as unsteady"], 0))
    seeds = range(options.first, options.first + options.seeds)
    with tempfile.TemporaryDirectory() as root:
        for outcome in run_seeds(seeds, options.jobs, Path(root), options.keep):
            counts.update(outcome.counts)
            counts["differences"] += len(outcome.differences)
            if outcome.differences:
                counts["programs that differ"] += 1
                show(outcome)
    for name, count in sorted(counts.items()):
        print(f"{count:8,} {name}")
    print(f"{sum(os.times()[:4]) / options.seeds:8.2f} seconds of CPU for each program")
    return int(counts["differences"] > 0)


if __name__ == "__main__":
    sys.exit(main())
