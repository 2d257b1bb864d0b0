"""The benchmarks. Each gives the rows of one table, its heading first."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from measuring import Failed, Meter
from workloads import CLEANUP, COARSEN, COMPOUND_WORKLOADS, HOIST, STACKS, WORKLOADS, Workload

Table = Iterator[list[str]]

_HERE = Path(__file__).parent
_EXAMPLES = _HERE.parent / "examples"
_MODEL_FORMS = ("saved-model", "trained", "dense-layers", "variable-loops", "constant-loops")
_COST = ("wall s", "CPU s", "MB")
_TENSORFLOW_PASS = (
    "import sys, tensorflow as tf; print(tf.mlir.experimental.run_pass_pipeline(open(sys.argv[1]).read(), sys.argv[2]))"
)


@dataclass(frozen=True)
class Bench:
    meter: Meter
    scratch: Path
    mlir: Path | None
    saved_model: Path | None
    workloads: Sequence[str]
    shapes: Sequence[str]
    sizes: Sequence[int]
    frozen_bytes: int

    @contextmanager
    def generated(self, form: str, size: int, shape: str = "wide") -> Iterator[Path]:
        folder = self.scratch / f"{form}-{shape}-{size}"
        folder.mkdir()
        is_model = form in _MODEL_FORMS or form.startswith("shared-")
        path = folder / ("model" if is_model else "graph.pb" if form == "frozen" else "module.mlir")
        try:
            self.meter.once([sys.executable, str(_HERE / "generate.py"), form, str(size), str(path), "--shape", shape])
            yield path
        finally:
            shutil.rmtree(folder)


def hoist(bench: Bench) -> Table:
    """Hoisting a real model, beside TensorFlow starting, parsing and printing it"""
    if bench.mlir is None:
        raise Failed("give --mlir")
    yield from _race(bench, {"Hoist": _tfacts("rewrite", bench.mlir, "--pass", HOIST)}, _wheel(bench.mlir, ""), 5)


def check(bench: Bench) -> Table:
    """Checking a real SavedModel, beside `saved_model_cli scan`"""
    if bench.saved_model is None:
        raise Failed("give --saved-model")
    scan = [_program("saved_model_cli"), "scan", "--dir", str(bench.saved_model)]
    yield from _race(bench, {"`check`": _tfacts("check", bench.saved_model)}, scan, 5, memory_share=0.5)


def small(bench: Bench) -> Table:
    """Commands on a small file, beside `import tensorflow`"""
    ranker = _EXAMPLES / "ranker.mlir"
    commands = {
        "`rewrite`": _tfacts("rewrite", ranker, "--pass", HOIST),
        "`opt`": _tfacts("opt", "-tfrt-lower-tf-savedmodel=hoist-invariant-ops=true", ranker),
        "`check`, MLIR, all targets": _tfacts("check", ranker),
        "`check`, SavedModel": _tfacts("check", _EXAMPLES / "sentiment"),
        "`query`": _tfacts("query", ranker, "read_only"),
        "`why`": _tfacts("why", ranker, 'read_only("bias")'),
        "`facts`": _tfacts("facts", ranker, "-o", bench.scratch / "facts"),
        "`rules`": _tfacts("rules"),
    }
    yield from _race(bench, commands, [sys.executable, "-c", "import tensorflow"], 15)


def coarsen(bench: Bench) -> Table:
    """Coarsening 8,000 clusters of two ops, beside TensorFlow doing the same"""
    with bench.generated("clusters", 8000) as path:
        yield from _race(bench, {"Coarsen": _tfacts("rewrite", path, "--pass", COARSEN)}, _wheel(path, COARSEN), 5)


def scaling(bench: Bench) -> Table:
    """Each pass and `check`, at two sizes"""
    least, most = bench.sizes
    allowed = 1.2 * most / least
    costs = (f"{size:,} ops: {unit}" for size in bench.sizes for unit in _COST)
    yield ["Work", "Shape", *costs, "Time grows", "Memory grows", f"At most {allowed:g}x", "60 s, 4 GB"]
    for name, shape in product(bench.workloads, bench.shapes):
        work = (WORKLOADS | COMPOUND_WORKLOADS)[name]
        try:
            with bench.generated(work.form, least, shape) as first, bench.generated(work.form, most, shape) as second:
                commands = (_tfacts(*work.arguments(path)) for path in (first, second))
                before, after = bench.meter.compare(*commands, warm=False)
        except Failed as failure:
            yield [name, shape, *[""] * 8, f"**missed** ({failure})", ""]
            continue
        growth = after.wall / before.wall, after.memory / before.memory
        verdicts = _verdict(max(growth) <= allowed), _verdict(after.wall <= 60 and after.memory <= 4000)
        yield [name, shape, *before.cells(), *after.cells(), *(f"{each:.1f}x" for each in growth), *verdicts]


def signatures(bench: Bench) -> Table:
    """`check` of many signatures that share as many layers"""
    sizes = (500, 2000)
    costs = (f"{size:,} signatures: {unit}" for size in sizes for unit in _COST)
    yield ["Shared", *costs, "Time grows", "Memory grows", "At most 4.8x"]
    for shared in ("graph", "function"):
        form = f"shared-{shared}"
        with bench.generated(form, sizes[0]) as first, bench.generated(form, sizes[1]) as second:
            before, after = bench.meter.compare(_tfacts("check", first), _tfacts("check", second), warm=False)
        growth = after.wall / before.wall, after.memory / before.memory
        verdict = _verdict(max(growth) <= 4.8)
        yield [f"A {shared}", *before.cells(), *after.cells(), *(f"{each:.1f}x" for each in growth), verdict]


def many(bench: Bench) -> Table:
    """`check` of 200 small SavedModels in one command, on two cores"""
    yield ["Ops in each", *_COST, "Within 10 s"]
    for size in (100, 1000):
        with bench.generated("saved-model", size, "functions") as path:
            for number in range(1, 200):
                shutil.copytree(path, path.with_name(f"copy{number}"))
            (cost,) = bench.meter.compare(_tfacts("check", path.parent, "--jobs", 2), warm=False)
        yield [f"{size:,}", *cost.cells(), _verdict(cost.wall <= 10)]


def frozen(bench: Bench) -> Table:
    """A frozen graph that is mostly constants"""
    yield ["Work", "File MB", *_COST, "Memory to file", "Under 3x"]
    with bench.generated("frozen", bench.frozen_bytes) as path:
        size = path.stat().st_size / 1e6
        commands = {
            "`check`": _tfacts("check", path, "--input", "x", "--output", "y"),
            "`query`": _tfacts("query", path, "op_kind"),
            "`rewrite -o out.pb`": _tfacts("rewrite", path, "-o", path.with_name("out.pb"), "--force"),
        }
        for name, command in commands.items():
            (cost,) = bench.meter.compare(command, warm=False)
            yield [name, f"{size:,.0f}", *cost.cells(), f"{cost.memory / size:.2f}x", _verdict(cost.memory < 3 * size)]


def engines(bench: Bench) -> Table:
    """The embedded engine, beside `--engine souffle`"""
    if shutil.which("souffle") is None:
        raise Failed("there is no souffle on the path")
    yield ["Work", *_COST, *(f"Soufflé: {unit}" for unit in _COST), "Faster", "No slower"]

    def row(name: str, work: Workload, path: Path) -> list[str]:
        command = _tfacts(*work.arguments(path))
        try:
            ours, theirs = bench.meter.compare(command, [*command, "--engine", "souffle"], warm=False)
        except Failed as failure:
            return [name, *[""] * 7, f"not measured ({failure})"]
        speed = theirs.wall / ours.wall
        return [name, *ours.cells(), *theirs.cells(), f"{speed:.1f}x", _verdict(speed >= 1)]

    if bench.mlir:
        yield row("hoist, real model", WORKLOADS["hoist"], bench.mlir)
    if bench.saved_model:
        yield row("check, real model", WORKLOADS["check-model"], bench.saved_model)
    for name in bench.workloads:
        work = (WORKLOADS | COMPOUND_WORKLOADS)[name]
        with bench.generated(work.form, bench.sizes[0], bench.shapes[0]) as path:
            yield row(f"{name}, {bench.shapes[0]}, {bench.sizes[0]:,} ops", work, path)


def blowups(bench: Bench) -> Table:
    """Inputs on which TensorFlow's passes are quadratic or exponential"""
    yield ["Input", *["Size", *_COST] * 2]
    for name, form, chosen, sizes in (
        ("Coarsening: clusters", "clusters", COARSEN, (800, 8000)),
        ("Cleanup: `tf.If` ops", "ifs", CLEANUP, (800, 8000)),
        ("Cleanup: depth of a shared call tree", "call-tree", CLEANUP, (2, 22)),
        ("Stacks: depth of a shared tree of `tf.If`", "branch-tree", STACKS, (2, 22)),
    ):
        cells = [name]
        for size in sizes:
            with bench.generated(form, size) as path:
                (cost,) = bench.meter.compare(_tfacts("rewrite", path, "--pass", chosen), warm=False)
            cells += [f"{size:,}", *cost.cells()]
        yield cells


