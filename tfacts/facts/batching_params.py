"""Facts of the parameters for batching that a model brings."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from tfacts.facts.numbering import Numbering, Row, clamped
from tfacts.formats.folder import state_of

if TYPE_CHECKING:
    from tfacts.formats.batching_params import BatchingParams


def _params(ids: Numbering) -> BatchingParams | None:
    if (folder := ids.module.surroundings.folder) is None:
        return None
    from tfacts.formats.batching_params import BATCHING_FILE, BatchingParams, read_batching_params

    if state_of(folder, BATCHING_FILE):
        return read_batching_params(folder)
    return BatchingParams("misplaced") if state_of(folder, f"assets.extra/{BATCHING_FILE}") else None


def batching_params_fault(ids: Numbering) -> Iterable[Row]:
    return [(params.fault, params.line)] if (params := _params(ids)) and params.fault else []


def batching_param(ids: Numbering) -> Iterable[Row]:
    if params := _params(ids):
        values = {
            "max_batch_size": params.max_batch_size,
            "last_allowed_size": next(reversed(params.allowed_batch_sizes), None),
            "pad_variable_length_inputs": 1 if params.pads else None,
        }
        for name, value in values.items():
            if value is not None:
                yield name, clamped(value)


def allowed_batch_size(ids: Numbering) -> Iterable[Row]:
    return [(clamped(size),) for size in params.allowed_batch_sizes] if (params := _params(ids)) else []


TABLES = (batching_params_fault, batching_param, allowed_batch_size)
