"""All that is done with one seed."""

import traceback

from tensorflow.python.saved_model.loader_impl import parse_saved_model

import tfacts

from .comparing import compare, unsteady_requests
from .generating import generate
from .loaders import Failure, serve, twin_of
from .outcome import Difference, Outcome
from .recipes import label, recipes_for

RERUNS = 40  # This many more runs of the original must agree with the first before a difference counts.


class Trial:
    def __init__(self, seed, folder, announce):
        """`announce` is told the outcome so far and each step before it starts, so that a crash can be placed."""
        self.outcome, self.folder, self.announce = Outcome(seed), folder, announce
        self.original = folder / "original"
        self.counts = self.outcome.counts
        self.unsteady = {}  # For a loader, the requests on which the original disagrees with itself.

    def run(self):
        self.announce(self.outcome, (), "export")
        self.program = generate(self.outcome.seed, self.original)
        self.outcome.features = sorted(self.program.features)
        self.counts["programs"] += 1
        results = self.rewrite_all()
        for loader in self.program.loaders if results else ():
            before = self.serve(loader, (), self.original)
            if isinstance(before, Failure):
                self.counts[f"originals that do not load: {loader}"] += 1
                continue
            self.counts["requests to originals"] += len(before)
            self.counts["requests to originals that fail"] += sum(isinstance(each, Failure) for each in before)
            for recipe in results:
                self.judge(loader, recipe, before)
        return self.outcome

    def rewrite_all(self):
        """Gives the recipes whose results differ from the original and from each other."""
        original = parse_saved_model(self.original)
        seen, results, models = [original], [], {}
        for recipe in recipes_for(self.outcome.seed):
            self.announce(self.outcome, recipe, "tfacts")
            folder = self.folder / label(recipe)
            try:
                self.rewrite(models, self.original, recipe, folder)
                message = parse_saved_model(folder)
                self.counts[f"results changed: {label(recipe)}"] += message != original
                if message in seen:
                    continue
                if "one-session" in self.program.loaders:
                    self.rewrite(models, twin_of(self.original), recipe, twin_of(folder))
            except tfacts.RewriteRefused:
                self.counts["refusals"] += 1
            except Exception:
                self.outcome.differences.append(
                    Difference(recipe, "tfacts", "-", "exception", traceback.format_exc(-3))
                )
            else:
                seen.append(message)
                results.append(recipe)
        return results

    def rewrite(self, models, source, recipe, target):
        if source not in models:
            models[source] = tfacts.load(source)
        models[source].rewrite(*recipe).save(target)

    def serve(self, loader, recipe, folder, optimize=True):
        self.announce(self.outcome, recipe, loader)
        return serve(loader, folder, self.program.requests, self.program.pins_devices, optimize)

    def judge(self, loader, recipe, before):
        """Only the first mismatch is kept, since the later ones often follow from it."""
        after = self.serve(loader, recipe, self.folder / label(recipe))
        mismatches, compared = compare(self.program, loader, recipe, before, after)
        self.counts[f"requests compared: {loader}"] += compared
        if mismatches and loader not in self.unsteady:
            reruns = [self.serve(loader, (), self.original) for _ in range(RERUNS)]
            self.unsteady[loader] = set().union(*(unsteady_requests(self.program, before, each) for each in reruns))
            self.counts["requests set aside as unsteady"] += len(self.unsteady[loader])
        if any(each.kind == "other answer" for each in mismatches):
            # Grappler can drop a control edge, or a failing op, of the original. Its answer is then no measure.
            plain = self.serve(loader, (), self.original, optimize=False)
            found, _ = compare(self.program, loader, recipe, plain, after)
            wrong = {each.number for each in found if each.kind != "no longer fails"}
            excused = [each for each in mismatches if each.kind == "other answer" and each.number not in wrong]
            if not isinstance(plain, Failure):
                self.counts["requests that Grappler gets wrong in the original"] += len(excused)
                mismatches = [each for each in mismatches if each not in excused]
        for number, kind, detail in [each for each in mismatches if each.number not in self.unsteady[loader]][:1]:
            request = "load" if number is None else f"request {number} to {self.program.requests[number].signature}"
            self.outcome.differences.append(Difference(recipe, loader, request, kind, detail))
