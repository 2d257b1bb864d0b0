"""Exports a program as a TF1 graph, whose signatures share nodes."""

from dataclasses import replace

import tensorflow as tf

from .loaders import twin_of
from .program import NOISE
from .requests import INPUTS, changing_file
from .scope import Scope
from .signatures import build_noise, build_signature
from .state import DTYPES, File, Handles, Variable, matrix, new_table, weights

v1, raw = tf.compat.v1, tf.raw_ops
TABLES, LOCALS = v1.GraphKeys.TABLE_INITIALIZERS, v1.GraphKeys.LOCAL_VARIABLES


class Initializers:
    """Decides what fills each table and local variable: the init op, a collection, or nothing."""

    def __init__(self, draft):
        self.draft, self.ops = draft, []
        self.kind = draft.choose("init-op", ["none", "none", "main_op", "main_op", "legacy_init_op"])
        self.unfilled = {loader: set() for loader in draft.program.loaders}

    def add(self, handles, op, collection=None, entry=None):
        places = ["collection"] * 5 if self.kind == "none" else ["both"] * 4 + ["init-op", "collection", "collection"]
        place = self.draft.choose("filled-by", [*places, "nothing"])
        is_collected = collection is not None and place in ("collection", "both")
        if collection is not None:
            entries = v1.get_collection_ref(collection)
            entries[:] = [each for each in entries if each is not entry] + [entry] * is_collected
        if place in ("init-op", "both"):
            self.ops.append(op)
            return
        for loader, unfilled in self.unfilled.items():
            # Only `tf.saved_model.load` turns to the collections, and only without an init op.
            if not (is_collected and loader == "python" and self.kind == "none"):
                unfilled.update(each.op for each in handles)

    def arguments(self):
        return {} if self.kind == "none" else {self.kind: tf.group(*self.ops, name="init_all")}


def export_tf1(draft, names):
    """Gives the keys of the inputs that each signature has beside the usual ones."""
    has_twin = draft.chance(0.12)
    if has_twin:
        draft.program.loaders.append("one-session")
    if draft.choose("control-flow", ["v1", "v2"]) == "v1":
        v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default():
            initializers = Initializers(draft)
            add_variables(draft, initializers, has_twin)
            add_tables(draft, initializers)
            signatures = add_signatures(draft, names)
            for loader, handles in initializers.unfilled.items():
                draft.program.unfilled[loader] = {
                    name for name, (_, outputs) in signatures.items() if handles & ancestors(outputs.values())
                }
            save(draft, signatures, initializers.arguments(), has_twin)
    finally:
        v1.enable_control_flow_v2()
    return {name: inputs.keys() - INPUTS.keys() for name, (inputs, _) in signatures.items()}


def add_variables(draft, initializers, has_twin):
    # Resource variables keep their shared names under an import scope, so even the originals of twins would mix.
    kinds = ["reference"] if has_twin else draft.random.choice([["reference"], ["resource"], ["reference", "resource"]])

    def new(value, **options):
        is_resource = draft.choose("variable", kinds) == "resource"
        with draft.device(draft.random):
            return Variable(v1.Variable(value, name=draft.new_name("w"), use_resource=is_resource, **options))

    for _ in range(draft.random.randint(2, 3)):
        draft.states.append(new(weights(draft.random, tf.as_dtype(draft.choose("dtype", DTYPES)))))
    draft.written.append(draft.states[-1])
    if draft.chance(0.2):
        draft.note("local-variable")
        local = new(matrix(draft.random), collections=[LOCALS])
        initializers.add([local.tensor], local.variable.initializer, LOCALS, local.variable)
        draft.add_state(local)
    if initializers.kind != "none" and draft.chance(0.2):
        draft.note("init-op-assigns-weight")
        first = draft.states[0]
        initializers.ops.append(v1.assign(first.variable, weights(draft.random, first.dtype)).op)
    if draft.chance(0.12):
        draft.note("read-file")
        draft.states.append(File(new(str(changing_file(draft)))))
    if not has_twin and draft.program.pins_devices and draft.chance(0.5):
        draft.note("one-name-two-devices")
        with tf.device("/cpu:0"):
            variable = v1.Variable(matrix(draft.random), name="joined", use_resource=True)
        with tf.device("/gpu:0"):
            other = raw.VarHandleOp(dtype=tf.float32, shape=[3, 3], shared_name="joined")
        draft.add_state(Handles([variable.handle, other]), 1)
    if not has_twin and initializers.kind != "none" and draft.chance(0.2):
        draft.note("empty-shared-name")
        handles = [raw.VarHandleOp(dtype=tf.float32, shape=[3, 3], name="nameless") for _ in range(2)]
        initializers.add(handles, raw.AssignVariableOp(resource=handles[0], value=matrix(draft.random)))
        draft.add_state(Handles(handles), 1)


