"""Facts of the server that a model is judged by: its release, and the ops and kernels that it has."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from tfacts.facts.numbering import Numbering, Row
from tfacts.ir.functions import symbol_name
from tfacts.ir.structure import FUNCTIONS, node_name
from tfacts.ops import lookup
from tfacts.ops.kernels import KERNEL_TABLES, kernels
from tfacts.ops.registry import Attribute, OpDef, is_linked, release_op_def
from tfacts.ops.releases import graph_versions, releases


def release_of(ids: Numbering) -> str:
    return ids.module.server.tf_version or releases()[-1]


def op_types(ids: Numbering) -> list[str]:
    names = dict.fromkeys(map(node_name, ids.by_name))
    return [name.removeprefix("tf.") for name in names if name.startswith("tf.")]


def _function_names(ids: Numbering) -> dict[str, None]:
    return dict.fromkeys(symbol_name(op) for op, _ in ids.named(FUNCTIONS.__contains__))


def _is_stock(op_type: str, release: str) -> bool:
    return release_op_def(op_type, release) is not None or is_linked(op_type, release)


def _definitions(ids: Numbering) -> Iterator[tuple[str, OpDef]]:
    return ((name, found) for name in op_types(ids) if (found := release_op_def(name, release_of(ids))))


def _attributes(ids: Numbering) -> Iterator[tuple[str, str, Attribute]]:
    return ((op_type, *each) for op_type, definition in _definitions(ids) for each in definition.attributes.items())


def server_release(ids: Numbering) -> Iterable[Row]:
    return [(release_of(ids),)]


def server_graph_version(ids: Numbering) -> Iterable[Row]:
    return [(graph_versions()[release_of(ids)],)]


def server_op(ids: Numbering) -> Iterable[Row]:
    release, declared = release_of(ids), ids.module.server.custom_ops
    names = [*op_types(ids), *_function_names(ids)]
    return dict.fromkeys(
        [*((name,) for name in names if name in declared or _is_stock(name, release)), *declared_op(ids)]
    )


def declared_op(ids: Numbering) -> Iterable[Row]:
    """A pattern does not make an op of a function that happens to match it."""
    patterns, functions = ids.module.server.custom_ops, _function_names(ids)
    names = (name for name in op_types(ids) if name not in functions)
    return [(name,) for name in names if any(fnmatchcase(name, pattern) for pattern in patterns)]


def later_op(ids: Numbering) -> Iterable[Row]:
    own, *later = releases()[releases().index(release_of(ids)) :]
    for name in op_types(ids):
        if not _is_stock(name, own) and (first := next((each for each in later if _is_stock(name, each)), None)):
            yield name, first


def defined_op(ids: Numbering) -> Iterable[Row]:
    for name, _ in _definitions(ids):
        yield name, "stateful" if (info := lookup(f"tf.{name}")) and info.is_stateful else "stateless"


def removed_op(ids: Numbering) -> Iterable[Row]:
    return [(name, each.removed_at) for name, each in _definitions(ids) if each.removed_at is not None]


def defined_attribute(ids: Numbering) -> Iterable[Row]:
    return [(op_type, name, each.kind) for op_type, name, each in _attributes(ids)]


def required_attribute(ids: Numbering) -> Iterable[Row]:
    return [(op_type, name) for op_type, name, each in _attributes(ids) if each.default is None]


def typing_attribute(ids: Numbering) -> Iterable[Row]:
    return [(op_type, name) for op_type, each in _definitions(ids) for name in each.typing_attributes()]


def allowed_value(ids: Numbering) -> Iterable[Row]:
    return [(op_type, name, value) for op_type, name, each in _attributes(ids) for value in each.allowed]


def attribute_minimum(ids: Numbering) -> Iterable[Row]:
    return [(op_type, name, each.minimum) for op_type, name, each in _attributes(ids) if each.minimum is not None]


def kernel_rows(op_type: str, release: str) -> Iterator[Row]:
    for device in KERNEL_TABLES:
        for number, kernel in enumerate(kernels(op_type, device, release)):
            yield from ((op_type, device, number, name, each) for name in kernel for each in kernel[name])


def kernel_value(ids: Numbering) -> Iterable[Row]:
    names = dict.fromkeys([*op_types(ids), "_Arg", "_Retval"])
    return [row for op_type in names for row in kernel_rows(op_type, release_of(ids))]


TABLES = (
    server_release,
    server_graph_version,
    server_op,
    declared_op,
    later_op,
    defined_op,
    removed_op,
    defined_attribute,
    required_attribute,
    typing_attribute,
    allowed_value,
    attribute_minimum,
    kernel_value,
)
