import pytest

from tfacts.datalog import program_cache
from tfacts.diagnostics import Source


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


@pytest.mark.parametrize(
    "spoil", [lambda path: path.write_bytes(path.read_bytes()[:-9]), lambda path: path.chmod(0o666)]
)
def test_a_damaged_or_shared_cache_is_not_used(loads, tmp_path, spoil):
    loads("a")
    spoil(*tmp_path.glob("tfacts/rules-*"))
    assert loads("a")


def test_no_cache_folder_is_needed(loads, tmp_path):
    (tmp_path / "tfacts").write_text("not a folder")
    assert [loads("a"), loads("a")] == [True, True]
