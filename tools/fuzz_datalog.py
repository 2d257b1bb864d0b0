"""Fuzzes the Datalog parser, checker and engine. Every outcome must be a result or an error with a place.

uv run --with atheris tools/fuzz_datalog.py [CORPUS_FOLDER] -max_total_time=120

The flags are libFuzzer's. A find is saved as `crash-*` or `timeout-*`; name that file to repeat it.
"""

import os
import random
import sys
import tempfile
from pathlib import Path

import atheris  # type: ignore[import-untyped]

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

with atheris.instrument_imports(include=["tfacts"]):
    from datalog.engine.mutated_programs import PROGRAMS, check_outcome, mutated  # type: ignore[import-not-found]

    from tfacts.support.files import decode


def mutate(data: bytes, largest: int, seed: int) -> bytes:
    """Changed bytes seldom get past the parser, so most changes are to whole tokens."""
    if seed % 4 == 0:
        return bytes(atheris.Mutate(data, largest))
    text: str = mutated(decode(data, "fuzz.dl", "replace"), random.Random(seed))
    return text.encode("utf-8", "surrogateescape")[:largest]


if __name__ == "__main__":
    os.environ["TFACTS_MAX_ROWS"] = "300"
    with tempfile.TemporaryDirectory() as seeds:
        for number, text in enumerate(PROGRAMS):
            Path(seeds, f"{number}.dl").write_text(text, encoding="utf-8")
        is_repeat = any(Path(argument).is_file() for argument in sys.argv[1:])
        arguments = [sys.argv[0], "-timeout=10", "-max_len=2000", *sys.argv[1:], *([] if is_repeat else [seeds])]
        atheris.Setup(arguments, check_outcome, custom_mutator=mutate)
        atheris.Fuzz()
