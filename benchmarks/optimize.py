"""Five models under TensorFlow's C++ loader: as exported, as TensorFlow freezes them, and after `--pipeline optimize`.

uv run --group reference benchmarks/optimize.py [MODEL...] [--loads N] [--requests N]

The forms of a model take turns, in one process that has already loaded a model. A session has one thread.
"""

from __future__ import annotations

import argparse
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from measuring import milliseconds
from serving_models import MODELS, Request
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

import tfacts
from reference_tests.generated.c_api import Session
from reference_tests.generated.loaders import run_signature, signatures_of

SIGNATURE = "serving_default"
v1 = tf.compat.v1
CONFIG = v1.ConfigProto(intra_op_parallelism_threads=1, inter_op_parallelism_threads=1)


def freeze(source: Path, target: Path) -> None:
    """TensorFlow gives a function, and no SavedModel, so its graph is wrapped in one."""
    declared = signatures_of(source)[SIGNATURE]
    with tf.Graph().as_default(), v1.Session() as session:
        v1.saved_model.load(session, ["serve"], str(source))
        is_tf1 = bool(v1.get_collection("train_op"))
        if is_tf1:
            fetched = [info.name.partition(":")[0] for info in declared.outputs.values()]
            graph = v1.graph_util.convert_variables_to_constants(session, session.graph_def, fetched)
    if not is_tf1:
        loaded = tf.saved_model.load(str(source))
        function = convert_variables_to_constants_v2(loaded.signatures[SIGNATURE])
        graph = function.graph.as_graph_def()
        for infos, tensors in ((declared.inputs, function.inputs), (declared.outputs, function.outputs)):
            for key, tensor in zip(sorted(infos), tensors, strict=True):
                infos[key].name = tensor.name
    with tf.Graph().as_default(), v1.Session() as session:
        tf.import_graph_def(graph, name="")
        builder = v1.saved_model.Builder(str(target))
        builder.add_meta_graph_and_variables(session, ["serve"], {SIGNATURE: declared})
        builder.save()


def forms(name: str, scratch: Path) -> tuple[dict[str, Path], Request]:
    exported, frozen, optimized = (scratch / f"{name}-{form}" for form in ("exported", "frozen", "optimized"))
    request = MODELS[name](exported)
    model = tfacts.load(exported)
    model.rewrite(pipeline="optimize").save(optimized)
    found = {"As exported": exported, "Frozen by TensorFlow": frozen, "`optimize`": optimized}
    if (exported / "assets").is_dir() and any((exported / "assets").iterdir()):
        del found["Frozen by TensorFlow"]  # A frozen function has no tables.
    else:
        freeze(exported, frozen)
    return found, request


def start(folder: Path, signature: Any, request: Request) -> tuple[float, float]:
    """The milliseconds until the model is loaded, and until it has answered."""
    began = time.perf_counter()
    with closing(Session(folder, CONFIG)) as session:
        loaded = time.perf_counter()
        run_signature(session, signature, request)
        return (loaded - began) * 1000, (time.perf_counter() - began) * 1000


def rows(folders: dict[str, Path], request: Request, loads: int, requests: int) -> Iterator[list[str]]:
    signatures = [signatures_of(folder)[SIGNATURE] for folder in folders.values()]
    pairs = list(zip(folders.values(), signatures, strict=True))
    starts = [[start(*pair, request) for pair in pairs] for _ in range(loads + 1)][1:]
    with ExitStack() as stack:
        sessions = [stack.enter_context(closing(Session(folder, CONFIG))) for folder in folders.values()]
        asks = [partial(run_signature, *pair, request) for pair in zip(sessions, signatures, strict=True)]
        answers = [np.concatenate([each.ravel() for each in ask().values()]) for ask in asks]
        # Of two answers in a row the second counts, since the other forms have pushed this one out of the cache.
        times = [[[milliseconds(ask) for _ in range(2)][1] for ask in asks] for _ in range(requests)]
    for index, (form, folder) in enumerate(folders.items()):
        size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
        load, first = (statistics.median(each[index][part] for each in starts) for part in (0, 1))
        request_time = statistics.median(each[index] for each in times)
        error = np.abs(answers[index] - answers[0]).max() / np.abs(answers[0]).max()
        yield [form, f"{size / 1e6:.1f}", f"{load:,.0f}", f"{first:,.0f}", f"{request_time:.3g}", f"{error:.0e}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="*", help=f"of {', '.join(MODELS)}; the default is all")
    parser.add_argument("--loads", type=int, default=7)
    parser.add_argument("--requests", type=int, default=200)
    options = parser.parse_args()
    if unknown := set(options.models) - set(MODELS):
        parser.error(f"there is no model '{unknown.pop()}'")
    print("| Model | Form | MB | Load, ms | First answer, ms | Request, ms | Relative error |\n" + "|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.models or MODELS:
            for cells in rows(*forms(name, Path(scratch)), options.loads, options.requests):
                print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
