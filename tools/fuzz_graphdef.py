"""Fuzzes the importer and the writer of SavedModels and GraphDefs, binary and text, from the models of the tests.

uv run --with atheris tools/fuzz_graphdef.py -max_total_time=300

Any other flag of libFuzzer works too. To replay a find, give its file.
"""

from __future__ import annotations

import random
import sys
import tempfile
from contextlib import suppress
from difflib import unified_diff
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).parent.parent
_NAME = "fuzz.pb"


def check_bytes(data: bytes) -> None:
    """Raises if anything but a result or a located error comes of it, or if writing changes the message."""
    from tfacts import TfactsError, facts, parse
    from tfacts.datalog.ruleset import built_in_program
    from tfacts.formats.inputs import Content, Selection, module_readers
    from tfacts.formats.source import origin_of
    from tfacts.formats.writer import export_message
    from tfacts.ir.text import print_module
    from tfacts.ir.verifier import verify

    try:
        (read,) = module_readers(Content(_NAME, data), Selection(), split=False)
        module = read()
        numbering = facts.Numbering(module)
        for relation in sorted(built_in_program().inputs):
            list(facts.export(relation, numbering, {}))
        if (origin := origin_of(module)) is None:
            return
        try:
            verify(module)
        except TfactsError as error:
            raise AssertionError("the importer made a malformed module") from error
        verify(module._replace(is_imported=False))  # The text of a call that does not fit its function is refused.
        text = print_module(module)
        written = export_message(module, origin.kind)
    except TfactsError as error:
        assert str(error).startswith(_NAME), error
        return
    functions = origin.graph.library.function
    if len({each.signature.name for each in functions}) < len(functions):  # Equal copies of a function become one.
        return
    assert written == origin.message, "".join(unified_diff(_lines(origin.message), _lines(written)))
    assert parse(text).to_mlir() == text


def _lines(message: object) -> list[str]:
    return str(message).splitlines(keepends=True)


def main() -> None:
    atheris = import_module("atheris")
    sys.path += [str(ROOT / "tests"), str(ROOT / "tests/formats")]
    with atheris.instrument_imports(include=["tfacts"], enable_loader_override=False):
        graphs, mutated = import_module("graphs"), import_module("test_mutated_models")
        odd = graphs.const("c", shape=[2]) + import_module("test_round_trip").EVERY_ATTRIBUTE
        seeds = [mutated.SEED, graphs.binary(odd, "GraphDef"), odd.encode(), graphs.MODEL.encode()]
        seeds.append((ROOT / "examples/sentiment/saved_model.pbtxt").read_bytes())
        for seed in seeds:
            check_bytes(seed)

    def mutate(data: bytes, most_bytes: int, seed: int) -> bytes:
        """A changed byte mostly breaks the encoding, so half of the changes are made to fields."""
        from tfacts import InputError
        from tfacts.formats.reader import parse_binary

        if seed % 2:
            with suppress(InputError, UnicodeDecodeError):  # some maps may have a key that protobuf cannot look up
                message = parse_binary(_NAME, data)
                mutated.mutate(message, random.Random(seed))
                return bytes(message.SerializeToString()[:most_bytes])
        return bytes(atheris.Mutate(data, most_bytes))

    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(seeds):
            Path(corpus, str(number)).write_bytes(seed)
        is_replay = any(Path(argument).is_file() for argument in sys.argv[1:])
        arguments = [sys.argv[0], "-timeout=10", "-max_len=8000", *sys.argv[1:], *([] if is_replay else [corpus])]
        atheris.Setup(arguments, check_bytes, custom_mutator=mutate)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
