from itertools import permutations

import pytest
from support import HOIST, assign, constant, functions, model, read, rows, variable

import tfacts

INTERPROCEDURAL = "tfrt-lower-tf-savedmodel{hoist-invariant-ops=true interprocedural=true}"
INIT = "_tfrt_resource_init"
GET, SET, READ = "tf._TfrtGetResource", "tf._TfrtSetResource", "tf.ReadVariableOp"
ON_CPU = 'device = "/cpu:0"'
GETTER = f"func.func @get() -> !f {{ {variable('%h', 'v')}\n {read('%v', '%h')}\n return %v : !f }}"


def hoisted(text, chosen=HOIST):
    """The ops of the function that runs once, without those that only publish."""
    return [op for op in functions(model(text).rewrite(chosen))[INIT] if op not in (SET, "func.return")]


def reasons(text, op):
    return {reason for name, reason in rows(text, "stays") if name.split()[0] == op}


def test_invariant_ops_move_and_only_what_is_needed_is_published():
    text = f"""func.func @f(%x: !f) -> !f {{
        {variable("%h", "v")}\n {read("%v", "%h")}\n {constant("%two", 2.0)}
        %scaled = "tf.Mul"(%v, %two) : (!f, !f) -> !f
        %sum = "tf.AddV2"(%x, %scaled) : (!f, !f) -> !f
        %out = "tf.Neg"(%sum) : (!f) -> !f
        return %out : !f }}"""
    assert functions(model(text).rewrite(HOIST)) == {
        INIT: ["tf.VarHandleOp", "tf.Const", READ, "tf.Mul", SET],
        "f": [GET, "tf.AddV2", "tf.Neg"],
    }
    assert reasons(text, "tf.AddV2") == {"it uses an argument"}
    assert reasons(text, "tf.Neg") == {"it uses tf.AddV2, which stays"}


@pytest.mark.parametrize(("fuse", "fetches"), [("true", 2), ("false", 3)])
def test_values_are_fetched_by_device_or_one_by_one(fuse, fetches):
    text = f"""func.func @f() {{ {variable("%a", "a")}\n {variable("%b", "b")}\n {variable("%c", "c", 'device = "/gpu:0"')}
        "tf.Use"(%a, %b, %c) : (!h, !h, !h) -> ()\n return }}"""
    chosen = f"tfrt-lower-tf-savedmodel{{hoist-invariant-ops=true fuse-get-resource-ops={fuse}}}"
    assert functions(model(text).rewrite(chosen))["f"] == [GET] * fetches + ["tf.Use"]


def test_a_value_of_a_cluster_is_fetched_outside_it():
    text = f'func.func @f() {{ %r = "tf_device.cluster"() ({{ {constant("%c")}\n tf_device.return %c : !f }}) : () -> !f\n return }}'
    assert functions(model(text).rewrite(HOIST))["f"] == [GET, "tf_device.cluster"]


@pytest.mark.parametrize(
    "writer",
    [
        f'func.func @set(%x: !f) {{ {variable("%h", "v")}\n %i = "tf.Identity"(%h) : (!h) -> !h\n {assign("%i", "%x")}\n return }}',
        f"func.func @set(%x: !f) {{ {variable('%h', 'v', ON_CPU)}\n {assign('%h', '%x')}\n return }}",
        f"""func.func @set(%x: !f) {{ {variable("%h", "v")}\n "tf.LegacyCall"(%h, %x) {{f = @store}} : (!h, !f) -> ()\n return }}
            func.func private @store(%h: !h, %x: !f) {{ {assign("%h", "%x")}\n return }}""",
        f""""tf_saved_model.global_tensor"() {{is_mutable, sym_name = "v", type = !f}} : () -> ()
            func.func @set(%x: !f, %h: !h {{tf_saved_model.bound_input = @v}}) {{ {assign("%h", "%x")}\n return }}""",
        """func.func @set(%x: !f) { %r = "tf.VariableV2"() {shared_name = "v"} : () -> tensor<!tf_type.f32ref>
            %n = "tf.AssignAdd"(%r, %x) : (tensor<!tf_type.f32ref>, !f) -> tensor<!tf_type.f32ref>\n return }""",
    ],
    ids=["identity", "other device string", "effect-free call", "bound input", "reference variable"],
)
@pytest.mark.parametrize("chosen", [HOIST, INTERPROCEDURAL])
def test_a_read_stays_however_the_variable_is_written(writer, chosen):
    assert READ in hoisted(GETTER, chosen)
    assert READ not in hoisted(GETTER + writer, chosen)
    assert "it reads v, which is not read-only" in reasons(GETTER + writer, READ)


