"""Every command gives the same bytes, whatever PYTHONHASHSEED is."""

import json
import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from graphs import MODEL, save

from tfacts.checks.findings import REPORT_FORMATS

ROOT = Path(__file__).parents[2]
RANKER = str(ROOT / "examples/ranker.mlir")

# One process runs all the commands, to keep the test quick.
RUN_ALL = """
import json, sys
from tfacts.cli.commands import application
for arguments in json.load(sys.stdin):
    print("$", *arguments, flush=True)
    status = application(arguments)(arguments, standalone_mode=False)
    assert status in (None, 0) or (status, arguments[0]) == (1, "check"), arguments
"""


def commands(inputs, generate):
    work = {
        "variables": "tfrt-lower-tf-savedmodel{hoist-invariant-ops=true fuse-get-resource-ops=false}",
        "references": "tfrt-convert-ref-variables",
        "nodes": "tfe-legalize-tfg",
        "branches": "tf-resource-op-lifting-cleanup{scope=functions}",
        "islands": "tf-executor-tpu-v1-island-coarsening",
        "stacks": "tf-stack-ops-decomposition{start=requests}",
    }
    for form, chosen in work.items():
        generate(form, 60, inputs / f"{form}.mlir", "backbone")
        yield ["rewrite", f"{inputs}/{form}.mlir", "--pass", chosen]
        yield ["rewrite", f"{inputs}/{form}.mlir", "--pass", chosen, "--explain"]
    model, variables = str(save(inputs / "model", MODEL)), f"{inputs}/variables.mlir"
    for pipeline in ("serving", "tpu"):
        yield ["rewrite", model, "--pipeline", pipeline]
    for format in REPORT_FORMATS:
        for checked in (model, variables):
            yield ["check", checked, "--target", "serving", "--format", format]
    yield ["check", RANKER]
    for format in ("table", "csv", "json"):
        yield ["query", variables, "stays", "--format", format]
    for format in ("text", "json", "dot", "mermaid"):
        for fact in ('read_only("bias")', 'read_only("count")'):
            yield ["why", model, fact, "--full", "--format", format]
    yield ["facts", model, "-o", "facts"]


def outcome(script, seed, folder):
    folder.mkdir()
    environment = os.environ | {"PYTHONHASHSEED": seed}
    done = subprocess.run(
        [sys.executable, "-c", RUN_ALL], input=script, cwd=folder, env=environment, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout, done.stderr, {path.name: path.read_bytes() for path in (folder / "facts").iterdir()}


def test_output_does_not_depend_on_the_hash_seed(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    script = json.dumps(list(commands(tmp_path, import_module("generate").generate))).encode()
    first, *others = (outcome(script, seed, tmp_path / seed) for seed in ("0", "1", "12345"))
    assert all(part in first[0] for part in (b"tf._TfrtGetResource", b"uninitialized-variable", b"is not read-only"))
    assert all(other == first for other in others)
