import pytest
from support import HOIST

import tfacts

RANKER = "examples/ranker.mlir"


def test_a_rewrite_without_a_copy_gives_the_same_and_uses_the_model_up():
    model = tfacts.load(RANKER)
    assert model.query("read_only").rows
    assert model.rewrite(HOIST).to_mlir() == model.rewrite(HOIST, copy=False).to_mlir()
    for use in model.to_mlir, model.check, lambda: model.query("read_only"):
        with pytest.raises(tfacts.InputError, match=r"ranker.mlir: error: this model was used up"):
            use()


def test_a_pipeline_is_its_passes_and_decisions_change_nothing():
    model = tfacts.load(RANKER)
    before = model.to_mlir()
    assert model.rewrite(*model.pipeline("serving")).to_mlir() == model.rewrite(pipeline="serving").to_mlir()
    assert next(model.decisions(HOIST)) == "tfrt-lower-tf-savedmodel:\n"
    assert list(model.decisions(pipeline="serving")) and model.to_mlir() == before


def test_a_save_is_validated_without_writing(tmp_path):
    model = tfacts.load("examples/sentiment")
    assert (model.kind, tfacts.load(RANKER).kind) == ("SavedModel", "MLIR")
    assert model.validate_save(tmp_path / "out.pb", to="graphdef", passes=["clear-devices"]) == "GraphDef"
    with pytest.raises(tfacts.InputError, match="no GraphDef form"):
        model.validate_save(tmp_path / "out", passes=HOIST)
    assert not list(tmp_path.iterdir())


def test_passes_are_listed_and_validated():
    ((name, text),) = tfacts.list_passes(HOIST).items()
    assert tfacts.list_passes()[name] == text and "hoist-invariant-ops=true|false (default: false)" in text
    with pytest.raises(tfacts.InputError, match="has no option 'hoist'"):
        tfacts.list_passes(["tfrt-lower-tf-savedmodel{hoist}"])
