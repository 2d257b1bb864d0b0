"""The JSON of `show` against `saved_model_cli show --all`, if the conformance suite is beside the checkout."""

import ast
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import tfacts

SHARED = Path(__file__).resolve().parents[2] / "shared"
PUBLIC, OTHERS = ((SHARED / group).rglob("saved_model.pb*") for group in ("gate/public", "models"))
# The large ones of the others take long, and their signatures are plain.
FILES = [*PUBLIC, *(file for file in OTHERS if file.stat().st_size < 500_000)]
FOLDERS = sorted({str(file.parent) for file in FILES})
LOAD_STEPS = ("__saved_model_init_op", "__saved_model_train_op")
DTYPES = {"FLOAT": "float32", "DOUBLE": "float64", "HALF": "float16", "INVALID": ""}
TENSOR = re.compile(
    r"(inputs|outputs)\['(.*)'\] tensor_info:\n +dtype: DT_(\w+?)(?:_REF)?\n +shape: (.*)\n +name: (.*)"
)

pytestmark = pytest.mark.skipif(not SHARED.is_dir(), reason="there is no ../shared")


def printed(text):
    """The signatures, the init op and the ops of each set of tags."""
    graphs = {}
    for part in text.split("\nMetaGraphDef with tag-set: ")[1:]:
        signatures = {}
        for block in part.split("\nsignature_def['")[1:]:
            tensors = {(side, key): printed_tensor(*rest) for side, key, *rest in TENSOR.findall(block)}
            signatures[block.partition("']:\n")[0]] = re.search("Method name is: (.*)", block)[1], tensors
        ops = ast.literal_eval(part.rpartition("contains the following ops: ")[2].strip())
        requests = {name: each for name, each in signatures.items() if name not in LOAD_STEPS}
        graphs.setdefault(frozenset(part.split("'")[1].split(", ")), (requests, ops))
    return graphs


def printed_tensor(dtype, shape, name):
    sizes = (
        None
        if shape == "unknown_rank"
        else [None if size == "-1" else int(size) for size in re.findall(r"-?\d+", shape)]
    )
    return DTYPES.get(dtype, dtype.lower()), sizes, name


def shown(folder):
    first = tfacts.load(folder).describe()
    others = (tfacts.load(folder, tags=tags).describe() for tags in first.tag_sets if tags != first.tags)
    document = json.loads(tfacts.render_summary("json", [first, *others]))
    return {
        frozenset(graph["tags"]): (
            {name: (each["method"], shown_tensors(each)) for name, each in graph["signatures"].items()},
            {each["op"] for each in graph["ops"]},
        )
        for graph in (document, *document["other_meta_graphs"])
    }


def shown_tensors(signature):
    return {
        (side, key): (each["dtype"], each["shape"], each["tensor"])
        for side in ("inputs", "outputs")
        for key, each in signature[side].items()
    }


def test_show_agrees_with_saved_model_cli(tensorflow):
    """One test for all the models, so that TensorFlow starts only once."""
    command = [sys.executable, Path(__file__).with_name("cli_listing.py"), *FOLDERS]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as reference:
        ours = {folder: shown(folder) for folder in FOLDERS}
        listings = json.load(reference.stdout)
    assert listings.keys() == ours.keys() != set()
    for folder, (text, all_ops) in listings.items():
        theirs = printed(text)
        assert ours[folder].keys() == theirs.keys(), folder
        for tags, ops in all_ops:
            (signatures, our_ops), (expected, listed_ops) = ours[folder][frozenset(tags)], theirs[frozenset(tags)]
            assert signatures == expected, folder
            assert listed_ops <= our_ops == set(ops), folder
