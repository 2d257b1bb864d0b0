"""Facts of the object graph of a TF2 SavedModel."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING

from tfacts.facts.numbering import Numbering, Row, shared
from tfacts.formats.source import origin_of
from tfacts.ir.functions import data_inputs
from tfacts.ir.serving import is_for_serving

if TYPE_CHECKING:
    from tfacts.formats.messages import Message


@shared
def meta_graph_of(ids: Numbering) -> Message | None:
    """What the model has beside its graph."""
    origin = origin_of(ids.module)
    if origin and origin.meta_graph is not None and is_for_serving(ids.module):
        from tfacts.formats.training import serving_part

        return serving_part(origin.meta_graph, ids.module)
    return origin.meta_graph if origin else None


def objects_of(ids: Numbering, *kinds: str) -> dict[int, Message]:
    """The objects of these kinds, by number."""
    meta_graph = meta_graph_of(ids)
    objects = meta_graph.object_graph_def.nodes if meta_graph else ()
    return {number: each for number, each in enumerate(objects) if each.WhichOneof("kind") in kinds}


def captures(ids: Numbering, wanted: Collection[int]) -> Iterator[tuple[int, int, int]]:
    """Each function that captures one of these objects, the position of that argument, and the object."""
    meta_graph, functions = meta_graph_of(ids), ids.symbols.table(ids.module.root)
    concrete = meta_graph.object_graph_def.concrete_functions if meta_graph and wanted else {}
    for name in sorted(functions.keys() & concrete.keys()):
        bound = concrete[name].bound_inputs
        for position, number in enumerate(bound, len(data_inputs(functions[name])) - len(bound)):
            if number in wanted:
                yield ids.ops[functions[name]], position, number


def object_child(ids: Numbering) -> Iterable[Row]:
    parents = objects_of(ids, "user_object").items()
    return [(number, child.local_name, child.node_id) for number, each in parents for child in each.children]


def object_class(ids: Numbering) -> Iterable[Row]:
    return [(number, each.user_object.identifier) for number, each in objects_of(ids, "user_object").items()]


def object_variable(ids: Numbering) -> Iterable[Row]:
    return [(number, each.variable.name) for number, each in objects_of(ids, "variable").items()]


def object_creator(ids: Numbering) -> Iterable[Row]:
    saved, functions = objects_of(ids, "function"), ids.symbols.table(ids.module.root)
    for number, resource in objects_of(ids, "resource").items():
        for child in resource.children:
            if child.local_name == "_create_resource" and child.node_id in saved:
                names = saved[child.node_id].function.concrete_functions[:1]
                yield from ((number, ids.ops[functions[name]]) for name in names if name in functions)


def captured_object(ids: Numbering) -> Iterable[Row]:
    return captures(ids, objects_of(ids, "resource"))


def captured_variable(ids: Numbering) -> Iterable[Row]:
    return captures(ids, objects_of(ids, "variable"))


def checkpoint_path(ids: Numbering) -> Iterable[Row]:
    if (meta_graph := meta_graph_of(ids)) and (wanted := objects_of(ids, "variable", "resource")):
        from tfacts.formats.object_graph import checkpoint_paths

        paths = checkpoint_paths(meta_graph.object_graph_def.nodes)
        yield from ((number, paths[number]) for number in wanted if number in paths)


def object_path(ids: Numbering) -> Iterable[Row]:
    if (meta_graph := meta_graph_of(ids)) and (wanted := objects_of(ids, "variable", "resource")):
        from tfacts.formats.object_graph import object_paths

        paths = object_paths(meta_graph.object_graph_def.nodes, ids.module.surroundings.folder)
        yield from ((number, *path) for number in wanted if (path := paths.get(number)) and path.text)


TABLES = (
    object_child,
    object_class,
    object_variable,
    object_creator,
    captured_object,
    captured_variable,
    checkpoint_path,
    object_path,
)
