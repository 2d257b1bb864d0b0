"""Compares what tfacts says of a model with the record of what TensorFlow did."""

import shutil
from collections import Counter
from itertools import chain

from tensorflow.python.saved_model.loader_impl import parse_saved_model

import tfacts

from . import SUSPECTED
from .fitting import Contradiction, Inferred, is_empty
from .generating import BY_ROWS

VERDICTS = "entry_point(entry, name, _), batching_verdict(entry, verdict)"


def strip(folder, target):
    """Copies a model without the shapes that its exporter recorded."""
    model = parse_saved_model(folder)
    graph = model.meta_graphs[0].graph_def
    for function in graph.library.function:
        function.attr.pop("_input_shapes", None)
    inner = (chain(each.node_def, each.arg_attr.values()) for each in graph.library.function)
    for holder in chain(graph.node, *inner):
        holder.attr.pop("_output_shapes", None)
    shutil.copytree(folder, target)
    (target / "saved_model.pb").write_bytes(model.SerializeToString())


def judge(folder, records, counts):
    """Yields a signature, a kind and a detail for each disagreement."""
    model = tfacts.load(folder)
    yield from judge_inference(model._module, records, counts)
    findings = model.check(["serving", "batching"]).findings
    verdicts = {name: verdict for _, name, verdict in model.query(VERDICTS).rows}
    for name, record in records.items():
        own = [each for each in findings if name in each.entry_points]
        for kind, detail in chain(judge_findings(own, record, counts), judge_verdict(verdicts[name], own, record)):
            yield name, kind, detail
        if name in BY_ROWS and record.batching == "same":
            counts[f"row-wise signatures: {verdicts[name]}"] += 1
            doubts = [each.path[-1].text.split()[0] for each in own if each.rule == "batching-unproven" and each.path]
            counts.update(f"row-wise signatures unproven at: {each}" for each in doubts[:1])
        elif record.batching not in ("same", "never works", "unsteady"):
            counts[f"signatures that batching changes: {verdicts[name]}"] += 1
        counts["signatures proven safe"] += verdicts[name] == "safe"


def judge_inference(module, records, counts):
    for merged in (False, True):
        inferred = Inferred(module, merged, Counter() if merged else counts)
        for name, record in records.items():
            runs = [run for run in record.runs if not merged or len({len(each) for each in run.request.values()}) == 1]
            try:
                for run in runs:
                    if inferred.guesses_at_size(name, run):
                        continue
                    for sighting in run.sightings:
                        inferred.check(name, run.request, sighting)
            except Contradiction as contradiction:
                kind, detail = contradiction.args
                shapes = {key: each.shape for key, each in run.request.items()}
                yield name, kind, f"{'merged, ' * merged}with {shapes}: {detail}"


def judge_findings(findings, record, counts):
    works = [run for run in record.runs if not run.failure and not is_empty(run.request)]
    errors = [each for each in findings if each.severity == "error" and not is_of_batching(each)]
    if not works:
        counts[f"signatures that always fail: {'an' if errors else 'no'} error"] += 1
    elif errors:
        yield f"false error {errors[0].rule}", errors[0].message


def is_of_batching(finding):
    return "batch" in finding.rule


def judge_verdict(verdict, findings, record):
    if verdict == "safe" and record.batching not in ("same", "never works", "unsteady"):
        yield f"proven safe, but {record.batching}", record.detail
    errors = [each for each in findings if each.severity == "error" and is_of_batching(each)]
    if errors and record.batching == "same":
        yield SUSPECTED, f"{errors[0].rule}: {errors[0].message}"
