"""Rebuild the generated tables of tfacts/ops.

    uv run --group reference tools/build_op_table.py [--check]
    uv run --group reference --with pip tools/build_op_table.py --download [RELEASE...]

The installed TensorFlow gives the newest release. The rows of the others, and the ops that TF Serving links, are kept
as they are unless `--download` fetches their wheels, one release at a time. That needs Linux on x86-64.

The op registry gives every op's arguments, attributes and statefulness. The generated C++ headers give the ops that
MLIR models: their operands, results and properties, and whether they are free of effects. Which effects the others
declare is only in compiled code, so tfacts/ops/effects.tsv is not generated.
"""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tfacts.ops.kernels import CONSTANTS_TABLE
from tfacts.ops.releases import releases
from tools.release_tables import Tables, compact
from tools.wheel_registries import read_constant_operands

FOLDER = Path(__file__).resolve().parent.parent / "tfacts" / "ops"
HEADERS = [
    "compiler/mlir/tensorflow/ir/tf_all_ops.h.inc",
    "compiler/mlir/tensorflow/ir/host_runtime/tfrt_ops.h.inc",
    "compiler/mlir/tensorflow/ir/tf_device.h.inc",
    "compiler/mlir/tensorflow/ir/tf_executor.h.inc",
    "compiler/mlir/tensorflow/ir/tf_saved_model.h.inc",
]
Entry = dict[str, Any]


def python_registry() -> Any:
    from tensorflow.core.framework import op_def_pb2
    from tensorflow.python.client import pywrap_tf_session

    return op_def_pb2.OpList.FromString(pywrap_tf_session.TF_GetBuffer(pywrap_tf_session.TF_GetAllOpList())).op


def registered_ops() -> Iterator[tuple[str, Entry]]:
    def argument(definition: Any) -> str:
        is_list = definition.number_attr or definition.type_list_attr
        return f"{'&' if definition.is_ref else ''}{definition.name}{'*' if is_list else ''}"

    for op in python_registry():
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


def main() -> int:
    import tensorflow

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--check", action="store_true", help="write nothing; exit 1 if a table is out of date")
    parser.add_argument("--download", nargs="*", metavar="RELEASE", help="read these releases again; by default, all")
    options = parser.parse_args()
    package, newest = Path(tensorflow.__file__).parent, ".".join(tensorflow.__version__.split(".")[:2])
    tables = Tables()
    for release in () if options.download is None else options.download or releases():
        tables.download(release, package if release == newest else None)
    tables.read_installed(newest, package, python_registry())
    files = tables.files() | {"signatures.tsv": [f"{op}\t{compact(each)}" for op, each in sorted(signatures().items())]}
    constants = read_constant_operands(package, sorted(op.name for op in python_registry()))
    files[CONSTANTS_TABLE] = [f"{op}\t{' '.join(sorted(names))}" for op, names in constants.items()]
    for name, lines in files.items():
        path, text = FOLDER / name, "\n".join(["# Generated by tools/build_op_table.py.", *lines, ""])
        if not options.check:
            path.write_text(text)
        elif path.read_text() != text:
            print(f"{path} differs from the installed TensorFlow", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