def _race(
    bench: Bench, commands: dict[str, list[str]], rival: list[str], goal: int, memory_share: float | None = None
) -> Table:
    wanted = f"{goal}x faster" + (f", under {memory_share:.0%} of the memory" if memory_share else "")
    yield ["Work", *_COST, *(f"TensorFlow: {unit}" for unit in _COST), "Faster", "Memory", wanted]
    theirs, *costs = bench.meter.compare(rival, *commands.values())
    for name, ours in zip(commands, costs, strict=True):
        speed, share = theirs.wall / ours.wall, ours.memory / theirs.memory
        is_met = speed >= goal and (memory_share is None or share < memory_share)
        yield [name, *ours.cells(), *theirs.cells(), f"{speed:.1f}x", f"{share:.0%}", _verdict(is_met)]


def _program(name: str) -> str:
    return str(Path(sys.executable).with_name(name))


def _tfacts(*arguments: object) -> list[str]:
    return [_program("tfacts"), *map(str, arguments)]


def _wheel(path: Path, pipeline: str) -> list[str]:
    return [sys.executable, "-c", _TENSORFLOW_PASS, str(path), pipeline]


def _verdict(is_met: bool) -> str:
    return "met" if is_met else "**missed**"


def warm_up(bench: Bench) -> None:
    """Fill the caches of bytecode and rules."""
    bench.meter.once(_tfacts("check", _EXAMPLES / "sentiment", "--target", "tfrt"))


BENCHMARKS: dict[str, Callable[[Bench], Table]] = {
    each.__name__: each for each in (hoist, check, small, coarsen, scaling, signatures, many, frozen, engines, blowups)
}
