from pathlib import Path

import pytest
from handmade import UNSET, WRITES

from tfacts.checks.settings import load_settings
from tfacts.support.diagnostics import InputError

# Version 1, with every key. Every later release must read this text.
VERSION_1 = f"""version = 1
targets = ["serving", "tfrt"]
select = [
    "{UNSET}",
    "{WRITES}",
]
ignore = ["{WRITES}"]
fail-on = "never"
format = "github"
reports = {{ sarif = "out/tfacts.sarif" }}
baseline = "known.json"
jobs = 3

[[suppress]]
rule = "{UNSET}"
model = "models/*"
subject = "zähler*"
reason = "Set by the warm-up request"
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_version_1_as_editors_save_it(tmp_path, encoding, newline):
    (tmp_path / "ci.toml").write_text(VERSION_1, encoding, newline=newline)
    settings = load_settings(tmp_path / "ci.toml")
    assert (settings.targets, settings.rules) == (("serving", "tfrt"), {UNSET})
    assert (settings.fail_on, settings.format, settings.jobs) == (None, "github", 3)
    assert (settings.baseline, settings.reports) == (
        tmp_path / "known.json",
        (("sarif", tmp_path / "out/tfacts.sarif"),),
    )
    (suppression,) = settings.suppress
    assert (suppression.subject, str(suppression.place)) == ("zähler*", f"{tmp_path / 'ci.toml'}:suppress[0]")


def test_the_nearest_settings_win(tmp_path, monkeypatch):
    inner = tmp_path / "a" / "b"
    inner.mkdir(parents=True)
    monkeypatch.chdir(inner)
    (inner / "pyproject.toml").write_text('[project]\ndependencies = ["tfacts"]')
    (inner.parent / "pyproject.toml").write_text("[broken")
    (tmp_path / "pyproject.toml").write_text("[project]\n[tool.tfacts]\njobs = 1")
    assert load_settings(None).jobs == 1
    (tmp_path / "tfacts.toml").write_text("jobs = 2")
    assert load_settings(None).jobs == 2
    (inner.parent / "tfacts.toml").write_text("[tool.tfacts]\njobs = 3")
    assert load_settings(None).jobs == 3
    with pytest.raises(InputError, match=r"no \[tool.tfacts\] table"):
        load_settings(inner / "pyproject.toml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('jobs = 1\nfail_on = "note"', ":fail_on: error: unknown key 'fail_on'; did you mean 'fail-on'?"),
        ('\nselect = [\n"uninitialised-table",\n]', ":select[0]: error: unknown rule 'uninitialised-table'; did you mean 'uninitialized-table'?"),
        ('format = "SARIF"', "unknown format 'SARIF'; did you mean 'sarif'?"),
        ('[reports]\nxml = "a"', ":reports.xml: error: unknown format 'xml'"),
        ('targets = ["mobile"]', "unknown target 'mobile'; choose from serving, batching, tfrt"),
        ('ignore = "file-access"', "'ignore' must be a list, not a string; write ignore = [\"file-access\"]"),
        ("ignore = [1]", "each item of 'ignore' must be a string, not a whole number"),
        ("jobs = true", "'jobs' must be a whole number, not a boolean"),
        ("jobs = 0", "'jobs' must be at least 1"),
        ('baseline = "ci\\baseline.json"', "write / in a path"),
        ('[suppress]\nrule = "file-access"', "write [[suppress]]"),
        ('[[suppress]]\nrule = "file-access"\nreason = "x"\n[[suppress]]\nrule = "file-access"', ":suppress[1]: error: this suppression gives no reason"),
        ('[[suppress]]\nrule = "file-access"\nreason = " "', ":suppress[0].reason: error: 'reason' is empty"),
        ('[[suppress]]\nreason = "x"', "names no rule"),
        ('[[suppress]]\nsubjects = "x"', "did you mean 'subject'?"),
        ("later = 1\nversion = 2", ":version: error: these settings have version 2, and this tfacts reads up to 1"),
        ("tool.tfacts = 1", ":tool.tfacts: error: 'tfacts' must be a table"),
        pytest.param("a = " + "[" * 50_000, "tfacts.toml: error: this is not valid TOML", id="deep"),
        ("\nformat = json", ":2:10: error: this is not valid TOML"),
    ],
)  # fmt: skip
def test_a_mistake_gets_its_place_and_a_way_out(tmp_path, text, message):
    (tmp_path / "tfacts.toml").write_text(text)
    with pytest.raises(InputError) as raised:
        load_settings(tmp_path / "tfacts.toml")
    assert message in str(raised.value)


def test_flags_replace_settings(tmp_path):
    file = tmp_path / "tfacts.toml"
    file.write_text(f'ignore = ["{UNSET}"]\nfail-on = "note"\nbaseline = "a"\njobs = 4')
    assert load_settings(file, select=[f"{UNSET}, {WRITES}"]).rules == {UNSET, WRITES}
    assert UNSET in load_settings(file, ignore=[""]).rules
    changed = load_settings(str(file), fail_on="never", baseline="b", reports="json=a=b", output=Path("c"))
    assert (changed.fail_on, changed.baseline, changed.jobs) == (None, Path("b"), 4)
    assert changed.outputs == [("text", "c"), ("json", "a=b")]
    with pytest.raises(InputError, match="--jobs: error"):
        load_settings(file, jobs=-1)
