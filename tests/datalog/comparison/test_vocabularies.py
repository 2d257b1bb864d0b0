"""What `diff` says of the keys and values of tables."""

import pytest
from checkpoints import Tensor, checkpoint, data_file, write
from graphs import FLOAT, INT, STRING, const, meta_graph, node, save, signature
from packages import PATH, asset, from_file, hash_table
from releases import placeholder
from restored_models import SAVER, resource, restore, restore_all, strings
from served import INT64, init

import tfacts

FIND = const("unknown", "", "INT64") + node("y", "LookupTableFindV2", "t", "x", "unknown", Tin=STRING, Tout=INT64)
BUCKETS = (
    FIND.replace('name: "y"', 'name: "id"')
    + node("size", "LookupTableSizeV2", "t")
    + node("hash", "StringToHashBucketFast", "x", num_buckets="i: 5")
    + node("oov", "AddV2", "hash", "size", T=INT64)
    + node("y", "Maximum", "id", "oov", T=INT64)
)


@pytest.fixture
def export(tmp_path_factory):
    def run(graph, rest=init("fill"), files=None, dtype="STRING"):  # noqa: B008
        ports = signature("serve", {"x": ("x:0", dtype)}, {"y": "y:0"})
        text = meta_graph(placeholder("x", dtype, [-1]) + graph, ports + rest)
        return write(save(tmp_path_factory.mktemp("model"), text), files or {})

    return run


@pytest.fixture
def of_file(export):
    def run(words, find=FIND, **settings):
        graph = PATH + hash_table(shared_name='s: "words"') + from_file(**settings) + find
        return export(graph, init("fill") + asset("words.txt"), {"assets/words.txt": words.replace(" ", "\n").encode()})

    return run


def counted(words):
    """As `index_table_from_tensor` makes it."""
    bounds = "".join(
        const(name, f"int_val: {n}", "INT32") for name, n in (("start", 0), ("limit", len(words)), ("delta", 1))
    )
    ids = (
        bounds
        + node("range", "Range", "start", "limit", "delta", Tidx=INT)
        + node("ids", "Cast", "range", SrcT=INT, DstT=INT64)
    )
    fill = node("fill", "LookupTableImportV2", "t", "keys", "ids", Tin=STRING, Tout=INT64)
    return hash_table(shared_name='s: "words"') + strings("keys", *words) + ids + fill + FIND


def said(old, new):
    """The findings, and the lines of the summary that say more than that something is the same."""
    report = tfacts.diff(old, new)
    lines = [
        each.text for each in report.changes if each.kind.split("-")[1] != "unchanged" and "assets" not in each.kind
    ]
    return [f"{each.severity}: {each.message}" for each in report.findings] + lines


def test_ids_that_move_or_go_are_a_warning(of_file):
    assert sorted(said(of_file("ant bee cat dog"), of_file("ant cat bee"))) == [
        "warning: in the vocabulary 'words', the ids moved for 2 of 4 keys: 'bee' was 1 and is 2",
        "warning: the vocabulary 'words' lost 1 of 4 keys: 'dog' was 3",
    ]


def test_words_at_the_end_are_a_line_of_the_summary(of_file, export):
    expected = ["'words' gained 1 key: 'c' is 2"]
    assert said(of_file("a b c", size=2), of_file("a b c", size=3)) == expected
    assert said(export(counted("ab")), export(counted("abc"))) == expected


def test_more_words_move_the_buckets_behind_them(of_file):
    warning, _ = said(of_file("a b", BUCKETS), of_file("a b c", BUCKETS))
    assert warning.endswith("buckets of 'words' moved, since its size went from 2 to 3")


def test_the_same_entries_in_another_order_are_no_change(of_file):
    assert not said(*(of_file(words, key=0, value=1, delimiter=",") for words in ("a,1 b,2", "b,2\r a,1")))


def test_a_file_is_compared_with_constants(of_file, export):
    assert "'a' was 0 and is 1" in said(of_file("a b"), export(counted("ba")))[0]


