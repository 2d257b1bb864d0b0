"""The command line that the generators of programs share."""

import argparse
import os
import tempfile
import warnings
from importlib import import_module
from pathlib import Path

from .workers import run_seeds


def positive(text):
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def outcomes(package, description):
    """Reads the arguments, and yields the outcome of the package's `Trial` for each seed."""
    parser = argparse.ArgumentParser(prog=f"python -m {package}", description=description)
    parser.add_argument("--seeds", type=positive, default=100, help="how many programs to try")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--jobs", type=positive, default=1, help="how many workers to run at once")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="copy the models of a seed that differs to DIR/SEED")
    options = parser.parse_args()

    import tensorflow as tf

    tf.get_logger().setLevel("FATAL")
    tf.debugging.disable_traceback_filtering()
    warnings.simplefilter("ignore")
    seeds = range(options.first, options.first + options.seeds)
    with tempfile.TemporaryDirectory() as root:
        yield from run_seeds(import_module(f"{package}.trial").Trial, seeds, options.jobs, Path(root), options.keep)


def show_counts(counts, seeds):
    for name, count in sorted(counts.items()):
        print(f"{count:8,} {name}")
    print(f"{sum(os.times()[:4]) / seeds:8.2f} seconds of CPU for each program")
