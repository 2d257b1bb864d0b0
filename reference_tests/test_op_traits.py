"""A new release of TensorFlow must not bring an op that draws, or touches files, unnoticed."""

import json
import re
import subprocess
import sys

import pytest

from tfacts.ops import lookup, traits

pytestmark = pytest.mark.usefixtures("tensorflow")

LIST_OPS = """
import json
from tensorflow.core.framework.op_def_pb2 import OpList
from tensorflow.python.client.pywrap_tf_session import TF_GetAllOpList, TF_GetBuffer
ops = OpList.FromString(TF_GetBuffer(TF_GetAllOpList())).op
print(json.dumps({op.name: [each.name for each in (*op.attr, *op.input_arg)] for op in ops}))
"""
SUSPECT_NAME = re.compile("Random|Rng|Inplace|File|Snapshot.|Time|Deadline|Sleep")
SUSPECT_ARGUMENT = re.compile("seed|file|path$|pattern$|_dir$|directory|urls?$|descriptor_source")
# Their kernels use no seed, or they only work on strings or on other ops' results.
HARMLESS = re.compile(
    "ComputeAccidentalHits|CudnnRNN.*Params.*|RandomGammaGrad|StatelessRandomGetKeyCounter(Alg)?|.*Regex.*"
    "|ShardedFile(name|spec)|TensorSliceDataset|SnapshotNestedDatasetReader"
)


def test_each_suspect_op_that_declares_no_effect_has_a_trait():
    ops = json.loads(subprocess.run([sys.executable, "-c", LIST_OPS], capture_output=True, check=True).stdout)
    suspects = {
        name
        for name, arguments in ops.items()
        if lookup(f"tf.{name}").effects == ()
        and (SUSPECT_NAME.search(name) or any(map(SUSPECT_ARGUMENT.search, arguments)))
    }
    assert {"FractionalMaxPool", "ReadFile", "InplaceAdd"} < suspects
    assert {name for name in suspects if f"tf.{name}" not in traits() and not HARMLESS.fullmatch(name)} == set()
    # A misspelt name would give its trait to no op. Only the `tfg` dialect has these two.
    assert {name for name in traits() if lookup(name) is None} == {"tf.ForRegion", "tf.SwitchN"}


def test_each_op_that_uses_files_says_how():
    """The checks of untrusted models take an op for a reader unless it has one of these traits."""
    ops = json.loads(subprocess.run([sys.executable, "-c", LIST_OPS], capture_output=True, check=True).stdout)
    writers = {
        name for name in ops if re.match("Write|Save|Dump|Create.*Writer|Cache|Debug(Id|Nan|NumericSummary$)", name)
    }
    assert {"WriteFile", "SaveV2"} < writers
    assert {
        name for name in writers if not {"writes-files", "caches", "dumps"} & {*traits().get(f"tf.{name}", ())}
    } == set()
    callers = {name for name, arguments in ops.items() if any(each.endswith("address") for each in arguments)}
    assert {name for name in callers if "network" not in traits().get(f"tf.{name}", ())} == set()
