import json
import re
import subprocess
import sys
from dataclasses import replace
from urllib.parse import unquote_to_bytes
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tfacts import InputError, render_reports
from tfacts.checks.findings import (
    REPORT_FORMATS,
    Call,
    EntryPointUse,
    Finding,
    Report,
    ResourceUse,
    Site,
    Step,
    Suppressed,
)

SITE = Site("models/a/saved_model.pb", node="read@f")
ERROR = Finding(
    "uninitialized-variable",
    "error",
    "serve reads the variable 'w'",
    "The request fails",
    "Export again",
    SITE,
    path=(Step("serve calls f", Site(SITE.file, node="call")), Step("f reads w", SITE)),
    subjects=("w",),
    entry_points=("serve",),
    keys=("never-assigned w",),
)
WARNING = Finding("pinned-device", "warning", "an op is pinned", "Loading fails", "Clear it", Site("a.mlir", 7, 3))
NOTE = replace(WARNING, rule="file-access", severity="note", message="serve prints")
BROKEN = Report("models/a", (ERROR, WARNING, NOTE))
UNREADABLE = Report("models/b", error="models/b: error: truncated file\nmodels/b: note: at byte 12")
BLIND = Report("models/c", blind_spots=(Step("mystery has no body", Site("models/c/saved_model.pb")),))
EXCUSED = Report("models/d", suppressed=(Suppressed(ERROR, "fed by the host", "settings"),))

AWKWARD_NAMES = [
    "<script>alert(1)</script><img src=x>",
    '"><b x="]]>&amp;',
    "a\n::error::injected\r::warning::injected\u2028\x85",
    "::error::injected ##[error]injected %0A",
    "\x1b[31m\x9b\x00\x08\x7f\ufffe\uffff\u202e",
    "caf\udce9",
    "` | **bold** [link](target) ![image](x) @someone :smile: www.example.com $x$ \\| `` ~~a~~ _b_ {0} {{ 1 }}",
]


def named(name):
    """Two reports with the name in every field that a model or its path can fill."""
    site = Site(name, node=name)
    finding = Finding(
        ERROR.rule, "error", name, name, name, site, (Step(name, site),), (name, "w"), (name,), (name, "w")
    )
    report = Report(
        name,
        (finding,),
        blind_spots=(Step(name, site),),
        requests=(name,),
        resources=(ResourceUse(name, name, "table", (EntryPointUse(name, True, True),)),),
        calls=(Call(name, f"@{name}"),),
        suppressed=(Suppressed(finding, name, "baseline"),),
    )
    return [report, Report(name, error=name)]


def sarif_run(*reports):
    return json.loads(render_reports("sarif", reports))["runs"][0]


def fingerprints(*reports):
    return [result["partialFingerprints"]["tfactsFinding/v1"] for result in sarif_run(*reports)["results"]]


@pytest.mark.parametrize("format", REPORT_FORMATS)
def test_every_format_shows_findings_unreadable_models_and_blind_spots(format):
    document = render_reports(format, [BROKEN, UNREADABLE, BLIND])
    for text in (ERROR.rule, ERROR.predicts, ERROR.fix, "f reads w", "truncated file", "byte 12", "mystery has no"):
        assert text in document


@pytest.mark.parametrize("format", REPORT_FORMATS)
@pytest.mark.parametrize("reports", [[], [Report("clean")]])
def test_every_format_has_something_to_say_of_nothing(format, reports):
    assert render_reports(format, reports).strip()


@pytest.mark.parametrize("format", sorted(set(REPORT_FORMATS) - {"github"}))
def test_a_suppression_shows_its_reason(format):
    assert "fed by the host" in render_reports(format, [EXCUSED])


@pytest.mark.parametrize("format", REPORT_FORMATS)
@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_no_format_holds_a_control_character_or_a_surrogate(format, name):
    assert render_reports(format, named(name)).replace("\n", "").isprintable()


def test_an_unknown_format_is_refused():
    with pytest.raises(InputError, match="the formats are text, json"):
        render_reports("escaping", [])


def test_an_unknown_threshold_is_refused():
    with pytest.raises(InputError, match="expected None or one of error, warning, note, and found 'never'"):
        render_reports("junit", [BROKEN], fail_on="never")