def add_tables(draft, initializers):
    for _ in range(draft.random.choice([0, 0, 0, 1, 1, 1, 2])):
        table, fill = new_table(draft, draft.new_name("table"))
        op = fill()
        initializers.add([table.table.resource_handle], op, TABLES, op)
        draft.add_state(table)


def add_signatures(draft, names):
    """Gives the inputs and outputs of each."""
    inputs = {key: v1.placeholder(spec.dtype, spec.shape, key) for key, spec in INPUTS.items()}
    shared = Scope(draft, draft.random, inputs, [], [inputs["x"]], risk=0.05)
    feedable = {}
    if draft.chance(0.2):
        feedable["default"] = v1.placeholder_with_default(shared.weight(), [3, 3])
        shared.weights.append(feedable["default"])
    first = draft.written[0] if draft.is_sparse or draft.chance(0.5) else draft.states[0]
    if first.dtype == tf.float32 and (draft.is_sparse or draft.chance(0.5)):
        feedable["read"] = first.whole(shared)
        # An op may take the variable itself, and then nothing but a feed of that replaces its value.
        is_direct = first.is_reference and draft.chance(0.3)
        shared.weights.append(tf.gather(first.tensor if is_direct else feedable["read"], [2, 0, 1]))
        if first.is_reference:
            feedable["variable"] = first.tensor
    for _ in range(draft.random.randint(1, 2)):
        feedable["intermediate"] = shared.grow()
    if draft.chance(0.15):
        add_training(draft)
    signatures = {}
    for name in names:
        scope = replace(shared, weights=list(shared.weights), values=list(shared.values))
        outputs = build_noise(scope) if name == NOISE else build_signature(scope, name)
        needed = ancestors(outputs.values())
        kinds = [kind for kind, each in feedable.items() if each.op in needed and each.op.type != "Placeholder"]
        kinds += ["read", "read"] * ("read" in kinds)
        fed = {"fed": feedable[draft.choose("feed", kinds)]} if kinds and draft.chance(0.45) else {}
        signatures[name] = inputs | fed, outputs
    return signatures


def add_training(draft):
    """Nodes that no signature needs."""
    for state in draft.states[:1]:
        if state.dtype.is_floating:
            draft.note("training")
            loss = tf.reduce_sum(tf.square(state.variable))
            v1.add_to_collection(v1.GraphKeys.LOSSES, loss)
            v1.train.AdagradOptimizer(0.1).minimize(loss, var_list=[state.variable])


def ancestors(tensors):
    found, waiting = set(), [each.op for each in tensors]
    while waiting:
        if (op := waiting.pop()) not in found:
            found.add(op)
            waiting += [*(each.op for each in op.inputs), *op.control_inputs]
    return found


def save(draft, signatures, init_arguments, has_twin):
    described = {name: v1.saved_model.predict_signature_def(*ends) for name, ends in signatures.items()}
    saver = v1.train.Saver(sharded=draft.chance(0.15))
    assets = v1.get_collection(v1.GraphKeys.ASSET_FILEPATHS)
    # This session only writes checkpoints, for which Grappler would be a waste of time.
    config = v1.ConfigProto(allow_soft_placement=True)
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    with v1.Session(config=config) as session:
        for folder in [draft.folder, twin_of(draft.folder)][: 1 + has_twin]:
            matrices = [each for each in v1.global_variables() if each.shape.rank and folder != draft.folder]
            others = {each.initializer.inputs[1]: weights(draft.random, each.dtype.base_dtype) for each in matrices}
            session.run([each.initializer for each in v1.global_variables()], others)
            # A builder adds to the collections, so each starts without what the last one added.
            for key in ("saved_model_main_op", "legacy_init_op", "saved_model_assets"):
                session.graph.clear_collection(key)
            builder = v1.saved_model.Builder(str(folder))
            builder.add_meta_graph_and_variables(session, ["serve"], described, assets, saver=saver, **init_arguments)
            builder.save()
