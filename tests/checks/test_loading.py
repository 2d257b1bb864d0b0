"""The tags, the saver, the init op and the declarations of assets."""

import pytest
from checkpoints import checkpoint
from graphs import FLOAT, X, const, fetching, floats, handle, meta_graph, node, node_list, save, signature

import tfacts

INIT = "__saved_model_init_op"
PLAIN = X + floats("y", "Neg", "x") + node("nothing", "NoOp") + const("path", 'string_val: "a"', "STRING")
# `set` gives the variable that `y` reads its value.
STATEFUL = (
    PLAIN.replace('"y"', '"unused"')
    + handle("v")
    + const("one")
    + node("set", "AssignVariableOp", "v", "one", dtype=FLOAT)
    + node("y", "ReadVariableOp", "v", dtype=FLOAT)
)
SERVE = fetching("y:0")


def keys(folder, **selection):
    findings = tfacts.load(folder, **selection).check().findings
    return [f"{each.rule} {key}" for each in findings if each.severity == "error" for key in each.keys]


@pytest.fixture
def judge(tmp_path_factory):
    def run(rest, graph=PLAIN, has_checkpoint=False):
        folder = save(tmp_path_factory.mktemp("model"), meta_graph(graph, SERVE + rest))
        for name, content in ({"assets/a": b"", "assets/b": b""} | (checkpoint({}) if has_checkpoint else {})).items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(content)
        return keys(folder)

    return run


def tagged(tags, rest=SERVE, graph=PLAIN):
    return meta_graph(graph, rest).replace('tags: "serve"', " ".join(f'tags: "{tag}"' for tag in tags))


@pytest.mark.parametrize(
    ("tags", "key"),
    [
        (["serve", "gpu"], "more-tags:{gpu,serve}"),
        ([], "no-tags:{}"),
        (["train"], "other-tags:{train}"),
        (list("serve"), "letters:{e,r,s,v}"),
    ],
)
def test_the_only_meta_graph_needs_the_exact_tags(tmp_path, tags, key):
    folder = save(tmp_path / "in", tagged(tags))
    assert keys(folder) == [f"no-serving-tags {key}"] and keys(folder, tags=tags) == []
    tfacts.load(folder).rewrite("clear-devices").save(tmp_path / "out")
    assert keys(tmp_path / "out") == keys(folder)


def test_the_first_match_is_taken_and_repeats_do_not_count(tmp_path):
    broken = fetching("gone:0")
    assert (
        keys(save(tmp_path, tagged(["serve", "gpu"], broken) + tagged(["serve"] * 2) + tagged(["serve"], broken))) == []
    )


def test_the_likeliest_meta_graph_is_checked_but_not_rewritten(tmp_path):
    folder = save(tmp_path / "in", tagged(["train"]) + tagged(["serve", "gpu"], fetching("gone:0")))
    assert "missing-signature-tensor node:gone:0" in keys(folder)
    model = tfacts.load(folder)
    for rewrite in (model.rewrite, lambda: model.save(tmp_path / "out")):
        with pytest.raises(tfacts.InputError, match="use --tags 'train' or --tags 'serve,gpu'"):
            rewrite()


def test_a_hub_module_is_named_and_its_variables_are_not_blamed(tmp_path):
    default = signature("default", {}, {"default": "y:0"})
    folder = save(tmp_path, tagged([], default, STATEFUL) + tagged(["train"], default, STATEFUL))
    (folder / "tfhub_module.pb").write_bytes(b"")
    (finding,) = tfacts.load(folder).check().findings
    assert "TF1 Hub module" in finding.message and "hub.load" in finding.fix


@pytest.mark.parametrize(
    ("selection", "hint"),
    [
        ({"tags": ["serv"]}, "serve"),
        ({"outputs": ["nothign"]}, "nothing"),
        ({"inputs": ["paht"], "outputs": ["y"]}, "path"),
        ({"init": ["nothign"]}, "nothing"),
    ],
)
def test_a_typo_of_the_user_is_an_error(tmp_path, selection, hint):
    folder = save(tmp_path, meta_graph(PLAIN, fetching("gone:0")))
    with pytest.raises(tfacts.InputError, match=f"did you mean '{hint}'"):
        tfacts.load(folder, **selection)


