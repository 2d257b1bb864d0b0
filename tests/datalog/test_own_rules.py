"""Users' rule files, on the embedded engine and, where it is installed, on Soufflé."""

import shutil
import sys
import tempfile

import pytest
from support import ALIASES, HOIST, constant, functions, read, variable

import tfacts
from tfacts.datalog.__main__ import main
from tfacts.datalog.outline import Outline
from tfacts.datalog.ruleset import private_relations
from tfacts.support.diagnostics import Source

needs_souffle = pytest.mark.skipif(shutil.which("souffle") is None, reason="the souffle program is not installed")
ENGINES = ["embedded", pytest.param("souffle", marks=needs_souffle)]
LOOKUP = f"""func.func @f() -> !f {{ {variable("%h", "v")}\n {constant("%c")}
    "tf.MyLookup"(%h) : (!h) -> ()\n %g = "tf.MyGelu"(%c) : (!f) -> !f\n {read("%v", "%h")}\n return %v : !f }}"""


@pytest.fixture
def model(tmp_path):
    def parse(rules, text=LOOKUP, engine="embedded", encoding="utf-8"):
        (tmp_path / "my rules.dl").write_text(f'#include "tfacts.dl"\n{rules}', encoding=encoding, newline="\r\n")
        return tfacts.parse(ALIASES + text, rules=[tmp_path / "my rules.dl"], engine=engine)

    return parse


@pytest.mark.parametrize(("access", "is_read_only"), [("read", True), ("write", False), ("raed", False)])
def test_declared_effects_decide_a_proof(model, access, is_read_only):
    assert model("").query("read_only").rows == []
    assert bool(model(f'custom_access("tf.MyLookup", 0, "{access}").').query("read_only").rows) == is_read_only


def test_declared_ops_no_longer_block_hoisting(model):
    declared = model('custom_access("tf.MyLookup", 0, "read"). custom_effect_free("tf.MyGelu").')
    assert functions(model("").rewrite(HOIST))["f"][1:] == ["tf.MyLookup", "tf.MyGelu", "tf.ReadVariableOp"]
    assert functions(declared.rewrite(HOIST))["f"][1:] == ["tf.MyLookup"]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_relation_of_ones_own_hides_a_built_in_one_and_names_survive(model, engine):
    name = r"\22a\09b\0D\0A\\\22\22 \FF\\"
    text = f"func.func @f() {{ {variable('%h', name)}\n return }}"
    rules = '.decl live, origin(name: symbol, op: Op)\nlive(name, op) :- read_only(name), op_kind(op, "tf.VarHandleOp").\norigin(name, op) :- live(name, op).'
    ((found, op),) = model(rules, text, engine, encoding="utf-16").query("origin").rows
    assert (found, op.id) == ('"a\tb\r\n\\"" \udcff\\', 2)


FLOATS = ".decl half(x: float)\nhalf(0.5)."


def test_a_rule_outside_the_subset_points_to_the_flag(model):
    with pytest.raises(tfacts.InputError, match=r"my rules.dl:3:6: error: .* --engine souffle"):
        model(FLOATS).query("half")


@needs_souffle
def test_souffle_gives_its_whole_language_and_its_own_messages(model):
    assert model(FLOATS, engine="souffle").query("half").rows == [(0.5,)]
    with pytest.raises(tfacts.InputError, match=r"(?s)Ungrounded variable x.*my_rules.dl"):
        model(".decl r(x: number)\nr(x) :- op(_, _).", engine="souffle").query("r")


@needs_souffle
def test_souffle_makes_the_same_rewrite():
    rewritten = (
        tfacts.load("examples/ranker.mlir", engine=each).rewrite(HOIST).to_mlir() for each in ("embedded", "souffle")
    )
    assert len(set(rewritten)) == 1


def test_a_missing_souffle_is_explained(monkeypatch):
    monkeypatch.setenv("SOUFFLE", "no-such-program")
    with pytest.raises(tfacts.InputError, match=r"no 'souffle' program .* https://souffle-lang"):
        tfacts.load("examples/ranker.mlir", engine="souffle").query("read_only")


