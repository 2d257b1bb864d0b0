"""Decides whether a rewritten model answered as the original did."""

from typing import NamedTuple

import numpy as np

from .loaders import Failure
from .program import NOISE


class Mismatch(NamedTuple):
    number: int | None  # This is the request's place in the series. None stands for the load.
    kind: str
    detail: str


def is_close(before, after):
    if before.shape != after.shape or before.dtype != after.dtype:
        return False
    if before.dtype.kind != "f":
        return np.array_equal(before, after)
    # The error of a sum follows its largest term, so small entries get the tolerance of the large ones.
    tolerance = 1e-2 if before.dtype == np.float16 else 1e-4
    scale = float(np.abs(before[np.isfinite(before)]).max(initial=1))
    return np.allclose(after, before, rtol=tolerance, atol=tolerance * scale / 10, equal_nan=True)


def compare_answers(before, after, is_random=False):
    """The kind and the detail of a difference, if there is one."""
    if isinstance(before, Failure):
        return None if isinstance(after, Failure) else ("no longer fails", before.text)
    if isinstance(after, Failure):
        return "request fails", after.text
    if before.keys() != after.keys():
        return "other outputs", f"{sorted(before)} became {sorted(after)}"
    for key in () if is_random else sorted(before):
        if not is_close(before[key], after[key]):
            return "other answer", f"{key}: {before[key].tolist()} became {after[key].tolist()}"
    return None


def varies(answers):
    return any(compare_answers(answers[0], each) for each in answers[1:])


def compare(program, loader, passes, before, after):
    """Gives the mismatches between two series of answers, and how many requests were compared."""
    if isinstance(before, Failure):
        return [], 0
    if isinstance(after, Failure):
        return [Mismatch(None, "load fails", after.text)], 0
    unfilled = program.unfilled.get(loader, ())
    mismatches, compared, noise = [], 0, []
    for number, (request, old, new) in enumerate(zip(program.requests, before, after, strict=True)):
        name = request.signature
        is_mended = isinstance(old, Failure) and not isinstance(new, Failure)
        # An InternalError is a fault of TensorFlow's, and no refusal that the model meant.
        may_mend = is_mended and (
            old.text.startswith("InternalError")
            or ("clear-devices" in passes and program.pins_devices)
            or ("copy-fed-outputs" in passes and "is both fed and fetched" in old.text)
        )
        if may_mend or ("initialize-tables" in passes and name in unfilled):
            if name in program.changes_state:
                break  # From here on the two models may rightly hold different state.
            continue
        compared += 1
        if found := compare_answers(old, new, name == NOISE):
            kind, detail = found
            mismatches.append(Mismatch(number, f"{kind}, with unfilled state" if name in unfilled else kind, detail))
        elif name == NOISE:
            noise.append(number)
    if noise and varies([before[each] for each in noise]) and not varies([after[each] for each in noise]):
        mismatches.append(Mismatch(noise[-1], "no longer random", "every answer is the same"))
    return mismatches, compared


def unsteady_requests(program, first, second):
    """The requests on which two runs of one model disagree."""
    if isinstance(second, Failure):
        return {None, *range(len(program.requests))}
    runs = enumerate(zip(program.requests, first, second, strict=True))
    return {number for number, (request, *both) in runs if compare_answers(*both, request.signature == NOISE)}
