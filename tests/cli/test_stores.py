"""Models in S3 and Google Cloud Storage, served on the loopback address."""

import json
import sys
import threading
import zipfile
from itertools import count

import pytest
from checkpoints import write
from restored_models import flipped, without
from store_servers import BUCKET, S3, GoogleStorage, Response
from stored_models import DATA, contents, findings, model_files, outcome, tar, under, zipped

import tfacts
from tfacts.support.snapshot import one_snapshot

FILES, LARGE = model_files(), model_files(weights=100_000)
only_s3 = pytest.mark.parametrize("server", [S3], indirect=True)
_numbers = count()


def forget_connections():
    import fsspec

    for scheme in ("s3", "gs"):
        fsspec.get_filesystem_class(scheme).clear_instance_cache()


@pytest.fixture(scope="module")
def servers():
    started = {kind: kind() for kind in (S3, GoogleStorage)}
    with pytest.MonkeyPatch.context() as patch:
        for each in started.values():
            patch.setenv(each.variable, each.endpoint)
        yield started
    forget_connections()
    for each in started.values():
        each.stop()


@pytest.fixture(params=[S3, GoogleStorage])
def server(request, servers):
    chosen = servers[request.param]
    chosen.requests, chosen.fault = [], None
    return chosen


@pytest.fixture
def upload(server):
    return lambda files: server.upload(f"m{next(_numbers)}", files)


def check(*paths, **settings):
    with one_snapshot():
        return tfacts.CheckRun(paths, tfacts.load_settings(jobs=0, **settings)).check()


def failure(url):
    result = check(url)
    (report,) = result.reports
    assert (result.exit_status, report.findings) == (2, ())
    return report.error


@pytest.mark.parametrize(
    "files", [FILES, flipped(FILES, DATA, 3), without(FILES, DATA), {**under("9/", FILES), "10/x": b""}]
)
def test_a_model_in_a_store_is_as_the_folder(tmp_path, upload, files):
    url = upload(files)
    assert outcome(f"{url}/") == outcome(write(tmp_path / "m", files))


def test_the_findings_name_the_url(tmp_path, upload):
    assert findings(upload(FILES)) == findings(write(tmp_path / "m", FILES)) != []


def test_a_store_has_no_real_folders(tmp_path, upload):
    markers = dict.fromkeys(["", "1/", "1/variables", "1/assets_$folder$", "1/assets/", "2_$folder$"], b"")
    unreachable = dict.fromkeys(["1/assets/../x", "1/assets//y", "../z", "1/./saved_model.pb"], b"x")
    files = under("1/", model_files(filename="a b+é#1%41?*[c].txt") | {"assets/a b+é#1%41?*[c].txt": b"a\n\nb"})
    url = upload(markers | unreachable | files)
    (write(tmp_path / "m", files) / "2").mkdir()
    assert outcome(url) == outcome(tmp_path / "m")
    tfacts.load(url).save(tmp_path / "out")
    assert contents(tmp_path / "out") == contents(tmp_path / "m/1")


def test_one_listing_and_only_the_bytes_that_are_needed(server, upload):
    url = upload(under("a/1/", LARGE) | under("a/2/", LARGE))
    tfacts.load(f"{url}/a").describe()
    assert tfacts.diff(f"{url}/a").findings == ()
    check(url, verify_weights=False)
    assert (server.downloaded(DATA), sum(not each.is_download for each in server.requests)) == (0, 3)
    server.requests.clear()
    check(url)
    assert (server.downloaded(DATA), len(server.requests)) == (len(LARGE[DATA]), 5)


def test_the_checkpoint_is_fetched_a_block_at_a_time(server, upload, monkeypatch):
    monkeypatch.setattr("tfacts.formats.storage.ranges._LARGEST_BLOCK", 100_000)
    assert outcome(upload(flipped(LARGE, DATA, 399_999)))["stored_data"][0][-1] == "checksum"
    assert [each.size for each in server.requests if each.path.endswith(DATA)] == [100_000] * 4


