"""Reads the requests that TF Serving replays when it loads a model."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice
from typing import BinaryIO, NamedTuple

from google.protobuf.message import DecodeError

from tfacts.formats.fed_tensors import FedTensor, fed_tensor
from tfacts.formats.folder import open_file
from tfacts.formats.messages import Message, new_message
from tfacts.formats.meta_graphs import entry_key
from tfacts.formats.tf_records import BadRecord, read_records
from tfacts.support.paths import AnyPath

_MOST_READ = 1001  # A server stops here, at one more than it allows.


class Call(NamedTuple):
    """A request makes one call, unless it is a multi-inference."""

    method: str
    model: str
    signature: str


class Request(NamedTuple):
    """What a record asks for, without its values."""

    log_type: str  # the field of the PredictionLog without `_log`; empty if none is set
    calls: tuple[Call, ...] = ()
    inputs: tuple[tuple[str, FedTensor], ...] = ()
    output_filter: tuple[str, ...] = ()
    has_examples: bool = False


@dataclass
class Warmup:
    """Records are counted from 1. Reading stops at the first that is faulty."""

    records: int = 0
    requests: dict[Request, int] = field(default_factory=dict)  # each with the first record that makes it
    too_long: list[int] = field(default_factory=list)
    fault: str = ""  # of the record after the last: a kind of `BadRecord`, or `not-a-log`, or `unreadable`


def read_warmup(folder: AnyPath, name: str, shown: Callable[[str], str]) -> Warmup:
    """Each text of the file is passed through `shown`."""
    warmup = Warmup()
    try:
        with open_file(folder, name) as file:
            _read(file, warmup, shown)
    except OSError:
        warmup.fault = "unreadable"
    except DecodeError:
        warmup.fault = "not-a-log"
    except BadRecord as error:
        warmup.fault = error.kind
    return warmup


def _read(file: BinaryIO, warmup: Warmup, shown: Callable[[str], str]) -> None:
    for record, data in enumerate(islice(read_records(file), _MOST_READ), 1):
        if data is None:
            warmup.too_long.append(record)
        else:
            warmup.requests.setdefault(_request(new_message("serving.PredictionLog").FromString(data), shown), record)
        warmup.records = record


def _request(log: Message, shown: Callable[[str], str]) -> Request:
    def call(method: str, spec: Message) -> Call:
        return Call(shown(method), shown(spec.name), shown(spec.signature_name))

    log_type = (log.WhichOneof("kind") or "").removesuffix("_log")
    if log_type not in ("predict", "classify", "regress", "multi_inference"):
        return Request(log_type)
    request = getattr(log, f"{log_type}_log").request
    if log_type == "multi_inference":
        calls = tuple(call(task.method_name, task.model_spec) for task in request.tasks)
    else:
        calls = (call(f"tensorflow/serving/{log_type}", request.model_spec),)
    if log_type == "predict":
        tensors = {entry_key(each.key): each.value for each in request.inputs}  # The last entry of a map wins.
        inputs = tuple((shown(key), fed_tensor(tensors[key])) for key in sorted(tensors))
        return Request(log_type, calls, inputs, tuple(shown(entry_key(key)) for key in request.output_filter))
    examples = request.input.example_list.examples or request.input.example_list_with_context.examples
    return Request(log_type, calls, has_examples=bool(examples))
