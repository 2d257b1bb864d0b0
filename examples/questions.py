"""Three questions about a model, asked through the public API: python examples/questions.py [MODEL]"""

import sys
from pathlib import Path

import tfacts

model = tfacts.load(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).with_name("ranker.mlir"))

print("Which state does a request change, and where?")
changes = model.query('entry_point(entry, signature, "request"), runs(entry, op), writes(op, state)')
for _, signature, op, state in changes.rows:
    print(f"  {signature} writes {state}: {op}")

print("How much of each request could run once, at load time?")
ops = model.query('entry_point(entry, signature, "request"), runs(entry, op), !terminator(op)').to_pandas()
ops["hoistable"] = ops["op.id"].isin(model.query("hoistable").to_pandas()["op.id"])
for signature, group in ops.groupby("signature"):
    print(f"  {signature}: {group['hoistable'].sum()} of {len(group)} ops")

print("Does a request read state that no entry point ever writes?")
unset = model.query("""
    entry_point(_entry, _, "request"), runs(_entry, _op), reads(_op, state),
    0 = count : { writes(writer, state), runs(_, writer) }
""")
print("  " + (", ".join(str(state) for (state,) in unset.rows) or "no"))
