"""All that is done with one seed."""

import traceback

from ..generated.outcome import Difference, Outcome
from .generating import generate
from .judging import judge, strip
from .running import record

FORMS = ("recorded", "stripped")  # with `_output_shapes` and without


class Trial:
    def __init__(self, seed, folder, announce):
        self.outcome, self.folder, self.announce = Outcome(seed), folder, announce

    def run(self):
        outcome, folder = self.outcome, self.folder
        self.announce(outcome, (), "TensorFlow")
        try:
            program = generate(outcome.seed, folder / "recorded")
        except ValueError:  # A slip can fix the number of rows, and TensorFlow may then see a conflict itself.
            outcome.counts["programs that TensorFlow does not export"] += 1
            return
        records = record(program, outcome.seed, folder / "recorded", folder / "probed")
        strip(folder / "recorded", folder / "stripped")
        self.judge(program, records)

    def judge(self, program, records):
        outcome = self.outcome
        outcome.counts.update({"programs": 1, f"programs: {program.style}": 1, "signatures": len(records)})
        found = {}
        for form in FORMS:
            self.announce(outcome, (form,), "tfacts")
            counts = outcome.counts if form == "stripped" else outcome.counts.copy()
            try:
                for name, kind, detail in judge(self.folder / form, records, counts):
                    request = f"{name} ({program.style}: {' '.join(program.features[name])})"
                    found.setdefault((name, kind), Difference((form,), "tfacts", request, kind, detail))
            except Exception:
                found.setdefault("exception", Difference((form,), "tfacts", "-", "exception", traceback.format_exc(-4)))
        outcome.differences += found.values()
