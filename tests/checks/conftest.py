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
    check = tfacts.Model.check

    def check_and_explain(model, targets=()):
        report = check(model, targets)
        for finding in report.findings:
            if (finding.rule, finding.cause) not in EXPLAINED:
                EXPLAINED.add((finding.rule, finding.cause))
                assert_explains(model.explain(finding.rule, targets=targets), finding.rule, report)
        return report

    monkeypatch.setattr(tfacts.Model, "check", check_and_explain)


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
