"""Checks models in processes of their own."""

from __future__ import annotations

import gc
import multiprocessing
import signal
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait

from tfacts.checks.batch import Check, failed, guarded
from tfacts.checks.findings import Report


def check_in_workers(models: Sequence[str], check: Check, jobs: int) -> Iterator[Report]:
    waiting = deque(models)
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
        answer = signal.signal(signal.SIGINT, signal.SIG_IGN)  # the worker inherits this, so Ctrl-C is for the parent
        try:
            self.process.start()
        finally:
            signal.signal(signal.SIGINT, answer)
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
            return failed(self.model, f"the process that checked this model {end}; if memory ran out, lower --jobs")
        return report

    def stop(self) -> None:
        self.process.terminate()
        self.process.join()
        self.connection.close()


def _serve(check: Check, connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Windows it is not inherited
    gc.disable()
    with suppress(EOFError, OSError):  # the parent is gone
        while True:
            connection.send(guarded(check, connection.recv()))
            gc.collect()
