"""The CPU time of shape inference alone, on generated SavedModels of growing size and on real ones.

uv run benchmarks/infer_shapes.py [--sizes 10000 100000] [--runs 3] [MODEL...]

Each figure is the median of the runs. The model is read first, and the garbage collector is off, as in a command.
"""

from __future__ import annotations

import argparse
import gc
import statistics
import tempfile
import time
from pathlib import Path

from inputs.protobufs import write_saved_model
from inputs.shapes import SHAPES, Size

from tfacts.facts import Numbering
from tfacts.facts.checkpoint import restored_shapes
from tfacts.formats.inputs import Selection, module_readers, read_model_file
from tfacts.inference.run import infer


def measure(path: Path, runs: int) -> tuple[float, int]:
    """The seconds, and the number of values that got a rank."""
    (read,) = module_readers(read_model_file(path), Selection(), split=False)
    module = read()
    restored, times = restored_shapes(Numbering(module)), []
    for _ in range(runs):
        gc.collect()
        start = time.process_time()
        tensors = infer(module, restored).tensors
        times.append(time.process_time() - start)
    return statistics.median(times), sum(each.shape is not None for each in tensors.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="*", type=Path, metavar="MODEL")
    parser.add_argument("--sizes", nargs=2, type=int, default=[10_000, 100_000], help="in ops (default: %(default)s)")
    parser.add_argument("--runs", type=int, default=3, help="default: %(default)s")
    options = parser.parse_args()
    gc.disable()
    print("| Model | Values with a rank | Seconds | Growth |\n|---|---|---|---|")
    for path in options.models:
        seconds, values = measure(path, options.runs)
        print(f"| {path.name} | {values:,} | {seconds:.3f} | |", flush=True)
    for name, shape in SHAPES.items():
        costs = []
        for ops in options.sizes:
            with tempfile.TemporaryDirectory(prefix="tfacts-benchmarks-") as folder:
                write_saved_model(shape(Size(ops)), Path(folder))
                costs.append(measure(Path(folder), options.runs))
        (small, _), (large, values) = costs
        print(f"| {name}, {options.sizes[1]:,} ops | {values:,} | {large:.2f} | {large / small:.1f}x |", flush=True)


if __name__ == "__main__":
    main()
