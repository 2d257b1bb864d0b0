"""Each op by itself: its operands, results, regions, attributes, parent and terminators."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple, TypeAlias

from tfacts.ir.attributes import as_integer, as_sizes, as_string
from tfacts.ir.core import Block, Operation, Value, types_of
from tfacts.ir.entry_points import ASSET, ENTRY_POINT
from tfacts.ir.functions import function_type, visibility
from tfacts.ir.structure import FUNCTIONS, TERMINATORS, data_operands, kind_of
from tfacts.ir.transfers import operand_segments
from tfacts.ir.types import CONTROLS, EXECUTOR_CONTROL, TFG_CONTROL, as_function
from tfacts.ir.verifier.faults import fault
from tfacts.ops import Group, group_sizes, lookup

_Check: TypeAlias = Callable[[Operation], None]

_SOME = -1
_SEGMENTS = ("operandSegmentSizes", "resultSegmentSizes")
_ATTRIBUTE_KINDS: dict[str, Callable[[str], bool]] = {
    "a function type": lambda text: as_function(text) is not None,
    "a positive integer": lambda text: (as_integer(text) or 0) > 0,
    "a string": lambda text: as_string(text) is not None,
    "a symbol": lambda text: text.startswith("@"),
    "a value": lambda text: True,
    "an array": lambda text: text.startswith("["),
    "an index": lambda text: (number := as_integer(text)) is not None and 0 <= number < 10**9,
}


class _Shape(NamedTuple):
    regions: int = 0  # or _SOME
    terminators: tuple[str, ...] = ()  # if given, each region is one block that ends in one of these
    parents: tuple[str, ...] = ()
    attributes: Mapping[str, str] = {}
    least_operands: int = 0
    results: int | None = None
    successors: int = 0

    def check(self, op: Operation) -> None:
        regions, terminators, parents, attributes, least_operands, results, successors = self
        if len(op.regions) != regions and not (regions == _SOME and op.regions):
            raise fault(op, f"needs {'at least 1' if regions == _SOME else regions} region(s)")
        if len(op.successors) != successors:
            raise fault(op, f"needs {successors} successor(s)")
        if least_operands and len(data_operands(op)) < least_operands:
            raise fault(op, f"needs at least {least_operands} operand(s)")
        if results is not None and results != len(op.results):
            raise fault(op, f"needs {results} result(s)")
        if parents and ((parent := op.parent) is None or parent.name not in parents):
            raise fault(op, f"must be directly inside '{parents[0]}'")
        for name in attributes:
            if name not in op.attributes or not _ATTRIBUTE_KINDS[attributes[name]](op.attributes[name]):
                raise fault(op, f"needs {attributes[name]} as its attribute '{name}'")
        for number, region in enumerate(op.regions) if terminators else ():
            terminator = terminators[number if number < len(terminators) else -1]
            if len(region) != 1 or region[0].last is None or region[0].last.name != terminator:
                raise fault(op, f"needs region #{number} to be one block that ends in '{terminator}'")


_FUNCTION = _Shape(1, attributes={"sym_name": "a string", "function_type": "a function type"}, results=0)
_IN_GRAPH = _Shape(parents=("tf_executor.graph",))
_DEVICE_REGION = _Shape(1, ("tf_device.return",))
_SYMBOL = _Shape(attributes={"sym_name": "a string"})
_SHAPES = {
    ASSET: _Shape(parents=("builtin.module",), attributes={"tensor": "a string", "filename": "a string"}),
    ENTRY_POINT: _Shape(parents=("builtin.module",), attributes={"name": "a string", "role": "a string"}),
    "arith.constant": _Shape(attributes={"value": "a value"}, results=1),
    "builtin.module": _Shape(1, results=0),
    "builtin.unrealized_conversion_cast": _Shape(),
    "cf.br": _Shape(successors=1, results=0),
    "cf.cond_br": _Shape(successors=2, least_operands=1, results=0),
    "func.call": _Shape(attributes={"callee": "a symbol"}),
    "func.constant": _Shape(attributes={"value": "a symbol"}, results=1),
    "func.func": _FUNCTION,
    "func.return": _Shape(parents=("func.func",), results=0),
    "tf.CaseRegion": _Shape(_SOME, ("tf.Yield",)),
    "tf.Const": _Shape(attributes={"value": "a value"}),
    "tf.IfRegion": _Shape(2, ("tf.Yield",)),
    "tf.WhileRegion": _Shape(2, ("tf.Yield",)),
    "tf_device.cluster": _DEVICE_REGION,
    "tf_device.launch": _DEVICE_REGION,
    "tf_device.parallel_execute": _DEVICE_REGION._replace(regions=_SOME),
    "tf_device.receive": _Shape(attributes={"key": "a string", "src_host": "a string"}),
    "tf_device.remote_run": _Shape(attributes={"host": "a string", "callee": "a symbol"}),
    "tf_device.replicate": _DEVICE_REGION._replace(attributes={"n": "a positive integer"}),
    "tf_device.return": _Shape(),
    "tf_device.send": _Shape(attributes={"key": "a string", "dst_host": "a string"}),
    "tf_executor.Enter": _IN_GRAPH._replace(attributes={"frame_name": "a string"}),
    "tf_executor.graph": _Shape(1, ("tf_executor.fetch",)),
    "tf_executor.island": _IN_GRAPH._replace(regions=1, terminators=("tf_executor.yield",)),
    "tf_executor.yield": _Shape(parents=("tf_executor.island",)),
    "tf_saved_model.asset": _SYMBOL,
    "tf_saved_model.global_tensor": _SYMBOL,
    "tf_saved_model.session_initializer": _Shape(attributes={"initializers": "an array"}),
    "tfg.condition": _Shape(least_operands=1, results=0),
    "tfg.func": _FUNCTION,
    "tfg.get_result": _Shape(attributes={"name": "a string", "number": "an index"}, least_operands=1, results=1),
    "tfg.graph": _Shape(1, attributes={"version": "a value"}, results=0),
    "tfg.return": _Shape(parents=("tfg.func",), results=0),
    "tfg.yield": _Shape(results=0),
}
_TFG_REGION_SHAPES = {
    "tf.CaseRegion": _Shape(_SOME, ("tfg.yield",), least_operands=1),
    "tf.ForRegion": _Shape(1, ("tfg.yield",), least_operands=3),
    "tf.IfRegion": _Shape(2, ("tfg.yield",), least_operands=1),
    "tf.WhileRegion": _Shape(2, ("tfg.condition", "tfg.yield")),
}


def check_shapes(ops: Iterable[Operation]) -> None:
    # Ops with the same name and numbers of operands and results need their arity checked only once.
    remaining: dict[tuple[str, int, int], Sequence[_Check]] = {}
    for op in ops:
        key = op.name, len(op.operands), len(op.results)
        checks = remaining.get(key)
        if checks is None:
            checks = _checks_of(op.name)
            remaining[key] = [check for check in checks if check is not _check_arity or _has_segments(op.name)]
        for check in checks:
            check(op)
        if op.successors:
            _check_last(op)


def _checks_of(name: str) -> list[_Check]:
    shape = _shape_of(name)
    checks: list[_Check] = [_check_arity] if shape is None else [shape.check, _check_arity]
    if name in TERMINATORS:
        checks.append(_check_last)
    if name.startswith(("tfg.", "tf_executor.")):
        checks.append(_check_controls)
    return [*checks, _FURTHER_CHECKS[name]] if name in _FURTHER_CHECKS else checks


def _shape_of(name: str) -> _Shape | None:
    if name in _SHAPES:
        return _SHAPES[name]
    if name.startswith("tfg."):
        return _TFG_REGION_SHAPES.get(kind_of(name), _Shape())
    if kind_of(name) in _TFG_REGION_SHAPES:  # TensorFlow has no such op, but the analyses treat it as this kind.
        return _TFG_REGION_SHAPES[kind_of(name)]._replace(terminators=("tf.Yield",))
    return _IN_GRAPH if name.startswith("tf_executor.") else None


def _check_last(op: Operation) -> None:
    if op.next is not None:
        raise fault(op, "must be the last op of its block")


def _has_segments(name: str) -> bool:
    info = lookup(name)
    return info is not None and not info.properties.isdisjoint(_SEGMENTS)


def _check_arity(op: Operation) -> None:
    if problem := _arity_problem(op.name, len(op.operands), len(op.results), *map(op.attributes.get, _SEGMENTS)):
        raise fault(op, problem)


@cache
def _arity_problem(name: str, operands: int, results: int, *segments: str | None) -> str | None:
    def problem(side: str, groups: Sequence[Group], count: int, stated: str | None) -> str | None:
        variadic = sum(group.is_variadic for group in groups)
        if f"{side}SegmentSizes" in properties:
            fits = (sizes := as_sizes(stated)) is not None and group_sizes(groups, count, sizes) is not None
            return None if fits else f"needs '{side}SegmentSizes' with {len(groups)} sizes that add up to {count}"
        if count == len(groups) - variadic or (variadic and count > len(groups) - variadic):
            return None
        return f"needs {'at least ' if variadic else ''}{len(groups) - variadic} {side}(s), but has {count}"

    info = lookup(name)
    if info is None or not info.is_modelled:
        return None
    properties = info.properties
    return problem("operand", info.operands, operands, segments[0]) or problem(
        "result", info.results, results, segments[1]
    )


def _check_controls(op: Operation) -> None:
    controls = 0
    for value in op.operands:
        if value.type in CONTROLS:
            controls += 1
        elif controls:
            raise fault(op, "has a data operand after a control operand")
    if op.name == "tf_executor.island" and controls < len(op.operands):
        raise fault(op, "takes only control operands")
    if (not op.results and op.name in _SHAPES) or op.name in ("tf_executor.graph", "tfg.get_result"):
        return
    control = TFG_CONTROL if op.name.startswith("tfg.") else EXECUTOR_CONTROL
    if op.results or control == TFG_CONTROL:
        types = types_of(op.results)
        if not types or types.pop() != control or TFG_CONTROL in types or EXECUTOR_CONTROL in types:
            raise fault(op, f"needs one result of type {control}, as its last")


def _check_single_block(op: Operation) -> None:
    if len(op.regions[0]) != 1 or op.body.arguments:
        raise fault(op, "needs exactly one block, without arguments")


def _check_executor_graph(op: Operation) -> None:
    _check_single_block(op)
    for inner in op.body:
        if not inner.name.startswith("tf_executor.") or inner.name == op.name:
            raise fault(inner, "must be inside an island, not directly in a 'tf_executor.graph'")


def _check_function(op: Operation) -> None:
    blocks, inputs = op.regions[0], list(function_type(op).inputs)
    if (seen := visibility(op)) not in ("public", "private", "nested"):
        raise fault(op, f"has the unknown visibility '{seen}'")
    if op.name == "tfg.func" and (
        len(inputs) % 2 or any((i % 2 == 1) != (t == TFG_CONTROL) for i, t in enumerate(inputs))
    ):
        raise fault(op, "needs a control argument after each data argument")
    if op.name == "func.func" and not blocks and seen == "public":
        raise fault(op, "has no body, so it must be private")
    if blocks and types_of(op.body.arguments) != inputs:
        raise fault(op, "has a body whose arguments differ from its signature")
    for block in blocks:
        _check_ending(op, block)


def _check_ending(function: Operation, block: Block) -> None:
    last, wanted = block.last, function.name.replace(".func", ".return")
    if last is None:
        raise fault(function, f"has an empty block; a block must end in a terminator such as '{wanted}'")
    if last.name == wanted:
        return
    info = lookup(last.name)
    if not (function.name == "func.func" and (last.successors or info is None or not info.is_modelled)):
        raise fault(last, f"ends its block, but is not a terminator such as '{wanted}'")


def _check_replicate(op: Operation) -> None:
    replicas = as_integer(op.attributes["n"]) or 1
    replicated, packed = operand_segments(op)
    if replicated % replicas or len(op.body.arguments) != replicated // replicas + packed:
        raise fault(op, f"needs one block argument for each packed operand, and for each {replicas} replicated ones")


def _check_sink(op: Operation) -> None:
    token: Value = op.operands[0]
    if not isinstance(token.owner, Operation) or token.owner.name != "tf_executor.NextIteration.Source":
        raise fault(op, "needs the token of a 'tf_executor.NextIteration.Source'")


_FURTHER_CHECKS: dict[str, _Check] = {
    **dict.fromkeys(FUNCTIONS, _check_function),
    **dict.fromkeys(("builtin.module", "tfg.graph", "tf_executor.island"), _check_single_block),
    "tf_device.replicate": _check_replicate,
    "tf_executor.graph": _check_executor_graph,
    "tf_executor.NextIteration.Sink": _check_sink,
}
