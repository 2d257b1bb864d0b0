"""Fuzzes the MLIR parser, verifier and printer, and the fact exporter, from the MLIR in the tests and examples.

uv run --with atheris tools/fuzz_mlir.py -max_total_time=300

Any other flag of libFuzzer works too. To replay a find, give its file.
"""

from __future__ import annotations

import ast
import random
import re
import sys
import tempfile
import textwrap
from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # the package is imported in functions, so that atheris can instrument it
    from tfacts.ir.core import Module

ROOT = Path(__file__).parent.parent
_NAME = "fuzz.mlir"
_TOKEN = re.compile(r'[%@^#!]?[\w.$]+|"[^"\n]*"|\s+|.')
_ODD_TOKENS = ("0", "-1", "9" * 20, "9" * 5000, "1.0e999", "0x7F", "\\", "é", "\n", "// ", '""', "loc(#a)", "unit")
_ODD_TYPES = ("i1", "tensor<f32>", "tensor<*xi32>", "() -> ()", "!tf_type.tensor", "!tf_type.control")
_ODD_ATTRIBUTES = (
    "unit",
    "-1 : i64",
    "0 : i8",
    '""',
    '"a" : i32',
    "[]",
    "[1 : i32]",
    "[{}]",
    "@f::@g",
    "array<i32: 0, 1>",
)


def check_text(text: str) -> bool:
    """Whether the text is a module. Raises if anything but a result or a located error comes of it."""
    from tfacts import facts
    from tfacts.ir.text import print_module

    module = _read(text)
    printed = module if isinstance(module, str) else print_module(module)
    if "{-#" not in text and "\r" not in text:
        # A comment at the end of a line turns the parser's shortcuts off.
        slow = _read(re.sub(r"(?<=[)>{}])\n", " //\n", text))
        assert isinstance(slow, str) == isinstance(module, str), f"the shortcuts disagree:\n{printed}\n{slow}"
        assert isinstance(slow, str) or print_module(slow) == printed, "the shortcuts disagree"
    if isinstance(module, str):
        assert re.match(rf"{_NAME}:[1-9][0-9]*:[1-9][0-9]*: error: ", module), module
        return False
    assert print_module(module.clone()) == printed
    for generic in (False, True):
        first = print_module(module, generic)
        again = _read(first)
        assert not isinstance(again, str), f"{again}\nin what was printed:\n{first}"
        assert print_module(again, generic) == first, f"this:\n{first}\nprints as:\n{print_module(again, generic)}"
    numbering = facts.Numbering(module)
    for relation in facts.relations():
        list(facts.export(relation, numbering, {}))
    return True


def _read(text: str) -> Module | str:
    """The module, or the error."""
    from tfacts.formats.inputs import text_readers
    from tfacts.support.diagnostics import InputError
    from tfacts.support.files import as_source

    try:
        (read,) = text_readers(as_source(_NAME, text), split=False)
        return read()
    except InputError as error:
        return str(error)


def mutate(text: str, donors: Sequence[str], chance: random.Random) -> str:
    """Change whole tokens, lines or parts of an op, which gets further than changing bytes."""
    if chance.random() < 0.4 and not isinstance(module := _read(text), str):
        return _with_an_odd_op(module, chance)
    split = (lambda each: each.splitlines(keepends=True)) if chance.random() < 0.3 else _TOKEN.findall
    pieces = split(text) or [""]
    place = chance.randrange(len(pieces))
    offered = split(chance.choice([text, chance.choice(donors)])) or [""]
    alike = [each for each in offered if each[:1] == pieces[place][:1]] or offered
    start = chance.randrange(len(offered))
    replacement, length = chance.choice(
        [
            ([], chance.randint(1, 4)),
            ([chance.choice(alike)], 1),
            ([chance.choice(alike)], 1),
            ([chance.choice(_ODD_TOKENS)], chance.randint(0, 1)),
            (offered[start : start + chance.randint(1, 8)], chance.randint(0, 3)),
        ]
    )
    pieces[place : place + length] = replacement
    return "".join(pieces)


def _with_an_odd_op(module: Module, chance: random.Random) -> str:
    """Text that parses, and that only the verifier can refuse."""
    from tfacts.ir.core import Value
    from tfacts.ir.text import print_module

    ops = list(module.root.walk())
    op, other = chance.choice(ops[1:] or ops), chance.choice(ops)
    values = [*op.operands, *op.results, *other.operands, *other.results]
    type = chance.choice([*_ODD_TYPES, *(value.type for value in values)])
    match chance.randrange(6):
        case 0 if values:
            chance.choice(values).type = type
        case 1 if op.block:
            op.results = [*op.results, Value(type, op, len(op.results))]
        case 2 if op.block:
            operands, place = list(op.operands), chance.randint(0, len(op.operands))
            operands[place : place + chance.randint(0, 1)] = other.operands[: chance.randint(0, 1)]
            op.set_operands(operands)
        case 3 if op.block:
            op.name = other.name
        case _:
            name = chance.choice([*op.attributes, *op.attributes, *other.attributes, "a"])
            op.set_attributes({name: chance.choice([None, *_ODD_ATTRIBUTES, *other.attributes.values()])})
    return print_module(module, generic=True)


def _seeds() -> Iterator[str]:
    """Each module of the tests and examples, as it is written and in generic form."""
    from tfacts.ir.text import print_module

    texts = [path.read_text(encoding="utf-8") for path in sorted(ROOT.glob("examples/*.mlir"))]
    for path in sorted(ROOT.glob("tests/**/*.py")):
        nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        strings = (node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
        texts += (textwrap.dedent(string) for string in strings if re.search(r'func\.func|tfg\.\w+ |"\(.* -> ', string))
    aliases = "!f = tensor<f32>\n!i = tensor<i32>\n!b = tensor<i1>\n!h = tensor<!tf_type.resource<tensor<f32>>>\n"
    for text in texts:
        yield text
        if not isinstance(module := _read(aliases + text), str):
            yield from (aliases + text, print_module(module, generic=True, locations=True))


def main() -> None:
    atheris = import_module("atheris")
    with atheris.instrument_imports(include=["tfacts"], enable_loader_override=False):
        seeds = list(_seeds())
        check_text(seeds[0])

    def check_bytes(data: bytes) -> None:
        check_text(data.decode("utf-8", "surrogateescape"))

    def mutate_bytes(data: bytes, most_bytes: int, seed: int) -> bytes:
        if seed % 4 == 0:
            return bytes(atheris.Mutate(data, most_bytes))
        text = mutate(data.decode("utf-8", "surrogateescape"), seeds, random.Random(seed))
        return text.encode("utf-8", "surrogateescape")[:most_bytes]

    with tempfile.TemporaryDirectory() as corpus:
        for number, text in enumerate(seeds):
            Path(corpus, str(number)).write_bytes(text.encode("utf-8", "surrogateescape"))
        is_replay = any(Path(argument).is_file() for argument in sys.argv[1:])
        arguments = [sys.argv[0], "-timeout=10", "-max_len=8000", *sys.argv[1:], *([] if is_replay else [corpus])]
        atheris.Setup(arguments, check_bytes, custom_mutator=mutate_bytes)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
