"""Gathers what the rules of the layer `summary` say of a model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from tfacts.datalog.analysis import Analysis
from tfacts.formats.folder import WARMUP_FILE
from tfacts.formats.source import origin_of
from tfacts.formats.versions import readable_version
from tfacts.queries.summary.contents import assets, sizes, tables, variables
from tfacts.queries.summary.parts import Assets, Function, LookupTables, OpCount, Signature, Sizes, Variables
from tfacts.queries.summary.reasons import first_of
from tfacts.queries.summary.signatures import signatures
from tfacts.support.display import Displayable


@dataclass(frozen=True, repr=False)
class Summary(Displayable):
    """What a model is. `tfacts show` prints this."""

    model: str  # the input, as the user named it
    kind: str  # SavedModel, MetaGraphDef, GraphDef or MLIR
    version: str | None  # The one that was read, if the input is a folder of versions.
    tags: tuple[str, ...]  # of the MetaGraph that was read
    tag_sets: tuple[tuple[str, ...], ...]  # of every MetaGraph in the file
    written_by: str | None  # a version of TensorFlow, such as `2.15.1`
    oldest_release: str | None  # The oldest known release that loads it; None if none does.
    oldest_release_reason: str  # What the release before that lacks, or the newest if none loads it.
    custom_ops: tuple[str, ...]
    signatures: dict[str, Signature]
    variables: Variables  # the largest first
    tables: LookupTables
    assets: Assets
    ops: tuple[OpCount, ...]  # the most frequent first
    sizes: Sizes
    init_op: str | None = None  # The node that the loader runs after it has restored the variables.
    functions: tuple[Function, ...] = ()
    newest_release: str | None = None  # The last release that loads it, if the newest does not.
    warmup_file: str | None = None  # Its path in the model's folder.


def summarize(analysis: Analysis, model: str, kind: str) -> Summary:
    origin = origin_of(analysis.module)
    oldest, reason, newest = _releases(analysis)
    traces = analysis.grouped("saved_function")
    return Summary(
        model=model,
        kind=kind,
        version=readable_version(analysis.module.surroundings.versions),
        tags=_tags(origin.meta_graph) if origin and origin.meta_graph else (),
        tag_sets=tuple(map(_tags, origin.meta_graphs)) if origin else (),
        written_by=next(iter(analysis.members("written_by")), None),
        oldest_release=oldest,
        oldest_release_reason=reason,
        custom_ops=tuple(analysis.grouped("needs_custom_op")),
        signatures=signatures(analysis),
        variables=variables(analysis),
        tables=tables(analysis),
        assets=assets(analysis),
        ops=tuple(sorted(map(OpCount._make, analysis["op_count"]), key=lambda each: -each.nodes)),
        sizes=sizes(analysis),
        init_op=next((name for _, _, name, role in analysis["graph_entry"] if role == "init"), None),
        functions=tuple(Function(name, tuple(each for _, each in rows)) for name, rows in traces.items()),
        newest_release=newest,
        warmup_file=WARMUP_FILE if (WARMUP_FILE, "file") in analysis["file_state"] else None,
    )


def _releases(analysis: Analysis) -> tuple[str | None, str, str | None]:
    """A Summary's `oldest_release`, `oldest_release_reason` and `newest_release`."""
    known = [release for _, release, _ in analysis["known_release"]]
    loading = [release for _, release in analysis["loading_release"]]
    before = dict(zip([*known[1:], None], known, strict=True)).get(oldest := next(iter(loading), None))
    lacked = first_of(what for release, _, what in analysis["release_lacks"] if release == before)
    if lacked or loading:
        reason = lacked and f"{before} lacks {lacked}"
    else:
        reason = "the graph is faulty; see `tfacts check`" if analysis["broken_node"] else "a server does not load MLIR"
    return oldest, reason, loading[-1] if loading and loading[-1] != known[-1] else None


def _tags(meta_graph: Any) -> tuple[str, ...]:
    return tuple(sorted(set(meta_graph.meta_info_def.tags)))