@pytest.mark.parametrize("op", ["Gather", "Tile"])
def test_class_names_in_a_constant_are_a_vocabulary(export, op):
    old, new = (
        export(
            strings("classes", *names)
            + node(
                "y", op, "classes", "x", **({"Tparams": STRING, "Tindices": INT64} if op == "Gather" else {"T": STRING})
            ),
            "",
            dtype="INT64",
        )
        for names in (["cat", "dog"], ["dog", "cat"])
    )
    assert said(old, new) == [
        "warning: in the vocabulary 'classes', the ids moved for 2 of 2 keys: 0 was 'cat' and is 'dog'"
    ]


@pytest.fixture
def of_checkpoint(export):
    def run(words, ids):
        graph = const("path", 'string_val: "model"', "STRING") + restore("keys", "values", types=["STRING", "INT64"])
        graph += node("t", "MutableHashTableV2", key_dtype=STRING, value_dtype=INT64, shared_name='s: "words"') + FIND
        graph += node("fill", "LookupTableImportV2", "t", "restore", "restore:1", Tin=STRING, Tout=INT64)
        keys, values = Tensor([each.encode() for each in words], dtype="STRING"), Tensor(ids, dtype="INT64")
        return export(graph + restore_all("fill"), SAVER, checkpoint({"keys": keys, "values": values}))

    return run


@pytest.mark.parametrize(("words", "ids", "example"), [("ba", [1, 0], None), ("ba", [0, 1], "'a' was 0 and is 1")])
def test_a_table_in_the_checkpoint_is_compared_by_its_entries(of_checkpoint, words, ids, example):
    lines = said(of_checkpoint("ab", [0, 1]), of_checkpoint(words, ids))
    assert [each.rpartition(": ")[2] for each in lines] == ([example] if example else [])


def test_a_checkpoint_outside_the_folder_is_not_quoted(of_checkpoint, tmp_path):
    old, new = of_checkpoint("a", [0]), of_checkpoint(["hunter2"], [1])
    (new / data_file()).symlink_to((new / data_file()).rename(tmp_path / "secret"))
    report = tfacts.diff(old, new)
    assert "hunter2" not in str(report)
    assert "ids may have moved in 'words'" in str(report)


def test_equal_vocabularies_are_not_read(of_file, monkeypatch):
    monkeypatch.delattr("tfacts.formats.vocabulary.read_entries")
    assert not said(of_file("a b"), of_file("a b"))


def test_a_file_outside_the_folder_is_not_compared(of_file, tmp_path):
    old, new = of_file("a b"), of_file("")
    (tmp_path / "secret").write_text("hunter2\na\n")
    (new / "assets/words.txt").unlink()
    (new / "assets/words.txt").symlink_to(tmp_path / "secret")
    report = tfacts.diff(old, new)
    assert not report.findings
    assert not report.changes
    assert "the entries could not be read, so ids may have moved in 'words'" in [
        each.text for each in report.blind_spots
    ]


@pytest.fixture
def of_tables(export):
    def run(op="AddN", **tables):
        graph = const("unknown", "", "INT64") + node("fill", "NoOp", *(f"^{name}/fill" for name in tables))
        for name, words in tables.items():
            graph += hash_table(name, shared_name=f's: "{name}"') + strings(f"{name}/keys", *words)
            graph += const(f"{name}/ids", f"int64_val: {list(range(len(words)))}", "INT64", [len(words)])
            graph += node(
                f"{name}/fill", "LookupTableImportV2", name, f"{name}/keys", f"{name}/ids", Tin=STRING, Tout=INT64
            )
            graph += node(f"{name}/find", "LookupTableFindV2", name, "x", "unknown", Tin=STRING, Tout=INT64)
        return export(graph + node("y", op, *(f"{name}/find" for name in tables), T=INT64, N=f"i: {len(tables)}"))

    return run


def test_a_copy_of_the_old_vocabulary_does_not_hide_that_ids_moved(of_tables):
    lines = said(of_tables(city="abc"), of_tables(city="cba", legacy="abc"))
    assert lines[0].startswith("warning: in the vocabulary 'city', the ids moved")
    assert "new table: 'legacy'" in lines


