import pytest
from support import assign, read, rows, variable

CALLEES = f"""
func.func private @same(%h: !h) -> !h {{ return %h : !h }}
func.func private @look(%h: !h) -> !f {{ {read("%v", "%h")}\n return %v : !f }}
func.func private @copy(%from: !h, %to: !h) {{ {read("%v", "%from")}\n {assign("%to", "%v")}\n return }}
func.func private @swap(%a: !h, %b: !h) -> (!h, !h) {{ return %b, %a : !h, !h }}
func.func private @keep(%a: !h, %b: !h) -> (!h, !h) {{ return %a, %b : !h, !h }}
func.func private @first(%a: !h, %b: !h) -> !h {{ return %a : !h }}
func.func private @second(%a: !h, %b: !h) -> !h {{ return %b : !h }}
func.func private @more(%a: !h, %b: !h) -> !b {{ %c = "tf.Unknown"() : () -> !b\n return %c : !b }}
func.func private @write_and_swap(%a: !h, %b: !h) -> (!h, !h) {{ call @copy(%a, %a) : (!h, !h) -> ()\n return %b, %a : !h, !h }}
func.func private @rotate(%a: !h, %b: !h) {{ call @rotate(%b, %a) : (!h, !h) -> ()\n call @copy(%a, %a) : (!h, !h) -> ()\n return }}
func.func private @make_a() -> !h {{ {variable("%h", "a")}\n return %h : !h }}
func.func private @external(!h)
"""
WRITE = assign("%h", "%x")


def with_two_variables(body):
    return f"{CALLEES} func.func @f(%x: !f, %c: !b) {{ {variable('%a', 'a')}\n{variable('%b', 'b')}\n{body}\n return }}"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (read("%v", "%a"), "ab"),
        (assign("%a", "%x"), "b"),
        ('"tf.DestroyResourceOp"(%a) : (!h) -> ()', "b"),
        (f'%i = "tf.Identity"(%a) : (!h) -> !h\n %h = "tf.Cast"(%i) : (!h) -> !h\n {WRITE}', "b"),
        (f'%i, %h = "tf.IdentityN"(%a, %b) : (!h, !h) -> (!h, !h)\n {WRITE}', "a"),
        ('%v = "tf.StatefulPartitionedCall"(%a) {f = @look} : (!h) -> !f', "ab"),
        ("call @copy(%a, %b) : (!h, !h) -> ()", "a"),
        (f"%h = call @same(%a) : (!h) -> !h\n %other = call @same(%b) : (!h) -> !h\n {WRITE}", "b"),
        (f"%h = call @make_a() : () -> !h\n {WRITE}", "b"),
        ("call @rotate(%a, %b) : (!h, !h) -> ()", ""),
        (
            f'%h = "tf.If"(%c, %a, %b) {{then_branch = @first, else_branch = @first}} : (!b, !h, !h) -> !h\n {WRITE}',
            "b",
        ),
        (f'%h = "tf.Case"(%c, %a, %b) {{branches = [@first, @second]}} : (!b, !h, !h) -> !h\n {WRITE}', ""),
        (f'%h, %o = "tf.While"(%a, %b) {{cond = @more, body = @keep}} : (!h, !h) -> (!h, !h)\n {WRITE}', "b"),
        (f'%h, %o = "tf.While"(%a, %b) {{cond = @more, body = @swap}} : (!h, !h) -> (!h, !h)\n {WRITE}', ""),
        ('%r:2 = "tf.While"(%a, %b) {cond = @more, body = @write_and_swap} : (!h, !h) -> (!h, !h)', ""),
        (f'%h = "tf_device.cluster"() ({{ tf_device.return %b : !h }}) : () -> !h\n {WRITE}', "a"),
        (f"tf_device.replicate([%a, %a] as %h: !h) {{n = 2 : i32}} {{ {WRITE} }}", "b"),
        (f"cf.br ^next(%b : !h)\n ^next(%h: !h):\n {WRITE}", "a"),
        (
            f"""%r = "tf.WhileRegion"(%a) ({{ ^bb(%h: !h): "tf.Yield"(%c) : (!b) -> () }},
                {{ ^bb(%h: !h): {WRITE}\n "tf.Yield"(%b) : (!h) -> () }}) : (!h) -> !h""",
            "",
        ),
        ('"tf.NeverHeardOf"(%a) : (!h) -> ()', "b"),
        ('%p = "tf.Pack"(%a) : (!h) -> tensor<1x!tf_type.resource>', "b"),
        ("call @external(%b) : (!h) -> ()", "a"),
    ],
)
def test_which_of_two_variables_are_read_only(body, expected):
    assert rows(with_two_variables(body), "read_only") == set(expected)


def test_a_handle_that_a_request_returns_escapes():
    text = f"func.func @f() -> !h {{ {variable('%h', 'v')}\n return %h : !h }}"
    assert rows(text, "not_read_only") == {("v", "func.return", "a request lets it escape")}


