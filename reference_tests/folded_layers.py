"""Folds seeded layers with scales and shifts after them, and compares the answers: `folded_layers.py SEEDS FOLDER`.

Each seed is a signature. It prints each difference, and exits with 1 if there is any.
"""

import sys
from pathlib import Path

import numpy as np
import tensorflow as tf

import tfacts

v1 = tf.compat.v1
_LAYERS = ("conv", "conv", "grouped", "first", "depthwise", "conv1d", "conv3d", "dense", "transposed", "batched")
_ODD_NUMBERS = (0.0, np.inf, np.nan, 1e30, 1e-42)


class Chain:
    def __init__(self, seed: int) -> None:
        self.draw = np.random.default_rng(seed)
        self.kind = _LAYERS[seed % len(_LAYERS)]
        self.dtype = self.draw.choice(["float32"] * 6 + ["float64", "float16"])
        self.channels = int(self.draw.choice([1, 4, 4, 4]))
        self.x, y = self._layer()
        self.outputs = {}
        for step in range(self.draw.integers(1, 5)):
            if self.draw.random() < 0.1:
                self.outputs[f"inner{step}"] = y if self.draw.random() < 0.5 else -y
            y = self._step(y)
        self.outputs["y"] = tf.nn.relu6(y) if self.draw.random() < 0.5 else y

    def numbers(self, *shape: int) -> np.ndarray:
        return self.draw.normal(size=shape).astype(self.dtype)

    def _layer(self):
        kind, channels = self.kind, self.channels
        ranks = {"conv1d": 3, "conv3d": 5, "dense": 2, "transposed": 2, "batched": 3}
        x = v1.placeholder(self.dtype, [None, *[4] * (ranks.get(kind, 4) - 1)])
        if kind in ("dense", "batched", "transposed"):
            weights = self.numbers(4, channels)
            return x, tf.matmul(x, weights.T, transpose_b=True) if kind == "transposed" else tf.matmul(x, weights)
        if kind == "depthwise":
            padding = "SAME" if self.draw.random() < 0.7 else [[0, 0], [0, 1], [1, 0], [0, 0]]
            y = v1.nn.depthwise_conv2d_native(x, self.numbers(2, 2, 4, min(channels, 2)), [1] * 4, padding)
            return x, y if padding == "SAME" else self._unfusable(y)
        weights = self.numbers(*[2] * (x.shape.rank - 2), *((2, 4) if kind == "grouped" else (4, channels)))
        return x, tf.nn.convolution(x, weights, padding="SAME", data_format="NCHW" if kind == "first" else None)

    def _unfusable(self, y):
        """With oneDNN, the original too would end the process if a bias came next."""
        ones = np.ones(y.shape[-1], self.dtype)
        return v1.nn.fused_batch_norm(y, *[ones] * 4, is_training=False)[0] if self.dtype == "float32" else y

    def _step(self, y):
        draw, rank = self.draw, y.shape.rank
        axis = (1 if self.kind == "first" else rank - 1) if draw.random() < 0.9 else int(draw.choice([1, rank - 1]))
        size, layout = y.shape[axis] or 1, "NHWC" if axis == rank - 1 else "NCHW"
        kind = draw.choice(["bias", "norm", "norm", "mul", "mul", "add", "add", "sub", "div"])
        if kind in ("mul", "div") and y.op.type in ("Mul", "RealDiv") and y.shape.rank > 3:
            kind = "add"  # Grappler ends the process on two constant factors after a convolution.
        if kind == "norm" and rank == 4 and self.dtype == "float32":
            scale, offset, mean, variance = (self._vector(size) for _ in range(4))
            return v1.nn.fused_batch_norm(y, scale, offset, mean, abs(variance), 1e-2, layout, is_training=False)[0]
        if kind in ("bias", "norm"):
            return tf.nn.bias_add(y, self._vector(size), layout)
        size = 3 if size == 1 and y.shape[axis] and draw.random() < 0.3 else size
        shape = [*[1] * draw.integers(0, axis + 1 + (draw.random() < 0.1)), size, *[1] * (rank - 1 - axis)]
        other = tf.reshape(self._vector(size), shape) if draw.random() < 0.8 else tf.constant(self._vector(1)[0])
        operation = {"mul": tf.multiply, "add": tf.add, "sub": tf.subtract, "div": tf.realdiv}[kind]
        return operation(y, other) if draw.random() < (0.5 if kind in ("mul", "add") else 0.9) else operation(other, y)

    def _vector(self, size: int) -> np.ndarray:
        vector = self.numbers(size)
        vector += np.sign(vector) / 2
        if self.draw.random() < 0.06:
            vector[0] = self.draw.choice(_ODD_NUMBERS)
        return vector


def answers(folder: Path, chains: list[Chain], requests: list[list[np.ndarray]]):
    with v1.Session(graph=tf.Graph()) as session:
        v1.saved_model.loader.load(session, ["serve"], str(folder))
        for chain, inputs in zip(chains, requests, strict=True):
            for x in inputs:
                try:
                    yield session.run([each.name for each in chain.outputs.values()], {chain.x.name: x})
                except tf.errors.OpError as error:
                    yield error.message[-200:]


def is_same(before, after) -> bool:
    if isinstance(before, str) or isinstance(after, str):
        return isinstance(before, str)
    return all(
        one.shape == other.shape and np.allclose(one, other, *[300 * np.finfo(one.dtype).eps] * 2, equal_nan=True)
        for one, other in zip(before, after, strict=True)
    )


def main(seeds: str, scratch: str) -> int:
    original, folded = Path(scratch, "original"), Path(scratch, "folded")
    with v1.Session(graph=tf.Graph()) as session, np.errstate(all="ignore"):
        chains = list(map(Chain, range(int(seeds))))
        described = (v1.saved_model.predict_signature_def({"x": each.x}, each.outputs) for each in chains)
        builder = v1.saved_model.Builder(str(original))
        builder.add_meta_graph_and_variables(session, ["serve"], {f"s{at}": each for at, each in enumerate(described)})
        builder.save()
    rewritten = tfacts.load(original).rewrite("fold-batch-norm", "fold-constants")
    rewritten.save(folded)
    print(*rewritten.summary, sep="\n")
    requests = [[each.numbers(batch, *each.x.shape[1:]) for batch in (2, 0)] for each in chains]
    pairs = zip(list(answers(original, chains, requests)), list(answers(folded, chains, requests)), strict=True)
    differences = [(at // 2, *pair) for at, pair in enumerate(pairs) if not is_same(*pair)]
    for seed, before, after in differences:
        print(f"seed {seed} ({chains[seed].kind}):", *f"{after} and not {before}".split())
    return int(bool(differences))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
