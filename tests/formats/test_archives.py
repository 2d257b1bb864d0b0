"""Models in tar and zip archives."""

import gzip
import io
import json
import random
import stat
import tarfile
import zipfile

import pytest
from checkpoints import write
from restored_models import POINTER, flipped, without
from stored_models import DATA, contents, findings, model_files, outcome, special, tar, under, zipped

import tfacts
from tfacts.formats.storage import archives, as_path
from tfacts.formats.storage.gzip_stream import GzipStream
from tfacts.formats.storage.ranges import RangeFile

FILES = model_files()
MAC = {
    "__MACOSX/m/._saved_model.pb": b"x",
    "__MACOSX/m/saved_model.pb": b"x",
    "._m": b"x",
    "m/assets/._words.txt": b"x",
}
PACKERS = {
    "m.tar.gz": tar,
    "m.TGZ": lambda files: tar(files, format=tarfile.GNU_FORMAT),
    "m.tar": lambda files: tar(files, mode="w"),
    "plain.tar.gz": lambda files: tar(files, mode="w"),
    "m.zip": zipped,
    "stored64.zip": lambda files: zipped(files, zipfile.ZIP_STORED, zip64=True),
    "windows.zip": lambda files: zipped({name.replace("/", "\\"): each for name, each in files.items()}),
}


@pytest.fixture
def put(tmp_path):
    return lambda content, name="m.tar.gz": write(tmp_path, {name: content}) / name


def refusal(path):
    with pytest.raises(tfacts.InputError) as raised:
        outcome(path)
    assert str(raised.value).startswith(str(path))
    return str(raised.value)


@pytest.mark.parametrize("name", PACKERS)
def test_each_kind_of_archive_is_as_the_folder(tmp_path, put, name):
    expected = outcome(write(tmp_path / "folder", FILES))
    assert expected["vocabulary_stop"] and expected["stored_data"]
    assert outcome(put(PACKERS[name](FILES), name)) == expected


def test_the_findings_name_the_archive(tmp_path, put):
    expected = findings(write(tmp_path / "folder", FILES))
    assert ("invalid-vocabulary", "MODEL/saved_model.pb:fill") in [(rule, site) for rule, _, site in expected]
    assert findings(put(tar(FILES))) == expected


@pytest.mark.parametrize(
    "files",
    [
        flipped(FILES, DATA, 3),
        without(FILES, DATA),
        {**FILES, DATA: POINTER},
        {**under("1/", FILES), "2/x": b"", "code/inference.py": b""},
    ],
)
def test_a_fault_is_as_in_the_folder(tmp_path, put, files):
    expected = outcome(write(tmp_path / "folder", files))
    assert expected != outcome(write(tmp_path / "sound", FILES))
    assert outcome(put(tar(files))) == outcome(put(zipped(files), "m.zip")) == expected


@pytest.mark.parametrize(
    ("prefix", "more", "model"),
    [("./", {}, ""), ("1/", {"code/a.py": b""}, ""), ("export/Servo/1/", {}, "/export/Servo"), ("m/", MAC, "/m")],
)
def test_the_one_model_is_found_wherever_it_lies(tmp_path, put, prefix, more, model):
    archive = put(tar({**under(prefix, FILES), **more}))
    assert tfacts.CheckRun([archive]).models == [f"{archive}{model}"]
    assert outcome(archive) == outcome(f"{archive}{model}")
    assert len(outcome(archive)["model_file"]) == 3


def test_an_archive_in_a_version_is_not_nested_too_deeply(put):
    assert not outcome(put(tar(FILES), "7/model.tar.gz"))["inside_version"]


def test_several_models_are_checked_in_workers_and_named_elsewhere(put, cli):
    archive = put(tar({**under("a/1/", FILES), **under("a/2/", FILES), **under("b/", FILES)}))
    assert f"holds 2 models; name one\n{archive}/a: note" in refusal(archive)
    reports = json.loads(cli("check", archive, "-j2", "--format", "json").stdout)
    assert [each["model"] for each in reports["findings"] if each["rule"] == "invalid-vocabulary"] == [
        f"{archive}/a",
        f"{archive}/b",
    ]
    assert tfacts.diff(f"{archive}/a").compared_with == f"{archive}/a/1"


def test_a_name_cannot_command_the_terminal(put):
    assert "\x1b" not in refusal(put(tar({"\x1b[2J/saved_model.pb": b"", "b/saved_model.pb": b""})))