def test_a_callee_shared_with_load_time_writes_only_what_requests_pass():
    text = f"""
        "tf_saved_model.session_initializer"() {{initializers = [@init]}} : () -> ()
        {CALLEES}
        func.func @init() {{ {variable("%h", "loaded")}\n call @copy(%h, %h) : (!h, !h) -> ()\n return }}
        func.func @serve() {{ {variable("%h", "served")}\n call @copy(%h, %h) : (!h, !h) -> ()\n return }}
        func.func private @unused(%x: !f) {{ {variable("%h", "loaded")}\n {WRITE}\n return }}"""
    assert rows(text, "read_only") == {"loaded", "a"}


@pytest.mark.parametrize(
    ("request_body", "expected"), [("", {"v"}), (f'%h = "tf.Fetch"() : () -> !h\n {WRITE}', set())]
)
def test_an_escape_at_load_time_matters_if_a_request_writes_blindly(request_body, expected):
    text = f"""
        "tf_saved_model.session_initializer"() {{initializers = [@init]}} : () -> ()
        func.func @init() {{ {variable("%h", "v")}\n "tf.Stash"(%h) : (!h) -> ()\n return }}
        func.func @serve(%x: !f) {{ {request_body}\n return }}"""
    assert rows(text, "read_only") == expected


@pytest.mark.parametrize(
    ("written", "other", "expected"),
    [
        ('device = "/cpu:0"', 'device = "/job:localhost/device:CPU:0"', set()),
        ('device = ""', 'device = "/device:GPU:1"', set()),
        ('device = "/cpu:0"', 'device = "/gpu:1"', set()),
        ('device = "/task:0"', 'device = "/task:1"', {"v on /task:1"}),
        ('container = "localhost"', "", set()),
        ("", 'container = "c"', {"c::v"}),
    ],
)
def test_spellings_of_one_variable(written, other, expected):
    text = (
        f"func.func @f(%x: !f) {{ {variable('%h', 'v', written)}\n {variable('%o', 'v', other)}\n {WRITE}\n return }}"
    )
    assert rows(text, "read_only") == expected


@pytest.mark.parametrize(("fetch", "expected"), [("%read", {"v"}), ("%after", set())])
def test_in_a_graph_only_what_is_fetched_runs(fetch, expected):
    executor = f"""func.func @f(%x: !f) -> !f {{
        %r = tf_executor.graph {{
          %h, %c0 = tf_executor.island wraps "tf.VarHandleOp"() {{shared_name = "v"}} : () -> !h
          %c1 = tf_executor.island wraps {WRITE}
          %read, %c2 = tf_executor.island wraps "tf.ReadVariableOp"(%h) : (!h) -> !f
          %after, %c3 = tf_executor.island(%c1) wraps "tf.Identity"(%read) : (!f) -> !f
          tf_executor.fetch {fetch} : !f
        }}
        return %r : !f }}"""
    tfg = f"""tfg.func @f(%x: !f) -> (!f) {{
        %after, %c3 = Identity(%read) [%c1] : (!f) -> (!f)
        %read, %c2 = ReadVariableOp(%h) : (!h) -> (!f)
        %c1 = AssignVariableOp(%h, %x) : !h, !f
        %h, %c0 = VarHandleOp name("v") {{shared_name = "v"}} : () -> (!h)
        return({fetch}) : !f }}"""
    assert rows(executor, "read_only") == rows(tfg, "read_only") == expected


def test_reference_variables_tables_and_stacks_in_an_untyped_graph():
    text = """!t = !tf_type.tensor
        tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {
          %w, %c0 = VariableV2 name("weights") : () -> (!t)
          %s, %c1 = VariableV2 name("step") : () -> (!t)
          %x, %c2 = Identity(%w) : (!t) -> (!t)
          %y, %c3 = Square(%x) : (!t) -> (!t)
          %z, %c4 = AssignAdd(%s, %w) : (!t, !t) -> (!t)
          %t, %c5 = HashTableV2 name("words") {use_node_name_sharing = true} : () -> (!t)
          %n, %c6 = LookupTableSizeV2(%t) : (!t) -> (!t)
          %k, %c7 = StackV2(%n) name("trail") : (!t) -> (!t)
          %p, %c8 = StackPushV2(%k, %y) : (!t, !t) -> (!t)
        }"""
    assert rows(text, "resource") == {
        ("weights", "variable"),
        ("step", "variable"),
        ("words", "table"),
        ("trail", "stack"),
    }
    assert rows(text, "read_only") == {"weights", "words"}


def test_reads_and_writes_name_the_op_and_the_call_that_leads_to_it():
    text = with_two_variables("call @copy(%a, %b) : (!h, !h) -> ()")
    assert rows(text, "writes") == {("func.call", "b"), ("tf.AssignVariableOp", "b")}
    assert rows(text, "reads") == {("func.call", "a"), ("tf.ReadVariableOp", "a")}


def test_a_function_that_a_dataset_keeps_may_run_on_a_request():
    text = f"""
        "tf_saved_model.session_initializer"() {{initializers = [@init]}} : () -> ()
        func.func @init() {{ "tf.KeepForLater"() {{f = @count}} : () -> ()\n return }}
        func.func private @count(%x: !f) {{ {variable("%h", "seen")}\n {WRITE}\n return }}"""
    assert rows(text, "read_only") == set()
