"""Facts of the requests that TF Serving replays when it loads a model."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from tfacts.facts.graph_entries import entries_of
from tfacts.facts.numbering import LARGEST_NUMBER, Numbering, Row, shared
from tfacts.facts.signatures import shape_text
from tfacts.formats.folder import WARMUP_FILE, may_quote, state_of

if TYPE_CHECKING:
    from tfacts.formats.fed_tensors import FedTensor
    from tfacts.formats.warmup import Request, Warmup

_STANDARD_TEXTS = ("", *(f"tensorflow/serving/{method}" for method in ("predict", "classify", "regress")))


@shared
def _warmup(ids: Numbering) -> Warmup | None:
    folder = ids.module.surroundings.folder
    if not folder or not state_of(folder, WARMUP_FILE):
        return None
    from tfacts.formats.warmup import read_warmup

    return read_warmup(folder, WARMUP_FILE, str if may_quote(folder, WARMUP_FILE) else _hiding(ids))


def _hiding(ids: Numbering) -> Callable[[str], str]:
    """Lets only the model's own names through. Texts that differ still do."""
    own = {name for _, entry, _ in entries_of(ids) for name in (entry.name, *entry.inputs, *entry.outputs)}
    own.update(_STANDARD_TEXTS)
    numbers: dict[str, int] = {}
    return lambda text: text if text in own else f"<hidden {numbers.setdefault(text, len(numbers) + 1)}>"


def _requests(ids: Numbering) -> Iterator[tuple[int, Request]]:
    if warmup := _warmup(ids):
        yield from ((record, request) for request, record in warmup.requests.items())


def _inputs(ids: Numbering) -> Iterator[tuple[int, str, FedTensor]]:
    return ((record, key, tensor) for record, request in _requests(ids) for key, tensor in request.inputs)


def warmup_records(ids: Numbering) -> Iterable[Row]:
    return [(warmup.records,)] if (warmup := _warmup(ids)) else []


def warmup_fault(ids: Numbering) -> Iterable[Row]:
    return [(warmup.records + 1, warmup.fault)] if (warmup := _warmup(ids)) and warmup.fault else []


def warmup_too_long(ids: Numbering) -> Iterable[Row]:
    return [(record,) for record in warmup.too_long] if (warmup := _warmup(ids)) else []


def warmup_log(ids: Numbering) -> Iterable[Row]:
    return [(record, request.log_type) for record, request in _requests(ids)]


def warmup_call(ids: Numbering) -> Iterable[Row]:
    return [(record, index, *call) for record, request in _requests(ids) for index, call in enumerate(request.calls)]


def warmup_input(ids: Numbering) -> Iterable[Row]:
    for record, request in _requests(ids):
        for index, (key, tensor) in enumerate(request.inputs):
            yield record, index, key, tensor.dtype, shape_text(tensor.shape)


def warmup_rank(ids: Numbering) -> Iterable[Row]:
    return [(record, key, len(tensor.shape)) for record, key, tensor in _inputs(ids) if tensor.dtype]


def warmup_dimension(ids: Numbering) -> Iterable[Row]:
    for record, key, tensor in _inputs(ids):
        yield from ((record, key, index, size) for index, size in enumerate(tensor.shape) if size <= LARGEST_NUMBER)


def warmup_output(ids: Numbering) -> Iterable[Row]:
    return [(record, *each) for record, request in _requests(ids) for each in enumerate(request.output_filter)]


def warmup_has_examples(ids: Numbering) -> Iterable[Row]:
    return [(record,) for record, request in _requests(ids) if request.has_examples]


TABLES = (
    warmup_records,
    warmup_fault,
    warmup_too_long,
    warmup_log,
    warmup_call,
    warmup_input,
    warmup_rank,
    warmup_dimension,
    warmup_output,
    warmup_has_examples,
)
