"""Parts of the small SavedModels on which the checks are tested."""

from checkpoints import checkpoint, scalar
from graphs import FLOAT, INT, STRING, const, handle, node, signature

BOOL, INT64 = "type: DT_BOOL", "type: DT_INT64"
X = node("x", "Placeholder", dtype=FLOAT)
SERVE = signature("serve", {"x": "x:0"}, {"y": "y:0"})
READ_V = handle("v") + node("y", "ReadVariableOp", "v", dtype=FLOAT)
SAVER_PATH = const("save/path", 'string_val: "model"', "STRING")
ASSIGN_V = SAVER_PATH + const("one") + node("set", "AssignVariableOp", "v", "one", dtype=FLOAT)
RESTORE = 'saver_def { filename_tensor_name: "save/path:0" restore_op_name: "set" }'
CHECKPOINT = checkpoint({"v": scalar()})


def init(op):
    return signature("__saved_model_init_op", {}, {"__saved_model_init_op": op})


def found(report):
    return {(finding.rule, *finding.subjects) for finding in report.findings}


def table(name="t", kind="HashTableV2", shared="words", values=INT64):
    return node(name, kind, key_dtype=STRING, value_dtype=values, shared_name=f's: "{shared}"')


FIND = const("word", "", "STRING") + const("unknown", "", "INT64")
FIND += node("y", "LookupTableFindV2", "t", "word", "unknown", Tin=STRING, Tout=INT64)


def fill(name="fill", on="t", key="a"):
    keys = const(f"{name}_keys", f'string_val: "{key}"', "STRING") + const(f"{name}_values", "", "INT64")
    return keys + node(name, "LookupTableImportV2", on, f"{name}_keys", f"{name}_values", Tin=STRING, Tout=INT64)


NOISE = const("shape", "int_val: 1", "INT32", [1]) + node("noise", "RandomUniform", "shape", dtype=FLOAT, T=INT)
