"""Runs a program under TensorFlow's C++ loader, and records what it computes."""

import shutil
from contextlib import closing
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from tensorflow.python.saved_model.loader_impl import parse_saved_model

from ..generated import c_api
from ..generated.comparing import compare_answers
from ..generated.loaders import Failure, run_signature, signatures_of
from .generating import make_request
from .probes import Probes

BATCH_SIZES = (1, 2, 3, 4, 6, 0)
REQUEST_SIZES = (1, 2, 3, 1)
COMPANIES = ((0, 3), (1, 0), (0, 2), (2, 1, 0), (1, 1), (3, 0, 1, 2))


class Run(NamedTuple):
    request: dict
    failure: Failure | None
    sightings: list


class Record(NamedTuple):
    """What one signature did."""

    runs: list
    batching: str  # `same`, `other answer`, `no split`, `fails merged`, `fails alone`, `never works` or `unsteady`
    detail: str


def session_of(folder):
    """Nothing is optimised, so that each op runs as it is written."""
    config = tf.compat.v1.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = config.graph_options.optimizer_options.L0
    return closing(c_api.Session(folder, config))


def ask(session, signature, request, **options):
    try:
        return run_signature(session, signature, request, **options)
    except RuntimeError as error:
        return Failure.of(error)


def record(program, seed, folder, probed_folder):
    numbers, signatures, specs = np.random.default_rng(seed), signatures_of(folder), program.specs

    def open_sizes():
        return {key: numbers.integers(1, 5, 3) for key in specs}

    requests = [make_request(specs, numbers, dict.fromkeys(specs, rows), open_sizes()) for rows in BATCH_SIZES]
    if len(specs) > 1:
        for rows in ([3, 1, 1], [1, 2, 3]):
            requests.append(make_request(specs, numbers, dict(zip(specs, rows, strict=False)), open_sizes()))
    shared = open_sizes()
    callers = [make_request(specs, numbers, dict.fromkeys(specs, rows), shared) for rows in REQUEST_SIZES]

    model = parse_saved_model(folder)
    probes = Probes(model.meta_graphs[0], signatures)
    shutil.copytree(folder, probed_folder)
    (probed_folder / "saved_model.pb").write_bytes(model.SerializeToString())
    runs = {name: [] for name in signatures}
    with session_of(probed_folder) as session:
        for request in requests:
            for name, signature in signatures.items():
                probes.sightings = []
                answer = ask(session, signature, request, targets=probes.targets[name])
                runs[name].append(Run(request, answer if isinstance(answer, Failure) else None, probes.sightings))
    with session_of(folder) as session:
        return {
            name: Record(runs[name], *merge(lambda request, each=each: ask(session, each, request), callers))
            for name, each in signatures.items()
        }


def merge(answer, callers):
    """How the answers change when requests are merged, as by a batching server, and the first sign of it."""
    alone = [answer(each) for each in callers]
    verdict = "never works" if all(isinstance(each, Failure) for each in alone) else "same"
    for company in COMPANIES:
        merged = answer({key: np.concatenate([callers[each][key] for each in company]) for key in callers[0]})
        failures = [alone[each] for each in company if isinstance(alone[each], Failure)]
        ends = np.cumsum([REQUEST_SIZES[each] for each in company])
        if isinstance(merged, Failure):
            if failures:
                continue
            return "fails merged", f"requests {company}: {merged.text}"
        if any(each.shape[:1] != (ends[-1],) for each in merged.values()):
            return "no split", f"{ends[-1]} rows give {[each.shape for each in merged.values()]}"
        if failures:
            return "fails alone", f"requests {company}: {failures[0].text}"
        for caller, end in zip(company, ends, strict=True):
            own = {key: each[end - REQUEST_SIZES[caller] : end] for key, each in merged.items()}
            if difference := compare_answers(alone[caller], own):
                if is_steady(answer, callers[caller], alone[caller]):
                    return "other answer", f"request {caller} of {company}: {difference[1][:300]}"
                verdict = "unsteady"
    return verdict, ""


def is_steady(answer, request, expected):
    """Kernels round differently in batches of other sizes, and a tie or a small divisor can magnify that."""
    numbers = np.random.default_rng(0)

    def nudged(array):
        return (
            array * (1 + numbers.uniform(-1e-6, 1e-6, array.shape)).astype(array.dtype)
            if array.dtype.kind == "f"
            else array
        )

    nudges = ({key: nudged(each) for key, each in request.items()} for _ in range(8))
    return not any(compare_answers(expected, answer(each)) for each in nudges)
