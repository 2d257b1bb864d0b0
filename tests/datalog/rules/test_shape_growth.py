"""Twice as many faults of shapes or ids give about twice the rows."""

import pytest
from graphs import FLOAT, floats, node
from served import INT64
from shaped_graphs import gather, loud_findings, reshape, serving, weights

from tfacts.datalog.engine.costs import profiled


def conflict(n):
    return floats(f"t{n}", "MatMul", "x", "w")


def demand(n):
    return reshape(f"t{n}", "x", n + 1, 4)


def stray_id(n):
    hashed = node(f"h{n}", "StringToHashBucketFast", "x", num_buckets=f"i: {n + 4}")
    return hashed + gather(f"t{n}", "w", f"h{n}", INT64)


@pytest.mark.parametrize(("term", "dtype"), [(conflict, "FLOAT"), (demand, "FLOAT"), (stray_id, "STRING")])
def test_rows_grow_linearly(tmp_path, term, dtype):
    def rows(count):
        total = node("y", "AddN", *(f"t{n}" for n in range(count)), T=FLOAT, N=f"i: {count}")
        graph = weights("w", 3, 2) + "".join(map(term, range(count))) + total
        with profiled() as profile:
            assert loud_findings(tmp_path, graph, serving(dtype=dtype), dtype=dtype)
        return profile.rows.total()

    first, second, third = map(rows, (30, 60, 90))
    assert 0 < third - second <= 1.02 * (second - first)