def test_links_and_duplicates(tmp_path, put):
    files = {**without(without(FILES, DATA), "assets/words.txt"), "saved_model.pb": b"replaced below"}
    members = [
        ("shared/words", FILES["assets/words.txt"]),
        ("shared/data", FILES[DATA]),
        special("m/assets/words.txt", tarfile.SYMTYPE, "../../shared/words"),
        special(f"m/{DATA}", tarfile.LNKTYPE, "./shared/data"),
        special("m/assets/again", tarfile.SYMTYPE, "words.txt"),
        ("m/saved_model.pb", FILES["saved_model.pb"]),
    ]
    model = tfacts.load(put(tar(under("m/", files), *members)))
    model.save(tmp_path / "out")
    assert contents(tmp_path / "out") == {**without(FILES, "saved_model.pb"), "assets/again": FILES["assets/words.txt"]}


def test_a_link_in_a_zip(tmp_path, put):
    packed = io.BytesIO(zipped({**without(FILES, "assets/words.txt"), "real": FILES["assets/words.txt"]}))
    with zipfile.ZipFile(packed, "a") as archive:
        link = zipfile.ZipInfo("assets/words.txt")
        link.create_system, link.external_attr = 3, stat.S_IFLNK << 16
        archive.writestr(link, "../real")
    assert outcome(put(packed.getvalue(), "m.zip")) == outcome(write(tmp_path / "folder", FILES))


@pytest.mark.parametrize("name", ["/m/x", "../x", "a/../../x", "C:/x"])
@pytest.mark.parametrize("pack", [tar, zipped])
def test_a_name_that_leads_out_is_refused(put, pack, name):
    assert "leads out of this archive" in refusal(put(pack({**FILES, name: b""})))


@pytest.mark.parametrize(
    ("type", "target"),
    [
        (tarfile.SYMTYPE, "{}/private"),
        (tarfile.SYMTYPE, "../../private"),
        (tarfile.SYMTYPE, "words.txt"),
        (tarfile.LNKTYPE, "private"),
        (tarfile.FIFOTYPE, ""),
        (tarfile.CHRTYPE, ""),
    ],
)
def test_a_link_out_or_a_device_is_no_file(tmp_path, put, monkeypatch, type, target):
    monkeypatch.chdir(put(b"a\n", "private").parent)
    member = special("assets/words.txt", type, target.format(tmp_path))
    model = tfacts.load(put(tar(without(FILES, "assets/words.txt"), member)))
    assert ("assets/words.txt", "file") not in model.query("file_state").rows
    with pytest.raises(tfacts.InputError, match=r"assets/words\.txt: error: cannot copy"):
        model.save(tmp_path / "out")
    assert sorted(each.name for each in tmp_path.iterdir()) == ["m.tar.gz", "private"]


def test_an_asset_outside_the_model_is_not_looked_up(put):
    put(b"a\n\n", "private")
    model = tfacts.load(put(tar({**under("m/", model_files(filename="../../private")), "private": b"a\n\n"})))
    assert ("../private", "unknown") in model.query("file_state").rows
    assert not {"missing-asset", "invalid-vocabulary"} & {each.rule for each in model.check().findings}
    assert model.query("outside_path").rows == [("../private", "elsewhere")]


@pytest.mark.parametrize("name", ["m.tar.gz", "m.zip"])
@pytest.mark.parametrize(
    ("variable", "value"), [("ARCHIVE_SIZE", "1K"), ("FILE_SIZE", "100"), ("FILES", "4"), ("DEPTH", "1")]
)
def test_the_limits(put, monkeypatch, name, variable, value):
    monkeypatch.setenv(f"TFACTS_MAX_{variable}", value)
    assert f"set TFACTS_MAX_{variable}" in refusal(put(PACKERS[name](FILES), name))


def test_a_bomb_is_refused_by_its_header(put):
    member = tarfile.TarInfo("variables/zeros")
    member.size = 5 * 10**9
    assert "TFACTS_MAX_ARCHIVE_RATIO" in refusal(put(gzip.compress(member.tobuf())))
    member.type = tarfile.XHDTYPE
    assert "corrupt" in refusal(put(gzip.compress(member.tobuf())))


