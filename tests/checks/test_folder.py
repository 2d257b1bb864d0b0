import json
import os

import pytest
from graphs import FLOAT, X, binary, meta_graph, node, signature

import tfacts

GRAPH = X + node("y", "Identity", "x", T=FLOAT)
SERVE = signature("serving_default", {"x": "x:0"}, {"y": "y:0"}).replace('" } }', '" dtype: DT_FLOAT } }')
TEXT = meta_graph(GRAPH, SERVE)
MODEL = binary(TEXT)
RULES = ("unservable-version", "ignored-model", "broken-path", "unloadable-file")
HUGE = str(2**63)


@pytest.fixture
def check(tmp_path):
    """A file's content is bytes; a string is the target of a link, and None is a folder."""

    def run(files, name="."):
        for path, content in ((tmp_path / key, value) for key, value in files.items()):
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.mkdir()
            elif isinstance(content, str):
                path.symlink_to(content)
            else:
                path.write_bytes(content)
        (report,) = tfacts.CheckRun([tmp_path / name], tfacts.load_settings(select=RULES)).check().reports
        return report

    return run


def found(report):
    assert report.error is None
    return [(each.severity, *each.keys) for each in report.findings]


def versions(*names):
    return {f"{name}/saved_model.pb": MODEL for name in names}


@pytest.mark.parametrize(
    ("files", "version", "expected"),
    [
        (versions("9", "10") | {"2": None, "11.tmp": None, "notes": b""}, "10", []),
        (versions("-3", "-2"), "-2", []),
        (versions("1", "+2"), "+2", []),
        (versions("1", str(2**63 - 1)), str(2**63 - 1), []),
        (versions("1") | {"2": "1"}, "2", []),
        (versions("1") | {"2": None}, "2", [("error", "folder:#")]),
        (versions("1") | {"2/variables": None}, "2", [("error", "folder:#")]),
        (versions("1") | {"2": b""}, "2", [("error", "file:#")]),
        (versions("1") | {"2": "gone"}, "2", [("error", "file:#")]),
        (versions("01") | {"1": None}, "1", [("error", "folder:#")]),
        (versions("1") | {"01": None}, "1", []),
        (versions("01", "1"), "1", [("warning", "same-number:#")]),
        (versions("1", HUGE), "1", [("warning", "too-large:#")]),
        (versions(HUGE), None, [("error", "all-too-large:#")]),
        (versions("1", "."), "1", [("warning", "beside-versions:saved_model.pb")]),
        (versions(".") | {"1": None}, None, []),
    ],
)
def test_the_version_that_is_picked(check, files, version, expected):
    report = check(files)
    assert (report.version, found(report)) == (version, expected)


def test_the_picked_version_is_the_one_that_is_read(check):
    report = check({"saved_model.pb": b"junk", "01/saved_model.pb": b"junk", "1/saved_model.pb": MODEL})
    assert {each.site.file.rpartition("/1/")[2] for each in report.findings} == {"saved_model.pb"}


def test_the_report_names_the_version_that_was_checked(check):
    report = check(versions("1") | {"2": None})
    assert "\n  version 1, though TF Serving picks 2, judged" in tfacts.render_reports("text", [report])
    (model,) = json.loads(tfacts.render_reports("json", [report]))["models"]
    assert (model["version"], model["checked_version"]) == ("2", "1")


@pytest.mark.parametrize(
    ("files", "name", "expected"),
    [
        (versions("1/model"), ".", [("warning", "too-deep:model")]),
        (versions("1/model"), "1/model/saved_model.pb", [("warning", "too-deep:model")]),
        (versions("2024/1"), ".", []),
        (versions("v1/model"), ".", []),
        (versions("1", "1/extra"), "1/extra", []),
    ],
)
def test_a_model_one_level_below_a_version(check, files, name, expected):
    assert found(check(files, name)) == expected


def test_a_half_upload_is_unreadable(check):
    assert "finish the upload" in check({"m/1/variables/variables.index": b""}).error


