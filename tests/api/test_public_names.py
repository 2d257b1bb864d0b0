import ast
import re
import subprocess
import sys
from pathlib import Path

import tfacts


def test_each_name_loads_is_typed_and_is_documented():
    tree = ast.parse(Path(tfacts.__file__).read_text())
    typed = {node.asname for node in ast.walk(tree) if isinstance(node, ast.alias) and node.asname}
    assert typed == set(tfacts.__all__)
    usage = Path("docs/usage.md").read_text()
    for name in tfacts.__all__:
        assert getattr(tfacts, name).__name__ == name
        assert re.search(rf"`{name}\b", usage), name


def test_loading_a_model_imports_no_checks_queries_or_reports():
    script = "import sys, tfacts; tfacts.load('examples/ranker.mlir'); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"tfacts.checks", "tfacts.queries", "tfacts.reports", "typer", "pandas"}.intersection(imported)