@pytest.mark.parametrize(
    ("name", "pack"),
    [
        ("m.zip", zipped),
        ("s.zip", lambda files: zipped(files, zipfile.ZIP_STORED)),
        ("m.tar", lambda files: tar(files, mode="w")),
    ],
)
def test_an_archive_in_a_store_is_read_by_ranges(tmp_path, server, upload, name, pack):
    url = f"{upload({name: pack(LARGE)})}/{name}"
    tfacts.load(url).describe()
    assert server.downloaded() < len(LARGE[DATA]) / 10
    assert outcome(url) == outcome(write(tmp_path / "m", LARGE))


@only_s3
def test_a_lone_file_needs_no_listing(server, upload):
    url = upload({"model.tar.gz": tar(under("1/", FILES)), "graph.pbtxt": b'node { name: "x" op: "NoOp" }'})
    assert [each.error for each in check(f"{url}/model.tar.gz", f"{url}/graph.pbtxt").reports] == [None, None]
    assert all(each.path != f"/{BUCKET}" for each in server.requests)


@only_s3
def test_the_commands_name_the_url(tmp_path, upload, cli):
    url = upload(under("a/1/", FILES) | under("b/", FILES))
    (tmp_path / "tfacts.toml").write_text(
        f'[[suppress]]\nrule = "invalid-vocabulary"\nreason = "r"\nmodel = "{url}/a*/3"'
    )
    done = cli("check", url, "-j2", "--config", tmp_path / "tfacts.toml", "--format", "sarif")
    results = [each for each in json.loads(done.stdout)["runs"][0]["results"] if each["ruleId"] == "invalid-vocabulary"]
    places = [
        each["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
        for each in results
        if not each.get("suppressions")
    ]
    assert (done.returncode, done.stderr, places) == (1, "", [f"{url}/b/saved_model.pb"])


@only_s3
def test_a_baseline_holds_for_the_next_version(tmp_path, upload):
    url, settings = (
        upload(under("1/", FILES) | under("2/", FILES)),
        tfacts.load_settings(baseline=tmp_path / "known.json"),
    )
    tfacts.CheckRun([f"{url}/1/saved_model.pb"], settings, update_baseline=True).check()
    assert list(json.loads((tmp_path / "known.json").read_text())["models"]) == [url]
    assert tfacts.CheckRun([f"{url}/2/"], settings).check().exit_status == 0


def test_a_second_load_sees_a_new_upload(server, upload):
    before = outcome(url := upload(without(FILES, DATA)))
    server.upload(url.rpartition("/")[2], FILES)
    assert outcome(url) != before


@only_s3
@pytest.mark.parametrize("filename", ["../../private", "../../../{bucket}/{top}/private", "{url}/private", "{local}"])
def test_nothing_in_a_model_causes_a_fetch(tmp_path, server, upload, filename):
    url = upload({"private": b"a\n\nb"})
    top, local = url.rpartition("/")[2], write(tmp_path, {"private": b"a\n\nb"}) / "private"
    server.upload(f"{top}/m", model_files(filename=filename.format(bucket=BUCKET, top=top, url=url, local=local)))
    with one_snapshot():
        assert not outcome(f"{url}/m")["vocabulary_stop"]
        tfacts.load(f"{url}/m").save(tmp_path / "out")
    assert [each.path for each in server.requests if not each.path.startswith(f"/{BUCKET}/{top}/m/")] == [f"/{BUCKET}"]


@pytest.mark.parametrize(
    "url",
    [
        "{server}/m?signature=SECRET",
        "simplecache::s3://models/SECRET",
        "zip://SECRET::s3://models/m.zip",
        "file:///SECRET",
        "s3://key:SECRET@models/m",
        "s3://key:SE/SECRET@models/m",
        "gs://models/m?X-Goog-Signature=SECRET",
        "s3:///SECRET",
    ],
)
@only_s3
def test_other_urls_are_refused_and_not_quoted(server, url):
    url = url.format(server=server.endpoint)
    for read in (tfacts.load, check, lambda url: tfacts.DiffRun(url, "other"), tfacts.diff):
        with pytest.raises(tfacts.InputError) as raised:
            read(url)
        assert "SECRET" not in str(raised.value)
    assert not server.requests


def test_what_is_not_there(server, upload):
    assert (
        failure(f"{server.scheme}://absent/m")
        == f"{server.scheme}://absent/m: error: cannot read: there is no such bucket"
    )
    url = upload(under("model/", FILES))
    for name in ("mod", "m.pb", "m.zip"):
        assert failure(f"{url}/{name}").startswith(f"{url}/{name}: error: cannot read: no such file")


DENIED = "<Error><Code>AccessDenied</Code><Message>SECRET</Message></Error>"


@pytest.mark.parametrize("ending", ["", "variables.index", DATA, "words.txt"])
@pytest.mark.parametrize(
    ("response", "words"), [(Response(DENIED, 403), "access is denied"), (Response(b"SECRET", 400), "failed")]
)
def test_a_failed_request_is_an_error_and_never_a_finding(server, upload, ending, response, words):
    server.fault = lambda served, _: response if served.path.endswith(ending) else None
    with pytest.raises(tfacts.InputError) as raised:
        outcome(upload(FILES))
    error = str(raised.value)
    assert (words in error, "SECRET" in error, ending in error) == (True, False, True)


@pytest.mark.parametrize("response", [Response(status=404), Response(b"short", 206)])
def test_an_object_that_changes_meanwhile(server, upload, response):
    server.fault = lambda served, _: response if served.path.endswith(DATA) else None
    assert "has changed since it was listed" in failure(upload(FILES))


def test_a_store_that_does_not_answer(server, upload, monkeypatch):
    monkeypatch.setenv("TFACTS_STORE_TIMEOUT", "1")
    over = threading.Event()
    server.fault = lambda *_: over.wait(30) and None
    try:
        assert "set TFACTS_STORE_TIMEOUT" in failure(upload(FILES))
    finally:
        over.set()


def test_a_store_that_is_down(server, no_cloud, monkeypatch):
    monkeypatch.setenv(server.variable, no_cloud)
    forget_connections()
    try:
        assert "the store cannot be reached" in failure(f"{server.scheme}://models/m")
    finally:
        forget_connections()


@only_s3
def test_without_credentials(server, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    forget_connections()
    try:
        assert "there are no valid credentials" in failure("s3://models/m")
    finally:
        forget_connections()


@pytest.mark.parametrize("scheme", ["s3", "gs"])
def test_without_the_extra(monkeypatch, scheme):
    monkeypatch.setitem(sys.modules, "fsspec", None)
    assert failure(f"{scheme}://models/m").endswith(f"pip install 'tfacts[{scheme}]'")


def test_nothing_is_written_to_a_store(tmp_path, monkeypatch):
    model = tfacts.load(write(tmp_path / "m", FILES))
    monkeypatch.chdir(tmp_path)
    for write_to in (
        model.save,
        model.write_facts,
        tfacts.OutputFile,
        lambda url: check("m", reports=[f"json={url}"]),
        lambda url: check("m", baseline=url),
        lambda url: tfacts.CheckRun(["m"]).fix(url),
    ):
        with pytest.raises(tfacts.InputError, match=r"s3://\.\.\.: error: .*only local files"):
            write_to("s3://models/out")
    assert [each.name for each in tmp_path.iterdir()] == ["m"]


def test_a_config_and_its_base_paths_may_lie_in_a_store(server, upload):
    root = upload({**under("a/1/", FILES), **under("a/2/", FILES)})
    bases = (f"{root}/a", "/models/a", "./a", f"{root}/absent", f"{server.scheme}://me:secret@{BUCKET}/a")
    entries = (
        f'config {{ name: "m{at}" base_path: "{each}" model_platform: "tensorflow" }}' for at, each in enumerate(bases)
    )
    server.put(f"{root.rpartition('/')[2]}/models.config", f"model_config_list {{ {' '.join(entries)} }}".encode())
    result = check(f"{root}/models.config", map_paths=[f"/models={root}"])
    config, model = result.reports
    assert (model.model, model.served_as, model.error) == (f"{root}/a/2", ("m0", "m1", "m2"), None)
    assert [line.split("'")[1] for line in config.error.splitlines()] == ["m3", "m4"]
    assert (result.exit_status, "secret" in str(result)) == (2, False)
