import json
import re
from dataclasses import replace
from html.parser import HTMLParser
from itertools import combinations
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import tfacts
from tfacts import Asset, Feature, Function, LookupTable, OpCount, Signature, Sizes, Tensor, Variable, render_summary
from tfacts.reports.show.columns import width
from tfacts.reports.show.shares import by_kind, by_scope
from tfacts.reports.show.treemap import lay_out
from tfacts.support.units import human_bytes

IMAGE = Tensor("float32", (None, 224, 224, 3), "image:0")
SIGNATURE = Signature("serving_default", "predict", {"image": IMAGE}, {"y": IMAGE}, (), True, True, "safe", {})
SMALL = tfacts.Summary(
    "model",
    "SavedModel",
    "3",
    ("serve",),
    (("serve",),),
    "2.15.1",
    "2.12",
    "2.11 lacks the op New",
    (),
    {"serving_default": SIGNATURE},
    (Variable("w", "float32", (500,), 2000, "reads"), Variable("adam/w", "float32", (250,), 1000, "training")),
    (LookupTable("words", "string", "int64", 1200, "words.txt", False),),
    (Asset("words.txt", 9000),),
    (OpCount("Identity", 12, 1), OpCount("MatMul", 2, 2)),
    Sizes(graph=5000, constants=100, checkpoint=3500, assets=9000),
)


def crowded(name="n", signatures=50, features=300, rows=1000):
    reasons = dict.fromkeys(("stateless", "deterministic", "batching"), f"because of {name}")
    tensors = {f"{name}{n}": IMAGE._replace(tensor=name) for n in range(20)}
    parsed = tuple(Feature(f"{name}{n}", name, "dense", "int64", (1,), n == 7) for n in range(features))
    one = Signature(name, name, tensors, tensors, parsed, False, None, "unsafe", reasons)
    return replace(
        SMALL,
        model=name,
        tags=(name,),
        tag_sets=((name,), ("train",)),
        written_by=name,
        custom_ops=(name,) * 40,
        signatures={f"{name}{n}": one._replace(name=f"{name}{n}") for n in range(signatures)},
        variables=tuple(Variable(f"{name}/{n}", "int8", (rows - n,), rows - n, "reads") for n in range(rows)),
        tables=tuple(LookupTable(f"{name}{n}", "string", "int64", n, name, True) for n in range(rows)),
        assets=tuple(Asset(f"{name}{n}", n or None) for n in range(rows)),
        ops=tuple(OpCount(f"{name}{n}", 1, 1) for n in range(rows)),
        functions=(Function(name, (name,)),),
    )


def test_a_small_model_is_shown_whole():
    expected = """\
model  SavedModel, version 3
  Tags        serve
  Written by  TensorFlow 2.15.1
  Loads on    TensorFlow 2.12 or later; 2.11 lacks the op New
  Size        17.5 kB: assets 9.00 kB, graph 5.00 kB, checkpoint 3.50 kB

Signature serving_default  stateless, deterministic, safe to batch
  method: predict
  input   image  float32  [?, 224, 224, 3]
  output  y      float32  [?, 224, 224, 3]

Variables (2)  3.00 kB: 1 read (2.00 kB), 1 training only (1.00 kB)
  w       float32  [500]  2.00 kB  read
  adam/w  float32  [250]  1.00 kB  training only

Tables (1)
  words  string -> int64  1,200 keys  from words.txt

Assets (1)  9.00 kB in all
  words.txt  9.00 kB

Op types (2)  requests run 3 of 14 nodes
  MatMul  2 of 2    Identity  1 of 12

--all shows more: every row uncut, tensor names.
"""
    assert render_summary("text", SMALL) == str(SMALL) == expected
    assert "adam/w" in SMALL._repr_html_()
    assert repr(SMALL) == "<Summary model  SavedModel, version 3>"


@pytest.mark.parametrize("name", ["n", "long/" * 100, "語" * 200])
@pytest.mark.parametrize("signatures", [0, 1, 50])
def test_any_model_fits_a_screen(name, signatures):
    lines = render_summary("text", crowded(name, signatures)).splitlines()
    assert len(lines) <= (40 if signatures < 50 and name == "n" else 48)
    assert max(map(width, lines)) <= 100


def test_what_is_left_out_is_counted_and_all_shows_it():
    summary = crowded(signatures=1)
    text = render_summary("text", summary)
    features = re.findall(r"feature +(\S+)", text)
    assert features[0] == "n7"  # the required one
    assert f"... {300 - len(features)} more features" in text
    shown = len(re.findall(r"^  n/\d+ ", text, re.MULTILINE))
    assert f"... {1000 - shown} more variables, {human_bytes(sum(range(1001 - shown)))}" in text
    assert re.search(r"Assets.*1 missing\n  n0 +missing", text)
    whole = render_summary("text", summary, full=True)
    assert (whole.count("  feature "), whole.count("int8"), "..." in whole) == (300, 1000, False)


def test_a_signature_with_a_fault_is_not_lost_among_many():
    signatures = {f"s{n}": SIGNATURE._replace(name=f"s{n}") for n in range(50)} | SMALL.signatures
    signatures["zeal"] = SIGNATURE._replace(name="zeal", is_deterministic=False, reasons={"deterministic": "draws"})
    text = render_summary("text", replace(SMALL, signatures=signatures))
    assert re.findall(r"Signature (\S+)", text)[:2] == ["serving_default", "zeal"]
    assert "random: draws" in text


