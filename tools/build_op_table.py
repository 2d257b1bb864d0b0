"""Rebuild signatures.tsv, registry.tsv and kernels.tsv in tfacts/ops from the installed TensorFlow.

    uv run --group reference tools/build_op_table.py [--check]

The wheel's op registry gives every op's arguments, defaults and statefulness. Its generated C++ headers give the ops
that MLIR models: their operands, results and properties, and whether they are free of effects. Which effects the others
declare is only in compiled code, so tfacts/ops/effects.tsv is not generated.
"""

from __future__ import annotations

import argparse
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tfacts.formats.dtypes import element_type
from tfacts.formats.importer import read_op_def

FOLDER = Path(__file__).resolve().parent.parent / "tfacts" / "ops"
HEADERS = [
    "compiler/mlir/tensorflow/ir/tf_all_ops.h.inc",
    "compiler/mlir/tensorflow/ir/host_runtime/tfrt_ops.h.inc",
    "compiler/mlir/tensorflow/ir/tf_device.h.inc",
    "compiler/mlir/tensorflow/ir/tf_executor.h.inc",
    "compiler/mlir/tensorflow/ir/tf_saved_model.h.inc",
]
Entry = dict[str, Any]


def registry() -> Any:
    from tensorflow.core.framework import op_def_pb2
    from tensorflow.python.client import pywrap_tf_session

    return op_def_pb2.OpList.FromString(pywrap_tf_session.TF_GetBuffer(pywrap_tf_session.TF_GetAllOpList())).op


def registered_ops() -> Iterator[tuple[str, Entry]]:
    def argument(definition: Any) -> str:
        is_list = definition.number_attr or definition.type_list_attr
        return f"{'&' if definition.is_ref else ''}{definition.name}{'*' if is_list else ''}"

    for op in registry():
        operands, results = list(map(argument, op.input_arg)), list(map(argument, op.output_arg))
        yield f"tf.{op.name}", {"operands": operands, "results": results, "stateful": op.is_stateful}


def modelled_ops(header: str) -> Iterator[tuple[str, Entry]]:
    for text in re.split(r"^(?=class \w+GenericAdaptorBase \{)", header, flags=re.MULTILINE)[1:]:
        adaptor, traits, body = re.split(r"^class \w+ : public ::mlir::Op<(.*)$", text, flags=re.MULTILINE)
        groups = re.findall(r"odsIndex_(\w+) = \d+;", body)
        operand_count = adaptor.count("odsIndex_")
        (name,) = re.findall(r'getOperationName\(\) \{\s*return ::llvm::StringLiteral\("([^"]+)"\)', body)
        yield (
            name,
            {
                "operands": _groups(groups[:operand_count], "Operands", traits, body),
                "results": _groups(groups[operand_count:], "Results", traits, body),
                "properties": sorted(re.findall(r"using (\w+)Ty = ", adaptor)),
                "modelled": True,
                "declares_effects": "MemoryEffectOpInterface" in traits,
                "names_results": "getAsmResultNames" in body,
            },
        )


def _groups(names: list[str], kind: str, traits: str, body: str) -> list[str]:
    if not names:  # nameless groups have no accessors, so only the traits tell of them
        return [f"{kind.lower()}*"] if f"Variadic{kind}" in traits else [kind.lower()] * (f"One{kind[:-1]}," in traits)
    single = re.findall(rf"\(\*getODS{kind}\((\d+)\)\.begin\(\)\)", body)
    return [name if str(index) in single else f"{name}*" for index, name in enumerate(names)]


def signatures() -> dict[str, object]:
    import tensorflow

    table = dict(registered_ops())
    include = Path(tensorflow.sysconfig.get_include(), "tensorflow")
    for header in HEADERS:
        for name, entry in modelled_ops((include / header).read_text()):
            registered = table.get(name, {})
            for side in ("operands", "results"):
                entry[side] = [
                    f"&{group}" if f"&{group}" in registered.get(side, ()) else group for group in entry[side]
                ]
            table[name] = registered | entry
    return {name: {key: value for key, value in sorted(entry.items()) if value} for name, entry in table.items()}


def definitions() -> dict[str, object]:
    def without_trailing_defaults(arguments: Any) -> list[Any]:
        return [each[: 4 if each.is_reference else 3 if each.repeats else 2] for each in arguments]

    found = {op.name: read_op_def(op) for op in registry()}
    return {name: [*map(without_trailing_defaults, each[:2]), each.defaults] for name, each in found.items()}


def kernels() -> dict[str, object]:
    """For each op with a CPU kernel, the types that both its definition and some kernel allow."""
    from tensorflow.python.framework.kernels import get_all_registered_kernels

    constraints: dict[str, list[dict[str, Any]]] = {}
    for kernel in get_all_registered_kernels().kernel:
        if kernel.device_type in ("CPU", "DEFAULT") and not kernel.label:
            allowed = {each.name: each.allowed_values.list.type for each in kernel.constraint}
            constraints.setdefault(kernel.op, []).append(allowed)
    table: dict[str, Entry] = {}
    for op in (op for op in registry() if op.name in constraints):
        for attribute in sorted((each for each in op.attr if each.type == "type"), key=lambda each: each.name):
            limits = [set(declared)] if (declared := attribute.allowed_values.list.type) else []
            if all(attribute.name in each for each in constraints[op.name]):
                limits.append({type for each in constraints[op.name] for type in each[attribute.name]})
            if limits:
                types = sorted(set.intersection(*limits))
                table.setdefault(f"tf.{op.name}", {})[attribute.name] = list(map(element_type, types))
    return {**table}


def format_table(table: dict[str, object]) -> str:
    import tensorflow

    lines = [f"# Generated by tools/build_op_table.py from TensorFlow {tensorflow.__version__}."]
    lines += (f"{name}\t{json.dumps(table[name], separators=(',', ':'))}" for name in sorted(table))
    return "\n".join(lines) + "\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--check", action="store_true", help="write nothing; exit 1 if the table is out of date")
    check = parser.parse_args().check
    for name, table in (("signatures", signatures()), ("registry", definitions()), ("kernels", kernels())):
        path = FOLDER / f"{name}.tsv"
        if not check:
            path.write_text(format_table(table))
        elif path.read_text().splitlines()[1:] != format_table(table).splitlines()[1:]:
            print(f"{path} differs from the installed TensorFlow", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
