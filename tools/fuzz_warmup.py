"""Fuzzes the reader of warm-up files, and the rules that judge them, from the records of the tests.

uv run --with atheris tools/fuzz_warmup.py -max_total_time=300

Any other flag of libFuzzer works too. To replay a find, give its file.
"""

from __future__ import annotations

import sys
import tempfile
import zlib
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).parent.parent
_CHECKED_ONE_IN = 16  # The rules take far longer than the reader.


def main() -> None:
    atheris = import_module("atheris")
    sys.path += [str(ROOT / "tests"), str(ROOT / "tests/checks")]
    with tempfile.TemporaryDirectory() as scratch:
        folder, corpus = Path(scratch, "model"), Path(scratch, "corpus")
        with atheris.instrument_imports(include=["tfacts"], enable_loader_override=False):
            tfacts, graphs, warmups, tests = map(import_module, ("tfacts", "graphs", "warmups", "test_warmup"))
            reader = import_module("tfacts.formats.warmup")
            model = tfacts.load(graphs.save(folder, graphs.meta_graph(tests.GRAPH, tests.SIGNATURES)))
        file = folder / warmups.WARMUP
        file.parent.mkdir()

        def check_bytes(data: bytes) -> None:
            """Any exception is a find. Checksums hide most changes, so the bytes are also tried as one record."""
            for content in (data, warmups.records(data)):
                file.write_bytes(content)
                warmup = reader.read_warmup(folder, warmups.WARMUP, str)
                if warmup.requests and zlib.crc32(content) % _CHECKED_ONE_IN == 0:
                    model.check()

        corpus.mkdir()
        for number, seed in enumerate([*tests.ALL_KINDS, warmups.records(*tests.ALL_KINDS)]):
            (corpus / str(number)).write_bytes(seed)
        is_replay = any(Path(argument).is_file() for argument in sys.argv[1:])
        arguments = [sys.argv[0], "-timeout=10", "-max_len=2000", *sys.argv[1:], *([] if is_replay else [str(corpus)])]
        atheris.Setup(arguments, check_bytes)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
