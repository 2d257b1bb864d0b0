"""A rewritten SavedModel must load with both of TensorFlow's loaders, and answer a run of requests as before."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tfacts

pytestmark = pytest.mark.usefixtures("tensorflow")

MODELS = Path(__file__).parents[2] / "shared" / "models"
CONVERT, HOIST = "tfrt-convert-ref-variables", "hoist-invariants{cheap-work}"
UNREPEATABLE = ("random-output", "resource-name-conflict")  # two initializers of one table race
RECIPES = {
    "converted": [CONVERT],
    "hoisted": [HOIST],
    "flat": ["inline", "merge-equal-nodes", "simplify-graph"],
    "all": [CONVERT, "initialize-tables", HOIST, "prune-unreachable", "clear-devices"],
}


def run(script, *arguments):
    done = subprocess.run([sys.executable, Path(__file__).with_name(script), *arguments], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()[-3000:]


def serve(folders, scratch):
    run("serve.py", scratch / "answers", *folders)
    return pickle.loads((scratch / "answers").read_bytes())


def compare(originals, scratch):
    """Holds each model that a recipe changes to its original's answers. Gives how many requests were compared."""
    pairs, is_random = [], {}
    for folder in originals:
        model = tfacts.load(folder)
        is_random[folder] = any(each.rule in UNREPEATABLE for each in model.check().findings)
        texts = {model.to_mlir()}
        for recipe, passes in RECIPES.items():
            rewritten = model.rewrite(*passes)
            if (text := rewritten.to_mlir()) not in texts:
                texts.add(text)
                rewritten.save(scratch / recipe / folder.name)
                pairs.append((folder, scratch / recipe / folder.name))
    answers = serve([*originals, *(rewritten for _, rewritten in pairs)], scratch)
    compared = {}
    for original, rewritten in pairs:
        for loader in ("session", "objects"):
            before, after = answers[str(original), loader], answers[str(rewritten), loader]
            served = {request: outputs for request, outputs in before.items() if not isinstance(outputs, str)}
            assert "load" in before or "load" not in after, (rewritten, loader, after)
            for request, outputs in served.items():
                assert not isinstance(after[request], str), (rewritten, loader, after[request])
                assert outputs.keys() == after[request].keys()
                for key in () if is_random[original] else outputs:
                    assert_same(after[request][key], outputs[key], f"{rewritten} {loader} {request} {key}")
            compared[rewritten.parent.name, rewritten.name, loader] = len(served)
    return compared


def assert_same(actual, expected, place):
    if np.asarray(expected).dtype.kind == "f":
        np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-6, err_msg=place)
    else:
        np.testing.assert_array_equal(actual, expected, err_msg=place)


def count(folder, kind):
    return len(tfacts.load(folder).query(f'op(op, "{kind}")'))


def test_models_of_our_own(tmp_path):
    run("export_for_rewriting.py", tmp_path / "original")
    compared = compare(sorted((tmp_path / "original").iterdir()), tmp_path)
    for name in ("optimizers", "updates", "control_flow", "normalised"):
        assert compared["converted", name, "session"] == 3
        assert count(tmp_path / "converted" / name, "tf.VariableV2") == 0
    assert compared["hoisted", "shared", "session"] == compared["hoisted", "shared", "objects"] == 6
    assert compared["flat", "shared", "session"] == compared["flat", "shared", "objects"] == 6
    assert compared["flat", "twins", "session"] == compared["flat", "twins", "objects"] == 6
    assert count(tmp_path / "flat" / "twins", "tf.PlaceholderWithDefault") == 1
    assert compared["hoisted", "normalised", "session"] == compared["hoisted", "no_init_op", "objects"] == 3


@pytest.mark.skipif(not MODELS.is_dir(), reason="the conformance suite is not beside the checkout")
def test_the_models_of_the_conformance_suite(tmp_path):
    without_weights = ("bert", "efficientnet_b7", "resnet50")
    folders = sorted(
        {each.parent for each in MODELS.glob("*/saved_model.pb*") if each.parent.name not in without_weights}
    )
    compared = compare(folders, tmp_path)
    for name in ("v1_mlp", "half_plus_two"):
        assert compared["converted", name, "session"] and compared["converted", name, "objects"]
        assert count(tmp_path / "converted" / name, "tf.VariableV2") == 0

    broken, mended = MODELS / "v1_table_not_initialized", tmp_path / "mended"
    subprocess.run([sys.executable, "-m", "tfacts", "check", broken, "--fix", "-o", mended], check=True)
    answers = serve([broken, mended], tmp_path)
    assert all("not initialized" in answer for answer in answers[str(broken), "session"].values())
    assert {type(answer) for answer in answers[str(mended), "session"].values()} == {dict}


def test_optimized_models_answer_as_before_and_share_no_state(tmp_path):
    run("optimized.py", tmp_path)
    assert sorted(each.name for each in (tmp_path / "one-once").iterdir()) == ["assets", "saved_model.pb", "variables"]
