"""Small models with checkpoints, and what `check` must say of each. The reference tests load them with TensorFlow."""

import re
from typing import NamedTuple

from checkpoints import (
    INDEX_FILE,
    Partitioned,
    Tensor,
    bundle,
    checkpoint,
    data_file,
    entry,
    header,
    scalar,
    table,
    write,
)
from graphs import FLOAT, STRING, const, meta_graph, node, save, shape

DATA = data_file()
POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 4096\n"
NO_RANK = "shape { unknown_rank: true }"
SAVER = 'saver_def { filename_tensor_name: "path:0" restore_op_name: "restore_all" }'


class Model(NamedTuple):
    graph: str
    files: dict
    expected: str = ""  # the baseline key of each finding, with a blank between them
    fails: str = ""  # a pattern for TensorFlow's error; empty if the model loads and answers

    def save(self, folder):
        """The signature returns the floats `y`."""
        output = 'outputs { key: "y" value { name: "y:0" dtype: DT_FLOAT tensor_shape { unknown_rank: true } } }'
        signature = f'signature_def {{ key: "serving_default" value {{ {output} }} }}'
        path = const("path", 'string_val: "model"', "STRING")
        return write(save(folder, meta_graph(path + self.graph, signature + (SAVER if self.files else ""))), self.files)


def strings(name, *values):
    return const(name, " ".join(f'string_val: "{each}"' for each in values), "STRING", [len(values)])


def restore(*keys, slices=None, types=None, name="restore", op="RestoreV2"):
    types = " ".join(f"type: DT_{each}" for each in types or ["FLOAT"] * len(keys))
    constants = strings(f"{name}/keys", *keys) + strings(f"{name}/slices", *slices or [""] * len(keys))
    return constants + node(name, op, "path", f"{name}/keys", f"{name}/slices", dtypes=f"list {{ {types} }}")


def restore_all(*names):
    return node("restore_all", "NoOp", *(f"^{name}" for name in names))


def resource(name, *sizes, source="restore", dtype=FLOAT, **attributes):
    """The variable, its assignment `NAME/set` and its value `NAME/read`."""
    return (
        node(name, "VarHandleOp", dtype=dtype, shape=shape(*sizes), shared_name=f's: "{name}"')
        + node(f"{name}/copy", "Identity", source, T=FLOAT)
        + node(f"{name}/set", "AssignVariableOp", name, f"{name}/copy", dtype=FLOAT, **attributes)
        + node(f"{name}/read", "ReadVariableOp", name, dtype=dtype)
    )


def reference(name, *sizes, **attributes):
    return (
        node(name, "VariableV2", dtype=FLOAT, shape=shape(*sizes))
        + node(f"{name}/set", "Assign", name, "restore", T=FLOAT, **attributes)
        + node(f"{name}/read", "Identity", name, T=FLOAT)
    )


def answer(variable):
    return variable + restore_all("w/set") + node("y", "Identity", "w/read", T=FLOAT)


def only_restoring(*keys, **options):
    return restore(*keys, **options) + restore_all("restore") + const("y")


def in_function(*keys):
    """As TF2 exports it, the op is in a function, and has a result that nothing uses."""
    body = re.sub(r'input: "(restore/\w+)"', r'input: "\1:output:0"', restore(*keys)).replace("node {", "node_def {")
    arguments = f'input_arg {{ name: "path" {STRING} }} output_arg {{ name: "out" {FLOAT} }} is_stateful: true'
    returns = 'ret { key: "out" value: "restore:tensors:0" }'
    types = {"Tin": f"list {{ {STRING} }}", "Tout": f"list {{ {FLOAT} }}"}
    call = node("restore", "StatefulPartitionedCall", "path", f='func { name: "load" }', **types)
    return f'library {{ function {{ signature {{ name: "load" {arguments} }} {body} {returns} }} }}' + call


def flipped(files, name, position):
    content = bytearray(files[name])
    content[position] ^= 1
    return files | {name: bytes(content)}


def without(files, name):
    return {key: value for key, value in files.items() if key != name}


def edited(tensors, changes):
    """A checkpoint with other entries, in an index whose own checksums are right. None removes an entry."""
    entries, files = bundle(tensors)
    return {INDEX_FILE: table({key: value for key, value in (entries | changes).items() if value}), **files}