def test_vocabularies_that_cannot_be_paired_are_a_blind_spot(of_tables):
    old = of_tables(city="abc", job="xyz")
    (spot,) = tfacts.diff(old, of_tables("Pack", town="cba", work="zyx")).blind_spots
    assert spot.text.endswith("ids may have moved in 'town' and 'work'")
    assert not tfacts.diff(old, of_tables("Pack", town="abc", work="xyz")).blind_spots


def test_the_size_counts_even_if_the_file_is_no_asset(export):
    old, new = (export(PATH + hash_table(shared_name='s: "words"') + from_file(size=n) + FIND) for n in (1000, 10))
    assert said(old, new) == ["the vocab_size of the table 'words' went from 1000 to 10"]
    assert "ids may have moved in 'words'" in str(tfacts.diff(old, new))


def test_one_word_many_times_over_is_not_expanded(export):
    old, new = (export(const("y", f'string_val: "{word}"', "STRING", [9_000_000]), "") for word in "ab")
    assert said(old, new) == ["other weights in 1 constant: 'y'"]


def test_all_vocabularies_share_one_limit(of_tables, monkeypatch):
    monkeypatch.setattr("tfacts.datalog.comparison.entries._MOST_ENTRIES", 3)
    report = tfacts.diff(of_tables(city="abc", job="xyz"), of_tables(city="cba", job="zyx"))
    assert [each.subjects for each in report.findings] == [("city",)]
    assert "ids may have moved in 'job'" in str(report)


def test_labels_may_have_an_axis_for_the_rows(export):
    def labels(words, sizes):
        values = " ".join(f'string_val: "{each}"' for each in words)
        graph = const("classes", values, "STRING", sizes) + node("y", "Tile", "classes", "x", T=STRING)
        return export(graph, "", dtype="INT64")

    assert "0 was 'a' and is 'b'" in said(labels("ab", [1, 2]), labels("ba", [1, 2]))[0]
    assert "the computation of 'serve' changed" in said(labels("ab", [1, 2]), labels("ab", [2, 1]))


def test_class_names_in_a_variable_are_a_vocabulary(export):
    graph = const("path", 'string_val: "model"', "STRING") + restore("names", types=["STRING"])
    graph += resource("names", 2).replace("DT_FLOAT", "DT_STRING") + restore_all("names/set")
    graph += node("y", "Gather", "names/read", "x", Tparams=STRING, Tindices=INT64)
    old, new = (
        export(graph, SAVER, checkpoint({"names": Tensor(names, dtype="STRING")}), "INT64")
        for names in ([b"cat", b"dog"], [b"dog", b"cat"])
    )
    assert said(old, new)[0].endswith("'names', the ids moved for 2 of 2 keys: 0 was 'cat' and is 'dog'")


def test_other_hash_buckets_are_a_warning(export, of_file):
    old, new = (export(node("y", "StringToHashBucketFast", "x", num_buckets=f"i: {n}"), "") for n in (100, 200))
    assert said(old, new)[0] == "warning: 'serve' hashes strings into 200 buckets in place of 100"
    (finding,) = tfacts.diff(of_file("a", BUCKETS), of_file("a", BUCKETS.replace("i: 5", "i: 6"))).findings
    assert "their number went from 5 to 6" in finding.message


@pytest.mark.parametrize(
    ("op", "rows", "warns"), [("Identity", 50, True), ("Identity", 200, False), ("Sign", 50, False)]
)
def test_fewer_rows_for_the_ids_of_a_request_are_a_warning(export, op, rows, warns):
    graph = node("ids", op, "x", T=INT64) + node("y", "Gather", "table", "ids", Tparams=FLOAT, Tindices=INT64)
    old, new = (export(const("table", shape=[n, 2]) + graph, "", dtype="INT64") for n in (100, rows))
    expected = ["requests pick rows of 'table' by id, and the rows went from 100 to 50"] * warns
    assert [each.message for each in tfacts.diff(old, new).findings] == expected
