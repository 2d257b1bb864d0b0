import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import tfacts

RULE = "answer-from-state"


@pytest.fixture(autouse=True)
def project(in_project_root, tmp_path, monkeypatch):
    shutil.copy("examples/ranker.mlir", tmp_path)
    shutil.copy("examples/stateless.dl", tmp_path)
    shutil.copytree("examples/sentiment", tmp_path / "models/sentiment")
    (tmp_path / "tfacts.toml").write_text(f'rules = ["stateless.dl"]\nselect = ["{RULE}"]\nfail-on = "note"')
    monkeypatch.chdir(tmp_path)


def test_the_nearest_settings_apply_and_workers_start_from_any_thread():
    run = tfacts.CheckRun([Path("ranker.mlir"), "missing", "models"])
    with ThreadPoolExecutor(1) as pool:
        reports, diagnostics, status = pool.submit(run.check).result()
    assert [report.model for report in reports] == run.models == ["ranker.mlir", "missing", "models/sentiment"]
    assert ([each.rule for each in reports[0].findings], diagnostics, status) == ([RULE], [], 2)
    assert json.loads(tfacts.render_reports("json", reports))["models"][1]["error"]


def test_a_baseline_is_written_and_then_applied():
    assert tfacts.CheckRun("ranker.mlir").check().exit_status == 1
    settings = tfacts.load_settings(baseline="known.json")
    (note,) = tfacts.CheckRun("ranker.mlir", settings, update_baseline=True).check().diagnostics
    assert note.message == "wrote the baseline: 1 added, 0 removed"
    result = tfacts.CheckRun("ranker.mlir", settings).check()
    assert (result.exit_status, result.reports[0].suppressed[0].by) == (0, "baseline")


@pytest.mark.parametrize(
    ("flags", "message"),
    [({"output": "stateless.dl"}, "would change the input"), ({"output": "a", "reports": "json=a"}, "another report")],
)
def test_an_unsafe_output_is_refused_before_any_model_is_read(flags, message):
    with pytest.raises(tfacts.InputError, match=message):
        tfacts.CheckRun("ranker.mlir", tfacts.load_settings(**flags))


def test_fix_saves_a_model_and_says_what_it_did():
    assert tfacts.CheckRun("models").fix(Path("out")) == ["no pass mends a finding; wrote out unchanged"]
    assert tfacts.load("out").kind == "SavedModel"
    with pytest.raises(tfacts.InputError, match="this is MLIR"):
        tfacts.CheckRun("ranker.mlir").fix("other")
