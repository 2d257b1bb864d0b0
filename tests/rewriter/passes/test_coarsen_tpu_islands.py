import re

import pytest
from support import model, rows

import tfacts

COARSEN = "tf-executor-tpu-v1-island-coarsening"
IDENTITY, INPUT, OUTPUT = "Identity", "TPUReplicatedInput", "TPUReplicatedOutput"


def tag(cluster):
    return f'_xla_compile_device_type = "TPU", _replication_info = "{cluster}"'


def island(name, operands="x", kind=None, cluster=None, after="", attributes="", type="!f"):
    """An island whose op has the `id` `name`, and is a `tf.<name>` unless it has another kind."""
    values = [f"%{operand}" for operand in operands.split()]
    controls = ", ".join(f"%{earlier}.done" for earlier in after.split())
    written = ", ".join(filter(None, [f'id = "{name}"', cluster and tag(cluster), attributes]))
    return (
        f'%{name}, %{name}.done = tf_executor.island({controls}) wraps "tf.{kind or name}"({", ".join(values)})'
        f" {{{written}}} : ({', '.join(['!f'] * len(values))}) -> {type}"
    )


def graph(*nodes, fetch="%x", type="!f", name="main"):
    body = "\n".join(nodes)
    return f"""func.func @{name}(%x: !f) -> {type} {{
      %fetched = tf_executor.graph {{
        {body}
        tf_executor.fetch {fetch} : {type}
      }}
      return %fetched : {type}
    }}
    """


def coarsened(text):
    return model(text).rewrite(COARSEN).to_mlir()


def layout(text):
    """The ids in each island after the pass, with `|` between islands."""
    islands = coarsened(text).split("tf_executor.island")[1:]
    return " | ".join(" ".join(re.findall(r'id = "(\w+)"', each)) for each in islands)


def refusal(text):
    with pytest.raises(tfacts.RewriteRefused) as caught:
        coarsened(text)
    return [each.message for each in caught.value.diagnostics]


def callee(name, cluster):
    return f'func.func @{name}() {{\n"tf.Work"() {{{tag(cluster)}}} : () -> ()\nreturn\n}}\n'


def test_interleaved_clusters_get_an_island_each():
    text = graph(
        island("a", cluster="p"),
        island("b", cluster="q"),
        island("host", "a"),
        island("c", "a", cluster="p"),
        island("d", "b", cluster="q"),
        island("alone", cluster="r"),
        fetch="%d",
    )
    assert layout(text) == "a c | b d | host | alone"
    assert {cluster for _, cluster in rows(text, "escapes_cluster")} == {"p", "q"}
    assert [line.count("%") for line in re.findall(r"tf_executor\.yield.*", coarsened(text))] == [1, 1]


def test_a_compilation_status_outranks_other_attributes():
    text = graph(
        island("a", cluster="p"),
        island("b", cluster="q", attributes='_tpu_compilation_status = "p"'),
        island("c", attributes='_xla_compile_device_type = "TPU"'),
        island("d", attributes='_xla_compile_device_type = "GPU", _replication_info = "p"'),
    )
    assert {row[:2] for row in rows(text, "cluster_member")} == {
        ("tf.a", "p"),
        ("tf.b", "p"),
        ("tf.c", "__no_replication_cluster"),
    }


def test_members_have_reasons():
    text = graph(
        island("early", attributes="f = @work"),
        island("in", kind=INPUT),
        island("a", "in", cluster="p"),
        island("caller", attributes="f = @work"),
        island("listed", attributes="branches = [@work]"),
        island("newer", "a", kind="TPUPartitionedOutputV2"),
    ) + callee("work", "p")
    assert rows(text, "cluster_member") == {
        (f"tf.{INPUT}", "p", "glue"),
        ("tf.a", "p", "attribute"),
        ("tf.caller", "p", "call"),
    }
    assert layout(text) == "early | in a caller | listed | newer"


