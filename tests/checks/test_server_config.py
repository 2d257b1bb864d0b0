import json
import re
import shutil
from pathlib import Path

import pytest
from graphs import FLOAT, meta_graph, node, save, signature
from served import READ_V, X

import tfacts

SIGNATURE = signature("serving_default", {"x": "x:0"}, {"y": "y:0"})
SOUND = meta_graph(X + node("y", "Identity", "x", T=FLOAT), SIGNATURE)
BROKEN = meta_graph(X + READ_V, SIGNATURE)
ALL = "model_version_policy { all {} }"
MAPPED = ["/models=here"]


@pytest.fixture(autouse=True)
def project(in_project_root, tmp_path, monkeypatch):
    """The model `a` has the versions 1, 2 and 10, of which 2 is broken."""
    monkeypatch.chdir(tmp_path)
    for version, text in (("1", SOUND), ("2", BROKEN), ("10", SOUND)):
        save(Path("here/a", version), text)


def entry(rest="", name="a", base="/models/a", platform='model_platform: "tensorflow"'):
    """Each part has a line of its own. In the first entry of a file, those are the lines 3 to 6."""
    return f'config {{\nname: "{name}"\nbase_path: "{base}"\n{platform}\n{rest}\n}}\n'


def write(*entries, file="models.config"):
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    Path(file).write_text(f"model_config_list {{\n{''.join(entries)}}}\n")
    return file


def check(*inputs, map_paths=MAPPED, update_baseline=False, **settings):
    settings = tfacts.load_settings(map_paths=map_paths, jobs=0, **settings)
    return tfacts.CheckRun(inputs, settings, update_baseline=update_baseline).check()


def checked(result):
    return [report.model for report in result.reports[1:]]


def faults(result):
    return [(each.rule, each.cause, each.site.line) for each in result.reports[0].findings]


def policy(text):
    return f"model_version_policy {{ {text} }}"


def label(version, name="stable"):
    return f'version_labels {{ key: "{name}" value: {version} }}'


@pytest.mark.parametrize(
    ("rest", "versions"),
    [
        ("", [10]),
        (policy(""), [10]),
        (policy("latest {}"), [10]),
        (policy("latest { num_versions: 2 }"), [2, 10]),
        (policy("latest { num_versions: 4294967295 }"), [1, 2, 10]),
        (ALL + label(1), [1, 2, 10]),
        (policy("specific { versions: [10, 1, 1] }") + label(2) + label(1), [1, 10]),
        ("logging_config { sampling_config { sampling_rate: 0.5 } }", [10]),
    ],
)
def test_the_policy_says_which_versions_are_checked(rest, versions):
    result = check(write(entry(rest)))
    assert checked(result) == [f"here/a/{each}" for each in versions]
    assert (faults(result), result.exit_status) == ([], int(2 in versions))


def test_a_version_is_a_number_of_64_bits_whatever_its_spelling():
    for name in ("0010", str(2**40), str(2**63)):
        save(Path("here/a", name), SOUND)
    result = check(write(entry(policy(f"specific {{ versions: [10, {2**40}] }}"))))
    assert checked(result) == ["here/a/10", f"here/a/{2**40}"]
    assert {each.cause for each in result.reports[1].findings} == {"same-number", "too-large"}


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        (entry(policy("specific { versions: 1 versions: 3 }")), ("missing-version", "absent", 6)),
        (entry(policy("specific { versions: 3 }") + label(3)), ("missing-version", "absent", 6)),
        (entry(base="/models"), ("missing-version", "none", 4)),
        (entry(label(1), base="/models/a/1"), ("missing-version", "unversioned", 4)),
        (entry(policy("specific {}")), ("invalid-config", "no-specific-version", 6)),
        (entry(f"{label(10)}\n{label(1, 'old')}"), ("unserved-label", "not-served", 7)),
        (entry() + entry(), ("invalid-config", "repeated-name", 9)),
        (entry(name=""), ("invalid-config", "no-name", 3)),
        (entry(base=""), ("invalid-config", "no-base-path", 4)),
        (entry(platform=""), ("invalid-config", "no-platform", 2)),
        (entry(platform="model_type: OTHER"), ("invalid-config", "other-type", 5)),
        (entry("model_type: TENSORFLOW"), ("invalid-config", "two-platforms", 6)),
        (entry(platform='model_platform: "TensorFlow"'), ("unknown-platform", "not-stock", 5)),
        (entry('name: "b"'), ("invalid-config", "refused-text", 6)),
        (entry(policy("all {} latest {}")), ("invalid-config", "refused-text", 6)),
        ("", ("invalid-config", "no-models", 1)),
    ],
)
def test_what_the_server_refuses_or_cannot_serve_is_an_error_at_its_line(entries, expected):
    result = check(write(entries))
    assert (faults(result), result.exit_status) == ([expected], 1)