def rows(*spans, dtype="FLOAT"):
    """A tensor of the shape [200, 2], of which these starts and lengths are stored."""
    one = b"a" if dtype == "STRING" else 1
    slices = {((start, count), (0, -1)): Tensor([one] * 2 * count, (count, 2), dtype) for start, count in spans}
    return {"p": Partitioned((200, 2), slices)}


def tables(*keys, saved=()):
    """Two tables, each restored from two keys. `saved` names what one op saves of them."""
    types = {"key_dtype": STRING, "value_dtype": FLOAT}
    graph = restore(*keys, types=["STRING", "FLOAT"] * 2) + const("word", 'string_val: "a"', "STRING") + const("none")
    for name, first in (("s", 0), ("t", 2)):
        graph += node(name, "MutableHashTableV2", shared_name=f's: "{name}"', **types)
        restored = f"restore:{first}", f"restore:{first + 1}"
        graph += node(f"{name}/set", "LookupTableImportV2", name, *restored, Tin=STRING, Tout=FLOAT)
        graph += node(f"{name}/find", "LookupTableFindV2", name, "word", "none", Tin=STRING, Tout=FLOAT)
        graph += node(f"{name}/all", "LookupTableExportV2", name, Tkeys=STRING, Tvalues=FLOAT)
    if saved:
        graph += strings("save/keys", *saved) + strings("save/slices", *[""] * 4)
        operands = "path", "save/keys", "save/slices", "s/all", "s/all:1", "t/all", "t/all:1"
        graph += node("save", "SaveV2", *operands, dtypes=f"list {{ {STRING} {FLOAT} {STRING} {FLOAT} }}")
    return graph + restore_all("s/set", "t/set") + node("y", "AddV2", "s/find", "t/find", T=FLOAT)


W = {"w": Tensor([1, 2])}
SOUND = checkpoint(W)
PLAIN = restore("w") + answer(resource("w", 2))
TWO_SHARDS = checkpoint(W | {"other": scalar(shard=1)}, shards=2)
THREE_BLOCKS = checkpoint(W | {"x": scalar()}, per_block=1)
LONGER = checkpoint({"w": Tensor([1, 2, 3])})
TEXT = {"text": Tensor([b"ab", b"", b"c" * 300], dtype="STRING")}
READ_TEXT = only_restoring("text", types=["STRING"])
# An empty `tf.experimental.Optional`, as a VariantTensorDataProto.
VARIANTS = {"v": Tensor([b"\x0a\x1atensorflow::data::Optional\x12\x01\x00"] * 2, dtype="VARIANT")}
READ_VARIANTS = only_restoring("v", types=["VARIANT"])
HALVES = (0, 100), (100, 100)
CONTENTS = checkpoint({name: Tensor([b"a"], dtype="STRING") for name in "kl"} | {name: Tensor([1]) for name in "vw"})
TIED = restore("w") + resource("a", 2) + resource("b", 2) + restore_all("a/set", "b/set")
OLD_OP = const("key", 'string_val: "w"', "STRING") + node("restore", "Restore", "path", "key", dt=FLOAT)