def test_a_version_that_is_named_is_judged_alone(check):
    assert found(check(versions("1", "1/5") | {"2": None}, "1")) == []


def test_other_commands_say_that_they_read_a_hidden_version(cli, check, tmp_path):
    check(versions("1") | {"2": None})
    for command in (["query", tmp_path, "read_only"], ["rewrite", tmp_path]):
        assert "would pick version '2', which holds no model; version '1' was read" in cli(*command).stderr


@pytest.mark.parametrize(
    ("links", "expected"),
    [
        ({"1/a/b": "gone"}, [("error", "dangling:a/b")]),
        ({"1/a": "a"}, [("error", "dangling:a")]),
        ({"1/a/up": ".."}, [("error", "cycle:a/up")]),
        ({"1/a/to": "../b", "1/b/back": "../a"}, [("error", "cycle:b/back/to")]),
        ({"1/a": "../.out", ".out/secret": "gone"}, [("error", "dangling:a")]),
        ({"1/a": "../.out", "1/b": "../.out", ".out/model": "../1/saved_model.pb"}, []),
    ],
)
def test_links_that_cannot_be_followed(check, links, expected):
    assert found(check(versions("1") | links, "1")) == expected


def test_a_dangling_link_stops_only_a_version(check):
    assert found(check(versions("m") | {"m/a": "gone"}, "m")) == [("warning", "not-a-version:a")]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"saved_model.pb": TEXT.encode()}, "text-in-binary"),
        ({"saved_model.pbtxt": MODEL}, "binary-in-text"),
        ({"saved_model.pb": binary(GRAPH, "GraphDef")}, "bare-graph"),
        ({"saved_model.pb": binary(f"graph_def {{ {GRAPH} }}", "MetaGraphDef")}, "bare-meta-graph"),
        ({"saved_model.pbtxt": GRAPH.encode()}, "bare-graph"),
        ({"saved_model.pbtxt": TEXT.encode("utf-8-sig")}, "refused-text"),
        ({"saved_model.pbtxt": TEXT.encode("utf-16")}, "refused-text"),
        ({"saved_model.pbtxt": TEXT.replace('name: "y"', 'name: "y" name: "y"').encode()}, "refused-text"),
        ({"saved_model.pb": MODEL, "debug/saved_model_debug_info.pb": b"junk"}, "debug-info"),
    ],
)
def test_a_file_that_the_loader_refuses(check, files, cause):
    ((severity, key),) = found(check(files))
    assert (severity, key.partition(":")[0]) == ("error", cause)


@pytest.mark.parametrize(
    "files",
    [
        {"saved_model.pb": MODEL, "saved_model.pbtxt": b"junk", "fingerprint.pb": b"junk"},
        {"saved_model.pb": MODEL, "debug/saved_model_debug_info.pb": b""},
        {"saved_model.pb": MODEL, "debug/saved_model_debug_info.pb": None},
        {"saved_model.pb": binary('meta_graphs { meta_info_def { tags: "serve" } }')},
        {"saved_model.pb": binary(TEXT.replace('"serve"', f'"serve" meta_graph_version: "{"ustar" * 60}"'))},
        {"saved_model.pbtxt": b"#" + b"c" * 70_000 + b"\n" + TEXT.encode()},
        {"saved_model.pbtxt": b"# \x01\n" + TEXT.encode()},
    ],
)
def test_a_file_that_the_loader_takes(check, files):
    assert found(check(files)) == []


def test_what_cannot_be_parsed_is_unreadable(check):
    assert "truncated or corrupt" in check({"saved_model.pb": b"func.func private @f()"}).error


@pytest.mark.parametrize("name", [".", "saved_model.pb"])
def test_a_pipe_is_not_waited_for(check, tmp_path, name):
    os.mkfifo(tmp_path / "saved_model.pb")
    assert "not a regular file" in check({}, name).error
