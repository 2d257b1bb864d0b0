"""The `tf_executor` dialect."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from itertools import islice

from tfacts.ir.attributes import as_integer, is_plain_string
from tfacts.ir.core import Operation, types_of
from tfacts.ir.structure import data_operands, data_results, fill_island, wrapped_op
from tfacts.ir.text.dialects.common import ensure_terminator, terminator
from tfacts.ir.text.parser import Parser
from tfacts.ir.text.printer import Printer, attribute_dictionary, signature
from tfacts.ir.text.scopes import Reference
from tfacts.ir.text.syntax import Syntax
from tfacts.ir.types import EXECUTOR_CONTROL, EXECUTOR_TOKEN, FunctionType

_COUNT = re.compile(r"[0-9]{1,6}(?![0-9])")
_ENTER_ATTRIBUTES = ("frame_name", "parallel_iterations", "is_constant")
_DEFAULT_PARALLEL_ITERATIONS = 10


def _set_operands(parser: Parser, op: Operation, references: Sequence[Reference], types: Sequence[str]) -> None:
    """Operands beyond the written types are control inputs."""
    op.set_operands(parser.resolve(references, [*types, *[EXECUTOR_CONTROL] * (len(references) - len(types))], op))


def _parse_types(
    parser: Parser, op: Operation, references: Sequence[Reference], expand: Callable[[str], FunctionType]
) -> None:
    """`: type attributes`, where the type is the whole signature or one from which `expand` gives it."""
    parser.expect(":")
    if parser.at("("):
        inputs, results = parser.function_type()
    else:
        inputs, results = expand(parser.type())
        results = [*results, EXECUTOR_CONTROL] if results else []
    _set_operands(parser, op, references, inputs)
    op.create_results(results)
    op.attributes = {**parser.optional_dictionary(), **op.attributes}


def _is_short(op: Operation, expand: Callable[[str], FunctionType], type: str) -> bool:
    """Whether all of the op's types follow from one, so that the short form can be printed."""
    (inputs, results), values = expand(type), data_results(op)
    if type.startswith("(") or inputs != types_of(data_operands(op)) or len(results) != len(values):
        return False
    # TensorFlow prints these short whatever their further results are, which does no harm if those are not used.
    is_loose = op.name in ("tf_executor.Merge", "tf_executor._SwitchN")
    return all(value.type == each or (is_loose and not value.uses) for value, each in zip(values, results, strict=True))


def _format_types(op: Operation, expand: Callable[[str], FunctionType]) -> str:
    return op.results[0].type if _is_short(op, expand, op.results[0].type) else signature(op)


def _node(expand: Callable[[str], FunctionType]) -> Syntax:
    """The form `operands : type attributes`."""

    def parse_node(parser: Parser, op: Operation) -> None:
        _parse_types(parser, op, parser.references(), expand)

    def print_node(printer: Printer, op: Operation) -> str:
        operands = f" {printer.values(op.operands)}" if op.operands else ""
        return f"{operands} : {_format_types(op, expand)}{attribute_dictionary(op)}"

    return Syntax(parse_node, print_node)


def _same_type(type: str) -> FunctionType:
    return FunctionType([type], [type])


def _switch_n_type(count: int) -> Callable[[str], FunctionType]:
    return lambda type: FunctionType([type, "tensor<i32>"], [type] * count)


def _sink_type(type: str) -> FunctionType:
    return FunctionType([EXECUTOR_TOKEN, type], [])


def _graph_fits(op: Operation) -> bool:
    return op.body.last is not None and types_of(data_operands(op.body.last)) == types_of(op.results)


def _island_fits(op: Operation) -> bool:
    ending = op.body.last
    return ending is not None and types_of(ending.operands) == types_of(op.results[:-1])


def _parse_graph(parser: Parser, op: Operation) -> None:
    parser.region(op, needs_block=True)
    op.create_results(types_of(data_operands(ensure_terminator(op.body, "tf_executor.fetch", op))))
    op.attributes = parser.optional_dictionary()


def _print_graph(printer: Printer, op: Operation) -> str:
    return f" {printer.region(op, op.regions[0])}{attribute_dictionary(op)}"


def _parse_island(parser: Parser, op: Operation) -> None:
    controls = parser.enclosed("()", parser.reference) if parser.at("(") else []
    if parser.keyword("wraps"):
        inner = parser.generic_operation()
        op.location = inner.location
        fill_island(op, inner)
    else:
        parser.region(op, needs_block=True)
    _set_operands(parser, op, controls, [])
    op.create_results([*types_of(ensure_terminator(op.body, "tf_executor.yield", op).operands), EXECUTOR_CONTROL])
    op.attributes = parser.optional_dictionary()


def _share_location(island: Operation) -> None:
    """Only an island at one location with its op prints as `wraps`. A generic dump without locations has lost that."""
    ops = list(islice(island.walk(), 4))
    if len(ops) == 3 and not any(op.location.annotation for op in ops):
        island.location = ops[2].location = ops[1].location


