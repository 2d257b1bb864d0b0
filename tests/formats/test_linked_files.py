"""A model is read through its links, and no link carries a file from elsewhere into a report or an output."""

import os
import shutil
from pathlib import Path

import pytest
from checkpoints import INDEX_FILE, Tensor, checkpoint, data_file, entry, header, table, write
from graphs import MODEL, save

import tfacts
from tfacts.checks.findings import REPORT_FORMATS

SECRET = "hunter2"
ASSET = 'asset_file_def { tensor_info { name: "path:0" } filename: "sub/words.txt" } saver_def'
FILES = checkpoint({"w": Tensor([1.0, 2.0]), "names": Tensor([b"a", b"bc"], dtype="STRING")})
FILES["assets/sub/words.txt"] = SECRET.encode()


@pytest.fixture(autouse=True)
def plain(in_project_root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write(save(Path("plain"), MODEL.replace("saver_def", ASSET)), FILES)


@pytest.fixture
def snapshot(plain):
    folder = Path(shutil.copytree(plain, "cache/snapshots/abc"))
    Path("cache/blobs").mkdir()
    for number, file in enumerate([each for each in folder.rglob("*") if each.is_file()]):
        file.symlink_to(os.path.relpath(file.rename(f"cache/blobs/{number}"), file.parent))
    return folder


@pytest.fixture
def linked_folders(plain):
    folder = Path("linked")
    folder.mkdir()
    for name in ("saved_model.pb", "variables", "assets"):
        (folder / name).symlink_to(f"../plain/{name}")
    return folder


def seen(path):
    model = tfacts.load(path)
    return model.query("model_file").rows, [(each.rule, each.keys) for each in model.check().findings]


def links_in(folder):
    return sorted(each.relative_to(folder).as_posix() for each in Path(folder).rglob("*") if each.is_symlink())


@pytest.mark.parametrize("path", ["cache/snapshots/abc", "cache/snapshots", "cache", "linked"])
def test_links_are_read_as_the_files_would_be(snapshot, linked_folders, path):
    assert seen(path) == seen("plain")
    assert len(seen(path)[0]) == len(FILES)


def test_a_cache_of_several_revisions_means_main(snapshot):
    save(Path("cache/snapshots/def"), MODEL)
    write(Path("cache"), {"refs/main": b"def\n"})
    assert tfacts.InputFile("cache").name == "cache/snapshots/def/saved_model.pb"
    assert tfacts.CheckRun(["cache", "cache/snapshots"]).models == ["cache/snapshots/def"]
    assert tfacts.CheckRun(["."]).models == ["cache/snapshots/def", "plain"]


def test_the_other_names_in_a_linked_folder_are_not_listed(plain, linked_folders):
    write(plain, {f"assets/{SECRET}": b"", f"variables/{SECRET}": b""})
    assert SECRET not in str(seen(linked_folders))


@pytest.mark.parametrize("name", ["saved_model.pb", "saved_model.pbtxt", "graph.pbtxt", "model.mlir"])
@pytest.mark.parametrize(
    "text",
    ["{}", "{}: 1", "node {{ {}: 1 }}", "version: {}", "func.func @f() {{ return %{} : i1 }}"],
)
def test_an_error_quotes_nothing_of_a_file_outside(name, text):
    Path("secret").write_text(text.format(SECRET))
    link = Path("model", name)
    link.parent.mkdir()
    link.symlink_to("../secret")
    reports = tfacts.CheckRun([link.parent if name.startswith("saved") else link]).check().reports
    assert reports[0].error and SECRET in tfacts.CheckRun(["secret"]).check().reports[0].error
    assert not any(SECRET in tfacts.render_reports(form, reports) for form in REPORT_FORMATS)


@pytest.mark.parametrize("name", ["saved_model.pb", INDEX_FILE, data_file(), "assets/sub/words.txt"])
@pytest.mark.parametrize("end", ["pipe", "/dev/zero", "itself"])
def test_a_link_to_what_never_ends_is_not_read(plain, name, end):
    os.mkfifo("pipe")
    (plain / name).unlink()
    (plain / name).symlink_to((plain / name if end == "itself" else Path(end)).absolute())
    (report,) = tfacts.CheckRun([plain]).check().reports
    assert (report.error is not None) == (name == "saved_model.pb")
    if report.error is None:
        tfacts.load(plain).save("out")
        assert links_in("out") == [name]


def test_an_output_copies_the_checkpoint_and_says_what_stays_a_link(cli, snapshot):
    done = cli("rewrite", snapshot, "-o", "out")
    assert links_in("out") == ["assets/sub/words.txt"]
    assert done.stderr.startswith("out/assets/sub/words.txt: warning: this stays a link to ")
    assert all(Path("out", name).read_bytes() == content for name, content in FILES.items())
    assert "stays a link" in cli("check", snapshot, "--fix", "-o", "fixed").stderr


def test_a_checkpoint_in_a_linked_folder_is_copied(plain, linked_folders):
    write(plain, {"variables/notes": SECRET.encode()})
    warnings = tfacts.load(linked_folders).save("out")
    assert links_in("out") == ["assets", "variables/notes"]
    assert [each.place for each in warnings] == ["out/assets", "out/variables/notes"]
    assert Path("out", data_file()).read_bytes() == FILES[data_file()]


def index_of(**entries):
    return table({b"": header(), **{key.encode(): value for key, value in entries.items()}})


@pytest.mark.parametrize(
    ("index", "data", "links"),
    [
        (SECRET.encode(), FILES[data_file()], [data_file(), INDEX_FILE]),
        (FILES[INDEX_FILE], SECRET.encode() * 3, [data_file()]),
        (FILES[INDEX_FILE], FILES[data_file()] + SECRET.encode(), [data_file()]),
        (index_of(), SECRET.encode(), [data_file()]),
        (index_of(w=entry("STRING", [0], size=len(SECRET))), SECRET.encode(), [data_file()]),
        (index_of(w=entry("VARIANT", [0], size=len(SECRET))), SECRET.encode(), [data_file()]),
    ],
    ids=["no index", "other bytes", "more bytes", "no entry", "no string", "no variant"],
)
def test_only_what_an_index_vouches_for_is_copied(snapshot, index, data, links):
    write(snapshot, {INDEX_FILE: index, data_file(): data})
    tfacts.load(snapshot).save("out")
    assert links_in("out") == ["assets/sub/words.txt", *links]


def test_no_output_replaces_a_blob(snapshot):
    with pytest.raises(tfacts.InputError, match="would change the input"):
        tfacts.load("cache").save("cache/blobs/1", to="graphdef", force=True)
