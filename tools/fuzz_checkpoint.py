"""Fuzzes the reader of checkpoints: the index, plain and compressed, its slices, and the data.

uv run --with atheris tools/fuzz_checkpoint.py -max_total_time=300

Any other flag of libFuzzer works too. To replay a find, give its file.
"""

from __future__ import annotations

import sys
import tempfile
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).parent.parent


def main() -> None:
    atheris = import_module("atheris")
    sys.path.append(str(ROOT / "tests"))
    with atheris.instrument_imports(include=["tfacts"], enable_loader_override=False):
        mutated = import_module("mutated_checkpoints")
    with tempfile.TemporaryDirectory() as corpus, tempfile.TemporaryDirectory() as folder:
        for number, seed in enumerate(mutated.seeds()):
            Path(corpus, str(number)).write_bytes(seed)
        is_replay = any(Path(argument).is_file() for argument in sys.argv[1:])
        arguments = [sys.argv[0], "-timeout=10", "-max_len=4000", *sys.argv[1:], *([] if is_replay else [corpus])]
        atheris.Setup(arguments, lambda data: mutated.read_everything(data, Path(folder)))
        atheris.Fuzz()


if __name__ == "__main__":
    main()
