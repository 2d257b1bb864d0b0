"""What the built-in relations say to a user. A phrase names its relation's columns.

A helper relation or fact with no phrase is left out of a short explanation, and its premises take its place.
"""

from __future__ import annotations

HOLDS = {
    "read_only": "{resource} is read-only",
    "not_read_only": "{resource} is not read-only: {reason!s}, through {op}",
    "resource": "{resource} is a {kind!s}",
    "root_resource": "{root} is a handle of {resource}",
    "names_resource": "{value} may be a handle of {resource}",
    "reads": "{op} reads {resource}",
    "writes": "{op} may write {resource}",
    "escapes": "{op} lets {resource} escape",
    "known_access": "{op} does the {access!s}",
    "not_understood": "what {op} does with the handle is not known",
    "returns_to_client": "{op} returns the handle to a caller that cannot be seen",
    "unknown_handle": "{root} is a handle of unknown origin",
    "has_unknown_write": "a request writes through a handle of unknown origin",
    "handle_argument": "{op} passes the handle on as {parameter}",
    "handle_step": "the handle goes through {to}",
    "entry_point": "{entry} is an entry point, run at {phase!s} time",
    "fetch": "{entry} returns {value} as {key}",
    "fed": "{entry} is fed {value}",
    "selects": "{entry} runs {op}",
    "runs": "{entry} runs {op}",
    "calls": "{function} calls {callee}",
    "runs_function": "{function} calls {callee}",
    "refers_to": "{op} calls {callee}",
    "callee_closure": "{function} leads to {callee}",
    "depends_on": "{op} depends on {earlier}",
    "hoistable": "{op} can run once, at load time",
    "considered": "{op} is in a function that hoisting looks into",
    "kept": "{op} must run on every request",
    "stays": "{op} stays: {reason!s}",
    "pinned": "{op} stays: {reason!s}",
    "skipped": "every op of {function} stays: {reason!s}",
    "reenters": "{op} calls back into its own function",
    "varies": "{function} may not do the same each time",
    "guarded": "{op} runs under a condition",
    "follows_write": "{op} follows {writer}",
    "makes_fresh": "{op} makes a new resource each time",
    "global_effect": "{op} does a {access!s} of {state}",
    "cluster_member": "{op} is in the cluster {cluster} (reason: {reason!s})",
    "tpu_tag": "an attribute of {op} names the cluster {cluster}",
    "glue_claim": "{island} is glue of the cluster {cluster}",
    "glue_step": "{island} is on the {side!s} side of {from}",
    "pruned_glue": "{island} is an Identity that is unused, or has to do with ops outside the cluster",
    "island_feeds": "{producer} feeds {consumer}",
    "untagged_caller": "{island} calls {callee}",
    "function_has_cluster": "{function} has ops of the cluster {cluster}",
    "skips_coarsening": "coarsening leaves {function} alone, because of {user}",
}

ABSENT = {
    "read_only": "{resource} is not read-only",
    "not_read_only": "no request writes {resource} or lets it escape",
    "hoistable": "{op} cannot run once, at load time",
    "considered": "hoisting does not look at {op}",
    "kept": "nothing ties {op}, or what it depends on, to a request",
    "runs": "{entry} does not run {op}",
    "selects": "{entry} does not need {op}",
    "enters": "{entry} does not lead to {function}",
    "reads": "{op} does not read {resource}",
    "writes": "{op} does not write {resource}",
    "accesses_root": "{op} does no {access!s} through a handle that comes from {root}",
    "accesses": "{op} does no {access!s} through {value}",
    "known_access": "no {access!s} through {value} is among the effects of {op}",
    "cluster_member": "{op} is in no TPU cluster",
    "pinned": "{op} has no reason of its own to stay",
    "island_wraps": "{op} is not alone in an island that coarsening works on",
    "kept_glue": "{island} is not kept as glue",
    "tpu_tag": "no attribute of {op} names a cluster",
}

# That these are missing says all there is to say.
FINAL = frozenset({"known_access", "not_understood", "tpu_tag"})

# A premise that the phrase of its conclusion already implies, as (conclusion, premise).
IMPLIED = frozenset(
    {
        ("cluster_member", "island_tag"),
        ("selects", "result"),
        ("selects", "target"),
        ("ineligible", "considered"),
        ("pinned", "considered"),
        ("unsafe", "considered"),
    }
)

# Bookkeeping. Its proof is not shown, unless the question is about it.
CLOSED = frozenset(
    """
    calls cluster_root coarsened_node considered depends_on entry_point first_called_root follows_write
    function_has_cluster glue_step guarded handle_argument handle_form handle_key handle_operand handle_source
    handle_step is_parameter island_feeds island_wraps known_access live makes_fresh may_alias not_understood
    read_op refers_to resource root_resource runs_function selects spans_functions tpu_tag unknown_handle
    untagged_caller
    """.split()  # noqa: SIM905
)

# Their premises tell the story from the last to the first: the caller before the callee, a user before its operand.
BACKWARDS = frozenset({"accesses", "kept", "stays", "accesses_root", "changed_in", "varies", "varying"})

# Where a rule rests on an absence, the facts that a reader expects instead: `(link, fact)` stands for
# `fact(y)` for each `link(x, y)`, where x is the first column of what is absent.
EVIDENCE = {"kept": (("reads", "read_only"), ("depends_on", "hoistable"))}
