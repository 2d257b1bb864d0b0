"""The tables of a summary, which text, Markdown and HTML all show. Cells are not yet escaped."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from tfacts.queries.summary import Summary
from tfacts.queries.summary.parts import Asset, Feature, LookupTable, Signature, Tensor, Variable
from tfacts.reports.show import wording
from tfacts.reports.show.wording import shape_text, size_text
from tfacts.support.units import counted, human_bytes


class Column(NamedTuple):
    title: str
    # A `name` comes from the model, and a `spec` is a dtype or a shape. Both are set as code.
    kind: Literal["name", "spec", "number", "remark"]


class Listing(NamedTuple):
    """Rows, with the most telling first."""

    noun: str  # for one row
    columns: tuple[Column, ...]
    rows: list[tuple[str, ...]]
    sizes: Sequence[int | None] = ()  # The bytes of each row, if rows have any.

    def rest(self, shown: int) -> str:
        """Says what follows the first rows."""
        more = counted(len(self.rows) - shown, f"more {self.noun}")
        return f"{more}, {size_text(self.sizes[shown:])}" if self.sizes else more


class Section(NamedTuple):
    name: str
    totals: str
    listing: Listing

    @property
    def title(self) -> str:
        return f"{self.name} ({len(self.listing.rows):,})"


_NAME, _DTYPE, _SHAPE = Column("Name", "name"), Column("Type", "spec"), Column("Shape", "spec")
_SIZE = Column("Size", "number")
_INTERFACE = Column("Role", "remark"), _NAME, _DTYPE, _SHAPE, Column("Notes", "remark"), Column("Tensor", "name")


def interface(signature: Signature, *, with_tensors: bool) -> list[Listing]:
    """The inputs, features and outputs. They have the same columns, so that they can be shown as one table."""

    def tensors(role: str, by_key: dict[str, Tensor]) -> Iterator[tuple[str, ...]]:
        for key, tensor in by_key.items():
            yield role, key, *_spec(tensor), _tensor_notes(tensor), tensor.tensor if with_tensors else ""
            for part in tensor.components if with_tensors else ():
                yield "", "", *_spec(part), f"part of the {role}", part.tensor

    names_input = len(signature.inputs) > 1
    features = (
        ("feature", each.name, *_spec(each), _feature_notes(each, names_input), "")
        for each in sorted(signature.features, key=lambda each: not each.is_required)
    )
    rows = tensors("input", signature.inputs), features, tensors("output", signature.outputs)
    parts = (
        Listing(noun, _INTERFACE, list(each)) for noun, each in zip(("input", "feature", "output"), rows, strict=True)
    )
    return [part for part in parts if part.rows]


def _spec(value: Tensor | Feature | Variable) -> tuple[str, str]:
    return value.dtype or "?", shape_text(value.shape)


def _tensor_notes(tensor: Tensor) -> str:
    return _joined(tensor.encoding != "dense" and tensor.encoding, tensor.has_default and "has a default")


def _feature_notes(feature: Feature, names_input: bool) -> str:
    return _joined(
        {True: "required", False: "optional", None: "may be required"}[feature.is_required],
        feature.kind != "dense" and feature.kind,
        names_input and feature.input and f"in {feature.input}",
    )


def _joined(*parts: str | bool) -> str:
    return ", ".join(str(part) for part in parts if part)


def signatures_in_brief(signatures: Sequence[Signature]) -> Section:
    columns = _NAME, Column("Inputs and outputs", "name"), Column("Notes", "remark")
    rows: list[tuple[str, ...]] = [
        (
            each.name,
            f"({', '.join(each.inputs)}) -> {', '.join(each.outputs)}",
            _joined(*(verdict.text for verdict in wording.concerns(each))),
        )
        for each in signatures
    ]
    return Section("Other signatures", wording.signature_totals(signatures), Listing("signature", columns, rows))


def contents(summary: Summary, *, full: bool) -> list[Section]:
    """What the model holds, but for its ops. No server calls its functions, so they matter if it has no signature."""
    shows_functions = summary.functions and (full or not summary.signatures)
    held = variables(summary.variables), tables(summary.tables), assets(summary.assets)
    return [*(each for each in held if each.listing.rows), *([_functions(summary)] if shows_functions else [])]


def _functions(summary: Summary) -> Section:
    rows: list[tuple[str, ...]] = [(name, f"({trace})") for name, traces in summary.functions for trace in traces]
    listing = Listing("function", (_NAME, Column("Arguments", "name")), rows)
    return Section("Concrete functions", "as Python loads them", listing)


def variables(listed: Sequence[Variable]) -> Section:
    rows: list[tuple[str, ...]]
    rows = [(each.name, *_spec(each), _bytes(each.bytes, "?"), wording.USES[each.use]) for each in listed]
    columns = _NAME, _DTYPE, _SHAPE, _SIZE, Column("Use", "remark")
    totals = wording.variable_totals(listed) if listed else ""
    return Section("Variables", totals, Listing("variable", columns, rows, [each.bytes for each in listed]))


def tables(listed: Sequence[LookupTable]) -> Section:
    rows: list[tuple[str, ...]] = [
        (
            each.name,
            f"{each.key_dtype} -> {each.value_dtype}",
            "size unknown" if each.size is None else counted(each.size, "key"),
            _joined(each.is_mutable and "mutable", each.source and f"from {each.source}", each.is_unused and "unused"),
        )
        for each in sorted(listed, key=lambda each: (each.is_unused, -(each.size or 0)))
    ]
    return Section("Tables", "", Listing("table", (_NAME, _DTYPE, _SIZE, Column("Notes", "remark")), rows))


def assets(listed: Sequence[Asset]) -> Section:
    ranked = sorted(listed, key=lambda each: (each.bytes is not None, -(each.bytes or 0)))
    rows: list[tuple[str, ...]] = [(each.name, _bytes(each.bytes, "missing")) for each in ranked]
    present, missing = [each.bytes or 0 for each in ranked], sum(each.bytes is None for each in ranked)
    totals = _joined(missing < len(rows) and f"{size_text(present)} in all", missing > 0 and f"{missing:,} missing")
    return Section("Assets", totals, Listing("asset", (_NAME, _SIZE), rows, present))


def _bytes(count: int | None, otherwise: str) -> str:
    return otherwise if count is None else human_bytes(count)


def ops(summary: Summary) -> Section:
    """Those that requests run come first, since saving and restoring add several nodes for each variable."""
    columns = Column("Op", "name"), Column("Served", "number"), Column("Nodes", "number")
    ranked = sorted(summary.ops, key=lambda each: (-each.served, -each.nodes))
    rows: list[tuple[str, ...]] = [(each.op, f"{each.served:,}", f"{each.nodes:,}") for each in ranked]
    return Section("Op types", wording.op_totals(summary), Listing("type", columns, rows))


def filled_columns(listings: Sequence[Listing]) -> list[int]:
    """The positions of the columns that hold any text. The listings have the same columns."""
    rows = [row for listing in listings for row in listing.rows]
    return [position for position, cells in enumerate(zip(*rows, strict=True)) if any(cells)]