def test_functions_below_a_partitioned_call_are_skipped():
    inner = [island("a", cluster="p"), island("b", cluster="p", attributes="again = [@inner, @external]")]
    text = (
        graph(island("call", "x x", kind="TPUPartitionedCall", attributes="f = @outer"))
        + graph(island("c", attributes="f = @inner"), name="outer")
        + graph(*inner, name="inner")
        + "func.func private @external()"
    )
    assert {function for function, _ in rows(text, "skips_coarsening")} == {"@outer", "@inner", "@external"}
    assert layout(text) == "call | c | a | b"
    assert coarsened(text).count("_skip_island_outlining = true") == 3


def test_a_cluster_moves_below_what_it_waits_for_with_its_users():
    text = graph(
        island("a", cluster="p"),
        island("user", "a"),
        island("other"),
        island("host"),
        island("last"),
        island("b", "host", cluster="p"),
    )
    assert layout(text) == "other | host | a b | user | last"


def test_an_earlier_merge_decides_the_order_inside_a_later_one():
    text = graph(
        island("a", cluster="p"),
        island("c", "a", cluster="q"),
        island("d", cluster="q"),
        island("host"),
        island("b", "host", cluster="p"),
    )
    assert layout(text) == "host | a b | d c"


def test_many_clusters_can_move_below_one_op():
    numbers = range(100)
    firsts = [island(f"a{n}", cluster=f"c{n}") for n in numbers]
    seconds = [island(f"b{n}", "host", cluster=f"c{n}") for n in numbers]
    expected = ["host", *(f"a{n} b{n}" for n in reversed(numbers))]
    assert layout(graph(*firsts, island("host"), *seconds)) == " | ".join(expected)


def test_each_cluster_of_a_long_chain_can_delay_all_the_rest():
    numbers = range(1, 300)
    firsts = [island(f"a{n}", f"a{n - 1}", cluster=f"c{n}") for n in numbers]
    seconds = [node for n in numbers for node in (island(f"h{n}"), island(f"b{n}", f"h{n}", cluster=f"c{n}"))]
    expected = ["a0", *(f"h{n} | a{n} b{n}" for n in numbers)]
    assert layout(graph(island("a0"), *firsts, *seconds)) == " | ".join(expected)


def test_a_user_of_glue_above_the_cluster_moves_below_it():
    text = graph(island("in", kind=INPUT), island("host", "in"), island("a", "in", cluster="p"))
    assert layout(text) == "in a | host"


def test_the_island_waits_once_for_what_any_member_did_but_not_for_itself():
    text = graph(
        island("first"),
        island("in", kind=INPUT),
        island("a", "in", cluster="p", after="in first"),
        island("second"),
        island("b", cluster="p", after="a first second"),
    )
    first, second = re.findall(r"(%control\w*) = tf_executor.island wraps", coarsened(text))
    assert f"tf_executor.island({first}, {second}) {{" in coarsened(text)


def test_a_region_captures_the_inner_value():
    region = f"""%r, %r.done = tf_executor.island wraps "tf.Scope"() ({{
      "tf.Yield"(%a) : (!f) -> ()
    }}) {{{tag("p")}}} : () -> !f"""
    text = graph(island("a", cluster="p"), region)
    (inner,) = re.findall(r'(%\w+) = "tf.a"', coarsened(text))
    assert f'"tf.Yield"({inner})' in coarsened(text)
    assert not rows(text, "escapes_cluster")


def test_a_graph_inside_a_member_is_coarsened_too():
    nested = f"""%r, %r.done = tf_executor.island wraps "tf.Scope"() ({{
      tf_executor.graph {{
        {island("c", "a", cluster="q", after="a")}
        {island("d", "c", cluster="q")}
        tf_executor.fetch
      }}
      "tf.Yield"() : () -> ()
    }}) {{{tag("p")}}} : () -> !f"""
    assert layout(graph(island("a", cluster="p"), nested)) == "a | c d"


def test_identities_are_erased_inside_and_pruned_at_the_edge():
    text = graph(
        island("host"),
        island("fed", "host", kind=IDENTITY),
        island("a", "fed", cluster="p"),
        island("inside", "a", kind=IDENTITY),
        island("out", "inside", kind=OUTPUT),
        island("copy", "out", kind=IDENTITY),
        island("unused", "copy", kind=IDENTITY),
    )
    assert layout(text) == "host | fed | a out | copy | unused"