def test_text_and_json_import_no_library():
    script = (
        "import sys; from tfacts import render_reports; render_reports('text', []); render_reports('json', []);"
        "print({'jinja2', 'rich', 'xml', 'tomllib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_colour_adds_nothing_but_colour():
    reports = [BROKEN, UNREADABLE, BLIND, EXCUSED]
    coloured = render_reports("text", reports, colour=True)
    assert "\x1b[1;31merror[uninitialized-variable]\x1b[0m" in coloured
    assert re.sub(r"\x1b\[[\d;]+m", "", coloured) == render_reports("text", reports)


def test_text_ends_with_the_totals():
    last = render_reports("text", [BROKEN, UNREADABLE, BLIND, EXCUSED]).splitlines()[-1]
    assert last == "4 models: 1 error, 1 warning, 1 note, 1 could not be read, 1 suppressed, 1 blind spot"


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_text_holds_no_command_for_a_ci_runner(name):
    assert not re.search(r"^\s*::|##\[", render_reports("text", named(name)), re.MULTILINE)


def test_json_lists_the_findings_of_all_models():
    document = json.loads(render_reports("json", [BROKEN, UNREADABLE, EXCUSED, Report("e", (NOTE,))]))
    assert document["format_version"] == 1
    assert [(finding["model"], finding["rule"], finding["severity"]) for finding in document["findings"]] == [
        ("models/a", "uninitialized-variable", "error"),
        ("models/a", "pinned-device", "warning"),
        ("models/a", "file-access", "note"),
        ("e", "file-access", "note"),
    ]
    assert document["findings"][1]["site"] == {"file": "a.mlir", "line": 7, "column": 3, "node": ""}
    assert [model["error"] for model in document["models"]] == [None, UNREADABLE.error, None, None]
    assert [(entry["model"], entry["suppressed_by"]) for entry in document["suppressed"]] == [("models/d", "settings")]


@pytest.mark.parametrize("name", [*AWKWARD_NAMES, "é😀\\\udce9"])
def test_json_keeps_names_exactly_but_spells_out_stray_bytes(name):
    assert json.loads(render_reports("json", named(name)))["findings"][0]["message"] == name.replace("\udce9", "\\xe9")


def test_sarif_has_help_for_the_rule_of_every_result():
    run = sarif_run(BROKEN, UNREADABLE, BLIND, Report("e", (replace(NOTE, rule="not-in-the-catalog"),)))
    helps = {rule["id"]: rule["help"]["text"] for rule in run["tool"]["driver"]["rules"]}
    assert len(run["results"]) == 6
    assert all(helps[result["ruleId"]] for result in run["results"])
    assert "restore op" in helps["uninitialized-variable"]


def test_sarif_has_regions_and_code_flows():
    binary, text, _ = sarif_run(BROKEN)["results"]
    regions = [result["locations"][0]["physicalLocation"]["region"] for result in (binary, text)]
    assert [(region["startLine"], region["startColumn"]) for region in regions] == [(1, 1), (7, 3)]
    steps = binary["codeFlows"][0]["threadFlows"][0]["locations"]
    assert [step["location"]["message"]["text"] for step in steps] == ["serve calls f", "f reads w"]
    assert "codeFlows" not in text


@pytest.mark.skipif(sys.platform == "win32", reason="file names are not bytes")
def test_sarif_uris_are_encoded_and_start_at_the_checkout(tmp_path, monkeypatch):
    def uri(file):
        return sarif_run(Report(file, error="x"))["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"][
            "uri"
        ]

    (tmp_path / "sub").mkdir()
    monkeypatch.chdir(tmp_path / "sub")
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)
    assert uri(str(tmp_path / "sub" / "a:b #1" / "é%.pb")) == "a%3Ab%20%231/%C3%A9%25.pb"
    assert unquote_to_bytes(uri("./caf\udce9")) == b"caf\xe9"
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))
    assert uri("m.pb") == "sub/m.pb"


def test_sarif_fingerprints_differ_between_models_and_between_twins():
    assert len(set(fingerprints(Report("a", (ERROR, ERROR)), Report("b", (ERROR,))))) == 3


def test_sarif_fingerprints_survive_a_new_export_and_another_spelling_of_the_path():
    moved = replace(ERROR, site=Site(SITE.file, node="read@f_77"), path=())
    assert fingerprints(Report("a", (ERROR,))) == fingerprints(Report("./a/", (moved,)))


def test_fingerprints_survive_other_counters_and_a_new_version():
    first, second, other = (replace(ERROR, subjects=(name,)) for name in ("dense/w", "dense_4/w", "dense/b"))
    assert fingerprints(Report("a/1", (first,))) == fingerprints(Report("a/2", (second,)))
    assert fingerprints(Report("a", (first,))) != fingerprints(Report("a", (other,)))
    assert fingerprints(Report("a", (first,))) != fingerprints(Report("a", (replace(first, cause="graver"),)))


def test_sarif_leaves_the_line_hash_to_the_uploader():
    assert "primaryLocationLineHash" not in render_reports("sarif", [BROKEN, UNREADABLE, BLIND])