def test_an_include_in_a_comment_declares_nothing(model, tmp_path):
    (tmp_path / "old.dl").write_text(".decl reads(op: Op)")
    assert model('/*\n#include "old.dl"\n*/').query("reads").columns == ("op", "resource")


@needs_souffle
def test_a_relation_in_a_component_hides_nothing(model):
    rules = '.comp C { .decl reads(o: Op) reads(o) :- op(o, "tf.Const"). }\n.init c = C\n.decl both(o: Op)\nboth(o) :- reads(o, _); c.reads(o).'
    assert [op.name for (op,) in model(rules, engine="souffle").query("both").rows] == ["tf.Const", "tf.ReadVariableOp"]


def test_exported_rules_hold_the_users_own(model, tmp_path):
    (tmp_path / "ops.dl").write_text('#pragma once\ncustom_access("tf.MyLookup", 0, "read").')
    model('#include "ops.dl"').write_facts(tmp_path / "out")
    main([str(tmp_path / "out" / "rules.dl"), "-F", str(tmp_path / "out"), "-D", str(tmp_path / "out")])
    assert (tmp_path / "out" / "read_only.csv").read_text() == "v\n"


def test_a_table_is_as_true_and_as_long_as_its_rows(model):
    assert (bool(model("").query('read_only("v")')), len(model("").query("resource"))) == (False, 1)


@pytest.mark.parametrize("engine", ENGINES)
def test_an_included_file_may_be_saved_in_any_way(model, tmp_path, engine):
    (tmp_path / "règles à moi").mkdir()
    (tmp_path / "règles à moi" / "wörter.dl").write_text('#include "mehr.dl"\nword("größe").', "utf-16", newline="\r\n")
    (tmp_path / "règles à moi" / "mehr.dl").write_text('.decl word(w: symbol)\nword("é"). // end', "utf-8-sig")
    rules = '#include "règles à moi/wörter.dl"'
    assert model(rules, engine=engine).query("word").rows == [("größe",), ("é",)]


def test_a_rule_that_never_ends_is_refused(model, monkeypatch):
    monkeypatch.setenv("TFACTS_MAX_ROWS", "5000")
    with pytest.raises(tfacts.InputError, match=r"my rules.dl:2:26: .* more than 5,000 rows; .* TFACTS_MAX_ROWS"):
        model(".decl n(x: number) n(0). n(x + 1) :- n(x).").query("n")


@needs_souffle
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can bound a running process")
def test_souffle_is_stopped_before_it_takes_all_memory(model):
    with pytest.raises(tfacts.InputError, match=r"more than 600 MB, .* TFACTS_MAX_ROWS above 2000000"):
        model('.decl s(x: symbol) s("a"). s(cat(x, x)) :- s(x).', engine="souffle").query("s")


ODD_NAME = """a $HOME `b` "c\\d' é;*"""


@pytest.fixture
def odd_rules(tmp_path, monkeypatch):
    """A rule file with includes. Its folder, which is also the temporary one, has an odd name."""
    folder = tmp_path / ODD_NAME
    (folder / "x>$y").mkdir(parents=True)
    (folder / "x>$y" / "one.dl").write_text('.decl word(w: symbol)\nword("one").\n#include <t"o.dl>')
    (folder / "x>$y" / 't"o.dl').write_text('word("two").')
    (folder / f"{ODD_NAME}.dl").write_text('#include "tfacts.dl"\n#include "x>$y/one.dl"')
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder / f"{ODD_NAME}.dl"


@pytest.mark.parametrize("engine", ENGINES)
def test_a_folder_may_have_any_name(odd_rules, engine):
    model = tfacts.parse(ALIASES + LOOKUP, rules=[odd_rules], engine=engine)
    assert model.query("word").rows == [("one",), ("two",)]
    out = odd_rules.with_suffix("")
    model.write_facts(out)
    assert 'word("two")' in (out / "rules.dl").read_text()


