"""Whatever the tool does to a model, `check` reads it and gives a verdict."""

from graphs import MODEL, save

from tools.damage.__main__ import Trial, check, damage_one


def test_a_damaged_model_is_still_read(tmp_path):
    healthy, kinds = save(tmp_path / "healthy", MODEL), set()
    for seed in range(40):
        kind, _, description = damage_one(seed, [healthy], tmp_path / "damaged")
        errors, _ = check(tmp_path / "damaged")
        assert Trial(seed, kind, description, "fails-at-load", "", errors, False).verdict != "unreadable", errors
        kinds.add(kind)
    assert len(kinds) > 15
