"""Nothing that the input reaches through links is replaced, whichever command writes."""

import os

import pytest
from graphs import MODEL, save

import tfacts

REFUSAL = "would change the input"


@pytest.fixture(autouse=True)
def versions(in_project_root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for version in "12":
        save(tmp_path / version, MODEL)
    for folder in ("1/extra", "2/deep/er", "shared/sub"):
        (tmp_path / folder).mkdir(parents=True)
    for file in ("1/extra/warmup", "shared/words"):
        (tmp_path / file).write_text("the only copy")


def link(links):
    for name, target in links.items():
        os.symlink(target, name)  # noqa: PTH211 (relative names are shorter)


def snapshot(root):
    return {
        each: each.readlink() if each.is_symlink() else each.is_file() and each.read_bytes() for each in root.rglob("*")
    }


INTO_VERSION_1 = {
    "a folder": {"2/assets.extra": "../1/extra"},
    "a file, deep down": {"2/deep/er/file": "../../../1/extra/warmup"},
    "a link in a linked folder": {"2/assets": "../shared", "shared/sub/file": "../../1/extra/warmup"},
    "the middle of a chain": {"2/file": "../1/hop", "1/hop": "../shared/words"},
    "a linked parent": {"2/file": "../1/hop/words", "1/hop": "../shared"},
    "a folder that is left again": {"2/file": "../1/extra/../../shared/words"},
    "the parent of a linked folder": {"2/file": "../hop/../extra", "hop": "1/extra"},
    "a cycle": {"2/file": "../1/back", "1/back": "../2/file"},
    "a dangling link": {"2/file": "../1/missing"},
    "a folder around both": {"2/all": ".."},
}


@pytest.mark.parametrize("way", INTO_VERSION_1)
def test_force_replaces_nothing_that_the_input_reaches(tmp_path, way):
    link(INTO_VERSION_1[way])
    before = snapshot(tmp_path)
    with pytest.raises(tfacts.InputError, match=f"(?s){REFUSAL}.*through this link"):
        tfacts.load("2").save("1", force=True)
    assert snapshot(tmp_path) == before


def test_the_path_that_named_the_input_stays(tmp_path, monkeypatch):
    link({"1/next": "../2"})
    model = tfacts.load("1/next").rewrite("clear-devices")
    monkeypatch.chdir("shared")
    with pytest.raises(tfacts.InputError, match=REFUSAL):
        model.save(tmp_path / "1", force=True)


@pytest.mark.parametrize("target", ["3", "3/saved_model.pb", "3/a/b"])
def test_a_dangling_link_is_not_filled(target):
    link({"2/next": f"../{target}"})
    with pytest.raises(tfacts.InputError, match=REFUSAL):
        tfacts.load("2").save("3")


def test_links_that_lead_elsewhere_stop_nothing(cli, tmp_path):
    link(
        {"2/a": "b", "2/b": "a", "2/assets": "../shared", "shared/sub/up": "..", "shared/model": "../2", "2/c": "../no"}
    )
    tfacts.load("2").save("1", force=True)
    assert (tmp_path / "1/assets/sub/up/words").read_text() == "the only copy"
    link({"loop": "loop"})
    cli("rewrite", "2", "--to", "mlir", "-o", "loop")


@pytest.mark.parametrize(
    "command",
    [
        "rewrite 2 --to mlir -o shared/op.facts",
        "rewrite 2 --to graphdef --force -o shared/op.facts",
        "opt 2 -o shared/op.facts",
        "query 2 read_only -o shared/op.facts",
        "why 2 read_only(_) -o shared/op.facts",
        "facts 2 -o shared",
        "check 2 -o shared/op.facts",
        "check . --report json=shared/op.facts",
        "check 2 --baseline shared/op.facts --update-baseline",
        "check 2 --fix --force -o 1",
        "check 2 --fix -o 3 --report json=2/deep/notes",
    ],
)
def test_no_command_writes_over_what_the_input_reaches(cli, tmp_path, command):
    (tmp_path / "shared/op.facts").touch()
    (tmp_path / "2/deep/notes").write_text("mine")
    link({"2/deep/file": "../../shared/op.facts", "2/assets.extra": "../1/extra"})
    before = snapshot(tmp_path)
    done = cli(*command.split())
    assert done.returncode == 2 and REFUSAL in done.stderr
    assert snapshot(tmp_path) == before


def test_rule_files_are_inputs_too(tmp_path):
    (tmp_path / "mine.dl").write_text('#include "shared/rules.dl"\n#include "1/more.dl"')
    (tmp_path / "shared/rules.dl").touch()
    (tmp_path / "1/more.dl").touch()
    model = tfacts.load("2", rules=["mine.dl"])
    with pytest.raises(tfacts.InputError, match=REFUSAL):
        model.write_facts("shared")
    with pytest.raises(tfacts.InputError, match=REFUSAL):
        model.save("1", force=True)


def test_a_new_report_and_a_baseline_may_lie_in_the_models_folder(cli):
    assert cli("check", "2", "--baseline", "2/known.json", "--update-baseline", "-o", "2/report.txt").returncode == 0
    assert cli("check", "2", "--baseline", "2/known.json", "--update-baseline").returncode == 0


def test_a_link_to_what_is_not_copied_leads_to_the_original(tmp_path):
    (model,) = (tmp_path / "1").glob("saved_model.*")
    renamed = model.rename(model.with_stem("other"))
    (tmp_path / "1/assets").mkdir()
    link({"1/assets/words": "../extra/warmup"})
    tfacts.load(renamed).save("3")
    assert (tmp_path / "3/assets/words").read_text() == "the only copy"
