"""The checks of the checkpoint."""

from served import ASSIGN_V, CHECKPOINT, INDEX, READ_V, RESTORE, found


def test_missing_checkpoint_data(check):
    partial = INDEX | {"variables/variables.data-00000-of-00002": b""}
    assert found(check(READ_V + ASSIGN_V, RESTORE, partial)) == {
        ("missing-checkpoint-data", "variables/variables.data-00001-of-00002")
    }


def test_a_git_lfs_pointer_is_no_data_file(check):
    files = CHECKPOINT | {"variables/variables.data-00000-of-00002": b"version https://git-lfs.github.com/spec/v1\n"}
    assert [each.rule for each in check(READ_V + ASSIGN_V, RESTORE, files).findings] == ["missing-checkpoint-data"]
