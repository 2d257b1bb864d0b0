import pytest
from graphs import save

import tfacts


@pytest.fixture
def compare(tmp_path_factory):
    def run(old, new):
        return tfacts.diff(*(save(tmp_path_factory.mktemp("release"), text) for text in (old, new)))

    return run


@pytest.fixture
def found(compare):
    """Each finding's severity, rule and subjects."""
    return lambda old, new: [(each.severity, each.rule, *each.subjects) for each in compare(old, new).findings]
