from support import assign, model, read, rows, variable


def test_callee_closure_follows_every_kind_of_reference():
    text = """
        func.func @flat() { "x.y"() {f = @array} : () -> ()\n return }
        func.func private @array() { "x.y"() {fs = [[@dictionary]], text = "@flat"} : () -> ()\n return }
        func.func private @dictionary() { "x.y"() {d = {f = #tf_type.func<@own, {}>}} : () -> ()\n return }
        func.func private @own() attributes {gradient = @inner::@nested} { return }
        module @inner { func.func @nested() { call @nested() : () -> ()\n return } }"""
    closure = rows(text, "callee_closure")
    assert {callee for caller, callee in closure if caller == "@flat"} == {"@array", "@dictionary", "@own", "@nested"}
    assert {caller for caller, callee in closure if caller == callee} == {"@nested"}


def test_a_node_named_after_a_function_calls_it():
    text = "tfg.func @a() { %c = b\n return [%c] }\n tfg.func @b() { return }"
    assert rows(text, "calls") == {("@a", "@b")}


def test_which_entry_point_runs_which_op():
    text = """module attributes {tf_saved_model.semantics} {
        "tf_saved_model.session_initializer"() {initializers = [@init]} : () -> ()
        func.func @init() attributes {tf_saved_model.exported_names = ["i"]} { "tf.A"() {f = @shared} : () -> ()\n return }
        func.func @serve() attributes {tf_saved_model.exported_names = ["s"]} { "tf.B"() {f = @shared} : () -> ()\n return }
        func.func private @shared() { "tf.C"() : () -> ()\n return }
        func.func private @dead() { "tf.D"() : () -> ()\n return } }"""
    assert rows(text, "entry_point") == {("@init", "init", "load"), ("@serve", "s", "request")}
    ran = {row for row in rows(text, "runs") if row[1] != "func.return"}
    assert ran == {("@init", "tf.A"), ("@init", "tf.C"), ("@serve", "tf.B"), ("@serve", "tf.C")}


def order(*ops):
    """`must_follow` for some ops, each by its index."""
    text = "\n".join(["func.func @f(%x: !f, %c: !b) {", variable("%a", "a"), variable("%b", "b"), *ops, "return }"])
    table = model(text).query("must_follow")
    return {tuple(cell.id - 4 for cell in row) for row in table.rows}


def test_reads_follow_the_last_write_and_writes_follow_the_reads_since():
    ops = [
        assign("%a", "%x"),
        read("%0", "%a"),
        read("%1", "%b"),
        read("%2", "%a"),
        assign("%a", "%x"),
        assign("%a", "%x"),
    ]
    assert order(*ops) == {(1, 0), (3, 0), (4, 1), (4, 3), (5, 4)}


def test_an_unknown_effect_is_ordered_with_everything_and_a_random_one_only_with_its_like():
    random = '"tf.RandomUniform"(%x) : (!f) -> !f'
    assert order(read("%0", "%a"), '"tf.Assert"(%c) : (!b) -> ()', read("%1", "%b")) == {(1, 0), (2, 1)}
    assert order(random, read("%0", "%a"), random) == {(2, 0)}
