"""A checkpoint as one string of bytes, for mutation. The checksums of blocks are added afterwards, so they hide no change."""

from math import nan

from checkpoints import INDEX_FILE, Tensor, block, bundle, data_file, snappy, table_of_blocks, write
from restored_models import HALVES, TEXT, VARIANTS, rows

from tfacts.formats.checkpoint.data import verify
from tfacts.formats.checkpoint.faults import CheckpointFault
from tfacts.formats.checkpoint.index import read_index
from tfacts.formats.checkpoint.slices import parse_slice

# The parts are the layout, the one block of the index, the data file, and a slice.
SEPARATOR = b"<|>"
PLAIN, COMPRESSED, AS_SNAPPY, AS_FILE = b"0", b"1", b"2", b"3"


def seeds():
    tensors = {"half": Tensor([1, nan], dtype="HALF"), **TEXT, **VARIANTS, **rows(*HALVES, dtype="BFLOAT16")}
    entries, files = bundle(tensors)
    contents = block(sorted(entries.items()))
    stored = {PLAIN: contents, COMPRESSED: contents, AS_SNAPPY: snappy(contents), AS_FILE: index_file(PLAIN, contents)}
    return [SEPARATOR.join([*each, files[data_file()], b"200 2 50,100:-"]) for each in stored.items()]


def index_file(layout, contents):
    if layout == AS_FILE:
        return contents
    pack = {COMPRESSED: snappy, AS_SNAPPY: lambda each: each if each is contents else snappy(each)}.get(layout)
    return table_of_blocks([(b"\xff", contents)], pack)


def mutate(data, generator):
    """Change a few bytes, mostly of the index."""
    changed = bytearray(data)
    for _ in range(generator.randint(1, 3)):
        position = generator.randrange(generator.choice([300, len(changed)]))
        changed[position : position + generator.choice([1, 1, 1, 0, 2])] = generator.randbytes(1)
    return bytes(changed)


def read_everything(data, folder):
    """All the verdicts and faults that come of it. Any other exception is a bug."""
    layout, contents, stored, slice = (data.split(SEPARATOR) + [b""] * 3)[:4]
    write(folder, {INDEX_FILE: index_file(layout, contents), data_file(): stored})
    wanted, outcomes, parts = parse_slice(slice.decode("latin-1")), set(), []
    try:
        index = read_index(folder)
        names = list(index.names())
    except CheckpointFault as fault:
        return {fault.kind}
    for name in names:
        try:
            if found := index.get(name):
                parts += index.parts(name, wanted if wanted and wanted.whole == found.shape else None)
        except CheckpointFault as fault:
            outcomes.add(fault.kind)
    return outcomes | {verdict for _, verdict in verify(folder, parts, index.is_big_endian)}
