"""The `tf_device` dialect. Most of its ops have only the generic form."""

from __future__ import annotations

from tfacts.ir.attributes import as_integer, format_sizes, symbol_paths
from tfacts.ir.core import Operation, types_of
from tfacts.ir.text.dialects.common import ensure_terminator, terminator
from tfacts.ir.text.dialects.func import parse_call
from tfacts.ir.text.parser import Argument, Parser
from tfacts.ir.text.printer import Printer, attribute_dictionary, signature
from tfacts.ir.text.scopes import Reference
from tfacts.ir.text.syntax import Syntax
from tfacts.ir.transfers import replicated_operands

_MOST_REPLICAS = 1 << 20


def _parse_replicate(parser: Parser, op: Operation) -> None:
    replicated: list[tuple[list[Reference], Argument]] = []
    packed: list[tuple[list[Reference], Argument]] = []

    def parse_input() -> None:
        is_list = parser.at("[")
        references = parser.enclosed("[]", parser.reference) if is_list else [parser.reference()]
        parser.expect_keyword("as")
        (replicated if is_list else packed).append((references, parser.argument()))

    if parser.at("("):
        parser.enclosed("()", parse_input)
    sizes = format_sizes([sum(len(references) for references, _ in replicated), len(packed)])
    op.attributes = parser.optional_dictionary() | {"operandSegmentSizes": sizes}
    replicas = as_integer(op.attributes.get("n")) or 0
    if not 0 < replicas <= _MOST_REPLICAS or any(len(references) != replicas for references, _ in replicated):
        raise parser.error("'n' must be the number of replicas, and the length of each list", op.location.offset)
    inputs = replicated + packed
    parser.region(op, [argument for _, argument in inputs], needs_block=True)
    references = [reference for references, _ in inputs for reference in references]
    op.set_operands(parser.resolve(references, [each.type for group, each in inputs for _ in group], op))
    returned = ensure_terminator(op.body, "tf_device.return", op).operands
    parser.allow_results(len(returned) * replicas, op)
    op.create_results(value.type for value in returned for _ in range(replicas))


def _print_replicate(printer: Printer, op: Operation) -> str:
    inputs = []
    for argument, (indices, is_packed) in zip(op.body.arguments, replicated_operands(op), strict=True):
        values = printer.values(op.operands[index] for index in indices)
        inputs.append(f"{values if is_packed else f'[{values}]'} as {printer.value(argument)}: {argument.type}")
    header = (f"({', '.join(inputs)})" if inputs else "") + attribute_dictionary(op, ["operandSegmentSizes"])
    return f"{header} {printer.region(op, op.regions[0], entry_header=False)}"


def _has_one_type_for_all_replicas(op: Operation) -> bool:
    replicas, returned = as_integer(op.attributes["n"]) or 0, op.body.last.operands if op.body.last else ()
    groups = zip(op.body.arguments, replicated_operands(op), strict=True)
    return (
        replicas <= _MOST_REPLICAS
        and types_of(op.operands) == [argument.type for argument, (indices, _) in groups for _ in indices]
        and types_of(op.results) == [value.type for value in returned for _ in range(replicas)]
    )


def _parse_send(parser: Parser, op: Operation) -> None:
    value = parser.reference()
    op.attributes = {"key": parser.string(), "dst_host": parser.string()} | parser.optional_dictionary()
    parser.expect(":")
    op.set_operands(parser.resolve([value], [parser.type()], op))


def _print_send(printer: Printer, op: Operation) -> str:
    (value,) = op.operands
    return f" {printer.value(value)} {_key_and_host(op, 'dst_host')} : {value.type}"


def _parse_receive(parser: Parser, op: Operation) -> None:
    op.attributes = {"key": parser.string(), "src_host": parser.string()} | parser.optional_dictionary()
    parser.expect(":")
    op.create_results([parser.type()])


def _print_receive(printer: Printer, op: Operation) -> str:
    return f" {_key_and_host(op, 'src_host')} : {op.results[0].type}"


def _key_and_host(op: Operation, host: str) -> str:
    return f"{op.attributes['key']} {op.attributes[host]}{attribute_dictionary(op, ['key', host])}"


def _parse_remote_run(parser: Parser, op: Operation) -> None:
    host = parser.string()
    parse_call(parser, op)
    op.attributes = {"host": host, **op.attributes}


def _print_remote_run(printer: Printer, op: Operation) -> str:
    call = f"{op.attributes['host']} {op.attributes['callee']}({printer.values(op.operands)})"
    return f" {call}{attribute_dictionary(op, ['host', 'callee'])} : {signature(op)}"


def _has_plain_attributes(op: Operation) -> bool:
    """Whether the custom form can print the op: it cannot show a typed string or a nested symbol."""
    strings = (op.attributes.get(name, '""') for name in ("key", "host", "src_host", "dst_host"))
    paths = symbol_paths(op.attributes.get("callee", ""))
    return all(text.endswith('"') for text in strings) and all(len(path) == 1 for path in paths)


OPS = {
    "tf_device.receive": Syntax(_parse_receive, _print_receive, fits=_has_plain_attributes),
    "tf_device.remote_run": Syntax(_parse_remote_run, _print_remote_run, fits=_has_plain_attributes),
    "tf_device.replicate": Syntax(_parse_replicate, _print_replicate, fits=_has_one_type_for_all_replicas),
    "tf_device.return": terminator(attributes_first=True),
    "tf_device.send": Syntax(_parse_send, _print_send, fits=_has_plain_attributes),
}
