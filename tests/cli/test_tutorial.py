import re
import shlex
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"
PAGE = "".join((DOCS / name).read_text(encoding="utf-8") for name in ("tutorial.md", "explanations.md"))
SESSION = re.compile(r"^```console\n\$ ([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
STEPS = SESSION.findall(PAGE + (DOCS / "diff.md").read_text("utf-8") + (DOCS.parent / "README.md").read_text("utf-8"))


def test_every_block_of_the_page_is_run():
    assert len(SESSION.findall(PAGE)) == PAGE.count("```") / 2 > 0


@pytest.mark.parametrize(("command", "shown"), STEPS, ids=[command for command, _ in STEPS])
def test_a_command_prints_what_the_page_shows(cli, command, shown, tmp_path):
    match shlex.split(command):
        case ["cat", file]:
            assert Path(file).read_text(encoding="utf-8") == shown
        case ["tfacts", "rewrite", *arguments, "-o", name]:
            done = cli("rewrite", *arguments, "-o", tmp_path / name)
            assert (done.returncode, done.stdout, done.stderr) == (0, "", shown)
        case [program, *arguments]:
            done = cli(*arguments)
            assert (program, done.stdout, done.stderr) == ("tfacts", shown, "")
            assert done.returncode == int("error[" in shown)
