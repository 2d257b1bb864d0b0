"""Compare the inferred shapes with those that TensorFlow recorded in `_output_shapes`, on what the signatures run.

uv run tools/compare_with_recorded_shapes.py MODEL... [--values]

Inference runs without the records. The exit status is 1 if it contradicts one.
"""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import tfacts
from tfacts.datalog.analysis import Analysis
from tfacts.facts import Numbering
from tfacts.facts.inferred import inference_of
from tfacts.inference.stated import recorded_shapes
from tfacts.inference.tensors import UNKNOWN, Shape, Tensor, shape_text
from tfacts.ir.attributes import as_array, as_dictionary, format_array, format_dictionary
from tfacts.ir.core import Module, Operation, Value
from tfacts.ir.labels import node_label
from tfacts.ir.structure import data_operands, data_results, kind_of

VERDICTS = CONTRADICTED, LESS_PRECISE, AS_PRECISE, MORE_PRECISE = (
    "contradicted",
    "less precise",
    "as precise",
    "more precise",
)


class Comparison(NamedTuple):
    op: Operation
    recorded: Shape
    inferred: Shape

    @property
    def verdict(self) -> str:
        """A symbol counts as unknown. A shape that gains one size and loses another is less precise."""
        recorded, inferred = self.recorded, self.inferred
        if recorded is None or inferred is None:
            return AS_PRECISE if recorded == inferred else MORE_PRECISE if recorded is None else LESS_PRECISE
        numbers = [size if isinstance(size, int) else None for size in inferred]
        differing = [pair for pair in zip(recorded, numbers, strict=False) if pair[0] != pair[1]]
        if len(recorded) != len(inferred) or any(None not in pair for pair in differing):
            return CONTRADICTED
        return LESS_PRECISE if any(ours is None for _, ours in differing) else MORE_PRECISE if differing else AS_PRECISE


def strip_records(module: Module) -> None:
    for op in Numbering(module).ops:
        changes: dict[str, str | None] = {"_output_shapes": None, "tf._input_shapes": None}
        if "arg_attrs" in op.attributes:
            arguments = map(as_dictionary, as_array(op.attributes["arg_attrs"]))
            kept = ({name: text for name, text in each.items() if name != "tf._output_shapes"} for each in arguments)
            changes["arg_attrs"] = format_array(map(format_dictionary, kept))
        if not changes.keys().isdisjoint(op.attributes):
            op.set_attributes(changes)


def compare(analysis: Analysis) -> dict[Value, Comparison]:
    """This strips the analysis's module of its records."""
    records = {
        value: (op, shape)
        for op, phase in analysis["runs_in"]
        if phase == "request"
        for value, shape in zip(data_results(op), recorded_shapes(op.attributes.get("_output_shapes")), strict=False)
    }
    strip_records(analysis.module)
    tensors: Mapping[Value, Tensor] = inference_of(Numbering(analysis.module)).tensors
    return {value: Comparison(op, shape, tensors.get(value, UNKNOWN).shape) for value, (op, shape) in records.items()}


def first_losses(compared: Mapping[Value, Comparison]) -> Iterator[Comparison]:
    """The values that are less precise, though no operand of their op is."""
    lost = {value for value, each in compared.items() if each.verdict == LESS_PRECISE}
    return (each for value, each in compared.items() if value in lost and lost.isdisjoint(data_operands(each.op)))


def summary(name: str, verdicts: Counter[str], losses: Counter[str]) -> str:
    if not verdicts:
        return f"{name}: no recorded shapes"
    share = (verdicts[AS_PRECISE] + verdicts[MORE_PRECISE]) / verdicts.total()
    counts = ", ".join(f"{verdicts[each]} {each}" for each in VERDICTS)
    places = ", ".join(f"{kind} ({count})" for kind, count in losses.most_common())
    return f"{name}: {counts}; {share:.2%} at least as precise" + (f"; first lost at {places}" if places else "")


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--values", action="store_true", help="also list each value at which precision is first lost")
    options = parser.parse_args(arguments)
    all_verdicts, all_losses = Counter[str](), Counter[str]()
    for path in options.models:
        try:
            analysis = tfacts.load(path)._analysis(())
        except tfacts.InputError as error:
            print(error, file=sys.stderr)
            return 2
        compared = compare(analysis)
        lost = list(first_losses(compared))
        verdicts = Counter(each.verdict for each in compared.values())
        losses = Counter(kind_of(each.op.name).removeprefix("tf.") for each in lost)
        print(summary(path, verdicts, losses), flush=True)
        for each in [each for each in compared.values() if each.verdict == CONTRADICTED] + lost * options.values:
            shapes = f"recorded {shape_text(each.recorded)}, inferred {shape_text(each.inferred)}"
            print(f"  {each.verdict}: {kind_of(each.op.name)} {node_label(each.op, analysis.module)}: {shapes}")
        all_verdicts += verdicts
        all_losses += losses
    print(summary("total", all_verdicts, all_losses))
    return int(all_verdicts[CONTRADICTED] > 0)


if __name__ == "__main__":
    sys.exit(main())