def test_an_accepted_finding_is_no_sarif_result():
    run = sarif_run(Report("a", (ERROR,)), EXCUSED)
    assert [result["properties"]["model"] for result in run["results"]] == ["a"]
    assert [result["properties"]["model"] for result in run["properties"]["suppressed"]] == ["models/d"]


@pytest.mark.parametrize("format", REPORT_FORMATS)
def test_every_format_says_how_a_model_was_checked(format):
    report = Report("a", version="00123", checked_version="00123", tf_version="2.13")
    document = render_reports(format, [report])
    assert "00123" in document and "2.13" in document
    assert document != render_reports(format, [replace(report, verify_weights=False)])


def test_sarif_reports_an_unreadable_model_as_a_failed_run():
    assert sarif_run(BROKEN)["invocations"][0]["executionSuccessful"]
    run = sarif_run(UNREADABLE)
    assert not run["invocations"][0]["executionSuccessful"]
    assert run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"] == UNREADABLE.error
    assert [(result["ruleId"], result["level"]) for result in run["results"]] == [("unreadable-model", "error")]


def test_sarif_messages_hold_no_link_or_placeholder():
    result = sarif_run(Report("a", error="[x](1) {0}"))["results"][0]
    assert result["message"]["text"] == r"\[x\](1) {{0}}"


@pytest.mark.parametrize(("fail_on", "failures"), [(None, 0), ("error", 1), ("warning", 2), ("note", 3)])
def test_junit_failures_follow_the_threshold(fail_on, failures):
    suites = ElementTree.fromstring(render_reports("junit", [BROKEN, UNREADABLE, BLIND, EXCUSED], fail_on=fail_on))
    assert len(suites.findall("testsuite/testcase/failure")) == failures
    assert suites.attrib == {"name": "tfacts", "tests": "8", "failures": str(failures), "errors": "1", "skipped": "2"}
    assert [suite.get("tests") for suite in suites] == ["3", "1", "2", "2"]


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_junit_keeps_its_structure_and_its_cases_apart(name):
    suites = ElementTree.fromstring(render_reports("junit", named(name)).encode())
    plain = ElementTree.fromstring(render_reports("junit", named("plain")))
    assert [element.tag for element in suites.iter()] == [element.tag for element in plain.iter()]
    assert len({case.get("name") for case in suites[0]}) == 3


def test_github_annotations(monkeypatch):
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)
    lines = render_reports("github", [BROKEN, Report("a,b:c%", error="100%\nlost")]).splitlines()
    assert lines[0] == "::error file=a%2Cb%3Ac%25,line=1,col=1,title=unreadable-model in a%2Cb%3Ac%25::100%25%0Alost"
    assert lines[2].startswith("::warning file=a.mlir,line=7,col=3,title=pinned-device in models/a::an op is pinned%0A")
    assert lines[3].startswith("::notice ")


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_github_has_one_command_for_each_annotation(name):
    *commands, _ = render_reports("github", named(name)).splitlines()
    levels = [re.match(r"::(\w+) file=[^,:]+,line=1,col=1,title=[^,:]+::", command)[1] for command in commands]
    assert levels == ["error", "error", "notice"]


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_markdown_keeps_its_structure_and_links_nothing(name):
    def outside_code(name):
        page = MarkdownIt().enable(["table", "strikethrough"]).render(render_reports("markdown", named(name)))
        return re.sub(r"<code>.*?</code>", "", page, flags=re.DOTALL)

    assert re.findall("<.*?>", outside_code(name)) == re.findall("<.*?>", outside_code("plain"))
    assert outside_code(name).count("<td>1 error, 1 suppressed, 1 blind spot</td>") == 1
    assert not re.search(r"[@$]|www|:smile", outside_code(name))


def test_markdown_stays_within_the_size_of_a_job_summary():
    long = Report("long", (replace(ERROR, message="x" * 1000),) * 2000)
    document = render_reports("markdown", [long, UNREADABLE])
    assert len(document.encode()) < 2**20
    assert "cut short" in document
    assert "truncated file" in document


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_html_keeps_its_structure(name):
    def tags(name):
        page = re.sub(r"<pre>.*</pre>", "", render_reports("html", named(name)))
        return re.findall(r"</?\w+|\w+=\"", page)

    assert tags(name) == tags("plain")


def test_html_escapes_the_error_of_an_unreadable_model():
    assert "<pre>&lt;b&gt;</pre>" in render_reports("html", [Report("a", error="<b>")])


@pytest.mark.parametrize("format", ["text", "junit", "github", "markdown", "html"])
def test_a_path_shows_places_only_where_they_have_lines(format):
    in_text = replace(WARNING, path=(Step("serve calls f", Site("a.mlir", 2, 5)),))
    document = render_reports(format, [Report("a", (ERROR, in_text))])
    assert "a.mlir:2:5" in document
    assert "saved_model.pb:call" not in document
