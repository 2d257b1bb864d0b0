"""Parts of the small SavedModels on which the checks are tested."""

from graphs import FLOAT, STRING, const, handle, node, signature

BOOL, INT64 = "type: DT_BOOL", "type: DT_INT64"
X = node("x", "Placeholder", dtype=FLOAT)
SERVE = signature("serve", {"x": "x:0"}, {"y": "y:0"})
READ_V = handle("v") + node("y", "ReadVariableOp", "v", dtype=FLOAT)
ASSIGN_V = const("one") + node("set", "AssignVariableOp", "v", "one", dtype=FLOAT)
RESTORE = 'saver_def { restore_op_name: "set" }'
INDEX = {"variables/variables.index": b"\0\0\x06\x08\x02"}
CHECKPOINT = INDEX | {f"variables/variables.data-0000{n}-of-00002": b"" for n in range(2)}


def init(op):
    return signature("__saved_model_init_op", {}, {"__saved_model_init_op": op})


def found(report):
    return {(finding.rule, *finding.subjects) for finding in report.findings}


def table(name="t", kind="HashTableV2", shared="words", values=INT64):
    return node(name, kind, key_dtype=STRING, value_dtype=values, shared_name=f's: "{shared}"')


FIND = node("y", "LookupTableFindV2", "t", "x", "x", Tin=STRING, Tout=INT64)


def fill(name="fill", on="t", key="a"):
    keys = const(f"{name}_keys", f'string_val: "{key}"', "STRING")
    return keys + node(name, "LookupTableImportV2", on, f"{name}_keys", f"{name}_keys", Tin=STRING, Tout=STRING)


NOISE = const("shape", "int_val: 1", "INT32", [1]) + node("noise", "RandomUniform", "shape", dtype=FLOAT)
