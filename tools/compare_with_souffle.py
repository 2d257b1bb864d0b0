"""Check that a real Soufflé derives the same rows as the embedded engine, for every relation of the rules.

uv run tools/compare_with_souffle.py MODEL... [--pass 'NAME{option=value}'] [--only TEXT]... [--souffle PATH]

All the rules take Soufflé minutes. --only keeps those of the files whose path has the text, as passes/containers.
"""

from __future__ import annotations

import argparse
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import tfacts
from tfacts.datalog.excerpts import excerpts
from tfacts.datalog.ruleset import built_in_program
from tfacts.support.diagnostics import Source


def differences(model: tfacts.Model, passes: Sequence[str], relations: Sequence[str], souffle: str) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        model.write_facts(folder, passes=passes)
        rules = Path(folder, "rules.dl")
        outputs = [f".output {name}\n" for name in relations]
        (part,) = excerpts([Source(rules.name, rules.read_text())], built_in_program(), relations)
        lines = [line for line in part.text.splitlines(keepends=True) if not line.startswith(".output ")]
        rules.write_text("".join(lines + outputs))
        if subprocess.run([souffle, rules.name], cwd=folder, check=False).returncode:
            sys.exit("Soufflé refused the rules")
        engine = [sys.executable, "-m", "tfacts.datalog", str(rules), "-F", folder, "-D", f"{folder}/embedded"]
        subprocess.run(engine, check=True)
        for name in relations:
            theirs, ours = (
                sorted(Path(folder, part, f"{name}.csv").read_bytes().splitlines()) for part in ("", "embedded")
            )
            if theirs != ours:
                yield f"{name}: Soufflé has {len(theirs)} line(s), the embedded engine {len(ours)}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--pass", dest="passes", action="append", default=[])
    parser.add_argument("--only", action="append")
    parser.add_argument("--souffle", default="souffle")
    options = parser.parse_args()
    souffle = str(Path(shutil.which(options.souffle) or options.souffle).absolute())
    declared = built_in_program().declarations.items()
    relations = [name for name, each in declared if any(text in each.at.source.name for text in options.only or [""])]
    if not relations:
        parser.error("--only matches no file of rules")
    failures = 0
    for path in options.models:
        found = list(differences(tfacts.load(path), options.passes, relations, souffle))
        print(f"{path}: {'; '.join(found) or f'the same rows in {len(relations):,} relations'}", flush=True)
        failures += bool(found)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