def _print_island(printer: Printer, op: Operation) -> str:
    controls = f"({printer.values(op.operands)})" if op.operands else ""
    inner = wrapped_op(op)
    agree = printer.have_one_location
    if inner and inner.next and not op.attributes and agree(op, inner) and agree(op, inner.next):
        return f"{controls} wraps {printer.generic_operation(inner)}"
    return controls + _print_graph(printer, op)


def _parse_switch_n(parser: Parser, op: Operation) -> None:
    references = parser.references()
    parser.expect_keyword("of")
    count = int(parser.require(_COUNT, "the number of outputs")[0])
    parser.allow_results(count, op)
    references += parser.enclosed("()", parser.reference) if parser.at("(") else []
    op.attributes = {"num_outs": f"{count} : i64"}
    _parse_types(parser, op, references, _switch_n_type(count))


def _print_switch_n(printer: Printer, op: Operation) -> str:
    controls = f" ({printer.values(op.operands[2:])})" if op.operands[2:] else ""
    header = f" {printer.values(op.operands[:2])} of {len(op.results) - 1}{controls}"
    return f"{header} : {op.results[0].type}{attribute_dictionary(op, ['num_outs'])}"


def _parse_enter(parser: Parser, op: Operation) -> None:
    references = parser.references()
    parser.expect_keyword("frame")
    frame, iterations = parser.string(), _DEFAULT_PARALLEL_ITERATIONS
    if parser.keyword("parallel_iterations"):
        iterations = int(parser.require(_COUNT, "a number")[0])
    is_constant = "true" if parser.keyword("constant") else "false"
    op.attributes = {"frame_name": frame, "parallel_iterations": f"{iterations} : i64", "is_constant": is_constant}
    _parse_types(parser, op, references, _same_type)


def _print_enter(printer: Printer, op: Operation) -> str:
    text = f" {printer.values(op.operands)} frame {op.attributes['frame_name']}"
    iterations = as_integer(op.attributes.get("parallel_iterations"))
    if iterations not in (None, _DEFAULT_PARALLEL_ITERATIONS):
        text += f" parallel_iterations {iterations}"
    if op.attributes.get("is_constant") == "true":
        text += " constant "
    return f"{text} : {_format_types(op, _same_type)}{attribute_dictionary(op, _ENTER_ATTRIBUTES)}"


def _enter_fits(op: Operation) -> bool:
    iterations = as_integer(op.attributes.get("parallel_iterations")) or 0
    return is_plain_string(op.attributes["frame_name"]) and _COUNT.fullmatch(str(iterations)) is not None


def _parse_sink(parser: Parser, op: Operation) -> None:
    references = parser.enclosed("[]", parser.reference) + parser.references()
    _parse_types(parser, op, references, _sink_type)


def _print_sink(printer: Printer, op: Operation) -> str:
    token, *rest = op.operands
    return f"[{printer.value(token)}] {printer.values(rest)} : {rest[0].type}{attribute_dictionary(op)}"


def _parse_trigger(parser: Parser, op: Operation) -> None:
    # Without operands, a `%` on the next line starts the next op.
    is_same_line = "\n" not in parser.text[parser.token_end : parser.position]
    _set_operands(parser, op, parser.references() if is_same_line else [], [])
    op.create_results([EXECUTOR_CONTROL])
    op.attributes = parser.optional_dictionary()


def _print_trigger(printer: Printer, op: Operation) -> str:
    return f" {printer.values(op.operands)}{attribute_dictionary(op)}"


OPS = {
    "tf_executor.graph": Syntax(_parse_graph, _print_graph, fits=_graph_fits),
    "tf_executor.island": Syntax(_parse_island, _print_island, after_generic=_share_location, fits=_island_fits),
    "tf_executor.fetch": terminator(attributes_first=False),
    "tf_executor.yield": terminator(attributes_first=False),
    "tf_executor.Switch": _node(lambda type: FunctionType([type, "tensor<i1>"], [type, type])),
    "tf_executor._SwitchN": Syntax(
        _parse_switch_n,
        _print_switch_n,
        fits=lambda op: _is_short(op, _switch_n_type(len(op.results) - 1), op.results[0].type),
    ),
    "tf_executor.Merge": _node(lambda type: FunctionType([type, type], [type, "tensor<i32>"])),
    "tf_executor.Enter": Syntax(_parse_enter, _print_enter, fits=_enter_fits),
    "tf_executor.Exit": _node(_same_type),
    "tf_executor.LoopCond": _node(_same_type),
    "tf_executor.NextIteration.Source": _node(lambda type: FunctionType([], [type, EXECUTOR_TOKEN])),
    "tf_executor.NextIteration.Sink": Syntax(
        _parse_sink, _print_sink, fits=lambda op: _is_short(op, _sink_type, op.operands[1].type)
    ),
    "tf_executor.ControlTrigger": Syntax(_parse_trigger, _print_trigger, fits=lambda op: not data_operands(op)),
}
