"""Facts of what each known release has of the op types that a module uses."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from copy import copy

from tfacts.facts import node_forms
from tfacts.facts.numbering import Numbering, Row, shared
from tfacts.facts.server import kernel_rows, op_types
from tfacts.ops.editions import editions
from tfacts.ops.registry import Attribute, OpDef, op_def, release_op_def
from tfacts.ops.releases import graph_versions, releases


def _definitions(ids: Numbering) -> Iterator[tuple[int, str, OpDef]]:
    for op_type in op_types(ids):
        for edition in dict.fromkeys(editions(op_type).values()):
            if definition := release_op_def(op_type, releases()[edition]):
                yield edition, op_type, definition


def _attributes(ids: Numbering) -> Iterator[tuple[tuple[int, str, str], Attribute]]:
    for edition, op_type, definition in _definitions(ids):
        yield from (((edition, op_type, name), each) for name, each in definition.attributes.items())


def known_release(ids: Numbering) -> Iterable[Row]:
    return [(index, *each) for index, each in enumerate(graph_versions().items())]


def op_edition(ids: Numbering) -> Iterable[Row]:
    return [(op_type, *each) for op_type in op_types(ids) for each in editions(op_type).items()]


def edition_defined(ids: Numbering) -> Iterable[Row]:
    return [(edition, op_type) for edition, op_type, _ in _definitions(ids)]


def edition_requires(ids: Numbering) -> Iterable[Row]:
    return [place for place, each in _attributes(ids) if each.default is None]


def edition_allows(ids: Numbering) -> Iterable[Row]:
    return [(*place, value) for place, each in _attributes(ids) for value in each.allowed]


def edition_minimum(ids: Numbering) -> Iterable[Row]:
    return [(*place, each.minimum) for place, each in _attributes(ids) if each.minimum is not None]


def edition_kernel(ids: Numbering) -> Iterable[Row]:
    return [(edition, *row) for edition, name, _ in _definitions(ids) for row in kernel_rows(name, releases()[edition])]


def edition_fixes_type(ids: Numbering) -> Iterable[Row]:
    for edition, op_type, older in _definitions(ids):
        newest = op_def(op_type) or older
        for side, before, now in (("input", older.inputs, newest.inputs), ("output", older.outputs, newest.outputs)):
            for position, (fixed, free) in enumerate(zip(before, now, strict=False)):
                if fixed.name == free.name and free.type.startswith("$") and not fixed.type.startswith("$"):
                    yield edition, op_type, side, position, free.type[1:], fixed.type


@shared
def _without_release(ids: Numbering) -> Numbering:
    other = copy(ids)
    other.module = ids.module._replace(server=ids.module.server._replace(tf_version=None))
    return other


def _by_newest(ids: Numbering) -> Numbering:
    """The same numbers, for a server of the newest release."""
    return ids if ids.module.server.tf_version is None else _without_release(ids)


def newest_form(ids: Numbering) -> Iterable[Row]:
    return node_forms.node_form(_by_newest(ids))


def newest_form_op(ids: Numbering) -> Iterable[Row]:
    return node_forms.form_op(_by_newest(ids))


def newest_form_attribute(ids: Numbering) -> Iterable[Row]:
    return node_forms.form_attribute(_by_newest(ids))


def newest_form_value(ids: Numbering) -> Iterable[Row]:
    return node_forms.form_value(_by_newest(ids))


def newest_form_size(ids: Numbering) -> Iterable[Row]:
    return node_forms.form_size(_by_newest(ids))


TABLES = (
    known_release,
    op_edition,
    edition_defined,
    edition_requires,
    edition_allows,
    edition_minimum,
    edition_kernel,
    edition_fixes_type,
    newest_form,
    newest_form_op,
    newest_form_attribute,
    newest_form_value,
    newest_form_size,
)
