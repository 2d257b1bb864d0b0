"""The checks of what a model does to files."""

import pytest
from graphs import FLOAT, const, node
from served import (
    found,
    init,
)


@pytest.mark.parametrize("op", ["ReadFile", "PrintV2"])
def test_file_access(check, op):
    assert found(check(node("io", op, "x") + node("y", "Identity", "x", "^io", T=FLOAT))) == {("file-access", "io")}
    assert found(check(const("c") + node("io", op, "c") + node("y", "Identity", "x", T=FLOAT), init("io"))) == set()
