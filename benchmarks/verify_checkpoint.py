"""The time and memory of `tfacts check` on large checkpoints that are in the page cache.

uv run benchmarks/verify_checkpoint.py [--bytes 2000000000] [--runs 3]

Each figure is the median of the runs, for the whole command. The checkpoints are deleted afterwards.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from measuring import Meter

import tfacts
from tfacts.formats.checksums import extend_crc, mask

sys.path.append(str(Path(__file__).parent.parent / "tests"))
_BLOCK = 1_000_000  # elements that are written at a time


class Case(NamedTuple):
    name: str
    dtype: str
    tensors: int
    elements: int  # of each tensor
    width: int  # the bytes of an element


def cases(size: int) -> list[Case]:
    return [
        Case("100 float32 tensors", "FLOAT", 100, size // 400, 4),
        Case("One float16 tensor", "HALF", 1, size // 2, 2),
        Case(f"{size // 100_000:,} tensors of 1 kB", "FLOAT", size // 100_000, 250, 4),
        Case(f"One tensor of {size // 40:,} strings", "STRING", 1, size // 40, 20),
        Case("One string", "STRING", 1, 1, size),
    ]


def repeated(data: bytes, count: int) -> Iterator[bytes]:
    return (data * min(_BLOCK, count - done) for done in range(0, count, _BLOCK))


def write_tensor(case: Case, write: Callable[[bytes], object]) -> int:
    """Gives the tensor's CRC."""
    checkpoints, crc = import_module("checkpoints"), 0

    def cover(chunks: Iterable[bytes], write: Callable[[bytes], object] = write) -> None:
        nonlocal crc
        for chunk in chunks:
            crc = extend_crc(crc, chunk)
            write(chunk)

    if case.dtype == "STRING":
        for chunk in repeated(checkpoints.varint(case.width), case.elements):
            write(chunk)
        cover(repeated(case.width.to_bytes(4, "little"), case.elements), len)
        cover([mask(crc).to_bytes(4, "little")])
    cover(repeated(b"<", case.elements * case.width))  # a small positive number, in any float type
    return crc


def write_model(case: Case, folder: Path) -> int:
    """A model that restores every tensor. Gives the size of its data file."""
    checkpoints, models = import_module("checkpoints"), import_module("restored_models")
    keys = [f"layer{number}/kernel" for number in range(case.tensors)]
    entries = {b"": checkpoints.header()}
    (folder / "variables").mkdir()
    with (folder / checkpoints.data_file()).open("wb") as file:
        for key in keys:
            start, crc = file.tell(), write_tensor(case, file.write)
            entries[key.encode()] = checkpoints.entry(case.dtype, [case.elements], 0, start, file.tell() - start, crc)
        size: int = file.tell()
    graph = models.only_restoring(*keys, types=[case.dtype] * case.tensors)
    models.Model(graph, {checkpoints.INDEX_FILE: checkpoints.table(entries, per_block=5000)}).save(folder)
    if findings := tfacts.load(folder).check().findings:
        raise ValueError(f"the model is not sound: {findings[0].message}")
    return size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--bytes", type=int, default=2 * 10**9, help="of the largest (default: %(default)s)")
    parser.add_argument("--runs", type=int, default=3, help="of each command (default: %(default)s)")
    options = parser.parse_args()
    print("| Checkpoint | MB | Wall, s | CPU, s | Peak, MB | GB/s | Wall with `--no-verify-weights`, s |")
    print("|---" * 7 + "|")
    for case in cases(options.bytes):
        with tempfile.TemporaryDirectory(prefix="tfacts-benchmarks-") as folder:
            with ProcessPoolExecutor(1) as writer:  # This process must stay small: see `Meter.once`.
                size = writer.submit(write_model, case, Path(folder)).result()
            check = [sys.executable, "-m", "tfacts", "check", folder]
            cost, unverified = Meter(options.runs, 300).compare(check, [*check, "--no-verify-weights"])
        cells = (
            case.name,
            f"{size / 1e6:,.0f}",
            *cost.cells(),
            f"{size / 1e9 / cost.wall:.2f}",
            f"{unverified.wall:.2f}",
        )
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