MODELS = {
    "sound": Model(PLAIN, SOUND),
    "snappy": Model(PLAIN, checkpoint(W | {f"unused/{n}": scalar() for n in range(40)}, per_block=20, compress=True)),
    "big-endian": Model(only_restoring("w", "text", types=["FLOAT", "STRING"]), checkpoint(W | TEXT, order=">")),
    "big-endian-words": Model(READ_TEXT, checkpoint({"text": Tensor([b"a", b"bc"], dtype="STRING")}, order=">")),
    "index-empty": Model(PLAIN, SOUND | {INDEX_FILE: b""}, f"index-short:{INDEX_FILE}", "too short"),
    "index-cut": Model(PLAIN, SOUND | {INDEX_FILE: SOUND[INDEX_FILE][:-1]}, f"index-ending:{INDEX_FILE}", "bad magic"),
    "index-pointer": Model(PLAIN, SOUND | {INDEX_FILE: POINTER}, f"index-pointer:{INDEX_FILE}", "bad magic"),
    "index-folder": Model(PLAIN, {f"{INDEX_FILE}/x": b""}, f"index-unopened:{INDEX_FILE}", "directory"),
    "index-flipped": Model(PLAIN, flipped(SOUND, INDEX_FILE, 4), f"index-damaged:{INDEX_FILE}", "block checksum"),
    "index-unused": Model(restore_all() + const("y"), {INDEX_FILE: b""}),
    "needed-block-flipped": Model(
        PLAIN, flipped(THREE_BLOCKS, INDEX_FILE, 30), f"index-damaged:{INDEX_FILE}", "not found"
    ),
    "unneeded-block-flipped": Model(PLAIN, flipped(THREE_BLOCKS, INDEX_FILE, 65)),
    "newer-format": Model(
        PLAIN, edited(W, {b"": header(min_consumer=2)}), f"index-version:{INDEX_FILE}", "min consumer"
    ),
    "entry-garbled": Model(PLAIN, edited(W, {b"w": b"\xff"}), f"index-damaged:{INDEX_FILE}", "not parseable"),
    "shape-invalid": Model(
        PLAIN, edited(W, {b"w": entry("FLOAT", [-2])}), f"index-damaged:{INDEX_FILE}", "Invalid tensor shape"
    ),
    "size-wrong": Model(PLAIN, edited(W, {b"w": entry("FLOAT", [2], size=4)}), "size:w", "Invalid size"),
    "key-missing": Model(PLAIN, checkpoint({"v": Tensor([1, 2])}), "missing-key:w", "not found in checkpoint"),
    "key-missing-in-function": Model(
        in_function("w", "u") + answer(resource("w", 2)), SOUND, "missing-key:u", "not found"
    ),
    "key-of-unrun-op": Model(PLAIN + restore("gone", name="unrun"), SOUND),
    "type-differs": Model(PLAIN, checkpoint({"w": Tensor([1, 2], dtype="HALF")}), "type:w", "does not equal original"),
    "read-type-differs": Model(
        restore("w")
        + resource("w", 2, dtype="type: DT_DOUBLE")
        + restore_all("w/set")
        + node("y", "Cast", "w/read", SrcT="type: DT_DOUBLE", DstT=FLOAT),
        SOUND,
        "read-type:w",
        "wrong dtype",
    ),
    "too-few-types": Model(
        only_restoring("w", "w", types=["FLOAT"]),
        SOUND,
        "malformed-op:restore",
        "tensor names|number of shape_and_slice",
    ),
    "old-op": Model(OLD_OP + answer(resource("w", 2)), SOUND, "old-format:restore", "matching files"),
    "shard-missing": Model(PLAIN, without(SOUND, DATA), f"missing:{DATA}", "No such file"),
    "shard-pointer": Model(PLAIN, SOUND | {DATA: POINTER}, f"missing:{DATA}", "Checksum does not match"),
    "shard-unneeded": Model(PLAIN, without(TWO_SHARDS, data_file(1, 2))),
    "shard-cut": Model(PLAIN, SOUND | {DATA: SOUND[DATA][:-1]}, f"short:{DATA}", "fewer bytes|less bytes"),
    "shard-longer": Model(PLAIN, SOUND | {DATA: SOUND[DATA] + b"more"}),
    "shard-of-empty-tensor": Model(
        only_restoring("w"), without(checkpoint({"w": Tensor([])}), DATA), f"missing:{DATA}", "No such file"
    ),
    "data-flipped": Model(PLAIN, flipped(SOUND, DATA, 5), "checksum:w", "Checksum does not match"),
    "unrestored-data-flipped": Model(PLAIN, flipped(THREE_BLOCKS, DATA, -1)),
    "strings": Model(READ_TEXT, checkpoint(TEXT)),
    "no-strings": Model(READ_TEXT, checkpoint({"text": Tensor([], dtype="STRING")})),
    "string-length-flipped": Model(READ_TEXT, flipped(checkpoint(TEXT), DATA, 0), "checksum:text", "length checksum"),
    "string-flipped": Model(READ_TEXT, flipped(checkpoint(TEXT), DATA, -1), "checksum:text", "Checksum does not match"),
    "strings-cut": Model(
        READ_TEXT, checkpoint(TEXT) | {DATA: checkpoint(TEXT)[DATA][:-1]}, f"short:{DATA}", "less bytes"
    ),
    "variants": Model(READ_VARIANTS, checkpoint(VARIANTS)),
    "variant-flipped": Model(READ_VARIANTS, flipped(checkpoint(VARIANTS), DATA, -1), "checksum:v", "checksum"),
    "variants-big-endian": Model(READ_VARIANTS, checkpoint(VARIANTS, order=">"), "byte-order:v", "endianness"),
    "reference-shape": Model(restore("w") + answer(reference("w", 2)), LONGER, "shape:w", "Assign requires"),
    "reference-shape-unchecked": Model(
        restore("w") + answer(reference("w", 2, validate_shape="b: false")), LONGER, "reshaped:w"
    ),
    "reference-without-rank": Model(
        restore("w") + answer(reference("w", 2).replace(shape(2), NO_RANK)), SOUND, "shape:w", "Assign requires"
    ),
    "resource-shape": Model(PLAIN, LONGER, "reshaped:w"),
    "resource-shape-validated": Model(
        restore("w") + answer(resource("w", 2, validate_shape="b: true")), LONGER, "reshaped:w"
    ),
    "resource-shape-open": Model(restore("w") + answer(resource("w", -1)), LONGER),
    "resource-shape-unread": Model(restore("w") + resource("w", 2) + restore_all("w/set") + const("y"), LONGER),
    "slice-as-stored": Model(
        restore("p", slices=["200 2 100,100:0,2"]) + answer(reference("w", 100, 2)), checkpoint(rows(*HALVES))
    ),
    "slice-across": Model(only_restoring("p", slices=["200 2 50,100:-"]), checkpoint(rows(*HALVES))),
    "slices-joined": Model(only_restoring("p"), checkpoint(rows(*HALVES))),
    "slice-of-whole": Model(only_restoring("w", slices=["2 1,1"]), SOUND),
    "slice-flipped": Model(only_restoring("p"), flipped(checkpoint(rows(*HALVES)), DATA, -1), "checksum:p", "Checksum"),
    "unneeded-slice-flipped": Model(
        only_restoring("p", slices=["200 2 0,100:-"]), flipped(checkpoint(rows(*HALVES)), DATA, -1)
    ),
    "slice-uncovered": Model(
        only_restoring("p", slices=["200 2 50,100:-"]), checkpoint(rows((0, 100))), "uncovered:p", "sufficient slices"
    ),
    "slices-overlap": Model(
        only_restoring("p"), checkpoint(rows((0, 150), (100, 100))), f"index-damaged:{INDEX_FILE}", "Overlapping"
    ),
    "slice-of-other-shape": Model(
        only_restoring("p", slices=["300 2 0,100:-"]), checkpoint(rows(*HALVES)), "shape:p", "does not match the shape"
    ),
    "slice-outside": Model(only_restoring("w", slices=["2 1,2"]), SOUND, "malformed-slice:w", "out of bounds"),
    "slice-of-strings": Model(
        only_restoring("p", slices=["200 2 0,100:-"], types=["STRING"]), checkpoint(rows(*HALVES, dtype="STRING"))
    ),
    "strings-joined": Model(
        only_restoring("p", types=["STRING"]),
        checkpoint(rows(*HALVES, dtype="STRING")),
        "unjoinable:p",
        "not supported",
    ),
    "halves-joined": Model(
        only_restoring("p", types=["HALF"]), checkpoint(rows(*HALVES, dtype="HALF")), "unjoinable:p", "not supported"
    ),
    "odd-name": Model(
        only_restoring(r"a\000\377", slices=["200 2 0,100:-"]), checkpoint({"a\0\udcff": rows(*HALVES)["p"]})
    ),
    "tables-apart": Model(tables(*"kvlw", saved="kvlw"), CONTENTS),
    "tables-collide": Model(tables(*"kvkv", saved="kvkv"), CONTENTS, "saved-twice:k saved-twice:v"),
    "tables-copied": Model(tables(*"kvkv"), CONTENTS, "tables:k tables:v"),
    "tied-weights": Model(TIED + node("y", "AddV2", "a/read", "b/read", T=FLOAT), SOUND),
}
