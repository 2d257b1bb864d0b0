"""Compares `check` with XLA: `python -m reference_tests.xla [CASE...]`.

Each case is exported as it is, for `--target xla`, and marked with `jit_compile`, for the default checks.
The command lists each miss and false error, and exits with 1 on a false error.
It also tries the operands of `operands.py`.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import tensorflow as tf

import tfacts

from .operands import wrong_operands
from .running import NAMES, export, refusal_when_served, refusal_when_wrapped

_OUTCOMES = {(True, True): "caught", (True, False): "missed", (False, True): "false error", (False, False): "passed"}


def outcome(name: str, folder: Path, is_marked: bool) -> str:
    export(name, folder, is_marked)
    refusal = refusal_when_served(folder) if is_marked else refusal_when_wrapped(folder)
    findings = tfacts.load(folder).check([] if is_marked else ["xla"]).findings
    return _OUTCOMES[bool(refusal), any(each.severity == "error" for each in findings)]


def main(*names: str) -> int:
    tf.get_logger().setLevel("ERROR")
    counts: Counter[tuple[str, str]] = Counter()
    for name in names or NAMES:
        for way in ("whole",) if name.startswith("v1_") else ("whole", "marked"):
            with tempfile.TemporaryDirectory() as folder:
                found = outcome(name, Path(folder, name), way == "marked")
            counts[way, found] += 1
            if found in ("missed", "false error"):
                print(f"{found}: {name}, {way}", flush=True)
    wrong = list(wrong_operands())
    print(*wrong, *(f"{way}: {number} {found}" for (way, found), number in sorted(counts.items())), sep="\n")
    return int(bool(wrong or counts["whole", "false error"] or counts["marked", "false error"]))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
