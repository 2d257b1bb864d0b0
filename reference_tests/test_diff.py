"""Two exports of one model show no change, and TensorFlow agrees with what `diff` calls the same."""

import shutil
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest
from edited_graphs import disguise

import tfacts
from tfacts.formats.messages import parse_as

MODELS = ("lookups", "sequence", "live_dropout")
# TensorFlow is slow to start, so one process does all that needs it.
SCRIPT = """
import sys
from reference_tests.generated import diffing
from reference_tests import export_keras

export_keras.main(sys.argv[1:])
diffing.main(906, 1)
"""


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    return tmp_path_factory.mktemp("exports")


@pytest.fixture(scope="module")
def printed(tensorflow, exports):
    folders = [exports / name / number for number in "12" for name in MODELS]
    command = [sys.executable, "-c", SCRIPT, *folders]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


@pytest.mark.usefixtures("printed")
def test_two_exports_of_a_keras_model_show_no_change(exports):
    # Another process may also put the nodes and functions in another order.
    file = shutil.copytree(exports / "lookups/2", exports / "lookups/3") / "saved_model.pb"
    model = parse_as("SavedModel", file.read_bytes())
    disguise(model.meta_graphs[0], Random(0))
    file.write_bytes(model.SerializeToString())
    for folder in (*(f"{name}/2" for name in MODELS), "lookups/3"):
        report = tfacts.diff((exports / folder).with_name("1"), exports / folder)
        assert (report.findings, report.changes, report.blind_spots) == ((), (), ())


def test_a_mutant_that_shows_no_change_answers_the_same(printed):
    assert "'faults'" not in printed, printed
    assert "'changed'" in printed
    assert "'the same'" in printed
