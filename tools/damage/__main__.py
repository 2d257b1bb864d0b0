"""Damage healthy SavedModels at random, and compare `tfacts check` with TensorFlow's C++ loader.

    uv run python -m tools.damage --loader 'COMMAND' --work FOLDER --seeds 5000 MODEL...

The loader's COMMAND takes model folders, loads each and sends each signature one request. It prints a line for each:
the folder, an outcome and the error, with tabs between. The outcomes `serves` and `no-signature` count as working.
Only models that work, and in which `check` finds no error, are damaged. They are run, so give only ones that you trust.
FOLDER keeps the damaged models and the loader's answers, so that a second run only checks them again.
"""

from __future__ import annotations

import argparse
import json
import shlex
import subprocess
import sys
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from random import Random
from typing import NamedTuple

import tfacts
from tools.damage import attributes, files, nodes, signatures  # noqa: F401 (they fill DAMAGES)
from tools.damage.victim import DAMAGES, NotApplicable, Victim

_WORKS = ("serves", "no-signature")
# These report what is unsafe or gives wrong answers, which the loader does not judge.
_POLICIES = ("writes-files:", "saves-checkpoint:", "unsafe-op:", "nan-in-weights:", "checkpoint-key-collision:")
_BATCH = 50  # The loader's start takes as long as a few models.


class Trial(NamedTuple):
    seed: int
    kind: str
    description: str
    outcome: str  # the loader's
    failure: str
    errors: list[str]  # those of `check`
    has_warning: bool

    @property
    def verdict(self) -> str:
        if self.errors and self.errors[0].startswith("unreadable"):
            return "unreadable"
        if self.outcome in _WORKS and self.errors and all(each.startswith(_POLICIES) for each in self.errors):
            return "refused by policy"
        if self.outcome in _WORKS:
            return "false error" if self.errors else "agreed"
        return "agreed" if self.errors else "only warned" if self.has_warning else "missed"


def load(loader: str, models: Sequence[Path], work: Path) -> list[list[str]]:
    """The outcome and the error of each model. Whatever a model writes goes to `work`."""
    done = subprocess.run([*shlex.split(loader), *map(str, models)], cwd=work, capture_output=True, check=True)
    lines = (line.split("\t") for line in done.stdout.decode(errors="replace").split("\n"))
    answers = {fields[0]: fields[1:] for fields in lines}
    return [answers[str(model)] for model in models]


def check(model: Path) -> tuple[list[str], set[str]]:
    """The errors of `check`, and the rules that it warns by."""
    (report,) = tfacts.CheckRun([model], tfacts.Settings(jobs=0)).check().reports
    errors = [f"{each.rule}: {each.message}" for each in report.findings if each.severity == "error"]
    warnings = {each.rule for each in report.findings if each.severity == "warning"}
    return [f"unreadable: {report.error}"] if report.error else errors, warnings


def damage_one(seed: int, healthy: Sequence[Path], folder: Path) -> tuple[str, Path, str]:
    """Every kind of damage is as likely as any other, as long as some model admits it."""
    random = Random(seed)
    for kind in random.sample(sorted(DAMAGES), len(DAMAGES)):
        for source in random.sample(healthy, len(healthy)):
            victim = Victim(source, folder, random)
            try:
                description = DAMAGES[kind](victim)
            except NotApplicable:
                continue
            victim.save()
            return kind, source, description
    raise SystemExit("there is no healthy model to damage")


def run_batch(loader: str, healthy: dict[Path, set[str]], work: Path, seeds: range) -> list[Trial]:
    folders, record = [work / f"seed-{seed}" for seed in seeds], work / f"seeds-{seeds.start}-{seeds.stop}.json"
    if not record.exists():
        done = [damage_one(seed, list(healthy), folder) for seed, folder in zip(seeds, folders, strict=True)]
        rows = zip(done, load(loader, folders, work), strict=True)
        record.write_text(json.dumps([[kind, str(source), text, *answer] for (kind, source, text), answer in rows]))
    trials = []
    for seed, folder, (kind, source, text, *answer) in zip(seeds, folders, json.loads(record.read_text()), strict=True):
        errors, warnings = check(folder)
        has_warning = bool(warnings - healthy.get(Path(source), set()))
        trials.append(Trial(seed, kind, f"{Path(source).name}: {text}", answer[0], answer[1], errors, has_warning))
    return trials


def summarize(trials: Sequence[Trial]) -> None:
    for trial in sorted((each for each in trials if each.verdict != "agreed"), key=lambda each: each.kind):
        print(f"{trial.verdict}: seed {trial.seed}, {trial.kind} of {trial.description}")
        print(*(f"    {line}" for line in (f"{trial.outcome} {trial.failure}", *trial.errors)), sep="\n")
    failing = sum(each.outcome not in _WORKS for each in trials)
    kinds = {each.kind for each in trials}
    print(f"{len(trials):,} models with {len(kinds)} kinds of damage; the loader fails on {failing:,}")
    for verdict, count in Counter(each.verdict for each in trials).most_common():
        print(f"{verdict}: {count:,} ({count / len(trials):.2%})")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="+", type=Path, metavar="MODEL")
    parser.add_argument("--loader", required=True, metavar="COMMAND")
    parser.add_argument("--work", required=True, type=Path, metavar="FOLDER")
    parser.add_argument("--seeds", type=int, default=500, help="how many damaged models to make")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    work = options.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    checked = {path.resolve(): check(path) for path in sorted(options.models) if (path / "saved_model.pb").is_file()}
    passing = [path for path, (errors, _) in checked.items() if not errors]
    outcomes = zip(passing, load(options.loader, passing, work), strict=True)
    healthy = {path: checked[path][1] for path, (outcome, _) in outcomes if outcome == "serves"}
    print(f"{len(healthy)} of {len(options.models)} models are healthy", flush=True)
    seeds = range(options.first, options.first + options.seeds)
    batches = [seeds[start : start + _BATCH] for start in range(0, len(seeds), _BATCH)]
    with ProcessPoolExecutor(options.jobs) as pool:
        trials = [
            each for batch in pool.map(partial(run_batch, options.loader, healthy, work), batches) for each in batch
        ]
    summarize(trials)
    return int(any(each.verdict in ("false error", "unreadable") for each in trials))


if __name__ == "__main__":
    sys.exit(main())
