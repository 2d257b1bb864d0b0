"""Checks many models, so that whatever happens to one does not stop the rest."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

from tfacts.checks.findings import Report
from tfacts.support.diagnostics import InputError, TfactsError

Check: TypeAlias = Callable[[str], Report]

NO_WORKERS = 0  # as a number of jobs: every model is checked in this process


def check_each(models: Sequence[str], check: Check, jobs: int) -> Iterator[Report]:
    """A report for each model, as soon as it is ready. `check` must be fit for pickling."""
    # One model has no rest to protect, and only this process has the standard input.
    here = [model for model in models if len(models) == 1 or jobs == NO_WORKERS or model == "-"]
    yield from (guarded(check, model) for model in here)
    if elsewhere := [model for model in models if model not in here]:
        from tfacts.checks.workers import check_in_workers  # slow to import

        yield from check_in_workers(elsewhere, check, jobs)


def guarded(check: Check, model: str) -> Report:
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
