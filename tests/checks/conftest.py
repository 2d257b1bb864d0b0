from dataclasses import replace

import pytest
from explained import assert_explains
from graphs import meta_graph, save
from served import SERVE, X

import tfacts

EXPLAINED = set()


@pytest.fixture(autouse=True)
def every_cause_is_explained(monkeypatch):
    """The first time that a test of this folder meets a cause of a rule, `why` must explain that too."""
    check, met = tfacts.Model.check, []

    def check_and_note(model, targets=(), **options):
        report = check(model, targets, **options)
        if new := {(each.rule, each.cause) for each in report.findings} - EXPLAINED:
            EXPLAINED.update(new)
            met.append((model, targets, {rule for rule, _ in new}))
        return report

    monkeypatch.setattr(tfacts.Model, "check", check_and_note)
    yield
    # Not before now, since some tests count the rows that they derive. The model's files may have changed meanwhile.
    for model, targets, rules in met:
        report = check(model, targets)
        for rule in rules & {each.rule for each in report.findings}:
            assert_explains(model.explain(rule, targets=targets), rule, report)


@pytest.fixture
def check(tmp_path_factory):
    def run(graph, rest="", files=None):
        folder = save(tmp_path_factory.mktemp("model"), meta_graph(X + graph, SERVE + rest))
        for name, content in (files or {}).items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(content)
        report = tfacts.load(folder).check()
        # The signature of these models is called `serve`, which is beside the point of their tests.
        return replace(report, findings=tuple(each for each in report.findings if each.rule != "missing-signature"))

    return run
