"""Runs trials in forked processes, which may crash, and which are replaced before they grow large."""

import gc
import multiprocessing
import shutil
import signal
import traceback
from collections import deque
from multiprocessing.connection import wait

from .outcome import Difference, Outcome

SEEDS_PER_WORKER = 100
SECONDS_PER_STEP = 300


def work(new_trial, seeds, root, pipe):
    """Sends the outcome so far with each step that starts, and with None once a seed is done."""

    def announce(outcome, recipe, step):
        signal.alarm(SECONDS_PER_STEP)
        pipe.send((outcome, (recipe, step)))

    gc.disable()  # The loaders collect between models, which costs less.
    for seed in seeds:
        folder = root / str(seed)
        folder.mkdir()
        trial = new_trial(seed, folder, announce)
        try:
            trial.run()
        except Exception:
            trial.outcome.differences.append(Difference((), "generator", "-", "exception", traceback.format_exc(-6)))
        pipe.send((trial.outcome, None))
        gc.collect()


class Worker:
    def __init__(self, new_trial, seeds, root):
        self.seeds = deque(seeds)
        self.outcome, self.step = Outcome(seeds[0]), ((), "start")
        self.pipe, other_end = multiprocessing.Pipe(duplex=False)
        self.process = multiprocessing.get_context("fork").Process(
            target=work, args=(new_trial, seeds, root, other_end), daemon=True
        )
        self.process.start()
        other_end.close()

    def receive(self):
        """The outcome of a seed, if the next message ends one. After a crash the pipe is closed."""
        try:
            self.outcome, self.step = self.pipe.recv()
        except EOFError:
            self.close()
            self.outcome.differences.append(Difference(*self.step, "-", "crash", f"status {self.process.exitcode}"))
        else:
            if self.step is not None:
                return None
        outcome = self.outcome
        self.seeds.popleft()
        if self.seeds:
            self.outcome, self.step = Outcome(self.seeds[0]), ((), "start")
        else:
            self.close()
        return outcome

    def close(self):
        self.process.join()
        self.pipe.close()


def run_seeds(new_trial, seeds, jobs, root, keep=None):
    """Yields the outcome of each seed. The files of those with a difference are copied to `keep`."""
    gc.freeze()  # The workers collect garbage often, and need not visit all that TensorFlow's import made.
    size = min(SEEDS_PER_WORKER, -(-len(seeds) // jobs))
    batches = deque(seeds[start : start + size] for start in range(0, len(seeds), size))
    workers = {}
    while batches or workers:
        while batches and len(workers) < jobs:
            worker = Worker(new_trial, batches.popleft(), root)
            workers[worker.pipe] = worker
        for pipe in wait(workers):
            if outcome := workers[pipe].receive():
                folder = root / str(outcome.seed)
                if keep and outcome.differences:
                    shutil.rmtree(keep / folder.name, ignore_errors=True)
                    shutil.copytree(folder, keep / folder.name)
                shutil.rmtree(folder, ignore_errors=True)
                yield outcome
            if pipe.closed and (left := workers.pop(pipe).seeds):
                batches.appendleft(list(left))
