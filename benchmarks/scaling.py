"""CPU seconds of the passes on inputs where TensorFlow's are quadratic or exponential, at two sizes.

uv run benchmarks/scaling.py
"""

from __future__ import annotations

import time
from collections.abc import Callable

from cleanup_inputs import call_tree, many_ifs
from coarsening_inputs import many_clusters
from stack_inputs import branch_tree

import tfacts

CLEANUP = "tf-resource-op-lifting-cleanup{scope=functions}"
WORK: list[tuple[str, str, Callable[[int], str], tuple[int, int]]] = [
    ("TPU clusters", "tf-executor-tpu-v1-island-coarsening", many_clusters, (800, 8000)),
    ("tf.If ops", CLEANUP, many_ifs, (800, 8000)),
    ("Depth of a shared call tree", CLEANUP, call_tree, (2, 22)),
    ("Depth of a shared tree of tf.If that passes a stack", "tf-stack-ops-decomposition", branch_tree, (2, 22)),
]


def seconds(text: str, chosen: str) -> float:
    """To parse, verify, rewrite and print; the best of three."""
    times = []
    for _ in range(3):
        start = time.process_time()
        tfacts.parse(text).rewrite(chosen).to_mlir()
        times.append(time.process_time() - start)
    return min(times)


if __name__ == "__main__":
    print("| Input | Pass | Size | Seconds | Size | Seconds |\n|---|---|---|---|---|---|")
    for name, chosen, generate, sizes in WORK:
        figures = " | ".join(f"{size:,} | {seconds(generate(size), chosen):.3f}" for size in sizes)
        print(f"| {name} | `{chosen}` | {figures} |", flush=True)
