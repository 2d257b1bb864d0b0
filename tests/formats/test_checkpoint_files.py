"""The reader of checkpoints."""

import random
import struct
from math import inf, nan

import pytest
from checkpoints import INDEX_FILE, Tensor, block, checkpoint, data_file, entry, header, table_of_blocks, varint, write
from mutated_checkpoints import mutate, read_everything, seeds
from restored_models import HALVES, edited, flipped, rows

from tfacts.formats.checkpoint.data import verify
from tfacts.formats.checkpoint.faults import CheckpointFault
from tfacts.formats.checkpoint.index import read_index
from tfacts.formats.checkpoint.slices import Slice, parse_slice
from tfacts.formats.nan import has_nan


def verdicts(folder, files):
    index = read_index(write(folder, files))
    parts = [part for name in index.names() for part in index.parts(name)]
    return [verdict for _, verdict in verify(folder, parts, index.is_big_endian)]


@pytest.mark.parametrize("compress", [False, True])
def test_an_index_lists_its_tensors(tmp_path, compress):
    tensors = {f"layer/{number:02}": Tensor([number] * 6, (2, 3)) for number in range(50)} | rows(*HALVES)
    index = read_index(write(tmp_path, checkpoint(tensors, per_block=20, compress=compress)))
    assert list(index.names()) == list(tensors)
    found = index.get("layer/49")
    assert (found.path, found.offset, found.size, found.element, found.shape) == (data_file(), 1176, 24, "f32", (2, 3))
    assert index.get("layer/5") is index.get("z") is index.get("") is None
    assert [part.shape for part in index.parts("p")] == [(100, 2)] * 2


def test_the_key_of_a_slice():
    assert Slice((300, 2), ((64, 63), (0, -1))).key(b"q").hex(" ") == "00 71 00 01 01 02 c0 40 bf 80 7f"


@pytest.mark.parametrize("text", ["", "4", "-", "4 0,0", "4 -1,2", "4 3,2", "4 2 0,2", "4 0,2:-", "4 a", "4 0,1,2"])
def test_a_malformed_slice(text):
    assert parse_slice(text) is None


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("count", [3, 1 << 17])
@pytest.mark.parametrize(("element", "code"), [("f16", "e"), ("f32", "f"), ("f64", "d"), ("bf16", "f")])
def test_nan_is_told_from_infinity(element, code, count, order):
    def packed(value):
        data = struct.pack(order + code, value)
        return data if element != "bf16" else data[2:] if order == "<" else data[:2]

    start = packed(-1.5) * count + packed(inf) + packed(-inf)
    assert [has_nan(start + packed(last), element, order) for last in (0, nan, -nan)] == [False, True, True]
    assert not has_nan(packed(nan), "i32", order)


def test_tensors_that_span_many_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr("tfacts.formats.checkpoint.data._CHUNK_BYTES", 8)
    texts = [b"x" * length for length in (1, 200, 0, 20_000, 130, 3, 4) * 3]
    files = checkpoint(
        {"a": Tensor([1] * 9 + [nan]), "b": Tensor(texts, dtype="STRING"), "c": Tensor(texts, dtype="VARIANT")}
    )
    assert verdicts(tmp_path, files) == ["nan", "sound", "sound"]
    assert verdicts(tmp_path, flipped(files, data_file(), 1000)) == ["nan", "checksum", "sound"]


def test_sizes_in_the_index_cause_no_work_beyond_the_file(tmp_path):
    huge = {name.encode(): entry(name, [1 << 40], size=1 << 42) for name in ("FLOAT", "STRING", "VARIANT")}
    assert set(verdicts(tmp_path, edited({"w": Tensor([1])}, huge))) == {"sound", "short"}
    stacked = {b"%d" % offset: entry("FLOAT", [100], offset=offset, size=400) for offset in range(400)}
    assert verdicts(tmp_path, edited({"w": Tensor([1] * 200)}, stacked)).count("overlaid") > 390


def test_shared_prefixes_cannot_blow_up_an_index(tmp_path):
    long = b"\0" + varint(5000) + b"\0" + b"k" * 5000
    more = b"".join(varint(5000 + number) + b"\1\0k" for number in range(1000))
    contents = block([(b"", header())])[:-8] + long + more + struct.pack("<2I", 0, 1)
    with pytest.raises(CheckpointFault, match="malformed keys"):
        read_index(write(tmp_path, {INDEX_FILE: table_of_blocks([(b"z", contents)])}))


def test_mutations_give_a_result_or_a_fault(tmp_path):
    generator, outcomes = random.Random(0), set()
    for seed in seeds() * 300:
        outcomes |= read_everything(mutate(seed, generator), tmp_path)
    assert outcomes >= {"sound", "damaged", "short", "size", "checksum", "unopened", "uncovered"}
