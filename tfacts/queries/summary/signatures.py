"""Gathers each signature's inputs, outputs, features and behaviour."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property

from tfacts.datalog.analysis import Analysis
from tfacts.ir.core import Operation, Value
from tfacts.queries.summary.parts import Feature, Shape, Signature, Signatures, Tensor
from tfacts.queries.summary.reasons import Reasons

_PRESENCES = {"required": True, "optional": False}


def signatures(analysis: Analysis) -> dict[str, Signature]:
    methods, verdicts = dict(analysis["signature_method"]), dict(analysis["batching_verdict"])
    tensors: defaultdict[tuple[Operation, str], dict[str, Tensor]] = defaultdict(dict)
    for entry, side, key, tensor in _Tensors(analysis):
        tensors[entry, side][key] = tensor
    features, unknown = analysis.grouped("signature_feature"), analysis.grouped("unknown_features")
    is_stateless = _verdict(analysis, "stateless_signature", "changes_state")
    is_deterministic = _verdict(analysis, "deterministic_signature", "varies_by_chance")
    guessed, reasons, found = set(analysis.members("whole_graph")), Reasons(analysis), {}
    for entry, name, phase in analysis["entry_point"]:
        # A SavedModel that declares no signature has none, since a server could not call it.
        if phase == "request" and not (entry in guessed and analysis.module.surroundings.is_saved_model):
            holds = {
                "stateless": is_stateless(entry),
                "deterministic": is_deterministic(entry),
                "batching": verdicts[entry] == "safe",
            }
            found[name] = Signature(
                name=name,
                method=methods.get(entry, ""),
                inputs=tensors[entry, "input"],
                outputs=tensors[entry, "output"],
                features=tuple(
                    Feature(feature, key, kind, dtype, parse_shape(shape), _PRESENCES.get(presence))
                    for key, feature, kind, dtype, shape, presence in features.get(entry, ())
                ),
                is_stateless=holds["stateless"],
                is_deterministic=holds["deterministic"],
                batching=verdicts[entry],
                reasons={aspect: getattr(reasons, aspect)(entry) for aspect in holds if not holds[aspect]},
                has_unknown_features=entry in unknown,
                is_guess=entry in guessed,
            )
    return Signatures(found)


def _verdict(analysis: Analysis, proof: str, refutation: str) -> Callable[[Operation], bool | None]:
    return (dict.fromkeys(analysis.grouped(proof), True) | dict.fromkeys(analysis.grouped(refutation), False)).get


def parse_shape(text: str) -> Shape:
    """From `[?, 3]` or `unknown`."""
    if text == "unknown":
        return None
    return tuple(None if size == "?" else int(size) for size in text[1:-1].split(", ") if size)


class _Tensors:
    """Each entry point's inputs and outputs. What inference finds is read only for those that are not declared."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis

    def __iter__(self) -> Iterator[tuple[Operation, str, str, Tensor]]:
        analysis = self._analysis
        encodings = {(entry, side, key): each for entry, side, key, each in analysis["signature_encoding"]}
        defaults = {(entry, "input", key) for entry, key, _ in analysis["signature_default"]}
        parts: defaultdict[tuple[Operation, str, str], list[Tensor]] = defaultdict(list)
        for entry, side, key, _, part, name in analysis["signature_component"]:
            parts[entry, side, key].append(self._inferred(name, self._values.get((entry, side, part))))
        for entry, side, key, name, dtype, shape in analysis["signature_tensor"]:
            place = entry, side, key
            encoding = encodings.get(place, "dense")
            yield *place, Tensor(dtype, parse_shape(shape), name, encoding, place in defaults, tuple(parts[place]))
        for entry, side, key, value in analysis["inferred_tensor"]:
            yield entry, side, key, self._inferred(key, value)

    def _inferred(self, name: str, value: Value | None) -> Tensor:
        if value is None:
            return Tensor("", None, name)
        dtypes, ranks, sizes = self._tables
        shape = tuple(sizes.get((value, axis)) for axis in range(ranks[value])) if value in ranks else None
        return Tensor(dtypes.get(value, ""), shape, name)

    @cached_property
    def _tables(self) -> tuple[dict[Value, str], dict[Value, int], dict[tuple[Value, int], int]]:
        sizes = {(value, axis): size for value, axis, size in self._analysis["value_dim"]}
        return dict(self._analysis["value_dtype"]), dict(self._analysis["value_rank"]), sizes

    @cached_property
    def _values(self) -> dict[tuple[Operation, str, str], Value]:
        sides = {"input": self._analysis["feed"], "output": self._analysis["fetch"]}
        return {(entry, side, key): value for side, rows in sides.items() for entry, key, value in rows}
