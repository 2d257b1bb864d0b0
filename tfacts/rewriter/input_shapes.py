"""Fixes the shapes of a module's inputs, by narrowing what it declares of them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tfacts.datalog.analysis import Analysis
from tfacts.datalog.ruleset import Ruleset
from tfacts.inference.entries import starts
from tfacts.inference.stated import static
from tfacts.inference.tensors import Shape, narrowed, shape_text
from tfacts.ir.core import Module, Operation, Value, build, types_of
from tfacts.ir.entry_points import ENTRY_POINT, EntryPoint, TensorSpec, describe_as
from tfacts.ir.function_signatures import input_ports
from tfacts.ir.functions import exported_names, function_type, symbol_name
from tfacts.ir.structure import FUNCTIONS
from tfacts.ir.symbols import Symbols
from tfacts.ir.types import as_tensor, format_shape, shapes_agree, with_shape, without_reference
from tfacts.ir.verifier import verify
from tfacts.support.diagnostics import InputError, suggestion
from tfacts.support.escaping import excerpt
from tfacts.support.shape_syntax import FLAG, Sizes

_MOST_LISTED = 10


class _Input(NamedTuple):
    entry: Operation  # an entry point, a public function, or a graph without entry points
    signatures: Sequence[str]  # the names of the entry
    key: str
    aliases: Sequence[str]  # the names of its tensor
    value: Value | None  # None unless it is a dense tensor of the graph
    declared: Shape


def fix_input_shapes(module: Module, shapes: Mapping[str, Sizes], ruleset: Ruleset) -> Module:
    """Edit the module in place. The result also knows which inputs were fixed."""
    inputs, place = list(_inputs(module)), module.root.location.source.name
    fixed: dict[tuple[Operation, str], tuple[_Input, Sizes]] = {}
    for name, sizes in shapes.items():
        matches = _named(inputs, name, place)
        differ = len({each.declared for each in matches}) > 1
        for each in matches:
            before = fixed[each.entry, each.key][1] if (each.entry, each.key) in fixed else each.declared
            fixed[each.entry, each.key] = each, _narrowed(each, before, sizes, differ, place)
    _fix_arguments([each for each in fixed.values() if each[0].entry.name in FUNCTIONS], module, ruleset)
    for each, sizes in fixed.values():
        if each.entry.name not in FUNCTIONS:
            _fix_feed(each, sizes)
    verify(module)
    named = {
        (name, each.key): [axis for axis in range(len(sizes)) if not each.declared or each.declared[axis] is None]
        for each, sizes in fixed.values()
        for name in each.signatures
    }
    return module._replace(surroundings=module.surroundings._replace(fixed_inputs=named))


def _inputs(module: Module) -> Iterator[_Input]:
    symbols = Symbols()
    for start in starts(module.root):
        declared = {value: given.shape for value, given in start.inputs.items()}
        for op in start.entries if start.role == "signature" else ():
            if op.name in FUNCTIONS:
                names = [*exported_names(op), symbol_name(op)]
                for port in input_ports(op):
                    argument = op.body.arguments[port.position]
                    yield _Input(op, names, port.key, (port.name, f"%{port.name}"), argument, declared.get(argument))
            elif op.name == ENTRY_POINT:
                entry = EntryPoint.of(op)
                for key in dict.fromkeys((*entry.inputs, *entry.feeds)):
                    tensor = entry.feeds.get(key, "")
                    is_part = entry.method is not None and key not in entry.inputs
                    value = None if is_part else symbols.graph_names(op).tensor(tensor)
                    yield _Input(
                        op, [entry.name], key, _spellings(tensor), value, declared.get(value) if value else None
                    )
            else:
                for value, given in start.inputs.items():
                    yield _Input(op, (), given.key, _spellings(given.key), value, given.shape)


def _spellings(tensor: str) -> tuple[str, ...]:
    return tensor.removesuffix(":0"), tensor if ":" in tensor else f"{tensor}:0"


def _named(inputs: Sequence[_Input], name: str, place: str) -> list[_Input]:
    """A key comes before `SIGNATURE:KEY`, and that before the name of a tensor."""
    matches = (
        [each for each in inputs if name == each.key]
        or [each for each in inputs if name.removeprefix("@") in _qualified(each)]
        or [each for each in inputs if name in each.aliases]
    )
    if matches:
        return matches
    keys = list(dict.fromkeys(each.key for each in inputs))
    listed = ", ".join(repr(excerpt(key)) for key in keys[:_MOST_LISTED]) + ", ..." * (len(keys) > _MOST_LISTED)
    hint = suggestion(name, {known for each in inputs for known in (each.key, *each.aliases, *_qualified(each))})
    offer = f"the inputs are {listed}" if keys else "the model has none (beside --output, name them with --input)"
    raise InputError(place, f"{FLAG} names no input: {excerpt(name)!r}; {offer}{hint}")


def _qualified(input: _Input) -> list[str]:
    return [f"{signature}:{key}" for signature in input.signatures for key in (input.key, *input.aliases)]


def _narrowed(input: _Input, declared: Shape, sizes: Sizes, signatures_differ: bool, place: str) -> Sizes:
    what = f"the input {input.key!r}" + "".join(f" of {name!r}" for name in input.signatures[:1])
    hint = f"; to fix it in one signature alone, write SIGNATURE:{input.key}" if signatures_differ else ""
    if input.value is None or as_tensor(input.value.type) is None:
        raise InputError(place, f"{FLAG} cannot fix {what}, which is not a dense tensor of a known dtype{hint}")
    known = static(declared)
    if not shapes_agree(known, sizes):
        problem = f"{FLAG} gives {shape_text(sizes)} to {what}, which has the shape {shape_text(known)}"
        raise InputError(place, problem + hint)
    return static(narrowed(known, sizes)) or ()


def _fix_feed(input: _Input, sizes: Sizes) -> None:
    """A model's signature declares its own shapes. Without one, a placeholder does."""
    value = input.value
    assert value is not None
    assert isinstance(value.owner, Operation)
    entry = EntryPoint.of(input.entry) if input.entry.name == ENTRY_POINT else None
    if entry:
        spec = entry.inputs.get(input.key) or TensorSpec(without_reference(value.type))
        specs = {**entry.inputs, input.key: spec._replace(type=with_shape(spec.type, sizes))}
        describe_as(input.entry, entry._replace(inputs=specs))
    if (entry is None or entry.method is None) and value.owner.name.startswith("tfg.Placeholder"):
        value.type = with_shape(value.type, sizes)
        value.owner.set_attributes({"shape": f"#tf_type.shape<{format_shape(sizes).removesuffix('x')}>"})


def _fix_arguments(fixed: Sequence[tuple[_Input, Sizes]], module: Module, ruleset: Ruleset) -> None:
    if not fixed:
        return
    analysis = Analysis(module, {}, ruleset)
    callers = {function: op for op, function in analysis["refers_to"]}
    exact = set(analysis.members("needs_exact_type"))
    for input, sizes in fixed:
        function, argument = input.entry, input.value
        assert argument is not None
        if function in callers:
            problem = f"{FLAG} cannot fix the input {input.key!r}, since this op also calls its function"
            raise InputError(callers[function].location, problem)
        old, argument.type = argument.type, with_shape(argument.type, sizes)
        if argument in exact and old != argument.type:
            copy = build("tf.Identity", function.location, result_types=[old])
            argument.forward_to(copy.results[0])
            copy.set_operands([argument])
            function.body.insert(copy, before=function.body.first)
        type = function_type(function)._replace(inputs=types_of(function.body.arguments))
        function.set_attributes({"function_type": str(type)})
