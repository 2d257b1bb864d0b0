"""Parts of small SavedModels that have assets and tables, and seeded vocabularies."""

from graphs import FLOAT, STRING, const, meta_graph, node, save
from served import X, init

import tfacts

SERVE = """signature_def { key: "serving_default" value {
    inputs { key: "x" value { name: "x:0" dtype: DT_FLOAT } } outputs { key: "y" value { name: "y:0" dtype: DT_FLOAT } } } }"""


def text(name, string):
    return const(name, f'string_val: "{string}"', "STRING")


def asset(filename, tensor="path"):
    return f'asset_file_def {{ tensor_info {{ name: "{tensor}:0" }} filename: "{filename}" }}'


def package(folder, graph, load=(), request=(), rest="", files=None):
    """The init op runs the nodes `load`, and the signature those of `request`."""
    graph += X + node("y", "Identity", "x", *(f"^{each}" for each in request), T=FLOAT)
    graph += node("init", "NoOp", *(f"^{each}" for each in load))
    save(folder, meta_graph(graph, SERVE + init("init") + rest))
    for name, content in (files or {}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def findings(folder, *rules):
    return [each for each in tfacts.load(folder).check("serving").findings if each.rule in rules]


def summary(folder, *rules):
    """The severity and the baseline keys of each finding of these rules."""
    return {(each.severity, *each.keys) for each in findings(folder, *rules)}


def alarms(folder, *rules):
    """As `summary`, without the notes."""
    return {each for each in summary(folder, *rules) if each[0] != "note"}


def used(name):
    """Reads the file that the node `name` names. The result is used, or Grappler would drop the read."""
    return node("read", "ReadFile", name) + node("use", "Identity", "read", T=STRING)


def hash_table(name="t", key="STRING", value="INT64", **attributes):
    return node(name, "HashTableV2", key_dtype=f"type: DT_{key}", value_dtype=f"type: DT_{value}", **attributes)


def from_file(name="fill", on="t", path="path", key=-2, value=-1, size=-1, delimiter="\\t"):
    settings = {"key_index": f"i: {key}", "value_index": f"i: {value}", "vocab_size": f"i: {size}"}
    return node(name, "InitializeTableFromTextFileV2", on, path, delimiter=f's: "{delimiter}"', **settings)


PATH = text("path", "/exported/words.txt")


def vocabulary_model(folder, content, types=("STRING", "INT64"), **settings):
    graph = PATH + hash_table("t", *types) + from_file(**settings)
    return package(folder, graph, ["fill"], rest=asset("words.txt"), files={"assets/words.txt": content})


TABLE_TYPES = [("STRING", "INT64")] * 3 + [
    *(("STRING", value) for value in ("STRING", "INT32", "FLOAT", "DOUBLE")),
    *(("INT64", value) for value in ("STRING", "INT64", "FLOAT")),
    ("INT32", "INT32"),
]
ODD_FIELDS = (
    b"|a|-0|+1| 1 |01|1_0|+-1|- 1|1.0|1e2|1e|.5|5.|.|0x10|0x1p4|0x|0x1p99999|1e999|1e-999|inf|-Infinity|infin|nan|NaN(x_1)|nan(|1f"
    b"|2147483647|2147483648|-2147483648|9223372036854775807|9223372036854775808|-9223372036854775808|16777216|16777217"
    b"|0000000000000000000000000000000000000007|\x0b1\x0c|1\x00|\xef\xbb\xbf1|\xd9\xa1|\xff|1\r2"
).split(b"|")


def random_vocabulary(random):
    """The content and the arguments of a `vocabulary_model`. It is nearly sound, so that single faults decide."""
    types, count = random.choice(TABLE_TYPES), random.randrange(1, 7)
    key, value = (
        random.choice(
            [0, 1, 2] + [-1] * 3 * (type == "INT64") + [-2] * (type == "STRING") * 2 + [random.randint(-2, 3)]
        )
        for type in types
    )
    rows = [[b"%d" % (3 * line + column) for column in range(3)] for line in range(count)]
    for _ in range(random.randrange(3)):
        row, column, odd = random.choice(rows), max(0, min(2, random.choice([key, value]))), random.choice(ODD_FIELDS)
        if random.random() < 0.4:
            rows.append(row := list(row))
        if random.random() < 0.8:
            row[column] = odd
    delimiter = random.choice([",", " ", "\\t"] * 9 + ["", ",,"])
    lines = [delimiter.replace("\\t", "\t").encode().join(row[: random.choice([3] * 40 + [0, 1, 2])]) for row in rows]
    ending = random.choice([b"\n"] * 4 + [b"\r\n"])
    content = ending.join(lines) + random.choice([ending] * 12 + [b"", b"", b"\n\r", b"\n\n", b"\n "])
    size = random.choice([-1] * 12 + [0, 1, count - 1, count, len(rows), len(rows) + 1])
    settings = {"key": key, "value": value, "size": size, "delimiter": delimiter}
    return content * (random.random() > 0.02), {"types": types, **settings}