def test_an_empty_version_hides_a_lower_one():
    Path("here/a/11").mkdir()
    result = check(write(entry(platform="model_type: TENSORFLOW")))
    assert (faults(result), checked(result)) == ([("missing-version", "no-model", 2)], [])
    assert result.reports[0].findings[0].message.startswith("the server picks version 11 of 'a'")


def test_places_are_found_in_any_spelling_of_the_text():
    Path("models.config").write_text("""# config { name: "a" }
        model_config_list: < config: [
          { name: 'name { #' base_path: "/models/" "a", model_platform: "tensorflow" },
          < model_platform: "tensorflow"; version_labels: [{ key: "x" value: 10 },
              { key: "y" value: 1 }] base_path: "/models/a"
            name: "name { #" > ] >""")
    expected = [("unserved-label", "not-served", 5), ("invalid-config", "repeated-name", 6)]
    assert faults(check("models.config")) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model_config_list {\n" + entry("base: 1") + "}", r'^models.config:6:1: error: .* no field named "base"'),
        ("model_config_list {\n" + entry(label('"one"')) + "}", r"^models.config:6:\d+: error: "),
        ("config { name: 'a' }", r'^models.config:1:1: error: .* no field named "config"'),
        ("\ncustom_model_config {}", r"^models.config:2:1: error: only a custom server"),
    ],
)
def test_a_config_that_cannot_be_read_does_not_stop_other_inputs(text, message):
    Path("models.config").write_text(text)
    result = check("models.config", "here/a")
    assert (checked(result), result.exit_status) == (["here/a"], 2)
    assert re.search(message, result.reports[0].error)


@pytest.mark.parametrize(
    "base", ["/models/absent", "/models/a/1/saved_model.pb", "/elsewhere/a", "absent", r"/a\0b", "hdfs://host/a"]
)
def test_a_base_path_that_is_not_found_never_passes(base):
    result = check(write(entry(name="b", base=base), entry()), fail_on="never", select=["uninitialized-variable"])
    assert (checked(result), result.exit_status) == (["here/a/10"], 2)
    assert result.reports[0].error.startswith("models.config:4:1: error: 'b' was not checked: ")


@pytest.mark.parametrize(
    ("file", "base", "flag"),
    [("here/models.config", "/served/a", "/served=here"), ("deploy/models.config", "/here/a", "/here=here")],
)
def test_a_likely_folder_is_suggested_and_not_assumed(file, base, flag):
    result = check(write(entry(base=base), file=file), map_paths=None)
    assert checked(result) == []
    assert result.reports[0].error.endswith(f"add --map-path {flag}")
    assert checked(check(file, map_paths=[flag])) == ["here/a/10"]


@pytest.mark.parametrize(
    ("base", "map_paths"),
    [
        ("/models/a/", ["/models/=here/"]),
        ("/models/b", ["/models=nowhere", "/models/b=here/a", "/=nowhere"]),
        ("/models2/a", ["/models=nowhere", "/models2=here"]),
        ("file:///models/a", MAPPED),
        ("gs://bucket/models/a", [".=nowhere", "gs://bucket/models=here"]),
        ("a", [".=here"]),
    ],
)
def test_the_longest_mapped_folder_applies(base, map_paths):
    assert checked(check(write(entry(base=base)), map_paths=map_paths)) == ["here/a/10"]


