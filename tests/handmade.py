"""Reports that are built by hand, for the tests of what happens to a report after the analysis."""

import os
import signal

from tfacts.checks.findings import Finding, Report, Site
from tfacts.support.diagnostics import InputError

UNSET, WRITES = "uninitialized-variable", "signature-writes-state"


def finding(rule, *subjects, severity="error"):
    keys = tuple(f"cause:{subject}" for subject in subjects)
    message = f"about {' '.join(subjects)}"
    return Finding(rule, severity, message, "", "", Site("file"), subjects=subjects, keys=keys, cause="cause")


def report(model, *findings):
    return Report(str(model), findings, targets=("serving",))


def remaining(narrowed):
    return [subject for each in narrowed.findings for subject in each.subjects]


def place_model(folder):
    folder.mkdir(parents=True)
    (folder / "saved_model.pb").touch()
    return folder


def check_as_named(model):
    """A check that behaves as the model's name says. Worker processes import it from here."""
    if model.startswith("dies"):
        os.kill(os.getpid(), signal.SIGKILL)
    if model == "unreadable":
        raise InputError(model, "cannot read")
    if model == "bug":
        raise KeyError(model)
    return report(model)
