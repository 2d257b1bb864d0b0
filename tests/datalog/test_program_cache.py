import subprocess
import sys

import pytest

from tfacts.datalog import program_cache
from tfacts.datalog.engine import Database, compiler
from tfacts.support.diagnostics import Source

SPOILERS = [
    lambda path: path.write_bytes(path.read_bytes()[:-9]),
    lambda path: path.write_bytes(path.read_bytes()[:-9] + b"different"),
    lambda path: path.write_bytes(b""),
    lambda path: path.chmod(0o666),
]


@pytest.fixture
def loads(tmp_path, monkeypatch):
    """Whether loading a program had to parse it."""
    parsed, load_library = [], program_cache.load_library
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(program_cache, "load_library", lambda *sources: parsed.append(1) or load_library(*sources))

    def load(name):
        parsed.clear()
        assert list(program_cache.cached_program([Source("p.dl", f".decl {name}()")]).declarations) == [name]
        return bool(parsed)

    return load


def test_rules_are_parsed_again_only_when_they_change(loads):
    assert [loads("a"), loads("a"), loads("b"), loads("b")] == [True, False, True, False]


@pytest.mark.parametrize("spoil", SPOILERS)
def test_a_damaged_or_shared_cache_is_not_used(loads, tmp_path, spoil):
    loads("a")
    spoil(*tmp_path.glob("tfacts/rules-????????.pickle"))
    assert loads("a")


def test_no_cache_folder_is_needed(loads, tmp_path):
    (tmp_path / "tfacts").write_text("not a folder")
    assert [loads("a"), loads("a")] == [True, True]


@pytest.fixture
def compiles(tmp_path, monkeypatch):
    """Whether running a program had to compile its rule."""
    compiled, generate = [], compiler.generate
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(compiler, "generate", lambda *arguments: compiled.append(1) or generate(*arguments))
    monkeypatch.setattr(program_cache, "_code", {})

    def run():
        compiled.clear()
        program = program_cache.cached_program([Source("p.dl", ".decl a, r(x: number) a(1). r(x + 1) :- a(x).")])
        assert list(Database(program, None)["r"]) == [(2,)]
        assert str(program.rules["r"][0].head.at) == "p.dl:1:29"
        program_cache._store_code()  # A real run does this at exit.
        return bool(compiled)

    return run


def test_code_is_compiled_once(compiles):
    assert [compiles(), compiles(), compiles()] == [True, False, False]


@pytest.mark.parametrize("spoil", SPOILERS)
def test_damaged_or_shared_code_is_not_run_and_is_replaced(compiles, tmp_path, spoil):
    compiles()
    spoil(*tmp_path.glob("tfacts/rules-code-*"))
    assert [compiles(), compiles()] == [True, False]


@pytest.mark.parametrize("spoil", [*SPOILERS, lambda path: path.unlink()])
def test_rules_that_are_lost_from_the_cache_are_parsed_again(compiles, tmp_path, spoil):
    compiles()
    spoil(*tmp_path.glob("tfacts/rules-written-*"))
    assert not compiles()


def test_the_rules_of_another_engine_are_not_used(loads, monkeypatch):
    loads("a")
    monkeypatch.setattr(program_cache, "_engine_version", lambda: [0])
    assert loads("a")


def test_concurrent_runs_leave_a_cache_that_the_next_run_only_reads(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    command = [sys.executable, "-m", "tfacts", "query", "examples/ranker.mlir", "read_only"]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, umask=0) for _ in range(3)]
    (printed,) = {run.communicate()[0] for run in runs}
    files = {path: path.stat().st_ino for path in tmp_path.glob("tfacts/*")}
    assert [path.stat().st_mode & 0o777 for path in files] == [0o600] * 3
    assert subprocess.check_output(command) == printed
    assert {path: path.stat().st_ino for path in tmp_path.glob("tfacts/*")} == files
