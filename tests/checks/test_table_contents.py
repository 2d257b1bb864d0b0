"""The checks of what tables are filled with."""

import pytest
from graphs import INT, RESOURCE, STRING, const, inner, node
from packages import PATH, asset, findings, from_file, hash_table, package, summary, text, vocabulary_model
from served import BOOL, INT64, fill, table

import tfacts
from tfacts.datalog.engine.costs import profiled
from tfacts.formats import vocabulary

RULES = ("invalid-vocabulary", "invalid-table-data")


@pytest.mark.parametrize(
    ("content", "settings", "expected"),
    [
        (b"oak\nelm\n", {}, None),
        (b"", {}, "there is no line"),
        (b"oak\n\n", {}, "line 2 is blank"),
        (b"oak\n\n", {"size": 1}, None),
        (b"oak\nelm\n", {"size": 2}, None),
        (b"oak\nelm\n", {"size": 2**40}, "line 2, but vocab_size is 1099511627776"),
        (b"oak\nelm\noak\n", {}, "line 3 gives the key of line 1 another value: 'oak'"),
        (b"oak\noak\n", {"key": -1, "value": -2, "types": ("INT64", "STRING")}, None),
        (b"oak\t1\noak\t1\n", {"key": 0, "value": 1}, None),
        (b"oak,1\n", {"key": 0, "value": 1}, "line 1 has too few columns: 'oak,1'"),
        (b"oak,one\n", {"key": 0, "value": 1, "delimiter": ","}, "the table's type: 'one'"),
        (b"oak\n", {"types": ("STRING", "INT32")}, "takes its values, of type int32, from a line number"),
        (b"oak\n", {"delimiter": "::"}, "the delimiter '::'"),
        (b"oak\n", {"size": 0}, "a vocab_size of 0"),
    ],
)
def test_a_vocabulary_is_read_as_its_initializer_reads_it(tmp_path, content, settings, expected):
    found = findings(vocabulary_model(tmp_path, content, **settings), *RULES)
    assert [(each.severity, expected in each.message) for each in found] == ([("error", True)] if expected else [])


def test_only_the_file_that_reaches_the_initializer_counts(tmp_path):
    graph = PATH + text("other", "") + hash_table() + from_file()
    files = {"assets/words.txt": b"a\n", "assets/notes.txt": b"\n\n"}
    assert not findings(
        package(tmp_path, graph, ["fill"], (), asset("words.txt") + asset("notes.txt", "other"), files), *RULES
    )


def test_a_function_that_fills_two_tables_reads_both_files(tmp_path):
    body = inner("fill", "InitializeTableFromTextFileV2", "table", "file", key_index="i: -2", value_index="i: -1")
    arguments = f'input_arg {{ name: "table" {RESOURCE} }} input_arg {{ name: "file" {STRING} }} control_output: "fill"'
    graph = f"""library {{ function {{ signature {{ name: "filler" {arguments} }} {body}
        control_ret {{ key: "fill" value: "fill" }} }} }}"""
    for name in "ab":
        graph += text(name, "") + hash_table(f"t{name}") + node(f"fill_{name}", "filler", f"t{name}", name)
    files = {"assets/a": b"x\n", "assets/b": b"x\nx\n"}
    model = package(tmp_path, graph, ["fill_a", "fill_b"], (), asset("a", "a") + asset("b", "b"), files)
    assert summary(model, *RULES) == {("error", "conflict:b")}


def test_a_file_that_a_branch_may_pick_is_a_warning(tmp_path):
    graph = (
        text("a", "") + text("b", "") + node("path", "Merge", "a", "b", T=STRING, N="i: 2") + hash_table() + from_file()
    )
    model = package(
        tmp_path, graph, ["fill"], (), asset("a", "a") + asset("b", "b"), {"assets/a": b"x\n", "assets/b": b""}
    )
    assert summary(model, *RULES) == {("warning", "possible:b")}


def test_no_word_of_a_file_outside_the_folder_is_quoted(tmp_path):
    model = vocabulary_model(tmp_path / "model", b"secret\nsecret\n")
    (model / "assets/words.txt").rename(tmp_path / "outside")
    (model / "assets/words.txt").symlink_to(tmp_path / "outside")
    (finding,) = findings(model, *RULES)
    assert finding.message.endswith("line 2 gives the key of line 1 another value")
    assert "secret" not in str(tfacts.load(model).query("vocabulary_stop").rows)


