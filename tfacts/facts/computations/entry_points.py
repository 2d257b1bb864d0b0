"""Where the expansion of each entry point starts, and what loading does to each resource."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence

from tfacts.facts import symbols
from tfacts.facts.computations import effects, spelling
from tfacts.facts.computations.effects import has_trait
from tfacts.facts.computations.expansion import Expansion
from tfacts.facts.computations.library import Library, is_plain, returned
from tfacts.facts.computations.terms import Budget, Frame, Loading, Roots, Slot, Term, literal, reach, resolve
from tfacts.facts.computations.vocabularies import leave_out_vocabularies
from tfacts.facts.graph_entries import asset, entries_of
from tfacts.facts.numbering import Numbering
from tfacts.facts.objects import meta_graph_of
from tfacts.formats.meta_graphs import entry_key
from tfacts.formats.tensors import format_elements, tensor_type
from tfacts.ir.attributes import as_string, symbol_paths
from tfacts.ir.core import Operation, Value
from tfacts.ir.entry_points import EntryPoint, GraphNames
from tfacts.ir.function_signatures import input_ports, output_ports
from tfacts.ir.functions import argument_attributes, exported_names, symbol_name, visibility
from tfacts.ir.graph_nodes import name_of
from tfacts.ir.structure import FUNCTIONS, data_results, is_terminator
from tfacts.ir.types import CONTROLS, element_type


class EntryPoints:
    def __init__(self, ids: Numbering, budget: Budget) -> None:
        self._ids = ids
        self._budget = budget
        self._library = Library(ids)
        values = list(ids.values)
        self._assets = {values[int(number)]: str(filename) for number, filename in asset(ids)}
        listed = {number for (number,) in symbols.initializer(ids)}
        self._functions = {op: number for op, number in ids.named(FUNCTIONS.__contains__) if op.regions[0]}
        self._initializers = {
            op: None for op, number in self._functions.items() if number in listed or _runs_at_load(op)
        }

    def requests(self) -> Iterator[tuple[int, Roots]]:
        entries = entries_of(self._ids)
        for number, entry, names in sorted(entries, key=lambda each: each[1].name):
            if entry.role == "signature":
                yield number, self._of_entry(entry, names)
        entered = {names.graph for _, _, names in entries}
        for graph, number in self._ids.by_name.get("tfg.graph", {}).items():
            if graph not in entered:
                yield number, self._of_whole_graph(graph)
        for function, number in self._functions.items():
            if function not in self._initializers and (visibility(function) == "public" or exported_names(function)):
                yield number, self._of_function(function)

    def loading(self) -> Loading:
        roots = [self._of_entry(entry, names) for _, entry, names in entries_of(self._ids) if entry.role != "signature"]
        roots += map(self._of_function, self._initializers)
        steps: dict[Hashable, list[Term]] = {}
        starts = (term for each in roots for term in each.all())
        for term in list(reach(starts, self._budget, through_ops=True)):
            if term.op and effects.orders_others(term.op):
                for state in self._filled_by(term, term.op):
                    steps.setdefault(state, []).append(term)
        return steps

    def _filled_by(self, step: Term, op: Operation) -> Iterable[Hashable]:
        operands = [resolve(each, self._budget)[0] for each in step.operands]
        states = dict.fromkeys(each.state for each in operands if each.state is not None)
        is_restored = [each.slot is not None and each.slot.role == "stored" for each in operands[1:]]
        if states and is_restored and all(is_restored) and (has_trait(op, "assigns") or has_trait(op, "imports-table")):
            # The checkpoint's checksums speak for this step.
            step.label, step.operands = None, ()
            return ()
        return states or ([None] if effects.may_reach_any_state(op) else [])

    def _roots(self, expansion: Expansion, outputs: Sequence[tuple[str, Term]], targets: Sequence[Term]) -> Roots:
        expansion.finish()
        roots = Roots(outputs, targets, expansion.strays)
        leave_out_vocabularies(roots, self._budget)
        return roots

    def _of_entry(self, entry: EntryPoint, names: GraphNames) -> Roots:
        expansion, frame = Expansion(self._library, self._budget, restores=entry.role == "restore"), Frame()
        self._budget.spend(len(self._assets))
        for value, filename in self._assets.items():
            _feed(frame, value, literal("asset", Slot("asset", filename, value)))
        defaults = self._defaults(entry)
        for key, name in sorted(entry.feeds.items()):
            if fed := names.tensor(name):
                _feed(frame, fed, _input(key, fed, defaults.get(key, "")))

        def term(found: Value | Operation | None) -> Term:
            return expansion.term(frame, found) if found else literal("missing")

        outputs = [(key, term(names.tensor(name))) for key, name in entry.fetches.items()]
        return self._roots(expansion, outputs, [term(names.node(name)) for name in entry.targets])

    def _defaults(self, entry: EntryPoint) -> dict[str, str]:
        meta_graph = meta_graph_of(self._ids)
        if meta_graph is None or entry.name not in meta_graph.signature_def:
            return {}
        defaults = meta_graph.signature_def[entry.name].defaults
        return {entry_key(key): f"{format_elements(defaults[key])} {tensor_type(defaults[key])}" for key in defaults}

    def _of_whole_graph(self, graph: Operation) -> Roots:
        """Its placeholders are its inputs, and the nodes that nothing uses are its outputs."""
        expansion, frame = Expansion(self._library, self._budget), Frame()
        nodes = [op for op in graph.body if not is_terminator(op)]
        for op in nodes:
            for value in data_results(op) if has_trait(op, "placeholder") else ():
                _feed(frame, value, _input(name_of(op), value))
        used = {value.owner for op in nodes for value in op.operands}
        outputs = [(name_of(op), expansion.term(frame, op)) for op in nodes if op not in used]
        return self._roots(expansion, outputs, [expansion.term(frame, op) for op in nodes])

    def _of_function(self, function: Operation) -> Roots:
        is_restore = as_string(function.attributes.get("tf_saved_model.initializer_type")) == "restore_op"
        expansion = Expansion(self._library, self._budget, restores=is_restore)
        frame = Frame([Term("compiled")] if spelling.is_compiled(function) else [])
        keys = {port.position: port.key for port in input_ports(function)}
        for value, attributes in zip(function.body.arguments, argument_attributes(function), strict=False):
            if value.type not in CONTROLS:
                frame.terms[value] = self._parameter(
                    function, keys.get(value.index, f"arg{value.index}"), value, attributes
                )
        if not is_plain(function):
            return self._roots(expansion, [("", expansion.term(frame, function.body))], [])
        results = zip(output_ports(function), returned(function), strict=False)
        outputs = [(port.key, expansion.term(frame, value)) for port, value in results]
        return self._roots(expansion, outputs, expansion.ending(frame, function.body))

    def _parameter(self, function: Operation, key: str, value: Value, attributes: dict[str, str]) -> Term:
        paths = symbol_paths(attributes.get("tf_saved_model.bound_input", ""))
        bound = self._ids.symbols.resolve(function, paths[0]) if paths else None
        if bound and bound.name == "tf_saved_model.asset":
            return literal("asset", Slot("asset", symbol_name(bound), value))
        if (name := symbol_name(bound) if bound else as_string(attributes.get("tf.resource_name"))) is None:
            return _input(key, value)
        term = literal("bound", Slot("state", name, value, value.type))
        term.state = name
        return term


def _runs_at_load(function: Operation) -> bool:
    return "tf_saved_model.initializer_type" in function.attributes or symbol_name(function) == "_tfrt_resource_init"


def _input(key: str, value: Value, default: str = "") -> Term:
    return literal(f"input {element_type(value.type)} {default}", Slot("input", key))


def _feed(frame: Frame, value: Value, term: Term) -> None:
    frame.terms[value] = term
    if isinstance(value.owner, Operation) and has_trait(value.owner, "placeholder"):
        frame.terms[value.owner] = term  # It does not run, even for a control edge.
