"""Small graphs whose signatures declare shapes, for the checks of shapes and ids."""

from math import prod

from checkpoints import write
from graphs import FLOAT, INT, const, floats, meta_graph, node, save, signature

import tfacts


def weights(name, *sizes):
    """No two elements are equal, so Grappler would simplify nothing."""
    return const(name, f"float_val: {list(range(2, 2 + prod(sizes)))}", shape=sizes)


def integers(name, *values, dtype="INT32", shape=None):
    field = "int_val" if dtype == "INT32" else "int64_val"
    return const(name, f"{field}: {list(values)}", dtype, [len(values)] if shape is None else shape)


def reshape(name, source, *sizes):
    return integers(f"{name}/shape", *sizes) + floats(name, "Reshape", source, f"{name}/shape", Tshape=INT)


def gather(name, source, indices, dtype=INT):
    return node(name, "Gather", source, indices, Tparams=FLOAT, Tindices=dtype)


def serving(x=(-1, 4), y=None, dtype="FLOAT", name="serving_default", fetch="y"):
    return signature(name, {"x": ("x:0", dtype, x)}, {"y": (f"{fetch}:0", "FLOAT", y)})


def loud_findings(folder, graph, rest, files=None, dtype="FLOAT", **options):
    """The errors and warnings of a model with the input `x`."""
    text = meta_graph(node("x", "Placeholder", dtype=f"type: DT_{dtype}") + graph, rest)
    report = tfacts.load(write(save(folder, text), files or {}), **options).check()
    return [each for each in report.findings if each.severity != "note"]


def summary(findings):
    return [(each.severity, each.rule, each.cause, *each.subjects) for each in findings]
