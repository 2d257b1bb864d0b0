"""Real models and TensorFlow's own lit tests, if the conformance suite is beside the checkout."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import tfacts

SHARED = Path(__file__).resolve().parents[2] / "shared"
MODELS = sorted(path for path in SHARED.glob("models/*") if path.is_dir())
IN_BOTH_FORMS = [
    path
    for group in ("hoist", "ref-variables")
    for path in SHARED.glob(f"cases/{group}/model_*")
    if path.suffixes == [".mlir"]
]
LIT = sorted(path for path in SHARED.glob("lit/*.mlir") if "analysis" not in path.name)
# It records that a call loses its attributes.
DEFECTIVE_CHECK = re.compile(r'.*CHECK.*"tf\.LegacyCall".*')

pytestmark = pytest.mark.skipif(not SHARED.is_dir(), reason="there is no ../shared")


def name_of(path):
    return path.stem


def load(name):
    folder = SHARED / "models" / name
    return tfacts.load(folder / "graph.pb" if (folder / "graph.pb").exists() else folder)


def names(model, relation):
    return {row[0] for row in model.query(relation).rows}


@pytest.mark.parametrize("folder", MODELS, ids=name_of)
def test_tensorflow_accepts_what_the_pipeline_gives(tensorflow, folder):
    text = load(folder.name).rewrite(pipeline="tpu" if "tpu" in folder.name else "serving").to_mlir()
    assert tensorflow.run(text).strip() == text.strip()
    if folder.name in ("resnet50", "efficientnet_b7"):
        assert [part.partition("(")[0] for part in text.split("func.func @") if '"tf.ReadVariableOp"' in part] == [
            "_tfrt_resource_init"
        ]


@pytest.mark.parametrize("path", sorted(IN_BOTH_FORMS), ids=name_of)
def test_the_same_resources_are_read_only_in_both_forms(path):
    imported, saved = tfacts.load(path), load(path.stem.removeprefix("model_"))
    # TensorFlow's importer drops a variable that no entry point uses.
    assert names(imported, "read_only") == names(saved, "read_only") & names(imported, "resource")


@pytest.mark.parametrize(
    ("name", "case"), [("ranker", "generic_ranker"), ("stateful_counter", "locations_stateful_counter")]
)
def test_each_entry_point_has_the_same_callees_in_both_forms(name, case):
    def closures(model, suffix):
        entries = {entry.id: label for entry, label, _ in model.query("entry_point").rows}
        rows = ((entries[f.id], g.name.strip('@"')) for f, g in model.query("callee_closure").rows if f.id in entries)
        return {(entry, callee.removesuffix(suffix)) for entry, callee in rows}

    # TensorFlow's importer adds a 0 to the name of each function.
    assert closures(tfacts.load(SHARED / "cases" / "syntax" / f"{case}.mlir"), "0") == closures(load(name), "") != set()


@pytest.mark.parametrize("path", LIT, ids=name_of)
def test_lit(path, tmp_path):
    text = path.read_text()
    flags = shlex.split(re.search(r"RUN: \S+ (.*?) \|", text)[1].replace("%s", shlex.quote(str(path))))
    output = subprocess.run(
        [sys.executable, "-m", "tfacts", "opt", *flags], capture_output=True, text=True, check=True
    ).stdout
    (tmp_path / "checks").write_text(DEFECTIVE_CHECK.sub("", text) if path.stem == "legalize_tfg" else text)
    command = [Path(sys.executable).with_name("filecheck"), tmp_path / "checks"]
    checked = subprocess.run(command, input=output, capture_output=True, text=True, check=False)
    assert checked.returncode == 0, checked.stderr + checked.stdout
