"""Wall time of hoisting a module, beside the time that TensorFlow needs only to start, parse and print it.

uv run --group reference benchmarks/against_tensorflow.py MODEL.mlir [--runs 5]
"""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import sys
import time

HOIST = "tfrt-lower-tf-savedmodel{hoist-invariant-ops=true}"
ROUND_TRIP = "import sys, tensorflow as tf; print(tf.mlir.experimental.run_pass_pipeline(open(sys.argv[1]).read(), ''))"


def seconds(command: list[str]) -> float:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, env=environment)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    commands = {
        "tfacts: start, parse, verify, hoist, print": ["-m", "tfacts", "rewrite", options.model, "--pass", HOIST],
        "TensorFlow: start, parse, print": ["-c", ROUND_TRIP, options.model],
    }
    # The two take turns. The first round only fills the caches.
    rounds = [[seconds([sys.executable, *each]) for each in commands.values()] for _ in range(options.runs + 1)][1:]
    medians = []
    for name, times in zip(commands, zip(*rounds, strict=True), strict=True):
        medians.append(statistics.median(times))
        print(f"{name}: median {medians[-1]:.2f} s, from {min(times):.2f} to {max(times):.2f}")
    print(f"ratio: {medians[0] / medians[1]:.2f}")


if __name__ == "__main__":
    main()
