"""Check that a real Soufflé derives the same rows as the embedded engine, for every relation of the rules.

uv run tools/compare_with_souffle.py MODEL... [--pass 'NAME{option=value}'] [--souffle PATH]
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
from tfacts.datalog.ruleset import built_in_program


def differences(model: tfacts.Model, passes: Sequence[str], souffle: str) -> Iterator[str]:
    relations = list(built_in_program().declarations)
    with tempfile.TemporaryDirectory() as folder:
        model.write_facts(folder, passes=passes)
        rules = Path(folder, "rules.dl")
        outputs = [f".output {name}\n" for name in relations]
        lines = [line for line in rules.read_text().splitlines(keepends=True) if line not in outputs]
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
    parser.add_argument("--souffle", default="souffle")
    options = parser.parse_args()
    souffle = str(Path(shutil.which(options.souffle) or options.souffle).absolute())
    failures = 0
    for path in options.models:
        found = list(differences(tfacts.load(path), options.passes, souffle))
        print(f"{path}: {'; '.join(found) or 'the same rows'}", flush=True)
        failures += bool(found)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
