"""Checks many models, so that a failure or crash on one does not stop the others."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

from tfacts.checks.findings import Report
from tfacts.support.diagnostics import InputError, TfactsError
from tfacts.support.progress import track
from tfacts.support.snapshot import one_snapshot

CheckOne: TypeAlias = Callable[[str], Report]


@one_snapshot()
def check_all(models: Sequence[str], check: CheckOne, jobs: int | None) -> list[Report]:
    """A report for each model, in order. `check` must be picklable. `jobs` is 0 for no workers, None for one a core."""
    if jobs is None:
        jobs = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    ready = _as_completed(models, check, jobs)
    if len(models) > 1:
        ready = track("Checking", ready, len(models))
    by_model = {report.model: report for report in ready}
    return [by_model[model] for model in models]


def _as_completed(models: Sequence[str], check: CheckOne, jobs: int) -> Iterator[Report]:
    # A single model needs no worker process, and a worker cannot read this process's standard input.
    here = [model for model in models if len(models) == 1 or jobs == 0 or model == "-"]
    yield from (guarded(check, model) for model in here)
    if elsewhere := [model for model in models if model not in here]:
        from tfacts.checks.workers import check_in_workers  # Importing multiprocessing is slow.

        yield from check_in_workers(elsewhere, check, jobs)


def guarded(check: CheckOne, model: str) -> Report:
    try:
        return check(model)
    except TfactsError as error:
        return Report(model, error=str(error))
    except MemoryError:
        return failed(model, "there is not enough memory to check this model")
    except Exception as error:
        return failed(model, f"tfacts failed on this model, which is a bug in tfacts: {error!r}")


def failed(model: str, message: str) -> Report:
    return Report(model, error=str(InputError(model, message)))
