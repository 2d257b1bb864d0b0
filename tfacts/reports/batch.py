"""Checks many models, so that whatever happens to one does not stop the rest."""

from __future__ import annotations

import gc
import multiprocessing
import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import TypeAlias

from tfacts.checks.findings import Report
from tfacts.diagnostics import InputError, TfactsError

Check: TypeAlias = Callable[[str], Report]


def check_each(models: Sequence[str], check: Check, jobs: int) -> Iterator[Report]:
    """A report for each model, as soon as it is ready. `check` must be fit for pickling."""
    # One model has no rest to protect, and only this process has the standard input.
    here = [model for model in models if len(models) == 1 or model == "-"]
    yield from (_guarded(check, model) for model in here)
    waiting = deque(model for model in models if model not in here)
    busy: list[_Worker] = []
    try:
        while waiting or busy:
            while waiting and len(busy) < jobs:
                busy.append(_Worker(check))
                busy[-1].begin(waiting.popleft())
            ready = wait([worker.connection for worker in busy])
            for worker in [worker for worker in busy if worker.connection in ready]:
                yield worker.result()
                if waiting and worker.process.is_alive():
                    worker.begin(waiting.popleft())
                else:
                    worker.stop()
                    busy.remove(worker)
    finally:
        for worker in busy:
            worker.stop()


class _Worker:
    """A process that has one model at a time, so that its death is that model's alone; a pool would fail them all."""

    def __init__(self, check: Check) -> None:
        context = multiprocessing.get_context("spawn")  # the progress bar has a thread, which makes a fork unsafe
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(check, theirs), daemon=True)
        self.process.start()
        theirs.close()

    def begin(self, model: str) -> None:
        self.model = model
        with suppress(OSError):  # `result` reports a dead worker
            self.connection.send(model)

    def result(self) -> Report:
        try:
            report: Report = self.connection.recv()
        except (EOFError, OSError):
            self.process.join()
            status = self.process.exitcode or 0
            end = f"was ended by signal {-status}" if status < 0 else f"ended with status {status}"
            return _failed(self.model, f"the process that checked this model {end}; if memory ran out, lower --jobs")
        return report

    def stop(self) -> None:
        self.process.terminate()
        self.process.join()
        self.connection.close()


def _serve(check: Check, connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    gc.disable()
    with suppress(EOFError, OSError):  # the parent is gone
        while True:
            connection.send(_guarded(check, connection.recv()))
            gc.collect()


def _guarded(check: Check, model: str) -> Report:
    try:
        return check(model)
    except TfactsError as error:
        return Report(model, error=str(error))
    except MemoryError:
        return _failed(model, "there is not enough memory to check this model")
    except Exception as error:
        return _failed(model, f"tfacts failed on this model, which is a bug in tfacts: {error!r}")


def _failed(model: str, message: str) -> Report:
    return Report(model, error=str(InputError(model, message)))
