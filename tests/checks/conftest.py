from dataclasses import replace

import pytest
from graphs import meta_graph, save
from served import SERVE, X

import tfacts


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
