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
        return tfacts.load(folder).check()

    return run