@pytest.mark.parametrize("name", ["m.tar.gz", "m.tar", "m.zip"])
def test_damage_is_an_error_and_never_a_finding(put, name):
    whole = PACKERS[name](FILES)
    end = len(whole.rstrip(b"\0"))
    for length in (*range(0, end, end // 12), *range(512, end, 512), end - 1):
        assert "truncated" in refusal(put(whole[:length], name))


def test_damage_anywhere_in_a_gzip_stream(put):
    whole = tar(FILES)
    for position in range(10, len(whole), 37):
        assert "error: this archive" in refusal(put(flipped({"": whole}, "", position)[""]))


def test_a_zip_member_with_a_wrong_checksum(put):
    whole = zipped(FILES, zipfile.ZIP_STORED)
    assert "corrupt" in refusal(put(flipped({"": whole}, "", whole.index(FILES[DATA]))[""], "m.zip"))


def encrypted():
    packed = bytearray(zipped(FILES))
    packed[packed.index(b"PK\x01\x02") + 8] |= 1
    return bytes(packed)


@pytest.mark.parametrize(
    ("content", "name", "words"),
    [
        (encrypted(), "m.zip", "encrypted"),
        (zipped(FILES, zipfile.ZIP_BZIP2), "m.zip", "not compressed with Deflate"),
        (zipped({"config.json": b"{}", "model.weights.h5": b""}), "m.zip", "this is a .keras archive"),
        (zipped({"metadata.json": b"{}"}), "m.keras", "this is a .keras archive"),
        (tar({"top/graph.pb": b""}), "m.tar.gz", "m.tar.gz/top/graph.pb?"),
        (tar({}), "m.tar.gz", "this archive holds no saved_model.pb"),
        (POINTER, "m.tar.gz", "Git LFS pointer"),
        (tar(FILES), "download", "whose name ends in .tar.gz"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_says_why(put, content, name, words):
    assert words in refusal(put(content, name))


def test_no_output_replaces_the_archive(tmp_path, put):
    archive = put(content := tar(under("m/", FILES)))
    for write_to in (
        lambda: tfacts.load(archive).save(archive, force=True),
        lambda: tfacts.OutputFile(archive, inputs=[f"{archive}/m"]),
        lambda: tfacts.CheckRun([archive], tfacts.load_settings(output=archive)),
    ):
        with pytest.raises(tfacts.InputError, match="would change the input"):
            write_to()
    assert contents(tmp_path) == {"m.tar.gz": content}


def test_an_archive_that_was_replaced_is_read_afresh(put):
    assert outcome(put(tar(FILES))) != outcome(put(tar(model_files(words=b"a\n"))))


@pytest.mark.parametrize(
    ("pattern", "count"), [("*.tar.gz", 2), ("m.tar.gz/a/7", 1), ("*.tar.gz/**/b", 1), ("m.tar.gz/c", 0)]
)
def test_a_suppression_names_a_model_in_an_archive(put, pattern, count):
    archive = put(tar({**under("a/1/", FILES), **under("x/b/", FILES)}))
    config = put(
        f'[[suppress]]\nrule = "invalid-vocabulary"\nreason = "r"\nmodel = "{pattern}"'.encode(), "tfacts.toml"
    )
    result = tfacts.CheckRun([archive], tfacts.load_settings(config, jobs=0)).check()
    assert (sum(len(each.suppressed) for each in result.reports), result.diagnostics) == (count, [])


def test_a_gzip_stream_is_not_read_again_for_each_member(put, monkeypatch):
    numbers, sizes, read = random.Random(2), [], archives._read_range
    files = {"large": numbers.randbytes(12 << 20), **{f"assets/{number}": b"%d" % number for number in range(100)}}
    archive = put(tar(files, compresslevel=0))
    monkeypatch.setattr(archives, "_read_range", lambda *arguments: sizes.append(arguments[-1]) or read(*arguments))
    top = as_path(archive)
    for name in reversed(files):
        assert (top / name).open("rb").read() == files[name]
    assert sum(sizes) < 2.1 * archive.stat().st_size


def test_seeking_in_joined_gzip_streams():
    numbers = random.Random(3)
    data = bytes(numbers.choices(b"abc", k=300_000))
    packed = b"".join(gzip.compress(data[start : start + 70_001]) for start in range(0, len(data), 70_001)) + bytes(9)
    stream = GzipStream(RangeFile(len(packed), lambda offset, size: packed[offset : offset + size]))
    for _ in range(200):
        start, size = numbers.randrange(len(data)), numbers.randrange(90_000)
        stream.seek(start)
        stream.mark(5000)
        assert stream.read(size) == data[start : start + size]


@pytest.mark.parametrize(
    ("name", "mode", "compression"),
    [("m.tar.xz", "w:xz", "xz"), ("m.tar.bz2", "w:bz2", "bzip2"), ("m.tgz", "w:xz", "xz")],
)
def test_another_compression_is_named(put, name, mode, compression):
    with pytest.raises(tfacts.InputError, match=f"compressed with {compression}, which tfacts does not read"):
        tfacts.load(put(tar(FILES, mode=mode), name))