def test_what_is_left_unread_is_a_blind_spot(tmp_path, monkeypatch):
    monkeypatch.setattr(vocabulary, "LONGEST_LINE", 10)
    report = tfacts.load(vocabulary_model(tmp_path, b"a\n" + b"b" * 20, size=5)).check()
    assert not [each for each in report.findings if each.rule in RULES]
    assert any("end of the vocabulary 'words.txt'" in each.text for each in report.blind_spots)


def strings(words, shape=None):
    return const("keys", " ".join(f'string_val: "{word}"' for word in words), "STRING", shape or [len(words)])


def numbers(values, name="values", shape=None):
    return const(name, " ".join(f"int64_val: {value}" for value in values), "INT64", shape or [len(values)])


def import_model(folder, graph, op="LookupTableImportV2", key="STRING", given=INT64):
    names = ("Tin", "Tout") if "Import" in op else ("Tkey", "Tval")
    fill = node("fill", op, "t", "keys", "values", **dict(zip(names, (f"type: DT_{key}", given), strict=True)))
    return package(folder, graph + hash_table(key=key) + fill, ["fill"])


COUNTED = (
    "".join(const(name, f"int_val: {value}", "INT32") for name, value in (("from", 0), ("to", 3), ("by", 1)))
    + node("range", "Range", "from", "to", "by", Tidx=INT)
    + node("values", "Cast", "range", SrcT=INT, DstT=INT64)
)
FLATTENED = (
    numbers([1, 2], "grid", [2, 1])
    + const("flat", "int_val: -1", "INT32", [1])
    + node("values", "Reshape", "grid", "flat", T=INT64)
)


@pytest.mark.parametrize(
    ("graph", "options", "expected"),
    [
        (strings("aba") + numbers([1, 2, 1]), {}, None),
        (strings("aba") + numbers([1], shape=[3]), {}, None),
        (strings("abcb") + numbers([1, 2, 3, 4]), {}, "the key 'b', at the indices 1 and 3"),
        (strings("a", [3]) + numbers([1, 1, 2]), {}, "the key 'a', at the indices 0 and 2"),
        (strings("aba") + COUNTED, {}, "the key 'a'"),
        (numbers([*range(200), 7], "keys") + numbers(range(201)), {"key": "INT64"}, "'7', at the indices 7 and 200"),
        (strings("") + numbers([]), {}, "with no keys"),
        (strings("ab") + numbers([1]), {}, "keys of shape [2] and values of shape [1]"),
        (strings("ab") + FLATTENED, {}, None),
        (strings("ab", [1, 2]) + numbers([1, 2], shape=[1, 2]), {}, None),
        (strings("ab", [1, 2]) + numbers([1, 2], shape=[1, 2]), {"op": "InitializeTableV2"}, "keys of shape [1, 2]"),
        (strings("a") + const("values", "", "BOOL", [1]), {"given": BOOL}, "values of type int64, and is given bool"),
    ],
)
def test_constant_keys_and_values(tmp_path, graph, options, expected):
    found = findings(import_model(tmp_path, graph, **options), *RULES)
    assert [(each.severity, expected in each.message) for each in found] == ([("error", True)] if expected else [])


@pytest.mark.parametrize(
    ("kind", "expected"), [("HashTableV2", {("error", "immutable:words")}), ("MutableHashTableV2", set())]
)
def test_only_a_mutable_table_takes_an_insertion(tmp_path, kind, expected):
    graph = table(kind=kind) + fill().replace("Import", "Insert")
    assert summary(package(tmp_path, graph, ["fill"]), *RULES) == expected


def test_rows_grow_linearly_with_the_vocabularies(tmp_path):
    def rows(count):
        names = [f"v{number}" for number in range(count)]
        graph = "".join(
            text(name, "") + hash_table(f"{name}/t") + from_file(f"{name}/fill", f"{name}/t", name, size=size)
            for size, name in enumerate(names, 2)
        )
        assets, files = "".join(asset(name, name) for name in names), {f"assets/{name}": b"a\n" for name in names}
        model = package(tmp_path / str(count), graph, [f"{name}/fill" for name in names], (), assets, files)
        with profiled() as profile:
            assert len(findings(model, *RULES)) == count
        return profile.rows.total()

    first, second, third = map(rows, (20, 40, 60))
    assert 0 < third - second <= 1.02 * (second - first)
