"""Holds `diff` to TensorFlow on generated programs: `python -m reference_tests.generated.diffing FIRST SEEDS`.

A second export, and a disguised copy, must show no change. A mutant that shows none must answer as the original does.
"""

import shutil
import sys
from collections import Counter
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np

import tfacts
from tests.edited_graphs import disguise, mutate
from tfacts.formats.messages import parse_as

from .generating import generate
from .loaders import Failure, serve

MUTANTS = 8


def edited(original, edit, random):
    folder = original.with_name("edited")
    shutil.copytree(original, folder, dirs_exist_ok=True)
    model = parse_as("SavedModel", (original / "saved_model.pb").read_bytes())
    note = edit(model.meta_graphs[0], random)
    (folder / "saved_model.pb").write_bytes(model.SerializeToString())
    return folder, note


def differences(old, new):
    report = tfacts.diff(old, new)
    return [*(each.message for each in report.findings), *(each.text for each in report.changes)]


def agree(first, second):
    if isinstance(first, Failure) or isinstance(second, Failure):
        return isinstance(first, Failure) and isinstance(second, Failure)
    return all(
        np.allclose(value, second[key], 1e-4, 1e-5, True) if value.dtype.kind == "f" else np.all(value == second[key])
        for key, value in first.items()
    )


def faults(seed, scratch, counts):
    random, folder = Random(seed), scratch / "model"
    generate(seed, folder)
    first = folder.rename(scratch / "first")
    shutil.rmtree(scratch / "model.twin", ignore_errors=True)
    program = generate(seed, folder)
    original = tfacts.load(first)
    for what, other in (("a second export", folder), ("a disguise", edited(first, disguise, random)[0])):
        yield from (f"{what}: {text}" for text in differences(original, other))

    def answers(model):
        return serve("c++", model, program.requests, soft_placement=True, optimize=False)

    before, again = answers(first), answers(first)
    for _ in range(0 if isinstance(before, Failure) else MUTANTS):
        mutant, note = edited(first, mutate, random)
        if differences(original, mutant):
            counts["changed"] += 1
        elif isinstance(after := answers(mutant), Failure):
            counts["the same, and does not load"] += 1  # That is for `check` to say.
        else:
            counts["the same"] += 1
            if any(
                agree(one, twice) and not agree(one, other)
                for one, twice, other in zip(before, again, after, strict=True)
            ):
                yield f"{note} changes an answer, and shows no change"


def main(first, seeds):
    counts = Counter()
    for seed in range(first, first + seeds):
        with TemporaryDirectory() as scratch:
            for fault in faults(seed, Path(scratch), counts):
                counts["faults"] += 1
                print(f"seed {seed}: {fault}", flush=True)
    print(dict(counts))
    return int(counts["faults"] > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
