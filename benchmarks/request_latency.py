"""The time of one request under TensorFlow's session loader, before and after `hoist-invariants`.

uv run --group reference benchmarks/request_latency.py

The model looks up 32 rows of a weight-normalised 50,000 x 64 embedding.
"""

from __future__ import annotations

import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from measuring import milliseconds

import tfacts

ROWS, WIDTH, BATCH = 50_000, 64, 32
ROUNDS, REQUESTS = 10, 100


def export(folder: Path) -> None:
    module = tf.Module()
    module.direction = tf.Variable(tf.random.stateless_normal([ROWS, WIDTH], [1, 2]))
    module.length = tf.Variable(tf.random.stateless_uniform([ROWS, 1], [3, 4]))

    def embed(ids: Any) -> Any:
        return {"vectors": tf.gather(module.length * tf.nn.l2_normalize(module.direction, axis=1), ids)}

    signature = tf.function(embed, input_signature=[tf.TensorSpec([None], tf.int32)])
    tf.saved_model.save(module, str(folder), signatures=signature)


def load(folder: Path) -> Callable[[], Any]:
    session = tf.compat.v1.Session(graph=tf.Graph())
    with session.graph.as_default():
        signature = tf.compat.v1.saved_model.load(session, ["serve"], str(folder)).signature_def["serving_default"]
    feeds = {signature.inputs["ids"].name: np.arange(BATCH, dtype=np.int32) * (ROWS // BATCH)}
    return lambda: session.run(signature.outputs["vectors"].name, feeds)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        before, after = Path(scratch, "before"), Path(scratch, "after")
        export(before)
        tfacts.load(before).rewrite("hoist-invariants").save(after)
        requests = {"As exported": load(before), "After `hoist-invariants`": load(after)}
    first, second = (request() for request in requests.values())
    np.testing.assert_allclose(first, second, rtol=1e-5)
    times: dict[str, list[float]] = {name: [] for name in requests}
    for _ in range(ROUNDS):  # the two take turns
        for name, request in requests.items():
            times[name] += (milliseconds(request) for _ in range(REQUESTS))
    print("| Model | Median, ms | 99th percentile, ms |\n|---|---|---|")
    for name, each in times.items():
        print(f"| {name} | {statistics.median(each):.2f} | {statistics.quantiles(each, n=100)[-1]:.2f} |")


if __name__ == "__main__":
    main()