def test_an_identity_that_gives_an_output_its_type_stays():
    loose = "tensor<*xf32>"
    text = graph(island("a", cluster="p"), island("cast", "a", kind=IDENTITY, type=loose), fetch="%cast", type=loose)
    assert layout(text) == "a cast"


def test_an_island_of_the_host_keeps_its_identities():
    host = """%h, %h.done = tf_executor.island {
      %one = "tf.Identity"(%x) {id = "one"} : (!f) -> !f
      %two = "tf.Identity"(%one) {id = "two"} : (!f) -> !f
      tf_executor.yield %two : !f
    }"""
    assert layout(graph(host, island("a", cluster="p"), island("b", cluster="p"))) == "one two | a b"


def test_an_identity_that_feeds_two_clusters_joins_neither():
    text = graph(
        island("in", kind=INPUT),
        island("both", "in", kind=IDENTITY),
        island("a", "both", cluster="p"),
        island("b", "both", cluster="q"),
    )
    assert layout(text) == "in | both | a | b"


def test_shared_glue_goes_to_the_op_that_comes_first():
    text = graph(
        island("start", cluster="p"),
        island("both", kind="TPUPartitionedInput"),
        island("left", "both", kind=INPUT),
        island("right", "both", kind=INPUT),
        island("b", "right", cluster="q"),
        island("a", "left", cluster="p"),
    )
    assert layout(text) == "both right b | start left a"


def test_a_pruned_identity_between_members_is_merged():
    text = graph(
        island("a", cluster="p"),
        island("copy", "a", kind=IDENTITY),
        island("host", "copy"),
        island("out", "copy", kind=OUTPUT),
    )
    assert layout(text) == "a out | host"


def test_glue_that_would_close_a_cycle_stays_outside():
    text = graph(
        island("in", kind=INPUT),
        island("host", "in"),
        island("a", "in", cluster="p"),
        island("b", "host", cluster="p"),
    )
    assert layout(text) == "in | host | a b"


def test_replicated_input_of_two_clusters_is_refused():
    text = graph(island("in", kind=INPUT), island("a", "in", cluster="p"), island("b", "in", cluster="q"))
    assert (f"tf.{INPUT}", "tf.a", "p", "tf.b", "q") in {row[1:] for row in rows(text, "inconsistent_cluster")}
    assert refusal(text) == [
        "Collect special Tpu ops failed: Graph contains op with inconsistent cluster info",
        f"'tf.{INPUT}' joins two clusters",
        "'tf.a' ties it to cluster 'p'",
        "'tf.b' ties it to cluster 'q'",
    ]


@pytest.mark.parametrize("edge", [{"operands": "host"}, {"after": "host"}])
def test_a_cycle_through_the_host_is_refused_with_its_path(edge):
    text = graph(island("a", cluster="p"), island("host", "a"), island("b", cluster="p", **edge), island("tail", "b"))
    assert {row[1:] for row in rows(text, "cluster_cycle")} == {(0, "tf.b", "tf.host"), (1, "tf.host", "tf.a")}
    error, *notes = refusal(text)
    assert error.startswith("Merging island failed: the TPU cluster likely contains a cycle")
    assert [note.partition(" at ")[0] for note in notes] == [
        "'tf.b' of cluster 'p' waits for 'tf.host'",
        "'tf.host' waits for 'tf.a' of cluster 'p'",
    ]


def test_two_clusters_can_form_a_cycle_and_each_function_is_refused():
    nodes = [
        island("a", cluster="p"),
        island("c", cluster="q"),
        island("b", "c", cluster="p"),
        island("d", "a", cluster="q"),
    ]
    messages = refusal(graph(*nodes) + graph(*nodes, name="other"))
    assert [message.split()[0] for message in messages] == ["Merging", "'tf.b'", "'tf.d'"] * 2
