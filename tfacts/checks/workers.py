"""Checks models in processes of their own."""

from __future__ import annotations

import gc
import multiprocessing
import signal
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection, wait

from tfacts.checks.batch import CheckOne, failed, guarded
from tfacts.checks.findings import Report
from tfacts.support.memory import run_on_one_stack
from tfacts.support.snapshot import one_snapshot

_EXIT_SECONDS = 2


def check_in_workers(models: Sequence[str], check: CheckOne, jobs: int) -> Iterator[Report]:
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
                    worker.dismiss()
                    busy.remove(worker)
    finally:
        for worker in busy:
            worker.stop()


class _Worker:
    """A process that checks one model at a time. If it dies, only that model fails; in a pool, all would."""

    def __init__(self, check: CheckOne) -> None:
        context = multiprocessing.get_context("spawn")  # Forking is unsafe, as the progress display has a thread.
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(check, theirs), daemon=True)
        with ExitStack() as restore:
            # The worker inherits the ignored signal, so only the parent handles Ctrl-C.
            with suppress(ValueError):  # Only the main thread may set a handler.
                handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
                restore.callback(signal.signal, signal.SIGINT, handler)
            self.process.start()
        theirs.close()

    def begin(self, model: str) -> None:
        self.model = model
        with suppress(OSError):  # If the worker has died, `result` reports that.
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

    def dismiss(self) -> None:
        """An idle worker exits by itself, and so leaves the rules that it has compiled in the cache."""
        self.connection.close()
        self.process.join(_EXIT_SECONDS)
        self.stop()

    def stop(self) -> None:
        self.process.terminate()
        self.process.join()
        self.connection.close()


def _serve(check: CheckOne, connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Windows does not inherit this from the parent.
    gc.disable()

    def serve() -> None:
        while True:
            connection.send(guarded(check, connection.recv()))
            gc.collect(0)  # Look only at what this model made, and not at all the modules and rules again.

    with one_snapshot(), suppress(EOFError, OSError):  # The parent has no more models, or has exited.
        run_on_one_stack(serve)
    gc.freeze()  # Python's shutdown would search them too.