def test_what_is_not_known_is_not_claimed():
    signature = SIGNATURE._replace(is_stateless=None, is_deterministic=None, batching="unproven")
    variables = (SMALL.variables[0], Variable("v", "", None, None, "reads"))
    text = render_summary("text", replace(SMALL, signatures={"s": signature}, variables=variables))
    assert "may be stateful, may be random, batching unproven" in text
    assert "at least 2.00 kB" in text
    assert re.search(r"v +\? +unknown rank +\?", text)


def test_colour_changes_nothing_else():
    coloured = render_summary("text", crowded(), colour=True)
    assert "\x1b[1;33mstateful" in coloured
    assert re.sub(r"\x1b\[[0-9;]*m", "", coloured) == render_summary("text", crowded())


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.found = []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, *(name for name, _ in attributes)))


@pytest.mark.parametrize(
    "name", ["\x1b[2J\r\n\u202e\udc80", '"><img src=x>', "`|\\|[a](b)**@c**", "::error::x", "{{7}}"]
)
def test_a_name_stays_text(name):
    plain, odd = (crowded(each, 6, 2, 3) for each in ("name", name))
    for full in (False, True):
        text = render_summary("text", odd, full=full)
        assert all(line.isprintable() and not line.lstrip().startswith("::") for line in text.split("\n"))
        pages = (
            MarkdownIt().enable("table").render(render_summary("markdown", each, full=full)) for each in (plain, odd)
        )
        first, second = ([tag for tag in Tags(page).found if tag != ("code",)] for page in pages)
        assert first == second
    assert set(Tags(render_summary("html", odd)).found) <= {*Tags(render_summary("html", plain)).found, ("wbr",)}
    assert render_summary("json", odd).isascii()


def test_markdown_cuts_long_tables_unless_full():
    assert "Not shown: 990 more variables" in render_summary("markdown", crowded(signatures=1))
    assert render_summary("markdown", crowded(signatures=1), full=True).count("`int8`") == 1000


def test_json_is_whole():
    document = json.loads(render_summary("json", [crowded(signatures=2), SMALL]))
    assert (document["format_version"], len(document["variables"])) == (1, 1000)
    (other,) = document["other_meta_graphs"]
    assert other["signatures"]["serving_default"]["inputs"]["image"]["shape"] == [None, 224, 224, 3]
    assert other["tables"][0]["size"] == 1200


def test_each_field_of_the_json_is_documented():
    documented = set(re.findall(r"`(\w+)`", Path("docs/show.md").read_text(encoding="utf-8")))
    parts = Signature, Tensor, Feature, Variable, LookupTable, Asset, OpCount, Sizes, Function
    assert {
        *json.loads(render_summary("json", SMALL)),
        *(name for each in parts for name in each._fields),
    } <= documented


def test_the_page_fetches_nothing():
    assert not re.search(
        r"https?:|src=|@import|<link|url\(", render_summary("html", [SMALL, crowded(signatures=9, rows=20)])
    )


def test_the_kinds_of_bytes_add_up_to_the_files():
    shares = {each.style: each.bytes for each in by_kind(SMALL)}
    assert shares == {"served": 2000, "training": 1000, "rest": 500, "constants": 100, "assets": 9000, "graph": 4900}


def test_scopes_follow_slashes_and_then_first_words():
    names = ["a/b/c/kernel", "a/b/c/bias", *(f"block{n}_{layer}/w" for n in range(10) for layer in ("conv", "bn"))]
    (served,) = by_scope([Variable(name, "int8", (), 1, "reads") for name in names])
    parts = {each.label: [part.label for part in each.parts] for each in served.parts}
    assert (parts["a/b/c/"], parts["block3_*"]) == (["kernel", "bias"], ["conv/w", "bn/w"])


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.dictionaries(st.text("ab/_", max_size=30), st.integers(1, 10**30), min_size=1, max_size=60))
def test_tiles_share_their_space_by_bytes(sizes):
    variables = [Variable(name, "int8", (), size, "reads") for name, size in sizes.items()]
    waiting = [(sum(sizes.values()), lay_out(by_scope(variables), 1000, 500))]
    for total, tiles in waiting:
        assert sum(tile.share.bytes for tile in tiles) == total
        for share, box, _ in tiles:
            assert box.width * box.height / 10**4 == pytest.approx(share.bytes / total, abs=1e-4)
        for (_, a, _), (_, b, _) in combinations(tiles, 2):
            across = min(a.left + a.width, b.left + b.width) - max(a.left, b.left)
            assert min(across, min(a.top + a.height, b.top + b.height) - max(a.top, b.top)) < 0.01
        waiting += [(tile.share.bytes, tile.tiles) for tile in tiles if tile.tiles]


@pytest.mark.parametrize(
    ("count", "text"),
    [
        (0, "0 B"),
        (999, "999 B"),
        (1000, "1.00 kB"),
        (999_499, "999 kB"),
        (999_500, "1.00 MB"),
        (10**400, "over 999 EB"),
    ],
)
def test_human_sizes(count, text):
    assert human_bytes(count) == text