def test_a_path_needs_no_map_and_a_relative_one_starts_beside_the_config(tmp_path):
    result = check(write(entry(base="a"), entry(name="b", base=tmp_path / "here/a"), file="here/serve.txt"))
    assert checked(result) == ["here/a/10", str(tmp_path / "here/a/10")]
    assert (faults(result), result.exit_status) == ([("relative-base-path", "relative", 4)], 0)


def test_baselines_and_suppressions_hold_for_the_next_version():
    write(entry(ALL + label(7)))
    assert check("models.config", baseline="known.json", update_baseline=True).exit_status == 0
    save(Path("here/a/11"), BROKEN)
    result = check("models.config", baseline="known.json")
    assert (result.exit_status, result.diagnostics) == (0, [])
    Path("tfacts.toml").write_text("""map-paths = { "/models" = "here" }
        suppress = [{ rule = "uninitialized-variable", model = "here/a", reason = "known" },
                    { rule = "unserved-label", subject = "a", reason = "soon" }]""")
    result = check("models.config", map_paths=None)
    assert (result.exit_status, result.diagnostics) == (0, [])
    assert [len(report.suppressed) for report in result.reports] == [1, 0, 1, 0, 1]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_config_reads_the_same_however_it_was_saved(encoding):
    file = Path(write(entry(ALL + label(7) + " # café"), file="serve.cfg"))
    expected = check(file)
    file.write_bytes(file.read_text().replace("\n", "\r\n").encode(encoding))
    result = check(file)
    assert result.reports == expected.reports
    assert ["byte order mark" in each.message for each in result.diagnostics] == [True] * (encoding != "utf-8")


def test_only_a_config_that_was_named_is_followed():
    write(entry(ALL), file="here/models.config")
    assert [report.model for report in check("here").reports] == ["here/a"]
    for name in ("inner", write(entry(ALL), file="inner/saved_model.pbtxt")):
        (report,) = check(name).reports
        assert "this is a model server config" in report.error


def test_the_server_opens_no_archive_and_no_config_in_one_is_followed():
    write(entry(ALL), file="here/models.config")
    shutil.make_archive("all", "zip", "here")
    assert "this is a model server config" in check("all.zip/models.config").reports[0].error
    assert "the server reads only folders" in check(write(entry(base="all.zip/a"))).reports[0].error
    assert checked(check(write(entry()), map_paths=["/models=all.zip"])) == ["all.zip/a/10"]


def test_a_graph_is_a_graph_under_any_name():
    Path("models.config").write_text("# model_config_list {\n" + X)
    assert [report.targets for report in check("models.config").reports] == [("serving",)]


def test_what_takes_a_model_says_that_this_is_a_config():
    write(entry())
    for take in (tfacts.load, tfacts.diff):
        with pytest.raises(tfacts.InputError, match="this is a model server config"):
            take("models.config")
    with pytest.raises(tfacts.InputError, match="--fix mends a model"):
        tfacts.CheckRun("models.config").fix("out")
    for output in ("models.config", "here/a/10/saved_model.pb"):
        with pytest.raises(tfacts.InputError, match="would change the input"):
            check("models.config", output=output)


def test_each_report_says_how_its_version_is_served(cli):
    write(entry(policy("latest { num_versions: 2 }")), entry(name="<b>|@c"))
    reports = ("--report", "json=out.json", "--report", "markdown=out.md")
    done = cli("check", "models.config", "--map-path", *MAPPED, "-j", "2", *reports)
    assert done.returncode == 1
    assert "here/a/2: 1 error\n  served as 'a', version 2, " in done.stdout
    assert done.stdout.endswith("1 config and 2 models: 1 error\n")
    models = json.loads(Path("out.json").read_text())["models"]
    served = [(each.get("served_as"), each["version"]) for each in models]
    assert served == [(None, None), (["a"], "2"), (["a", "<b>|@c"], "10")]
    assert "served as `a` and `<b>\\|@c`, version 10" in Path("out.md").read_text()
