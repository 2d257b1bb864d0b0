"""The time and memory of `tfacts check` on models with many vocabularies, large ones, or a large asset that is none.

uv run benchmarks/read_vocabularies.py [--runs 3]

Each figure is the median of the runs, for the whole command. The models are deleted afterwards.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from measuring import Meter

sys.path.append(str(Path(__file__).parent.parent / "tests"))


class Case(NamedTuple):
    name: str
    files: int
    lines: int  # of each file
    line: str  # a format for the line's number
    columns: tuple[int, int] = (-2, -1)  # the key's and the value's
    is_vocabulary: bool = True


CASES = (
    Case("One vocabulary of 2 lines", 1, 2, "word{0}\n"),
    Case("200 vocabularies of 10,000 lines", 200, 10_000, "word{0}\n"),
    Case("5 million words", 1, 5_000_000, "word{0}\n"),
    Case("5 million words, each with a number", 1, 5_000_000, "word{0}\t{0}\n", (0, 1)),
    Case("1 GB of distinct lines that fill no table", 1, 25_000_000, "{0:039}\n", is_vocabulary=False),
    Case("1 GB without a line break that fills no table", 1, 1000, "x" * 10**6, is_vocabulary=False),
)


def write_model(case: Case, folder: Path) -> None:
    """Each model also has one small vocabulary, without which no asset would be read."""
    packages, (key, value) = import_module("packages"), case.columns
    names = [f"file{number}" for number in range(case.files)]
    filled = ["small", *(names if case.is_vocabulary else ())]
    graph = "".join(packages.text(name, "") for name in ("small", *names))
    for name in filled:
        graph += packages.hash_table(f"{name}/table")
        graph += packages.from_file(f"{name}/fill", f"{name}/table", name, key, value)
    assets = "".join(packages.asset(name, name) for name in ("small", *names))
    packages.package(folder, graph, [f"{name}/fill" for name in filled], (), assets, {"assets/small": b"a\t1\n"})
    for name in names:
        with (folder / "assets" / name).open("w") as file:
            file.writelines(map(case.line.format, range(case.lines)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=3, help="of each command (default: %(default)s)")
    meter = Meter(parser.parse_args().runs, 300)
    print("| Assets | Wall, s | CPU, s | Peak, MB |\n|---|---|---|---|")
    for case in CASES:
        with tempfile.TemporaryDirectory(prefix="tfacts-benchmarks-") as folder:
            with ProcessPoolExecutor(1) as writer:  # This process must stay small: see `Meter.once`.
                writer.submit(write_model, case, Path(folder)).result()
            (cost,) = meter.compare([sys.executable, "-m", "tfacts", "check", folder])
        print(f"| {' | '.join((case.name, *cost.cells()))} |", flush=True)


if __name__ == "__main__":
    main()