def test_no_name_of_the_users_reaches_the_shell_of_souffle(odd_rules, tmp_path, monkeypatch):
    """The stand-in shows its arguments and the includes, which Soufflé hands to a shell and a preprocessor."""
    (tmp_path / "souffle").write_text('#!/bin/sh\necho "$@"; grep -h "^#include" main.dl user*; exit 1')
    (tmp_path / "souffle").chmod(0o755)
    monkeypatch.setenv("SOUFFLE", str(tmp_path / "souffle"))
    with pytest.raises(tfacts.InputError, match="--include-dir") as raised:
        tfacts.parse(ALIASES + LOOKUP, rules=[odd_rules], engine="souffle").query("read_only")
    assert set(str(raised.value)).isdisjoint("`\\><*")


PRIVATE = min(private_relations())


@pytest.mark.parametrize("engine", ["embedded", "souffle"])  # The refusal comes before Soufflé is started.
@pytest.mark.parametrize(
    "rules",
    [
        "NAME(1).",
        ".decl r(o: Op) r(o) :- op(o, _), !NAME(o).",
        ".decl r(n: number) r(n) :- n = count : { NAME(_) }.",
        ".decl r(n: number) r(n) :- r(m), n = m.NAME(1).",
        ".output read_only, NAME",
        ".comp C { .decl r(o: Op) r(o) :- NAME(o). }",
        ".comp C { .decl  NAME (o: Op) } .init c = C NAME(1).",
    ],
)
def test_a_private_relation_cannot_be_read_or_added_to(model, engine, rules):
    place = f"my rules.dl:2:{rules.replace('NAME', PRIVATE).rindex(PRIVATE) + 1}"
    with pytest.raises(tfacts.InputError, match=f"{place}: error: the built-in relation '{PRIVATE}' is private"):
        model(rules.replace("NAME", PRIVATE), engine=engine).query("read_only")


@pytest.mark.parametrize("engine", ENGINES)
def test_a_private_name_is_free_for_a_variable_a_goal_and_a_relation_of_ones_own(model, engine):
    with_variable = model(f".decl r(n: number) r({PRIVATE}) :- {PRIVATE} = 1. // {PRIVATE}(1).", engine=engine)
    assert with_variable.query(PRIVATE).rows == tfacts.parse(ALIASES + LOOKUP).query(PRIVATE).rows
    assert model(f".decl {PRIVATE}(n: number) {PRIVATE}(7).", engine=engine).query(PRIVATE).rows == [(7,)]


@needs_souffle
def test_a_macro_cannot_reach_a_private_relation(model):
    with pytest.raises(tfacts.InputError, match=rf"(?s)Undefined relation {PRIVATE}.*my_rules.dl"):
        model(f"#define MINE {PRIVATE}\nMINE(1).", engine="souffle").query("read_only")


def test_the_outline_reads_the_whole_language():
    text = """#define TWICE(x) \\\n cat(x, x)
        .type Id <: unsigned .type Pair = [a: Id, b: float] .type Tree = Leaf {} | Node {left: Tree}
        .comp C<T> : Base { .decl inner(x: T) inner(x) :- x = count : { op(_, _) }. .output inner }
        .init c = C<Id>
        .decl a, b(x: c.Own, y: float) choice-domain x
        a(-1, 0.5 * y) :- c.inner(y), @f("+ .decl no()"), y = $Leaf().
        .output a, c.inner, b(IO=stdout)
        b(1u + 2u, 0.0)."""
    outline = Outline([Source("p.dl", text)])
    assert {name: each.columns for name, each in outline.declarations.items()} == dict.fromkeys(
        "ab", (("x", "c.Own"), ("y", "float"))
    )
    assert (outline.outputs, outline.type_parents["Id"]) == (["a", "b"], "unsigned")
    assert str(outline.first_arithmetic) == "p.dl:9:14"
    assert [name.text for name in outline.undeclared()] == ["cat", "c.inner", "c.inner", "op"]