def test_an_anonymous_variable_is_made_on_every_request():
    text = f"func.func @f() {{ {variable('%h', 'cd2c89b7-88b7-44c8-ad83-06c2a9158347')}\n return }}"
    assert hoisted(text) == []
    assert reasons(text, "tf.VarHandleOp") == {"it makes a new resource each time"}


@pytest.mark.parametrize(
    ("callee", "is_hoisted"),
    [
        (f"{read('%v', '%h')}", True),
        (f"{read('%v', '%h')}\n {assign('%h', '%v')}", False),
        (f'{read("%s", "%h")}\n %v = "tf.RandomUniform"(%s) : (!f) -> !f', False),
        ('%v = "tf.Timestamp"() : () -> !f', False),
        (f"{variable('%o', 'o')}\n {read('%v', '%o')}\n {assign('%o', '%v')}", False),
    ],
)
def test_an_effect_free_call_moves_only_if_its_callee_is_so(callee, is_hoisted):
    text = f"""
        func.func @f() -> !f {{ {variable("%h", "v")}\n %v = "tf.PartitionedCall"(%h) {{f = @g}} : (!h) -> !f\n return %v : !f }}
        func.func private @g(%h: !h) -> !f {{ {callee}\n return %v : !f }}"""
    assert ("tf.PartitionedCall" in hoisted(text)) == is_hoisted


def calling(name, callee):
    return f"""func.func @{name}(%x: !f) -> !f {{ {constant("%c")}
        %v = "tf.PartitionedCall"(%c) {{f = @{callee}}} : (!f) -> !f\n return %v : !f }}"""


def test_a_hoisted_call_comes_after_the_values_that_its_callees_fetch():
    leaf = f"func.func @c(%x: !f) -> !f {{ {constant('%c')}\n return %c : !f }}"
    rewritten = model(calling("a", "b") + calling("b", "c") + leaf).rewrite(HOIST)
    assert functions(rewritten)[INIT] == ["tf.Const", SET, *["tf.Const", "tf.PartitionedCall", SET] * 2]
    assert rewritten.to_mlir().index("f = @c") < rewritten.to_mlir().index("f = @b")


def test_a_hoisted_call_also_waits_for_what_lies_behind_calls_that_stay():
    relay = 'func.func @b(%x: !f) -> !f { %v = "tf.PartitionedCall"(%x) {f = @c} : (!f) -> !f\n return %v : !f }'
    leaf = "func.func @d(%x: !f) -> !f { return %x : !f }"
    text = model(calling("a", "b") + relay + calling("c", "d") + calling("e", "a") + leaf).rewrite(HOIST).to_mlir()
    assert text.index("f = @d") < text.index("f = @b") < text.index("f = @a")


@pytest.mark.parametrize("order", list(permutations(["ab", "bc", "ca", "da"])))
def test_a_call_that_would_fetch_its_own_result_stays(order):
    text = "".join(calling(*pair) for pair in order)
    assert hoisted(text) == ["tf.Const"] * 4 + ["tf.PartitionedCall"]


@pytest.mark.parametrize("test", ['%c = "tf.VarIsInitializedOp"(%h) : (!h) -> !b', constant("%c", "true", "!b")])
@pytest.mark.parametrize(
    "branch",
    [
        f'%r = "tf.IfRegion"(%c) ({{ {read("%v", "%h")}\n "tf.Yield"(%v) : (!f) -> () }}, {{ "tf.Yield"(%x) : (!f) -> () }}) : (!b) -> !f',
        '%r = "tf.If"(%c) {then_branch = @get, else_branch = @get} : (!b) -> !f',
    ],
)
def test_a_read_stays_under_its_guard_if_the_variable_is_tested(test, branch):
    getter = GETTER if "@get" in branch else ""
    text = f"func.func @f(%x: !f) {{ {variable('%h', 'v')}\n {test}\n {branch}\n return }} {getter}"
    assert (READ in hoisted(text)) == ("VarIsInitializedOp" not in test)


@pytest.mark.parametrize("reference", ["f = @fill", "branches = [@fill]", "f = #tf_type.func<@fill, {}>"])
def test_nothing_is_hoisted_from_what_an_initializer_leads_to(reference):
    text = f"""
        "tf_saved_model.session_initializer"() {{initializers = [@init]}} : () -> ()
        func.func @init() {{ "tf.Run"() {{{reference}}} : () -> ()\n return }}
        func.func private @fill() {{ {constant("%c")}\n return }}"""
    assert hoisted(text) == []
    assert reasons(text, "tf.Const") == {"its function runs at load time"}


