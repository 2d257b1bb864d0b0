"""Measures tfacts as whole processes, beside TensorFlow, and prints a Markdown table for each benchmark.

uv run --group reference benchmarks/run.py --mlir efficientnet_b7.mlir --saved-model efficientnet_b7
uv run benchmarks/run.py scaling --work hoist --shapes deep --sizes 10000 100000 --runs 1

Each figure is the median of the runs. Ratios and goals are of wall time. The status is 1 if a benchmark could not run.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path

from inputs.shapes import SHAPES
from measuring import Failed, Meter
from tables import BENCHMARKS, Bench, Table, warm_up
from workloads import COMPOUND_WORKLOADS, WORKLOADS


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("benchmarks", nargs="*", metavar="BENCHMARK", help=f"some of {', '.join(BENCHMARKS)}; by default all")
    add("--mlir", type=Path, help="a real model as MLIR, to hoist")
    add("--saved-model", type=Path, help="a real SavedModel, to check")
    add("--runs", type=int, default=3, help="of each command (default: %(default)s)")
    add("--work", nargs="+", choices=[*WORKLOADS, *COMPOUND_WORKLOADS], default=list(WORKLOADS), help="for scaling")
    add("--shapes", nargs="+", choices=SHAPES, default=["wide", "deep", "functions", "signatures"], help="for scaling")
    add("--sizes", nargs=2, type=int, default=[100_000, 1_000_000], metavar="OPS", help="default: %(default)s")
    add("--frozen-bytes", type=int, default=10**9, metavar="BYTES", help="default: %(default)s")
    add("--timeout", type=float, default=300, metavar="SECONDS", help="for one process (default: %(default)s)")
    options = parser.parse_args()
    for name in options.benchmarks:
        if name not in BENCHMARKS:
            parser.error(f"unknown benchmark '{name}'; choose from {', '.join(BENCHMARKS)}")
    for path in (options.mlir, options.saved_model):
        if path and not path.exists():
            parser.error(f"there is no {path}")
    if min(options.runs, *options.sizes, options.frozen_bytes, options.timeout) <= 0:
        parser.error("--runs, --sizes, --frozen-bytes and --timeout must be positive")
    return options


def show(table: Table) -> None:
    for number, cells in enumerate(table):
        print(f"| {' | '.join(cells)} |", flush=True)
        if number == 0:
            print("|---" * len(cells) + "|", flush=True)


def main() -> int:
    options, status = parse_arguments(), 0
    with tempfile.TemporaryDirectory(prefix="tfacts-benchmarks-") as scratch:
        bench = Bench(
            Meter(options.runs, options.timeout),
            Path(scratch),
            options.mlir,
            options.saved_model,
            options.work,
            options.shapes,
            options.sizes,
            options.frozen_bytes,
        )
        warm_up(bench)
        for name in options.benchmarks or BENCHMARKS:
            print(f"\n### {BENCHMARKS[name].__doc__}\n", flush=True)
            try:
                show(BENCHMARKS[name](bench))
            except (Failed, FileNotFoundError) as failure:
                print(f"\nNot measured: {failure}", flush=True)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