def saver(tensor, op):
    return f'saver_def {{ filename_tensor_name: "{tensor}" restore_op_name: "{op}" save_tensor_name: "gone:0" }}'


@pytest.mark.parametrize(
    ("tensor", "op", "key"),
    [
        ("path", "^nothing", None),
        ("x:0", "nothing", None),
        ("gone:0", "nothing", "no-tensor:gone:0"),
        ("path:1", "nothing", "no-tensor:path:1"),
        ("path:0", "gone", "no-op:gone"),
        ("", "nothing", "empty:filename_tensor_name"),
        ("path:0", "", "empty:restore_op_name"),
        ("x:0", "y", "not-a-string:x"),
    ],
)
def test_the_saver_matters_only_with_a_checkpoint(judge, tensor, op, key):
    assert judge(saver(tensor, op), has_checkpoint=True) == ([f"broken-saver {key}"] if key else [])
    assert judge(saver(tensor, op)) == []


def test_a_missing_restore_op_is_one_finding(judge):
    assert judge(saver("path:0", "gone"), STATEFUL, has_checkpoint=True) == ["broken-saver no-op:gone"]


UNSET = "uninitialized-variable never-assigned:v"


@pytest.mark.parametrize(
    ("rest", "key"),
    [
        *((node_list("legacy_init_op", name), None) for name in ("set", "set:3", "^set")),
        (signature(INIT, {"a": "gone"}, {INIT: "^set", "b": "gone"}) + node_list("legacy_init_op", "a", "b"), None),
        (node_list("saved_model_main_op", "set") + node_list("legacy_init_op", "gone"), None),
        (signature(INIT, {}, {INIT: "nothing", "second": "set"}), UNSET),
        (signature(INIT, {}, {INIT: ""}) + node_list("legacy_init_op", "set"), UNSET),
        (node_list("saved_model_main_op", "nothing") + node_list("legacy_init_op", "set"), UNSET),
        (signature(INIT, {}, {"op": "set"}), "broken-init-op wrong-key:op"),
        (signature(INIT, {}, {}), f"broken-init-op no-output:{INIT}"),
        (
            node_list("saved_model_main_op") + node_list("legacy_init_op", "set"),
            "broken-init-op not-one:saved_model_main_op",
        ),
        (node_list("legacy_init_op", "set", "nothing"), "broken-init-op not-one:legacy_init_op"),
        (node_list("legacy_init_op", "gone"), "broken-init-op no-op:gone"),
        (node_list("legacy_init_op", "^set:0"), "broken-init-op no-op:^set:0"),
    ],
    ids=lambda value: value if value and "{" not in value else "",
)
def test_the_init_op(judge, rest, key):
    assert judge(rest, STATEFUL) == ([key] if key else [])


def asset(tensor, filename="a"):
    return f'asset_file_def {{ tensor_info {{ name: "{tensor}" }} filename: "{filename}" }}'


@pytest.mark.parametrize(
    ("assets", "key"),
    [
        (asset("path:0") + asset("path"), None),
        (asset("gone:0"), "no-tensor:a"),
        (asset("path:0") * 2, "twice:path:0"),
        (asset("path:0") + asset("path:0", "b"), "twice:path:0"),
        (asset("x:0"), "not-a-string:x"),
    ],
)
def test_assets_matter_only_if_the_loader_runs_something(judge, assets, key):
    init = node_list("legacy_init_op", "y" if "x:0" in assets else "nothing")
    assert judge(assets + init) == ([f"broken-asset-declaration {key}"] if key else [])
    assert judge(assets) == []


def test_an_asset_cannot_share_the_savers_tensor(judge):
    rest = asset("path:0") + saver("path:0", "nothing")
    assert judge(rest, has_checkpoint=True) == ["broken-asset-declaration checkpoint:path:0"]


@pytest.mark.parametrize(("type", "data"), [("AssetFileDef", r"\377"), ("SaverDef", "")])
def test_a_corrupt_collection_of_assets(judge, type, data):
    packed = f'any_list {{ value {{ type_url: "type.googleapis.com/tensorflow.{type}" value: "{data}" }} }}'
    collection = f'collection_def {{ key: "saved_model_assets" value {{ {packed} }} }}'
    assert judge(collection) == ["broken-asset-declaration corrupt:#"]
    assert judge(collection + asset("path:0")) == []
