"""The phrases that the formats share. Names in them are not yet escaped."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from tfacts.facts.signatures import shape_text as declared_shape_text
from tfacts.queries.summary import Summary
from tfacts.queries.summary.parts import Shape, Signature, Variable
from tfacts.support.units import counted, human_bytes

_USUAL_METHOD = "tensorflow/serving/predict"
_UNKNOWN = "size unknown"
USES = {"reads": "read", "writes": "written", "training": "training only", "unused": "unused"}


class Verdict(NamedTuple):
    text: str
    tone: Literal["clean", "warning", "note"]  # good, bad, or not known
    reason: str


_VERDICTS = {
    "stateless": ("stateless", "stateful", "may be stateful"),
    "deterministic": ("deterministic", "random", "may be random"),
    "batching": ("safe to batch", "unsafe to batch", "batching unproven"),
}


def verdicts(signature: Signature) -> list[Verdict]:
    answers = (
        signature.is_stateless,
        signature.is_deterministic,
        {"safe": True, "unsafe": False}.get(signature.batching),
    )
    found = []
    for (aspect, (good, bad, unknown)), answer in zip(_VERDICTS.items(), answers, strict=True):
        reason = signature.reasons.get(aspect, "")
        if answer is None:
            found.append(Verdict(unknown, "note", reason))
        else:
            found.append(Verdict(good, "clean", "") if answer else Verdict(bad, "warning", reason))
    return found


def remarks(signature: Signature, *, full: bool) -> Iterator[tuple[str, str]]:
    """What there is to say of a signature beside its tensors, each with its label."""
    if signature.is_guess:
        yield "guessed", "the graph declares no signature; --input and --output name its tensors"
    yield from ((each.text, each.reason) for each in verdicts(signature) if each.reason)
    if signature.has_unknown_features:
        yield "features", "it also parses some whose names or defaults are computed"
    if signature.method and (full or signature.method != _USUAL_METHOD):
        yield "method", signature.method


def concerns(signature: Signature) -> list[Verdict]:
    return [verdict for verdict in verdicts(signature) if verdict.tone != "clean"]


def ranked_signatures(summary: Summary) -> list[Signature]:
    """The one that a client gets by default, and then those that an operator must know about."""

    def rank(signature: Signature) -> tuple[bool, int, str]:
        faults = sum(verdict.tone == "warning" for verdict in verdicts(signature))
        return signature.name != "serving_default", -faults, signature.name

    return sorted(summary.signatures.values(), key=rank)


def signature_totals(signatures: Sequence[Signature]) -> str:
    counts = Counter(verdict.text for signature in signatures for verdict in concerns(signature))
    parts = ", ".join(f"{count:,} {text}" for text, count in counts.items())
    return parts or "stateless, deterministic and safe to batch"


def shape_text(shape: Shape) -> str:
    return "unknown rank" if shape is None else declared_shape_text(shape)


def size_text(sizes: Iterable[int | None]) -> str:
    """The sum, which is a lower bound if one of them is not known."""
    listed = list(sizes)
    known = [size for size in listed if size is not None]
    if not known:
        return _UNKNOWN
    return ("" if len(known) == len(listed) else "at least ") + human_bytes(sum(known))


def tags_text(tags: Iterable[str]) -> str:
    """As `--tags` takes them."""
    return ",".join(tags) or "''"


def kind_text(summary: Summary) -> str:
    return summary.kind if summary.version is None else f"{summary.kind}, version {summary.version}"


def overview(summary: Summary, *, full: bool) -> Iterator[tuple[str, str]]:
    """The facts about the whole model, each with its label."""
    if summary.tags or len(summary.tag_sets) > 1:
        others = [tags_text(tags) for tags in summary.tag_sets if set(tags) != set(summary.tags)]
        yield "Tags", tags_text(summary.tags) + (f" (other MetaGraphs: {'; '.join(others)})" if others else "")
    if summary.written_by:
        yield "Written by", f"TensorFlow {summary.written_by}"
    if summary.oldest_release or summary.kind != "MLIR":
        yield "Loads on", _releases(summary)
    if summary.custom_ops:
        yield "Custom ops", ", ".join(summary.custom_ops)
    if files := _files(summary):
        yield "Size", files
    if summary.warmup_file:
        yield "Warm-up", summary.warmup_file
    if summary.init_op and full:
        yield "Init op", summary.init_op
    if not summary.signatures:
        yield "Signatures", "none"


def _releases(summary: Summary) -> str:
    oldest, newest, reason = summary.oldest_release, summary.newest_release, summary.oldest_release_reason
    until = " or later" if newest is None else "" if newest == oldest else f" to {newest}"
    releases = f"TensorFlow {oldest}{until}" if oldest else "no known release"
    return f"{releases}; {reason or 'older releases are not judged'}"


def _files(summary: Summary) -> str:
    sizes = summary.sizes
    parts = {"checkpoint": sizes.checkpoint, "graph": sizes.graph, "assets": sizes.assets, "other": sizes.other}
    remarks = {"graph": f" (constants {human_bytes(sizes.constants)})" if 10 * sizes.constants > sizes.graph else ""}
    present = sorted((part for part in parts if parts[part]), key=parts.__getitem__, reverse=True)
    shares = ", ".join(f"{part} {human_bytes(parts[part])}{remarks.get(part, '')}" for part in present)
    return f"{human_bytes(sum(parts.values()))}: {shares}" if len(present) > 1 else shares


def variable_totals(variables: Sequence[Variable]) -> str:
    """Such as `3.00 MB: 4 read (1.00 MB), 8 training only (2.00 MB)`."""
    groups = {text: [each.bytes for each in variables if each.use == use] for use, text in USES.items()}
    used = {text: sizes for text, sizes in groups.items() if sizes}
    shares = (f"{len(sizes):,} {text} ({size_text(sizes)})" for text, sizes in used.items())
    total = size_text(each.bytes for each in variables)
    total += "" if len(used) > 1 or total == _UNKNOWN else " in all"
    return f"{total}: {', '.join(shares)}" if len(used) > 1 else total


def op_totals(summary: Summary) -> str:
    nodes, served = sum(each.nodes for each in summary.ops), sum(each.served for each in summary.ops)
    return f"requests run {served:,} of {counted(nodes, 'node')}"
