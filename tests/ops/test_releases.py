"""The tables of ops and kernels by release."""

import pytest

from tfacts.ops.kernels import KERNEL_TABLES, kernel_types, kernels
from tfacts.ops.registry import op_def, release_op_def
from tfacts.ops.releases import graph_versions, releases, releases_in
from tfacts.ops.table import read_lines


def test_every_minor_release_is_there_in_order():
    assert releases() == [f"2.{minor}" for minor in range(8, 8 + len(releases()))]
    assert list(graph_versions().values()) == sorted(graph_versions().values())


@pytest.mark.parametrize("table", ["registry.tsv", "linked_ops.tsv", *KERNEL_TABLES.values()])
def test_a_table_is_sorted_and_has_one_entry_for_a_release(table):
    rows = [line.split("\t") for line in read_lines(table)]
    assert [op for op, *_ in rows] == sorted(op for op, *_ in rows)
    entries = [(op, release) for op, span, _ in rows for release in releases_in(span)]
    assert len(entries) == len(set(entries))


@pytest.mark.parametrize("release", releases())
def test_no_release_has_what_only_python_has(release):
    assert release_op_def("FloatOutput", release) is None
    assert release_op_def("PyFunc", release) is not None
    assert kernels("PyFunc", "CPU", release) == []


def test_the_importer_still_knows_the_ops_of_python():
    assert [each.type for each in op_def("FloatOutput").outputs] == ["f32"]


def test_kernel_types_are_those_of_both_the_op_and_its_kernels():
    assert "f16" in op_def("Cholesky").attributes["T"].allowed
    assert kernel_types("Cholesky") == {"T": ["complex<f32>", "complex<f64>", "f32", "f64"]}