@pytest.mark.parametrize("chosen", [HOIST, INTERPROCEDURAL])
def test_a_read_stays_below_an_assertion(chosen):
    text = (
        f'func.func @f(%c: !b) {{ {variable("%h", "v")}\n "tf.Assert"(%c) : (!b) -> ()\n {read("%v", "%h")}\n return }}'
    )
    assert hoisted(text, chosen) == ["tf.VarHandleOp"]
    assert reasons(text, READ) == {"it follows tf.Assert, which may change any state"}


@pytest.mark.parametrize(
    "before_read",
    [
        f'{variable("%g", "v")}\n %h = "tf.Cast"(%g) : (!h) -> !h',
        f'{variable("%h", "v")}\n %w = "tf.StatefulPartitionedCall"(%h) {{f = @look}} : (!h) -> !f',
    ],
)
def test_interprocedural_hoists_what_tensorflow_cannot_prove(before_read):
    text = f"""func.func @f() -> !f {{ {before_read}\n {read("%v", "%h")}\n return %v : !f }}
        func.func private @look(%h: !h) -> !f {{ {read("%v", "%h")}\n return %v : !f }}"""
    assert rows(text, "read_only") == {"v"}
    assert READ not in hoisted(text)
    assert hoisted(text, INTERPROCEDURAL).count(READ) == 1
    assert READ in rows(text, "hoistable", [INTERPROCEDURAL])


def test_hoisting_twice_is_refused_and_leaves_the_model_alone():
    once = model(GETTER).rewrite(HOIST)
    before = once.to_mlir()
    with pytest.raises(tfacts.RewriteRefused, match="hoisted already"):
        once.rewrite(HOIST)
    assert once.to_mlir() == before


def test_every_op_is_hoistable_or_has_a_reason():
    example = tfacts.load("examples/ranker.mlir")
    ids = {name: {row[0].id for row in example.query(name).rows} for name in ("in_function", "hoistable", "stays")}
    assert ids["hoistable"] == ids["in_function"] - ids["stays"] != set()


@pytest.mark.parametrize(
    "guard",
    [
        f'%p = "x.scalar"(%c) : (!b) -> i1\n cf.cond_br %p, ^yes, ^no\n ^yes:\n {read("%v", "%h")}\n return\n ^no:',
        f'"x.when"(%c) ({{ {read("%v", "%h")} }}) : (!b) -> ()',
        """tf_executor.graph {
            %no, %yes, %c0 = tf_executor.Switch %c, %c : !b
            %pivot, %c1 = tf_executor.island wraps "tf.Identity"(%yes) : (!b) -> !b
            %v, %c2 = tf_executor.island(%c1) wraps "tf.ReadVariableOp"(%h) : (!h) -> !f
            tf_executor.fetch %c2 : !tf_executor.control }""",
    ],
    ids=["blocks", "unknown region", "switch"],
)
def test_any_kind_of_guard_keeps_the_read_of_a_tested_variable(guard):
    text = (
        f'func.func @f() {{ {variable("%h", "v")}\n %c = "tf.VarIsInitializedOp"(%h) : (!h) -> !b\n {guard}\n return }}'
    )
    assert READ not in hoisted(text)


def test_a_guarded_call_that_asserts_stays_and_so_does_a_call_of_a_declaration():
    text = f"""
        func.func @f(%c: !b) {{ {constant("%no", "false", "!b")}
          "tf.IfRegion"(%c) ({{ "tf.PartitionedCall"(%no) {{f = @fail}} : (!b) -> ()\n "tf.Yield"() : () -> () }},
                             {{ "tf.Yield"() : () -> () }}) : (!b) -> ()
          "tf.PartitionedCall"(%no) {{f = @unseen}} : (!b) -> ()\n return }}
        func.func private @fail(%c: !b) {{ "tf.Assert"(%c) : (!b) -> ()\n return }}
        func.func private @unseen(!b)"""
    assert hoisted(text) == ["tf.Const"]


def test_a_cycle_in_an_unreachable_block_stays():
    text = (
        'func.func @f() { return\n ^dead:\n %a = "tf.Neg"(%b) : (!f) -> !f\n %b = "tf.Neg"(%a) : (!f) -> !f\n return }'
    )
    assert hoisted(text) == []
